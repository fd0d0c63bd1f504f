"""Shares by group and period, estimated together so that no two figures contradict each other."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import chisquare

from cltq.inference._fill import matched, possible
from cltq.inference._intervals import Interval, bounded, deviations
from cltq.inference._prior import averaging, from_scores, with_labels
from cltq.inference._scores import FEW_DOCUMENTS
from cltq.inference._whole import Whole

_UNLIKELY_SPREAD = 1e-4
Key = tuple[Any, ...]
_Contrast = tuple[Key, list[int], list[int]]  # Its name, and the cells before and after.


class Cells:
    """A collection divided by groups and periods. Every table is a function of the same cells.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the luck of who wrote.

    Parameters
    ----------
    whole : Whole
    classes : sequence
    by : mapping, optional
        From a name to each document's group. All are crossed.
    periods : ndarray, optional
        Each document's period. They must sort in order of time.
    undated : optional
        The period that stands for no date, and is in no change.

    Attributes
    ----------
    total : tuple of ndarray
        The whole's shares and their ends. Only a share too near 0 or 1 to leave room for real
        differences between the cells is moved.

    Examples
    --------
    >>> from cltq.inference import Scores, Supplied
    >>> scores = Scores(np.eye(2)[[0, 1, 1, 1]], np.ones(4, bool), {}, 0)
    >>> cells = Cells(Whole(Supplied(), scores), ["no", "yes"], {"shop": np.array([*"aabb"])})
    >>> cells.shares(["shop"])["share"].round(2).tolist()
    [0.5, 0.5, 0.0, 1.0]
    """

    def __init__(
        self,
        whole: Whole,
        classes: Sequence[Any],
        by: Mapping[str, np.ndarray] | None = None,
        periods: np.ndarray | None = None,
        undated: Any = None,
    ):
        self.whole, self.classes, self.by = whole, list(classes), list(by or {})
        self._undated = undated
        columns = [
            *(by or {}).values(),
            np.zeros(len(whole.scores)) if periods is None else periods,
        ]
        codes, names = zip(*(pd.factorize(column, sort=True) for column in columns), strict=True)
        self._cell = cell = crossed(codes)
        self._names = [name.tolist() for name in names]
        self._codes = np.array(codes)[:, np.unique(cell, return_index=True)[1]]
        self._documents = np.bincount(cell)
        # A cell with no weight still needs a row.
        self._weights = np.bincount(cell, whole.weights) + 1e-12
        group = crossed([0 * self._codes[-1], *self._codes[:-1]])
        partitions = [(codes, False) for codes in self._codes[:-1]]
        partitions += [(group, False)] * (len(self.by) > 1)
        partitions += [(self._codes[-1], True)] * (periods is not None)
        partitions += [(np.arange(len(group)), True)] * (periods is not None and bool(self.by))
        values, self._luck, self._errors = from_scores(whole, cell, partitions)
        share, low, high = whole.interval
        if whole.checked is not None:
            values, self._errors = with_labels(whole, cell, values, self._errors)
            values += share - np.average(values, 0, self._weights)
        self._values = values
        fixed = whole.checked is not None or not whole.adjustment.linear
        self._shares, total = possible(values, self._weights, group, share, self._variance, fixed)
        moved = total - share
        self.total = total, *bounded(total, low + moved.clip(None, 0), high + moved.clip(0))

    def _variance(self, mixtures: sparse.csr_array, luck: bool = True) -> np.ndarray:
        variance = np.column_stack([errors.variance(mixtures) for errors in self._errors])
        return variance + luck * (mixtures.power(2) @ self._luck)

    def _turnout(self, means: sparse.csr_array) -> np.ndarray:
        """Return the variance of each mean that comes from which cells its writers fell in."""
        inverse = averaging(self._cell, self.whole.weights, len(self._weights)).power(2).sum(axis=1)
        parts, mean = means.power(2) @ sparse.diags_array(inverse), means @ self._values
        # As far as the cells differ by chance, their own luck and noise have counted it.
        chance = self._luck + np.column_stack([errors.noise for errors in self._errors])
        squares = parts @ (self._values**2 - chance) - 2 * mean * (parts @ self._values)
        return (squares + mean**2 * parts.sum(axis=1)[:, None]).clip(0)

    def _members(self, by: Sequence[str], per_period: bool) -> dict[Key, list[int]]:
        """Return the cells of each combination of these groups, and then of the period."""
        positions = [self.by.index(name) for name in by] + [len(self.by)] * per_period
        found: dict[Key, list[int]] = {}
        for cell, codes in enumerate(self._codes[positions].T.tolist()):
            found.setdefault(tuple(codes), []).append(cell)
        return {
            tuple(self._names[p][code] for p, code in zip(positions, codes, strict=True)): cells
            for codes, cells in sorted(found.items())
        }

    def _means(self, sets: list[list[int]]) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the matrix that averages each set of cells, and their shares."""
        cells = np.concatenate(sets)
        codes = np.repeat(np.arange(len(sets)), list(map(len, sets)))
        means = averaging(codes, self._weights[cells], len(sets))
        means = means @ sparse.eye_array(len(self._weights), format="csr")[cells]
        shares, whole = means @ self._shares, self.whole
        if not whole.adjustment.linear and whole.checked is None and np.ptp(whole.weights) == 0:
            for i, members in enumerate(sets):
                rows = np.flatnonzero(np.isin(self._cell, members) & whole.scores.readable)
                if len(rows):
                    shares[i] = whole.adjustment.shares(whole.scores, rows[None])[0]
        return means, shares

    def _table(
        self, keys: list[Key], columns: list[str], name: str, ends: Interval
    ) -> pd.DataFrame:
        rows = [
            (*key, label, *numbers)
            for key, *by_class in zip(keys, *ends, strict=True)
            for label, *numbers in zip(self.classes, *by_class, strict=True)
        ]
        return pd.DataFrame(rows, columns=[*columns, "class", name, "low", "high"])

    def shares(self, by: Sequence[str] = (), per_period: bool = False) -> pd.DataFrame:
        """Return ``by, period, class, documents, share, low, high``; ``by`` holds dictionaries."""
        members = self._members(by, per_period)
        means, share = self._means(list(members.values()))
        half = deviations(self.whole.confidence) * np.sqrt(self._variance(means, luck=False))
        values, skipped = means @ self._values, getattr(self.whole.checked, "skipped", 0)
        low, high = np.minimum(values, share) - half, np.maximum(values, share) + half
        ends = bounded(share, low * (1 - skipped), high + (1 - high) * skipped)
        keys = [
            (dict(zip(by, key, strict=False)), key[-1] if per_period else None, self._size(cells))
            for key, cells in members.items()
        ]
        table = self._table(keys, ["by", "period", "documents"], "share", (share, *ends))
        return table[["by", "period", "class", "documents", "share", "low", "high"]]

    def _size(self, cells: list[int]) -> int:
        return int(self._documents[cells].sum())

    def _contrasts(
        self, contrasts: list[_Contrast], columns: list[str], confidence: float | None
    ) -> pd.DataFrame:
        if not contrasts:
            return pd.DataFrame(columns=[*columns, "class", "change", "low", "high"])
        keys, befores, afters = map(list, zip(*contrasts, strict=True))
        (before, old), (after, new) = self._means(befores), self._means(afters)
        variance = self._variance(after - before) + self._turnout(before) + self._turnout(after)
        half = deviations(confidence or self.whole.confidence) * np.sqrt(variance)
        half += getattr(self.whole.checked, "skipped", 0)
        values = ((after - before) @ self._values).clip(-1, 1)
        ends = bounded(new - old, values - half, values + half, lowest=-1)
        return self._table(keys, columns, "change", (new - old, *ends))

    def _series(self, by: Sequence[str]) -> list[tuple[dict[str, Any], dict[Any, list[int]]]]:
        """Return each group with the cells of its periods, where any document can be read."""
        read = np.bincount(self._cell, self.whole.counts * self.whole.scores.readable)
        series: dict[Key, dict[Any, list[int]]] = {}
        for (*group, period), cells in self._members(by, True).items():
            if period != self._undated and read[cells].any():
                series.setdefault(tuple(group), {})[period] = cells
        return [(dict(zip(by, group, strict=True)), found) for group, found in series.items()]

    def changes(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return each step to the next period: ``by, before, after, class, change, low, high``."""
        contrasts = [
            ((group, before, after), periods[before], periods[after])
            for group, periods in self._series(by)
            for before, after in pairwise(periods)
        ]
        return self._contrasts(contrasts, ["by", "before", "after"], confidence)

    def trends(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return the change from the first period to the last, in the columns of `changes`.

        An end with under 50 documents takes in its neighbours, up to half of the periods.
        """

        def end(periods: dict[Any, list[int]], names: list[Any]) -> tuple[Any, list[int]]:
            sizes = np.cumsum([self._size(periods[name]) for name in names])
            taken = sorted(names[: min(int(np.sum(sizes < FEW_DOCUMENTS)) + 1, len(names) // 2)])
            name = taken[0] if len(taken) == 1 else f"{taken[0]} to {taken[-1]}"
            return name, [cell for name in taken for cell in periods[name]]

        contrasts: list[_Contrast] = []
        for group, periods in self._series(by):
            if len(periods) > 1:
                (first, before), (last, after) = (end(periods, [*periods][::s]) for s in (1, -1))
                contrasts.append(((group, first, last), before, after))
        return self._contrasts(contrasts, ["by", "before", "after"], confidence)

    def differences(self, by: str, confidence: float | None = None) -> pd.DataFrame:
        """Return how far each group lies above all the others: ``by, class, change, low, high``."""
        members, everything = self._members([by], False), set(range(len(self._weights)))
        contrasts = [
            (({by: group},), sorted(everything - set(cells)), cells)
            for (group,), cells in members.items()
            if len(members) > 1
        ]
        return self._contrasts(contrasts, ["by"], confidence)

    def probabilities(self) -> np.ndarray:
        """Return each document's class probabilities, whose mean in each cell is its share."""
        return matched(
            self.whole.probabilities, self._cell, self.whole.counts + 1e-12, self._shares
        )

    def small(self, by: Sequence[str] = (), per_period: bool = False) -> list[str]:
        """Return a note on the groups that have few readable documents, if there are any."""
        read = np.bincount(self._cell, self.whole.scores.readable)
        members = self._members(by, per_period).items()
        small = [
            " ".join(map(str, key)) for key, cells in members if read[cells].sum() < FEW_DOCUMENTS
        ]
        names = ", ".join(small[:8]) + (f" and {len(small) - 8:,} more" if len(small) > 8 else "")
        note = f"Small groups, with fewer than {FEW_DOCUMENTS} documents to go on: {names}."
        return [note] if small else []

    def doubts(self) -> list[str]:
        """Doubt checked documents that chance would not have spread so unevenly over the cells."""
        if (checked := self.whole.checked) is None:
            return []
        weights = 1 / checked.chances
        for name, codes in zip([*map(repr, self.by), "the periods"], self._codes, strict=True):
            sizes = np.bincount(codes, self._documents)
            found = np.bincount(codes[self._cell[checked.rows]], weights, len(sizes))
            # In units of the rarest draw, so that unequal chances raise no false alarm.
            expected = sizes / sizes.sum() * found.sum() / weights.max()
            pooled = np.where(expected < 5, 0, 1 + np.arange(len(sizes)))
            expected, found = (np.bincount(pooled, n) for n in (expected, found / weights.max()))
            if (some := expected > 0).sum() > 1 and (
                chisquare(found[some], expected[some]).pvalue < _UNLIKELY_SPREAD
            ):
                return [
                    f"The checked documents are not spread over {name} as a random sample would "
                    "be, so the shares may be biased. Draw one from all of this collection."
                ]
        return []


def crossed(codes: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of codes, in their order."""
    crossed = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        crossed = np.unique(crossed * (column.max() + 1) + column, return_inverse=True)[1]
    return crossed
