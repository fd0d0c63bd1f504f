"""What the answer says, in the order in which it says it. The terminal and the page share this."""

from collections.abc import Iterator
from typing import NamedTuple

from cltq.study.report._trust import Trust, of_finding, of_shares
from cltq.study.report._wording import (
    Analysis,
    Row,
    and_joined,
    by_columns,
    group_name,
    groups_of,
    has_tone,
    in_quotes,
    is_binary,
    is_criticism,
    is_uncorrected,
    overall,
    percent,
    place,
    predicate,
    rows_of,
    span,
    subject,
    when,
)
from cltq.support.messages import counted
from cltq.support.tone import OTHER

_MOST_FINDINGS = 4
_MOST_SHARES = 3
_MOST_OF_CHANGE = 2 / 3  # Groups that make this part of the total's change have caused it.


class Statement(NamedTuple):
    """A plain sentence, what there is to add, and how far to trust it."""

    sentence: str
    details: list[str]
    trust: Trust
    finding: Row  # If it is empty, it is about the overall shares.


def _with_range(found: Analysis, row: Row) -> str:
    return "" if is_uncorrected(found) else f" ({span(row)})"


def _has_steps(found: Analysis) -> bool:
    return found.changes is not None and not found.changes.empty


def _overall(found: Analysis) -> str:
    return "Over all periods" if _has_steps(found) else "Overall"


def _of_shares(found: Analysis) -> Statement:
    """Tell of the mean, of the most criticised theme, or else of the largest shares."""
    rows = overall(found)
    named = [row for row in rows if row["class"] != OTHER or is_binary(found)] or rows
    named.sort(key=lambda row: -row["share"])
    largest = [row for row in rows if row["class"] == found.focus] if is_binary(found) else named
    shares = [f"{row['percent']}% {predicate(found, row['class'])}" for row in largest]
    about = "" if is_uncorrected(found) else "about "
    sentence = f"{_overall(found)}, {about}{and_joined(shares[:_MOST_SHARES])}."
    details: list[str] = []
    if found.means is not None:
        sentence, details = _mean(found), []
    elif has_tone(found):
        sentence, details = _most_criticised(found, named)
    elif found.is_first_guess:
        kind = "theme" if found.several else "class"
        sentence = f"{in_quotes(found, named[0]['class'])} seems to be the commonest {kind}."
    if len(named) < len(rows):
        other = next(row for row in rows if row["class"] == OTHER)
        share = f"{other['percent']}% of the documents{_with_range(found, other)}"
        details.append(f"{share} fit nothing on this list, and count as “other”.")
        if other["share"] > named[0]["share"] and not found.is_first_guess:
            sentence += f" Another {other['percent']}% fit nothing on the list."
    return Statement(sentence, details, of_shares(found), {})


def _mean(found: Analysis) -> str:
    total = found.means.iloc[0]
    if is_uncorrected(found):
        return f"The predicted mean is {total['mean']:.2f}."
    return f"The mean is {total['mean']:.2f} ({total['low']:.2f} to {total['high']:.2f})."


def _most_criticised(found: Analysis, themes: list[Row]) -> tuple[str, list[str]]:
    """Return a sentence on the theme that most documents criticise, and where; and its details."""
    theme, *others = sorted(themes, key=lambda row: -row["criticism"]["share"])
    row = theme["criticism"]
    name = row["class"]
    verb = "seems to be" if found.is_first_guess else "is"
    sentence = f"{in_quotes(found, name)} {verb} the most criticised theme"
    share = f"{row['percent']}% of the documents {predicate(found, name)}"
    details = [f"{_overall(found)}, {share}{_with_range(found, row)}."]
    if found.estimate.n_checked:
        part = found.negative_of_mentions.loc[theme["class"]].to_dict()
        details.append(
            f"That is {percent(part['share'])}% of those that mention it ({span(part)})."
        )
    findings = rows_of(found.findings, name)
    if higher := [own for own in findings if own["by"] and own["change"] > 0]:
        sentence += f", above all in {place(higher[0]['by'])}"
    elif columns := by_columns(found):
        top = max(rows_of(groups_of(found, columns[0]), name), key=lambda own: own["share"])
        where = f"{place({columns[0]: top['group']})}, at {percent(top['share'])}%"
        details.append(f"Criticism is highest in {where}, but that may be chance.")
    if others and (second := others[0]["criticism"])["high"] > row["low"]:
        rival = f"{in_quotes(found, second['class'])} follows with {second['percent']}% overall"
        details.append(f"{rival}, and may in truth be ahead.")
    return f"{sentence}.", details


