"""Which rows a sample needs, besides those that are checked already."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cltq.inference import allocate
from cltq.study.samples._files import Draw, Entry, permanent_numbers
from cltq.study.samples._matching import Sample


def _old_rates(old: Sample, kept: np.ndarray, groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the rate at which each group was sampled. A new one gets the usual rate."""
    rows, rates = old.rows[kept], old.rates[kept]
    lowest = pd.Series(rates / sizes[rows].clip(1e-9)).groupby(groups[rows]).min()
    usual = np.median(lowest if len(kept) else [*old.rates[old.filled]] or [0])
    return lowest.reindex(range(groups.max() + 1)).fillna(usual).to_numpy()


def _covered(old: Sample, rows: np.ndarray) -> np.ndarray:
    """Mark the rows that a sample without permanent numbers is known to have been drawn from."""
    places = np.arange(old.documents.size)
    # Rows that were appended can be told from the old ones. After sorting, they cannot.
    appended = old.in_order and rows.max() < (1 - old.uncovered / 2) * len(places)
    return (places <= rows.max()) & appended if old.uncovered else places >= 0


def draw(old: Sample, n: int | None, groups: np.ndarray, seed: int) -> list[tuple[int, Entry]]:
    """Return the new sample's rows: the `old` entries that are filled in, and then blank ones.

    It has at least `n` rows, an equal part in each group, and no group's rate falls.
    """
    # Light rows keep a fair chance, so that a later export shows whether rows were added.
    sizes = np.maximum(old.weights / old.weights.mean(), 0.5) * (old.weights > 0)
    kept = np.unique(old.rows, return_index=True)[1]
    kept = kept[old.filled[kept] & (old.rows[kept] >= 0)]
    rows, rates, seed = old.rows[kept], old.rates[kept], old.seed if old.seed >= 0 else seed
    numbers = permanent_numbers(old.keys, old.prints, seed)
    by_group = _old_rates(old, kept, groups, sizes)
    if old.seed >= 0 or not len(kept):
        rates = np.where(old.guessed[kept], 1, rates)
    elif (covered := _covered(old, rows)).any():
        scale = (1 / rates).sum() / covered.sum()
        rates, by_group, seed = (rates * scale).clip(0, 1), by_group * scale, -1
        # As if the old sample had been the lowest numbers of its part.
        taken = (covered * by_group[groups] * sizes).clip(0, 1 - 1e-9)
        numbers = taken + (1 - taken) * numbers
        numbers[rows] = rates / 2
    else:  # The old labels stand for themselves alone.
        rates, by_group = np.ones(len(kept)), 0 * by_group
    with np.errstate(divide="ignore"):
        priorities = numbers / sizes
    if (n or 0) > len(kept) or not by_group.any():
        by_group = np.maximum(by_group, allocate(n or old.filled.sum(), groups, priorities)[1])
    wanted = np.minimum(by_group[groups].clip(0, 1e12) * sizes, 1)
    new = np.setdiff1d(np.flatnonzero(priorities < by_group[groups]), rows)
    new = new[np.argsort(numbers[new] / wanted[new])]
    if not old.entries and (wanted[new] < 1).all():
        # The groups take turns, so that a larger sample begins with the same rows.
        depths = numbers[new] / wanted[new]
        new = allocate(len(new), groups, priorities)[0]
        numbers[new] = depths * wanted[new]
    wanted[rows] = np.maximum(wanted[rows], rates)

    pairs = list(zip(old.rows.tolist(), old.entries, strict=True))
    earlier, found = dict(reversed(pairs)), []
    for row in [*rows.tolist(), *new.tolist()]:
        number, fingerprint = min(numbers[row], wanted[row]), int(old.prints[row])
        how = Draw(seed, wanted[row], number, fingerprint, old.columns)
        entry = earlier.pop(row, Entry())
        found.append((row, replace(entry, text=old.documents.texts[row], draw=how)))
    # Nobody's work is lost: notes on rows that were not reached, and labels of rows that are gone.
    found += [(row, replace(e, draw=None)) for row, e in earlier.items() if row >= 0 and e.notes]
    return found + [(row, e) for row, e in pairs if row < 0 and (e.written or e.notes)]
