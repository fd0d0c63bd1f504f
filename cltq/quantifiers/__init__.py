"""From a classifier's scores to class shares. Nothing here knows about language."""

from cltq.quantifiers._base import Quantifier, class_means, sample_means
from cltq.quantifiers.classifiers import tune
from cltq.quantifiers.counting import ACC, CC, PACC, PCC
from cltq.quantifiers.em import EMQ
from cltq.quantifiers.matching import DyS, KDEy
from cltq.quantifiers.quanet import QuaNet

__all__ = ["ACC", "CC", "EMQ", "PACC", "PCC", "DyS", "KDEy", "QuaNet", "Quantifier", "tune"]

# The methods that need nothing but scores.
CLASSICAL = {q.__name__: q for q in (CC, ACC, PCC, PACC, EMQ, DyS, KDEy)}
