"""The report: one HTML page, with its charts drawn in CSS and SVG."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

import cltq.study.report._summary as _summary
from cltq.inference import FEW_DOCUMENTS
from cltq.study.files import NO_DATE
from cltq.study.report._summary import INTERVALS, Analysis, Row, first_day, group_name, rows_of
from cltq.support.files import check_kind, check_not_a_table
from cltq.support.version import __version__

_LOADER = PackageLoader("cltq.study", "report")
_JINJA = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
_JINJA.filters["percent"] = "{:.0%}".format
_JINJA.filters["number"] = "{:,}".format
_JINJA.filters["span"] = _summary.span
_JINJA.filters["place"] = lambda share: f"{100 * share:.1f}%"
_FOLDER = re.compile(r"""(?<= )(?:(')[^']*|(")[^"]*|[^ '"]*)[/\\]""")
# A report gets passed on, so the commands that it quotes name no folder.
_JINJA.filters["local"] = lambda text: re.sub(
    r"cltq sample --.*", lambda command: _FOLDER.sub(r"\1\2", command[0]), text
)
_MOST_SERIES, _MOST_COLUMNS, _MOST_CHARTS = 24, 8, 3  # The rest is left to the CSV.


def _timeline(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Place the periods in time, from 0 to 1, and choose the few that get a label."""
    rows = [row for row in rows if row["group"] != NO_DATE]
    if not rows:
        return []
    starts = np.array([first_day(row["group"]) for row in rows])
    places = (starts - starts[0]) / (starts[-1] - starts[0]) if len(rows) > 1 else [0.5]
    last, placed = -1.0, []
    for row, place in zip(rows, places, strict=True):
        labelled = place in (places[0], places[-1]) or (place - last > 0.3 and place < 0.7)
        last = place if labelled else last
        placed.append(row | {"place": place, "labelled": labelled})
    return placed


def _chart(found: Analysis, name: Any) -> Row:
    """Return all that is shown of one class. A group is `named` if a finding is about it."""
    named = [row for row in _summary.named_findings(found) if row["class"] == name]
    differing = [row["by"] for row in named if row["kind"] == "difference"]
    moving = [row["by"] for row in named if row["kind"] != "difference"]
    groups, series, columns = dict[str, list[Row]](), dict[str, Row](), list(found.cells["by"][0])
    for row in rows_of(found.groups, name):
        column = row.get("column") or columns[0]
        groups.setdefault(column, []).append(row | {"named": {column: row["group"]} in differing})
    timeline = _timeline(periods := rows_of(found.periods, name))
    places = {row["group"]: row["place"] for row in timeline}
    for row in rows_of(found.cells, name) if timeline and columns else ():
        new: Row = {"name": group_name(row["by"]), "named": row["by"] in moving, "rows": []}
        if row["period"] in places:
            point = {"group": row["period"], "place": places[row["period"]], "labelled": False}
            series.setdefault(new["name"], new)["rows"].append(row | point)
    shown = sorted(series.values(), key=lambda one: not one["named"])[:_MOST_SERIES]
    points = periods + [row for one in shown for row in one["rows"]]
    end = "share" if _summary.is_uncorrected(found) else "high"
    top = max(np.ceil(5 * max((row[end] for row in points), default=1)), 1) / 5
    chart = {"name": found.spelt(name), "groups": groups, "series": shown, "periods": periods}
    return chart | {"timeline": timeline, "top": top}


def _grids(found: Analysis, names: list[Any]) -> Iterator[Row]:
    """Yield the class × group picture, for each column and for the latest periods."""
    views = [] if found.periods is None else [("period", found.periods)]
    if (groups := found.groups) is not None:
        only = [*found.cells["by"][0]] * len(groups)
        views = [*groups.groupby(groups.get("column", only), sort=False), *views]
    for title, table in views:
        sizes = table.groupby("group", sort=False)["documents"].first()
        choose = sizes.tail if table is found.periods else sizes.nlargest
        shares = table.pivot(index="class", columns="group", values="share")
        shares = shares.loc[names, sorted(choose(_MOST_COLUMNS).index)]
        points = shares.apply(_summary.rounded, summed=not found.several).rename(found.spelt)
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
    whole = _summary.overall(found)
    classes = [row["class"] for row in whole]
    charted = [row["class"] for row in _summary.named_findings(found)] + [found.focus]
    means = [] if found.means is None else found.means.groupby("kind")
    return _JINJA.get_template("page.html").render(
        page=page,
        found=found,
        estimate=found.estimate,
        ranged=not _summary.is_uncorrected(found),
        answers=_summary.answers(found),
        remarks=list(_summary.remarks(found)),
        verdict=_summary.verdict(found),
        whole=[row | {"group": found.spelt(row["class"])} for row in whole],
        means={
            kind: rows.to_dict("records") for kind, rows in means if kind in ("group", "period")
        },
        grids=_grids(found, classes) if len(classes) > 2 or found.several else [],
        charts=[_chart(found, name) for name in list(dict.fromkeys(charted))[:_MOST_CHARTS]],
        words={found.spelt(name): rows for name in classes if (rows := rows_of(found.words, name))},
        examples=_summary.quoted(found),
        method=_method(found.model),
        intervals=INTERVALS,
        version=__version__,
        few=FEW_DOCUMENTS,
    )
