"""The encoder method's shares without labels: damped EMQ, and how far a shift could move it.

EMQ is the method of Saerens, Latinne and Decaestecker (2002). book/reference/encoder.md has the
equations.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cltq.inference._adjustment import Adjustment, Mix, Scores, Topics, distance, tilt, worth
from cltq.inference._intervals import bounded, deviations

_FEWEST_IN_A_LANGUAGE = 40
# A detector spreads up to a sixth of short texts over the neighbours of their language.
_LEAST_LANGUAGE_PART = 0.07
_LEAST_POOLED_PART = 0.2
_ROUNDS = 30
_GOOD_SKILL = 0.8  # From this skill on, EMQ is not damped.
_FEWEST_THEMES = 3  # With several labels, a class is not expected in more than one text in three.
_UNKNOWN_DISTANCE = 1  # What a language that the encoder was not taught adds to the distance.
_LEAST_VARIANCE = 0.01  # Of a document's class, however sure its probabilities are.
_WEAKEST_GAP = 0.4
_SLOPE_DEVIATION = 0.25
_OF_GROUP = 0.5  # A group's own error, as a part of its language's.


class Evidence(NamedTuple):
    """What the interval of a share rests on. Each array has an entry for each class."""

    share: np.ndarray
    variance: np.ndarray  # The mean of f (1 − f), over the documents' probabilities f.
    skill: np.ndarray
    is_described: np.ndarray
    is_other: np.ndarray
    examples: np.ndarray  # This and the next two are counts.
    classes: int
    documents: float
    distance: float


@dataclass(frozen=True)
class ErrorPrior:
    """How scores tend to err on new text. All but the first are standard deviations."""

    softening: float  # What each unit of distance from the examples adds to the temperature.
    shift: float  # Of a class's log-odds, on text like the examples.
    shift_described: float  # It takes the place of that for a class with no example,
    shift_other: float  # and this for "other".
    misread: float  # Of any share, from documents that are misread with certainty.
    confusion: float  # What is added to that for a class that is common and hard to tell.
    few: float  # Of a share, from the luck of a few examples.

    def deviation(self, seen: Evidence) -> np.ndarray:
        """Return the standard deviation of each share's error."""
        shift = self.shift * np.hypot(1, seen.distance)
        shift = np.where(seen.is_described, self.shift_described, shift)
        shift = np.where(seen.is_other, self.shift_other, shift)
        spread = np.sqrt(seen.share * (1 - seen.share))
        from_shift = shift * spread * np.sqrt(seen.variance)

        confused = self.confusion * (1 - seen.skill) * spread
        from_misreading = self.misread / np.sqrt(seen.classes) + confused
        is_learnt = ~(seen.is_described | seen.is_other)
        # This term's form was found by trial: few examples do most harm to a few classes.
        from_examples = is_learnt * self.few / (seen.examples.clip(1) * seen.classes**2)
        from_chance = np.sqrt((seen.variance + _LEAST_VARIANCE) / seen.documents)
        return np.sqrt(from_shift**2 + from_misreading**2 + from_examples**2 + from_chance**2)


def _by_language(scores: Scores) -> list[np.ndarray]:
    """Return the readable rows of each language. Those too small to stand alone are pooled."""
    rows = np.flatnonzero(scores.readable)
    is_stated = "stated" in scores.columns
    languages = scores.columns["stated"] if is_stated else scores.columns["language"]
    _, codes = np.unique(languages[rows], return_inverse=True)
    sizes = np.bincount(codes, scores.stands_for[rows] > 0)  # The rows read for the total.
    n_detected = 0 if is_stated else sizes.sum()
    small = sizes < max(_FEWEST_IN_A_LANGUAGE, _LEAST_LANGUAGE_PART * n_detected)
    # The small languages get a new code if they are enough together, and else join the largest.
    are_enough = sizes[small].sum() >= max(_FEWEST_IN_A_LANGUAGE, _LEAST_POOLED_PART * n_detected)
    codes[small[codes]] = -1 if are_enough else sizes.argmax()
    return [rows[codes == code] for code in np.unique(codes)]


