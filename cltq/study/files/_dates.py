"""Dates as people write them. What is ambiguous in one is settled once for its whole column."""

import re
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from babel.dates import format_date

from cltq.study.files._formats import as_text
from cltq.study.files._labels import MISSING
from cltq.support.delimited import plain_name
from cltq.support.messages import wording_errors

_LANGUAGES = """en de fr es it pt nl pl ru tr sv da nb fi cs hu ro el bg uk ar fa he hi id vi th ca
sk hr sr""".split()  # noqa: SIM905
_CODES: dict[Any, str] = {"sh": "hr", "no": "nb"}  # Ours, where the libraries have another.
_YEAR_FIRST = ("ja", "ko", "zh", "hu")
_ADVICE = "Say how the dates are written with --date-format, such as %d/%m/%Y."
_MOST_UNREAD = 0.1
_TRIED_IN_VAIN = 50  # After so many it is no column of dates, and trying every language is slow.
_COUNT = re.compile(r"(?!(19|20)\d\d[01]\d([0-3]\d(\d{6})?)?$)(\d{5,}([.,]\d+)?|\d[.,]\d+e\+\d+)")
_SINCE = re.compile(r"(days|seconds|milliseconds) since (\d{4}-\d\d-\d\d)")
_EPOCHS = (
    "Give --date-format 'days since 1960-01-01' for Stata or SAS, 'days since "
    "1970-01-01' for R, 'seconds since 1582-10-14' for SPSS, or the like."
)
_ERAS = {"昭和": 1925, "平成": 1988, "令和": 2018, "s": 1925, "h": 1988, "r": 2018}
_ERA = re.compile(r"(昭和|平成|令和|^[shr])\s*(\d{1,2}|元)(?=[年./])")
# From the word before the first number to the last number that may be the year or the day.
_CORE = re.compile(r"([^\s\d]+\.? )?(\d.*?(?:(?<!\d)\d{4}(?!\d)|$))")
_BEFORE_YEAR = re.compile(r"([^\s\d]+?)\.?(?= \d{4}(?!\d))")
_CLOCK = re.compile(
    r"(?<![\d:])t?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?(?!\w))?"
    r"(?: ?(?:z|(?:gmt|utc)? ?[+-]\d\d?:?\d*)(?!\w))?"
)
_NUMBERS = re.compile(r"(?<!\d)(\d{1,4}) ?([-/.年년 ]) ?(\d{1,2}) ?[-/.月월 ] ?(\d{1,4})(?!\d)")
_MAY_HAVE_YEAR = re.compile(r"\d{4}|\d\D+\d")
# What databases write for "no date".
_NONE = re.compile(
    r"0+$|(0000|0001|1753|1899|9999)\D|(1900|1970)-01-01"
    r"|0?1\D0?1\D(0001|1753|1900|1970)|(31\D12|12\D31)\D9999|00\D00\D00"
)
# Forms that need no guess, each with its precision.
_FORMS = {
    r"(?P<year>(19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(t?\d{6}z?)?": "day",
    r"(?P<year>\d{4})-?w(?P<week>\d\d)-?(?P<day>\d)": "day",
    r"(?P<year>\d{4})[- /]?k?w ?(?P<week>\d\d?)": "week",
    r"[kc]?w ?(?P<week>\d\d?)\D+(?P<year>\d{4})": "week",
    r"(?P<year>\d{4})[-/.年년]? ?(?P<month>\d\d?)[月월.]?": "month",
    r"(?P<month>\d\d?)[-/.](?P<year>\d{4})": "month",
    r"(?P<year>\d{4})\W?q(?P<quarter>\d)": "quarter",
    r"q(?P<quarter>\d)\W?(?P<year>\d{4})": "quarter",
    r"(?P<year>(19|20)\d\d)": "year",
}


class _Reading(NamedTuple):
    """What a text can mean."""

    days: dict[str, date]  # Under each order that fits, or under "fixed" if there is no choice.
    precision: str = "day"


def _first_day(parts: dict[str, int]) -> date:
    """Return the day on which one of the `_FORMS` begins."""
    year, day = parts["year"], parts.get("day", 1)
    if "week" in parts:
        return date.fromisocalendar(year, parts["week"], day)
    if "quarter" in parts:
        return date(year, 3 * parts["quarter"] - 2, day)
    return date(year, parts.get("month", 1), day)


