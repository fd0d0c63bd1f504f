"""Dates as people write them. The order of day and month is settled once for a whole column."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

import pandas as pd
import regex
from babel import Locale, UnknownLocaleError

from cltq.tables._formats import as_text
from cltq.tables._labels import MISSING
from cltq.tables._table import plain_name
from cltq.text import bare

_TIME = re.compile(
    r"(?:t|\b)\d{1,2}(?::|時)\d{1,2}(?:[:分.,]\d+)*\s*(?:[ap]\.?m\.?)?\s*(?:z|[+-]\d\d:?\d*)?"
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ENGLISH = "January February March April May June July August September October November December"
_ADVICE = "Say how the dates are written with --date-format, such as %d/%m/%Y."


@lru_cache
def _months(language: str) -> dict[str, int]:
    months = {"sept": 9, "mrz": 3, "maerz": 3, "janner": 1}
    for code in ("en", language):
        try:
            contexts = Locale.parse({"sh": "hr", "no": "nb"}.get(code, code)).months.values()
        except (UnknownLocaleError, ValueError):
            continue
        for names in (context[width] for context in contexts for width in ("abbreviated", "wide")):
            for number, name in names.items():
                if not any(map(str.isdigit, name)):
                    word = max(_WORD.findall(name), key=len)
                    months[bare(word)] = number
    return months


def _year(number: str) -> int:
    return int(number) if len(number) == 4 else datetime.strptime(number, "%y").year


def _readings(text: str, months: dict[str, int]) -> dict[str, date]:
    """Return the dates that a text can mean, by order: ``fixed`` where there is only one way."""
    text = _TIME.sub(" ", text).strip()
    numbers = re.findall(r"\d+", text)
    # The last name wins, as a weekday may look like a month: "mar. 3 juin".
    named = [months[word] for word in map(bare, _WORD.findall(text)) if word in months][-1:]
    orders: dict[str, Any] = {}
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # A spreadsheet's day number.
        return {"fixed": date(1899, 12, 30) + timedelta(int(numbers[0]))}
    if re.fullmatch(r"(19|20)\d{6}", text):
        orders["fixed"] = text[:4], text[4:6], text[6:]
    elif named and len(numbers) == 2:
        day, year = sorted(numbers, key=len)
        orders["fixed"] = year, named[0], day
    elif len(numbers) == 3 and len(numbers[0]) == 4:
        orders["fixed"] = numbers
    elif len(numbers) == 3:
        a, b, c = numbers
        orders = {"day first": (c, b, a)}
        if not re.search(r"\d\.\s*\d+\.", text):  # With points, the day always comes first.
            orders |= {"month first": (c, a, b)} | ({"year first": numbers} if len(c) < 3 else {})
    readings = {}
    for order, (year, month, day) in orders.items():
        try:
            readings[order] = date(_year(year), int(month), int(day))
        except (ValueError, OverflowError):
            continue
    return readings


def _by_format(text: str, form: str, months: dict[str, int]) -> date | None:
    def english(word: "regex.Match[str]") -> str:
        number = months.get(bare(word[0]))
        return _ENGLISH.split()[number - 1] if number else word[0]

    for value, pattern in [(text, form), (_WORD.sub(english, text), form.replace("%b", "%B"))]:
        for candidate in (value, _TIME.sub("", value).strip()):
            try:
                return datetime.strptime(candidate, pattern).date()
            except (ValueError, re.error):
                continue
    return None


def _by_column(texts: list[str], months: dict[str, int]) -> dict[str, date | None]:
    readings = {text: _readings(text, months) for text in texts}
    open_ = {text: r for text, r in readings.items() if r and "fixed" not in r}
    orders = [
        o for o in ("day first", "month first", "year first") if all(o in r for r in open_.values())
    ]
    if not orders:
        examples = {tuple(r): text for text, r in open_.items() if len(r) == 1}
        raise ValueError(f"The dates are written in different orders: {list(examples.values())}.")
    for text, reading in open_.items():
        if len({reading[order] for order in orders}) > 1:
            raise ValueError(f"The date {text!r} could be {' or '.join(orders)}. {_ADVICE}")
    return {text: r.get("fixed") or r.get(orders[0]) for text, r in readings.items()}


def parse_dates(
    values: Iterable[Any], language: str = "en", date_format: str | None = None
) -> pd.Series:
    """Return the calendar day of each value, or NaT where there is none.

    Year-first dates, day-first dates, and month names in `language` or English need no format.
    It is an error if the column leaves the order open, or if over a tenth cannot be read.

    Examples
    --------
    >>> parse_dates(["3. März 2009", "04.05.2009", "2009/7/13"], "de").dt.month.tolist()
    [3, 5, 7]
    """
    codes, unique = pd.factorize(pd.Series([as_text(value) for value in values], dtype=object))
    texts, months = [plain_name(text) for text in unique], _months(language)
    given = [text for text in texts if text not in MISSING]
    if date_format:
        days = {text: _by_format(text, date_format, months) for text in given}
    else:
        days = _by_column(given, months)
    unread = pd.Series([text in days and days[text] is None for text in texts], dtype=bool)
    if (
        unread[codes].sum()
        > 0.1 * pd.Series([text in days for text in texts], dtype=bool)[codes].sum()
    ):
        raise ValueError(
            f"Dates such as {unique[unread.argmax()][:40]!r} cannot be read. {_ADVICE}"
        )
    parsed = pd.Series([days.get(text) for text in texts], dtype="datetime64[s]")
    return parsed[codes].reset_index(drop=True)
