"""Shares from scores that mean the same in every language, but for a shift in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from cltq.inference._adjustment import Mix, worth
from cltq.inference._intervals import bounded
from cltq.inference._scores import Scores
from cltq.inference._shift import Contrast, Fit, ShiftPrior
from cltq.inference._topics import Topics, distance

_FEWEST_IN_A_LANGUAGE = 40
# A detector spreads up to a sixth of short texts over the neighbours of their language.
_LEAST_DETECTED, _MISDETECTED = 0.07, 0.2
_UNKNOWN_DISTANCE = 1  # What a language that the encoder was not taught adds to the distance.
_LEAST_SLOPE_DEVIATION = 0.08
_RAREST = 0.01


def against_the_rest(logits: np.ndarray) -> np.ndarray:
    """Return each class's log-odds against all the others."""
    if logits.shape[1] == 2:
        return logits - logits[:, ::-1]
    others = [logsumexp(np.delete(logits, k, 1), axis=1) for k in range(logits.shape[1])]
    return logits - np.transpose(others)


def by_language(scores: Scores) -> list[np.ndarray]:
    """Return the readable rows of each language. Those too small to stand alone are pooled."""
    rows = np.flatnonzero(scores.readable)
    stated = "stated" in scores.columns
    codes = np.unique(
        scores.columns["stated" if stated else "language"][rows], return_inverse=True
    )[1]
    sizes = np.bincount(codes, scores.stands_for[rows] > 0)
    small = sizes < max(_FEWEST_IN_A_LANGUAGE, (not stated) * _LEAST_DETECTED * sizes.sum())
    alone = sizes[small].sum() >= max(
        _FEWEST_IN_A_LANGUAGE, (not stated) * _MISDETECTED * sizes.sum()
    )
    codes[small[codes]] = -1 if alone else sizes.argmax()
    return [rows[codes == code] for code in np.unique(codes)]


@dataclass(frozen=True)
class Shifted:
    """The `Adjustment` of a multilingual classifier. It learns the shift from the collection."""

    held_out: (
        np.ndarray
    )  # The training documents' log-odds, from classifiers that did not see them.
    y: np.ndarray
    prior: ShiftPrior
    linear = True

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

    def _fits(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float
    ) -> tuple[np.ndarray, list[Fit]]:
        x = scores.columns["z"][rows]
        # Copies of a text all err alike.
        n = worth(
            np.bincount(np.unique(scores.columns["key"][rows], return_inverse=True)[1], weights)
        )
        far = self.distance(scores, rows, weights)
        far += _UNKNOWN_DISTANCE * (
            np.average(scores.columns["unknown"][rows], None, weights) > 0.5
        )
        common = weights, n, far, self.prior, x.shape[1], confidence
        if x.shape[1] == 2:
            fit = self._second.fit(x[:, 1], *common)
            ends = {"share": 1 - fit.share, "low": 1 - fit.high, "high": 1 - fit.low}
            fits = [fit._replace(probabilities=1 - fit.probabilities, **ends), fit]
        else:
            counted = np.bincount(x.argmax(axis=1), weights, x.shape[1]) / weights.sum() + _RAREST
            fits = [self.contrast(k, counted).fit(x[:, k], *common) for k in range(x.shape[1])]
        share, low, high, level = np.array([fit[:4] for fit in fits]).T
        # Make the shares sum to 1, moving the least certain most.
        share = (share + level / level.sum() * (1 - share.sum())).clip(0)
        share /= share.sum()
        return np.array([share, *bounded(share, low, high)]), fits

    def _languages(self, scores: Scores, weights: np.ndarray) -> list[np.ndarray]:
        if not scores.readable.any():
            raise ValueError("None of the documents holds any text to read.")
        return [rows for rows in by_language(scores) if weights[rows].any()]

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        def of(sample: Scores) -> np.ndarray:
            w = sample.stands_for
            parts = self._languages(sample, w)
            shares = [self._fits(sample, rows, w[rows], 0.95)[0][0] for rows in parts]
            return np.average(shares, 0, [w[rows].sum() for rows in parts])

        return np.array([of(scores.take(rows)) for rows in indices])

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        parts = self._languages(scores, weights)
        return [self._mix(scores, rows, weights[rows], confidence) for rows in parts]

    def _mix(self, scores: Scores, rows: np.ndarray, weights: np.ndarray, confidence: float) -> Mix:
        (share, low, high), fits = self._fits(scores, rows, weights, confidence)
        level, f, gap, slope, sensitivity = (
            np.transpose(v) for v in [*zip(*fits, strict=True)][3:]
        )
        probabilities = (f + 1e-12) / (f + 1e-12).sum(axis=1, keepdims=True)
        sketches = scores.columns["topic"][rows]
        return Mix(
            rows,
            interval=(share, low, high),
            probabilities=probabilities,
            values=share + (f - np.average(f, 0, weights)) / gap,
            level_deviation=level,
            pivot=share,
            slope_deviation=np.hypot(slope, _LEAST_SLOPE_DEVIATION),
            topics=Topics.fit(sketches, probabilities).offsets(sketches, probabilities),
            topic_deviation=self.prior.midpoint_far * sensitivity,
            group_deviation=self.prior.midpoint * sensitivity,
            period_deviation=0 * sensitivity,
        )
