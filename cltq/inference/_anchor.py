"""The word method's shares, from a pool's mix and a collection's distance from its topic."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cltq.inference._adjustment import Adjustment, Mix, Scores, Topics, distance, tilt, worth
from cltq.inference._checked import rectify
from cltq.inference._intervals import bounded, deviations
from cltq.quantifiers import predict_samples, sample_means
from cltq.quantifiers.counting import unmix

# In judging the labels' noise, the anchor counts as so many of them.
_ANCHOR_LABELS = 10
# Past so many standard errors, the estimate made without labels gives way.
_TOLERATED_ERRORS = 2
_FLATTEST_SLOPE = 0.05
_LEAST_SHARE = 1e-4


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

    def share_variance(self, share: np.ndarray, n: float) -> np.ndarray:
        """Return the variance of the shares estimated for `n` documents on the pool's topic."""
        change = share - self.share
        # With more than two classes, a shift between two others can leak into a third.
        leak = ((change**2).sum() - 2 * change**2).clip(0) / 4
        sampling = self.noise * (1 / n + 1 / self.n_documents)
        return self.variance + sampling + self.slope_variance * (change**2 + leak)

    def updated(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray, pool: np.ndarray
    ) -> tuple["Anchor", float]:
        """Take in a labelled random sample of the pool, whose weights undo unequal chances.

        Also returns by how many standard errors it contradicts the present shares.
        """
        predicted = tilt(probabilities, self.share)
        counted, size, _ = rectify(predicted, y, tilt(pool, self.share), weights)
        total = size + _ANCHOR_LABELS
        middle = (counted * size + self.share * _ANCHOR_LABELS) / total
        counted_variance = (middle * (1 - middle)).clip(1 / total) / size

        # The two estimates are averaged by their precision.
        surprise = (counted - self.share) ** 2 / (self.variance + counted_variance)
        prior_variance = self.variance * np.maximum(1, surprise / _TOLERATED_ERRORS**2) ** 2
        gain = prior_variance / (prior_variance + counted_variance)
        share = (self.share + gain * (counted - self.share)).clip(_LEAST_SHARE)

        slope, slope_variance = self._slope(probabilities, y, weights)
        anchor = replace(
            self,
            share=share / share.sum(),
            variance=gain * counted_variance,
            gaps=self.gaps * slope,
            slope_variance=slope_variance / slope**2,
        )
        return anchor, float(np.sqrt(surprise.max()))

    def _slope(
        self, probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        """Regress checked scores on those that their classes should have, from a prior slope of 1.

        Returns the slope's posterior mean and variance.
        """
        expected = self.gaps.T[y]
        expected -= np.average(expected, 0, weights)
        whitened = expected @ np.linalg.pinv(self.within, rcond=1e-8)
        whitened *= weights[:, None] * worth(weights) / weights.sum()
        prior_precision = 1 / self.slope_variance
        precision = prior_precision + (whitened * expected).sum()
        slope = (prior_precision + (whitened * probabilities).sum()) / precision
        return max(slope, _FLATTEST_SLOPE), 1 / precision


@dataclass
class Anchored(Adjustment):
    """The `Adjustment` of scores that were standardised over a pool, whose mix is the anchor."""

    anchor: Anchor
    topics: Topics
    topic_shift: float  # In deviations of a score, for each unit of distance from the pool.
    quantifier: Any  # None for PACC with the anchor's rates.
    source_moments: np.ndarray  # Each class's mean of z and of z², among the labelled documents.

    def __post_init__(self) -> None:
        self.linear = self.quantifier is None

    @property
    def source_scale(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation that the labelled documents' z has at the pool's mix."""
        mean, mean_square = self.anchor.share @ self.source_moments
        return mean, np.sqrt(mean_square - mean**2)

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        if self.quantifier is None:
            shares = unmix(self.anchor.rates, sample_means(scores.probabilities, indices))
        else:
            # Move the pool's scores to where source scores lie at the pool's mix.
            mean, deviation = self.source_scale
            X = mean + scores.columns["z"] * deviation
            shares = predict_samples(self.quantifier, X, indices, n_classes=X.shape[1])
        # A sample with unreadable documents is estimated again, from the others.
        for row in np.flatnonzero(~scores.readable[indices].all(axis=1)):
            sample = indices[row]
            readable = sample[scores.readable[sample]]
            if not len(readable):
                raise ValueError("None of the documents has a word that the model knows.")
            shares[row] = self.shares(scores, readable[None])
        return shares

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        anchor = self.anchor
        rows = np.flatnonzero(scores.readable)
        probabilities = scores.probabilities[rows]
        weights = weights[rows]
        (anchored,) = unmix(anchor.rates, np.average(probabilities, 0, weights)[None])
        share = anchored
        if self.quantifier is not None:
            # These quantifiers take no weights, so rows repeat in proportion to theirs.
            steps = (np.arange(len(rows)) + 0.5) * weights.mean()
            repeated = rows[np.searchsorted(weights.cumsum(), steps)]
            (share,) = self.shares(scores, repeated[None])

        n = worth(weights)
        topics = partial(self.topics.offsets, scores, rows, probabilities)
        from_pool = distance(topics(weights / weights.sum()), 1 / n + 1 / anchor.n_documents)
        topic_deviation = self.topic_shift * np.sqrt(anchor.noise)
        variance = anchor.share_variance(anchored, n) + (topic_deviation * from_pool) ** 2
        half = deviations(confidence) * np.sqrt(variance)
        low, high = bounded(anchored, anchored - half, anchored + half)
        mix = Mix(
            rows,
            interval=(share, np.minimum(low, share), np.maximum(high, share)),
            probabilities=tilt(probabilities, share),
            values=probabilities @ np.linalg.inv(anchor.rates).T,
            level_deviation=np.sqrt(anchor.variance + anchor.noise / anchor.n_documents),
            pivot=anchor.share,
            slope_deviation=np.sqrt(anchor.slope_variance),
            topics=topics,
            topic_deviation=topic_deviation,
        )
        return [mix]
