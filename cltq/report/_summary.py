"""The answers in sentences, and how far to trust them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from cltq.inference import FEW_DOCUMENTS
from cltq.report._findings import Findings, group_name

# The widths of the focus class's range, as book/reference/command.md lists them.
_NARROW, _TOO_WIDE, _WANTED, _WORTH_NARROWING = 0.2, 0.4, 0.15, 0.18
_MOST_NAMED = 5


class Verdict(NamedTuple):
    """Whether to trust an analysis."""

    tone: str
    word: str
    reason: str
    advice: str


def rows_of(table: pd.DataFrame | None, name: Any) -> list[dict[str, Any]]:
    """Return one class's rows."""
    return [] if table is None or table.empty else table[table["class"] == name].to_dict("records")


def is_real(row: dict[str, Any]) -> bool:
    """Say whether a change's interval leaves out zero."""
    return row["low"] * row["high"] > 0


def points(change: float) -> str:
    """Return a change in points, with its sign."""
    return f"{round(100 * change):+d}".replace("-", "−").replace("+0", "0")


def is_uncorrected(found: Findings) -> bool:
    """Say whether the shares are a plain count of given predictions."""
    return found.model is None and not found.estimate.n_checked


def _size(row: dict[str, Any]) -> str:
    n, ends = (
        round(100 * abs(row["change"])),
        sorted(round(100 * abs(row[end])) for end in ("low", "high")),
    )
    return f"{n} point{'s' * (n != 1)} ({ends[0]} to {ends[1]})"


def _move(row: dict[str, Any]) -> str:
    verb = "rose" if row["low"] > 0 else "fell"
    return f"{verb} by {_size(row)} between {row['before']} and {row['after']}"


def _largest(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(filter(is_real, rows), key=lambda row: -abs(row["change"]))


def _some(parts: list[str]) -> str:
    more = len(parts) - _MOST_NAMED
    return "; ".join(parts[:_MOST_NAMED]) + (f"; and {more:,} more" if more > 0 else "")


def _about_groups(found: Findings) -> Iterator[str]:
    rows = rows_of(found.differences, found.focus)
    for column in dict.fromkeys(key for row in rows for key in row["by"]):
        own = [row for row in rows if column in row["by"]]
        real, rest = _largest(own), "the rest"
        if len(own) == 2:
            rest = min(own, key=lambda row: row["change"])["by"][column]
            real = [row for row in real if row["low"] > 0]
        parts = [
            f"{row['by'][column]} lies {_size(row)} {'above' if row['low'] > 0 else 'below'} {rest}"
            for row in real
        ]
        yield f"By {column}: {_some(parts) or 'no group clearly differs from the rest'}."


def _about_time(found: Findings) -> Iterator[str]:
    overall = [row for row in rows_of(found.trends, found.focus) if not row["by"]]
    if not overall:
        yield "The documents fall in one period, so they show no change."
        return
    trend, moves = overall[0], _largest(rows_of(found.moves, found.focus))
    if is_real(trend):
        yield f"The share {_move(trend)}."
    else:
        yield (
            f"There is no clear change between {trend['before']} and {trend['after']}: it may be "
            f"anything from {points(trend['low'])} to {points(trend['high'])} points."
        )
        if steps := [row for row in moves if not row["by"]]:
            yield f"In between, it {_some([_move(row) for row in steps])}."
    if groups := [f"{group_name(row['by'])} {_move(row)}" for row in moves if row["by"]]:
        yield f"Within groups: {_some(groups)}."


def answers(found: Findings) -> list[str]:
    """Return which groups really differ in the focus class, and whether it changed."""
    if is_uncorrected(found):
        return []
    return [*_about_groups(found), *(_about_time(found) if found.periods is not None else [])]


def verdict(found: Findings) -> Verdict:
    """Judge by the width of the focus class's range, the warnings and the checked labels."""
    estimate, scorer = found.estimate, getattr(found.model, "scorer_", None)
    width, n = estimate.high[found.focus] - estimate.low[found.focus], estimate.n_checked
    if is_uncorrected(found):
        return Verdict("bad", "Not yet.", "These are the predictions, counted as they are.", "")
    if n:
        reason = f"The overall range rests on {n:,} checked document{'s' * (n > 1)}."
        reason += " If they were drawn at random, it holds even where the model reads poorly."
    elif calibrated := getattr(scorer, "n_calibration", 0):
        reason = f"The model was tuned on {calibrated:,} checked documents, but none of these."
    elif getattr(scorer, "mix_given", False):
        reason = "The overall level was supplied, not measured. The text shows only differences."
    else:
        reason = "Nobody has checked any of these documents. The range allows for what a model "
        reason += "usually loses on new text."
    advice = ""
    if width > _WORTH_NARROWING and (more := estimate.labels_needed(_WANTED)):
        advice = f"Checking about {more:,} {'more' if n else 'randomly drawn'} documents would "
        advice += f"narrow the range from {100 * width:.0f} to about {100 * _WANTED:.0f} points."
    elif n < FEW_DOCUMENTS < estimate.n_documents:
        advice = "Checking 100 randomly drawn documents would put it to the test."
    if width > _TOO_WIDE:
        return Verdict("bad", "No: the range is too wide to act on.", reason, advice)
    if found.warnings:
        return Verdict("bad", "Take care.", reason, advice)
    if width <= _NARROW and n >= FEW_DOCUMENTS:
        return Verdict("good", "Yes, within the range.", reason, advice)
    return Verdict("fair", "As a rough guide.", reason, advice)
