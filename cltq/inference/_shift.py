"""A few classes, whose scores may have shifted. book/reference/encoder.md has the maths.

Take any share, and any separation of a class from the rest. The scores' mean and variance then fix
where the midpoint between the two has to lie, and what shape the scores have to have. The likely
shares are those that need a small shift, and give the shape that is seen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit, logsumexp

from cltq.inference._adjustment import ByLanguage, Mix, distance, distinct, own_topics, worth
from cltq.inference._intervals import bounded
from cltq.inference._scores import Scores

TAILS = 5  # The degrees of freedom of Student's t, which lets a rare shift be large.
# Both grids are finer towards their ends, where rare classes are decided.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 81)))[:, None] / 2
_SLICES = (1 - np.cos(np.linspace(0, np.pi, 41))) / 2
_STEPS = np.linspace(-3.5, 3.5, 15)
_AXIS = np.linspace(-8, 8, 161)
_SEPARATIONS = (0.3, 6)  # A classifier is taken to be no worse and no better than this.
_BANDWIDTH, _STRAYS = 1.5, 1e-3
_BORROWED_DOCUMENTS = 3  # So many keep the variance of a tiny collection from 0.
_BORROWED_EXAMPLES = 20  # And so many keep the two sides' variances alike.
_RAREST_TILT = 0.1
_UNKNOWN_DISTANCE = 1  # What a language that the encoder was not taught adds to the distance.
_LEAST_SLOPE_DEVIATION = 0.08
_RAREST = 0.01
_GROUP_SHIFT = 0.08  # The deviation of a group's midpoint from its language's, subject aside.


@dataclass(frozen=True)
class ShiftPrior:
    """How scores tend to differ from the training text's. The unit is their spread in a class."""

    midpoint: float  # The deviation of the midpoint, on text that is like the training text.
    midpoint_far: float  # What each unit of distance from that text adds.
    midpoint_few: float  # What a single example of each class would add.
    weakness: float  # The power of (typical / separation) by which a weak classifier shifts more.
    typical: float  # The separation on new text, before any is measured.
    trust: float  # How far the measured separation counts beside that.
    trust_examples: float  # The number of examples at which it counts half as far.
    separation: float  # The deviation of its logarithm, with the same three parts.
    separation_far: float
    separation_few: float
    shape_documents: float  # The most documents that the scores' shape is trusted as.
    several: float  # The factor on the midpoint's deviation where the rest is itself a mix.
    milder: float  # The most that a loss of separation adds to the midpoint's deviation.

    def expect(
        self, measured: np.ndarray, examples: np.ndarray, distance: np.ndarray
    ) -> np.ndarray:
        """Return the separation to expect, its logarithm's deviation, and the midpoint's."""
        learnt = examples / (examples + self.trust_examples)
        expected = self.typical * (measured / self.typical) ** (self.trust * learnt)
        loose = self.separation**2 + (self.separation_far * distance) ** 2
        shift = self.midpoint**2 + (self.midpoint_far * distance) ** 2
        shift = shift * (self.typical / expected) ** (2 * self.weakness)
        loose = loose + self.separation_few**2 / examples
        shift = shift + self.midpoint_few**2 / examples
        return np.array([expected, np.sqrt(loose), np.sqrt(shift)])


class Fit(NamedTuple):
    """What the scores of one collection say of one class."""

    share: Any
    low: Any
    high: Any
    deviation: Any
    probabilities: np.ndarray  # Each document's, at about that share.
    gap: Any  # How much higher those are in the class than outside it.
    gap_deviation: Any  # Relative to the gap.
    sensitivity: Any  # The error in a share for each unit of shift.


