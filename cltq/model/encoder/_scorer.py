"""A fitted encoder scorer: how it scores texts, and how it learns from checked labels."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import Ridge

from cltq.inference import Checked, DampedEMQ, Scores, Supplied, Total
from cltq.model.encoder import _diagnostics
from cltq.model.encoder._detectors import (
    Correction,
    adjustment_for,
    fit_correction,
    fit_sketch,
    linear,
    probabilities,
)
from cltq.model.scorer import Scorer, Taught
from cltq.sentences import DocumentEncoder, EncoderError, codes_of, detect
from cltq.support.spool import has_content, text_keys

PROBE = "This is a good book. Das Ende ist schlecht."
_SAME_ENCODER = 0.98  # The least cosine between the probe's vectors; rounding moves it a little.
_FEWEST_TO_TEACH = 30
_MOST_SEEN = 0.05  # The part of the checked texts that may have taught the weights already.
_SUREST = 1e-4  # No probability is taken to be nearer to 0 or 1 than this.
_NEW_LOGIT = -3  # Of a class that only the checked labels name, before they correct it.
_RIDGE_PENALTY = 0.1
_CLEARLY_LOWER = 0.9  # The corrected scores' Brier score, over the uncorrected ones'.


@dataclass(frozen=True)
class Untaught:
    """The classifier as it was before any checked label taught it."""

    weights: np.ndarray
    adjustment: DampedEMQ
    taught_by: np.ndarray  # The keys of the texts whose labels the present weights have seen.


def _logits(scores: Scores, weights: np.ndarray) -> np.ndarray:
    """Return what some weights make of each document's vector."""
    assert scores.vectors is not None
    return linear(scores.vectors, weights.astype("f4"))[scores.columns["vector"]].astype(float)


def _probabilities(logits: np.ndarray, adjustment: DampedEMQ) -> np.ndarray:
    """Return the probabilities. With several labels, "other" is the likeliest class's opposite."""
    other = adjustment.other
    if other is not None and not adjustment.exclusive:
        logits[:, other] = -np.delete(logits, other, axis=1).max(axis=1)
    return probabilities(logits, adjustment.exclusive)


def _logits_of(f: np.ndarray, exclusive: bool) -> np.ndarray:
    return np.log(f) if exclusive else logit(f)


def _brier(logits: np.ndarray, answers: np.ndarray, exclusive: bool) -> float:
    return np.mean((probabilities(logits, exclusive) - answers) ** 2)


