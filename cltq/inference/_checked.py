"""Shares that rest on checked labels."""

import numpy as np

from cltq.inference._intervals import Interval, wilson

_RAREST_GUESS = 0.02
# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE, _STEEPEST_SLOPE, _SLOPE_LABELS = 0.85, 2, 5
# A class with few examples cannot show how much the model helps: so many say that it does not.
_DOUBTING_LABELS = 3


def rectify(
    checked: np.ndarray, y: np.ndarray, collection: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Prediction-powered inference: count the labels, and correct for an unlucky draw.

    Returns the shares, and how many labels counting alone would need to equal them. `checked` and
    `collection` hold probabilities. `guess` only tunes them to the likely mix, so a wrong guess or
    a poor model costs width, not coverage.
    """
    n, truth = len(y), np.eye(len(guess))[y]
    predicted, everything = (p * guess.clip(_RAREST_GUESS) for p in (checked, collection))
    predicted, everything = (p / p.sum(axis=1, keepdims=True) for p in (predicted, everything))
    x, errors = predicted - predicted.mean(axis=0), truth - truth.mean(axis=0)
    ballast = _SLOPE_LABELS * everything.var(axis=0) + 1e-12
    slope = ((x * errors).sum(axis=0) + _FAIR_SLOPE * ballast) / ((x * x).sum(axis=0) + ballast)
    slope = slope.clip(0, _STEEPEST_SLOPE)
    share = truth.mean(axis=0) + slope * (everything.mean(axis=0) - predicted.mean(axis=0))
    left = ((errors - slope * x) ** 2).sum(axis=0) / np.maximum((errors**2).sum(axis=0), 0.5)
    examples = np.minimum(truth.sum(axis=0), n - truth.sum(axis=0))
    left = (left * examples + _DOUBTING_LABELS) / (examples + _DOUBTING_LABELS)
    share = share.clip(0, 1) + 1e-12
    return share / share.sum(), n / left


def checked_interval(
    share: np.ndarray, size: np.ndarray, checked_part: float, confidence: float
) -> Interval:
    """Return the interval for what `rectify` found, when this part of the collection is known."""
    return share, *wilson(share, size / max(1 - checked_part, 1e-9), confidence)
