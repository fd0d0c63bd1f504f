"""Each rule of book/reference/files.md, on a file from exports/ and on others of its kind."""

import csv
import gzip
import json
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import cltq
from cltq.cli import app
from cltq.study.files import own_words
from cltq.tables import parse_dates, read_table, write_sample

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
PRED = "--predictions pred"
TOPICS = f"topics.csv {PRED} --several"
TICKS = "--label delivery --label price"
DATED = f"{PRED} --date date"
BOTH = {"delivery": 0.75, "price": 0.5}


@pytest.fixture(autouse=True)
def _among_the_exports(monkeypatch):
    monkeypatch.chdir(Path(__file__).with_name("exports"))


def run(flags):
    return CliRunner().invoke(app, shlex.split(f"estimate --data {flags}"), catch_exceptions=False)


def estimate(flags):
    done = run(f"{flags} --format json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def shares(found):
    return {name: row["share"] for name, row in found["classes"].items()}


def of_labels(cells, **flags):
    found = cltq.analyse(pd.DataFrame({"pred": cells}), predictions="pred", **flags)
    return found.estimate.share.to_dict()


@pytest.mark.parametrize(
    ("flags", "expected", "said"),
    [
        (f"codes-1.10-other.csv {PRED}", {"1.1": 0.25, "1.10": 0.5, "other": 0.25}, ""),
        (f"codes-1.10.csv {PRED}", {"1.1": 0.25, "1.10": 0.5, "1.2": 0.25}, ""),
        (
            f"code-paths.csv {PRED}",
            {"delivery: price": 0.5, "delivery: speed": 0.25, "price": 0.25},
            "",
        ),
        (f"space-separated.csv {PRED} --several", BOTH, ""),
        (
            f"overlap-1.csv --data overlap-2.csv {PRED}",
            {"negative": 0.5, "positive": 0.5},
            "20 rows with the same cells as a row of an earlier file",
        ),
        (f"paragraphs.csv {PRED}", {"negative": 0.75, "positive": 0.25}, ""),
        (
            "percent-columns.csv --predictions p_a --predictions p_b --predictions p_c",
            {"a": 0.005, "b": 0.695, "c": 0.3},
            "",
        ),
        *((f"{TOPICS} --codebook codebook-{x}.csv", BOTH, "") for x in ("tag", "name", "code")),
    ],
)
def test_the_right_shares_of_forty_documents(flags, expected, said):
    found = estimate(flags)
    assert (found["documents"], shares(found)) == (40, pytest.approx(expected))
    assert said in str(found["warnings"])


@pytest.mark.parametrize(
    "checked",
    ["row-per-code.csv", *(f"ticks-{word}.csv {TICKS}" for word in ("wahr", "ja", "oui"))],
)
def test_checked_labels_in_any_layout(checked):
    found = estimate(f"{TOPICS} --checked {checked}")
    assert (found["checked"], shares(found), found["warnings"]) == (40, pytest.approx(BOTH), [])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{TOPICS} --checked unreached-false.csv {TICKS}", "last 20 rows.*clear.*column 'none'"),
        (f"{TOPICS} --checked unreached-zero.csv {TICKS}", "last 20 rows.*clear.*column 'none'"),
        ("rating-99.csv --predictions rating", "99 looks like a code for no answer"),
        (f"swapped-dates.xlsx {DATED}", "swapped their day and month.*dates as text"),
        (f"swapped-dates.xlsx {DATED} --date-format %d/%m/%Y", "swapped their day and month"),
        (f"stata-days.csv {DATED}", "would end in 1964.*'days since 1960-01-01' for Stata"),
        (f"spss-seconds.csv {DATED}", "'seconds since 1582-10-14' for SPSS"),
        (f"year-dot-month.xlsx {DATED}", "2024.1 could be January or October"),
        (f"no-year.csv {DATED}", "'01-Jan' have no year"),
        (f"rounded-time.csv {DATED}", "has rounded timestamps.*Export them again"),
        (f"topics.csv.zst {PRED}", "packed with Zstandard; unpack it"),
        (f"topics.numbers {PRED}", "an Apple Numbers file; export the table as CSV or xlsx"),
        (f"{TOPICS} --codebook codebook.qdc", "a REFI-QDA file; export the table"),
    ],
)
def test_the_cause_is_named(flags, message):
    done = run(flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert re.search(message, done.stderr)


@pytest.mark.parametrize("name", ["stata-days.csv", "spss-seconds.csv"])
def test_the_remedy_for_another_epoch_works(name):
    remedy = re.search(rf"(?i)('[^']*') for {name[:4]}", run(f"{name} {DATED}").stderr)[1]
    periods = estimate(f"{name} {DATED} --date-format {remedy}")["groups"]
    assert {row["group"]: row["documents"] for row in periods} == {"2024-03": 20, "2024-04": 20}


def test_the_remedy_for_a_code_among_ratings_works():
    flags = "rating-99.csv --predictions rating"
    found = estimate(f"{flags} {' '.join(re.findall(r'--classes ..=?.', run(flags).stderr))}")
    assert found["mean"]["mean"] == pytest.approx(2)
    assert "4 of the rows have no prediction" in str(found["warnings"])


@pytest.mark.parametrize("code", [9, 98, 999, -1, -99])
def test_any_usual_code_for_no_answer_is_named(code):
    with pytest.raises(ValueError, match=f"^{code} looks like a code"):
        of_labels([1, 2, 3, 4, 5, code])


@pytest.mark.parametrize("scale", [[-1, 0, 1], [-1, 1], [*range(11)], [1, 2, 10], [0, 5, 9, 10]])
def test_a_rating_is_no_code(scale):
    assert len(of_labels(scale)) == len(scale)


def test_the_remedies_for_unreached_rows_work():
    sheet = read_table("unreached-false.csv")
    flags = {"predictions": "pred", "several": True}
    cleared = sheet.copy()
    cleared.iloc[20:, 1:] = ""
    found = cltq.analyse("topics.csv", checked=cleared, label=list(BOTH), **flags).estimate
    assert (found.n_checked, found.share["price"]) == (20, pytest.approx(0.5))
    marked = sheet.assign(none=["x" * (row >= 20) for row in range(40)])
    assert cltq.analyse("topics.csv", checked=marked, **flags).estimate.n_checked == 40


@pytest.mark.parametrize("checked", ["", "--checked deleted-checked.csv"])
def test_placeholders_are_no_documents(checked):
    found = estimate(f"deleted.csv {DATED} {checked}")
    months = [row["share"] for row in found["groups"] if row["class"] == "negative"]
    assert (found["documents"], found["findings"]) == (160, [])
    assert months == pytest.approx([0.5, 0.5], abs=0.02)
    assert "120 rows with a placeholder" in str(found["warnings"])


def test_quoted_mail_is_left_out_for_every_method(tmp_path):
    found = estimate("quoted-mails.csv --predictions truth")
    assert "Quoted mail was left out of" in str(found["warnings"])
    sample = write_sample("quoted-mails.csv", tmp_path / "s.csv", found["documents"])
    truth = read_table("quoted-mails.csv")
    is_billing = sample["row"].rank().astype(int).sub(1).map(truth["truth"]) == "billing"
    assert not sample["text"][is_billing].str.contains("password|\n").any()
    # A file of labels that still has the whole mails finds its rows.
    checked = estimate(
        "quoted-mails.csv --predictions truth --checked quoted-mails.csv --label truth"
    )
    assert checked["checked"] == found["documents"]


@pytest.mark.parametrize(
    "quote",
    [
        "\n\nAm 04.06.2024 um 09:10 schrieb Hilfe <h@example.org>:\n> Ihr Passwort\n>\n>> Danke",
        "\nLe 4 juin 2024, Aide a écrit :\nVotre mot de passe",
        "\nOn Tue, 4 Jun 2024 at 09:10, Help Desk\n<help@example.org> wrote:\n\n> Your password",
        "\n2024年6月4日(火) 9:10 サポート <h@example.org>:\n> パスワード",
        "\n\nVon: Hilfe\nGesendet: Dienstag\nBetreff: Passwort\n\nIhr Passwort",
        "\n________________\nFrom: Help <h@example.org>\nYour password",
        " -----Original Message----- From: Help Your password",
    ],
)
def test_other_ways_to_quote(quote):
    assert own_words(f"My bill is wrong.{quote}") == "My bill is wrong."


@pytest.mark.parametrize(
    "text",
    [
        "Good.\n>5 stars if I could\nPros: fast\nCons: dear\nVerdict: buy",
        "> Only a quote",
        "In 2019 I bought it -- and liked it.\nThe maker wrote to me twice.",
        "From: me\nTo: you\nSubject: bill\n\nIt is wrong.",
    ],
)
def test_what_is_no_quote_stays(text):
    assert own_words(text) is text


def test_rows_without_an_id_or_a_date_are_never_taken_for_one():
    month = pd.DataFrame({"text": ["Thanks", "Late"], "pred": ["good", "bad"]})
    counts = [
        cltq.analyse([table, table], predictions="pred").estimate.n_documents
        for table in (month, month.assign(reviewId=[1, 2]), month.assign(Datum="1.3.2024"))
    ]
    assert counts == [4, 2, 2]


@pytest.mark.parametrize(
    "names",
    [
        ["2.1", "2.10", "12.3"],
        ["C", "C#", "C++"],
        ["price", "price (high)", "price - hidden fees"],
        ["delivery", "delivery: late or lost parcel", "returns: delivery"],
    ],
)
def test_a_label_is_text(names):
    assert of_labels(names * 4) == pytest.approx(dict.fromkeys(map(str.lower, names), 1 / 3))


@pytest.mark.parametrize(
    "cell", ["price delivery", "price, delivery", "price / delivery", "price and delivery"]
)
def test_any_separator_between_known_labels(cell):
    cells = [cell, "delivery", "price", "customer service"]
    expected = {"customer service": 0.25, "delivery": 0.5, "price": 0.5}
    assert of_labels(cells, several=True) == pytest.approx(expected)


def test_a_row_for_each_code_in_examples_and_in_data(encoder):
    rows = read_table("row-per-code.csv")
    numbers, _ = pd.factorize(rows["text"])  # The toy encoder reads only its own words.
    rows["text"] = np.array(cltq.datasets.make_reviews(size=200).train["text"])[numbers]
    cells = rows.groupby("text", sort=False)["label"].agg(";".join).reset_index()
    models = [
        cltq.analyse(cells, train=t, several=True, encoder=encoder).model for t in (rows, cells)
    ]
    assert [model.scorer_.adjustment.examples.tolist() for model in models] == [[30, 20]] * 2
    with pytest.raises(ValueError, match="a row for each class of a text"):
        cltq.analyse(rows, predictions="label", several=True)


def test_a_documents_rows_are_joined_whatever_their_spaces():
    rows = read_table("row-per-code.csv")
    rows.loc[0, "text"] = rows.loc[0, "text"].replace(" ", "\xa0")
    found = cltq.analyse("topics.csv", predictions="pred", several=True, checked=rows).estimate
    assert found.to_frame()["low"].tolist() == pytest.approx([0.75, 0.5], abs=0.001)


def test_two_checkers_in_one_file_are_not_joined():
    rows = read_table("row-per-code.csv")
    rows["coder"] = rows.groupby("text").cumcount()
    found = cltq.analyse("topics.csv", predictions="pred", several=True, checked=rows)
    assert "the checkers differ on 10 rows" in found.warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        "Kategorie;Erklärung\ndelivery;When and how the parcel came\nprice;What it cost",
        "nr,meaning,topic\n1,When and how the parcel came,delivery\n2,What it cost,price",
        "parent,child,definition\nshop,delivery,When it came\nshop,price,What it cost",
        "delivery,When and how the parcel came\nprice,What the item cost",
    ],
)
def test_a_codebooks_columns_may_have_any_names(content, tmp_path):
    (tmp_path / "c.csv").write_text(content, "utf-8")
    assert shares(estimate(f"{TOPICS} --codebook {tmp_path}/c.csv")) == pytest.approx(BOTH)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["Jan 5", "Feb 6"], "have no year"),
        (["3月4日"], "have no year"),
        (["03/04 10:15"], "have no year"),
        (["1740000000000", "1741000000000"], "has rounded"),
        (["1,71E+09"], "has rounded"),
        (["19800"], "another epoch"),
        (["2340000123"], "another epoch"),
        (["2024-01-03", "2024-12-03", "3/16/2024"], "swapped"),
    ],
)
def test_other_damaged_dates_are_named(dates, message):
    with pytest.raises(ValueError, match=message):
        parse_dates(dates)


