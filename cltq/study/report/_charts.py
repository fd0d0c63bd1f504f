"""What each of the page's charts shows. page.html draws them."""

import math
from typing import Any

import pandas as pd

from cltq.study.files import NO_DATE
from cltq.study.report._wording import (
    Analysis,
    Row,
    first_day,
    group_name,
    groups_of,
    is_uncorrected,
    listed_classes,
    overall,
    place,
    rounded,
    rows_of,
    when,
)

_MOST_LINES, _MOST_BARS, _MOST_COLUMNS = 24, 12, 8
_MOST_LABELS = 6  # Of periods, under a chart.
# A share lies far from the overall one if the gap is this large, and so many standard errors.
_LEAST_GAP, _DEVIATIONS = 0.03, 3
_AXIS_STEPS = 5  # An axis of shares ends at a multiple of a fifth.


def _axis_end(shares: Any) -> float:
    return max(math.ceil(_AXIS_STEPS * max(shares, default=1)), 1) / _AXIS_STEPS


def bars(found: Analysis, rows: list[Row]) -> Row:
    """Return a bar for each row, which has its name under ``group``."""
    return {"rows": rows, "top": _axis_end(row[_end(found)] for row in rows)}


def _end(found: Analysis) -> str:
    return "share" if is_uncorrected(found) else "high"


def class_bars(found: Analysis) -> Row:
    """Return each class's overall share. With tone, a theme's bar holds that of its criticism."""
    rows = [row | {"group": found.spelt(row["class"])} for row in overall(found)]
    rows.sort(key=lambda row: -row["criticism"]["share"] if "criticism" in row else 1)
    return bars(found, rows)


def group_bars(found: Analysis, finding: Row) -> Row:
    """Return the group that differs, among the largest others of its column."""
    ((column, group),) = finding["by"].items()
    rows = rows_of(groups_of(found, column), finding["class"])
    rows = [row | {"named": row["group"] == group} for row in rows]
    rows.sort(key=lambda row: (not row["named"], -row["documents"]))
    return bars(found, sorted(rows[:_MOST_BARS], key=lambda row: -row["share"]))


def timeline(found: Analysis, name: Any, finding: Row | None = None) -> Row:
    """Return a class's shares over time: in a finding's group and the others, or in the total.

    Each point is a period's position, from 0 to 100 in proportion to time, and its share.
    """
    total = [row for row in rows_of(found.periods, name) if row["group"] != NO_DATE]
    days = pd.Series({row["group"]: first_day(row["group"]).toordinal() for row in total})
    positions = (100 * (days - days.min()) / (days.max() - days.min())).fillna(50)
    by = finding["by"] if finding else {}
    lines: dict[str, list[tuple[float, float]]] = {}
    for row in rows_of(found.cells, name) if finding else []:
        if row["by"] and row["period"] in positions:
            point = positions[row["period"]], row["share"]
            lines.setdefault(group_name(row["by"]), []).append(point)
    own = lines.pop(group_name(by)) if by else [(positions[x["group"]], x["share"]) for x in total]
    others = list(lines.values())[:_MOST_LINES]
    shares = [share for line in [own, *others] for _, share in line]
    chart: Row = {
        "name": place(by) or "all documents",
        "line": own,
        "others": others,
        "labels": _labels(positions),
        "ranges": [],
        "levels": [],
        "step": None,
    }
    if finding:
        chart |= _marks(finding, positions)
    elif not is_uncorrected(found):
        chart["ranges"] = [(positions[row["group"]], row["low"], row["high"]) for row in total]
    return chart | {"top": _axis_end([*shares, *(high for _, _, high in chart["ranges"])])}


def _labels(positions: pd.Series) -> dict[float, str]:
    """Return the names of as many periods as there is room for, by their positions."""
    labels = {}
    free_from = 0.0
    for period, position in positions.items():
        if position >= free_from:
            labels[position] = when(str(period), short=True)
            free_from = position + 100 / _MOST_LABELS
    return labels


def _marks(finding: Row, positions: pd.Series) -> Row:
    """Return the two means that a finding compares, each over its periods; and any step."""
    levels = []
    for side, share in [("before", "old"), ("after", "new")]:
        periods = finding[side].split(" to ")
        if periods[0] in positions:  # "The other periods" around a peak have no line.
            levels.append((positions[periods[0]], positions[periods[-1]], finding[share]))
    if finding["kind"] != "step":
        return {"levels": levels}
    (_, last_before, _), (first_after, _, _) = levels
    start, _, _ = finding["after"].partition(" to ")
    return {"levels": levels, "step": ((last_before + first_after) / 2, when(start, short=True))}


def grid(found: Analysis, column: str | None) -> Row:
    """Return each class's share in a column's groups, or else in the last periods.

    ``marks`` has a full triangle for each share that is a finding, and an empty one for any other
    that lies far from the overall share.
    """
    table = found.periods if column is None else groups_of(found, column)
    sizes = table.groupby("group", sort=False)["documents"].first()
    total = table["class"].map(found.estimate.share)
    gaps = table["share"] - total
    by_chance = _DEVIATIONS * (total * (1 - total) / table["documents"]) ** 0.5
    differing = table.assign(gap=gaps)[gaps.abs() > by_chance.clip(_LEAST_GAP)]
    marks = {
        (name, group): "△" if gap > 0 else "▽"
        for name, group, gap in differing[["class", "group", "gap"]].to_numpy()
    }
    for row in found.findings.query("kind == 'difference'").to_dict("records"):
        if column in row["by"]:  # Of two groups, each differs from the other.
            marks[row["class"], row["before"]] = "▼" if row["change"] > 0 else "▲"
            marks[row["class"], row["after"]] = "▲" if row["change"] > 0 else "▼"
    is_marked = sizes.index.isin([group for _, group in marks])
    shown = (sizes + is_marked * sizes.max()).nlargest(_MOST_COLUMNS)
    if column is None:
        shown = sizes.tail(_MOST_COLUMNS)
    shares = table.pivot(index="class", columns="group", values="share")
    shares = shares.loc[[row["class"] for row in listed_classes(found)], sorted(shown.index)]
    points = shares.apply(rounded, summed=not found.several)
    return {"is_dated": column is None, "points": points, "sizes": sizes, "marks": marks}
