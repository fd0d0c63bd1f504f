"""The report: one HTML page, with its charts drawn in CSS and SVG."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cltq.inference import FEW_DOCUMENTS
from cltq.study.files import NO_DATE
from cltq.study.report._summary import (
    INTERVALS,
    Analysis,
    Row,
    answers,
    breakdowns,
    by_columns,
    first_day,
    group_name,
    is_binary,
    is_uncorrected,
    named_findings,
    overall,
    quoted,
    remarks,
    rounded,
    rows_of,
    span,
    verdict,
)
from cltq.support import __version__
from cltq.support.files import check_kind, check_not_a_table

_MOST_SERIES, _MOST_COLUMNS, _MOST_CHARTS = 24, 8, 3  # The rest is left to the CSV.
_LABEL_GAP = 0.3  # The least distance between the labels of periods, as a part of the axis.
_AXIS_STEPS = 5  # An axis of shares ends at a multiple of a fifth.
_FOLDER = re.compile(r"""(?<= )(?:(')[^']*|(")[^"]*|[^ '"]*)[/\\]""")


def _without_folders(text: str) -> str:
    """Remove the folders from a command that is quoted, since a report gets passed on."""
    return re.sub(r"cltq sample --.*", lambda command: _FOLDER.sub(r"\1\2", command[0]), text)


_LOADER = PackageLoader("cltq.study", "report")
_JINJA = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
_JINJA.filters |= {
    "percent": "{:.0%}".format,
    "place": "{:.1%}".format,
    "number": "{:,}".format,
    "span": span,
    "local": _without_folders,
}


def _timeline(rows: list[Row]) -> list[Row]:
    """Place the periods in time, from 0 to 1, and choose the few that get a label."""
    rows = [row for row in rows if row["group"] != NO_DATE]
    days = [first_day(row["group"]) for row in rows]
    last_label = 0.0
    placed = []
    for row, day in zip(rows, days, strict=True):
        place = (day - days[0]) / (days[-1] - days[0]) if len(days) > 1 else 0.5
        has_room = place - last_label > _LABEL_GAP and place < 1 - _LABEL_GAP
        labelled = has_room or day in (days[0], days[-1])
        if labelled:
            last_label = place
        placed.append(row | {"place": place, "labelled": labelled})
    return placed


def _series(rows: list[Row], timeline: list[Row], moving: list[dict[str, Any]]) -> list[Row]:
    """Return each group's cells along the timeline. The groups that are `moving` come first."""
    places = {row["group"]: row["place"] for row in timeline}
    series: dict[str, Row] = {}
    for row in rows:
        if row["by"] and row["period"] in places:
            name = group_name(row["by"])
            series.setdefault(name, {"name": name, "named": row["by"] in moving, "rows": []})
            point = {"group": row["period"], "place": places[row["period"]], "labelled": False}
            series[name]["rows"].append(row | point)
    return sorted(series.values(), key=lambda one: not one["named"])[:_MOST_SERIES]


def _chart(found: Analysis, name: Any) -> Row:
    """Return all that is shown of one class. A group is ``named`` if a finding is about it."""
    findings = [row for row in named_findings(found) if row["class"] == name]
    differing = [row["by"] for row in findings if row["kind"] == "difference"]
    moving = [row["by"] for row in findings if row["kind"] != "difference"]
    groups = {}
    for column, table in _groups_by_column(found).items():
        groups[column] = [
            row | {"named": {column: row["group"]} in differing} for row in rows_of(table, name)
        ]
    periods = rows_of(found.periods, name)
    timeline = _timeline(periods)
    series = _series(rows_of(found.cells, name), timeline, moving)
    points = periods + [row for one in series for row in one["rows"]]
    end = "share" if is_uncorrected(found) else "high"
    highest = max((row[end] for row in points), default=1)
    return {
        "name": found.spelt(name),
        "groups": groups,
        "periods": periods,
        "timeline": timeline,
        "series": series,
        "top": max(math.ceil(_AXIS_STEPS * highest), 1) / _AXIS_STEPS,
    }


def _groups_by_column(found: Analysis) -> dict[str, Any]:
    """Return the table of each column's groups."""
    columns = by_columns(found)
    if len(columns) == 1:
        return {columns[0]: found.groups}
    return {column: found.groups[found.groups["column"] == column] for column in columns}


def _grids(found: Analysis, classes: list[Any]) -> Iterator[Row]:
    """Yield the classes × groups picture, for each column's largest groups and the last periods."""
    views = list(_groups_by_column(found).items())
    if found.periods is not None:
        views.append(("period", found.periods))
    for title, table in views:
        sizes = table.groupby("group", sort=False)["documents"].first()
        shown = (
            sizes.tail(_MOST_COLUMNS) if table is found.periods else sizes.nlargest(_MOST_COLUMNS)
        )
        shares = table.pivot(index="class", columns="group", values="share")
        shares = shares.loc[classes, sorted(shown.index)]
        points = shares.apply(rounded, summed=not found.several).rename(found.spelt)
        most = max(points.max(axis=None), 1)
        yield {"title": title, "points": points, "of": len(sizes), "most": most}


def _method(model: Any) -> str:
    if model is None:
        return "another model's predictions"
    if hasattr(model, "target_language"):
        return f"the word method, from {model.source_language} to {model.target_language}"
    encoder = model.scorer_.encoder
    return f"the sentence encoder {Path(encoder.name).name} {(encoder.revision or '')[:7]}".strip()


def check_report_path(path: Path) -> None:
    """Refuse a table's name, and a file that is there already and is no report."""
    check_not_a_table(path)
    check_kind(path, "report", _is_report)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b".cltq {" in file.read(4096)


def render(found: Analysis, page: bool = True) -> str:
    """Return the report as a whole page, or as a part of one."""
    totals = overall(found)
    classes = [row["class"] for row in totals]
    charted = dict.fromkeys([*(row["class"] for row in named_findings(found)), found.focus])
    means = {}
    if found.means is not None:
        for kind in breakdowns(found):
            means[kind] = found.means[found.means["kind"] == kind].to_dict("records")
    return _JINJA.get_template("page.html").render(
        page=page,
        found=found,
        estimate=found.estimate,
        ranged=not is_uncorrected(found),
        answers=answers(found),
        remarks=remarks(found),
        verdict=verdict(found),
        totals=[row | {"group": found.spelt(row["class"])} for row in totals],
        means=means,
        grids=[] if is_binary(found) else _grids(found, classes),
        charts=[_chart(found, name) for name in list(charted)[:_MOST_CHARTS]],
        words={found.spelt(name): rows for name in classes if (rows := rows_of(found.words, name))},
        examples=quoted(found),
        method=_method(found.model),
        intervals=INTERVALS,
        version=__version__,
        few=FEW_DOCUMENTS,
    )
