"""The shares under which the scores are most likely."""

from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches

from cltq.quantifiers._base import Quantifier, vectorised
from cltq.quantifiers.counting import class_means, warn_near_chance

_TOLERANCE = 1e-7
_BATCH_DOCUMENTS = 50_000


class EMQ(Quantifier):
    """Expectation maximisation (Saerens et al., 2002): re-weigh the posteriors until they settle.

    It needs well-calibrated posteriors. See `Quantifier` for parameters and methods.

    Examples
    --------
    >>> emq = EMQ().fit_scores([[0.8, 0.2], [0.2, 0.8]], [0, 1])
    >>> emq.aggregate([[0.8, 0.2]] * 7 + [[0.2, 0.8]] * 13).round(2)
    array([0.25, 0.75])
    """

    def fit_scores(self, scores: Any, y: Any) -> Self:
        scores, y = self.check_scores(scores, y)
        class_means(scores, y)  # Refuses scores that say nothing.
        warn_near_chance(scores, y)
        self.prior_ = np.bincount(y) / len(y)
        return self

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return most_likely_shares(scores / self.prior_, indices)


def most_likely_shares(likelihoods: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Maximise the sum of ``log(likelihoods[i] @ p)`` over p, for each sample of documents."""
    likelihoods = likelihoods + 1e-12
    solve = _newton if likelihoods.shape[1] == 2 else _em
    batches = gen_batches(len(indices), max(1, _BATCH_DOCUMENTS // indices.shape[1]))
    return np.vstack([solve(likelihoods, indices[batch]) for batch in batches])


def _em(likelihoods: np.ndarray, indices: np.ndarray) -> np.ndarray:
    samples, active = likelihoods[indices], np.arange(len(indices))
    shares = np.full((len(indices), likelihoods.shape[1]), 1 / likelihoods.shape[1])
    for _ in range(5000):
        old = shares[active]
        mixture = samples @ old[:, :, None]
        shares[active] = old * ((1 / mixture).mT @ samples)[:, 0] / indices.shape[1]
        moving = np.abs(shares[active] - old).max(axis=1) > _TOLERANCE
        if not moving.any():
            break
        if not moving.all():
            samples, active = samples[moving], active[moving]
    return shares


def _newton(likelihoods: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Reach EM's fixed point for two classes in a few steps, halving where a step overshoots."""
    first, second = likelihoods.T
    gap = second - first
    at_zero = (gap / first)[indices].sum(axis=1) < 0
    at_one = (gap / second)[indices].sum(axis=1) > 0
    low, high = np.where(at_one, 1.0, 0.0), np.where(at_zero, 0.0, 1.0)
    first, gap, share = first[indices], gap[indices], (low + high) / 2
    for _ in range(60):
        terms = gap / (first + gap * share[:, None])
        slope, curvature = terms.sum(axis=1), np.einsum("ij,ij->i", terms, terms)
        low, high = np.where(slope > 0, share, low), np.where(slope < 0, share, high)
        old, share = share, share + slope / np.maximum(curvature, 1e-300)
        share = np.where((low <= share) & (share <= high), share, (low + high) / 2)
        if np.abs(share - old).max() < _TOLERANCE:
            break
    return np.column_stack([1 - share, share])
