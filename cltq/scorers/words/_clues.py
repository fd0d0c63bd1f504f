"""Where does zero lie in the target language? Estimates the pool's class mix without labels.

Each clue is a statistic of the pool's scores. The labelled source documents, re-weighted, show
what it would be at any mix, and the mixes that reproduce all clues are the likely ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cltq.scorers.words import tuning
from cltq.scorers.words._weights import Translated, length_trend

_GRID = np.linspace(0.005, 0.995, 67)


@dataclass
class Evidence:
    """The dictionary's and the projection's scores for some documents, with length terms."""

    translated: Translated
    projected: np.ndarray
    lengths: np.ndarray

    def combine(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return standardised scores with an equal say for each of the two, and how they were made.

        The scores are ``factors[0] * dictionary + factors[1] * projected - lengths @ trend``.
        """
        both = np.stack([self.translated.views.sum(axis=1), self.projected])
        trends = length_trend(both, self.lengths, weights)
        both -= self.lengths @ trends
        factors = 1 / _spread(both, weights)[:, None]
        factors /= _spread((factors * both).sum(axis=0), weights)
        return (factors * both).sum(axis=0), factors[:, 0], (factors * trends).sum(axis=0)

    def clues(self, k: int, weights: np.ndarray) -> np.ndarray:
        """Return the clues to class k's share, then the reliability of the dictionary score."""
        columns = np.column_stack([self.translated.views[:, :, k], self.projected[:, k]])
        columns -= self.lengths @ length_trend(columns, self.lengths, weights)
        views, projected = columns[:, :-1], columns[:, -1]
        spread = _spread(views.sum(axis=1), weights)
        dictionary = views.sum(axis=1) / spread
        both = dictionary + projected / _spread(projected, weights)
        balance, strength = weights @ self.translated.balance, weights @ self.translated.strength
        level = balance[k] / (strength[k] + 1e-12)
        skewness = weights @ (dictionary * dictionary * dictionary)
        lean = weights @ np.tanh(tuning.LEAN_STEEPNESS * both / _spread(both, weights))
        # Disjoint words agree only through what the document means (Cronbach's alpha).
        noise = (weights @ (views * views)).sum() / spread**2
        return np.array([level, skewness, lean, (1 - noise) * tuning.VIEWS / (tuning.VIEWS - 1)])


class Mix(NamedTuple):
    """An estimate of the pool's class shares."""

    share: np.ndarray
    variance: np.ndarray
    by_clue: np.ndarray  # What each clue says alone.
    misfit: float  # The clues' chi-square at the best mix, for each degree of freedom.


def _spread(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weights @ centred**2 + 1e-18)


def reweigh(y: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Return document weights that sum to 1 and give the classes these shares."""
    weights = (share.clip(0.005) / np.bincount(y))[y]
    return weights / weights.sum()


def _posterior(squares: np.ndarray, n_classes: int) -> tuple[float, float]:
    freedom = tuning.DEGREES_OF_FREEDOM  # Of Student's t.
    likelihood = np.prod((1 + squares / freedom) ** (-(freedom + 1) / 2), axis=1)
    # Every mix is equally likely beforehand, which makes one class's share Beta(1, K − 1).
    density = likelihood * (1 - _GRID) ** (n_classes - 2)
    mean = np.average(_GRID, weights=density)
    return mean, np.average((_GRID - mean) ** 2, weights=density)


def _residuals(
    source: Evidence, y: np.ndarray, target: Evidence, k: int, share: np.ndarray
) -> np.ndarray:
    """Return grid × clues squared errors, as class k grows at the others' cost."""
    own = np.eye(len(share))[k]
    rest = share * (1 - own) / (share @ (1 - own))
    curves = np.array([source.clues(k, reweigh(y, p * own + (1 - p) * rest)) for p in _GRID])
    n = len(target.lengths)
    observed = target.clues(k, np.full(n, 1 / n))
    # Scores are noisier in the target language, and noise flattens every clue. Some of the loss
    # shows as lower reliability. The rest is larger for classes that are harder to tell apart.
    reliability = max(curves[:, -1].max(), tuning.LEAST_RELIABILITY)
    fading = np.clip(tuning.FADING_SLACK * observed[-1] / reliability, tuning.FADING_FLOOR, 1)
    fading *= reliability**tuning.FADING_EXPONENT
    neutral = np.array([np.interp(1 / len(share), _GRID, curves[:, 0]), 0, 0])
    expected = neutral + fading * (curves[:, :-1] - neutral)
    noise, sampling = np.square([tuning.CLUE_NOISE, tuning.CLUE_SAMPLING])
    variance = noise + sampling * (1 / n + 1 / len(y)) / 2
    return (observed[:-1] - expected) ** 2 / variance


def _join(moments: list[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """Make the classes' shares sum to 1, moving the least certain most."""
    mean, variance = np.array(moments).T
    variance = variance + 1e-6
    share = (mean + variance / variance.sum() * (1 - mean.sum())).clip(1e-3)
    return share / share.sum(), variance


def estimate_mix(source: Evidence, y: np.ndarray, target: Evidence) -> Mix:
    """Estimate the class shares among the target documents."""
    n_classes = int(y.max()) + 1
    share = np.full(n_classes, 1 / n_classes)
    for _ in range(1 if n_classes == 2 else 3):
        squares = [_residuals(source, y, target, k, share) for k in range(n_classes)]
        share, variance = _join([_posterior(s, n_classes) for s in squares])
    misfit = float(np.mean([s.sum(axis=1).min() for s in squares]) / (len(tuning.CLUES) - 1))
    by_clue = [
        _join([_posterior(s[:, [c]], n_classes) for s in squares])[0]
        for c in range(len(tuning.CLUES))
    ]
    return Mix(share, variance, np.array(by_clue), misfit)