@dataclass
class EncoderScorer(Scorer):
    """The scorer of `MultilingualQuantifier`. It holds numbers, and no document.

    The encoder turns a text into a vector, and three linear maps read that vector: `weights`,
    `sketch` and `detectors`. The `adjustment` then takes a collection's scores to its shares.
    """

    classes: np.ndarray
    encoder: DocumentEncoder
    languages: list[str]  # Those that the encoder knows. Empty, if it does not say.
    probe: np.ndarray  # A fixed text's vector, which tells whether the encoder is still the same.
    weights: np.ndarray  # They give each class's logit, as if all classes were equally common.
    sketch: np.ndarray  # It gives the text's subject, in a few dimensions.
    adjustment: DampedEMQ
    warnings: list[str]
    # They tell whether a text is in each class at all. Models of format 2 have none.
    detectors: np.ndarray | None = None
    descriptions: dict[str, list[str]] = field(default_factory=dict)
    untaught: Untaught | None = None
    task_documents = 500

    def __post_init__(self) -> None:
        self.checksum = zlib.crc32(self.weights.tobytes())

    def describe(self) -> tuple[str, list[str]]:
        return "Sentence encoder, allowing for a shift in each language.", list(self.warnings)

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        warnings = list(_diagnostics.about_collection(scores))
        if self.adjustment.exclusive and self.adjustment.other is None:
            # Every document is put into one of the classes, whether or not any fits it.
            if self.detectors is not None:
                warnings += _diagnostics.about_unseen(scores, periods)
            warnings += _diagnostics.about_distance(scores, self.adjustment)
        return warnings

    def stated(self, languages: np.ndarray) -> dict[str, np.ndarray]:
        stated, names = pd.factorize(languages)
        codes = codes_of(names.tolist())[stated]
        return self._language_columns(codes) | {"stated": stated}

    def _language_columns(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        return {"language": codes, "unknown": _diagnostics.unknown(codes, self.languages)}

    def score_chunk(self, texts: list[str]) -> Scores:
        probe = self.encoder([PROBE])[0]
        if probe.shape != self.probe.shape or probe @ self.probe < _SAME_ENCODER:
            raise EncoderError(
                f"{self.encoder.name} is no longer the encoder that this model was fitted with. "
                "Put that one back, or fit again."
            )
        return self._scores(texts, self.encoder(texts), detect(texts))

    def trial(self) -> Scores:
        if not all(isinstance(x, str) for x in (self.encoder.name, self.encoder.revision or "")):
            raise ValueError("its encoder has no name")
        vectors = np.array([self.probe, -self.probe])
        scores = self._scores([PROBE, PROBE], vectors, np.array([b"en", b"en"]))
        return scores.noting(key=np.arange(2))

    def _scores(self, texts: list[str], vectors: np.ndarray, languages: np.ndarray) -> Scores:
        readable = vectors.any(axis=1) & np.array([has_content(text) for text in texts])
        detectors = self.weights if self.detectors is None else self.detectors
        maps = np.hstack([self.weights, self.sketch, detectors])
        # Row by row, since the last bits of one product would depend on how many rows it has.
        mapped = np.array([linear(vector.astype(float), maps) for vector in vectors])
        mapped[~readable] = 0
        ends = np.cumsum([len(self.classes), self.sketch.shape[1]])
        logits, topic, detected = np.hsplit(mapped, ends)
        found = _probabilities(logits, self.adjustment)
        return Scores(found, readable, {}, self.checksum, vectors.astype("f2")).noting(
            topic=topic.astype("f2"),
            **self._language_columns(languages),
            wording=text_keys(map(_diagnostics.wording, texts)),
            unlike=detected.max(axis=1) < 0,
            vector=np.arange(len(texts)),
        )

    def learn(self, scores: Scores, checked: Checked, classes: list[Any]) -> Taught:
        """Fit one correction, which serves both these scores and the scorer that is saved."""
        if scores.vectors is None:
            return Taught(scores, self.adjustment, self)
        rows = checked.rows
        keys = scores.keys[rows]
        X = scores.vectors[scores.columns["vector"][rows]].astype(float)

        # Start from a classifier that has not seen these labels, or they would vouch for it.
        weights, adjustment = self.weights, self.adjustment
        untaught = self.untaught or Untaught(weights, adjustment, keys[:0])
        taught_by = np.union1d(untaught.taught_by, keys)
        if np.isin(keys, untaught.taught_by).mean() > _MOST_SEEN:
            weights, adjustment = untaught.weights, untaught.adjustment
            found = _probabilities(_logits(scores, weights), adjustment)
            scores = replace(scores, probabilities=found)
            taught_by = np.unique(keys)

        n_new_classes = len(classes) - weights.shape[1]
        is_format_2 = self.detectors is None  # Such a model keeps its scores.
        can_learn = len(keys) >= _FEWEST_TO_TEACH and not is_format_2
        if not (can_learn or n_new_classes):
            return Taught(scores, adjustment, self)

        # Correct the logits as they stand at the mix of each document's language.
        exclusive = adjustment.exclusive
        new_columns = [(0, 0), (0, n_new_classes)]
        posteriors = Total(adjustment, scores).probabilities.clip(_SUREST, 1 - _SUREST)
        logits = np.pad(_logits_of(posteriors, exclusive), new_columns, constant_values=_NEW_LOGIT)
        answers = checked.answers(len(classes))
        correction = fit_correction(X, logits[rows], answers, keys, exclusive)

        weights = np.pad(adjustment.sharpening * weights, new_columns)
        scorer = self._corrected(weights, correction, X, logits[rows], answers > 0)
        has_mixed_types = len(set(map(type, classes))) > 1
        scorer.classes = np.array(classes, object if has_mixed_types else None)
        scorer.untaught = replace(untaught, taught_by=taught_by)

        # Unless the correction clearly helps, the adjustment's account of the errors, by language
        # and by subject, is worth more here. A saved model keeps the correction either way.
        before = _brier(logits[rows], answers, exclusive)
        after = _brier(correction.held_out, answers, exclusive)
        if after >= _CLEARLY_LOWER * before and not n_new_classes:
            return Taught(scores, adjustment, scorer)

        logits = correction.scale * logits + _logits(scores, correction.weights)
        logits[rows] = correction.held_out
        scores = replace(scores, probabilities=probabilities(logits, exclusive))
        return Taught(scores, Supplied(checked, exclusive), scorer)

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
        weights = weights + np.vstack([np.atleast_2d(gap.coef_).T, gap.intercept_])
        weights = correction.scale * weights + correction.weights

        # The weights now hold this collection's mix, and a scorer's must assume none.
        exclusive = self.adjustment.exclusive
        share = (answers.sum(axis=0) + 1) / (len(answers) + 2)
        mix = _logits_of(share, exclusive)
        weights[-1] -= mix
        held_out = correction.held_out - mix
        adjustment = adjustment_for(held_out, answers, exclusive, self.adjustment.other)
        sketch = fit_sketch(X, answers, seed=0) if adjustment.sketched else self.sketch
        return replace(self, weights=weights, sketch=sketch, adjustment=adjustment, warnings=[])
