"""From documents' scores to shares, by what is known of the scorer's errors."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cltq.inference._anchor import Anchor, Topics
from cltq.inference._intervals import Interval, normal
from cltq.inference._scores import Scores
from cltq.quantifiers import Quantifier, sample_means
from cltq.quantifiers.counting import unmix
from cltq.support.checks import check_shares

# The error in a share, for each part of the collection that is unreadable.
_BLANK_DEVIATION = 1 / 3


class Adjustment(Protocol):
    """How each class scores, and how far that tends to stray on new documents."""

    def shares(self, scores: Scores, indices: np.ndarray | None = None) -> np.ndarray:
        """Return the shares among all documents, or in each sample."""

    def interval(self, scores: Scores, confidence: float) -> Interval:
        """Return the shares with their low and high ends."""

    def change(self, before: Scores, after: Scores, confidence: float) -> Interval:
        """Return the change in shares with its interval. An error that both have cancels."""


@dataclass(frozen=True)
class Anchored:
    """The `Adjustment` of scores that were standardised over a pool, whose mix is the anchor."""

    anchor: Anchor
    topics: Topics
    quantifier: Any  # None for PACC with the anchor's rates.
    source_moments: np.ndarray  # Each class's mean of z and of z², among the labelled documents.

    def shares(self, scores: Scores, indices: np.ndarray | None = None) -> np.ndarray:
        if indices is None:
            if not scores.readable.any():
                raise ValueError("None of the documents has a word that the model knows.")
            return self.shares(scores, np.flatnonzero(scores.readable)[None])[0]
        if self.quantifier is None:
            shares = unmix(self.anchor.rates, sample_means(scores.probabilities, indices))
        else:
            # Move the pool's scores to where source scores lie at the pool's mix.
            mean, square = self.anchor.share @ self.source_moments
            X = mean + scores.columns["z"] * np.sqrt(square - mean**2)
            if isinstance(self.quantifier, Quantifier):
                shares = self.quantifier.predict_samples(X, indices)
            else:
                shares = np.array([self.quantifier.predict(X[sample]) for sample in indices])
                if shares.shape != (len(indices), X.shape[1]):
                    raise ValueError("The quantifier's predict must return one share a class.")
                shares = check_shares(shares, "the quantifier's answer")
        for row in np.flatnonzero(~scores.readable[indices].all(axis=1)):
            shares[row] = self.shares(scores.take(indices[row]))
        return shares

    def _summary(self, scores: Scores) -> tuple[np.ndarray, np.ndarray, int, float]:
        """Return the anchored shares, the topic offset, the size, and what blanks leave open."""
        read = scores.readable
        mean, n = scores.probabilities[read].mean(axis=0), int(read.sum())
        offset = self.topics.offset(scores.columns["topic"][read].mean(axis=0, dtype=float), mean)
        blanks = ((1 - n / len(scores)) * _BLANK_DEVIATION) ** 2
        return unmix(self.anchor.rates, mean[None])[0], offset, n, blanks

    def interval(self, scores: Scores, confidence: float) -> Interval:
        if not scores.readable.any():
            return self.anchor.share, 0 * self.anchor.share, 0 * self.anchor.share + 1
        anchored, offset, n, blanks = self._summary(scores)
        topic = self.topics.error(offset, n, self.anchor.n_documents)
        variance = self.anchor.share_variance(anchored, n, topic) + blanks
        share = anchored if self.quantifier is None else self.shares(scores)
        return _around(share, *normal(anchored, variance, confidence))

    def change(self, before: Scores, after: Scores, confidence: float) -> Interval:
        (p, offset_p, n, blanks_p), (q, offset_q, m, blanks_q) = map(self._summary, (before, after))
        topic = self.topics.error(offset_q - offset_p, n, m)
        variance = self.anchor.noise * (1 / n + 1 / m) + self.anchor.drift(q - p, topic)
        ends = normal(q - p, variance + blanks_p + blanks_q, confidence, lowest=-1)
        return _around(self.shares(after) - self.shares(before), *ends)


def _around(point: np.ndarray, low: np.ndarray, high: np.ndarray) -> Interval:
    """Stretch the anchored interval to hold another quantifier's answer too."""
    return point, np.minimum(low, point), np.maximum(high, point)
