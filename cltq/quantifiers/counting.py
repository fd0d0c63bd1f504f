"""Classify and count, hard or soft, as it is or adjusted for the classifier's errors."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from cltq.quantifiers._base import Quantifier, vectorised
from cltq.support.checks import warn

_CHANCE_ERRORS = 2  # A tpr within so many standard errors of the fpr is near chance.


class CC(Quantifier):
    """Classify and count: the share of documents that the classifier puts in each class.

    See `Quantifier` for parameters and methods.

    Examples
    --------
    >>> CC().aggregate([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7], [0.2, 0.8]])
    array([0.25, 0.75])
    """

    soft = False

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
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

    def fit_scores(self, scores: Any, y: Any) -> Self:
        scores, y = self.check_scores(scores, y)
        self.rates_ = class_means(scores, y)
        warn_near_chance(scores, y)
        return self

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return unmix(self.rates_, sample_means(scores, indices))


class PACC(ACC):
    """Probabilistic adjusted classify and count: ACC on posteriors (Bella et al., 2010)."""

    soft = True
    tuned_by = "accuracy"


def sample_means(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return the mean of the rows in each sample, all by one matrix product."""
    n_samples, size = indices.shape
    starts = np.arange(0, indices.size + 1, size)
    entries = np.ones(indices.size), indices.ravel(), starts
    members = sparse.csr_matrix(entries, shape=(n_samples, len(values)))
    return members @ values / size


def class_means(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the rates matrix: column k is the mean score of class k. Refuses a singular one."""
    rates = np.column_stack([scores[y == k].mean(axis=0) for k in range(y.max() + 1)])
    if np.linalg.svd(rates, compute_uv=False)[-1] < 1e-9:
        raise ValueError(
            "The classifier scores different classes alike (tpr equals fpr), "
            "so its output says nothing about their shares."
        )
    return rates


def warn_near_chance(scores: np.ndarray, y: np.ndarray) -> None:
    """Warn if the held-out scores of some class are hardly higher inside it than outside."""
    for k, column in enumerate(scores.T):
        inside, outside = column[y == k], column[y != k]
        tpr, fpr = inside.mean(), outside.mean()
        standard_error = np.sqrt(inside.var() / len(inside) + outside.var() / len(outside))
        if tpr - fpr < _CHANCE_ERRORS * standard_error:
            warn(
                f"The classifier is near chance on class {k + 1} of {scores.shape[1]} "
                f"(tpr {tpr:.2f}, fpr {fpr:.2f}), so adjusting magnifies noise."
            )
            return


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
