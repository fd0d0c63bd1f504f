"""The report: one HTML page, with its charts drawn in CSS and SVG."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cltq import __version__
from cltq.inference import FEW_DOCUMENTS
from cltq.report._findings import Findings, group_name
from cltq.report._summary import answers, is_real, is_uncorrected, points, rows_of, verdict
from cltq.tables import NO_DATE

_TEMPLATES = Environment(
    loader=PackageLoader("cltq", "report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters["percent"] = "{:.0%}".format
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["points"] = points
_TEMPLATES.filters["place"] = lambda share: f"{100 * share:.1f}%"
_TEMPLATES.tests["real"] = is_real
_MOST_SERIES = 24  # Beyond so many crossed groups, the periods of each are left to the CSV.


def _timeline(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Place the periods in time, from 0 to 1, and choose the few that get a label."""
    rows = [row for row in rows if row["group"] != NO_DATE]
    if not rows:
        return []
    starts = np.array([_start(row["group"]) for row in rows])
    places = (starts - starts[0]) / (starts[-1] - starts[0]) if len(rows) > 1 else [0.5]
    last, placed = -1.0, []
    for row, place in zip(rows, places, strict=True):
        last = place if (labelled := place - last > 0.3) else last
        placed.append(row | {"place": place, "labelled": labelled})
    return placed


def _start(period: str) -> int:
    if "W" in period:
        return pd.to_datetime(f"{period}-1", format="%G-W%V-%u").toordinal()
    return pd.Period(period).to_timestamp().toordinal()


def _series(
    periods: list[dict[str, Any]], steps: list[dict[str, Any]], trend: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "periods": periods,
        "timeline": _timeline(periods),
        "steps": {row["after"]: row for row in steps},
        "trend": next(iter(trend), None),
    }


def _chart(found: Findings, name: Any) -> dict[str, Any]:
    """Return all that is shown of one class."""
    groups: dict[str, list[dict[str, Any]]] = {}
    crossed = [row | {"group": group_name(row["by"])} for row in rows_of(found.crossed, name)]
    columns = list(crossed[0]["by"]) if crossed else ["group"]
    for row in rows_of(found.groups, name):
        groups.setdefault(row.get("column") or columns[0], []).append(row)
    if len(groups) > 1:
        groups[" and ".join(columns)] = crossed
    trends, series = rows_of(found.trends, name), {}
    if found.periods is not None:
        overall = [row for row in trends if not row["by"]]
        series[""] = _series(rows_of(found.periods, name), rows_of(found.changes, name), overall)
    if series and groups and len(crossed) <= _MOST_SERIES:
        cells = [row | {"group": row["period"]} for row in rows_of(found.cells, name)]
        tables = cells, rows_of(found.group_changes, name), trends
        for group in crossed:
            own = ([row for row in rows if row["by"] == group["by"]] for rows in tables)
            series[group["group"]] = _series(*own)
    return {"name": name, "groups": groups, "series": series}


def _method(model: Any) -> str:
    if model is None:
        return "another model's predictions"
    if hasattr(model, "target_language"):
        return f"the word method, from {model.source_language} to {model.target_language}"
    encoder = model.scorer_.encoder
    return f"the sentence encoder {Path(encoder.name).name} {(encoder.revision or '')[:7]}".strip()


def render(found: Findings, page: bool = True) -> str:
    """Return the report as a whole page, or as a part of one."""
    classes = found.estimate.share.index.tolist()
    if found.focus is None:
        found = replace(found, focus=classes[-1])
    # Of two classes, one says it all.
    others = [name for name in classes if name != found.focus] if len(classes) > 2 else []
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        found=found,
        estimate=found.estimate,
        ranged=not is_uncorrected(found),
        answers=answers(found),
        verdict=verdict(found),
        whole=found.estimate.to_frame().reset_index().to_dict("records"),
        charts=[_chart(found, name) for name in [found.focus, *others]],
        words={name: rows for name in classes if (rows := rows_of(found.words, name))},
        examples={
            name: rows
            for name in [found.focus, *classes]
            if (rows := rows_of(found.examples, name))
        },
        method=_method(found.model),
        version=__version__,
        few=FEW_DOCUMENTS,
    )
