"""The answer as plain text. It fits a screen, unless everything is asked for."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from cltq.study.report._statements import Statement, looked_at_in_vain, statements
from cltq.study.report._trust import INTERVALS, next_step, of_shares
from cltq.study.report._wording import (
    Analysis,
    Row,
    breakdowns,
    group_name,
    is_uncorrected,
    listed_classes,
    quoted,
    rows_of,
    shown_share,
    span,
)
from cltq.support.messages import counted

_WIDTH = 100
_MOST_LINES = 35  # With the caption under them, they fit a screen.
_MOST_CLASSES = 15
_CHANGE = ["change", "low", "high"]
_TITLES = {
    "findings": "Findings",
    "unconfirmed": "Changes that the checks do not bear out",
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
        table["range"] = [f" {span(row)}" for row in rows]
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
            table = table.drop(columns=["old", "new", "checked"], errors="ignore")
            table[_CHANGE] = 100 * table[_CHANGE].astype(float)
            if "by" in table:
                table["by"] = table["by"].map(group_name)
            yield f"{title}, in points:\n{_printed(table, '{:+.1f}')}"
    if len(found.parts):
        parts = found.parts.fillna({"group": "the groups' sizes"}).eval("part = 100 * part")
        yield f"Each group's part in the total's change, in points:\n{_printed(parts, '{:+.1f}')}"
    yield _wrapped(INTERVALS)


def _quote(row: Row) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in row["text"])
    return _wrapped(f"{text} (row {row['row']})", "> ")


def _bullet(statement: Statement) -> str:
    sentences = [statement.sentence, *statement.details]
    if statement.finding:
        sentences += [statement.trust.word, statement.trust.reason]
    return _wrapped(" ".join(sentences), "- ")


def to_text(found: Analysis, everything: bool) -> str:
    """Return the findings, the trust, the next command, and the tables that there is room for."""
    main, lesser = statements(found)
    opening = [*map(_bullet, main), *map(_wrapped, looked_at_in_vain(found))]
    if lesser:
        opening.append(f"--all prints {counted(len(lesser), 'smaller finding')} too.")
    _, word, reason = of_shares(found)
    action, how = next_step(found)
    trust = _wrapped(f"Can you trust the overall shares? {word} {reason}")
    step = _wrapped(f"Next: {action} {how}") + f"\n  {found.command}" * bool(how)
    blocks = ["\n".join(opening), trust, step]
    caption = found.estimate.caption()
    if everything:
        blocks += _all_tables(found)
    else:
        rows = listed_classes(found)[:_MOST_CLASSES]
        names = {"class": [found.spelt(row["class"]) for row in rows]}
        blocks.append(_shares(found, rows, names, "share"))
        for table in _main_tables(found):
            if "\n\n".join([*blocks, table]).count("\n") < _MOST_LINES:
                blocks.append(table)
        if breakdowns(found) or len(found.estimate.share) > _MOST_CLASSES:
            caption += " --all prints every table."
    for heading, rows in quoted(found):
        blocks.append("\n".join([f"{heading}:", *map(_quote, rows)]))
    return "\n\n".join([*blocks, _wrapped(caption)])
