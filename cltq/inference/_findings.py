"""Which steps, trends and differences stand out among all that could be looked at, and why."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference._cells import Cells, Pair, between

MOST_RANKED = 200  # Of a column with more groups, none is compared with the rest.
_MOST_STEPS = 24


def _in_time(group: dict[str, Any], periods: dict[Any, list[int]]) -> Iterator[tuple[str, Pair]]:
    """Yield a series' steps, its trend from its first third to its last, and the total's peaks."""
    names, n = list(periods), len(periods)
    for start in range(1, n, -(-n // _MOST_STEPS)):
        yield "step", between(group, periods, names[:start], names[start:])
    if n > 2:
        third = round(n / 3)
        yield "trend", between(group, periods, names[:third], names[-third:])
    for i in range(1, n - 1) if not group and n <= _MOST_STEPS else ():
        _, others, own = between(group, periods, names[:i] + names[i + 1 :], [names[i]])
        yield "peak", ((group, "the other periods", names[i]), others, own)


def _in_groups(cells: Cells, by: str) -> Iterator[tuple[str, Pair]]:
    """Yield each group against the rest. Where there are labels, both sides need some."""
    pairs = cells._against_the_rest(by) if len(cells._members([by])) <= MOST_RANKED else []
    for (group,), rest, own in pairs[len(pairs) == 2 :]:
        if cells.overall.checked is None or (
            cells._labels[own].any() and cells._labels[rest].any()
        ):
            others = pairs[0][0][0][by] if len(pairs) == 2 else "the rest"
            yield "difference", ((group, others, group[by]), rest, own)


def findings(cells: Cells, focus: Any) -> pd.DataFrame:
    """Return what stands out after Bonferroni's correction: changes, then differences, by size.

    The columns are ``kind, by, before, after, class, change, low, high, old, new`` and ``cells``,
    the two sets that are compared. A series has one row for a class: the clearest of its changes.
    Of two classes that exclude each other, only the `focus` is given.
    """
    series = [*cells._series([]), *(cells._series(cells.by) if cells.by else [])]
    looked_at = [found for one in series for found in _in_time(*one)]
    looked_at += [found for by in cells.by for found in _in_groups(cells, by)]
    pairs: list[Any] = [((kind, *key, sets), *sets) for kind, (key, *sets) in looked_at]
    doubt = (1 - cells.overall.confidence) / max(len(pairs) * cells.overall.questions, 1)
    table = cells._compared(pairs, ["kind", "by", "before", "after", "cells"], 1 - doubt)
    table = table[(table["class"] == focus) | (cells.overall.questions > 1)]
    table = table[table["strength"] > 1].sort_values("strength", ascending=False, kind="stable")
    order = pd.DataFrame({"static": table["kind"] == "difference", "size": -table["change"].abs()})
    subjects = order[["static"]].assign(by=table["by"].map(str), k=table["class"])
    order = order[~subjects.duplicated()].sort_values(["static", "size"], kind="stable")
    return table.loc[order.index].drop(columns="strength").reset_index(drop=True)


def decompose(cells: Cells, found: pd.DataFrame, name: Any) -> pd.DataFrame:
    """Split the total's change among the groups, as Kitagawa does: ``group, class, ..., part``.

    It is the largest change that was `found`, or else that of the class `name` from first to last.
    A group's part is its own change times its mean size. The last row, whose group is None, has
    the part that comes from the groups' sizes.
    """
    totals, series = found[found["by"].map(len) == 0], cells._series([])
    if not (cells.by and series and len(periods := series[0][1]) > 1):
        return pd.DataFrame(columns=["group", "class", "before", "after", "part"])
    (_, *spans), before, after = between({}, periods, [*periods][:1], [*periods][-1:])
    if len(totals):
        *spans, name, (before, after) = totals.iloc[0][["before", "after", "class", "cells"]]
    shares = cells._fit.shares[:, cells.classes.index(name)]
    sides = cells._means([before, after])[0].toarray()
    sizes = np.array([np.bincount(cells._group, side) for side in sides])
    counts = np.array([np.bincount(cells._group, side * shares) for side in sides])
    # A group that is there on one side only has no change of its own.
    old, new = counts / sizes.clip(1e-300)
    parts = sizes.mean(axis=0) * (new - old) * sizes.all(axis=0)
    of_sizes = counts[1].sum() - counts[0].sum() - parts.sum()
    names = [" / ".join(map(str, key)) for key in cells._members(cells.by)]
    table = {"group": pd.Series([*names, None], dtype=object), "class": name}
    return pd.DataFrame(table | {"before": spans[0], "after": spans[1], "part": [*parts, of_sizes]})
