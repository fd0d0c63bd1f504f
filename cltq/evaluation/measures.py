"""Errors of estimated shares. Each takes one vector of shares, or a row for each sample.

Two Series are matched by class, and so are the columns of two DataFrames.
"""

from typing import Any

import numpy as np
import pandas as pd

from cltq.support.checks import check_count, check_fraction, check_shares

_LABELLED = (pd.Series, pd.DataFrame)


def aligned(true: Any, other: Any, name: str) -> Any:
    """Return `other` with its classes, and any samples, in the order that `true` has."""
    true, other = _stacked(true), _stacked(other)
    if not (isinstance(true, _LABELLED) and isinstance(other, _LABELLED)):
        return other
    other = _reordered(other, true.axes[-1], other.ndim - 1, "classes", name)
    if true.ndim == other.ndim == 2:
        numbered = isinstance(true.index, pd.RangeIndex) or isinstance(other.index, pd.RangeIndex)
        if not numbered or set(true.index) == set(other.index):
            other = _reordered(other, true.index, 0, "samples", name)
    return other


def _stacked(shares: Any) -> Any:
    """Return a list of Series as a DataFrame, in which their classes line up."""
    if isinstance(shares, list) and shares and isinstance(shares[0], pd.Series):
        return pd.DataFrame(shares).reset_index(drop=True)
    return shares


def _reordered(shares: Any, labels: pd.Index, axis: int, kind: str, name: str) -> Any:
    wanted = labels.tolist()
    given = shares.axes[axis].tolist()
    if given == wanted:
        return shares
    place = {label: i for i, label in enumerate(given)}
    if len(place) < len(given) or set(given) != set(wanted):
        raise ValueError(f"true has the {kind} {wanted!s:.200}, but {name} has {given!s:.200}.")
    return shares.take([place[label] for label in wanted], axis=axis)


def _pair(true: Any, estimated: Any) -> tuple[np.ndarray, np.ndarray]:
    p = check_shares(_stacked(true), "true")
    q = check_shares(aligned(true, estimated, "estimated"), "estimated")
    if p.shape != q.shape:
        raise ValueError(f"true has shape {p.shape}, but estimated has {q.shape}.")
    return p, q


def _smooth(shares: np.ndarray, epsilon: float) -> np.ndarray:
    return (shares + epsilon) / (1 + epsilon * shares.shape[-1])


def ae(true: Any, estimated: Any) -> np.ndarray:
    """Return the absolute error, averaged over the classes.

    Examples
    --------
    >>> float(ae([0.25, 0.75], [0.5, 0.5]))
    0.25
    """
    p, q = _pair(true, estimated)
    return np.abs(q - p).mean(axis=-1)


def rae(true: Any, estimated: Any, sample_size: int = 200, as_paper: bool = False) -> np.ndarray:
    """Return the relative absolute error, with both vectors smoothed by ε = 1 / (2 · size).

    ``as_paper=True`` gives the formula behind the 2019 table, the mean of
    ``|p̂ − p + ε| / (p + ε)``.
    """
    p, q = _pair(true, estimated)
    epsilon = 1 / (2 * check_count(sample_size, "sample_size"))
    return (np.abs(q - p + (epsilon if as_paper else 0)) / (p + epsilon)).mean(axis=-1)


def kld(true: Any, estimated: Any, sample_size: int = 200, as_paper: bool = False) -> np.ndarray:
    """Return the Kullback-Leibler divergence, with both vectors smoothed by ε = 1 / (2 · size).

    ``as_paper=True`` takes ε = 10⁻⁸, as the 2019 table does.
    """
    epsilon = 1e-8 if as_paper else 1 / (2 * check_count(sample_size, "sample_size"))
    p, q = (_smooth(shares, epsilon) for shares in _pair(true, estimated))
    return (p * np.log(p / q)).sum(axis=-1)


def interval_score(true: Any, low: Any, high: Any, confidence: float = 0.95) -> np.ndarray:
    """Return the width, plus 2/α times any miss (Gneiting and Raftery, 2007). Lower is better.

    Examples
    --------
    >>> interval_score([0.5, 0.7], 0.4, 0.6).round(2)
    array([0.2, 4.2])
    """
    low, high = aligned(true, low, "low"), aligned(true, high, "high")
    true, low, high = (np.asarray(values, float) for values in (true, low, high))
    if not (low <= high).all():
        raise ValueError("Every low end must be a number no greater than its high end.")
    miss = np.maximum(low - true, 0) + np.maximum(true - high, 0)
    return high - low + 2 / (1 - check_fraction(confidence, "confidence")) * miss
