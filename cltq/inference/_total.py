"""The shares of a whole collection. book/reference/inference.md has the equations."""

from functools import cached_property
from typing import Any

import numpy as np

from cltq.inference._adjustment import Adjustment, Scores, tilt, worth
from cltq.inference._checked import Checked
from cltq.inference._direct import DirectEstimator, Domains
from cltq.inference._intervals import Interval, bounded, deviations

# The classes' correlation leans on that of plain counts, as on so many more labels.
_BORROWED_LABELS = 3


class Total:
    """The class shares among all of a collection's documents. They do not depend on the groups.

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
        own = np.arange(scores.probabilities.shape[1])
        self.themes = own if adjustment.themes is None else adjustment.themes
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
        self.interval = self.unchecked
        self.direct = None
        if checked:
            self.direct = DirectEstimator(
                checked, self.probabilities, self.weights, self.counts, self.exclusive
            )
            self.interval = self._from_labels(self.direct)
        self.share, low, high = self.nested(self.interval)
        self.interval = self.share, low, high
        # Predictions from elsewhere, merely counted, tell nothing of the level.
        self.uncorrected = not checked and bool(np.all(high - low >= 1))
        # Two classes that exclude each other make one yes-or-no question.
        self.questions = 1 if self.exclusive and len(low) == 2 else len(low)

    def nested(self, figures: Any) -> Any:
        """Cut each negative class's figures to its theme's. The last axis has the classes."""
        figures = np.asarray(figures)
        return np.minimum(figures, figures[..., self.themes])

    def _from_scores(self) -> Interval:
        """Average the languages' shares, and add up the variances of their errors."""
        sizes = np.array([self.counts[mix.rows].sum() for mix in self.mixes])
        parts = sizes[:, None] / sizes.sum()
        shares, lows, highs = np.stack([mix.interval for mix in self.mixes], axis=1)
        share = (parts * shares).sum(axis=0)
        # Each term is a squared half-width. The first axis is below the share, and then above it.
        reach = parts * [shares - lows, highs - shares]
        shared = self.adjustment.shared_by_languages * reach.sum(axis=1) ** 2
        separate = (1 - self.adjustment.shared_by_languages) * (reach**2).sum(axis=1)
        unscored = deviations(self.confidence) ** 2 * share * (1 - share) * self._unscored
        # The unreadable documents may all be of one class.
        unreadable_part = 1 - sizes.sum() / self.counts.sum()
        unreadable = (unreadable_part * np.array([share, 1 - share])) ** 2
        below, above = np.sqrt(shared + separate + unscored + unreadable + 1e-15)
        return share, *bounded(share, share - below, share + above)

    def _from_labels(self, direct: DirectEstimator) -> Interval:
        """Take the collection as one domain. This also sets `size`, `slope` and `residuals`."""
        labels = np.arange(len(direct.weights))
        everything = Domains(
            domain=np.zeros_like(labels),
            label=labels,
            weight=len(self.weights),
            one_over_n=1 / worth(self.weights),
            unscored=self._unscored,
            mean=direct.mean[None],
        )
        best = direct.estimate(everything, direct.imputed, self.confidence)
        self.size = best.size[0]  # How many counted random labels would be as precise.
        self.slope = best.slope[0]
        self.residuals = direct.imputed - self.slope * direct.predicted
        lowest, highest = direct.bounds(everything, self.confidence)
        return best.share[0], *bounded(best.share[0], lowest.low[0], highest.high[0])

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
        if not self.direct:
            n = len(self.share)
            sum_to_one = self.exclusive and not self.uncorrected
            return (n * np.eye(n) - 1) / (n - 1) if sum_to_one else None
        weights = self.direct.weights
        of_residuals = np.cov(self.residuals.T, ddof=0, aweights=weights**2)
        share = self.share + 1 / len(weights)
        of_counts = np.diag(share)
        if self.exclusive:
            of_counts -= np.outer(share, share) / share.sum()
        covariance = worth(weights) * of_residuals + _BORROWED_LABELS * of_counts
        deviation = np.sqrt(np.diag(covariance))
        return covariance / np.outer(deviation, deviation)