def _of_finding(found: Analysis, row: Row) -> Statement:
    old, new = percent(row["old"]), percent(row["new"])
    if new == old:  # Both were held at 0 or 100.
        new += percent(row["change"])
    name, before, after = row["class"], row["before"], row["after"]
    where = f"In {place(row['by'])}" if row["by"] else "Overall"
    opening = f"{where}, {subject(found, name)}"
    moved = "rose" if row["change"] > 0 else "fell"
    if not row["confirmed"]:
        moved = "may have risen" if row["change"] > 0 else "may have fallen"
    details = []
    if row["kind"] == "difference":
        rest = "elsewhere"
        if before != "the rest":
            rest = f"in {place(dict.fromkeys(row['by'], before))}"
        sentence = f"{where}, {new}% {predicate(found, name)}, against {old}% {rest}."
    elif row["kind"] == "peak":
        sentence = f"{opening} {moved} to {new}% in {when(after)}, against {old}% otherwise."
        details.append("The share has since gone back.")
    elif row["kind"] == "trend":
        sentence = f"{opening} {moved} over time, from {old}% to {new}%."
    else:
        start, _, _ = after.partition(" to ")
        sentence = f"{opening} {moved} from {old}% to {new}% in {when(start)}."
    if row["kind"] in ("step", "trend") and (row["kind"] == "trend" or " to " in before + after):
        details.append(
            f"{new}% is the average of {when(after)}, and {old}% that of {when(before)}."
        )
    return Statement(sentence, details, of_finding(found, row), row)


def _with_its_cause(found: Analysis, total: Row, groups: list[Row]) -> list[Statement]:
    """Tell of a total's change and of the `groups` that moved its way, as one event.

    Where a few groups caused it, they come first. Otherwise it stands for them all.
    """
    parts = found.causes[total["class"]].set_index("group")["part"] / total["change"]
    old, new = percent(total["old"]), percent(total["new"])
    sure = [row for row in groups if row["confirmed"] >= total["confirmed"]]
    explained = sum(parts[group_name(row["by"])] for row in sure)
    if explained >= _MOST_OF_CHANGE and len(sure) < len(parts) / 2:
        first, *rest = (_of_finding(found, row) for row in sure)
        cause = f"With {counted(len(rest), 'other group')}, this" if rest else "This"
        verb = "is" if total["confirmed"] else "may be"
        first.details.append(f"{cause} {verb} what took the overall share from {old}% to {new}%.")
        return [first, *rest]
    statement = _of_finding(found, total)
    if len(parts):
        cause = parts.index[parts.argmax()]
        if parts.max() < _MOST_OF_CHANGE:
            statement.details.append("No single group accounts for the change.")
        elif cause is None:
            statement.details.append("Most of the change is due to the groups' changing sizes.")
        else:
            statement.details.append(f"Most of the change comes from {cause}.")
    return [statement]


def _of_changes(found: Analysis, changes: list[Row]) -> Iterator[Statement]:
    """Yield each change in turn. A total's comes with those of the groups that moved with it."""
    totals = {(row["class"], row["change"] > 0): row for row in changes if not row["by"]}
    told = set()
    for row in changes:
        event = row["class"], row["change"] > 0
        if event not in totals:
            yield _of_finding(found, row)
        elif event not in told:
            told.add(event)
            groups = [x for x in changes if x["by"] and (x["class"], x["change"] > 0) == event]
            yield from _with_its_cause(found, totals[event], groups)


def _follows_from(difference: Row, change: Row) -> bool:
    """Say whether a group differs from the others because a part of it has moved that way."""
    is_part = difference["by"].items() <= change["by"].items()
    is_alike = difference["change"] * change["change"] > 0
    return is_part and is_alike and difference["class"] == change["class"]


def _topic(difference: Row) -> tuple[str, ...]:
    """Return a difference's class, and the column whose groups it compares."""
    return difference["class"], *difference["by"]


def statements(found: Analysis) -> tuple[list[Statement], list[Statement]]:
    """Return what the answer opens with, and the lesser findings.

    Changes come before differences. The overall shares come last, or first where they are the news.
    """
    rows = found.findings.assign(confirmed=True).to_dict("records")
    changes = [row for row in rows if row["kind"] != "difference"]
    unconfirmed = found.unconfirmed.assign(confirmed=False).to_dict("records")
    findings = list(_of_changes(found, changes + unconfirmed))
    # Where one group lies above the rest, the others lie below it, which is no news.
    mirrors: list[Statement] = []
    differences = rows[len(changes) :]
    explained = [row for row in differences if any(_follows_from(row, x) for x in changes)]
    told = set(map(_topic, explained))
    for row in differences:
        if row not in explained:
            (mirrors if _topic(row) in told else findings).append(_of_finding(found, row))
            told.add(_topic(row))
    if has_tone(found):  # What is criticised comes before what is merely mentioned.
        findings.sort(key=lambda statement: not is_criticism(found, statement.finding["class"]))
    main = findings[:_MOST_FINDINGS]
    main.insert(0 if has_tone(found) or found.is_first_guess else len(main), _of_shares(found))
    if found.is_first_guess:
        guess = f"A first guess, not yet checked: {main[0].sentence}"
        main[0] = main[0]._replace(sentence=guess)
    return main, findings[_MOST_FINDINGS:] + mirrors


def looked_at_in_vain(found: Analysis) -> Iterator[str]:
    """Yield a sentence if no period stands out, and one if no group does."""
    kinds = set(found.findings["kind"])
    if _has_steps(found) and kinds <= {"difference"} and found.unconfirmed.empty:
        yield "No change over time stands out from chance."
    has_moved = any(map(len, [*found.findings["by"], *found.unconfirmed["by"]]))
    if found.groups is not None and not has_moved:
        columns = " or ".join(by_columns(found))
        yield f"Differences by {columns} may be chance."
