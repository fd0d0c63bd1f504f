"""A fitted encoder scorer."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit, ndtr, ndtri
from sklearn.metrics import roc_auc_score

from cltq.inference import Checked, Counted, Scores, Shifted, Supplied, Total, against_the_rest
from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._detectors import learn, linear, probabilities
from cltq.model.scorer import Scorer, Taught
from cltq.sentences import DocumentEncoder, EncoderError, codes_of, detect
from cltq.support.spool import has_content, text_keys

PROBE = "This is a good book. Das Ende ist schlecht."
_SAME_ENCODER = 0.98  # The least cosine between the probe's vectors; rounding moves it a little.
_MOST_TIDY, _FEWEST_TO_TEACH = 5, 30
_CLEARLY_LOWER = 0.9
_SUREST, _UNSEEN_LOGIT = 1e-4, -3
_BORROWED_EXAMPLES = 2
_FARTHEST = 1.0
_FAR = (
    "These documents are very unlike the labelled ones, so the classes may not apply to them. "
    "Label examples of their own kind, or check a sample."
)


def is_tidy(sizes: np.ndarray, several: bool, other: bool) -> bool:
    """Say whether there are a few classes, one for each text, with some examples of each."""
    closed = not (several or other)
    return closed and len(sizes) <= _MOST_TIDY and sizes.min() >= tuning.FEWEST_EXAMPLES


def adjustment_for(
    held_out: np.ndarray, answers: np.ndarray, exclusive: bool, other: int | None
) -> Shifted | Counted:
    """Return the adjustment that suits the examples, from their held-out logits."""
    sizes = answers.sum(axis=0)
    if is_tidy(sizes, not exclusive, other is not None):
        return Shifted(against_the_rest(held_out), answers.argmax(axis=1), tuning.PRIOR)
    # The separation of a class from the rest, in deviations, gives Youden's index at its midpoint.
    skill = np.full(len(sizes), tuning.USUAL_SKILL)
    scores = against_the_rest(held_out) if exclusive else held_out
    for k in np.flatnonzero((sizes >= tuning.FEWEST_EXAMPLES) & (sizes < len(answers))):
        separation = np.sqrt(2) * ndtri(roc_auc_score(answers[:, k], scores[:, k]))
        measured = 2 * ndtr(separation / 2) - 1
        skill[k] += (measured - skill[k]) * sizes[k] / (sizes[k] + _BORROWED_EXAMPLES)
    return Counted(sizes, skill.clip(0.1), tuning.COUNT_PRIOR, exclusive, other)


def _widened(logits: np.ndarray, n_classes: int, value: float) -> np.ndarray:
    return np.pad(logits, [(0, 0), (0, n_classes - logits.shape[1])], constant_values=value)


def _mapped(scores: Scores, weights: np.ndarray) -> np.ndarray:
    """Return what some weights make of each document's vector."""
    assert scores.vectors is not None
    return linear(scores.vectors, weights.astype("f4"))[scores.columns["vector"]].astype(float)


