"""Mixture methods: the shares under which a sample's scores are most likely, or look most alike."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from cltq.quantifiers._base import Quantifier, vectorised
from cltq.quantifiers.counting import class_means, sample_means, warn_near_chance
from cltq.support.checks import check_count, check_fraction, warn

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


@dataclass(repr=False, eq=False)
class DyS(Quantifier):
    """Match histograms of the posterior by Hellinger distance (Maletzke et al., 2019).

    It takes two classes only, in `n_bins` bins. See `Quantifier` for the rest.

    Examples
    --------
    >>> low, high = [0.8, 0.2], [0.2, 0.8]
    >>> DyS().fit_scores([low, high], [0, 1]).aggregate([low, high, high, high]).round(2)
    array([0.25, 0.75])
    """

    n_bins: int = 8

    def _bins(self, scores: np.ndarray) -> np.ndarray:
        bins = np.minimum((scores[:, 1] * self.n_bins).astype(int), self.n_bins - 1)
        return np.eye(self.n_bins)[bins]

    def fit_scores(self, scores: Any, y: Any) -> Self:
        check_count(self.n_bins, "n_bins", minimum=2)
        scores, y = self.check_scores(scores, y)
        if len(self.classes_) > 2:
            raise ValueError(f"DyS takes two classes, not {len(self.classes_)}.")
        class_means(scores, y)  # Refuses scores that say nothing.
        warn_near_chance(scores, y)
        bins = self._bins(scores)
        self.histograms_ = np.array([bins[y == k].mean(axis=0) for k in (0, 1)])
        if np.array_equal(*self.histograms_):
            warn(f"The classes have the same {self.n_bins} bins, so DyS cannot tell their shares.")
        return self

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        roots = np.sqrt(sample_means(self._bins(scores), indices))
        first, gap = self.histograms_[0], self.histograms_[1] - self.histograms_[0]
        # The distance falls as Σ √(mixture · sample) rises. That sum is concave in the share, so
        # each step can follow its slope by half as far as the last.
        share = np.full(len(indices), 0.5)
        for step in 0.5 ** np.arange(2, 24):
            mixture = first + share[:, None] * gap
            share += step * np.sign((roots / np.sqrt(mixture + 1e-300)) @ gap)
        return np.column_stack([1 - share, share])


@dataclass(repr=False, eq=False)
class KDEy(Quantifier):
    """Fit a mixture of kernel densities over the posteriors (Moreo et al., 2025; KDEy-ML).

    `bandwidth` is the standard deviation of the Gaussian kernel. See `Quantifier` for the rest.

    Examples
    --------
    >>> low, high = [0.8, 0.2], [0.2, 0.8]
    >>> KDEy().fit_scores([low, high], [0, 1]).aggregate([low, high, high, high]).round(2)
    array([0.25, 0.75])
    """

    bandwidth: float = 0.1

    def fit_scores(self, scores: Any, y: Any) -> Self:
        check_fraction(self.bandwidth, "bandwidth")
        scores, y = self.check_scores(scores, y)
        class_means(scores, y)  # Refuses scores that say nothing.
        warn_near_chance(scores, y)
        self.centres_ = scores
        self.weights_ = np.eye(y.max() + 1)[y] / np.bincount(y)
        return self

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        densities = [
            rbf_kernel(scores[batch], self.centres_, gamma=0.5 / self.bandwidth**2) @ self.weights_
            for batch in gen_batches(len(scores), max(1, 2_000_000 // len(self.centres_)))
        ]
        return most_likely_shares(np.vstack(densities), indices)
