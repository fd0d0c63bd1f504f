"""The word method: a dictionary and a projection, anchored on the mix of a pool."""

from cltq.model.words._diagnostics import Coverage
from cltq.model.words._fitting import PROJECTIONS, fit_words
from cltq.model.words._scorer import LinearWords, Softmax, WordScorer, common_words
