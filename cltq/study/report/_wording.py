"""Shares, classes, groups and periods, as a person would say them."""

from typing import Any

import numpy as np
import pandas as pd

from cltq.support.tone import OTHER, negative, theme_of

Row = dict[str, Any]
Analysis = Any  # `cltq.Analysis` calls these modules, so they cannot import it.
WEAK_MATCHES = "though none is likely to be of it"


def group_name(by: dict[str, Any], period: str | None = None) -> str:
    """Return one name for a crossed group, with its period if it has one."""
    names = [*by.values(), period] if period else by.values()
    return " / ".join(map(str, names)) or "all"


def place(by: dict[str, Any]) -> str:
    """Return a group's name within a sentence, such as ``market FR, product music``."""
    return ", ".join(f"{column} {value}" for column, value in by.items())


def first_day(period: str) -> pd.Timestamp:
    """Return the day on which a period starts."""
    if "W" in period:
        return pd.to_datetime(f"{period}-1", format="%G-W%V-%u")
    return pd.Period(period).to_timestamp()


def when(periods: str, short: bool = False) -> str:
    """Return a period, or a span of them, in words.

    >>> [when(name) for name in ("2025-04", "2025-01 to 2025-03", "2025Q2", "2025-W15")]
    ['April 2025', 'January to March 2025', 'Q2 2025', 'the week of 7 April 2025']
    """
    first, _, last = periods.partition(" to ")
    if last:
        start = when(first, short)
        return f"{start[:-5] if start[-4:] == when(last)[-4:] else start} to {when(last, short)}"
    if not periods[0].isdigit() or periods.isdigit():  # Such as "(no date)", or a year.
        return periods
    day = first_day(periods)
    if "Q" in periods:
        return f"Q{day.quarter} {day.year}"
    month = f"{day.month_name()[: 3 if short else None]} {day.year}"
    if "W" in periods and not short:
        return f"the week of {day.day} {month}"
    return month if len(periods) == len("2025-04") else f"{day.day} {month}"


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


def groups_of(found: Analysis, column: str) -> pd.DataFrame:
    """Return the shares in one column's groups."""
    groups = found.groups
    return groups[groups["column"] == column] if "column" in groups else groups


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


def is_uncorrected(found: Analysis) -> bool:
    """Say whether the shares are a plain count of given predictions."""
    return found.model is None and not found.estimate.n_checked


def is_binary(found: Analysis) -> bool:
    """Say whether one class's share tells all."""
    return len(found.estimate.share) <= 2 and not found.several


def has_tone(found: Analysis) -> bool:
    """Say whether each theme has a negative class."""
    return found.negative_of_mentions is not None


def is_criticism(found: Analysis, name: Any) -> bool:
    """Say whether a class is a theme's negative one."""
    return has_tone(found) and name != theme_of(name)


def overall(found: Analysis) -> list[Row]:
    """Return each class's row, with its share in whole ``percent``.

    Classes that are numbers go in their order. Others go by size, with "other" last. With tone,
    a theme's row has that of its ``criticism``, which is not listed by itself.
    """
    table = found.estimate.to_frame().reset_index()
    table["percent"] = rounded(table["share"], summed=not found.several)
    order = pd.to_numeric(table["class"].astype(str), errors="coerce")
    if order.hasnans:
        order = -table["share"].mask(table["class"] == OTHER, -1)
    rows = {
        row["class"]: row for row in table.iloc[order.argsort(kind="stable")].to_dict("records")
    }
    if has_tone(found):
        for theme in found.negative_of_mentions.index:
            rows[theme]["criticism"] = rows.pop(negative(theme))
    return list(rows.values())


def listed_classes(found: Analysis) -> list[Row]:
    """Return the rows of `overall`, each followed by that of any criticism."""
    return [own for row in overall(found) for own in (row, row.get("criticism")) if own]


def shown_share(row: Row) -> int:
    """Return a row's share in whole points, as it is printed."""
    return row.get("percent", percent(row["share"]))


def span(row: Row) -> str:
    """Return a share's range, which holds the share as it is printed."""
    share = shown_share(row)
    return f"{min(percent(row['low']), share)}% to {max(percent(row['high']), share)}%"


def in_quotes(found: Analysis, name: Any) -> str:
    """Return the name of a class, or of the theme that it criticises, in quotation marks."""
    return f"“{theme_of(found.spelt(name)) if is_criticism(found, name) else found.spelt(name)}”"


def predicate(found: Analysis, name: Any) -> str:
    """Return what a class's documents do, such as ``mention “food”``."""
    verb = "criticise" if is_criticism(found, name) else "mention" if found.several else "be"
    what = "none of the themes" if found.several and name == OTHER else in_quotes(found, name)
    if is_uncorrected(found):
        return f"are predicted to {verb} {what}"
    return f"{'are' if verb == 'be' else verb} {what}"


def subject(found: Analysis, name: Any) -> str:
    """Return what rises or falls, such as ``the share that mention “food”``."""
    if found.several:
        return f"the share of documents that {predicate(found, name)}"
    return f"the {'predicted ' * is_uncorrected(found)}share of {in_quotes(found, name)}"


def and_joined(parts: list[str]) -> str:
    """Return a list as in ``a, b and c``."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def quoted(found: Analysis) -> list[tuple[str, list[Row]]]:
    """Return the quotes under their headings: those of a change, and then the classes' by size."""
    if found.examples is None:
        return []
    headed = []
    by_heading = found.examples.groupby(["class", "about"], sort=False)
    totals = {row["class"]: row["percent"] for row in listed_classes(found)}
    for (name, about), quotes in by_heading:
        does = predicate(found, name)
        heading = f"Overall, {totals[name]}% {does}"
        rank = list(totals).index(name)
        if about.startswith("in "):
            group, _, periods = about.removeprefix("in ").rpartition(" / ")
            heading = f"Some that {does}, from {when(periods)}{f' in {group}' * bool(group)}"
            rank = -1
        elif about == WEAK_MATCHES:
            heading += ". No sentence clearly does, and these come nearest"
        elif about:  # Such as "of kind 1, about 32% of them".
            heading = f"Of the {totals[name]}% that {does}, about {about.split()[4]} are like these"
        headed.append((rank, heading, quotes.to_dict("records")))
    return [(heading, rows) for _, heading, rows in sorted(headed, key=lambda entry: entry[0])]
