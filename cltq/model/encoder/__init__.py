"""The encoder method: linear models on a multilingual sentence encoder's vectors."""

from cltq.model.encoder._classes import ClassScorer
from cltq.model.encoder._clauses import Clauses
from cltq.model.encoder._detectors import adjustment_for, calibration
from cltq.model.encoder._examples import Examples, answers_to
from cltq.model.encoder._fitting import fit_encoder
from cltq.model.encoder._scorer import EncoderScorer, Untaught
from cltq.model.encoder._themes import ThemeScorer
from cltq.model.encoder.tuning import PRIOR, THEME_PRIOR
