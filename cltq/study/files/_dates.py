"""Dates as people write them. What is ambiguous in one is settled once for its whole column."""

import re
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from babel.dates import format_date

from cltq.study.files._formats import as_text
from cltq.study.files._labels import MISSING
from cltq.support.delimited import plain_name
from cltq.support.messages import wording_errors

_LANGUAGES = """en de fr es it pt nl pl ru tr sv da nb fi cs hu ro el bg uk ar fa he hi id vi th ca
sk hr sr""".split()  # noqa: SIM905
_CODES: dict[Any, str] = {"sh": "hr", "no": "nb"}
# From the word before the first number to the last number that may be the year or the day.
_CORE = re.compile(r"([^\s\d]+\.? )?(\d.*?(?:(?<!\d)\d{4}(?!\d)|$))")
_BEFORE_YEAR = re.compile(r"([^\s\d]+?)\.?(?= \d{4}(?!\d))")
Readings = tuple[dict[str, date], str]
_ADVICE = "Say how the dates are written with --date-format, such as %d/%m/%Y."
_YEAR_FIRST = ("ja", "ko", "zh", "hu")
_CLOCK = re.compile(
    r"(?<![\d:])t?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?(?!\w))?"
    r"(?: ?(?:z|(?:gmt|utc)? ?[+-]\d\d?:?\d*)(?!\w))?"
)
_ERA = re.compile(r"(昭和|平成|令和|^[shr])\s*(\d{1,2}|元)(?=[年./])")
_ERAS = {"昭和": 1925, "平成": 1988, "令和": 2018, "s": 1925, "h": 1988, "r": 2018}
_NUMBERS = re.compile(r"(?<!\d)(\d{1,4}) ?([-/.年년 ]) ?(\d{1,2}) ?[-/.月월 ] ?(\d{1,4})(?!\d)")
# What databases write for "no date".
_NONE = re.compile(
    r"0+$|(0000|0001|1753|1899|9999)\D|(1900|1970)-01-01"
    r"|0?1\D0?1\D(0001|1753|1900|1970)|(31\D12|12\D31)\D9999|00\D00\D00"
)
_UNIX, _EXCEL = date(1970, 1, 1), date(1899, 12, 30)
# Forms that need no guess, each with its precision. A period stands for its first day.
_FORMS: list[tuple[str, str, Any]] = [
    (r"([2-6]\d{4})([.,]\d+)?", "day", lambda n, _: _EXCEL + timedelta(int(n))),
    (r"((?:19|20)\d{6})(t?\d{6}z?)?", "day", lambda n, _: date.fromisoformat(n)),
    (r"(\d{9,10})(\d{3}){0,3}(\.\d+)?", "day", lambda n, *_: _UNIX + timedelta(seconds=int(n))),
    (r"(\d{4})-?w(\d\d)-?(\d)", "day", lambda *n: date.fromisocalendar(*map(int, n))),
    (r"(\d{4})[- /]?k?w ?(\d\d?)", "week", lambda y, w: date.fromisocalendar(int(y), int(w), 1)),
    (r"[kc]?w ?(\d\d?)\D+(\d{4})", "week", lambda w, y: date.fromisocalendar(int(y), int(w), 1)),
    (r"(\d{4})[-/.年년]? ?(\d\d?)[月월.]?", "month", lambda y, m: date(int(y), int(m), 1)),
    (r"(\d\d?)[-/.](\d{4})", "month", lambda m, y: date(int(y), int(m), 1)),
    (r"(\d{4})\W?q(\d)", "quarter", lambda y, q: date(int(y), 3 * int(q) - 2, 1)),
    (r"q(\d)\W?(\d{4})", "quarter", lambda q, y: date(int(y), 3 * int(q) - 2, 1)),
    (r"((?:19|20)\d\d)", "year", lambda y: date(int(y), 1, 1)),
]


@lru_cache
def _months(language: str) -> dict[str, str]:
    """Return the English month for each word that this language puts before the year."""
    meanings: dict[str, set[str]] = {}
    for month, form in product(range(1, 13), ("medium", "long", "LLL y", "LLLL y")):
        day = date(2001, month, 1)
        for word in _BEFORE_YEAR.findall(plain_name(format_date(day, form, language))):
            meanings.setdefault(word, set()).add(format_date(day, "MMMM", "en").lower())
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def _in_english(texts: Iterable[str], language: str | None) -> dict[str, str]:
    """Return each text with its month in English, where the name stands before the year.

    "Listopad" is October in Croatian and November in Czech. The given language decides, or else
    the one that knows most of the column's names.
    """
    found = {text: _BEFORE_YEAR.findall(text) for text in texts}
    words = {word for own in found.values() for word in own}
    known = {code: len(words & _months(code).keys()) for code in _LANGUAGES if words}
    ranked = sorted(known, key=lambda code: (code != _CODES.get(language, language), -known[code]))
    months = ChainMap(*map(_months, ranked))
    return {text: _BEFORE_YEAR.sub(lambda m: months.get(m[1], m[0]), text) for text in found}


@lru_cache
def _parser(language: str | None) -> Any:
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    code = _CODES.get(language, language)
    codes = [code] * (code in language_order) + [c for c in _LANGUAGES if c != code]
    settings: Any = {"PARSERS": ["custom-formats", "absolute-time"], "PREFER_DAY_OF_MONTH": "first"}
    settings["REQUIRE_PARTS"] = ["month", "year"]
    return DateDataParser(codes, use_given_order=True, settings=settings)