@lru_cache
def _months(language: str) -> dict[str, str]:
    """Return the English month for each word that this language puts before the year."""
    meanings: dict[str, set[str]] = {}
    for month, form in product(range(1, 13), ("medium", "long", "LLL y", "LLLL y")):
        day = date(2001, month, 1)
        for word in _BEFORE_YEAR.findall(plain_name(format_date(day, form, language))):
            meanings.setdefault(word, set()).add(format_date(day, "MMMM", "en").lower())
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def _in_english(texts: list[str], language: str | None) -> dict[str, str]:
    """Return each text with its month in English, where the name stands before the year.

    "Listopad" is October in Croatian and November in Czech. The given language decides, or else
    the one that knows most of the column's names.
    """
    words = {word for text in texts for word in _BEFORE_YEAR.findall(text)}
    if not words:
        return {text: text for text in texts}

    def rank(code: str) -> tuple[bool, int]:
        return code == language, len(words.intersection(_months(code)))

    months = ChainMap(*map(_months, sorted(_LANGUAGES, key=rank, reverse=True)))
    return {
        text: _BEFORE_YEAR.sub(lambda word: months.get(word[1], word[0]), text) for text in texts
    }


@lru_cache
def _parser(language: str | None) -> Any:
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    codes = dict.fromkeys([language, *_LANGUAGES] if language in language_order else _LANGUAGES)
    settings: Any = {
        "PARSERS": ["custom-formats", "absolute-time"],
        "PREFER_DAY_OF_MONTH": "first",
        "REQUIRE_PARTS": ["month", "year"],
    }
    return DateDataParser(list(codes), use_given_order=True, settings=settings)


def _by_name(text: str, language: str | None, form: str | None = None) -> _Reading:
    """Read a date with a month's name, whatever stands before and after it."""
    parts = [text]
    if not form and (core := _CORE.search(text)):
        parts += core.group(0, 2)  # With the word before the first number, and without it.
    for part in dict.fromkeys(parts):
        found = _parser(language).get_date_data(part[:80], [form] if form else None)
        has_word = re.search(r"[^\s\d,./:-]{2}", part)
        if found.date_obj and (form or (has_word and _MAY_HAVE_YEAR.search(part))):
            return _Reading({"fixed": found.date_obj.date()}, found.period)
    return _Reading({})


def _by_format(text: str, language: str | None, form: str) -> _Reading:
    precision = "day" if re.search("%[dejVWUxc]", form) else "month"
    for candidate in (text, _without_clock(text)):
        with suppress(ValueError, re.error):
            return _Reading({"fixed": datetime.strptime(candidate, form).date()}, precision)
    return _by_name(candidate, language, form) if "%b" in form.lower() else _Reading({})


def _read(text: str, language: str | None, form: str | None) -> _Reading:
    """Read a text by the given format, by a fixed form, as three numbers, or by a month's name."""
    if form:
        return _by_format(text, language, form)
    for pattern, precision in _FORMS.items():
        if match := re.fullmatch(pattern, text):
            parts = {name: int(digits) for name, digits in match.groupdict().items()}
            with suppress(ValueError):
                return _Reading({"fixed": _first_day(parts)}, precision)
    match = _NUMBERS.search(text)
    if not match or (match[2] == " " and re.search("[a-z]{3}", text)):
        return _by_name(text, language)
    return _by_numbers(text, *match.groups())


def _by_numbers(text: str, first: str, mark: str, second: str, third: str) -> _Reading:
    """Read three numbers, with this mark after the first, in each order that they may be in."""
    if len(first) > 2 or mark in "年년":
        orders = {"fixed": (first, second, third)}
    else:
        orders = {"day first": (third, second, first)}
        if mark != ".":
            orders["month first"] = third, first, second
        if len(first) == 2 and len(third) <= 2:
            orders["year first"] = first, second, third
    days = {}
    for order, (digits, month, day) in orders.items():
        year = datetime.strptime(digits, "%y").year if len(digits) == 2 else int(digits)
        if 90 < year < 200 or 1300 < year < 1500 or 2480 < year < 2600:
            raise ValueError(
                f"The date {text!r} seems to be in the Persian, Islamic, Buddhist or Minguo "
                "calendar. Export the dates in the Gregorian one."
            )
        if year > 9:  # A single digit is no year.
            with suppress(ValueError):
                days[order] = date(year, int(month), int(day))
    return _Reading(days)


def _order(choices: dict[str, dict[str, date]], language: str | None) -> str:
    """Return the one order that fits every date of a column, from the days that each can mean."""
    orders = ["day first", "month first", "year first"]
    orders = [order for order in orders if all(order in days for days in choices.values())]
    if not orders:
        examples = {tuple(days): text for text, days in choices.items() if len(days) == 1}
        raise ValueError(f"The dates are written in different orders: {list(examples.values())}.")
    custom = None
    if language in _YEAR_FIRST:
        custom = "year first"
    elif language and "." in next(iter(choices)):
        custom = "day first"
    if custom in orders:
        return custom
    for text, days in choices.items():
        if len({days[order] for order in orders}) > 1:
            raise ValueError(f"The date {text!r} could be {' or '.join(orders)}. {_ADVICE}")
    return orders[0]


