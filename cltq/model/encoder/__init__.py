"""The encoder method: logistic regression on a multilingual sentence encoder's vectors."""

from cltq.model.encoder._detectors import adjustment_for, calibration
from cltq.model.encoder._examples import OTHER, Examples, memberships
from cltq.model.encoder._fitting import fit_encoder
from cltq.model.encoder._scorer import EncoderScorer, Untaught
from cltq.model.encoder.tuning import PRIOR
