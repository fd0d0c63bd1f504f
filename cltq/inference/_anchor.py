"""What ties standardised scores to shares: one pool's mix, and the distance from its topic."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from cltq.inference._adjustment import Adjustment, Mix, Topics, distance, tilt, worth
from cltq.inference._checked import rectify
from cltq.inference._intervals import bounded, deviations
from cltq.inference._scores import Scores
from cltq.quantifiers import predict_samples, sample_means
from cltq.quantifiers.counting import unmix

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
        predicted, collection = tilt(probabilities, self.share), tilt(pool, self.share)
        counted, size, _ = rectify(predicted, y, collection, weights)
        middle = (counted * size + self.share * _ANCHOR_LABELS) / (size + _ANCHOR_LABELS)
        noise = (middle * (1 - middle)).clip(1 / (size + _ANCHOR_LABELS)) / size
        surprise = (counted - self.share) ** 2 / (self.variance + noise)
        prior = self.variance * np.maximum(1, surprise / _TOLERATED_ERRORS**2) ** 2
        gain = prior / (prior + noise)
        share = (self.share + gain * (counted - self.share)).clip(1e-4)
        anchor = replace(self, share=share / share.sum(), variance=gain * noise)

        # The slope is a regression of the checked scores on those that their classes should have.
        expected = self.gaps.T[y] - np.average(self.gaps.T[y], 0, weights)
        whitened = expected @ np.linalg.pinv(self.within, rcond=1e-8)
        whitened *= weights[:, None] * weights.sum() / (weights @ weights)
        precision = 1 / self.slope_variance + (whitened * expected).sum()
        slope = (1 / self.slope_variance + (whitened * probabilities).sum()) / precision
        slope = max(slope, _FLATTEST_SLOPE)
        anchor = replace(anchor, gaps=self.gaps * slope, slope_variance=1 / precision / slope**2)
        return anchor, float(np.sqrt(surprise.max()))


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

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        if self.quantifier is None:
            shares = unmix(self.anchor.rates, sample_means(scores.probabilities, indices))
        else:
            # Move the pool's scores to where source scores lie at the pool's mix.
            mean, square = self.anchor.share @ self.source_moments
            X = mean + scores.columns["z"] * np.sqrt(square - mean**2)
            shares = predict_samples(self.quantifier, X, indices, n_classes=X.shape[1])
        for row in np.flatnonzero(~scores.readable[indices].all(axis=1)):
            if not (read := scores.readable[indices[row]]).any():
                raise ValueError("None of the documents has a word that the model knows.")
            shares[row] = self.shares(scores, indices[row][read][None])[0]
        return shares

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        rows, anchor = np.flatnonzero(scores.readable), self.anchor
        probabilities, weights = scores.probabilities[rows], weights[rows]
        share = anchored = unmix(anchor.rates, np.average(probabilities, 0, weights)[None])[0]
        if self.quantifier is not None:
            # These quantifiers take no weights, so rows repeat in proportion to theirs.
            steps = (np.arange(len(rows)) + 0.5) * weights.mean()
            share = self.shares(scores, rows[np.searchsorted(weights.cumsum(), steps)][None])[0]
        topics = partial(self.topics.offsets, scores, rows, probabilities)
        n, offset = worth(weights), topics(weights / weights.sum())
        topic_deviation = self.topic_shift * np.sqrt(anchor.noise)
        topic = topic_deviation * distance(offset, 1 / n + 1 / anchor.n_documents)
        half = deviations(confidence) * np.sqrt(anchor.share_variance(anchored, n) + topic**2)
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
