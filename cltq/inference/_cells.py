"""Shares by group and period, estimated together so that no two figures contradict each other."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cltq.inference._adjustment import Adjustment
from cltq.inference._checked import Checked, unevenly_spread
from cltq.inference._intervals import bounded, deviations
from cltq.inference._posterior import ENOUGH_LABELS, Fit, fit_cells, matched
from cltq.inference._prior import Layout, averaging
from cltq.inference._scores import FEW_DOCUMENTS, Scores
from cltq.inference._total import Total
from cltq.support.messages import some

Key = tuple[Any, ...]
Pair = tuple[Key, list[int], list[int]]  # Its name, and the cells before and after.
_HELD = 0.005
_CHANGE = ["class", "change", "low", "high"]


class Cells:
    """A collection divided by groups and periods. Every table is a function of the same cells.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the documents being a sample of all that might have been written.

    `by` maps a name to each document's group, and all are crossed. `periods` has each document's,
    and must sort in order of time. The period `undated` stands for no date, and is in no change.
    The attribute `total` holds the whole's shares and their ends.
    """

    def __init__(
        self,
        whole: Total,
        classes: Sequence[Any],
        by: Mapping[str, np.ndarray] | None = None,
        periods: np.ndarray | None = None,
        undated: Any = None,
    ):
        self.overall, self.classes, self.by = whole, list(classes), list(by or {})
        self.total, self.dated, self._undated = whole.interval, periods is not None, undated
        n = len(whole.scores)
        columns = [*(by or {}).values(), np.zeros(n) if periods is None else periods]
        codes, names = zip(*(pd.factorize(column, sort=True) for column in columns), strict=True)
        self._cell, self._names = crossed(codes), [name.tolist() for name in names]
        self._codes = np.array(codes)[:, np.unique(self._cell, return_index=True)[1]]
        self._group = crossed([0 * self._codes[-1], *self._codes[:-1]])
        self._documents = np.bincount(self._cell)
        self._weights = np.bincount(self._cell, whole.weights) + 1e-12  # A cell may have none.
        self._one_over_n = np.bincount(self._cell, whole.weights**2) / self._weights**2
        checked = [] if whole.checked is None else self._cell[whole.checked.rows]
        self._labels = np.bincount(checked, minlength=len(self._weights))

    @cached_property
    def _fit(self) -> Fit:
        groupings = [*self._codes[:-1], *[self._group] * (len(self.by) > 1)]
        period = self._codes[-1] if self.dated else None
        layout = Layout(
            self._cell,
            groupings,
            self._group,
            period,
            self._weights,
            self._one_over_n,
            self._labels,
        )
        return fit_cells(self.overall, layout)

    @property
    def drifts(self) -> bool:
        """Whether checked labels show that the scorer errs otherwise in some periods."""
        return self.dated and self.overall.checked is not None and self._fit.drifts

    def _members(self, by: Sequence[str], per_period: bool = False) -> dict[Key, list[int]]:
        """Return the cells of each combination of these groups, and then of the period."""
        positions = [self.by.index(name) for name in by] + [len(self.by)] * per_period
        found: dict[Key, list[int]] = {}
        for codes, cell in sorted((c, i) for i, c in enumerate(self._codes[positions].T.tolist())):
            key = tuple(self._names[p][code] for p, code in zip(positions, codes, strict=True))
            found.setdefault(key, []).append(cell)
        return found

    def _means(self, sets: Sequence[list[int]]) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the matrix that averages each set of cells, and their shares."""
        cells = np.concatenate(sets)
        means = averaging(np.repeat(range(len(sets)), list(map(len, sets))), self._weights[cells])
        means = means @ sparse.eye_array(len(self._weights), format="csr")[cells]
        shares = (means @ self._fit.shares).clip(0, 1)
        whole = self.overall
        if not whole.adjustment.linear and whole.checked is None and np.ptp(whole.weights) == 0:
            for i, members in enumerate(sets):
                rows = np.flatnonzero(self.documents_in(members) & whole.scores.readable)
                if len(rows):
                    shares[i] = whole.adjustment.shares(whole.scores, rows[None])[0]
        return means, shares

    def _variances(self, mixtures: sparse.csr_array) -> np.ndarray:
        """Return each row's variance in each class: without the slope's, and the slope's."""
        both = [
            (e.variance(mixtures), ((mixtures @ e.slope) ** 2).sum(axis=1))
            for e in self._fit.errors
        ]
        return np.transpose(both, (1, 2, 0))

    def _unseen(self, means: sparse.csr_array) -> np.ndarray:
        """Return the part of each set that the labels cannot speak for."""
        checked = self.overall.checked
        unseen = 0 if checked is None else min(checked.skipped + checked.unplaced, 1)
        return unseen * (means @ (self._fit.unchecked > 0))[:, None]

    def _table(self, keys: Sequence[Key], names: list[str], **figures: np.ndarray) -> pd.DataFrame:
        rows = [(*key, k) for key in keys for k in self.classes]
        table = pd.DataFrame(rows, columns=[*names, "class"])
        return table.assign(**{name: np.ravel(values) for name, values in figures.items()})

    def shares(self, by: Sequence[str] = (), per_period: bool = False) -> pd.DataFrame:
        """Return ``by, period, class, documents, share, low, high``; ``by`` holds dictionaries."""
        members = self._members(by, per_period)
        share, low, high = self.total
        if len(members) > 1:
            means, share = self._means(list(members.values()))
            half = deviations(self.overall.confidence) * np.sqrt(self._variances(means).sum(axis=0))
            values, unseen = means @ self._fit.values, self._unseen(means)
            moved = share - means @ self._fit.smoothed  # By benchmarking.
            least = means @ self._fit.counted
            most = least + (means @ self._fit.unchecked)[:, None]
            low = (values + moved.clip(None, 0) - half).clip(least, most)
            high = (values + moved.clip(0) + half).clip(least, most)
            low, high = bounded(share, low * (1 - unseen), high + (1 - high) * unseen)
        keys = [(dict(zip(by, k, strict=False)), k[-1] if per_period else None) for k in members]
        sizes = np.repeat([self._documents[c].sum() for c in members.values()], len(self.classes))
        return self._table(keys, ["by", "period"], documents=sizes, share=share, low=low, high=high)

    def _turnout(self, means: sparse.csr_array) -> np.ndarray:
        """Return the variance of each mean that comes from which cells its writers fell in."""
        values = self._fit.values
        parts, mean = means.power(2) @ sparse.diags_array(self._one_over_n), means @ values
        # As far as the cells differ by chance, their own variances have counted it.
        chance = self._fit.sampling + np.column_stack([errors.own for errors in self._fit.errors])
        squares = parts @ (values**2 - chance) - 2 * mean * (parts @ values)
        return (squares + mean**2 * parts.sum(axis=1)[:, None]).clip(0)

    def _compared(self, pairs: list[Pair], names: list[str], confidence: float) -> pd.DataFrame:
        """Return each pair's shares and change, with `strength` in units of its half-width."""
        if not pairs:
            return pd.DataFrame(columns=[*names, *_CHANGE, "old", "new", "strength"])
        keys, befores, afters = zip(*pairs, strict=True)
        (before, old), (after, new) = self._means(befores), self._means(afters)
        difference, z = after - before, deviations(confidence)
        error, slope = self._variances(difference)
        sampling = difference.power(2) @ self._fit.sampling
        variance = error + sampling + self._turnout(before) + self._turnout(after)
        value, unseen = (difference @ self._fit.values).clip(-1, 1), self._unseen(after)
        chance = z * np.sqrt(variance) + unseen + 1e-9
        half = z * np.sqrt(variance + slope) + unseen
        if (
            self.overall.uncorrected
        ):  # Errors in predictions flatten a change, by who knows how much.
            half = half + 2
        # A wrong slope cannot turn a change round.
        low, high = value - half, value + half
        low = np.where(value > chance, np.maximum(low, (value - chance) / 2), low)
        high = np.where(-value > chance, np.minimum(high, (value + chance) / 2), high)
        # Shares that are both held at 0 or 1 may hide a change that the scores show clearly.
        held = (np.maximum(old, new) < _HELD) | (np.minimum(old, new) > 1 - _HELD)
        change = np.where(held & (np.abs(value) > chance), value, new - old)
        low, high = bounded(change, low, high, lowest=-1)
        table = self._table(keys, names, change=change, low=low, high=high, old=old, new=new)
        return table.assign(strength=np.ravel(np.sign(change) * value / chance))

    def _changes(self, pairs: list[Pair], names: list[str], level: float | None) -> pd.DataFrame:
        return self._compared(pairs, names, level or self.overall.confidence)[[*names, *_CHANGE]]

    def _series(self, by: Sequence[str]) -> list[tuple[dict[str, Any], dict[Any, list[int]]]]:
        """Return each group with the cells of its periods, where any document can be read."""
        read = np.bincount(self._cell, self.overall.cell_counts * self.overall.scores.readable)
        series: dict[Key, dict[Any, list[int]]] = {}
        for (*group, period), cells in self._members(by, True).items():
            if period != self._undated and read[cells].any():
                series.setdefault(tuple(group), {})[period] = cells
        return [(dict(zip(by, group, strict=True)), found) for group, found in series.items()]

    def changes(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return each step to the next period: ``by, before, after, class, change, low, high``."""
        pairs = [
            between(group, periods, [before], [after])
            for group, periods in self._series(by)
            for before, after in pairwise(periods)
        ]
        return self._changes(pairs, ["by", "before", "after"], confidence)

    def trends(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return the change from the first period to the last, in the columns of `changes`.

        An end with under 50 documents takes in its neighbours, up to half of the periods.
        """

        def end(periods: dict[Any, list[int]], names: list[Any]) -> list[Any]:
            sizes = np.cumsum([self._documents[periods[name]].sum() for name in names])
            return sorted(names[: min(int(np.sum(sizes < FEW_DOCUMENTS)) + 1, len(names) // 2)])

        pairs = [
            between(group, periods, end(periods, [*periods]), end(periods, [*periods][::-1]))
            for group, periods in self._series(by)
            if len(periods) > 1
        ]
        return self._changes(pairs, ["by", "before", "after"], confidence)

    def _against_the_rest(self, by: str) -> list[Pair]:
        everything = np.arange(len(self._weights))
        pairs: list[Pair] = []
        for (group,), cells in self._members([by]).items():
            pairs.append((({by: group},), np.delete(everything, cells).tolist(), cells))
        return pairs if len(pairs) > 1 else []

    def differences(self, by: str, confidence: float | None = None) -> pd.DataFrame:
        """Return how far each group lies above all the others: ``by, class, change, low, high``."""
        return self._changes(self._against_the_rest(by), ["by"], confidence)

    def documents_in(self, cells: list[int]) -> np.ndarray:
        """Mark the documents in one side of a finding."""
        return np.isin(self._cell, cells)

    def probabilities(self) -> np.ndarray:
        """Return each document's class probabilities, whose mean in each cell is its share."""
        return matched(self.overall, self._cell, self._fit.shares)

    def _with_labels(self, few: range) -> str:
        """Name the groups whose number of checked labels is one of `few`."""
        groups = (group for by in self.by for group in self._members([by]).items())
        return some((name for (name,), cells in groups if self._labels[cells].sum() in few), 8)

    def borrowing(self) -> list[str]:
        """Return a note on the groups that have some checked labels, but too few to stand alone."""
        names = self._with_labels(range(1, ENOUGH_LABELS))
        note = (
            f"With under {ENOUGH_LABELS} checked labels, these groups' ranges borrow from others'"
        )
        return [f"{note}: {names}."] if names else []

    def small(self, by: Sequence[str] = (), per_period: bool = False) -> list[str]:
        """Return a note on the groups that have few readable documents, if there are any."""
        read = np.bincount(self._cell, self.overall.scores.readable)
        groups = self._members(by, per_period).items()
        small = (key for key, cells in groups if read[cells].sum() < FEW_DOCUMENTS)
        names = some((" ".join(map(str, key)) for key in small), 8)
        note = f"Small groups, with fewer than {FEW_DOCUMENTS} documents to go on: {names}."
        return [note] if names else []

    def warnings(self) -> list[str]:
        """Return what the checked labels give reason to doubt in the groups and periods."""
        if (checked := self.overall.checked) is None:
            return []
        doubts = [
            f"The checked documents are not spread over {name} as a random sample would be, so "
            "the shares may be biased. Draw one from all of this collection."
            for name, codes in zip([*map(repr, self.by), "the periods"], self._codes, strict=True)
            if not checked.skipped and unevenly_spread(checked, codes[self._cell])
        ][:1]
        if names := self._with_labels(range(1)):
            doubts.append(
                f"These groups are unchecked: {names}. Their ranges assume that the model reads "
                "them about as well as the others."
            )
        if self.drifts:
            doubts.append(
                "The checked labels show drift: the model errs otherwise in some periods than in "
                "others. So changes rest on each period's own labels, and their ranges are wide."
            )
        return doubts


def between(
    group: dict[str, Any], periods: dict[Any, list[int]], before: list[Any], after: list[Any]
) -> Pair:
    """Return the comparison of two spans of a group's periods."""
    names = [span[0] if len(span) == 1 else f"{span[0]} to {span[-1]}" for span in (before, after)]
    old, new = ([cell for name in span for cell in periods[name]] for span in (before, after))
    return (group, *names), old, new


def crossed(codes: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of codes, in their order."""
    return pd.Series(codes[0]).groupby(list(codes)).ngroup().to_numpy()


def infer(
    adjustment: Adjustment,
    scores: Scores,
    classes: Sequence[Any],
    *,
    confidence: float = 0.95,
    weights: np.ndarray | None = None,
    checked: Checked | None = None,
    by: Mapping[str, np.ndarray] | None = None,
    periods: np.ndarray | None = None,
    undated: Any = None,
) -> Cells:
    """Estimate a collection. Every figure that cltq gives is read from this one result.

    `Total` and `Cells` are its two stages, and describe the parameters.

    Examples
    --------
    >>> from cltq.inference import Supplied
    >>> scores = Scores(np.eye(2)[[0, 1, 1, 1]], np.ones(4, bool), {}, 0)
    >>> cells = infer(Supplied(), scores, ["no", "yes"], by={"shop": np.array([*"aabb"])})
    >>> cells.shares(["shop"])["share"].round(2).tolist()
    [0.5, 0.5, 0.0, 1.0]
    """
    whole = Total(adjustment, scores, confidence, weights, checked)
    return Cells(whole, classes, by, periods, undated)
