"""How documents fall into cells, and cells into groups, periods and the sets that are compared."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cltq.inference._direct import DirectEstimator, Domains
from cltq.inference._intervals import averaging, inverse_size
from cltq.inference._total import Total

CellSet = list[int]


def crossed(codes: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of codes, in their order."""
    return pd.Series(codes[0]).groupby(list(codes)).ngroup().to_numpy()


class Comparison(NamedTuple):
    """Two sets of cells whose shares are compared, with the names that a table gives them."""

    kind: str  # "step", "trend", "peak" or "difference".
    by: dict[str, Any]  # The group, which is empty for the total.
    before: Any
    after: Any
    cells: tuple[CellSet, CellSet]  # Before and after.


class Timeline(NamedTuple):
    """One group's cells, period by period."""

    by: dict[str, Any]
    periods: dict[Any, CellSet]

    def between(self, kind: str, before: list[Any], after: list[Any]) -> Comparison:
        """Return the comparison of two spans of periods."""
        cells = self._cells(before), self._cells(after)
        return Comparison(kind, self.by, _span_name(before), _span_name(after), cells)

    def _cells(self, span: list[Any]) -> CellSet:
        return [cell for period in span for cell in self.periods[period]]


def _span_name(span: list[Any]) -> Any:
    return span[0] if len(span) == 1 else f"{span[0]} to {span[-1]}"


class Layout:
    """A collection's cells. A cell is one crossed group in one period, and none is empty.

    `cell` has each document's cell. Every other array has one value for each cell.
    """

    def __init__(
        self, total: Total, by: Mapping[str, np.ndarray], periods: np.ndarray | None, undated: Any
    ):
        self.by = list(by)
        self.dated = periods is not None
        self._undated = undated
        # The columns are those of `by`, and last the period. Each value gets a code.
        columns = [*by.values(), np.zeros(len(total.scores)) if periods is None else periods]
        codes, names = zip(*(pd.factorize(column, sort=True) for column in columns), strict=True)
        self._names = [index.tolist() for index in names]
        self.cell = crossed(codes)
        _, first_documents = np.unique(self.cell, return_index=True)
        self.codes = np.array(codes)[:, first_documents]  # (columns, cells)

        # The groupings are the columns of `by` and then, if there are several, their crossing.
        *self.groupings, self.period = self.codes
        self.group = crossed([np.zeros_like(self.period), *self.groupings])
        if len(by) > 1:
            self.groupings.append(self.group)

        self.documents = np.bincount(self.cell)
        self.weights = np.bincount(self.cell, total.weights) + 1e-12  # A cell may have none.
        self.one_over_n = (np.bincount(self.cell, total.weights**2) / self.weights**2)[:, None]
        self._read = np.bincount(self.cell, total.cell_counts * total.scores.readable)
        if total.direct:  # Only direct estimates need these, which take a pass over all documents.
            over_scored = averaging(self.cell, total.cell_counts)
            self._one_over_scored = inverse_size(over_scored)
            self.probabilities = over_scored @ total.probabilities  # A row of means for each cell.

    def members(self, by: Sequence[str], per_period: bool = False) -> dict[tuple, CellSet]:
        """Return the cells of each combination of these groups, and then of the period."""
        columns = [self.by.index(name) for name in by]
        if per_period:
            columns.append(len(self.by))
        codes = self.codes[columns].T.tolist()
        members: dict[tuple, CellSet] = {}
        for cell in sorted(range(len(codes)), key=lambda cell: codes[cell]):
            key = tuple(self._names[c][code] for c, code in zip(columns, codes[cell], strict=True))
            members.setdefault(key, []).append(cell)
        return members

    def means(self, sets: Sequence[CellSet]) -> sparse.csr_array:
        """Return the matrix that takes the weighted mean of each set of cells."""
        cells = np.concatenate(sets)
        set_of = np.repeat(range(len(sets)), list(map(len, sets)))
        parts = self.weights[cells]
        parts /= np.bincount(set_of, parts)[set_of]
        return sparse.csr_array((parts, (set_of, cells)), (len(sets), len(self.weights)))

    def domains(self, sets: Sequence[CellSet], direct: DirectEstimator) -> Domains:
        """Return sets of cells as the domains that their own checked labels speak for."""
        means = self.means(sets)
        members = (means > 0).astype(float)
        weighty = np.flatnonzero(direct.weights)
        domain, label = members[:, self.cell[direct.checked.rows[weighty]]].nonzero()
        one_over_scored = means.power(2) @ self._one_over_scored
        one_over_n = means.power(2) @ self.one_over_n
        return Domains(
            domain,
            weighty[label],
            weight=members @ self.weights[:, None],
            one_over_n=one_over_n,
            unscored=(one_over_scored - one_over_n).clip(0),
            mean=means @ self.probabilities,
        )

    def timelines(self, by: Sequence[str] = ()) -> list[Timeline]:
        """Return each group's periods, of those in which any document can be read."""
        timelines: dict[tuple, Timeline] = {}
        for (*group, period), cells in self.members(by, per_period=True).items():
            if period != self._undated and self._read[cells].any():
                empty = Timeline(dict(zip(by, group, strict=True)), {})
                timelines.setdefault(tuple(group), empty).periods[period] = cells
        return list(timelines.values())

    def against_the_rest(self, by: str) -> list[Comparison]:
        """Return the comparison of each group with all the others, if there are others."""
        comparisons = []
        for (name,), own in self.members([by]).items():
            if rest := np.delete(np.arange(len(self.weights)), own).tolist():
                comparisons.append(
                    Comparison("difference", {by: name}, "the rest", name, (rest, own))
                )
        return comparisons