@dataclass(frozen=True)
class Contrast:
    """How one class and the rest scored on held-out training documents."""

    midpoint: float
    spread: float
    separation: float
    examples: float
    variances: np.ndarray  # Of the rest and of the class, about their means. They average 1.
    densities: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, own: np.ndarray, weights: np.ndarray) -> Self:
        """Measure scores, of which those marked `own` are the class's."""
        sides = [(x[side], weights[side] / weights[side].sum()) for side in (~own, own)]
        means = np.array([w @ v for v, w in sides])
        variances = np.array([w @ v**2 for v, w in sides]).clip(means**2) - means**2 + 1e-12
        examples = 2 / sum(w @ w for _, w in sides)
        spread = np.sqrt(variances.mean() * examples / max(examples - 1, 1))
        spread = max(spread, (means[1] - means[0]) / _SEPARATIONS[1])
        known = examples / (examples + _BORROWED_EXAMPLES)
        relative = known * variances / variances.mean() + 1 - known
        scales = np.sqrt(relative / variances)
        densities = [
            _density((v - means[k]) * scales[k], w, relative[k]) for k, (v, w) in enumerate(sides)
        ]
        separation = max((means[1] - means[0]) / spread, _SEPARATIONS[0])
        return cls(means.mean(), spread, separation, examples, relative, np.array(densities))

    def fit(
        self,
        scores: np.ndarray,
        weights: np.ndarray,
        n: float,
        distance: float,
        prior: ShiftPrior,
        n_classes: int,
        confidence: float,
    ) -> Fit:
        """Weigh every share and separation by a collection's scores, which count as `n`."""
        x, weights = (scores - self.midpoint) / self.spread, weights / weights.sum()
        expected, loose, shift = prior.expect(*np.array([self.separation, self.examples, distance]))
        shift *= prior.several if n_classes > 2 else 1
        mean, borrowed = weights @ x, _BORROWED_DOCUMENTS * (1 + expected**2 / 4)
        deviation = np.sqrt((n * weights @ (x - mean) ** 2 + borrowed) / (n + _BORROWED_DOCUMENTS))

        p, d = _SHARES, expected * np.exp(loose * _STEPS)
        width = np.sqrt((1 - p) * self.variances[0] + p * self.variances[1] + d**2 * p * (1 - p))
        midpoint = mean / deviation * width - d * (p - 0.5)
        # The scores as seen from the rest's mean, in units of the spread within a class.
        places = _slice_means((x - mean) / deviation, weights)[:, None, None] * width + d * p
        rest, own = (np.interp(places - k * d, _AXIS, self.densities[k]) for k in (0, 1))
        shape = np.tensordot(np.diff(_SLICES), np.log(width * ((1 - p) * rest + p * own)), 1)
        # A new text never has quite the training text's shape, so more documents stop helping.
        evidence = shape / (1 / n + 1 / prior.shape_documents)
        # Where the classes are closer than expected, one may be milder, and move the midpoint.
        reach = np.sqrt(shift**2 + 1 / n + (expected - d).clip(0, prior.milder) ** 2)
        evidence += student(midpoint / reach) - np.log(reach) + student(_STEPS)
        # Every mix is equally likely beforehand, which makes one class's share Beta(1, K − 1).
        odds = np.exp(evidence - evidence.max()) * (1 - p) ** (n_classes - 2)
        odds *= np.gradient(p, axis=0)
        odds /= odds.sum()

        mass = odds.sum(axis=1)
        tail = (1 - confidence) / 2
        share = mass @ p[:, 0]
        low, high = np.interp([tail, 1 - tail], mass.cumsum() - mass / 2, p[:, 0])
        # The smallest shares are as likely as any, and the middle 95% would always leave them out.
        density = mass / np.gradient(p[:, 0])
        low *= density[0] < np.interp(high, p[:, 0], density)
        high = high if density[-1] < np.interp(low, p[:, 0], density) else 1.0

        separation, scale = ((odds * v).sum() for v in (d, width / deviation))
        centre, slope = (odds * midpoint).sum(), np.log(d / width)
        tilt = float(np.clip(share, _RAREST_TILT, 1 - _RAREST_TILT))
        answers = [expit(separation * (_AXIS + k * separation) + logit(tilt)) for k in (-0.5, 0.5)]
        weighed = np.array(answers) * self.densities / self.densities.sum(axis=1, keepdims=True)
        gap = max(weighed[1].sum() - weighed[0].sum(), 0.01)
        steepness = separation * (weighed * (1 - np.array(answers))).sum(axis=1) @ [1 - tilt, tilt]
        error = np.sqrt(mass @ (p[:, 0] - share) ** 2)
        probabilities = expit(separation * (x * scale - centre) + logit(tilt))
        gap_deviation = np.sqrt((odds * (slope - (odds * slope).sum()) ** 2).sum())
        return Fit(share, low, high, error, probabilities, gap, gap_deviation, steepness / gap)


def student(z: np.ndarray) -> np.ndarray:
    """Return the log-density of Student's t, but for a constant."""
    return -(TAILS + 1) / 2 * np.log1p(z**2 / TAILS)


