"""The answer in sentences: what happened, how far to trust it, and what to do next."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cltq.inference import FEW_DOCUMENTS
from cltq.support.messages import counted

# The widths of the widest range, as book/reference/command.md lists them.
_NARROW, _TOO_WIDE = 0.2, 0.4
_MOST_FINDINGS = 4
_MOST_UNCONFIRMED = 2
_MOST_SHARES = 3
_MOST_PARTS = 4
Row = dict[str, Any]
Analysis = Any  # `cltq.Analysis` calls these modules, so they cannot import it.
INTERVALS = (
    "Shares describe these documents. Changes and differences also allow for sampling error."
)
WEAK_MATCHES = "though none is likely to be of it"
NO_DRIFT = "A change assumes no drift: that the model makes the same mistakes in every period."


def group_name(by: dict[str, Any], period: str | None = None) -> str:
    """Return one name for a crossed group, with its period if it has one."""
    names = [*by.values(), period] if period else by.values()
    return " / ".join(map(str, names)) or "all"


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


def breakdowns(found: Analysis) -> dict[str, pd.DataFrame]:
    """Return the shares by group and by period, as far as there are any."""
    tables = {"group": found.groups, "period": found.periods}
    return {kind: table for kind, table in tables.items() if table is not None}


def by_columns(found: Analysis) -> list[str]:
    """Return the names of the columns that make the groups."""
    return list(found.cells["by"][0])


def percent(share: float) -> int:
    """Return a fraction in whole points."""
    return round(100 * share)


def rounded(shares: Any, summed: bool = True) -> np.ndarray:
    """Return fractions in whole points. If `summed`, they keep their sum, by largest remainders."""
    exact = 100 * np.asarray(shares, float)
    if not summed:
        return exact.round().astype(int)
    points = np.floor(exact).astype(int)
    by_remainder = np.argsort(points - exact, kind="stable")
    points[by_remainder[: round(exact.sum()) - points.sum()]] += 1
    return points


def _signed(n: int) -> str:
    return f"{n:+d}".replace("-", "−") if n else "0"


def is_uncorrected(found: Analysis) -> bool:
    """Say whether the shares are a plain count of given predictions."""
    return found.model is None and not found.estimate.n_checked


def assumes_no_drift(found: Analysis) -> bool:
    """Say whether the changes rest on the scores alone."""
    return found.periods is not None and not found.estimate.n_checked


def is_binary(found: Analysis) -> bool:
    """Say whether one class's share tells all."""
    return len(found.estimate.share) <= 2 and not found.several


def overall(found: Analysis) -> list[Row]:
    """Return each class's row, with its share in whole ``percent``.

    Classes that are numbers go in their order. Others go by size, with "other" last.
    """
    table = found.estimate.to_frame().reset_index()
    table["percent"] = rounded(table["share"], summed=not found.several)
    order = pd.to_numeric(table["class"].astype(str), errors="coerce")
    if order.hasnans:
        order = -table["share"].mask(table["class"] == "other", -1)
    return table.iloc[order.argsort(kind="stable")].to_dict("records")


def shown_share(row: Row) -> int:
    """Return a row's share in whole points, as it is printed."""
    return row.get("percent", percent(row["share"]))


def span(row: Row) -> str:
    """Return a share's range, which holds the share as it is printed."""
    share = shown_share(row)
    return f"{min(percent(row['low']), share)}% to {max(percent(row['high']), share)}%"


def _level(found: Analysis) -> str:
    """Return a sentence on the mean, or else on the main shares."""
    if found.means is not None:
        total = found.means.iloc[0]
        if is_uncorrected(found):
            return f"The predicted mean is {total['mean']:.2f}."
        return f"The mean is {total['mean']:.2f} ({total['low']:.2f} to {total['high']:.2f})."
    rows = sorted(overall(found), key=lambda row: (row["class"] != found.focus, -row["share"]))
    rows = rows[: 1 if is_binary(found) else _MOST_SHARES]
    if is_uncorrected(found):
        verb = "are predicted to mention" if found.several else "are predicted to be"
        shares = [f"{row['percent']}% {verb} “{found.spelt(row['class'])}”" for row in rows]
        return f"Overall, {', '.join(shares)}."
    verb = "mention" if found.several else "are"
    shares = [
        f"{row['percent']}% {verb} “{found.spelt(row['class'])}” ({span(row)})" for row in rows
    ]
    return f"Overall, about {', '.join(shares)}."


def _finding(found: Analysis, row: Row) -> str:
    old, new = percent(row["old"]), percent(row["new"])
    if new == old:  # Both were held at 0 or 100.
        new += percent(row["change"])
    gap = abs(new - old)
    size = counted(gap, "point")
    share = f"share {'that mentions' if found.several else 'of'} “{found.spelt(row['class'])}”"
    if is_uncorrected(found):
        share = f"predicted {share}"
    else:
        low, high = sorted(abs(percent(row[end])) for end in ("low", "high"))
        size += f" (at least {min(low, gap)}, at most {max(high, gap)})"
    before, after = row["before"], row["after"]
    where = f"In {group_name(row['by'])}" if row["by"] else "Overall"
    side = "higher" if row["change"] > 0 else "lower"
    if row["kind"] == "difference":
        return f"In {after}, the {share} is {new}%, against {old}% in {before}: {side} by {size}."
    if row["kind"] == "peak":
        return (
            f"{where}, the {share} was {new}% in {after}, against {old}% in {before}: {side} by "
            f"{size}. That is over."
        )
    if row["kind"] == "trend":
        course = f"from {old}% in {before} to {new}% in {after}"
    else:
        course = f"from {old}% before {after.partition(' to ')[0]} to {new}% since then"
    return f"{where}, the {share} {'rose' if row['change'] > 0 else 'fell'} {course}: by {size}."


