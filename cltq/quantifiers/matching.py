"""Distribution matching: mix the classes' score distributions until they look like the sample's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from cltq.quantifiers._base import Quantifier, vectorised
from cltq.quantifiers.counting import class_means, sample_means, warn_near_chance
from cltq.quantifiers.em import most_likely_shares
from cltq.support.checks import check_count, check_fraction, warn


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
