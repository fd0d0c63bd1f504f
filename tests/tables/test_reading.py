import csv
import datetime
import io
import json

import openpyxl
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from cltq.tables import _formats, parse_dates, read_table
from cltq.tables._labels import plain_label

TRICKY = ["NA", "null", "None", "4,0", '"', '"a" b', "a;b", "a,b", "a\tb", "a\n\nb", "=1+1"]
ALPHABETS = {"de": "aäÖß€é ,;\t\n\"'", "ja": 'a面白いソ表ｶ、 ,;\t\n"'}
ENCODINGS = [(e, "de") for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")]
ENCODINGS += [("shift_jis", "ja"), ("utf-16", "ja")]


def rows_in(language):
    cell = st.text(ALPHABETS[language], max_size=20).map(lambda text: f"x{text}x")
    return st.lists(
        st.lists(cell | st.sampled_from(TRICKY), min_size=2, max_size=2), min_size=1, max_size=8
    )


@pytest.mark.parametrize(("encoding", "language"), ENCODINGS)
@given(data=st.data())
def test_delimited_round_trip(tmp_path, encoding, language, data):
    rows, buffer = data.draw(rows_in(language)), io.StringIO()
    writer = csv.writer(
        buffer,
        delimiter=data.draw(st.sampled_from(",;\t")),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n"])),
    )
    writer.writerows(
        data.draw(st.sampled_from([[], [["Export"], []], [["Made", "today"]], [["Text", ""]]]))
    )
    writer.writerow(data.draw(st.sampled_from([["text", "label"], [" TEXT ", "Label"]])))
    for row in rows:
        writer.writerows([row, *data.draw(st.sampled_from([[], [[]], [["", ""]]]))])
    (tmp_path / "t.csv").write_bytes(buffer.getvalue().encode(encoding))
    table = read_table(tmp_path / "t.csv", language=language)
    assert table.columns.str.lower().tolist() == ["text", "label"]
    assert table.to_numpy().tolist() == rows


@given(rows_in("de"))
def test_xlsx_and_json_lines_round_trip(tmp_path, rows):
    book = openpyxl.Workbook()
    for row in [["A title"], [], ["text", "label"], *rows]:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(tmp_path / "t.xlsx")
    lines = (json.dumps({"text": text, "label": label}) for text, label in rows)
    (tmp_path / "t.jsonl").write_text("\n\n".join(lines))
    for name in ("t.xlsx", "t.jsonl"):
        assert read_table(tmp_path / name).to_numpy().tolist() == rows


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.txt", 'gut, "sehr"\r\n\r\nNA\n"ja\n', [['gut, "sehr"'], ["NA"], ['"ja']]),
        ("t.csv", "```csv\ntext,label\ngut,1\n```\n", [["gut", "1"]]),
        ("t.txt", "text\tlabel\ngut\t1\n", [["gut", "1"]]),
        ("t.csv", 'text\ngut, sehr gut\n"a\nb"\n', [["gut, sehr gut"], ["a\nb"]]),
        ("t.csv", "sep=;\nRezension;Note\ngut, ja;4,0\nna;2\n", [["gut, ja", "4,0"], ["na", "2"]]),
        ("t.csv", ",body,label\n0,gut,1\n1,na,2\n", [["0", "gut", "1"], ["1", "na", "2"]]),
        ("t.tsv", 'text\tlabel\n"Gut\t1\n"so" na\t2\n', [['"Gut', "1"], ['"so" na', "2"]]),
        (
            "t.jsonl",
            '{"text": "a", "n": 4.0}\n{"Text": null, "m": 1}',
            [["a", "4", ""], ["", "", "1"]],
        ),
    ],
)
def test_awkward_files(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert read_table(tmp_path / name).to_numpy().tolist() == expected


def test_a_code_page_that_shows_late(tmp_path):
    (tmp_path / "t.csv").write_bytes(
        ("text\n" + ("x" * 999 + "\n") * 2000 + "schön\n").encode("cp1252")
    )
    assert read_table(tmp_path / "t.csv", language="de")["text"].iloc[-1] == "schön"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"text,label\ngut,1\nna, ja,2\n", "line 3, has 3 fields"),
        ("t.csv", b'text,label\n"gut, ja,1\nna,2\n', "line 2: a quotation mark"),
        ("t.csv", b"text\n" + b"x" * 1_000_005, "over 1,000,000 characters"),
        ("t.txt", b"x" * 10_000_005, "over 10,000,000 characters"),
        ("t.csv", "text\nschön süß öde\n".encode() + b"\xff", "damaged or foreign bytes"),
        ("t.jsonl", b'{"text": "a"}\n[1]', "line 2"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "old or locked Excel"),
        ("t.xlsx", b"PK\x03\x04", "cannot be read as an xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / name)


def test_sheets_and_unpacked_size(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for title in ("Mai", "Juni"):
        sheet = book.create_sheet(title)
        sheet.append(["text", "date"])
        sheet.append([title, datetime.date(2009, 5, 4)])
    book.save(path)
    with pytest.raises(ValueError, match="--sheet"):
        read_table(path)
    assert read_table(path, sheet="juni").iloc[0].tolist() == ["Juni", "2009-05-04T00:00:00"]
    monkeypatch.setattr(_formats, "MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(ValueError, match="unpacks to over 100 bytes"):
        read_table(path)


def test_label_spellings():
    assert {plain_label(label) for label in ["4", " 4,0", "4.00", "04", "4.0E+00", 4.0, "４"]} == {
        "4"
    }
    assert [plain_label(label) for label in ["10", "0", "-1.0", "3,5", " Sehr  GUT"]] == [
        "10",
        "0",
        "-1",
        "3.5",
        "sehr gut",
    ]


@pytest.mark.parametrize(
    "language", ["en", "de", "fr", "ja", "es", "ru", "zh", "pl", "hi", "ko", "fi"]
)
@given(st.lists(st.dates(datetime.date(1990, 1, 1), datetime.date(2030, 1, 1)), max_size=6))
def test_written_dates_round_trip(language, days):
    days = [*days, datetime.date(2009, 3, 23)]
    for form in ("full", "long", "medium", "dd/MM/yyyy", "d.M.yy", "yyyy/M/d", "yyyyMMdd"):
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


def test_english_in_shift_jis(tmp_path):
    (tmp_path / "t.csv").write_bytes("text\n“Good” it’s not\n".encode("shift_jis"))
    assert read_table(tmp_path / "t.csv", language="en")["text"][0] == "“Good” it’s not"
