"""The documents' scores: from a model of ours, fitted if need be, or from given predictions."""

import copy
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from cltq.inference import Checked, Scores, Supplied
from cltq.model import (
    CrossLingualQuantifier,
    Model,
    Scoring,
    learn_from_checks,
    score_collection,
    unknown_labels,
)
from cltq.study._checks import Checks
from cltq.study._labels import Labels
from cltq.study._tables import Coding
from cltq.study._training import Training
from cltq.study.files import NONE, Documents, Predictions, parse_predictions, plain_label
from cltq.support.checks import QuantificationWarning
from cltq.support.messages import Note
from cltq.support.spool import text_keys
from cltq.support.tone import OTHER, negative, theme_of, theme_positions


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
        # Calibrating lets a saved model gain from the labels. Unknown ones would bias it.
        if (checked := checks.checked) and not checked.unknown.any():
            texts = [documents.texts[row] for row in checked.rows]
            model.calibrate(texts, model.classes_[checked.y.argmax(axis=1)], checked.chances)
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


def read_predictions(
    documents: Documents,
    classes: list[Any],
    labels: Labels,
    coding: Coding,
    focus: Any,
    sampling: bool = False,
) -> Predictions | None:
    """Read any predictions, by the classes that the codebook and the checked labels name."""
    if not documents.predictions:
        return None
    known = {*classes, *unknown_labels(labels.lists(coding.several), classes, coding.tone).new}
    is_yes_or_no = len(known) == 2 and not (coding.other or coding.several)
    if not is_yes_or_no:
        known -= {OTHER, NONE}
    focus = None if focus is None else plain_label(focus)
    found = parse_predictions(documents, coding.rule, known, focus, coding.several, coding.tone)
    if coding.several:
        _check_one_row_each(documents, found.probabilities)
    has_tone = any(name != theme_of(name) for name in found.classes)
    if coding.tone and not (has_tone or sampling or labels.sheet.entries):
        example = negative(found.classes[0])
        raise ValueError(f"--tone needs --checked, or predictions such as {example!r}.")
    return found


def _check_one_row_each(documents: Documents, probabilities: np.ndarray) -> None:
    """Refuse data in which no row has two classes, and a text goes on in a row with another."""
    keys = documents.texts.keys
    if np.isin(probabilities, [0, 1]).all() and probabilities.sum(axis=1).max() == 1:
        goes_on = (keys[1:] == keys[:-1]) & (keys[1:] != text_keys([""]))
        changes = abs(np.diff(probabilities, axis=0)).sum(axis=1) == 2
        if any(goes_on & changes):
            raise ValueError(
                f"{documents.table.name} seems to have a row for each class of a text, which would "
                "count it twice. Give each document one row, with its classes as in a;b."
            )


def with_predicted(
    classes: list[Any], predictions: Predictions | None, coding: Coding
) -> list[Any]:
    """Return the classes, with those that only the predictions have."""
    if predictions is None:
        return classes
    return coding.in_order({*classes, *predictions.classes} | ({OTHER} if coding.other else set()))


def score_by_predictions(
    predictions: Predictions | None, documents: Documents, checks: Checks, coding: Coding
) -> Scoring:
    """Turn the predictions into scores. Without any, all documents score alike."""
    classes = checks.classes
    probabilities = np.full((documents.size, len(classes)), 1 / len(classes))
    if predictions is not None:
        probabilities = _by_class(predictions, classes, coding.several)
    themes = theme_positions(classes, coding.tone)
    for k, theme in enumerate(themes):  # A criticism is a mention.
        probabilities[:, theme] = np.maximum(probabilities[:, theme], probabilities[:, k])
    is_predicted = ~np.isnan(probabilities).any(axis=1)
    probabilities[~is_predicted] = probabilities[is_predicted].mean(axis=0)

    notes: list[str] = []
    if predictions is not None and predictions.assumed:
        rest, meant = (classes.index(name) for name in predictions.classes)
        if _contradicts(checks.checked, probabilities, meant):
            probabilities[:, [rest, meant]] = probabilities[:, [meant, rest]]
            meant = rest
        taken = f"The predictions are taken as the probability of {classes[meant]!r}"
        notes.append(Note(f"{taken}; --focus names another class."))
    if missing := int(np.sum(~is_predicted)):
        notes.append(Note(f"{missing:,} of the rows have no prediction of a class."))
    return Scoring(
        scores=Scores(probabilities, is_predicted, {"key": documents.texts.keys}, scorer=0),
        adjustment=Supplied(checks.checked, not coding.several, themes),
        method="Uncorrected count of the given predictions.",
        warnings=notes,
    )


def _by_class(predictions: Predictions, classes: list[str], several: bool) -> np.ndarray:
    """Return a column for every class. A row without a prediction is NaN."""
    given = predictions.probabilities
    columns = dict(zip(predictions.classes, given.T, strict=True))
    if several:
        columns.setdefault(OTHER, (1 - given).prod(axis=1))
    never_predicted = np.where(np.isnan(given[:, 0]), np.nan, 0)
    return np.column_stack([columns.get(name, never_predicted) for name in classes])


def _contradicts(checked: Checked | None, probabilities: np.ndarray, k: int) -> bool:
    """Say whether the checked documents of class k have the lower probabilities of it."""
    if checked is None:
        return False
    known = checked.complete()
    covariance = np.cov(probabilities[known.rows, k], known.y[:, k], ddof=0)[0, 1]
    return covariance < 0
