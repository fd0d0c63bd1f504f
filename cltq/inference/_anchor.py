"""What ties standardised scores to shares: one pool's mix, and the distance from its topic."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cltq.inference._checked import rectify

# In judging the labels' noise, the anchor counts as so many of them.
_ANCHOR_LABELS = 10
# Past so many standard errors, the estimate made without labels gives way.
_TOLERATED_ERRORS = 2
_FLATTEST_SLOPE = 0.05


@dataclass(frozen=True)
class Anchor:
    """Ties scores to shares: the pool's mean score stands for `share`, and `gaps` set the slope."""

    share: np.ndarray  # The pool's class mix.
    variance: np.ndarray
    mean: np.ndarray  # The pool's mean probabilities.
    gaps: np.ndarray  # Column k is class k's mean probabilities, up to a common shift.
    slope_variance: float
    within: np.ndarray  # The probabilities' covariance inside a class.
    n_documents: int

    @cached_property
    def rates(self) -> np.ndarray:
        """Column k is class k's mean probabilities in the target language."""
        return self.gaps + (self.mean - self.gaps @ self.share)[:, None]

    @cached_property
    def noise(self) -> np.ndarray:
        """The variance that one document's noisy score adds to each share."""
        inverse = np.linalg.inv(self.rates)
        return np.diag(inverse @ self.within @ inverse.T).clip(0)

    def drift(self, change: np.ndarray, topic: float) -> np.ndarray:
        """Return the variance of a change in shares that more documents would not remove."""
        # With more than two classes, a shift between two others can leak into a third.
        leak = ((change**2).sum() - 2 * change**2).clip(0) / 4
        return self.slope_variance * (change**2 + leak) + topic

    def share_variance(self, share: np.ndarray, n: int, topic: float) -> np.ndarray:
        """Return the variance of the shares estimated for `n` documents."""
        sampling = self.noise * (1 / n + 1 / self.n_documents)
        return self.variance + sampling + self.drift(share - self.share, topic)

    def updated(
        self, probabilities: np.ndarray, y: np.ndarray, pool: np.ndarray
    ) -> tuple["Anchor", float]:
        """Take in a labelled random sample of the pool.

        Also returns by how many standard errors it contradicts the present shares.
        """
        counted, size = rectify(probabilities, y, pool, self.share)
        middle = (counted * size + self.share * _ANCHOR_LABELS) / (size + _ANCHOR_LABELS)
        noise = (middle * (1 - middle)).clip(1 / (size + _ANCHOR_LABELS)) / size
        surprise = (counted - self.share) ** 2 / (self.variance + noise)
        prior = self.variance * np.maximum(1, surprise / _TOLERATED_ERRORS**2) ** 2
        gain = prior / (prior + noise)
        share = (self.share + gain * (counted - self.share)).clip(1e-4)

        # The slope is a regression of the checked scores on those that their classes should have.
        expected = self.gaps.T[y] - self.gaps.T[y].mean(axis=0)
        whitened = expected @ np.linalg.pinv(self.within, rcond=1e-8)
        precision = 1 / self.slope_variance + (whitened * expected).sum()
        slope = (1 / self.slope_variance + (whitened * probabilities).sum()) / precision
        slope = max(slope, _FLATTEST_SLOPE)
        anchor = replace(
            self,
            share=share / share.sum(),
            variance=gain * noise,
            gaps=self.gaps * slope,
            slope_variance=1 / precision / slope**2,
        )
        return anchor, float(np.sqrt(surprise.max()))


@dataclass(frozen=True)
class Topics:
    """Measures how far a collection's choice of words lies from the pool's, class mix aside."""

    by_class: np.ndarray  # The sketch that the probabilities lead one to expect.
    variance: float
    deviation: float  # The error in a share for each unit of that distance.

    @classmethod
    def fit(cls, sketches: np.ndarray, probabilities: np.ndarray, deviation: float) -> "Topics":
        """Learn from the pool."""
        by_class = np.linalg.lstsq(probabilities, sketches.astype(float))[0]
        variance = float((sketches - probabilities @ by_class).var(axis=0).sum())
        return cls(by_class, variance + 1e-12, deviation)

    def offset(self, sketch: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return how a collection's mean sketch differs from the expected one."""
        return sketch - probabilities @ self.by_class

    def error(self, offset: np.ndarray, n: int, m: int) -> float:
        """Return the variance that an offset between collections of n and m adds, beyond chance."""
        return self.deviation**2 * max((offset**2).sum() / self.variance - 1 / n - 1 / m, 0)
