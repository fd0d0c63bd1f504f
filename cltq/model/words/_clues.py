"""Where does zero lie in the target language? Estimates the pool's class mix without labels.

Each clue is a statistic of the pool's scores. The labelled source documents, re-weighted, show
what it would be at any mix, and the mixes that reproduce all clues are the likely ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cltq.model.words import tuning
from cltq.model.words._weights import Translated, detrended, length_trend

_GRID = np.linspace(0.005, 0.995, 67)
_SHOWN_NOISE = np.nan_to_num(tuning.CLUE_NOISE, posinf=0.1).tolist()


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
        """Return the clues to class k's share, in the order of `tuning.CLUES`."""
        columns = np.column_stack([self.translated.views[:, :, k], self.projected[:, k]])
        columns = detrended(columns, self.lengths, weights)
        views, projected = columns[:, :-1], columns[:, -1]
        spread = _spread(views.sum(axis=1), weights)
        dictionary = views.sum(axis=1) / spread
        both = dictionary + projected / _spread(projected, weights)
        balance, strength = weights @ self.translated.balance, weights @ self.translated.strength
        level = balance[k] / (strength[k] + 1e-12)
        skewness = weights @ (dictionary * dictionary * dictionary)
        lean = weights @ np.tanh(tuning.LEAN_STEEPNESS * both / _spread(both, weights))
        # Disjoint words agree only through what the document means (Cronbach's alpha). In a
        # pool of nearly one class they hardly do, though its shape is that of a balanced one.
        noise = (weights @ (views * views)).sum() / spread**2
        return np.array([level, skewness, lean, (1 - noise) * tuning.VIEWS / (tuning.VIEWS - 1)])


class Mix(NamedTuple):
    """An estimate of the pool's class shares."""

    share: np.ndarray
    variance: np.ndarray
    by_clue: np.ndarray  # What each clue says alone.
    misfit: float  # The clues' chi-square at the best mix, for each degree of freedom.
    agreement: float  # That of the pool's words, as a part of the most that the source's reach.


def _spread(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weights @ centred**2 + 1e-18)


def reweigh(y: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Return document weights that sum to 1 and give the classes these shares."""
    weights = share.clip(0.005)[y] / np.bincount(y)[y]
    return weights / weights.sum()


def posterior(squares: np.ndarray, n_classes: int) -> tuple[float, float]:
    """Return a share's mean and variance, given the clues' squared errors at each mix."""
    freedom = tuning.DEGREES_OF_FREEDOM  # Of Student's t.
    likelihood = np.prod((1 + squares / freedom) ** (-(freedom + 1) / 2), axis=1)
    # Every mix is equally likely beforehand, which makes one class's share Beta(1, K − 1).
    density = likelihood * (1 - _GRID) ** (n_classes - 2)
    mean = np.average(_GRID, weights=density)
    return mean, np.average((_GRID - mean) ** 2, weights=density)


def readings(
    source: Evidence, y: np.ndarray, target: Evidence, k: int, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the source's clues as class k grows at the others' cost, and the target's."""
    own = np.eye(len(share))[k]
    rest = share * (1 - own) / (share @ (1 - own))
    curves = np.array([source.clues(k, reweigh(y, p * own + (1 - p) * rest)) for p in _GRID])
    return curves, target.clues(k, np.full(len(target.lengths), 1 / len(target.lengths)))


def squared_errors(
    curves: np.ndarray, observed: np.ndarray, n_classes: int, noise: Sequence[float], fading: float
) -> np.ndarray:
    """Return how far each clue lies from what each mix would give, in units of its noise."""
    neutral = np.array([np.interp(1 / n_classes, _GRID, curves[:, 0]), 0, 0, 0])
    return ((observed - neutral - fading * (curves - neutral)) / noise) ** 2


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
        read = [readings(source, y, target, k, share) for k in range(n_classes)]
        squares = [squared_errors(*r, n_classes, tuning.CLUE_NOISE, tuning.FADING) for r in read]
        share, variance = _join([posterior(s, n_classes) for s in squares])
    # Clues that did not fade at all are no sign of trouble.
    unfaded = [squared_errors(*r, n_classes, tuning.CLUE_NOISE, 1) for r in read]
    misfit = float(np.sum([squares, unfaded], axis=3).min(axis=(0, 2)).mean() / 2)
    alone = [squared_errors(*r, n_classes, _SHOWN_NOISE, tuning.FADING) for r in read]
    clues = range(len(tuning.CLUES))
    by_clue = [_join([posterior(s[:, [clue]], n_classes) for s in alone])[0] for clue in clues]
    agreement = max(seen[-1] / max(curves[:, -1].max(), 0.01) for curves, seen in read)
    return Mix(share, variance, np.array(by_clue), misfit, agreement)
