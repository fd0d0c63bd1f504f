"""Classify and count, hard or soft, as it is or adjusted for the classifier's errors."""

import numpy as np
from scipy.optimize import nnls

from cltq.quantifiers._base import Quantifier, class_means, sample_means
from cltq.support.checks import warn


class CC(Quantifier):
    """Classify and count: the share of documents that the classifier puts in each class.

    See `Quantifier` for parameters and methods.

    Examples
    --------
    >>> scores = [[1, 0], [0, 1], [0, 1], [0, 1]]
    >>> CC().fit_scores(scores, [0, 0, 1, 1]).aggregate(scores)
    array([0.25, 0.75])
    """

    soft = False
    _adjusts = False

    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return sample_means(scores, indices)


class PCC(CC):
    """Probabilistic classify and count: the mean posterior (Bella et al., 2010)."""

    soft = True


class ACC(Quantifier):
    """Adjusted classify and count (Forman, 2008): the shares that would give the observed count.

    See `Quantifier` for parameters and methods.

    Attributes
    ----------
    rates_ : ndarray
        ``rates_[j, k]`` is class k's mean held-out score for class j. With two classes, the
        second row is (fpr, tpr).

    Examples
    --------
    >>> scores = [[1, 0], [0, 1], [0, 1], [0, 1]]
    >>> ACC().fit_scores(scores, [0, 0, 1, 1]).aggregate(scores).round(2)
    array([0.5, 0.5])
    """

    soft = False

    def _fit_scores(self, scores: np.ndarray, y: np.ndarray) -> None:
        self.rates_ = class_means(scores, y)
        for k, column in enumerate(scores.T):
            own, others = column[y == k], column[y != k]
            noise = np.sqrt(own.var() / len(own) + others.var() / len(others))
            if own.mean() - others.mean() < 2 * noise:
                warn(
                    f"The classifier is near chance on class {self.classes_[k].item()!r} (tpr "
                    f"{own.mean():.2f}, fpr {others.mean():.2f}), so adjusting magnifies noise."
                )
                break

    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return unmix(self.rates_, sample_means(scores, indices))


class PACC(ACC):
    """Probabilistic adjusted classify and count: ACC on posteriors (Bella et al., 2010)."""

    soft = True
    _tuned_by = "accuracy"


def unmix(rates: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return, for each row of `means`, the shares p with ``rates @ p`` nearest to it."""
    shares = np.linalg.solve(rates, means.T).T
    if len(rates) > 2:  # With two classes, clipping finds the same answer.
        # A heavy extra equation holds the sum at 1.
        system = np.vstack([rates, np.full(len(rates), 1e3)])
        for row in np.flatnonzero((shares < 0).any(axis=1)):
            shares[row] = nnls(system, np.r_[means[row], 1e3])[0]
    shares = shares.clip(0, None)
    return shares / shares.sum(axis=1, keepdims=True)
