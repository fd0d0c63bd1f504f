"""The shares of a whole collection. book/reference/inference.md has them under "The total"."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cltq.inference._adjustment import Adjustment, tilt, worth
from cltq.inference._checked import Checked, rectify
from cltq.inference._intervals import Interval, bounded, deviations, widened, wilson
from cltq.inference._scores import Scores

# The languages of one collection share its subject, and so about half of their error.
SHARED_BY_LANGUAGES = 0.5
# The classes' correlation leans on that of plain counts, as on so many more labels.
_BORROWED_LABELS = 3


class Correction(NamedTuple):
    """What checked labels make of the total."""

    interval: Interval
    checked: Checked
    weights: np.ndarray  # Each label's survey weight, over its chance of being drawn.
    slope: np.ndarray  # Each class's, of the labels on the probabilities.
    size: np.ndarray  # For each class, how many counted random labels would be as precise.
    residuals: np.ndarray  # (labels, classes): each answer, less the slope times its probability.


class Total:
    """The class shares among all of a collection's documents. No division into cells moves them.

    `adjustment` is a model's ``scorer_.adjustment``, or `Supplied`, and `weights` are survey
    weights. The attribute `interval` holds the shares and their low and high ends, and `unchecked`
    the same as they would be without the checked labels.
    """

    def __init__(
        self,
        adjustment: Adjustment,
        scores: Scores,
        confidence: float = 0.95,
        weights: np.ndarray | None = None,
        checked: Checked | None = None,
    ):
        self.adjustment = adjustment
        self.scores = scores
        self.confidence = confidence
        self.checked = checked
        self.exclusive = adjustment.exclusive
        self.weights = np.ones(len(scores)) if weights is None else weights / weights.mean()
        # What each scored document counts for, in the total and in its cell. These are the
        # weights, unless only a random part of the documents was scored.
        self.counts = self.weights * scores.stands_for
        self.cell_counts = self.weights * scores.stands_in_cell
        if not self.counts[scores.readable].any():
            raise ValueError("None of the documents that have any weight can be read.")
        # That part may by chance differ from the rest, which adds this to one over a sample size.
        self._unscored = max(1 / worth(self.counts) - 1 / worth(self.weights), 0)

        self.mixes = adjustment.mixes(scores, self.counts, confidence)
        self.unchecked = self._from_scores()
        self.correction = self._from_labels(checked) if checked else None
        self.interval = self.correction.interval if self.correction else self.unchecked
        self.share, low, high = self.interval
        # Predictions from elsewhere, merely counted, tell nothing of the level.
        self.uncorrected = not checked and bool(np.all(high - low >= 1))
        # Two classes that exclude each other make one yes-or-no question.
        self.questions = 1 if self.exclusive and len(low) == 2 else len(low)

    def _from_scores(self) -> Interval:
        """Average the languages' shares, and add up the variances of their errors."""
        sizes = np.array([self.counts[mix.rows].sum() for mix in self.mixes])
        parts = sizes[:, None] / sizes.sum()
        shares, lows, highs = np.stack([mix.interval for mix in self.mixes], axis=1)
        share = (parts * shares).sum(axis=0)
        # Each term is a squared half-width. The first axis is below the share, and then above it.
        reach = parts * [shares - lows, highs - shares]
        shared = SHARED_BY_LANGUAGES * reach.sum(axis=1) ** 2
        separate = (1 - SHARED_BY_LANGUAGES) * (reach**2).sum(axis=1)
        unscored = deviations(self.confidence) ** 2 * share * (1 - share) * self._unscored
        # The unreadable documents may all be of one class.
        unreadable_part = 1 - sizes.sum() / self.counts.sum()
        unreadable = (unreadable_part * np.array([share, 1 - share])) ** 2
        below, above = np.sqrt(shared + separate + unscored + unreadable + 1e-15)
        return share, *bounded(share, share - below, share + above)

    def _from_labels(self, checked: Checked) -> Correction:
        """Take `rectify`'s estimate and Wilson's interval, as far as a finite collection allows."""
        f = self.probabilities
        survey_weights = self.weights[checked.rows]
        weights = survey_weights / checked.chances
        if not weights.any():
            raise ValueError("Every checked document has a weight of 0.")
        share, size, slope = rectify(f[checked.rows], checked.y, f, weights, self.counts)
        truth = checked.answers(len(share))

        # The checked documents count as themselves, so a share lies between `counted` and
        # `counted + rest`. Both are parts of the whole collection's weight.
        counted = survey_weights @ truth / len(f)
        rest = max(1 - survey_weights.sum() / len(f), 0)
        in_rest = (share - counted).clip(0, rest) + 1e-15
        if self.exclusive:
            in_rest *= rest / in_rest.sum()
        share = counted + in_rest

        # Only the rest is uncertain, too: the finite-population correction.
        sampling_fraction = min(len(truth) / len(f), worth(weights) / worth(self.weights))
        corrected_size = 1 / ((1 - sampling_fraction) / size + self._unscored + 1e-12)
        ends = np.clip(wilson(share, corrected_size, self.confidence), counted, counted + rest)
        low, high = bounded(share, *ends)

        # Skipped rows may be of any class. So the interval first takes back as much of the
        # predictions' shift as those rows could have caused, and then makes room for them.
        shift = share - np.average(truth, 0, weights)
        by_skipped = slope * checked.skipped
        low = (low - shift.clip(0, by_skipped)).clip(0)
        high = (high - shift.clip(-by_skipped, 0)).clip(0, 1)
        interval = share, *widened(low, high, checked.skipped)
        return Correction(interval, checked, weights, slope, size, truth - slope * f[checked.rows])

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each document's class probabilities, given the mix of its language."""
        share, _, _ = self.unchecked
        probabilities = tilt(self.scores.probabilities, share, self.exclusive)
        for mix in self.mixes:
            probabilities[mix.rows] = mix.probabilities
        return probabilities

    @cached_property
    def correlation(self) -> np.ndarray | None:
        """How the classes' errors go together, where checked labels or a sum of 1 show it."""
        if not self.correction:
            n = len(self.share)
            sum_to_one = self.exclusive and not self.uncorrected
            return (n * np.eye(n) - 1) / (n - 1) if sum_to_one else None
        weights = self.correction.weights
        of_residuals = np.cov(self.correction.residuals.T, ddof=0, aweights=weights**2)
        share = self.share + 1 / len(weights)
        of_counts = np.diag(share)
        if self.exclusive:
            of_counts -= np.outer(share, share) / share.sum()
        covariance = worth(weights) * of_residuals + _BORROWED_LABELS * of_counts
        deviation = np.sqrt(np.diag(covariance))
        return covariance / np.outer(deviation, deviation)
