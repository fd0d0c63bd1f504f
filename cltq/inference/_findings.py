"""Tests all changes and differences, and splits the total's change among the groups.

book/reference/inference.md describes both, under "Findings".
"""

from collections.abc import Iterator
from itertools import combinations
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference._cells import Cells
from cltq.inference._layout import Comparison, Layout, Timeline

MOST_RANKED = 200  # Of a column with more groups, none is compared with the rest.
_MOST_STEPS = 24
_MOST_RUNS = 2000  # If the groups would have more runs of periods, only the total's are compared.
_COLUMNS = [
    "kind",
    "by",
    "before",
    "after",
    "cells",
    "class",
    "change",
    "low",
    "high",
    "old",
    "new",
    "checked",
]


def _in_time(timeline: Timeline, with_runs: bool) -> Iterator[Comparison]:
    """Yield a group's steps, its trend from its first third to its last, and its runs."""
    names = list(timeline.periods)
    n = len(names)
    starts = range(1, n, ceil(n / _MOST_STEPS))
    for start in starts:
        yield timeline.between("step", names[:start], names[start:])
    if n > 2:
        third = round(n / 3)
        yield timeline.between("trend", names[:third], names[-third:])
    if with_runs:  # A run of periods that is over is compared with those on both sides of it.
        for start, end in combinations(starts, 2):
            run = timeline.between("peak", names[:start] + names[end:], names[start:end])
            yield run._replace(before="the other periods")


def _in_groups(layout: Layout, by: str) -> list[Comparison]:
    """Return each group against the rest."""
    if len(layout.members([by])) > MOST_RANKED:
        return []
    comparisons = layout.against_the_rest(by)
    if len(comparisons) == 2:  # Two groups make one comparison, in which both are named.
        first, second = comparisons
        return [second._replace(before=first.after)]
    return comparisons


def _comparisons(layout: Layout) -> list[Comparison]:
    comparisons: list[Comparison] = []
    for timeline in layout.timelines():
        comparisons += _in_time(timeline, with_runs=True)
    of_groups = layout.timelines(layout.by) if layout.by else []
    n_runs = sum(min(len(timeline.periods), _MOST_STEPS) ** 2 / 2 for timeline in of_groups)
    for timeline in of_groups:
        comparisons += _in_time(timeline, with_runs=n_runs <= _MOST_RUNS)
    for by in layout.by:
        comparisons += _in_groups(layout, by)
    return comparisons


def findings(cells: Cells, focus: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return what stands out, changes before differences; and the changes that are unconfirmed.

    The scores or the labels propose a comparison, after Bonferroni's correction for all of them.
    Where there are checked labels, those have to confirm it, or the scorer may merely have drifted.

    The columns are ``kind, by, before, after, class, change, low, high, old, new``; ``cells``, the
    two sets that are compared; and ``checked``, the number of labels in those.
    A series has one row for a class: the clearest of its changes.
    Of two classes that exclude each other, only the `focus` is given.
    """
    total = cells.overall
    alpha = 1 - total.confidence
    comparisons = _comparisons(cells.layout)
    table = cells.compare(comparisons, 1 - alpha / max(len(comparisons) * total.questions, 1))
    table["strength"] = table[["by_scores", "by_labels"]].max(axis=1)
    is_asked = (table["class"] == focus) | (total.questions > 1)
    table = table[is_asked & (table["strength"] > 1)]
    table = table.assign(
        is_difference=table["kind"] == "difference",
        group=table["by"].map(str),
        smallness=-table["change"].abs(),
        confirmed=True,
    )
    table = table.sort_values("strength", ascending=False, kind="stable")
    table = table.drop_duplicates(["is_difference", "group", "class"])
    table = table.sort_values(["is_difference", "smallness"])
    if total.checked:
        for _, proposed in table.groupby("is_difference"):
            # `compare` gives each comparison one row for each class.
            positions, classes = np.divmod(proposed.index, len(cells.classes))
            again = cells.compare([comparisons[i] for i in positions], 1 - alpha / len(proposed))
            again = again.iloc[np.arange(len(proposed)) * len(cells.classes) + classes]
            table.loc[proposed.index, ["low", "high"]] = again[["low", "high"]].to_numpy()
            table.loc[proposed.index, "confirmed"] = again["by_labels"].to_numpy() > 1
    labels = cells.labels_in_cells()
    table["checked"] = [int(labels[before + after].sum()) for before, after in table["cells"]]
    found = table.loc[table["confirmed"], _COLUMNS]
    unconfirmed = table.loc[~table["confirmed"] & ~table["is_difference"], _COLUMNS]
    return found.reset_index(drop=True), unconfirmed.reset_index(drop=True)


def decompose(cells: Cells, found: pd.DataFrame, name: Any) -> pd.DataFrame:
    """Split the total's change among the groups, as Kitagawa does: ``group, class, ..., part``.

    It is the largest change that was `found`, or else that of the class `name` from first to last.
    A group's part is its own change times its mean size. The last row, whose group is None, has
    the part that comes from the groups' sizes.
    """
    layout = cells.layout
    timelines = layout.timelines()  # The total's, unless no document has a date.
    periods = list(timelines[0].periods) if timelines else []
    if not cells.by or len(periods) < 2:
        return pd.DataFrame(columns=["group", "class", "before", "after", "part"])
    of_total = found[found["by"].map(len) == 0]
    if len(of_total):
        change = of_total.iloc[0]
        name = change["class"]
    else:
        change = timelines[0].between("trend", periods[:1], periods[-1:])

    # Each array has two rows, before and after, and a column for each group.
    shares = cells.fit.shares[:, cells.classes.index(name)]
    sides = layout.means(change.cells).toarray()
    sizes = np.array([np.bincount(layout.group, side) for side in sides])
    counts = np.array([np.bincount(layout.group, side * shares) for side in sides])
    old, new = counts / sizes.clip(1e-300)
    # A group that is there on one side only has no change of its own.
    parts = np.where(sizes.all(axis=0), sizes.mean(axis=0) * (new - old), 0)
    old_total, new_total = sides @ shares
    of_sizes = new_total - old_total - parts.sum()
    groups = [" / ".join(map(str, key)) for key in layout.members(cells.by)]
    table = {
        "group": pd.Series([*groups, None], dtype=object),
        "class": name,
        "before": change.before,
        "after": change.after,
        "part": [*parts, of_sizes],
    }
    return pd.DataFrame(table)
