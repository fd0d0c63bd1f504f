"""Each file in inputs/ is a kind of export that is easy to misread. Its text is invented."""

from pathlib import Path

import openpyxl
import pytest

import cltq
from cltq.tables import parse_dates, read_table, write_sample

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
CLEAN = Path(__file__).parent / "inputs/clean.csv"


@pytest.fixture
def analyse(model, monkeypatch):
    monkeypatch.chdir(CLEAN.parent)
    return lambda name, **flags: cltq.analyse(name, model=model, **flags)


def sizes(table):
    return dict(zip(table["group"], table["documents"], strict=True))


@pytest.mark.parametrize("name", ["joined-files.csv", "columns.json"])
def test_the_clean_result(analyse, name):
    clean, found = (analyse(file, by="group", date="date") for file in ("clean.csv", name))
    assert found.estimate.n_documents == 120
    assert found.to_json() == clean.to_json()


def test_stray_quotes_swallow_no_row(analyse):
    assert analyse("stray-quotes.tsv").estimate.n_documents == 120


def test_a_json_array():
    table = read_table(CLEAN.with_name("array.json"))
    assert len(table) > 1
    assert table.equals(read_table(CLEAN).head(len(table)))


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("cell-named-text.csv", {}, "no column 'text'. Its columns are: Bewertung"),
        ("two-text-columns.csv", {"text": "Komentar"}, "no column 'Komentar'"),
        ("clean.csv", {"checked": "checked-once.csv", "label": "lable"}, "no column 'lable'"),
        ("dates-persian.csv", {"date": "date"}, "Persian.*Gregorian"),
    ],
)
def test_the_cause_is_named(analyse, name, flags, message):
    with pytest.raises(ValueError, match=message):
        analyse(name, **flags)


def test_text_may_name_a_column_of_one_file(analyse):
    found = analyse("two-text-columns.csv", text="Kommentar", checked="checked-once.csv")
    assert found.to_csv() == analyse("clean.csv", checked="checked-once.csv").to_csv()


def test_a_survey_tools_rows(analyse):
    found = analyse("qualtrics.csv", text="Q1", by="Q2")
    assert sum(sizes(found.groups).values()) == 60
    assert "passed over 2 rows" in found.notes[0]


def test_merged_cells(analyse):
    assert list(sizes(analyse("merged-cells.xlsx", by="group").groups).values()) == [12, 12]


@pytest.mark.parametrize("language", [False, True])
@pytest.mark.parametrize(
    ("name", "code", "text"),
    [
        ("serbian-cp1251.csv", "sr", "Одлична књига, препоручујем свима."),
        ("polish-iso8859-2.csv", "pl", "Świetna książka, gorąco polecam każdemu."),
        ("russian-cp1251.csv", "ru", "Отличная книга, всем советую прочитать."),
    ],
)
def test_code_pages(name, code, text, language, tmp_path):
    path = CLEAN.with_name(name)
    n, code = len(read_table(path)), code if language else None
    assert text in write_sample(path, tmp_path / "s.csv", n, language=code)["text"].tolist()


def test_two_encodings(analyse):
    assert "not in Unicode, and was read as" in analyse("two-encodings.csv").notes[0]


@pytest.mark.parametrize(
    ("name", "flags", "periods"),
    [
        ("dates-gmt.csv", {"date": "Zeitstempel"}, ["2024-03", "2024-04"]),
        ("dates-unix.jsonl", {"date": "date", "per": "day"}, ["2024-03-05"]),
        ("dates-year-one.csv", {"date": "date", "per": "week"}, ["(no date)", "2024-W10"]),
    ],
)
def test_periods(analyse, name, flags, periods, tmp_path):
    assert list(sizes(analyse(name, report=tmp_path / "r.html", **flags).periods)) == periods


def test_eastern_dates():
    short, era = (read_table(CLEAN.with_name(f"dates-{n}.csv")) for n in ("korean", "japanese-era"))
    for language in ("ko", "ja", "zh"):
        assert set(parse_dates(short["date"], language).dt.strftime("%Y-%m")) == {"2024-03"}
    with pytest.raises(ValueError, match=r"could be day first or year first.*date_format="):
        parse_dates(short["date"], None)
    assert set(parse_dates(era["date"], None).dt.year) == {2009}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("noncharacter.csv", "Ein gutes"),
        ("half-emoji.jsonl", "Ein gutes"),
        ("error-words.csv", "#N"),
    ],
)
def test_a_sample_opens_and_reads_back(name, text, suffix, tmp_path):
    write_sample(CLEAN.with_name(name), path := tmp_path / f"s{suffix}", 1)
    assert read_table(path)["text"][0].startswith(text)
    assert suffix == ".csv" or openpyxl.load_workbook(path).active["B2"].data_type == "s"


def test_semicolons_between_translations():
    dictionary = cltq.Dictionary.read(CLEAN.with_name("dictionary-semicolons.csv"))
    assert dictionary.translate("good") == ["gut", "schön"]


def test_repeated_checks_count_once(analyse):
    once, twice = (analyse("clean.csv", checked=f"checked-{n}.csv") for n in ("once", "twice"))
    assert twice.estimate.to_frame().equals(once.estimate.to_frame())
    assert "40 documents got more than one label" in twice.notes[0]


def test_skipped_checks_may_be_of_any_class(analyse):
    found = analyse("clean.csv", checked="checked-skipped.csv")
    labels = read_table("checked-skipped.csv")["label"]
    labels = labels[: labels.ne("").cumsum().idxmax() + 1]
    assert "blank, or were unsure" in found.warnings[0]
    assert found.estimate.low["positive"] < labels.eq("positive").mean()
    assert found.estimate.high["positive"] > labels.ne("negative").mean()
    assert "Yes" not in found._repr_html_()
