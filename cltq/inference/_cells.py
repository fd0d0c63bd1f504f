"""Shares by group and period, estimated together so that no two figures contradict each other.

book/reference/inference.md has the equations.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cltq.inference._adjustment import FEW_DOCUMENTS, Adjustment, Scores
from cltq.inference._checked import Checked
from cltq.inference._intervals import Ends, bounded, deviations
from cltq.inference._layout import CellSet, Comparison, Layout, Timeline
from cltq.inference._posterior import Fit, fit_cells, matched
from cltq.inference._total import Total
from cltq.support.messages import some

_HELD = 0.005  # A share so near to 0 or 1 may have been cut off there.
_BORROWED_DOCUMENTS = 4  # For its sampling variance, a cell's share leans on the total's.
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
        total: Total,
        classes: Sequence[Any],
        by: Mapping[str, np.ndarray] | None = None,
        periods: np.ndarray | None = None,
        undated: Any = None,
    ):
        self.overall = total
        self.total = total.interval
        self.classes = list(classes)
        self.layout = Layout(total, by or {}, periods, undated)
        self.by = self.layout.by
        self.dated = self.layout.dated

    @cached_property
    def fit(self) -> Fit:
        """The cells' shares and errors, which the total alone does not need.

        :meta private:
        """
        return fit_cells(self.overall, self.layout)

    def shares(self, by: Sequence[str] = (), per_period: bool = False) -> pd.DataFrame:
        """Return ``by, period, class, documents, share, low, high``; ``by`` holds dictionaries."""
        members = self.layout.members(by, per_period)
        sets = list(members.values())
        share, low, high = self.total
        if len(sets) > 1:
            means, share = self._means(sets)
            low, high = self.overall.nested(bounded(share, *self._ends(sets, means, share)))
        # A key has the groups of `by`, and then the period if that was asked for.
        rows = [
            (dict(zip(by, key, strict=False)), key[-1] if per_period else None) for key in members
        ]
        sizes = np.repeat([self.layout.documents[cells].sum() for cells in sets], len(self.classes))
        return self._table(rows, ["by", "period"], documents=sizes, share=share, low=low, high=high)

    def _ends(self, sets: Sequence[CellSet], means: sparse.csr_array, share: np.ndarray) -> Ends:
        """Return intervals for sets of cells, from their checked labels or else from the scores."""
        confidence = self.overall.confidence
        if direct := self.overall.direct:
            lowest, highest = direct.bounds(self.layout.domains(sets, direct), confidence)
            return lowest.low, highest.high
        variance, of_slope = self._variances(means)
        half = deviations(confidence) * np.sqrt(variance + of_slope)
        centre = means @ self.fit.synthetic
        # The interval reaches further on the side to which benchmarking moved the share.
        return np.minimum(centre, share) - half, np.maximum(centre, share) + half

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

        `by_scores` and `by_labels` are above 1 where those show the change beyond chance.

        :meta private:
        """
        if not comparisons:
            return pd.DataFrame(columns=[*_NAMES, *_CHANGE, "old", "new", "by_scores", "by_labels"])
        befores, afters = zip(*(comparison.cells for comparison in comparisons), strict=True)
        before, old = self._means(befores)
        after, new = self._means(afters)
        contrast = after - before
        centre = (contrast @ self.fit.synthetic).clip(-1, 1)
        variance, of_slope = self._variances(contrast)
        sampling = contrast.power(2) @ self._sampling
        sampling += self._composition(before) + self._composition(after)
        variance += np.maximum(sampling, self._pooled(before, after, old, new))

        confidence = confidence or self.overall.confidence
        z = deviations(confidence)
        half = z * np.sqrt(variance + of_slope)
        if self.overall.uncorrected:  # Errors in predictions flatten a change by an unknown factor.
            half += np.inf
        # A wrong slope stretches a change, but cannot turn it round. So where one is beyond the
        # other errors, the interval keeps at least half of the excess.
        by_chance = z * np.sqrt(variance) + 1e-9
        low = np.maximum(centre - half, np.where(centre > by_chance, (centre - by_chance) / 2, -1))
        high = np.minimum(centre + half, np.where(centre < -by_chance, (centre + by_chance) / 2, 1))

        # Shares that are both held at 0 or 1 may hide a change that the scores show clearly.
        held = (np.maximum(old, new) < _HELD) | (np.minimum(old, new) > 1 - _HELD)
        change = np.where(held & (abs(centre) > by_chance), centre, new - old)
        by_labels = np.zeros_like(change)
        if direct := self.overall.direct:  # Then the interval does not trust the scores.
            earlier = self.layout.domains(befores, direct)
            later = self.layout.domains(afters, direct)
            low, high = direct.difference(earlier, later, confidence)
            by_labels = np.sign(change) * (high + low) / (high - low)
        low, high = bounded(change, low, high, lowest=-1)
        return self._table(
            comparisons,
            _NAMES,
            change=change,
            low=low,
            high=high,
            old=old,
            new=new,
            by_scores=np.sign(change) * centre / by_chance,
            by_labels=by_labels,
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
        """Return each row's variance in each class, with the slope's part apart from the rest."""
        variance = [errors.variance(mixtures) for errors in self.fit.errors]
        of_slope = [((mixtures @ errors.slope) ** 2).sum(axis=1) for errors in self.fit.errors]
        return np.transpose(variance), np.transpose(of_slope)

    @cached_property
    def _sampling(self) -> np.ndarray:
        """Each cell's variance as a sample of all that might have been written."""
        shares = self.fit.synthetic.clip(0, 1)
        # Where a few heavy documents make a cell look pure, its variance is not near 0.
        borrowed = _BORROWED_DOCUMENTS * self.layout.one_over_n
        shares = (shares + borrowed * self.overall.share) / (1 + borrowed)
        return shares * (1 - shares) * self.layout.one_over_n

    def _pooled(self, before: Any, after: Any, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Return a difference's sampling variance if both sides have one share, as a score test.

        Without pooling, a small side that happens to lack a rare class would have no variance.
        """
        of_old, of_new = (side.power(2) @ self.layout.one_over_n for side in (before, after))
        share = (old * of_new + new * of_old) / (of_old + of_new + 1e-300)
        return share * (1 - share) * (of_old + of_new)

    def _composition(self, means: sparse.csr_array) -> np.ndarray:
        """Return the variance of each mean that comes from how many documents fell in which cell.

        It is the sum of a²(centre − mean)² / n over the cells, with the square multiplied out.
        """
        centres = self.fit.synthetic
        mean = means @ centres
        parts = means.power(2) @ sparse.diags_array(self.layout.one_over_n.ravel())
        # As far as the cells differ by chance, their own variances have counted it.
        by_chance = self._sampling + np.transpose([errors.own for errors in self.fit.errors])
        squares = parts @ (centres**2 - by_chance) - 2 * mean * (parts @ centres)
        return (squares + mean**2 * parts.sum(axis=1)[:, None]).clip(0)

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
        return self.overall.nested(matched(self.overall, self.layout.cell, self.fit.shares))

    def small(self, by: Sequence[str] = (), per_period: bool = False) -> list[str]:
        """Return a note on the groups that have few readable documents, if there are any."""
        read = np.bincount(self.layout.cell, self.overall.scores.readable)
        small = [
            " ".join(map(str, key))
            for key, cells in self.layout.members(by, per_period).items()
            if read[cells].sum() < FEW_DOCUMENTS
        ]
        names = some(small, 8)
        note = f"These groups have fewer than {FEW_DOCUMENTS} readable documents: {names}."
        return [note] if names else []

    def labels_in_cells(self) -> np.ndarray:
        """Return how many checked documents with an answer each cell has.

        :meta private:
        """
        checked = self.overall.checked
        known = self.layout.cell[checked.rows[checked.unknown < 1]] if checked else np.zeros(0, int)
        return np.bincount(known, minlength=len(self.layout.weights))

    def unchecked(self) -> list[str]:
        """Return a note on the groups and periods that lack labels, where others have some."""
        if not self.overall.checked:
            return []
        labels = self.labels_in_cells()
        divisions = [self.layout.members([by]) for by in self.by]
        divisions.append(self.layout.members([], per_period=True))
        names = [
            name
            for members in divisions
            for (name,), cells in members.items()
            if not labels[cells].any()
        ]
        note = f"These have no checked document, so their range is 0% to 100%: {some(names, 8)}."
        return [note] if names else []


def _periods_in_end(sizes: list[int]) -> int:
    """Return how many of the first periods it takes to have documents enough, up to half."""
    too_few = np.cumsum(sizes) < FEW_DOCUMENTS
    return min(too_few.sum() + 1, len(sizes) // 2)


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
