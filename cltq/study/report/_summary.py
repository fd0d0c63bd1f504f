"""The answer in sentences: what happened, how far to trust it, and what to do next."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cltq.inference import FEW_DOCUMENTS
from cltq.support.messages import counted

# The widths of the widest range, as book/reference/command.md lists them.
_NARROW, _TOO_WIDE = 0.2, 0.4
_MOST_FINDINGS, _MOST_SHARES = 5, 3
Row = dict[str, Any]
Analysis = Any  # `cltq.Analysis` calls these modules, so they cannot import it.
INTERVALS = (
    "Shares describe these documents. Changes and differences also allow for sampling error."
)
NO_DRIFT = "A change assumes no drift: that the model makes the same mistakes in every period."


def group_name(by: dict[str, Any], period: str | None = None) -> str:
    """Return one name for a crossed group, with its period if it has one."""
    return " / ".join(map(str, [*by.values(), *([period] if period else [])])) or "all"


def first_day(period: str) -> int:
    """Return the ordinal of the day on which a period starts."""
    if "W" in period:
        return pd.to_datetime(f"{period}-1", format="%G-W%V-%u").toordinal()
    return pd.Period(period).to_timestamp().toordinal()


class Verdict(NamedTuple):
    """Whether to trust an analysis."""

    tone: str
    word: str
    reason: str
    advice: str


def rows_of(table: pd.DataFrame | None, name: Any) -> list[Row]:
    """Return one class's rows."""
    return [] if table is None or table.empty else table[table["class"] == name].to_dict("records")


def rounded(parts: Any, summed: bool = True) -> np.ndarray:
    """Return fractions in whole points. If `summed`, they keep their sum, by largest remainders."""
    exact = 100 * np.asarray(parts, float)
    if not summed:
        return exact.round().astype(int)
    whole = np.floor(exact).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: round(exact.sum()) - whole.sum()]] += 1
    return whole


def points(n: int) -> str:
    """Return a number of points with its sign."""
    return f"{n:+d}".replace("-", "−").replace("+0", "0")


def is_uncorrected(found: Analysis) -> bool:
    """Say whether the shares are a plain count of given predictions."""
    return found.model is None and not found.estimate.n_checked


def overall(found: Analysis) -> list[Row]:
    """Return each class's row, with its share in whole `percent`: by size, or else by number."""
    table = found.estimate.to_frame().reset_index()
    table["percent"] = rounded(table["share"], summed=not found.several)
    numbers = pd.to_numeric(table["class"].astype(str), errors="coerce")
    order = numbers if numbers.notna().all() else (table["class"] == "other") - table["share"]
    return table.iloc[np.argsort(order, kind="stable")].to_dict("records")


def span(row: Row) -> str:
    """Return a share's range."""
    percent = row.get("percent", round(100 * row["share"]))
    return f"{min(round(100 * row['low']), percent)}% to {max(round(100 * row['high']), percent)}%"


def _level(found: Analysis) -> str:
    rows, ranged = overall(found), not is_uncorrected(found)
    if found.means is not None:
        mean, low, high = found.means.iloc[0][["mean", "low", "high"]]
        measured = f"The mean is {mean:.2f} ({low:.2f} to {high:.2f})."
        return measured if ranged else f"The predicted mean is {mean:.2f}."
    rows.sort(key=lambda row: (row["class"] != found.focus, -row["share"]))
    named = rows[: 1 if len(rows) == 2 and not found.several else _MOST_SHARES]
    verb = "mention" if found.several else "are"
    verb = verb if ranged else f"are predicted to {verb.replace('are', 'be')}"
    parts = [
        f"{r['percent']}% {verb} “{found.spelt(r['class'])}”" + f" ({span(r)})" * ranged
        for r in named
    ]
    return f"Overall, {'about ' * ranged}{', '.join(parts)}."


def _finding(found: Analysis, row: Row) -> str:
    old, new = round(100 * row["old"]), round(100 * row["new"])
    new = new if new != old else old + round(100 * row["change"])  # Both were held at 0 or 100.
    low, high = sorted(round(100 * abs(row[end])) for end in ("low", "high"))
    gap, before, after = abs(new - old), row["before"], row["after"]
    size = f"{counted(gap, 'point')} (at least {min(low, gap)}, at most {max(high, gap)})"
    share = f"the share {'that mentions' if found.several else 'of'} “{found.spelt(row['class'])}”"
    if is_uncorrected(found):
        size, share = counted(gap, "point"), share.replace("the", "the predicted", 1)
    if row["kind"] in ("difference", "peak"):
        side = "higher" if row["change"] > 0 else "lower"
        return f"In {after}, {share} is {new}%, against {old}% in {before}: {side} by {size}."
    where = f"In {group_name(row['by'])}" if row["by"] else "Overall"
    course = f"from {old}% before {after.partition(' to ')[0]} to {new}% since then"
    if row["kind"] == "trend":
        course = f"from {old}% in {before} to {new}% in {after}"
    return f"{where}, {share} {'rose' if row['change'] > 0 else 'fell'} {course}: by {size}."