def _density(points: np.ndarray, weights: np.ndarray, variance: float) -> np.ndarray:
    """Return a kernel density of the points' own variance. For a few, it is a normal one."""
    bandwidth = min(1, _BANDWIDTH * worth(weights) ** -0.2)
    step = _AXIS[1] - _AXIS[0]
    places = np.rint((points * np.sqrt(1 - bandwidth**2) - _AXIS[0]) / step).astype(int)
    counts = np.bincount(places.clip(0, len(_AXIS) - 1), weights, len(_AXIS))
    kernel = np.exp(-((_AXIS / bandwidth) ** 2) / variance / 2)
    return np.convolve(counts, kernel / kernel.sum() / step, "same") + _STRAYS / (1 + _AXIS**2)


def _slice_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Condense the values into the means of some slices of their sorted order."""
    order = np.argsort(values)
    passed, sums = (np.r_[0, v[order].cumsum()] for v in (weights, weights * values))
    return np.diff(np.interp(_SLICES, passed, sums)) / np.diff(_SLICES)


def against_the_rest(logits: np.ndarray) -> np.ndarray:
    """Return each class's log-odds against all the others."""
    others = [logsumexp(np.delete(logits, k, 1), axis=1) for k in range(logits.shape[1])]
    return logits - np.transpose(others)


@dataclass
class Shifted(ByLanguage):
    """The `Adjustment` that fits a Bayesian mixture to each class's scores."""

    held_out: np.ndarray  # The examples' log-odds, from classifiers that did not see them.
    y: np.ndarray
    prior: ShiftPrior

    def contrast(self, k: int, mix: np.ndarray) -> Contrast:
        """Return how class k scores against the others, where those are mixed so."""
        return Contrast.of(self.held_out[:, k], self.y == k, (mix / np.bincount(self.y))[self.y])

    @cached_property
    def _second(self) -> Contrast:
        return self.contrast(1, np.ones(2))

    def distance(self, scores: Scores, rows: np.ndarray, weights: np.ndarray) -> float:
        """Return how far these documents' mean lies from the training text's, beyond chance."""
        offset = weights @ scores.columns["topic"][rows].astype("f4") / weights.sum()
        return float(distance(offset, 1 / worth(weights) + 1 / len(self.y)))

    def _fit(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Fit:
        """Return the fits of all classes as one, with the classes as each field's last axis."""
        x, far = scores.columns["z"][rows], self.distance(scores, rows, weights)
        if np.average(scores.columns["unknown"][rows], 0, weights) > 0.5:
            far += _UNKNOWN_DISTANCE
        common = weights, distinct(scores, rows, weights), far, self.prior, x.shape[1], confidence
        if x.shape[1] == 2:
            fit = self._second.fit(x[:, 1], *common)
            ends = {"share": 1 - fit.share, "low": 1 - fit.high, "high": 1 - fit.low}
            fits = [fit._replace(probabilities=1 - fit.probabilities, **ends), fit]
        else:
            counted = np.bincount(x.argmax(axis=1), weights, x.shape[1]) / weights.sum() + _RAREST
            fits = [self.contrast(k, counted).fit(x[:, k], *common) for k in range(x.shape[1])]
        return Fit(*map(np.transpose, zip(*fits, strict=True)))

    def mix(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Mix:
        fit = self._fit(scores, rows, weights, confidence)
        # Make the shares sum to 1, moving the least certain most.
        share = (fit.share + fit.deviation / fit.deviation.sum() * (1 - fit.share.sum())).clip(0)
        share /= share.sum()
        f = fit.probabilities
        probabilities = (f + 1e-12) / (f + 1e-12).sum(axis=1, keepdims=True)
        return Mix(
            rows,
            interval=(share, *bounded(share, fit.low, fit.high)),
            probabilities=probabilities,
            values=share + (f - np.average(f, 0, weights)) / fit.gap,
            level_deviation=fit.deviation,
            pivot=share,
            slope_deviation=np.hypot(fit.gap_deviation, _LEAST_SLOPE_DEVIATION),
            topics=own_topics(scores, rows, probabilities),
            topic_deviation=self.prior.midpoint_far * fit.sensitivity,
            group_deviation=_GROUP_SHIFT * fit.sensitivity,
        )
