"""The shares of a whole collection, from its scores and any checked labels."""

from functools import cached_property

import numpy as np

from cltq.inference._adjustment import Adjustment, tilt, worth
from cltq.inference._checked import Checked, rectify
from cltq.inference._intervals import Interval, bounded, deviations, wilson
from cltq.inference._scores import Scores

# The languages of one collection share its subject, and so about half of their error.
SHARED_BY_LANGUAGES = 0.5


class Whole:
    """The class shares among all of a collection's documents.

    Parameters
    ----------
    adjustment : Adjustment
        A model's ``scorer_.adjustment``, or `Supplied`.
    scores : Scores
    confidence : float
    weights : ndarray, optional
        Survey weights.
    checked : Checked, optional

    Attributes
    ----------
    interval : tuple of ndarray
        The shares, and their low and high ends.
    unchecked : tuple of ndarray
        The same, as they would be without the checked labels.
    """

    def __init__(
        self,
        adjustment: Adjustment,
        scores: Scores,
        confidence: float = 0.95,
        weights: np.ndarray | None = None,
        checked: Checked | None = None,
    ):
        self.adjustment, self.scores = adjustment, scores
        self.confidence, self.checked = confidence, checked
        self.weights = np.ones(len(scores)) if weights is None else weights / weights.mean()
        # What each scored document counts for.
        self.counts = self.weights * scores.stands_for
        if not self.counts[scores.readable].any():
            raise ValueError("None of the documents that have any weight can be read.")
        # Where only a part was scored, it may by chance differ from the rest.
        self._unscored = max(1 / worth(self.counts) - 1 / worth(self.weights), 0)
        self.mixes = adjustment.mixes(scores, self.counts, confidence)
        self.interval = self.unchecked = self._without_labels()
        if checked is not None:
            self.interval = self._with_labels(checked)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each document's class probabilities, given the mix of its language."""
        probabilities = tilt(self.scores.probabilities, self.unchecked[0])
        for mix in self.mixes:
            probabilities[mix.rows] = mix.probabilities
        return probabilities

    def _without_labels(self) -> Interval:
        parts = np.array([self.counts[mix.rows].sum() for mix in self.mixes])
        blank = 1 - parts.sum() / self.counts.sum()
        shares, *ends = np.array([mix.interval for mix in self.mixes]).swapaxes(0, 1)
        parts = parts[:, None] / parts.sum()
        reach = parts * (np.array(ends) - shares)
        squares = SHARED_BY_LANGUAGES * reach.sum(axis=1) ** 2
        squares += (1 - SHARED_BY_LANGUAGES) * (reach**2).sum(axis=1)
        share = (parts * shares).sum(axis=0)
        squares += deviations(self.confidence) ** 2 * share * (1 - share) * self._unscored
        # The unreadable documents may all be of one class.
        below, above = np.sqrt(squares + (blank * np.array([share, 1 - share])) ** 2)
        return share, *bounded(share, share - below, share + above)

    def _with_labels(self, checked: Checked) -> Interval:
        self.label_weights = self.weights[checked.rows] / checked.chances
        if not self.label_weights.any():
            raise ValueError("Every checked document has a weight of 0.")
        share, self.size, self.slope = rectify(
            self.probabilities[checked.rows],
            checked.y,
            self.probabilities,
            self.label_weights,
            self.counts,
        )
        everything = worth(self.weights)
        # Labels leave no doubt about their own documents.
        unknown = 1 - min(
            len(checked.y) / len(self.weights), worth(self.label_weights) / everything
        )
        low, high = wilson(
            share, 1 / (unknown / self.size + self._unscored + 1e-12), self.confidence
        )
        # The skipped rows may be of any class, whatever the model's correction took them for.
        counted = np.average(np.eye(len(share))[checked.y], 0, self.label_weights)
        taken = self.slope * checked.skipped
        low = (low - (share - counted).clip(0, taken)).clip(0)
        high = (high + (counted - share).clip(0, taken)).clip(0, 1)
        return share, low * (1 - checked.skipped), high + (1 - high) * checked.skipped
