"""Distribution matching: mix the classes' score distributions until they look like the sample's."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches

from cltq.quantifiers._base import Quantifier, class_means, sample_means
from cltq.quantifiers.em import most_likely_shares
from cltq.support.checks import check_count, check_fraction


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
    _binary_only = True

    def _bins(self, scores: np.ndarray) -> np.ndarray:
        bins = np.minimum((scores[:, 1] * self.n_bins).astype(int), self.n_bins - 1)
        return np.eye(self.n_bins)[bins]

    def _fit_scores(self, scores: np.ndarray, y: np.ndarray) -> None:
        check_count(self.n_bins, "n_bins", minimum=2)
        self.histograms_ = class_means(self._bins(scores), y).T

    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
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

    def _fit_scores(self, scores: np.ndarray, y: np.ndarray) -> None:
        check_fraction(self.bandwidth, "bandwidth")
        class_means(scores, y)  # Refuses scores that say nothing.
        self.centres_ = scores
        self.weights_ = np.eye(y.max() + 1)[y] / np.bincount(y)

    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        densities = [
            rbf_kernel(scores[batch], self.centres_, gamma=0.5 / self.bandwidth**2) @ self.weights_
            for batch in gen_batches(len(scores), max(1, 2_000_000 // len(self.centres_)))
        ]
        return most_likely_shares(np.vstack(densities), indices)
