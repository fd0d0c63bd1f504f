"""The word method: a dictionary and a projection, anchored on the mix of a pool."""

from cltq.scorers.words._clues import posterior, readings, squared_errors
from cltq.scorers.words._doubts import Coverage
from cltq.scorers.words._fitting import PROJECTIONS, QUANTIFIERS, fit_projection, fit_words
from cltq.scorers.words._linear import LinearWords, Softmax, fit_linear
from cltq.scorers.words._scorer import WordScorer
