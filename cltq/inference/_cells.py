"""Shares by group and period, estimated together so that no two figures contradict each other.

book/reference/inference.md has the equations, under "Shares, changes and means".
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import chisquare

from cltq.inference._adjustment import Adjustment
from cltq.inference._checked import Checked
from cltq.inference._intervals import bounded, deviations, widened
from cltq.inference._layout import CellSet, Comparison, Layout, Timeline
from cltq.inference._posterior import ENOUGH_LABELS, Fit, fit_cells, matched
from cltq.inference._scores import FEW_DOCUMENTS, Scores
from cltq.inference._total import Total
from cltq.support.messages import some

_HELD = 0.005  # A share so near to 0 or 1 may have been cut off there.
_BORROWED_DOCUMENTS = 4  # For its sampling variance, a cell's share leans on the total's.
_UNLIKELY_SPREAD = 1e-4
_NAMES = ["kind", "by", "before", "after", "cells"]  # The fields of a `Comparison`.
_CHANGE = ["class", "change", "low", "high"]


class Cells:
    """A collection divided by groups and periods. Every table is a function of the same cells.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the documents being a sample of all that might have been written.

    `by` maps a name to each document's group, and all are crossed. `periods` has each document's,
    and must sort in order of time. The period `undated` stands for no date, and is in no change.
    The attribute `total` holds the collection's shares and their ends, and `overall` its `Total`.
    """

    def __init__(
        self,
        whole: Total,
        classes: Sequence[Any],
        by: Mapping[str, np.ndarray] | None = None,
        periods: np.ndarray | None = None,
        undated: Any = None,
    ):
        self.overall = whole
        self.total = whole.interval
        self.classes = list(classes)
        self.layout = Layout(whole, by or {}, periods, undated)
        self.by = self.layout.by
        self.dated = self.layout.dated

    @cached_property
    def fit(self) -> Fit:
        """The cells' shares and errors, which the total alone does not need.

        :meta private:
        """
        return fit_cells(self.overall, self.layout)

    @property
    def drifts(self) -> bool:
        """Whether checked labels show that the scorer errs otherwise in some periods."""
        return self.dated and self.fit.drifts

    def shares(self, by: Sequence[str] = (), per_period: bool = False) -> pd.DataFrame:
        """Return ``by, period, class, documents, share, low, high``; ``by`` holds dictionaries."""
        members = self.layout.members(by, per_period)
        sets = list(members.values())
        share, low, high = self.total
        if len(sets) > 1:
            means, share = self._means(sets)
            variance, of_slope = self._variances(means)
            half = deviations(self.overall.confidence) * np.sqrt(variance + of_slope)
            centre = means @ self.fit.centres
            # The interval reaches further on the side to which benchmarking moved the share,
            moved = share - means @ self.fit.smoothed
            low = centre - half + moved.clip(max=0)
            high = centre + half + moved.clip(min=0)
            # and stays within what the checked documents themselves allow.
            least = means @ self.fit.counted
            most = least + means @ self.fit.unchecked
            ends = widened(low.clip(least, most), high.clip(least, most), self._unseen(means))
            low, high = bounded(share, *ends)
        # A key has the groups of `by`, and then the period if that was asked for.
        rows = [
            (dict(zip(by, key, strict=False)), key[-1] if per_period else None) for key in members
        ]
        sizes = np.repeat([self.layout.documents[cells].sum() for cells in sets], len(self.classes))
        return self._table(rows, ["by", "period"], documents=sizes, share=share, low=low, high=high)

    def changes(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return each step to the next period: ``by, before, after, class, change, low, high``."""
        steps = [
            timeline.between("step", [before], [after])
            for timeline in self.layout.timelines(by)
            for before, after in pairwise(timeline.periods)
        ]
        return self.compare(steps, confidence)[["by", "before", "after", *_CHANGE]]

    def trends(self, by: Sequence[str] = (), confidence: float | None = None) -> pd.DataFrame:
        """Return the change from the first period to the last, in the columns of `changes`.

        An end with under 50 documents takes in its neighbours, up to half of the periods.
        """
        timelines = self.layout.timelines(by)
        trends = [self._trend(timeline) for timeline in timelines if len(timeline.periods) > 1]
        return self.compare(trends, confidence)[["by", "before", "after", *_CHANGE]]

    def _trend(self, timeline: Timeline) -> Comparison:
        names = list(timeline.periods)
        sizes = [self.layout.documents[cells].sum() for cells in timeline.periods.values()]
        first = names[: _periods_in_end(sizes)]
        last = names[-_periods_in_end(sizes[::-1]) :]
        return timeline.between("trend", first, last)

    def differences(self, by: str, confidence: float | None = None) -> pd.DataFrame:
        """Return how far each group lies above all the others: ``by, class, change, low, high``."""
        return self.compare(self.layout.against_the_rest(by), confidence)[["by", *_CHANGE]]

    def compare(self, comparisons: list[Comparison], confidence: float | None) -> pd.DataFrame:
        """Return each comparison's change, and its `old` and `new` shares.

        Its `strength` is above 1 where the change is beyond chance.

        :meta private:
        """
        if not comparisons:
            return pd.DataFrame(columns=[*_NAMES, *_CHANGE, "old", "new", "strength"])
        befores, afters = zip(*(comparison.cells for comparison in comparisons), strict=True)
        before, old = self._means(befores)
        after, new = self._means(afters)
        contrast = after - before
        centre = (contrast @ self.fit.centres).clip(-1, 1)
        variance, of_slope = self._variances(contrast)
        variance += contrast.power(2) @ self._sampling
        variance += self._composition(before) + self._composition(after)

        z = deviations(confidence or self.overall.confidence)
        unseen = self._unseen(after)
        half = z * np.sqrt(variance + of_slope) + unseen
        if self.overall.uncorrected:  # Errors in predictions flatten a change by an unknown factor.
            half += np.inf
        # A wrong slope stretches a change, but cannot turn it round. So where one is beyond the
        # other errors, the interval keeps at least half of the excess.
        by_chance = z * np.sqrt(variance) + unseen + 1e-9
        low = np.maximum(centre - half, np.where(centre > by_chance, (centre - by_chance) / 2, -1))
        high = np.minimum(centre + half, np.where(centre < -by_chance, (centre + by_chance) / 2, 1))

        # Shares that are both held at 0 or 1 may hide a change that the scores show clearly.
        held = (np.maximum(old, new) < _HELD) | (np.minimum(old, new) > 1 - _HELD)
        change = np.where(held & (abs(centre) > by_chance), centre, new - old)
        low, high = bounded(change, low, high, lowest=-1)
        return self._table(
            comparisons,
            _NAMES,
            change=change,
            low=low,
            high=high,
            old=old,
            new=new,
            strength=np.sign(change) * centre / by_chance,
        )

    def _means(self, sets: Sequence[CellSet]) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the matrix that averages each set of cells, and their shares."""
        means = self.layout.means(sets)
        shares = (means @ self.fit.shares).clip(0, 1)
        total = self.overall
        # A quantifier that is no mean of values takes each set by itself, but it takes no weights.
        if not (total.adjustment.linear or total.checked or np.ptp(total.weights)):
            for i, cells in enumerate(sets):
                rows = np.flatnonzero(self.documents_in(cells) & total.scores.readable)
                if len(rows):
                    shares[i] = total.adjustment.shares(total.scores, rows[None])
        return means, shares

    def _variances(self, mixtures: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's variance in each class: without the slope's, and the slope's."""
        variance = [errors.variance(mixtures) for errors in self.fit.errors]
        of_slope = [((mixtures @ errors.slope) ** 2).sum(axis=1) for errors in self.fit.errors]
        return np.transpose(variance), np.transpose(of_slope)

    @cached_property
    def _sampling(self) -> np.ndarray:
        """Each cell's variance as a sample of all that might have been written."""
        shares = self.fit.shares if self.overall.checked else self.fit.smoothed.clip(0, 1)
        # Where a few heavy documents make a cell look pure, its variance is not near 0.
        borrowed = _BORROWED_DOCUMENTS * self.layout.one_over_n
        shares = (shares + borrowed * self.overall.share) / (1 + borrowed)
        return shares * (1 - shares) * self.layout.one_over_n

    def _composition(self, means: sparse.csr_array) -> np.ndarray:
        """Return the variance of each mean that comes from how many documents fell in which cell.

        It is the sum of a²(centre − mean)² / n over the cells, with the square multiplied out.
        """
        centres = self.fit.centres
        mean = means @ centres
        parts = means.power(2) @ sparse.diags_array(self.layout.one_over_n.ravel())
        # As far as the cells differ by chance, their own variances have counted it.
        by_chance = self._sampling + np.transpose([errors.own for errors in self.fit.errors])
        squares = parts @ (centres**2 - by_chance) - 2 * mean * (parts @ centres)
        return (squares + mean**2 * parts.sum(axis=1)[:, None]).clip(0)

    def _unseen(self, means: sparse.csr_array) -> np.ndarray:
        """Return the part of each set that the labels cannot speak for."""
        checked = self.overall.checked
        unseen = min(checked.skipped + checked.unplaced, 1) if checked else 0
        return unseen * (means @ (self.fit.unchecked > 0))

    def _table(self, rows: Sequence[tuple], names: list[str], **figures: Any) -> pd.DataFrame:
        """Repeat each row for each class, and add figures of the shape (rows, classes)."""
        rows = [(*row, name) for row in rows for name in self.classes]
        table = pd.DataFrame(rows, columns=[*names, "class"])
        return table.assign(**{name: np.ravel(values) for name, values in figures.items()})

    def documents_in(self, cells: list[int]) -> np.ndarray:
        """Mark the documents in one side of a finding."""
        return np.isin(self.layout.cell, cells)

    def probabilities(self) -> np.ndarray:
        """Return each document's class probabilities, whose mean in each cell is its share."""
        return matched(self.overall, self.layout.cell, self.fit.shares)

    def _with_labels(self, fewest: int, most: int) -> str:
        """Name the groups that have so many checked labels."""
        names = [
            name
            for by in self.by
            for (name,), cells in self.layout.members([by]).items()
            if fewest <= self.layout.labels[cells].sum() <= most
        ]
        return some(names, 8)

    def borrowing(self) -> list[str]:
        """Return a note on the groups that have some checked labels, but too few to stand alone."""
        names = self._with_labels(1, ENOUGH_LABELS - 1)
        note = (
            f"With under {ENOUGH_LABELS} checked labels, these groups' ranges borrow from others'"
        )
        return [f"{note}: {names}."] if names else []

    def small(self, by: Sequence[str] = (), per_period: bool = False) -> list[str]:
        """Return a note on the groups that have few readable documents, if there are any."""
        read = np.bincount(self.layout.cell, self.overall.scores.readable)
        small = [
            " ".join(map(str, key))
            for key, cells in self.layout.members(by, per_period).items()
            if read[cells].sum() < FEW_DOCUMENTS
        ]
        names = some(small, 8)
        note = f"Small groups, with fewer than {FEW_DOCUMENTS} documents to go on: {names}."
        return [note] if names else []

    def warnings(self) -> list[str]:
        """Return the warnings that the checked labels raise about the groups and periods."""
        checked = self.overall.checked
        if not checked:
            return []
        warnings = []
        columns = [*map(repr, self.by), "the periods"]
        for column, codes in zip(columns, self.layout.codes, strict=True):
            if not checked.skipped and _unevenly_spread(checked, codes[self.layout.cell]):
                warnings.append(
                    f"The checked documents are not spread over {column} as a random sample would "
                    "be, so the shares may be biased. Draw one from all of this collection."
                )
                break
        if names := self._with_labels(0, 0):
            warnings.append(
                f"These groups are unchecked: {names}. Their ranges assume that the model reads "
                "them about as well as the others."
            )
        if self.drifts:
            warnings.append(
                "The checked labels show drift: the model errs otherwise in some periods than in "
                "others. So changes rest on each period's own labels, and their ranges are wide."
            )
        return warnings


def _periods_in_end(sizes: list[int]) -> int:
    """Return how many of the first periods it takes to have documents enough, up to half."""
    too_few = np.cumsum(sizes) < FEW_DOCUMENTS
    return min(too_few.sum() + 1, len(sizes) // 2)


def _unevenly_spread(checked: Checked, groups: np.ndarray) -> bool:
    """Say whether chance would hardly have spread a sample so over the documents' groups."""
    sizes = np.bincount(groups)
    # In units of the rarest draw, so that unequal chances raise no false alarm.
    found = np.bincount(groups[checked.rows], checked.chances.min() / checked.chances, len(sizes))
    expected = sizes / sizes.sum() * found.sum()
    # Pearson's test needs 5 expected documents in a bin, so the groups with fewer share one.
    _, bins = np.unique(np.where(expected < 5, -1, range(len(sizes))), return_inverse=True)
    test = chisquare(np.bincount(bins, found), np.bincount(bins, expected))
    return bins.max() > 0 and test.pvalue < _UNLIKELY_SPREAD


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
    total = Total(adjustment, scores, confidence, weights, checked)
    return Cells(total, classes, by, periods, undated)
