"""Dates with a month's name. Which month a name means is settled once for a whole column."""

import re
from collections import ChainMap
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from itertools import product
from typing import Any

from babel.dates import format_date

from cltq.support.delimited import plain_name

_LANGUAGES = """en de fr es it pt nl pl ru tr sv da nb fi cs hu ro el bg uk ar fa he hi id vi th ca
sk hr sr""".split()  # noqa: SIM905
# From the word before the first number to the last number that may be the year or the day.
_CORE = re.compile(r"([^\s\d]+\.? )?(\d.*?(?:(?<!\d)\d{4}(?!\d)|$))")
_BEFORE_YEAR = re.compile(r"([^\s\d]+?)\.?(?= \d{4}(?!\d))")
Readings = tuple[dict[str, date], str]


def _code(language: str | None) -> str | None:
    return {"sh": "hr", "no": "nb"}.get(str(language), language)


@lru_cache
def _months(language: str) -> dict[str, str]:
    """Return the English month for each word that this language puts before the year."""
    meanings: dict[str, set[str]] = {}
    for month, form in product(range(1, 13), ("medium", "long", "LLL y", "LLLL y")):
        day = date(2001, month, 1)
        for word in _BEFORE_YEAR.findall(plain_name(format_date(day, form, language))):
            meanings.setdefault(word, set()).add(format_date(day, "MMMM", "en").lower())
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


def in_english(texts: Iterable[str], language: str | None) -> dict[str, str]:
    """Return each text with its month in English, where the name stands before the year.

    "Listopad" is October in Croatian and November in Czech. The given language decides, or else
    the one that knows most of the column's names.
    """
    found = {text: _BEFORE_YEAR.findall(text) for text in texts}
    words = {word for own in found.values() for word in own}
    ranked = sorted(
        _LANGUAGES if words else [],
        key=lambda code: (code != _code(language), -len(words & _months(code).keys())),
    )
    months = ChainMap(*map(_months, ranked))
    return {text: _BEFORE_YEAR.sub(lambda m: months.get(m[1], m[0]), text) for text in found}


@lru_cache
def _parser(language: str | None) -> Any:
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    code = _code(language)
    return DateDataParser(
        [code] * (code in language_order) + [c for c in _LANGUAGES if c != code],
        use_given_order=True,
        settings={
            "PARSERS": ["custom-formats", "absolute-time"],
            "REQUIRE_PARTS": ["month", "year"],
            "PREFER_DAY_OF_MONTH": "first",
        },
    )


def by_name(text: str, language: str | None, form: str | None = None) -> Readings:
    """Read a date with a month's name, whatever stands before and after it."""
    core = _CORE.search(text)
    for part in dict.fromkeys([text, *([core[0], core[2]] if core and not form else [])]):
        found = _parser(language).get_date_data(part[:80], form and [form])
        if found.date_obj and (form or re.search(r"[^\s\d,./:-]{2}", part)):
            return {"fixed": found.date_obj.date()}, found.period
    return {}, "day"
