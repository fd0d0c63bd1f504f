"""Fitting a model, and scoring the documents with it."""

import copy
import sys
import warnings
from collections.abc import Mapping
from typing import Any

from cltq.model import CrossLingualQuantifier, Model, Scoring, learn_from_checks, score_collection
from cltq.study._checks import Checks
from cltq.study._training import Training
from cltq.study.files import Documents, plain_label
from cltq.support.checks import QuantificationWarning


def fit_model(
    unfitted: Model,
    training: Training,
    documents: Documents,
    checks: Checks,
    prevalence: Mapping[str, float] | None = None,
    progress: bool = False,
) -> Model:
    """Return the model, fitted. One that is fitted already stays as it is."""
    if hasattr(unfitted, "classes_"):
        return unfitted
    if progress:
        print("Fitting the model", file=sys.stderr)
    model: Any = copy.copy(unfitted)
    labels: list[Any] = training.labels
    if not getattr(model, "several", False):
        labels = [name for (name,) in training.labels]
    # The model keeps its warnings, and they come back with the scores.
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        if not isinstance(model, CrossLingualQuantifier):
            return model.fit(training.texts or None, labels, training.codebook)
        mix = _whole_mix(prevalence or {}, set(labels))
        model.fit(training.texts, labels, documents.texts, target_prevalence=mix or None)
        # Calibrating lets a saved model gain from the labels. Skipped rows would bias it.
        if (checked := checks.checked) and not checked.skipped:
            texts = [documents.texts[row] for row in checked.rows]
            model.calibrate(texts, model.classes_[checked.y], checked.chances)
    return model


def _whole_mix(prevalence: Mapping[str, float], classes: set[str]) -> dict[str, float]:
    """Return the given shares. If just one class is left out, it gets the rest."""
    mix = {plain_label(name): share for name, share in prevalence.items()}
    left_out = classes - set(mix)
    if len(left_out) == 1 and set(mix) < classes:
        mix[left_out.pop()] = 1 - sum(mix.values())
    return mix


def score_by_model(
    model: Model,
    documents: Documents,
    checks: Checks,
    everything: bool = False,
    progress: bool = False,
) -> Scoring:
    """Score the documents that the cells need, or `everything`, and learn from the checks."""
    scores = score_collection(
        model,
        documents.texts,
        by=documents.by,
        periods=documents.periods,
        weights=documents.weights,
        languages=None if isinstance(model, CrossLingualQuantifier) else documents.languages,
        checked=checks.checked,
        everything=everything,
        progress=progress,
    )
    return learn_from_checks(
        model.scorer_, scores, checks.checked, checks.classes, documents.periods
    )
