"""The word method: a dictionary and a projection, anchored on the mix of a pool."""

from cltq.scorers.words._doubts import Coverage
from cltq.scorers.words._fitting import PROJECTIONS, QUANTIFIERS, fit_words
from cltq.scorers.words._linear import LinearWords
from cltq.scorers.words._scorer import Softmax, WordScorer, common_words