@dataclass
class EncoderScorer(Scorer):
    """The scorer of `MultilingualQuantifier`. It holds numbers, and no document."""

    classes: np.ndarray
    encoder: DocumentEncoder
    languages: list[str]  # Those that the encoder knows. Empty, if it does not say.
    probe: np.ndarray  # A fixed text's vector, which tells whether the encoder is still the same.
    weights: np.ndarray  # (dimensions + 1, classes)
    sketch: np.ndarray  # (dimensions + 1, a few)
    adjustment: Shifted | Counted
    warnings: list[str]
    # Whether a text is in each class at all. Models of format 2 have none, and learn nothing.
    detectors: np.ndarray | None = None
    descriptions: dict[str, list[str]] = field(default_factory=dict)
    untaught: "EncoderScorer | None" = None  # As it was before it learnt from checked labels,
    taught_by: np.ndarray = field(default_factory=lambda: np.empty(0, "<u8"))  # with these keys.
    task_documents = 500

    def __post_init__(self) -> None:
        self.checksum = zlib.crc32(self.weights.tobytes())

    def describe(self) -> tuple[str, list[str]]:
        return "Sentence encoder, allowing for a shift in each language.", list(self.warnings)

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        doubts = list(_diagnostics.about_collection(scores))
        closed = self.adjustment.exclusive and self.adjustment.other is None
        if closed and self.detectors is not None:
            doubts += _diagnostics.about_unseen(scores, periods)
        if isinstance(self.adjustment, Shifted):
            rows = np.flatnonzero(scores.readable)
            if self.adjustment.distance(scores, rows, scores.stands_for[rows]) > _FARTHEST:
                doubts.append(_FAR)
        return doubts

    def stated(self, languages: np.ndarray) -> dict[str, np.ndarray]:
        stated, names = pd.factorize(languages)
        return self._languages(codes_of(names.tolist())[stated]) | {"stated": stated}

    def _languages(self, codes: np.ndarray) -> dict[str, np.ndarray]:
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
        vectors, languages = np.array([self.probe, -self.probe]), np.array([b"en"] * 2)
        return self._scores([PROBE] * 2, vectors, languages).noting(key=np.arange(2))

    def _scores(self, texts: list[str], vectors: np.ndarray, languages: np.ndarray) -> Scores:
        readable = vectors.any(axis=1) & np.array([has_content(text) for text in texts])
        detectors = self.weights if self.detectors is None else self.detectors
        # Row by row, since the last bits of one product would depend on how many rows it has.
        maps = np.hstack([self.weights, self.sketch, detectors])
        mapped = np.array([linear(vector.astype(float), maps) for vector in vectors])
        ends = np.cumsum([len(self.classes), self.sketch.shape[1]])
        logits, topic, detected = np.hsplit(mapped * readable[:, None], ends)
        found = self._probabilities(logits)
        return Scores(found, readable, {}, self.checksum, vectors.astype("f2")).noting(
            z=against_the_rest(logits) if self.adjustment.exclusive else logits,
            topic=topic.astype("f2"),
            **self._languages(languages),
            wording=text_keys(map(_diagnostics.wording, texts)),
            unlike=detected.max(axis=1) < 0,
            vector=np.arange(len(texts)),
        )

    def _probabilities(self, logits: np.ndarray) -> np.ndarray:
        if not self.adjustment.exclusive and (other := self.adjustment.other) is not None:
            logits[:, other] = -np.delete(logits, other, 1).max(axis=1)
        return probabilities(logits, self.adjustment.exclusive)

    def _pupil(self, scores: Scores, checked: Checked) -> tuple["EncoderScorer", Scores]:
        """Return the scorer that has seen none of these labels, and its scores."""
        seen = np.isin(scores.keys[checked.rows], self.taught_by).mean() > 0.05
        if not seen or (before := self.untaught) is None or scores.vectors is None:
            return self, scores
        logits = _mapped(scores, before.weights)
        scores = replace(scores, probabilities=before._probabilities(logits))
        return before, scores.noting(z=against_the_rest(logits))

    def _adjusted_logits(self, scores: Scores) -> np.ndarray:
        p = Total(self.adjustment, scores).probabilities.clip(_SUREST, 1 - _SUREST)
        return np.log(p) if self.adjustment.exclusive else logit(p)

    def _learns(self, checked: Checked, n_classes: int) -> bool:
        enough = len(checked.rows) >= _FEWEST_TO_TEACH and self.detectors is not None
        return enough or n_classes > len(self.classes)

    def learn(self, scores: Scores, checked: Checked, classes: list[Any]) -> Taught:
        adjustment, taught_scores = self.taught(scores, checked, len(classes))
        return Taught(taught_scores, adjustment, self.after(scores, checked, classes))

    def taught(self, scores: Scores, checked: Checked, n_classes: int) -> tuple[Any, Scores]:
        pupil, scores = self._pupil(scores, checked)
        if not pupil._learns(checked, n_classes) or scores.vectors is None:
            return pupil.adjustment, scores
        logits = _widened(pupil._adjusted_logits(scores), n_classes, _UNSEEN_LOGIT)
        exclusive = self.adjustment.exclusive
        lesson = learn(scores, logits, checked, exclusive)
        answers = checked.answers(n_classes)
        both = logits[checked.rows], lesson.held_out
        old, new = (np.mean((probabilities(z, exclusive) - answers) ** 2) for z in both)
        # Unless the held-out Brier score clearly falls, the model's own account of its errors, by
        # language and subject, is worth more.
        if n_classes == len(pupil.classes) and new >= _CLEARLY_LOWER * old:
            return pupil.adjustment, scores
        logits = lesson.scale * logits + _mapped(scores, lesson.weights)
        logits[checked.rows] = lesson.held_out
        taught = replace(scores, probabilities=probabilities(logits, exclusive))
        return Supplied(checked, exclusive), taught

    def after(self, scores: Scores, checked: Checked, classes: list[Any]) -> Self:
        """Return a scorer that keeps what the checked labels teach, for other collections."""
        pupil, scores = self._pupil(scores, checked)
        if not pupil._learns(checked, len(classes)) or scores.vectors is None:
            return self
        exclusive = self.adjustment.exclusive
        answers = checked.answers(len(classes)) > 0
        weights = _widened(pupil.weights, len(classes), 0)
        logits = _mapped(scores, weights)
        if isinstance(pupil.adjustment, Shifted):
            # Its classifier is too timid, by about this factor.
            adjusted = pupil._adjusted_logits(scores)
            factor = np.ptp(adjusted, axis=1).mean() / np.ptp(logits, axis=1).mean()
            weights, logits = factor * weights, factor * logits
        lesson = learn(scores, logits, checked, exclusive)
        # Scores take all classes to be equally common.
        share = (answers.sum(axis=0) + 1) / (len(answers) + 2)
        weights = lesson.scale * weights + lesson.weights
        mix = np.log(share) if exclusive else logit(share)
        weights[-1] -= mix
        held_out = lesson.held_out - mix
        return replace(
            self,
            classes=np.array(classes, object if len(set(map(type, classes))) > 1 else None),
            weights=weights,
            adjustment=adjustment_for(held_out, answers, exclusive, self.adjustment.other),
            warnings=[],
            untaught=self.untaught or self,
            taught_by=np.union1d(pupil.taught_by, scores.keys[checked.rows]),
        )
