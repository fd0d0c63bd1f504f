import bz2
import csv
import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from cltq.study.files import _formats, _table, read_table
from cltq.study.files._labels import plain_label
from cltq.support.spool import Spool

TRICKY = ["NA", "null", "None", "4,0", '"', '"a" b', "a;b", "a,b", "a\tb", "a\n\nb", "=1+1"]
ALPHABETS = {"de": "aäÖß€é ,;\t\n\"'", "ja": 'a面白いソ表ｶ、 ,;\t\n"'}
ENCODINGS = [(e, "de") for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")] + [("utf-16", "ja")]
CODE_PAGES = {
    "cp1252": "Schön, daß es für 9 € geliefert wird. Die Größe paßt. Völlig überflüssig, öde.",
    "cp1250": "Skvělá kniha, vřele doporučuji. Příběh je příliš zdlouhavý. Děkuji, určitě ještě.",
    "iso8859-2": "Świetna książka, gorąco polecam. Słaba fabuła, szkoda pieniędzy. Śmieszna treść.",
    "cp1251": "Отличная книга, всем советую. Скучный сюжет, жаль денег. Прочитала за один вечер.",
    "koi8-r": "Отличная книга, всем советую. Скучный сюжет, жаль денег. Прочитала за один вечер.",
    "cp1253": "Εξαιρετικό βιβλίο, το προτείνω. Βαρετή ιστορία, κρίμα. Το διάβασα σε μία νύχτα.",
    "cp1254": "Çok güzel bir kitap, beğendim. Sıkıcı ve gereksiz uzatılmış. Teşekkür ederim.",
    "cp1255": "ספר מצוין, ממליץ לכולם. הסיפור משעמם מאוד. קראתי אותו בלילה אחד.",
    "cp1256": "كتاب رائع أنصح به الجميع. القصة مملة جدا. قرأته في ليلة واحدة.",
    "cp932": "とても面白い本でした. 話が退屈で残念です. 一晩で読み終えました.",
    "euc-jp": "とても面白い本でした. 話が退屈で残念です. 一晩で読み終えました.",
    "gb18030": "这本书非常好看，推荐给大家. 故事很无聊，浪费时间. 我一个晚上就读完了.",
    "big5": "這本書非常好看，推薦給大家. 故事很無聊，浪費時間. 我一個晚上就讀完了.",
    "cp949": "정말 재미있는 책입니다. 이야기가 너무 지루해요. 하룻밤 만에 다 읽었습니다.",
}


def write_xls(table, path):
    sheet = (book := xlwt.Workbook()).add_sheet("Reviews")
    for i, row in enumerate([table.columns, *table.to_numpy()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(path)


WRITERS = {
    "records.json": lambda t, path: t.to_json(path, orient="records", indent=1),
    **{f"{o}.json": lambda t, path, o=o: t.to_json(path, orient=o) for o in ("columns", "index")},
    "split.json": lambda t, path: t.to_json(path, orient="split"),
    "t.parquet": lambda t, path: t.to_parquet(path),
    "t.xls": write_xls,
    "t.ods": lambda t, path: t.to_excel(path, index=False),
    "t.jsonl.gz": lambda t, path: t.to_json(path, orient="records", lines=True),
    "t.csv.bz2": lambda t, path: path.write_bytes(bz2.compress(t.to_csv(index=False).encode(), 1)),
    **{f"t.csv.{e}": lambda t, path: t.to_csv(path, index=False) for e in ("gz", "zip", "xz")},
}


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


@pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
@pytest.mark.parametrize("encoding", CODE_PAGES)
@settings(max_examples=6)
@given(data=st.data())
def test_code_pages_round_trip(tmp_path, encoding, data):
    sentences = st.permutations(CODE_PAGES[encoding].split(". "))
    texts = [". ".join(parts) for parts in data.draw(st.lists(sentences, min_size=2, max_size=9))]
    separator = data.draw(st.sampled_from(",;\t"))
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "t.csv", sep=separator, encoding=encoding)
    assert read_table(tmp_path / "t.csv")["text"].tolist() == texts


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12)
@given(rows_in("de") | rows_in("ja"))
def test_other_formats_round_trip(tmp_path, name, rows):
    table = pd.DataFrame(rows, columns=["text", "label"])
    if name == "t.ods":  # Its writer keeps no tab or line break, and makes a formula of "=".
        table = table.replace(r"[\s=]+", "_", regex=True)
    WRITERS[name](table, tmp_path / name)
    assert read_table(tmp_path / name).to_dict("list") == table.to_dict("list")


def test_several_files_are_matched_by_column(tmp_path):
    (tmp_path / "a.csv").write_text("text,shop\ngut,A\n")
    (tmp_path / "b.jsonl").write_text('{"Shop": "B", "Text": "na"}\n')
    paths = [tmp_path / "a.csv", tmp_path / "b.jsonl"]
    assert read_table(paths).to_numpy().tolist() == [["gut", "A"], ["na", "B"]]
    with pytest.raises(ValueError, match="given twice"):
        read_table(paths * 2)


def test_limits_hold_after_unpacking(tmp_path, monkeypatch):
    content = b"text\n" + b"gut\n" * 1000
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(content))
    (tmp_path / "t.csv.bz2").write_bytes(bz2.compress(content))
    with zipfile.ZipFile(tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", content[:801])
        archive.writestr("b.csv", content[:801])
    assert [len(read_table(path)) for path in sorted(tmp_path.iterdir())] == [1000, 1000, 398]
    monkeypatch.setattr(_table, "MAX_UNPACKED_BYTES", 1000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="unpacks to over 1,000 bytes"):
            read_table(path)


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
    with pytest.warns(UserWarning, match="not in Unicode"):
        assert read_table(tmp_path / "t.csv")["text"].iloc[-1] == "schön"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"text,label\ngut,1\nna, ja,2\n", "line 3, has 3 fields"),
        ("t.csv", b'text,label\n"gut, ja,1\nna,2\n', "line 2: a quotation mark"),
        ("t.csv", b"text\n" + b"x" * 1_000_005, "over 1,000,000 characters"),
        ("t.txt", b"x" * 10_000_005, "over 10,000,000 characters"),
        ("t.csv", "text\nschön süß öde\n".encode() + b"\xff", "with encoding="),
        ("t.jsonl", b'{"text": "a"}\n[1]', "line 2"),
        ("t.xls", b"\xd0\xcf\x11\xe0", "cannot be read as a workbook"),
        ("t.xlsx", b"PK\x03\x04", "cannot be unpacked"),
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
    with pytest.raises(ValueError, match="sheet="):
        read_table(path)
    assert read_table(path, sheet="juni").iloc[0].tolist() == ["Juni", "2009-05-04"]
    monkeypatch.setattr(_formats, "MAX_HELD_BYTES", 100)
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


def test_english_in_shift_jis(tmp_path):
    (tmp_path / "t.csv").write_bytes("text\n“Good” it’s not\n".encode("shift_jis"))
    assert read_table(tmp_path / "t.csv", language="en")["text"][0] == "“Good” it’s not"


def test_hidden_rows_are_read_and_counted(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Second")):
        for cell in ("text", "gut", "na"):
            sheet.append([cell])
    book["Second"].row_dimensions[2].hidden = True
    book.save(content := io.BytesIO())
    # A sheet's file need not be named after its place.
    with zipfile.ZipFile(content) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            member = old.read(name).replace(b"sheet2.xml", b"sheet7.xml")
            new.writestr(name.replace("sheet2.xml", "sheet7.xml"), member)
    with pytest.warns(UserWarning, match="1 of its rows are hidden"):
        assert read_table(tmp_path / "t.xlsx", sheet="Second")["text"].tolist() == ["gut", "na"]


def test_a_spool_is_indexed_as_a_list():
    spool = Spool(["gut", "", "öde"])
    assert [spool[i] for i in range(-3, 3)] == ["gut", "", "öde"] * 2
    with pytest.raises(IndexError):
        spool[-4]
