"""The two estimators, their scorers, and their file."""

from cltq.model._base import Model, score_collection, with_scorer
from cltq.model._cross_lingual import CrossLingualQuantifier
from cltq.model._estimate import Estimate, class_values, conclude
from cltq.model._loading import load
from cltq.model._multilingual import MultilingualQuantifier
from cltq.model._teaching import (
    Scoring,
    UnknownLabels,
    learn_from_checks,
    unknown_labels,
)
from cltq.model.encoder import Clauses

__all__ = ["CrossLingualQuantifier", "Estimate", "MultilingualQuantifier", "load"]
