"""The report: one HTML page, with its charts drawn in CSS and SVG."""

from typing import Any

import numpy as np
import pandas as pd
from babel import Locale
from jinja2 import Environment, PackageLoader, StrictUndefined

from cltq.inference import FEW_DOCUMENTS
from cltq.report._findings import Findings
from cltq.tables import NO_DATE

_TEMPLATES = Environment(
    loader=PackageLoader("cltq", "report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters["percent"] = "{:.0%}".format
_TEMPLATES.filters["number"] = "{:,}".format
_TEMPLATES.filters["points"] = lambda change: f"{round(100 * change):+d}".replace("-", "−")
_WANTED_WIDTH = 0.15


def _rows(table: pd.DataFrame | None, name: Any) -> list[dict[str, Any]]:
    return [] if table is None else table[table["class"] == name].to_dict("records")


def _timeline(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Place the periods in time, from 0 to 1, and choose the few that get a label."""
    rows = [row for row in rows if row["group"] != NO_DATE]
    if not rows:
        return []
    starts = np.array([_start(row["group"]) for row in rows])
    places = (starts - starts[0]) / (starts[-1] - starts[0]) if len(rows) > 1 else [0.5]
    last, points = -1.0, []
    for row, place in zip(rows, places, strict=True):
        last = place if (labelled := place - last > 0.13) else last
        points.append(row | {"place": place, "labelled": labelled})
    return points


def _start(period: str) -> int:
    if "W" in period:
        return pd.to_datetime(f"{period}-1", format="%G-W%V-%u").toordinal()
    return pd.Period(period).to_timestamp().toordinal()


def render(analysis: Findings, page: bool = True) -> str:
    """Return the report as a whole page, or as a part of one."""
    estimate, model = analysis.estimate, analysis.model
    classes = estimate.share.index.tolist()
    # Of two classes, one says it all.
    charted = [
        {
            "name": name,
            "groups": _rows(analysis.groups, name),
            "periods": _rows(analysis.periods, name),
            "timeline": _timeline(_rows(analysis.periods, name)),
            "changes": {row["after"]: row for row in _rows(analysis.changes, name)},
        }
        for name in (classes[1:] if len(classes) == 2 else classes)
    ]
    languages = Locale("en").languages
    return _TEMPLATES.get_template("page.html").render(
        page=page,
        analysis=analysis,
        estimate=estimate,
        whole=estimate.to_frame().reset_index().to_dict("records"),
        lead=classes[1] if len(classes) == 2 else estimate.share.idxmax(),
        charted=charted,
        words={name: _rows(analysis.words, name) for name in classes},
        source=languages.get(model.source_language, model.source_language),
        target=languages.get(model.target_language, model.target_language),
        calibrated=model.scorer_.n_calibration,
        given=model.scorer_.mix_given,
        width=(estimate.high - estimate.low).max(),
        wanted_width=_WANTED_WIDTH,
        more_labels=estimate.labels_needed(_WANTED_WIDTH),
        few=FEW_DOCUMENTS,
    )
