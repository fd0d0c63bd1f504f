"""The encoder method's shares without labels: damped EMQ, and how far a shift could move it.

EMQ is the method of Saerens, Latinne and Decaestecker (2002). book/reference/encoder.md has the
equations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cltq.inference._adjustment import (
    ByLanguage,
    Mix,
    distance,
    distinct,
    own_topics,
    tilt,
    worth,
)
from cltq.inference._intervals import bounded, deviations
from cltq.inference._scores import Scores

_ROUNDS = 30
_USUAL_THEME_SHARE = 1 / 3  # With several labels and few classes, EMQ starts from this share.
_UNKNOWN_DISTANCE = 1  # What a language that the encoder was not taught adds to the distance.
_LEAST_VARIANCE = 0.01  # Of a document's class, however sure its probabilities are.
_WEAKEST_GAP = 0.4
_SLOPE_DEVIATION = 0.25
_OF_GROUP = 0.5  # A group's own error, as a part of its language's.


class Evidence(NamedTuple):
    """What the interval of a share rests on. Each array has an entry for each class."""

    share: np.ndarray
    variance: np.ndarray  # The mean of f (1 − f), over the documents' probabilities f.
    examples: np.ndarray
    skill: np.ndarray
    is_other: np.ndarray
    documents: float
    distance: float


@dataclass(frozen=True)
class CountPrior:
    """How scores tend to err on new text. All but the first are standard deviations."""

    good_skill: float  # From this skill on, EMQ is not damped.
    shift: float  # Of a class's log-odds, on text like the examples.
    shift_far: float  # What each unit of distance from them adds.
    shift_few: float  # What a single example would add.
    shift_other: float  # What is added for "other".
    shift_described: float  # It takes the place of those for a class with no example.
    misread: float  # Of any share, from documents that are misread with certainty.
    confusion: float  # What is added to that for a class that is common and hard to tell.


@dataclass
class Counted(ByLanguage):
    """The `Adjustment` that averages probabilities, at a mix that is fitted to them."""

    examples: np.ndarray  # How many each class had.
    skill: np.ndarray  # Youden's index on held-out examples: 0 for guessing, 1 for no error.
    prior: CountPrior
    exclusive: bool = True
    other: int | None = None
    sketched: int = 0  # How many examples the sketch is centred on. With none, nothing is far.
    sharpening: float = 1  # The factor that calibrates the logits, unless the weights hold it.

    def distance(self, scores: Scores, rows: np.ndarray, weights: np.ndarray) -> float:
        """Return how far these documents' mean sketch lies from the examples', beyond chance."""
        if not self.sketched:
            return 0
        offset = weights @ scores.columns["topic"][rows].astype("f4") / weights.sum()
        chance = 1 / worth(weights) + 1 / self.sketched
        return float(distance(offset, chance))

    def _damping(self) -> np.ndarray:
        if not self.exclusive:
            return self.skill
        if self.other is not None:  # "Other" was not calibrated against the rest.
            return self.skill / 2
        return (self.skill / self.prior.good_skill).clip(0, 1)

    def posteriors(self, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Run EMQ, and return each document's probabilities at the mix that it ends on.

        A weak classifier would let EMQ run away, so the mix moves only as far as its skill allows.
        """
        n_classes = given.shape[1]
        even = 1 / n_classes if self.exclusive else min(1 / n_classes, _USUAL_THEME_SHARE)
        damping = self._damping()
        given = given**self.sharpening
        parts = weights / weights.sum()
        share = np.full(n_classes, even)
        for _ in range(_ROUNDS):
            f = tilt(given, even + damping * (share - even), self.exclusive, rarest=0)
            if self.other is not None and not self.exclusive:
                f[:, self.other] = np.delete(1 - f, self.other, axis=1).prod(axis=1)
            share = parts @ f
        return f

    def mix(self,*a): pass
