"""A sample's design: its documents, their chances of being drawn, and the rows it still needs.

A file with the column ``draw`` states its design. For any other file, the design is worked out by
post-stratification. book/reference/inference.md describes the rules, under "Samples that last".
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu, power_divergence

from cltq.inference import allocate, crossed
from cltq.study.samples._files import Draw, permanent_numbers, repeated
from cltq.study.samples._matching import Matched

# The significance levels of three tests of a file without draws.
_SORTED = 1e-3
_SHORTER = 1e-3
_UNEVEN = 1e-4
_FEWEST_EXPECTED = 5  # A stratum that expects fewer rows is too small to test, or to weigh.
_MOST_COLUMNS = 3  # A sample is post-stratified by so many columns over which it is uneven.
_ROUNDING = 1 - 1e-6  # Allows for the rounding of the stored rates.
_SMALLEST_SIZE = 0.5  # Light rows keep a fair chance, or a later export could hide added ones.


class Design(NamedTuple):
    """A sample of today's documents. Arrays have a value for each document."""

    # The chance of being in the sample, for those that are; 0 for the others. A document may be in
    # it though no file has it, such as one that came with a later export.
    rates: np.ndarray
    numbers: np.ndarray  # Uniform from 0 to 1. A larger sample takes the lowest that are left.
    seed: int | None  # That of the numbers, if they are permanent.


def _sizes(weights: np.ndarray | None, n: int) -> np.ndarray:
    """Return what each document's chance is proportional to, within its group."""
    if weights is None:
        return np.ones(n)
    return np.where(weights > 0, np.maximum(weights / weights.mean(), _SMALLEST_SIZE), 0)


