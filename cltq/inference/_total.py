"""The shares of a whole collection, from its scores and any checked labels."""

from functools import cached_property

import numpy as np

from cltq.inference._adjustment import Adjustment, tilt, worth
from cltq.inference._checked import Checked, rectify
from cltq.inference._intervals import Interval, bounded, deviations, wilson
from cltq.inference._scores import Scores

# The languages of one collection share its subject, and so about half of their error.
SHARED_BY_LANGUAGES = 0.5
_BORROWED_LABELS = 3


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
        self.adjustment, self.scores = adjustment, scores
        self.confidence, self.checked = confidence, checked
        self.exclusive, n_classes = adjustment.exclusive, scores.probabilities.shape[1]
        # Two classes that exclude each other make one yes-or-no question.
        self.questions = 1 if self.exclusive and n_classes == 2 else n_classes
        self.weights = np.ones(len(scores)) if weights is None else weights / weights.mean()
        # What each scored document counts for, in the total and in its cell.
        self.counts = self.weights * scores.stands_for
        self.cell_counts = self.weights * scores.stands_in_cell
        if not self.counts[scores.readable].any():
            raise ValueError("None of the documents that have any weight can be read.")
        # Where only a part was scored, it may by chance differ from the rest.
        self._unscored = max(1 / worth(self.counts) - 1 / worth(self.weights), 0)
        self.mixes = adjustment.mixes(scores, self.counts, confidence)
        self.unchecked = self._without_labels()
        self.interval = self.unchecked if checked is None else self._with_labels(checked)
        # Predictions from elsewhere, merely counted, tell nothing of the level.
        _, low, high = self.interval
        self.uncorrected = checked is None and bool(np.all(high - low >= 1))

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each document's class probabilities, given the mix of its language."""
        given, share = self.scores.probabilities, self.unchecked[0]
        probabilities = tilt(given, share, self.exclusive)
        for mix in self.mixes:
            probabilities[mix.rows] = mix.probabilities
        return probabilities

    @cached_property
    def correlation(self) -> np.ndarray | None:
        """How the classes' errors go together, where checked labels or a sum of 1 show it."""
        if self.checked is None:
            n = len(self.interval[0])
            summed = self.exclusive and not self.uncorrected
            return (n * np.eye(n) - 1) / (n - 1) if summed else None
        residuals = np.atleast_2d(np.cov(self.residuals.T, ddof=0, aweights=self.label_weights**2))
        share = self.interval[0] + 1 / len(self.checked.rows)
        counting = np.diag(share) - self.exclusive * np.outer(share, share) / share.sum()
        covariance = worth(self.label_weights) * residuals + _BORROWED_LABELS * counting
        return covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))

    def _without_labels(self) -> Interval:
        parts = np.array([self.counts[mix.rows].sum() for mix in self.mixes])
        blank = 1 - parts.sum() / self.counts.sum()
        shares, *ends = np.array([mix.interval for mix in self.mixes]).swapaxes(0, 1)
        parts = parts[:, None] / parts.sum()
        share, reach = (parts * shares).sum(axis=0), parts * (np.array(ends) - shares)
        shared = SHARED_BY_LANGUAGES * reach.sum(axis=1) ** 2
        separate = (1 - SHARED_BY_LANGUAGES) * (reach**2).sum(axis=1)
        unscored = deviations(self.confidence) ** 2 * share * (1 - share) * self._unscored
        # The unreadable documents may all be of one class.
        unreadable = (blank * np.array([share, 1 - share])) ** 2
        below, above = np.sqrt(shared + separate + unscored + unreadable + 1e-15)
        return share, *bounded(share, share - below, share + above)

    def _with_labels(self, checked: Checked) -> Interval:
        self.label_weights = self.weights[checked.rows] / checked.chances
        if not self.label_weights.any():
            raise ValueError("Every checked document has a weight of 0.")
        f, weights = self.probabilities, self.label_weights
        share, self.size, self.slope = rectify(f[checked.rows], checked.y, f, weights, self.counts)
        truth = checked.answers(len(share))
        # The checked documents count as themselves, so only the rest is in doubt.
        counted = self.weights[checked.rows] @ truth / len(f)
        rest = max(1 - self.weights[checked.rows].sum() / len(f), 0)
        of_rest = (share - counted).clip(0, rest) + 1e-15
        share = counted + (rest * of_rest / of_rest.sum() if self.exclusive else of_rest)
        self.residuals = truth - self.slope * f[checked.rows]
        # Labels leave no doubt about their own documents: the finite-population correction.
        known = min(len(truth) / len(f), worth(weights) / worth(self.weights))
        size = 1 / ((1 - known) / self.size + self._unscored + 1e-12)
        low, high = bounded(
            share, *np.clip(wilson(share, size, self.confidence), counted, counted + rest)
        )
        # The skipped rows may be of any class, whatever the model's correction took them for.
        correction = share - np.average(truth, 0, weights)
        taken = self.slope * checked.skipped
        low = (low - correction.clip(0, taken)).clip(0)
        high = (high + (-correction).clip(0, taken)).clip(0, 1)
        return share, low * (1 - checked.skipped), high + (1 - high) * checked.skipped
