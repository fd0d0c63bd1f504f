"""The encoder method: logistic regression on a multilingual sentence encoder's vectors."""

from cltq.scorers.encoder._fitting import OTHER, Examples, fit_encoder, memberships
from cltq.scorers.encoder._scorer import EncoderScorer