def named_findings(found: Analysis) -> list[Row]:
    """Return the findings that the answer opens with. One place is kept for the shares."""
    return found.findings.head(_MOST_FINDINGS - 1).to_dict("records")


def answers(found: Analysis) -> list[str]:
    """Return the findings, largest first, and then the shares."""
    return [*(_finding(found, row) for row in named_findings(found)), _level(found)]


def remarks(found: Analysis) -> Iterator[str]:
    """Yield why the total moved, and what was looked at in vain."""
    rows = found.findings.to_dict("records")
    if len(found.parts) and (total := next((row for row in rows if not row["by"]), None)):
        change, parts = round(100 * total["new"]) - round(100 * total["old"]), found.parts["part"]
        whole = rounded(parts + parts.abs() / parts.abs().sum() * (change / 100 - parts.sum()))
        names = found.parts["group"].fillna("the groups' changing sizes")
        order = np.argsort(-np.abs(whole), kind="stable")
        listed = [f"{points(whole[i])} from {names[i]}" for i in order[:4] if whole[i]]
        listed += [f"{points(rest)} from the rest"] if (rest := whole[order[4:]].sum()) else []
        name = found.spelt(total["class"])
        when = f"in {total['after']} against {total['before']}"
        yield f"Why “{name}” moved overall by {points(change)} points, {when}: {', '.join(listed)}."
    if (more := len(rows) - len(named_findings(found))) > 0:
        yield f"The table of findings, which --all prints, has {counted(more, 'smaller one')}."
    kinds = {row["kind"] == "difference" for row in rows}
    if found.periods is not None and False not in kinds:
        yield "No change over time stands out from chance, in any class."
    if found.groups is not None and True not in kinds:
        over = "With all periods taken together, no" if found.periods is not None else "No"
        yield f"{over} {' or '.join(found.cells['by'][0])} clearly differs from the others."
    if False in kinds and found.examples is None:
        yield "To read some of the texts behind a change, run it again with --examples 3."


def verdict(found: Analysis) -> Verdict:
    """Judge by the widest range, the warnings and the checked labels."""
    estimate, scorer = found.estimate, getattr(found.model, "scorer_", None)
    width, n = (estimate.high - estimate.low).max(), estimate.n_checked
    advice = "To put it to the test, have someone label a random sample; 150 is a good start:"
    if is_uncorrected(found):
        reason = "These are the predictions, counted as they are. Their errors shift every share."
    elif n:
        reason = f"The overall ranges rest on {counted(n, 'checked document')}. If those were "
        reason += "drawn at random, they hold even where the model reads poorly."
    elif calibrated := getattr(scorer, "n_calibration", 0):
        reason = f"The model was tuned on {calibrated:,} checked documents, but none of these."
    elif getattr(scorer, "mix_given", False):
        reason = "The overall level was supplied, not measured. The text shows only differences."
    else:
        reason = "Nobody has checked any of these documents. The ranges allow for what a model "
        reason += "usually loses on new text."
    if found.periods is not None and not found.drifts:
        reason += f" {NO_DRIFT}"
    if is_uncorrected(found):
        return Verdict("bad", "Not yet.", reason, advice)
    if not (more := estimate.checks_to_halve):
        advice = ""
    elif found.incomplete:
        advice = (
            "First label the rows that the sample lacks, or that were skipped. This lists them:"
        )
    elif n:
        checks = counted(more, "more check")
        advice = f"About {checks}, {n + more:,} in all, would halve the ranges:"
    else:
        advice = f"About {counted(more, 'label')} would halve the ranges. {advice}"
    if width > _TOO_WIDE:
        return Verdict("bad", "No: the range is too wide to act on.", reason, advice)
    if found.warnings:
        return Verdict("bad", "Take care, and read the warnings.", reason, advice)
    if width <= _NARROW and n >= FEW_DOCUMENTS:
        return Verdict("good", "Yes, within the ranges.", reason, advice)
    return Verdict("fair", "As a rough guide.", reason, advice)


def quoted(found: Analysis) -> dict[str, list[Row]]:
    """Return the quotes under their headings."""
    headed: dict[str, list[Row]] = {}
    for row in [] if found.examples is None else found.examples.to_dict("records"):
        heading = f"Typical of “{found.spelt(row['class'])}” {row.get('about', '')}"
        headed.setdefault(heading.strip(), []).append(row)
    return headed
