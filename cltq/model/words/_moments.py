"""Estimates the pool's class mix without labels, by a Bayesian method of moments.

A few statistics of the pool's scores depend on its mix. The labelled source documents, re-weighted,
show what each would be at any mix, and the mixes that reproduce all of them are the likely ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cltq.model.words import tuning
from cltq.model.words._weights import Translated, detrended, length_trend

_SHARES = np.linspace(0.005, 0.995, 67)  # The grid on which a class's share is sought.
_LEVEL, _AGREEMENT = map(tuning.STATISTICS.index, ("level", "agreement"))
# A statistic that has no say in the estimate needs a finite noise to give one of its own.
_NOISE_WHEN_ALONE = np.nan_to_num(tuning.STATISTIC_NOISE, posinf=0.1).tolist()
_ROUNDS = 3  # With over two classes, each one's estimate depends on the others'.


@dataclass
class Evidence:
    """The dictionary's and the projection's scores for some documents, with length terms."""

    translated: Translated
    projected: np.ndarray
    lengths: np.ndarray
    distance: float = 0  # From the labelled documents' subject; see `subject_distance`.

    def combine(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return standardised scores with an equal say for each of the two, and how they were made.

        The scores are ``factors[0] * dictionary + factors[1] * projected - lengths @ trend``.
        """
        both = np.stack([self.translated.score, self.projected])
        trends = length_trend(both, self.lengths, weights)
        both -= self.lengths @ trends
        factors = 1 / _deviation(both, weights)[:, None]
        factors /= _deviation((factors * both).sum(axis=0), weights)
        scores = (factors * both).sum(axis=0)
        trend = (factors * trends).sum(axis=0)
        return scores, factors[:, 0], trend

    def statistics(self, k: int, weights: np.ndarray) -> np.ndarray:
        """Return the statistics that depend on class k's share, as `tuning.STATISTICS` has them."""
        balance = weights @ self.translated.balance[:, k]
        strength = weights @ self.translated.strength[:, k]
        level = balance / (strength + 1e-12)

        views = detrended(self.translated.views[:, :, k], self.lengths, weights)
        deviation = _deviation(views.sum(axis=1), weights)
        dictionary = views.sum(axis=1) / deviation
        skewness = weights @ (dictionary * dictionary * dictionary)

        projected = detrended(self.projected[:, k], self.lengths, weights)
        both = dictionary + projected / _deviation(projected, weights)
        lean = weights @ np.tanh(tuning.LEAN_STEEPNESS * both / _deviation(both, weights))

        # Disjoint words agree only through what the document means (Cronbach's alpha). In a
        # pool of nearly one class they hardly do, though its shape is that of a balanced one.
        unshared = (weights @ (views * views)).sum() / deviation**2
        agreement = (1 - unshared) * tuning.VIEWS / (tuning.VIEWS - 1)
        return np.array([level, skewness, lean, agreement])


class Moments(NamedTuple):
    """The statistics for one class: what each share would give, and what the pool gives."""

    expected: np.ndarray  # (shares, statistics)
    observed: np.ndarray  # (statistics,)
    distance: float  # That of the pool's subject.
    n_classes: int

    def squared_errors(self, noise: Sequence[float], attenuation: float) -> np.ndarray:
        """Return how far each statistic is from what each share would give, in units of noise."""
        neutral = np.zeros(len(noise))
        neutral[_LEVEL] = np.interp(1 / self.n_classes, _SHARES, self.expected[:, _LEVEL])
        # On another subject, fewer of the words mean what they meant in the labelled documents,
        # so the level follows the mix less closely.
        slopes = np.full(len(noise), float(attenuation))
        slopes[_LEVEL] /= 1 + tuning.SUBJECT_ATTENUATION * self.distance
        predicted = neutral + slopes * (self.expected - neutral)
        return ((self.observed - predicted) / noise) ** 2


class PoolMix(NamedTuple):
    """An estimate of the pool's class shares."""

    share: np.ndarray
    variance: np.ndarray
    by_statistic: np.ndarray  # The shares that each statistic gives alone.
    misfit: float  # The statistics' chi-square at the best mix, for each degree of freedom.
    agreement: float  # That of the pool's words, as a part of the most that the source's reach.


def _deviation(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(weights @ centred**2 + 1e-18)


def reweigh(y: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Return document weights that sum to 1 and give the classes these shares."""
    weights = share.clip(_SHARES.min())[y] / np.bincount(y)[y]
    return weights / weights.sum()


def class_moments(
    source: Evidence, y: np.ndarray, target: Evidence, k: int, share: np.ndarray
) -> Moments:
    """Return the source's statistics as class k grows at the others' cost, and the target's."""
    only_k = np.eye(len(share))[k]
    others = share * (1 - only_k)
    others /= others.sum()
    expected = [source.statistics(k, reweigh(y, p * only_k + (1 - p) * others)) for p in _SHARES]
    n = len(target.lengths)
    observed = target.statistics(k, np.full(n, 1 / n))
    return Moments(np.array(expected), observed, target.distance, len(share))


def posterior(squares: np.ndarray, n_classes: int) -> tuple[float, float]:
    """Return a share's mean and variance, given the statistics' squared errors at each share."""
    freedom = tuning.DEGREES_OF_FREEDOM  # Of Student's t.
    likelihood = np.prod((1 + squares / freedom) ** (-(freedom + 1) / 2), axis=1)
    # Every mix is equally likely beforehand, which makes one class's share Beta(1, K − 1).
    prior = (1 - _SHARES) ** (n_classes - 2)
    density = likelihood * prior
    mean = np.average(_SHARES, weights=density)
    return mean, np.average((_SHARES - mean) ** 2, weights=density)


def _squared_errors(
    moments: list[Moments], noise: Sequence[float], attenuation: float
) -> np.ndarray:
    return np.array([of_class.squared_errors(noise, attenuation) for of_class in moments])


def _shares(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes' shares and variances, from classes × shares × statistics errors."""
    mean, variance = np.transpose([posterior(of_class, len(squares)) for of_class in squares])
    variance += 1e-6
    # The shares must sum to 1, and the least certain move most.
    shortfall = 1 - mean.sum()
    share = (mean + shortfall * variance / variance.sum()).clip(1e-3)
    return share / share.sum(), variance


def estimate_mix(source: Evidence, y: np.ndarray, target: Evidence) -> PoolMix:
    """Estimate the class shares among the target documents."""
    n_classes = int(y.max()) + 1
    share = np.full(n_classes, 1 / n_classes)
    for _ in range(1 if n_classes == 2 else _ROUNDS):
        moments = [class_moments(source, y, target, k, share) for k in range(n_classes)]
        squares = _squared_errors(moments, tuning.STATISTIC_NOISE, tuning.ATTENUATION)
        share, variance = _shares(squares)

    # Statistics that were not attenuated at all are no sign of trouble.
    unattenuated = _squared_errors(moments, tuning.STATISTIC_NOISE, attenuation=1)
    chi_square = np.minimum(squares.sum(axis=2), unattenuated.sum(axis=2)).min(axis=1)
    misfit = chi_square.mean() / 2  # Three statistics, less the share that was fitted.

    alone = _squared_errors(moments, _NOISE_WHEN_ALONE, tuning.ATTENUATION)
    by_statistic = np.array([_shares(alone[:, :, [j]])[0] for j in range(len(tuning.STATISTICS))])
    agreement = max(
        m.observed[_AGREEMENT] / max(m.expected[:, _AGREEMENT].max(), 0.01) for m in moments
    )
    return PoolMix(share, variance, by_statistic, misfit, agreement)