def _by_name(text: str, language: str | None, form: str | None = None) -> Readings:
    """Read a date with a month's name, whatever stands before and after it."""
    core = _CORE.search(text)
    for part in dict.fromkeys([text, *([core[0], core[2]] if core and not form else [])]):
        found = _parser(language).get_date_data(part[:80], form and [form])
        if found.date_obj and (form or re.search(r"[^\s\d,./:-]{2}", part)):
            return {"fixed": found.date_obj.date()}, found.period
    return {}, "day"


def _readings(text: str, language: str | None) -> Readings:
    """Return the dates that a text can mean, by order (``fixed`` if one way), and its precision."""
    for pattern, precision, build in _FORMS:
        with suppress(ValueError):
            if match := re.fullmatch(pattern, text):
                return {"fixed": build(*match.groups())}, precision
    if not (match := _NUMBERS.search(text)) or (match[2] == " " and re.search("[a-z]{3}", text)):
        return _by_name(text, language)
    a, mark, b, c = match.groups()
    if len(a) > 2 or mark in "年년":
        orders = {"fixed": (a, b, c)}
    else:
        orders = {"day first": (c, b, a)} | ({} if mark == "." else {"month first": (c, a, b)})
        orders |= {"year first": (a, b, c)} if len(a) == 2 and len(c) < 3 else {}
    readings = {}
    for order, (year, month, day) in orders.items():
        full = int(year) if len(year) != 2 else datetime.strptime(year, "%y").year
        if 90 < full < 200 or 1300 < full < 1500 or 2480 < full < 2600:
            raise ValueError(
                f"The date {text!r} seems to be in the Persian, Islamic, Buddhist or Minguo "
                "calendar. Export the dates in the Gregorian one."
            )
        with suppress(ValueError):
            readings[order] = date(full if full > 9 else 0, int(month), int(day))
    return readings, "day"


def _order(open_: dict[str, dict[str, date]], language: str | None) -> str:
    """Return the one order that fits every date of a column."""
    every = ("day first", "month first", "year first")
    orders = [order for order in every if all(order in r for r in open_.values())]
    if not orders:
        examples = {tuple(r): text for text, r in open_.items() if len(r) == 1}
        raise ValueError(f"The dates are written in different orders: {list(examples.values())}.")
    days = {order: [r[order].toordinal() for r in open_.values()] for order in orders}
    usual = "year first" if language in _YEAR_FIRST else "day first"
    settled = language and usual in orders and (usual == "year first" or "." in next(iter(open_)))
    # The language's custom decides, unless it scatters the dates over many more years.
    if settled and (len(open_) < 5 or np.ptp(days[usual]) <= 10 * min(map(np.ptp, days.values()))):
        return usual
    for text, reading in open_.items():
        if len({reading[order] for order in orders}) > 1:
            raise ValueError(f"The date {text!r} could be {' or '.join(orders)}. {_ADVICE}")
    return orders[0]


def _by_format(form: str, text: str, language: str | None) -> Readings:
    precision = "day" if re.search("%[dejVWUxc]", form) else "month"
    for candidate in (text, _without_clock(text)):
        with suppress(ValueError, re.error):
            return {"fixed": datetime.strptime(candidate, form).date()}, precision
    return _by_name(_without_clock(text), language, form) if "%b" in form.lower() else ({}, "day")


def _without_clock(text: str) -> str:
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), _CLOCK.sub(" ", text))
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    return " ".join(text.replace("\u200e", "").replace("\u200f", "").split()).strip(", '")


@wording_errors()
def parse_dates(
    values: Iterable[Any], language: str | None = "en", date_format: str | None = None
) -> pd.Series:
    """Return the calendar day of each value, or NaT where there is none.

    A week, month, quarter or year stands for its first day, and ``attrs["precisions"]`` lists
    which of them there were. It is an error if the column and `language` leave the order of day,
    month and year open, or if over a tenth cannot be read.

    Examples
    --------
    >>> parse_dates(["3. März 2009", "04.05.2009", "2009/7/13"], "de").dt.month.tolist()
    [3, 5, 7]
    """
    codes, unique = pd.factorize(pd.Series([as_text(value) for value in values], dtype=object))
    texts = [plain_name(text) for text in unique]
    texts = texts if date_format else list(map(_without_clock, texts))
    found: dict[str, Readings] = {}
    read: Any = partial(_by_format, date_format) if date_format else _readings
    filled = (text for text in texts if text not in MISSING and not _NONE.match(text))
    for text, english in _in_english(filled, language).items():
        # Other words of the date, such as the "de" in Spanish, can need the month as written.
        for way in dict.fromkeys([english, text]):
            found[text] = read(way, language)
            if found[text][0]:
                break
        if len(found) == 50 and not any(readings for readings, _ in found.values()):
            break  # This is no column of dates, and trying every language is slow.
    open_ = {text: r for text, (r, _) in found.items() if r and "fixed" not in r}
    order = _order(open_, language) if open_ else "fixed"
    days = {text: r.get("fixed") or r.get(order) for text, (r, _) in found.items()}
    days = {text: day if day and 1700 < day.year < 2200 else None for text, day in days.items()}
    given = np.array([text in days for text in texts], bool)
    unread = given & np.array([not days.get(text) for text in texts], bool)
    if unread[codes].sum() > 0.1 * given[codes].sum():
        example = unique[unread.argmax()][:40]
        raise ValueError(f"Dates such as {example!r} cannot be read. {_ADVICE}")
    parsed = pd.Series([days.get(text) for text in texts], dtype="datetime64[s]")
    parsed = parsed[codes].reset_index(drop=True)
    parsed.attrs["precisions"] = {precision for r, precision in found.values() if r}
    return parsed