def named_findings(found: Analysis) -> list[Row]:
    """Return the findings that the answer opens with."""
    return found.findings.head(_MOST_FINDINGS).to_dict("records")


def answers(found: Analysis) -> list[str]:
    """Return the findings, largest first, and then the shares."""
    return [*(_finding(found, row) for row in named_findings(found)), _level(found)]


def _why(found: Analysis, total: Row) -> str:
    """Return the groups' parts in a change of the total. They sum to the change as printed."""
    change = percent(total["new"]) - percent(total["old"])
    parts = found.parts["part"]
    rounding_error = change / 100 - parts.sum()
    points = rounded(parts + parts.abs() / parts.abs().sum() * rounding_error)
    names = found.parts["group"].fillna("the groups' changing sizes")
    largest = np.argsort(-abs(points), kind="stable")[:_MOST_PARTS]
    listed = [f"{_signed(points[i])} from {names[i]}" for i in largest if points[i]]
    if rest := points.sum() - points[largest].sum():
        listed.append(f"{_signed(rest)} from the rest")
    return (
        f"Why “{found.spelt(total['class'])}” moved overall by {_signed(change)} points, in "
        f"{total['after']} against {total['before']}: {', '.join(listed)}."
    )


def _unconfirmed(found: Analysis, row: Row) -> str:
    where = f" in {group_name(row['by'])}" if row["by"] else ""
    amount = "more" if row["change"] > 0 else "less"
    return (
        f"The predictions show {amount} “{found.spelt(row['class'])}”{where} in {row['after']} "
        f"than in {row['before']}, but the checks do not bear it out, so this is no finding. To "
        f"settle it, check more rows{where} from both of those times: run cltq sample with "
        "--checked and a larger -n, on an export of just those rows."
    )


def remarks(found: Analysis) -> Iterator[str]:
    """Yield why the total moved, what only the scores show, and what was looked at in vain."""
    rows = found.findings.to_dict("records")
    of_total = [row for row in rows if not row["by"]]
    if of_total and len(found.parts):
        yield _why(found, of_total[0])
    if more := len(rows[_MOST_FINDINGS:]):
        yield f"The table of findings, which --all prints, has {counted(more, 'smaller one')}."
    for row in found.unconfirmed.head(_MOST_UNCONFIRMED).to_dict("records"):
        yield _unconfirmed(found, row)
    kinds = {row["kind"] for row in rows}
    changes = kinds - {"difference"}
    if found.periods is not None and not changes and found.unconfirmed.empty:
        yield "No change over time stands out from chance, in any class."
    if found.groups is not None and "difference" not in kinds:
        opening = "No" if found.periods is None else "With all periods taken together, no"
        yield f"{opening} {' or '.join(by_columns(found))} clearly differs from the others."
    if changes and found.examples is None:
        yield "To read some of the texts behind a change, run it again with --examples 3."


def verdict(found: Analysis) -> Verdict:
    """Judge by the widest range, the warnings and the checked labels."""
    width = max(found.estimate.high - found.estimate.low)
    if is_uncorrected(found) or found.is_first_guess:
        tone, word = "bad", "Not yet."
    elif width > _TOO_WIDE:
        tone, word = "bad", "No: the range is too wide to act on."
    elif found.warnings:
        tone, word = "bad", "Take care, and read the warnings."
    elif width <= _NARROW and found.estimate.n_checked >= FEW_DOCUMENTS:
        tone, word = "good", "Yes, within the ranges."
    else:
        tone, word = "fair", "As a rough guide."
    reason = _basis(found)
    if assumes_no_drift(found):
        reason += f" {NO_DRIFT}"
    return Verdict(tone, word, reason, _advice(found))


def _basis(found: Analysis) -> str:
    """Say what the ranges rest on."""
    if is_uncorrected(found):
        return "These are the predictions, counted as they are. Their errors shift every share."
    if n := found.estimate.n_checked:
        return (
            f"The ranges rest on {counted(n, 'checked document')}. If those were drawn at "
            "random, they hold even where the model reads poorly."
        )
    if found.is_first_guess:
        return (
            "These shares rest on the descriptions alone, and nobody has checked any document. "
            "One class in a codebook is often tens of points off."
        )
    scorer = getattr(found.model, "scorer_", None)
    if n := getattr(scorer, "n_calibration", 0):
        return f"The model was tuned on {n:,} checked documents, but none of these."
    if getattr(scorer, "mix_given", False):
        return "The overall level was supplied, not measured. The text shows only differences."
    return (
        "Nobody has checked any of these documents. The ranges allow for what a model usually "
        "loses on new text."
    )


def _advice(found: Analysis) -> str:
    """Return what leads up to the command for the next sample, or nothing if none would help."""
    first_sample = "To put it to the test, have someone label a random sample; 150 is a good start:"
    if is_uncorrected(found) or found.is_first_guess:
        return first_sample
    more = found.estimate.checks_to_halve
    if not more:
        return ""
    if found.incomplete:
        return "First give the answers that the sample lacks. This lists them:"
    if n := found.estimate.n_checked:
        return f"About {counted(more, 'more check')}, {n + more:,} in all, would halve the ranges:"
    return f"About {counted(more, 'label')} would halve the ranges. {first_sample}"


def quoted(found: Analysis) -> dict[str, list[Row]]:
    """Return the quotes under their headings."""
    headed: dict[str, list[Row]] = {}
    if found.examples is not None:
        for row in found.examples.to_dict("records"):
            kind = "Nearest to" if row["about"] == WEAK_MATCHES else "Typical of"
            heading = f"{kind} “{found.spelt(row['class'])}” {row['about']}"
            headed.setdefault(heading.strip(), []).append(row)
    return headed