@dataclass
class DampedEMQ(Adjustment):
    """The `Adjustment` that averages probabilities, at a mix that is fitted to each language."""

    examples: np.ndarray  # How many each class had.
    skill: np.ndarray  # Youden's index on held-out examples: 0 for guessing, 1 for no error.
    prior: ErrorPrior
    exclusive: bool = True
    other: int | None = None  # The position of the class that the others leave.
    sketched: int = 0  # How many examples the sketch is centred on. With none, nothing is far.
    sharpening: float = 1  # The factor that calibrates the logits, in models of older formats.

    def distance(self, scores: Scores, rows: np.ndarray, weights: np.ndarray) -> float:
        """Return how far these documents' mean sketch lies from the examples', beyond chance."""
        if not self.sketched:
            return 0
        offset = weights @ scores.columns["topic"][rows].astype("f4") / weights.sum()
        chance = 1 / worth(weights) + 1 / self.sketched
        return float(distance(offset, chance))

    @property
    def _classes(self) -> int:
        """The number of classes, whose inverse is an even share."""
        return len(self.examples) if self.exclusive else max(len(self.examples), _FEWEST_THEMES)

    def _damping(self) -> np.ndarray:
        if not self.exclusive:
            return self.skill
        if self.other is not None:  # "Other" was not calibrated against the rest.
            return self.skill / 2
        return (self.skill / _GOOD_SKILL).clip(0, 1)

    def _posteriors(self, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Run EMQ, and return each document's probabilities at the mix that it ends on.

        A weak classifier would let EMQ run away, so the mix moves only as far as its skill allows.
        """
        even = 1 / self._classes
        damping = self._damping()
        parts = weights / weights.sum()
        share = np.full(given.shape[1], even)
        for _ in range(_ROUNDS):
            f = tilt(given, even + damping * (share - even), self.exclusive, rarest=0)
            if self.other is not None and not self.exclusive:
                f[:, self.other] = np.delete(1 - f, self.other, axis=1).prod(axis=1)
            share = parts @ f
        return f

    def fit(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Evidence]:
        """Return the probabilities of one language's documents, and what they say of its shares."""
        far = self.distance(scores, rows, weights)
        # A classifier is too sure of text that is unlike its examples.
        temperature = (1 + self.prior.softening * far) / self.sharpening
        given = scores.probabilities[rows]
        if self.exclusive:
            tempered = given ** (1 / temperature)
        else:
            tempered = expit(logit(given) / temperature)
        f = self._posteriors(tempered, weights)

        if np.average(scores.columns["unknown"][rows], weights=weights) > 0.5:
            far += _UNKNOWN_DISTANCE
        _, texts = np.unique(scores.keys[rows], return_inverse=True)
        return f, Evidence(
            share=np.average(f, 0, weights).clip(0, 1),
            variance=np.average(f * (1 - f), 0, weights),
            skill=self.skill,
            is_described=self.examples == 0,
            is_other=np.arange(len(self.examples)) == self.other,
            examples=self.examples,
            classes=self._classes,
            documents=worth(np.bincount(texts, weights)),  # The copies of a text all err alike.
            distance=far,
        )

    def _mix(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Mix:
        f, seen = self.fit(scores, rows, weights)
        share = seen.share
        deviation = self.prior.deviation(seen)
        if self.exclusive and len(share) == 2:  # One share's error is the other's.
            deviation[:] = deviation.max()
        reach = deviations(confidence) * deviation
        # For calibrated probabilities, this is how much higher they are in a class than outside.
        gap = 1 - seen.variance / (share * (1 - share) + 1e-9)
        topics = Topics.fit(scores.columns["topic"][rows], f)
        return Mix(
            rows,
            interval=(share, *bounded(share, share - reach, share + reach)),
            probabilities=f,
            values=share + (f - share) / gap.clip(_WEAKEST_GAP),
            level_deviation=deviation,
            pivot=share,
            slope_deviation=_SLOPE_DEVIATION,
            topics=partial(topics.offsets, scores, rows, f),
            topic_deviation=deviation,
            group_deviation=_OF_GROUP * deviation,
        )

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        if not scores.readable.any():
            raise ValueError("None of the documents holds any text to read.")
        parts = (rows for rows in _by_language(scores) if weights[rows].any())
        return [self._mix(scores, rows, weights[rows], confidence) for rows in parts]

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        shares = []
        for sample in map(scores.take, indices):
            mixes = self.mixes(sample, sample.stands_for, confidence=0.95)
            sizes = [sample.stands_for[mix.rows].sum() for mix in mixes]
            share, _, _ = np.average([mix.interval for mix in mixes], 0, sizes)
            shares.append(share)
        return np.array(shares)
