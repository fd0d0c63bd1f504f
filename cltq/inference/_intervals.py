"""Weighted means, and the shapes of the intervals around them."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

Ends = tuple[np.ndarray, np.ndarray]
Interval = tuple[np.ndarray, np.ndarray, np.ndarray]
_SMALLEST_HALF_WIDTH = 5e-4


def summing(codes: np.ndarray, weights: np.ndarray, n: int = 0) -> sparse.csr_array:
    """Return the matrix that takes a weighted sum over each code. It has at least `n` rows."""
    shape = max(n, codes.max(initial=0) + 1), len(codes)
    return sparse.csr_array((weights, (codes, np.arange(len(codes)))), shape)


def averaging(codes: np.ndarray, weights: np.ndarray, n: int = 0) -> sparse.csr_array:
    """Return the matrix that takes a weighted mean over each code. An empty one gets zeros."""
    return summing(codes, weights / np.bincount(codes, weights).clip(1e-300)[codes], n)


def inverse_size(means: sparse.csr_array) -> np.ndarray:
    """Return, as a column, one over the effective size (Kish's) behind each of these means."""
    return means.power(2).sum(axis=1)[:, None]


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


def part_interval(part: Interval, whole: Interval) -> Interval:
    """Return one share as a part of another that holds it, by Donner and Zou's MOVER (2012)."""
    p, p_low, p_high = part
    w, w_low, w_high = whole
    # The correlation of two counts of which one is within the other.
    correlation = np.sqrt((p * (1 - w) / (w * (1 - p) + 1e-12)).clip(0, 1))

    def terms(p_end: np.ndarray, w_end: np.ndarray) -> Interval:
        """Return the terms of the quadratic whose root is an end of the ratio's interval."""
        square = w_end * (2 * w - w_end)
        cross = p * w - correlation * abs((p - p_end) * (w - w_end))
        constant = p_end * (2 * p - p_end)
        root = np.sqrt((cross**2 - square * constant).clip(0))
        return square, cross + root, constant

    _, divisor, constant = terms(p_low, w_high)
    square, dividend, _ = terms(p_high, w_low)
    ratio = p / w.clip(1e-12)
    high = np.where(square > 0, dividend / square.clip(1e-12), 1)
    return ratio, *bounded(ratio, constant / divisor.clip(1e-12), high)
