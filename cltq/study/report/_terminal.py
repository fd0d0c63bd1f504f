"""The answer as plain text. It fits a screen, unless everything is asked for."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cltq.study.report._summary import (
    INTERVALS,
    Analysis,
    Row,
    answers,
    breakdowns,
    group_name,
    is_uncorrected,
    overall,
    quoted,
    remarks,
    rows_of,
    shown_share,
    span,
    verdict,
)

_WIDTH = 100
_MOST_LINES = 35  # With the caption under them, they fit a screen.
_MOST_CLASSES = 15
_CHANGE = ["change", "low", "high"]
_TITLES = {
    "findings": "Findings",
    "differences": "Each group against the rest",
    "changes": "From each period to the next",
    "group_changes": "The same in each group",
    "trends": "Over the whole span",
}


def _wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, _WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def _printed(table: pd.DataFrame, form: str = "{:.2f}") -> str:
    return table.to_string(index=False, float_format=form.format)


def _shares(found: Analysis, rows: list[Row], names: dict[str, Any], heading: str) -> str:
    """Return a table of the rows' shares under `heading`, beside a column of their `names`."""
    table = pd.DataFrame(names)
    table[heading] = [f"{shown_share(row)}%" for row in rows]
    if not is_uncorrected(found):
        table["range"] = list(map(span, rows))
    return _printed(table)


def _main_tables(found: Analysis) -> Iterator[str]:
    """Yield the mean, or else the share of the class in focus, by group and by period."""
    for kind, table in breakdowns(found).items():
        if found.means is None:
            rows = rows_of(table, found.focus)
            names = {kind: [row["group"] for row in rows]}
            yield _shares(found, rows, names, f"“{found.spelt(found.focus)}”")
        else:
            means = found.means[found.means["kind"] == kind].rename(columns={"group": kind})
            ends = [] if is_uncorrected(found) else ["low", "high"]
            yield _printed(means[[kind, "mean", *ends]])


def _all_tables(found: Analysis) -> Iterator[str]:
    shares = found.to_frame().drop(columns="kind").fillna({"column": ""})
    shares["class"] = shares["class"].map(found.spelt)
    yield _printed(shares, "{:.1%}")
    if found.means is not None:
        yield _printed(found.means.drop(columns=["kind", "by", "period"]))
    for name, title in _TITLES.items():
        table = getattr(found, name)
        if table is not None and len(table):
            table = table.drop(columns=["old", "new"], errors="ignore")
            table[_CHANGE] = 100 * table[_CHANGE].astype(float)
            if "by" in table:
                table["by"] = table["by"].map(group_name)
            yield f"{title}, in points:\n{_printed(table, '{:+.1f}')}"
    yield _wrapped(INTERVALS)


def _quote(row: Row) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in row["text"])
    return _wrapped(f"{text} (row {row['row']})", "> ")


def to_text(found: Analysis, everything: bool) -> str:
    """Return the findings, the trust, the next command, and the tables that there is room for."""
    opening = [_wrapped(answer, "- ") for answer in answers(found)]
    opening += map(_wrapped, remarks(found))
    _, word, reason, advice = verdict(found)
    trust = _wrapped(f"Can you trust it? {word} {reason} {advice}")
    if advice:
        trust += f"\n  {found.command}"
    blocks = ["\n".join(opening), trust]
    caption = found.estimate.caption()
    if everything:
        blocks += _all_tables(found)
    else:
        rows = overall(found)[:_MOST_CLASSES]
        names = {"class": [found.spelt(row["class"]) for row in rows]}
        blocks.append(_shares(found, rows, names, "share"))
        for table in _main_tables(found):
            if "\n\n".join([*blocks, table]).count("\n") < _MOST_LINES:
                blocks.append(table)
        if breakdowns(found) or len(found.estimate.share) > _MOST_CLASSES:
            caption += " --all prints every table."
    for heading, rows in quoted(found).items():
        blocks.append("\n".join([f"{heading}:", *map(_quote, rows)]))
    return "\n\n".join([*blocks, _wrapped(caption)])
