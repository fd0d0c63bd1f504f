"""Many classes, several labels, "other" and descriptions: EMQ, with a shift in each class's odds.

book/reference/encoder.md has the equations.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from cltq.inference._adjustment import ByLanguage, Mix, distinct, own_topics, tilt
from cltq.inference._intervals import bounded, deviations
from cltq.inference._scores import Scores

_ROUNDS, _LEAST_DOUBT, _GOOD_SKILL = 30, 0.01, 0.8
_WEAKEST_GAP, _SLOPE_DEVIATION = 0.4, 0.25
_OF_GROUP = 0.5  # A group's own error, as a part of its language's.


@dataclass(frozen=True)
class CountPrior:
    """How far a class's log-odds tend to shift on new text, as standard deviations."""

    shift: float
    shift_few: float  # What a single example would add.
    shift_other: float  # What is added for "other", which has none.
    shift_described: float  # The deviation for a class that is known by its description.
    strays: float  # The deviation of any share, from documents that are misread with certainty,
    rates: float  # and what is added to it for a class that is common and hard to tell.


@dataclass
class Counted(ByLanguage):
    """The `Adjustment` that averages probabilities, at a mix that is fitted to them."""

    examples: np.ndarray  # How many each class had.
    skill: np.ndarray  # Youden's index on held-out examples: 0 for guessing, 1 for no error.
    prior: CountPrior
    exclusive: bool = True
    other: int | None = None

    def _shifts(self) -> np.ndarray:
        """Return the deviation of each class's log-odds."""
        prior = self.prior
        trained = np.hypot(prior.shift, prior.shift_few / np.sqrt(self.examples.clip(1)))
        shifts = np.where(self.examples > 0, trained, prior.shift_described)
        if self.other is not None:
            usual = np.median(np.delete(shifts, self.other))
            shifts[self.other] = np.hypot(usual, prior.shift_other)
        return shifts

    def ends(self, f: np.ndarray, parts: np.ndarray, n: float, z: float) -> np.ndarray:
        """Return how far `z` deviations reach, for probabilities that count as `n` documents."""
        share, log_odds = parts @ f, logit(f.clip(1e-12, 1 - 1e-12))
        shifted = np.array([parts @ expit(log_odds + s * z * self._shifts()) for s in (-1, 1)])
        chance = (parts @ (f * (1 - f)) + _LEAST_DOUBT) / n
        confusion = np.sqrt((1 - self.skill) * share * (1 - share))
        misread = self.prior.strays + self.prior.rates * confusion
        below, above = np.sqrt((shifted - share) ** 2 + z**2 * (chance + misread**2))
        return np.array([share - below, share + above])

    def mix(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Mix:
        given, parts = scores.probabilities[rows], weights / weights.sum()
        even = 1 / (given.shape[1] if self.exclusive else max(given.shape[1], 3))
        share = np.full(given.shape[1], even)
        # A weak classifier would let EMQ run away, so the mix moves only by its skill. "Other"
        # was not calibrated against the rest, so beside it the mix moves half as far.
        skill = self.skill
        if self.exclusive:
            skill = (skill / _GOOD_SKILL).clip(0, 1) if self.other is None else skill / 2
        for _ in range(_ROUNDS):
            f = tilt(given, even + skill * (share - even), self.exclusive, rarest=0)
            if self.other is not None and not self.exclusive:
                f[:, self.other] = np.delete(1 - f, self.other, axis=1).prod(axis=1)
            share = parts @ f
        z = deviations(confidence)
        low, high = self.ends(f, parts, distinct(scores, rows, weights), z)
        doubt = parts @ (f * (1 - f))
        # For calibrated probabilities, this is how much higher they are in a class than outside.
        gap = (1 - doubt / (share * (1 - share) + 1e-9)).clip(_WEAKEST_GAP)
        level = (high - low) / (2 * z)
        return Mix(
            rows,
            interval=(share, *bounded(share, low, high)),
            probabilities=f,
            values=share + (f - share) / gap,
            level_deviation=level,
            pivot=share,
            slope_deviation=_SLOPE_DEVIATION,
            topics=own_topics(scores, rows, f),
            topic_deviation=level,
            group_deviation=_OF_GROUP * level,
        )
