"""Which steps, trends and differences stand out among all that could be looked at, and why.

book/reference/inference.md describes both, under "Findings".
"""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference._cells import Cells
from cltq.inference._layout import Comparison, Layout, Timeline

MOST_RANKED = 200  # Of a column with more groups, none is compared with the rest.
_MOST_STEPS = 24


def _in_time(timeline: Timeline) -> Iterator[Comparison]:
    """Yield a group's steps, its trend from its first third to its last, and the total's peaks."""
    names = list(timeline.periods)
    n = len(names)
    for start in range(1, n, ceil(n / _MOST_STEPS)):
        yield timeline.between("step", names[:start], names[start:])
    if n > 2:
        third = round(n / 3)
        yield timeline.between("trend", names[:third], names[-third:])
    if not timeline.by and n <= _MOST_STEPS:
        for peak in names[1:-1]:
            others = [name for name in names if name != peak]
            yield timeline.between("peak", others, [peak])._replace(before="the other periods")


def _in_groups(layout: Layout, by: str) -> Iterator[Comparison]:
    """Yield each group against the rest. Where there are labels, both sides need some."""
    if len(layout.members([by])) > MOST_RANKED:
        return
    comparisons = layout.against_the_rest(by)
    if len(comparisons) == 2:  # Two groups make one comparison, in which both are named.
        first, second = comparisons
        comparisons = [second._replace(before=first.after)]
    for comparison in comparisons:
        if not layout.labels.any() or all(layout.labels[side].any() for side in comparison.cells):
            yield comparison


def findings(cells: Cells, focus: Any) -> pd.DataFrame:
    """Return what stands out after Bonferroni's correction: changes, then differences, by size.

    The columns are ``kind, by, before, after, class, change, low, high, old, new`` and ``cells``,
    the two sets that are compared. A series has one row for a class: the clearest of its changes.
    Of two classes that exclude each other, only the `focus` is given.
    """
    timelines = cells.layout.timelines()
    if cells.by:
        timelines += cells.layout.timelines(cells.by)
    comparisons = [found for timeline in timelines for found in _in_time(timeline)]
    comparisons += [found for by in cells.by for found in _in_groups(cells.layout, by)]
    total = cells.overall
    alpha = (1 - total.confidence) / max(len(comparisons) * total.questions, 1)
    table = cells.compare(comparisons, 1 - alpha)
    if total.questions == 1:
        table = table[table["class"] == focus]
    table = table[table["strength"] > 1].sort_values("strength", ascending=False, kind="stable")
    table = table.drop(columns="strength")
    ranked = table.assign(
        is_difference=table["kind"] == "difference",
        group=table["by"].map(str),
        smallness=-table["change"].abs(),
    )
    ranked = ranked.drop_duplicates(["is_difference", "group", "class"])
    return ranked.sort_values(["is_difference", "smallness"], ignore_index=True)[table.columns]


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
