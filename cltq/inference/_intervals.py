"""The two shapes of interval."""

import numpy as np
from scipy.special import ndtri

Ends = tuple[np.ndarray, np.ndarray]
Interval = tuple[np.ndarray, np.ndarray, np.ndarray]
_SMALLEST_HALF_WIDTH = 5e-4


def wilson(share: np.ndarray, size: np.ndarray | float, confidence: float) -> Ends:
    """Return Wilson's interval for a share counted among `size` documents."""
    spread = ndtri((1 + confidence) / 2) ** 2 / size
    centre = (share + spread / 2) / (1 + spread)
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
    return _bounded(share, centre - half, centre + half)


def normal(share: np.ndarray, variance: np.ndarray, confidence: float, lowest: float = 0) -> Ends:
    """Return the normal interval, cut to the values that are possible."""
    half = ndtri((1 + confidence) / 2) * np.sqrt(variance)
    return _bounded(share, share - half, share + half, lowest)


def _bounded(share: np.ndarray, low: np.ndarray, high: np.ndarray, lowest: float = 0) -> Ends:
    low = np.minimum(low, share - _SMALLEST_HALF_WIDTH)
    high = np.maximum(high, share + _SMALLEST_HALF_WIDTH)
    return low.clip(lowest, 1), high.clip(lowest, 1)
