"""The encoder method's shares without labels: damped EMQ, and how far a shift could move it.

EMQ is the method of Saerens, Latinne and Decaestecker (2002). book/reference/encoder.md has the
equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cltq.inference._adjustment import Scores, distance, tilt, worth
from cltq.inference._intervals import Ends
from cltq.inference._languages import ByLanguage

ROUNDS = 30
_GOOD_SKILL = 0.8  # From this skill on, EMQ is not damped.
_UNKNOWN_DISTANCE = 1  # What a language that the encoder was not taught adds to the distance.
_LEAST_VARIANCE = 0.01  # Of a document's class, however sure its probabilities are.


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


@dataclass
class DampedEMQ(ByLanguage):
    """The `Adjustment` that averages probabilities, at a mix that is fitted to each language."""

    examples: np.ndarray  # How many each class had.
    skill: np.ndarray  # Youden's index on held-out examples: 0 for guessing, 1 for no error.
    prior: ErrorPrior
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

    def _damping(self) -> np.ndarray:
        if self.other is not None:  # "Other" was not calibrated against the rest.
            return self.skill / 2
        return (self.skill / _GOOD_SKILL).clip(0, 1)

    def _posteriors(self, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Run EMQ, and return each document's probabilities at the mix that it ends on.

        A weak classifier would let EMQ run away, so the mix moves only as far as its skill allows.
        """
        even = 1 / len(self.examples)
        damping = self._damping()
        parts = weights / weights.sum()
        share = np.full(given.shape[1], even)
        for _ in range(ROUNDS):
            f = tilt(given, even + damping * (share - even), rarest=0)
            share = parts @ f
        return f

    def fit(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, Evidence]:
        """Return the probabilities of one language's documents, and what they say of its shares."""
        far = self.distance(scores, rows, weights)
        # A classifier is too sure of text that is unlike its examples.
        temperature = (1 + self.prior.softening * far) / self.sharpening
        f = self._posteriors(scores.probabilities[rows] ** (1 / temperature), weights)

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
            classes=len(self.examples),
            documents=worth(np.bincount(texts, weights)),  # The copies of a text all err alike.
            distance=far,
        )

    def assess(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray, z: float
    ) -> tuple[np.ndarray, Ends]:
        f, seen = self.fit(scores, rows, weights)
        deviation = self.prior.deviation(seen)
        if len(deviation) == 2:  # One share's error is the other's.
            deviation[:] = deviation.max()
        return f, (seen.share - z * deviation, seen.share + z * deviation)
