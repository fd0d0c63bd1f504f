"""The encoder method: logistic regression on a multilingual sentence encoder's vectors."""

from cltq.scorers.encoder._examples import OTHER, Examples, memberships
from cltq.scorers.encoder._fitting import fit_encoder
from cltq.scorers.encoder._scorer import EncoderScorer
