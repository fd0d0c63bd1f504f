"""Which rows a sample needs, besides those that are checked already.

This is priority sampling. A document's priority is its permanent number divided by its size, and
it is drawn if that is below its group's threshold. Its rate is thus the threshold times its size.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cltq.inference import allocate
from cltq.study.samples._files import Draw, Entry, permanent_numbers
from cltq.study.samples._matching import Sample

_SMALLEST_SIZE = 0.5  # Light rows keep a fair chance, or a later export could hide added ones.
_TINY = 1e-9


class _Design(NamedTuple):
    """What a new sample takes over from the old one."""

    seed: int | None
    numbers: np.ndarray  # For each document.
    thresholds: np.ndarray  # For each group.
    rates: np.ndarray  # For each entry that is kept.


def draw(old: Sample, n: int | None, groups: np.ndarray, seed: int) -> list[tuple[int, Entry]]:
    """Return the new sample's rows: the `old` entries that are filled in, and then blank ones.

    It has at least `n` rows, an equal part in each group, and no group's rate falls.
    """
    sizes = np.maximum(old.weights / old.weights.mean(), _SMALLEST_SIZE)
    sizes[old.weights == 0] = 0
    kept_rows = old.rows[old.kept]
    stored_seed, numbers, thresholds, kept_rates = _take_over(old, groups, sizes, seed)
    with np.errstate(divide="ignore"):
        priorities = numbers / sizes
    if (n or 0) > len(kept_rows) or not thresholds.any():
        _, needed = allocate(n or old.filled.sum(), groups, priorities)
        thresholds = np.maximum(thresholds, needed)
    # A group that is taken whole has an infinite threshold, which a size of 0 would make NaN.
    rates = np.minimum(thresholds[groups].clip(max=1e12) * sizes, 1)

    # The blank rows go by number over rate, so that the first of them are a sample too.
    new_rows = np.setdiff1d(np.flatnonzero(priorities < thresholds[groups]), kept_rows)
    new_rows = new_rows[np.argsort(numbers[new_rows] / rates[new_rows])]
    if not old.entries and (rates[new_rows] < 1).all():
        # The groups take turns, so that a larger sample begins with the same rows.
        depths = numbers[new_rows] / rates[new_rows]
        new_rows, _ = allocate(len(new_rows), groups, priorities)
        numbers[new_rows] = depths * rates[new_rows]
    rates[kept_rows] = np.maximum(rates[kept_rows], kept_rates)
    numbers = np.minimum(numbers, rates)
    draws = {
        row: Draw(stored_seed, rates[row], numbers[row], int(old.prints[row]), old.columns)
        for row in [*kept_rows, *new_rows]
    }
    return _entries(old, draws)


def _take_over(old: Sample, groups: np.ndarray, sizes: np.ndarray, seed: int) -> _Design:
    """Return a design under which the old sample could have been drawn from these documents."""
    if old.seed is not None:
        seed = old.seed
    numbers = permanent_numbers(old.keys, old.prints, seed)
    rows, rates = old.rows[old.kept], old.rates[old.kept]

    # A group's threshold is the lowest that its entries show. A new group gets the usual one.
    lowest = pd.Series(rates / sizes[rows].clip(_TINY)).groupby(groups[rows]).min()
    usual = np.median(lowest if len(rows) else old.rates[old.filled].tolist() or 0)
    thresholds = lowest.reindex(range(groups.max() + 1), fill_value=usual).to_numpy()
    if old.seed is not None or not len(rows):
        return _Design(seed, numbers, thresholds, np.where(old.guessed[old.kept], 1, rates))

    # The old sample has no permanent numbers. It gets the lowest of the part that it covers.
    n_covered = _n_covered(old, rows.max())
    if not n_covered:  # Its labels stand for themselves alone.
        return _Design(seed, numbers, np.zeros_like(thresholds), np.ones_like(rates))
    scale = (1 / rates).sum() / n_covered
    rates = np.minimum(rates * scale, 1)
    thresholds = thresholds * scale
    taken = np.minimum(thresholds[groups] * sizes, 1 - _TINY)
    taken[n_covered:] = 0
    numbers = taken + (1 - taken) * numbers
    numbers[rows] = rates / 2
    return _Design(None, numbers, thresholds, rates)


def _n_covered(old: Sample, last_row: int) -> int:
    """Return how many of the first documents the sample is known to have been drawn from."""
    if not old.uncovered:
        return old.documents.size
    # Rows that were appended can be told from the old ones. After sorting, they cannot.
    appended = old.in_order and last_row < (1 - old.uncovered / 2) * old.documents.size
    return last_row + 1 if appended else 0


def _entries(old: Sample, draws: dict[int, Draw]) -> list[tuple[int, Entry]]:
    """Return an entry for each drawn row, and then the other old entries that hold some work."""
    placed = list(zip(old.rows, old.entries, strict=True))
    first_of_row = dict(reversed(placed))
    entries = []
    for row, how in draws.items():
        entry = first_of_row.pop(row, Entry())
        entries.append((row, replace(entry, text=old.documents.texts[row], draw=how)))
    for row, entry in first_of_row.items():
        if row >= 0 and entry.notes:
            entries.append((row, replace(entry, draw=None)))
    gone = [(row, entry) for row, entry in placed if row < 0 and (entry.written or entry.notes)]
    return entries + gone
