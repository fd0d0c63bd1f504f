"""The scorer of classes that exclude each other, and how it learns from checked labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import Ridge

from cltq.inference import Checked, Scores, Supplied, Total
from cltq.model.encoder import _diagnostics
from cltq.model.encoder._clauses import Clauses
from cltq.model.encoder._detectors import (
    Correction,
    adjustment_for,
    fit_correction,
    fit_sketch,
    linear,
)
from cltq.model.encoder._examples import class_array
from cltq.model.encoder._scorer import FEWEST_TO_TEACH, EncoderScorer
from cltq.model.scorer import Taught

_SUREST = 1e-4  # No probability is taken to be nearer to 0 or 1 than this.
_NEW_LOGIT = -3  # Of a class that only the checked labels name, before they correct it.
_RIDGE_PENALTY = 0.1
_CLEARLY_LOWER = 0.9  # The corrected scores' Brier score, over the uncorrected ones'.


def _logits(scores: Scores, weights: np.ndarray) -> np.ndarray:
    """Return what some weights make of each document's vector."""
    assert scores.vectors is not None
    return linear(scores.vectors, weights.astype("f4"))[scores.columns["vector"]].astype(float)


def _brier(logits: np.ndarray, answers: np.ndarray) -> float:
    return np.mean((softmax(logits, axis=1) - answers) ** 2)


@dataclass(kw_only=True)
class ClassScorer(EncoderScorer):
    """Reads a document as one vector. Its logits take all classes to be equally common."""

    # They tell whether a text is in each class at all. Models of format 2 have none.
    detectors: np.ndarray | None

    def scored(self, clauses: Clauses, readable: np.ndarray) -> Scores:
        X = clauses.means()
        logits = readable[:, None] * linear(X, self.weights)
        detected = linear(X, self.weights if self.detectors is None else self.detectors)
        unlike = readable & (detected.max(axis=1) < 0)
        return Scores(softmax(logits, axis=1), readable, {"unlike": unlike}, self.checksum)

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        warnings = super().diagnose(scores, periods)
        if self.adjustment.other is None:
            # Every document is put into one of the classes, whether or not any fits it.
            if self.detectors is not None:
                warnings += _diagnostics.about_unseen(scores, periods)
            warnings += _diagnostics.about_distance(scores, self.adjustment)
        return warnings

    def learn(self, scores: Scores, checked: Checked, classes: list[Any]) -> Taught:
        """Fit one correction, which serves both these scores and the scorer that is saved."""
        checked = checked.complete()
        rows = checked.rows
        if scores.vectors is None or not len(rows):
            if len(classes) > len(self.classes):
                raise ValueError(
                    f"The model lacks the class {classes[-1]!r}, and no checked row has every "
                    "answer to learn it from. Run cltq sample with these checked files, and "
                    "settle each '?'."
                )
            return Taught(scores, self.adjustment, self)
        keys = scores.keys[rows]
        X = Clauses.of(scores, rows).means()
        start, untaught = self.unaware_of(keys)
        adjustment = start.adjustment
        if start is not self:
            scores = replace(scores, probabilities=softmax(_logits(scores, start.weights), axis=1))

        n_new_classes = len(classes) - len(start.classes)
        is_format_2 = self.detectors is None  # Such a model keeps its scores.
        can_learn = len(keys) >= FEWEST_TO_TEACH and not is_format_2
        if not (can_learn or n_new_classes):
            return Taught(scores, adjustment, self)

        # Correct the logits as they stand at the mix of each document's language.
        new_columns = [(0, 0), (0, n_new_classes)]
        posteriors = Total(adjustment, scores).probabilities.clip(_SUREST, 1 - _SUREST)
        logits = np.pad(np.log(posteriors), new_columns, constant_values=_NEW_LOGIT)
        answers = checked.answers(len(classes))
        correction = fit_correction(X, logits[rows], answers, keys)

        weights = np.pad(adjustment.sharpening * start.weights, new_columns)
        scorer = self._corrected(weights, correction, X, logits[rows], answers > 0)
        scorer = replace(scorer, classes=class_array(classes), untaught=untaught)

        # Unless the correction clearly helps, the adjustment's account of the errors, by language
        # and by subject, is worth more here. A saved model keeps the correction either way.
        before = _brier(logits[rows], answers)
        after = _brier(correction.held_out, answers)
        if after >= _CLEARLY_LOWER * before and not n_new_classes:
            return Taught(scores, adjustment, scorer)

        logits = correction.scale * logits + _logits(scores, correction.weights)
        logits[rows] = correction.held_out
        scores = replace(scores, probabilities=softmax(logits, axis=1))
        return Taught(scores, Supplied(checked), scorer)

    def _corrected(
        self,
        weights: np.ndarray,
        correction: Correction,
        X: np.ndarray,
        logits: np.ndarray,
        answers: np.ndarray,
    ) -> Self:
        """Return the scorer for other collections, whose examples are the checked documents.

        `logits` are the checked documents' own, as the correction took them.
        """
        # They were adjusted and clipped, so first make the weights give about the same.
        gap = Ridge(_RIDGE_PENALTY).fit(X, logits - linear(X, weights))
        weights = weights + np.vstack([gap.coef_.T, gap.intercept_])
        weights = correction.scale * weights + correction.weights

        # The weights now hold this collection's mix, and a scorer's must assume none.
        log_share = np.log((answers.sum(axis=0) + 1) / (len(answers) + 2))
        weights[-1] -= log_share
        held_out = correction.held_out - log_share
        adjustment = adjustment_for(held_out, answers, self.adjustment.other)
        sketch = fit_sketch(X, answers, seed=0) if adjustment.sketched else self.sketch
        return replace(self, weights=weights, sketch=sketch, adjustment=adjustment, warnings=[])
