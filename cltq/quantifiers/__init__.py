"""From a classifier's scores to class shares. Nothing here knows about language."""

from cltq.quantifiers._base import Quantifier, aggregate_samples, predict_samples, vectorised
from cltq.quantifiers.classifiers import tune
from cltq.quantifiers.counting import ACC, CC, PACC, PCC, class_means, sample_means
from cltq.quantifiers.matching import EMQ, DyS, KDEy
from cltq.quantifiers.quanet import QuaNet

__all__ = [
    "ACC",
    "CC",
    "EMQ",
    "PACC",
    "PCC",
    "DyS",
    "KDEy",
    "QuaNet",
    "Quantifier",
    "tune",
    "vectorised",
]

# Each built-in method, under its name in lower case.
QUANTIFIERS = {kind.__name__.lower(): kind for kind in (CC, ACC, PCC, PACC, EMQ, DyS, KDEy, QuaNet)}
