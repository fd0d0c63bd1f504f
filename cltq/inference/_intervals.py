"""The shapes of interval."""

import numpy as np
from scipy.special import ndtri

Ends = tuple[np.ndarray, np.ndarray]
Interval = tuple[np.ndarray, np.ndarray, np.ndarray]
_SMALLEST_HALF_WIDTH = 5e-4


def deviations(confidence: float) -> float:
    """Return how many standard deviations a normal interval reaches to either side."""
    return float(ndtri((1 + confidence) / 2))


def wilson(share: np.ndarray, size: np.ndarray | float, confidence: float) -> Ends:
    """Return Wilson's interval for a share counted among `size` documents."""
    spread = deviations(confidence) ** 2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return bounded(share, centre - half, centre + half)


def bounded(point: np.ndarray, low: np.ndarray, high: np.ndarray, lowest: float = 0) -> Ends:
    """Stretch an interval to hold its point, and cut it to the values that are possible."""
    low = np.minimum(low, point - _SMALLEST_HALF_WIDTH)
    high = np.maximum(high, point + _SMALLEST_HALF_WIDTH)
    return low.clip(lowest, 1), high.clip(lowest, 1)


def mean_interval(
    values: np.ndarray, shares: Interval, exclusive: bool, correlation: np.ndarray | None
) -> tuple[float, float, float]:
    """Return the mean of the classes' values, and its ends, from the intervals of their shares.

    Without the `correlation` of the classes' errors, they are all taken to push the same way.
    """
    share, low, high = shares
    mean, centre, least, most = values @ share, 0, values.clip(None, 0).sum(), values.clip(0).sum()
    if exclusive:  # What one class gains, others lose.
        centre, least, most = np.average(values, weights=high - low), values.min(), values.max()
    pull = values - centre
    if correlation is None:
        correlation = np.outer(np.sign(pull), np.sign(pull))
    down, up = (pull * np.where(sign * pull > 0, high - share, share - low) for sign in (-1, 1))
    below, above = (np.sqrt(max(reach @ correlation @ reach, 0)) for reach in (down, up))
    return float(mean), float(max(mean - below, least)), float(min(mean + above, most))