def _counted(texts: list[str], form: str | None) -> dict[str, _Reading]:
    """Read numbers that count from an epoch: a spreadsheet's, Unix time's, or a given one."""
    since = _SINCE.fullmatch(form or "")
    counts = [text for text in texts if _COUNT.fullmatch(text) and (since or not form)]
    if not counts:
        return {}
    numbers = np.array([float(text.replace(",", ".")) for text in counts])
    digits_kept = 6 if "e" in counts[0] else 4
    if numbers.min() > 1e8 and all(float(f"{n:.{digits_kept}g}") == n for n in numbers):
        raise ValueError(
            f"A spreadsheet has rounded timestamps such as {counts[0]!r}. Export them again, and "
            "do not save that file from a spreadsheet."
        )
    if since:
        seconds, epoch = numbers * pd.Timedelta(1, since[1]).total_seconds(), since[2]
    elif numbers.max() < 1e5:
        seconds, epoch = numbers * 86_400, "1899-12-30"
    else:  # In seconds, or in a thousandth of the unit before.
        seconds, epoch = numbers / 1000 ** (np.log10(numbers / 1e8) // 3), "1970-01-01"
    days = (np.datetime64(epoch) + seconds.astype("m8[s]")).astype("M8[D]")
    if not since and not np.datetime64("2000") < days.max() < np.datetime64("today", "Y") + 6:
        raise ValueError(
            f"Dates such as {counts[0]!r} would end in {days.max()}, so they may be counted from "
            f"another epoch. {_EPOCHS}"
        )
    return {text: _Reading({"fixed": day}) for text, day in zip(counts, days.tolist(), strict=True)}


def _check_for_damage(texts: list[str], form: str | None) -> None:
    """Refuse dates that a spreadsheet has taken for other dates, or for numbers."""
    column = "\n".join(texts)
    real = re.findall(r"(?m)^\d{4}-\d\d-(\d\d)", column)
    left = re.findall(r"(?m)^(\d\d?)[-/.](\d\d?)[-/.]\d\d", column)
    if real and left and max(real) <= "12" and all(max(map(int, pair)) > 12 for pair in left):
        raise ValueError(
            "The dates up to the 12th are real dates and the others are text, so a spreadsheet has "
            "swapped their day and month. Import the original again, with the dates as text."
        )
    if not form and re.search(r"(?m)^\d{4}[.,]1$", column) and not re.search(r"(?m)\.10$", column):
        raise ValueError(
            "As a number, a date such as 2024.1 could be January or October. Write the dates as in "
            "2024-10, or give --date-format %Y.%m if it is January."
        )


def _without_clock(text: str) -> str:
    """Remove the time of day and stray marks, and write digits and Japanese eras as in the West."""
    text = _CLOCK.sub(" ", text)
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    text = re.sub("[\u200e\u200f]", "", text)
    return " ".join(text.split()).strip(", '")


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
    texts = list(map(plain_name, unique))
    if not date_format:
        texts = list(map(_without_clock, texts))
    language = _CODES.get(language, language)
    filled = [text for text in texts if text not in MISSING and not _NONE.match(text)]
    _check_for_damage(filled, date_format)
    readings = _counted(filled, date_format)
    written = [text for text in filled if text not in readings]
    for text, english in _in_english(written, language).items():
        readings[text] = _read(english, language, date_format)
        # Other words of the date, such as the "de" in Spanish, can need the month as written.
        if not readings[text].days and english != text:
            readings[text] = _read(text, language, date_format)
        if len(readings) == _TRIED_IN_VAIN and not any(days for days, _ in readings.values()):
            break

    choices = {text: days for text, (days, _) in readings.items() if days and "fixed" not in days}
    order = _order(choices, language) if choices else "fixed"
    day_of = {}
    for text, (days, _) in readings.items():
        day = days.get("fixed") or days.get(order)
        if day and 1700 < day.year < 2200:
            day_of[text] = day
    parsed = pd.Series(list(map(day_of.get, texts)), dtype="datetime64[s]")[codes]
    is_tried = np.array([text in readings for text in texts], bool)[codes]
    unread = codes[is_tried & parsed.isna()]
    if len(unread) > _MOST_UNREAD * is_tried.sum():
        example = unique[unread[0]][:40]
        if re.fullmatch(r"\D*\d\d?(\D+\d\d?)?\D*", _without_clock(example)):
            raise ValueError(
                f"Dates such as {example!r} have no year. Export them with it, or if that number "
                "is the year, give --date-format, such as %b-%y."
            )
        raise ValueError(f"Dates such as {example!r} cannot be read. {_ADVICE}")
    parsed = parsed.reset_index(drop=True)
    parsed.attrs["precisions"] = {precision for days, precision in readings.values() if days}
    return parsed
