"""What the encoder's adjustments share: each language gets its own shares and interval."""

from abc import abstractmethod
from functools import partial

import numpy as np

from cltq.inference._adjustment import Adjustment, Mix, Scores, Topics
from cltq.inference._intervals import Ends, bounded, deviations

_FEWEST_IN_A_LANGUAGE = 40
# A detector spreads up to a sixth of short texts over the neighbours of their language.
_LEAST_LANGUAGE_PART = 0.07
_LEAST_POOLED_PART = 0.2
_WEAKEST_GAP = 0.4
_SLOPE_DEVIATION = 0.25
# Within a language, what each unit of distance in subject adds to a group's error, as a part of the
# language's error. Any group may err by half as much. book/experiments/breakdowns.py finds it.
WITHIN_LANGUAGE = 0.35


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


class ByLanguage(Adjustment):
    """An `Adjustment` whose shares are the mean probabilities."""

    @property
    def slope_deviation(self) -> np.ndarray | float:
        """The part of a difference between shares by which it may be misjudged."""
        return _SLOPE_DEVIATION

    @abstractmethod
    def assess(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray, z: float
    ) -> tuple[np.ndarray, Ends]:
        """Return one language's probabilities, and its shares' ends at `z` standard deviations."""

    def _mix(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Mix:
        z = deviations(confidence)
        f, (low, high) = self.assess(scores, rows, weights, z)
        share = np.average(f, 0, weights).clip(0, 1)
        deviation = (high - low) / (2 * z)
        # For calibrated probabilities, this is how much higher they are in a class than outside.
        gap = 1 - np.average(f * (1 - f), 0, weights) / (share * (1 - share) + 1e-9)
        topics = Topics.fit(scores.columns["topic"][rows], f)
        return Mix(
            rows,
            interval=(share, *bounded(share, low, high)),
            probabilities=f,
            values=share + (f - share) / gap.clip(_WEAKEST_GAP),
            level_deviation=deviation,
            pivot=share,
            slope_deviation=self.slope_deviation,
            topics=partial(topics.offsets, scores, rows, f),
            topic_deviation=WITHIN_LANGUAGE * deviation,
            group_deviation=WITHIN_LANGUAGE * deviation / 2,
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
