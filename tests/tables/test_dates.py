import calendar
import datetime

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from cltq.tables import parse_dates

DAYS = st.lists(st.dates(datetime.date(2002, 1, 1), datetime.date(2030, 1, 1)), max_size=5)


@pytest.mark.parametrize(
    "language", ["en", "de", "fr", "ja", "es", "ru", "zh", "pl", "hi", "ko", "fi"]
)
@settings(max_examples=15)
@given(DAYS)
def test_written_dates_round_trip(language, days):
    days = [*days, datetime.date(2009, 3, 23), datetime.date(1999, 3, 23)]
    short = "yy.MM.dd" if language in ("ja", "ko", "zh") else "d.M.yy"
    for form in ("full", "long", "medium", "dd/MM/yyyy", short, "yyyy/M/d", "yyyyMMdd"):
        written = [format_date(day, form, language) for day in days]
        assert parse_dates(written, language).dt.date.tolist() == days


@pytest.mark.parametrize(
    "value",
    [
        "2009-05-04T23:30:00+02:00",
        "04.05.2009 10:15",
        "4 MAI 2009",
        "39937",
        "May 4th, 2009 3:00 PM",
    ],
)
def test_times_and_day_numbers(value):
    assert parse_dates([value, ""], "de").astype(str).fillna("NaT").tolist() == [
        "2009-05-04",
        "NaT",
    ]


def test_ambiguous_dates_need_the_flag():
    with pytest.raises(
        ValueError, match=r"'04/05/2009' could be day first or month first.*--date-format"
    ):
        parse_dates(["04/05/2009"])
    with pytest.raises(ValueError, match="different orders"):
        parse_dates(["13/05/2009", "05/13/2009"])
    with pytest.raises(ValueError, match="'gestern' cannot be read"):
        parse_dates(["gestern"])
    assert parse_dates(["04/05/2009"], date_format="%m/%d/%Y")[0].month == 4
    assert parse_dates(["Mai 09"], "de", "%B %y")[0].month == 5


@pytest.mark.parametrize(
    "form",
    [
        "%Y/%m/%d %I:%M:%S %p GMT+1",
        "%Y-%m-%dT23:59:59.999Z",
        "%Y-%m-%d 00:10:00 +0900",
        "%a, %d %b %Y 23:30:00 -0800",
        "%a %b %d 10:15:00 +0000 %Y",
        "%d.%m.%Y, 18:05 Uhr",
        "%B %d, %Y at 3:04 pm EST",
        "%G-W%V-%u",
        "%Y%m%dT101500Z",
    ],
)
@settings(max_examples=10)
@given(DAYS)
def test_clocks_and_zones_leave_the_day_as_written(form, days):
    assert parse_dates([day.strftime(form) for day in days]).dt.date.tolist() == days


@given(DAYS, st.sampled_from([1, 1000, 10**6, 10**9]))
def test_unix_time(days, unit):
    stamps = [(calendar.timegm(day.timetuple()) + 40_000) * unit for day in days]
    assert parse_dates(stamps).dt.date.tolist() == days


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%B %Y", "%b %Y", "%Y年%m月", "%G-W%V"])
@settings(max_examples=10)
@given(DAYS)
def test_a_month_or_week_stands_for_its_first_day(form, days):
    back = [day.weekday() if "W" in form else day.day - 1 for day in days]
    firsts = [day - datetime.timedelta(n) for day, n in zip(days, back, strict=True)]
    assert parse_dates([day.strftime(form) for day in days]).dt.date.tolist() == firsts


def test_both_spellings_of_the_hindi_october():
    written = ["1 अक्टू॰ 2002", "1 अक्टूबर 2002", "1 अक्तूबर 2002"]
    assert parse_dates(written, "hi").dt.month.tolist() == [10] * 3