def test_sound_dates_of_those_kinds_are_read():
    for dates in (["2024.01", "2024.10"], ["2024.1", "2024.10"], ["2024-01-20", "16/10/2024"]):
        assert parse_dates(dates).dt.month.tolist() == [1, 10]
    assert parse_dates(["850000123", "1709632800"]).dt.year.tolist() == [1996, 2024]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.xls", b"<html><table><tr><td>text", "XML or a web page"),
        ("t.db", b"SQLite format 3\0", "a database"),
        ("t.csv", b"7z\xbc\xaf\x27\x1c", "packed with 7-Zip"),
        ("t.docx", b"PK\x03\x04", "a document and no table"),
        ("t.xml.gz", gzip.compress(b"<?xml version"), "XML or a web page"),
    ],
)
def test_other_formats_are_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / name)


def write(table, path):
    name = path.name
    if name.endswith(("json", "jsonl")):
        table.to_json(path, orient="records", lines=name.endswith("l"))
    elif name.endswith("parquet"):
        table.to_parquet(path)
    elif name.endswith("xlsx"):
        table.to_excel(path, index=False)
    else:
        table.to_csv(path, index=False, sep="\t" if "tsv" in name else ",")


@pytest.mark.parametrize(
    "suffix",
    ["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "csv.gz", "csv.bz2", "csv.xz", "zip"],
)
def test_a_file_that_breaks_off_is_refused(suffix, tmp_path):
    texts = [f"Review number {row} of a long export" for row in range(200)]
    write(pd.DataFrame({"text": texts, "stars": 1}), path := tmp_path / f"t.{suffix}")
    path.write_bytes(path.read_bytes()[:-15])
    with pytest.raises(ValueError, match=path.name):
        read_table(path)


# Lines that look like rows of the table, whatever its separator.
LINES = st.text("ab ,;|\"'1", max_size=8) | st.sampled_from(["gut,positive", "a;1", 'say "no"'])
TEXTS = st.lists(LINES, min_size=1, max_size=9).map(lambda lines: "x{}x".format("\n".join(lines)))
TABLES = st.lists(st.tuples(TEXTS, st.sampled_from(["positive", "1"])), min_size=1, max_size=12)


@pytest.mark.parametrize("separator", ",;\t|")
@given(TABLES, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans(), st.booleans())
def test_any_valid_table_reads_back(tmp_path, separator, rows, quoting, by_pandas, text_last):
    table = pd.DataFrame(rows, columns=["text", "label"]).iloc[:, :: -1 if text_last else 1]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        if by_pandas:
            table.to_csv(file, sep=separator, quoting=quoting, index=False)
        else:
            csv.writer(file, delimiter=separator, quoting=quoting).writerows([table, *table.values])
    assert read_table(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet", "xlsx", "tsv.gz"])
@settings(max_examples=10)
@given(TABLES)
def test_any_format_reads_back(tmp_path, suffix, rows):
    write(table := pd.DataFrame(rows, columns=["text", "label"]), tmp_path / f"t.{suffix}")
    assert read_table(tmp_path / f"t.{suffix}").to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("form", ["table", "table --all", "csv", "json"])
def test_control_characters_never_reach_the_terminal(form, tmp_path):
    names = ["a\x1b[2J\x9b1m", "b\x07\u202e"]
    data = pd.DataFrame({"text": "Fine", "pred": names * 9, "g\x1b": names[::-1] * 9})
    data.to_json(path := tmp_path / "d.json", orient="records")
    done = run(f"{path} {PRED} --by g\x1b --examples 1 --format {form}")
    refused = run(f"{path} --predictions missing")
    assert (done.exit_code, refused.exit_code) == (0, 2)
    assert "\\u009b" in done.stdout
    assert not re.search("[\x07\x1b\x9b\u202e]", done.stdout + done.stderr + refused.stderr)
    if form == "json":
        assert names[1] in json.loads(done.stdout)["classes"]


def test_a_sheet_keeps_a_label_such_as_1_10_as_text(tmp_path):
    write_sample("codes-1.10.csv", tmp_path / "s.xlsx", 5, predictions="pred")
    assert openpyxl.load_workbook(tmp_path / "s.xlsx").active["C2"].number_format == "@"
