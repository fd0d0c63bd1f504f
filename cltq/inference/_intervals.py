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


def widened(low: np.ndarray, high: np.ndarray, unseen: np.ndarray | float) -> Ends:
    """Make room for a part of the documents that nothing speaks for, and may be of any class."""
    return low * (1 - unseen), high + (1 - high) * unseen


def mean_interval(
    values: np.ndarray, shares: Interval, exclusive: bool, correlation: np.ndarray | None
) -> tuple[float, float, float]:
    """Return the mean of the classes' values, and its ends, from the intervals of their shares.

    Without the `correlation` of the classes' errors, they are all taken to push the same way.
    """
    share, low, high = shares
    mean = values @ share
    # A class's pull is how far the mean moves when its share rises by 1.
    if exclusive:  # What one class gains, others lose.
        pull = values - np.average(values, weights=high - low)
        least, most = values.min(), values.max()
    else:
        pull = values
        least, most = values.clip(max=0).sum(), values.clip(min=0).sum()
    if correlation is None:
        correlation = np.sign(np.outer(pull, pull))
    # Each class goes to that end of its interval which takes the mean down, or up.
    down = pull * np.where(pull < 0, high - share, share - low)
    up = pull * np.where(pull > 0, high - share, share - low)
    below, above = (np.sqrt(max(reach @ correlation @ reach, 0)) for reach in (down, up))
    return float(mean), float(max(mean - below, least)), float(min(mean + above, most))
