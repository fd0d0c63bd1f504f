"""The answer as plain text. It fits a screen, unless everything is asked for."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cltq.study.report._summary import (
    INTERVALS,
    Analysis,
    answers,
    group_name,
    is_uncorrected,
    overall,
    quoted,
    remarks,
    span,
    verdict,
)

_WIDTH, _LINES, _MOST_CLASSES = 100, 38, 15
_CHANGE = ["change", "low", "high"]
_TITLES = {
    "findings": "Findings",
    "differences": "Each group against the rest",
    "changes": "From each period to the next",
    "group_changes": "The same in each group",
    "trends": "Over the whole span",
}


def _wrapped(text: str, first: str = "") -> str:
    indents: Any = {"initial_indent": first, "subsequent_indent": " " * len(first)}
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False, **indents)


def _printed(table: pd.DataFrame, form: str = ".2f") -> str:
    return table.to_string(index=False, float_format=lambda value: format(value, form))


def _shares(found: Analysis, rows: list[dict], key: str) -> pd.DataFrame:
    table = {key: [found.spelt(r[key]) if key == "class" else r["group"] for r in rows]}
    table["share"] = [f"{row.get('percent', round(100 * row['share']))}%" for row in rows]
    return pd.DataFrame(table | ({} if is_uncorrected(found) else {"range": list(map(span, rows))}))


def _main_tables(found: Analysis) -> Iterator[str]:
    """Yield the mean, or else the share of the class in focus, by group and by period."""
    for kind, table in [("group", found.groups), ("period", found.periods)]:
        if table is not None and found.means is not None:
            means = found.means[found.means["kind"] == kind][["group", "mean", "low", "high"]]
            means = means.rename(columns={"group": kind})
            yield _printed(means.iloc[:, :2] if is_uncorrected(found) else means)
        elif table is not None:
            shares = _shares(found, table[table["class"] == found.focus].to_dict("records"), kind)
            yield _printed(shares.rename(columns={"share": f"“{found.spelt(found.focus)}”"}))


def _all_tables(found: Analysis) -> Iterator[str]:
    shares = found.to_frame().drop(columns="kind").fillna({"column": ""})
    yield _printed(shares.assign(**{"class": shares["class"].map(found.spelt)}), ".1%")
    if found.means is not None:
        yield _printed(found.means.drop(columns=["kind", "by", "period"]))
    for name, title in _TITLES.items():
        if (table := getattr(found, name)) is not None and len(table):
            table = table.assign(by=table["by"].map(group_name)) if "by" in table else table.copy()
            table[_CHANGE] = 100 * table[_CHANGE].astype(float)
            table = table.drop(columns=["old", "new"], errors="ignore")
            yield f"{title}, in points:\n{_printed(table, '+.1f')}"
    yield _wrapped(INTERVALS)


def to_text(found: Analysis, everything: bool) -> str:
    """Return the findings, the trust, the next command, and the tables that there is room for."""
    judged, rows = verdict(found), overall(found)
    lines = [*(_wrapped(text, "- ") for text in answers(found)), *map(_wrapped, remarks(found))]
    trust = [_wrapped(f"Can you trust it? {judged.word} {judged.reason} {judged.advice}")]
    blocks = ["\n".join(lines), "\n".join(trust + [f"  {found.command}"] * bool(judged.advice))]
    last = _wrapped(found.estimate.caption())
    if everything:
        blocks += _all_tables(found)
    else:
        blocks.append(_shares(found, rows[:_MOST_CLASSES], "class").to_string(index=False))
        for table in _main_tables(found):
            blocks += [table] * ("\n\n".join([*blocks, table]).count("\n") < _LINES - 3)
        more = found.groups is not None or found.periods is not None or len(rows) > _MOST_CLASSES
        last = _wrapped(found.estimate.caption() + " --all prints every table." * more)
    for heading, quotes in quoted(found).items():
        texts = (f"{quote['text']} (row {quote['row']})" for quote in quotes)
        printable = ("".join(c if c.isprintable() else " " for c in text) for text in texts)
        blocks.append("\n".join([f"{heading}:", *(_wrapped(text, "> ") for text in printable)]))
    return "\n\n".join([*blocks, last])