def _lowest_by_group(values: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return, for each group, the lowest of its rows' values. A group without any gets NaN."""
    lowest = pd.Series(values).groupby(groups[rows]).min()
    return lowest.reindex(range(groups.max() + 1)).to_numpy()


def work_out_design(sheet: Matched, seed: int) -> Design:
    """Return the design of the files. `seed` is for those that have no permanent numbers."""
    keys = sheet.documents.texts.keys
    rates = np.zeros(len(keys))
    if not sheet.entries:
        return Design(rates, permanent_numbers(keys, sheet.prints, seed), seed)
    has_draws = any(entry.draw for entry in sheet.entries)
    entry_rates, is_reached = _by_depth(sheet) if has_draws else _by_order(sheet)
    is_placed = sheet.rows >= 0
    rates[sheet.rows[is_placed & is_reached]] = entry_rates[is_placed & is_reached]
    if sheet.seed is None:
        # The sample may have been drawn with this very seed, and the new numbers must be unrelated.
        return _converted(sheet, rates, seed + int(keys[rates > 0].sum() % 2**31))

    # The documents under their group's rate belong to the sample, whether or not a file has them.
    numbers = permanent_numbers(keys, sheet.prints, sheet.seed)
    groups = _listed_groups(sheet, sheet.rows[is_placed])
    group_rates = np.full(len(keys), entry_rates.min())  # Even if every old row is gone.
    if groups.any():
        group_rates = _lowest_by_group(entry_rates[is_placed], sheet.rows[is_placed], groups)[
            groups
        ]
    is_missing = numbers < _ROUNDING * group_rates
    is_missing[sheet.rows[is_placed]] = False

    # A repeated text's number comes from its whole row, and is new when any column has changed.
    # So the copies of a text are a stratum, which then lacks rows only if it has none at all.
    copies = _copies(keys, group_rates, rates > 0)
    if not sheet.prints_hold:
        in_empty_stratum = (copies > 0) & (np.bincount(copies, rates)[copies] == 0)
        is_missing[repeated(keys) & ~in_empty_stratum] = False
    rates[is_missing] = group_rates[is_missing]
    scaled = _post_stratified(rates, copies)
    of_the_rest = (copies == 0) & (rates > 0)
    if of_the_rest.any():  # The other documents keep their rates, and the copies' follow them.
        scaled *= rates[of_the_rest].sum() / scaled[of_the_rest].sum()
    return Design(scaled, numbers, sheet.seed)


def _by_depth(sheet: Matched) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's rate, cut to the depth that was checked; and whether it lies above that.

    A sheet is written in order of depth, which is a row's number over its rate. An entry that was
    not drawn with the sheet's seed stands for itself alone.
    """
    entries = sheet.entries
    draws = [e.draw if e.draw and e.draw.seed == sheet.seed else None for e in entries]
    numbers = pd.Series([draw.number if draw else np.nan for draw in draws])
    # Entries of one document share its highest rate. Those that are gone share nothing.
    document = np.where(sheet.rows < 0, -1 - np.arange(len(entries)), sheet.rows)
    rates = pd.Series([draw.rate if draw else np.nan for draw in draws])
    rates = rates.groupby(document).transform("max")
    is_filled = pd.Series([entry.written != "" for entry in entries])
    is_filled = is_filled.groupby(document).transform("any")

    # Each language may have been filled in to another depth. Its checker has reached its next
    # blank row, but nobody is known to have gone deeper than the deepest label of all.
    depth = (numbers / rates).clip(0, 1)
    filled_depth = depth.where(is_filled)
    languages = np.array([entry.language for entry in entries])
    last_filled = filled_depth.groupby(languages).transform("max")
    next_blank = depth.where(depth > last_filled).groupby(languages).transform("min")
    reach = np.fmin(next_blank.fillna(1), filled_depth.max())
    cut_rates = (rates * reach).groupby(document).transform("min").fillna(1)
    is_reached = is_filled | (depth < reach)
    return cut_rates.to_numpy(), is_reached.to_numpy()


def _by_order(sheet: Matched) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's rate up to a factor, and whether it counts, in files without draws.

    The blank rows at the end are taken for unreached, unless the file was sorted by something.
    """
    rates = np.nan_to_num([entry.rate for entry in sheet.entries], nan=1)
    is_trailing = np.array([entry.trailing for entry in sheet.entries])
    is_trailing &= ~np.isin(sheet.rows, sheet.rows[~is_trailing])
    if is_trailing.any():
        alphabetical = pd.Series([entry.text.casefold() for entry in sheet.entries]).rank()
        is_placed = sheet.rows >= 0
        columns = (column[sheet.rows] * is_placed for column in sheet.documents.checksums.values())
        for values in (alphabetical, sheet.rows, *columns):
            if mannwhitneyu(values[is_trailing], values[~is_trailing]).pvalue < _SORTED:
                return rates, np.ones_like(is_trailing)
    return rates, ~is_trailing


def _converted(sheet: Matched, rates: np.ndarray, seed: int) -> Design:
    """Work out the chances from the data, and give the sampled documents the lowest numbers."""
    documents = sheet.documents
    numbers = permanent_numbers(documents.texts.keys, sheet.prints, seed)
    rows = np.flatnonzero(rates)
    if not len(rows):
        return Design(rates, numbers, seed)
    usual_rate = len(rows) / documents.size
    if _was_shorter(sheet):  # Nothing tells the new rows, so the labels stand for themselves.
        return Design(np.where(rates, 1, (numbers < usual_rate) * usual_rate), numbers, seed)

    strata = _listed_groups(sheet, rows)
    # A label that was put on a random copy of its text says nothing of where the sample lies.
    is_guessed = repeated(documents.texts.keys) & sheet.guessed.any()
    sure_rows = rows if is_guessed[rows].all() else rows[~is_guessed[rows]]
    divisions = [np.where(is_guessed, 0, codes + 1) for codes in _divisions(sheet, sure_rows)]
    for _ in range(_MOST_COLUMNS):
        rates = _post_stratified(rates, strata)
        is_covered = np.bincount(strata, rates)[strata] > 0
        tests = [_evenness(rates[is_covered], codes[is_covered]) for codes in divisions]
        if min(tests) > _UNEVEN:
            break
        strata = crossed([strata, divisions[np.argmin(tests)]])
    rates = _post_stratified(rates, strata)

    sizes = _sizes(documents.weights, documents.size)
    thresholds = _lowest_by_group(rates[rows] / sizes[rows].clip(1e-9), rows, strata)[strata]
    # A stratum that has no row gets some now. Their answers are unknown.
    is_missing = np.isnan(thresholds) & (numbers < usual_rate)
    # The sampled documents get numbers under their rates, and the others are spread above them.
    # Such numbers follow from no seed, so the next export's design is worked out afresh.
    taken = np.nan_to_num(thresholds * sizes).clip(max=1)
    numbers = np.where(rates, rates * numbers, taken + (1 - taken) * numbers)
    return Design(np.where(is_missing, usual_rate, rates), numbers, None)


def _was_shorter(sheet: Matched) -> bool:
    """Say whether the old lines show a shorter export, though today's is in another order."""
    lines = np.unique([entry.row for entry in sheet.entries])
    old_part = lines.max() / sheet.documents.rows[-1]  # NaN, if a line is unknown.
    return not sheet.lines_hold and len(lines) * np.log(old_part) < np.log(_SHORTER)


def _listed_groups(sheet: Matched, rows: np.ndarray) -> np.ndarray:
    """Return the documents' groups by the columns that the files show, if each group has a row."""
    groups = np.zeros(sheet.documents.size, int)
    headings = frozenset.intersection(*(entry.headings for entry in sheet.entries))
    for name in sorted(headings & sheet.documents.checksums.keys()):
        finer = crossed([groups, sheet.documents.checksums[name]])
        if set(finer[rows]) == set(np.unique(finer)):
            groups = finer
    return groups


def _divisions(sheet: Matched, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each way to divide the documents over which a random sample would be spread evenly."""
    documents = sheet.documents
    columns = list(documents.checksums.values())
    orders = [np.arange(documents.size)]
    if documents.periods is not None:
        orders.append(pd.factorize(documents.periods, sort=True)[0])
        columns.append(documents.periods)
    if documents.weights is not None:
        columns.append(np.log2(_sizes(documents.weights, documents.size) + 1e-9).round())
    for order in orders:  # Before the sample's first row, among its rows, and after its last.
        yield np.digitize(order, [order[rows].min(), order[rows].max() + 1])
    for column in columns:
        codes, _ = pd.factorize(column)
        expected = np.bincount(codes) * len(rows) / documents.size
        yield np.where(expected[codes] < _FEWEST_EXPECTED, 0, codes + 1)


def _evenness(rates: np.ndarray, codes: np.ndarray) -> float:
    """Return the p-value of a G-test that the sample is spread over the codes as all are."""
    rows = np.flatnonzero(rates)
    sizes = np.bincount(codes)
    # In units of the rarest draw, so that unequal chances raise no false alarm.
    found = np.bincount(codes[rows], rates[rows].min() / rates[rows], len(sizes))[sizes > 0]
    expected = sizes[sizes > 0] / sizes.sum() * found.sum()
    return power_divergence(found, expected, lambda_=0).pvalue if len(found) > 1 else 1


def _copies(keys: np.ndarray, expected: np.ndarray, is_sampled: np.ndarray) -> np.ndarray:
    """Return a stratum for each common text, one for all other copies, and 0 for the rest."""

    def is_large(strata: np.ndarray) -> np.ndarray:
        n_rows = np.maximum(np.bincount(strata, expected), np.bincount(strata, is_sampled))
        return n_rows[strata] >= _FEWEST_EXPECTED

    texts, _ = pd.factorize(keys)
    strata = np.where(is_large(texts), texts + 2, 1) * repeated(keys)
    return np.where(is_large(strata), strata, 0)


def _post_stratified(rates: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Scale the rates, so that each stratum's rows stand for just as many documents as it has."""
    rows = np.flatnonzero(rates)
    sizes = np.bincount(strata)
    stood_for = np.bincount(strata[rows], 1 / rates[rows], len(sizes))
    return rates * stood_for[strata] / sizes[strata]


def draw(sheet: Matched, old: Design, n: int | None, groups: np.ndarray) -> dict[int, Draw]:
    """Return how each row of the new sample was drawn, in order of depth.

    It has every row of the `old` one, and at least `n` rows, with an equal part in each group.
    This is priority sampling. A document's priority is its number divided by its size, and it is
    drawn if that is below its group's threshold. Its rate is thus the threshold times its size.
    """
    sizes = _sizes(sheet.documents.weights, len(groups))
    numbers = old.numbers.copy()
    with np.errstate(divide="ignore"):
        priorities = numbers / sizes

    # A group's threshold is the lowest that its rows show. A new group gets the usual one.
    rows = np.flatnonzero((old.rates > 0) & (old.rates < 1) & (sizes > 0))
    thresholds = _ROUNDING * _lowest_by_group(old.rates[rows] / sizes[rows], rows, groups)
    thresholds = np.nan_to_num(thresholds, nan=np.nanmedian(thresholds) if len(rows) else 0)
    if n and n > np.count_nonzero(old.rates):
        thresholds = np.maximum(thresholds, allocate(n, groups, priorities)[1])
    # A group that is taken whole has an infinite threshold, which a size of 0 would make NaN.
    rates = np.maximum(thresholds[groups].clip(max=1e12) * sizes, old.rates).clip(max=1)

    # The rows go by number over rate, so that the first of them are a sample too.
    rows = np.flatnonzero((priorities < thresholds[groups]) | (old.rates > 0))
    depths = (numbers[rows] / rates[rows]).clip(max=1)
    rows = rows[np.argsort(depths)]
    if not old.rates.any() and (rates[rows] < 1).all():
        # The groups take turns, so that a larger sample begins with the same rows.
        rows, _ = allocate(len(rows), groups, priorities)
    numbers[rows] = np.sort(depths) * rates[rows]
    return {
        row: Draw(old.seed, rates[row], numbers[row], int(sheet.prints[row]), sheet.columns)
        for row in rows.tolist()
    }
