import io
import json
import re
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import cltq
from cltq.cli import app
from cltq.sentences import DEFAULT
from cltq.tables import read_table, write_sample

FIT = "estimate --train en.csv --data de.csv --scorer words --language de"
STARS = "--label rating --classes negative=1,2 --classes positive=4,5"
SAMPLE = "sample --data de.csv -n 100 --out check.csv"


@pytest.fixture(autouse=True)
def files(wiktionary, task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task.train.to_csv("en.csv", index=False)
    task.in_domain.drop(columns="label").to_csv("de.csv", index=False)


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


def result(command):
    done = run(f"{command} --format json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_command_and_python_agree(task):
    found = result(f"{FIT} --by domain --date date --per month --save de.cltq")
    assert found["documents"] == 750
    assert found["classes"]["positive"]["low"] < 0.8 < found["classes"]["positive"]["high"]
    months = {row["group"]: row["documents"] for row in found["groups"] if row["kind"] == "period"}
    assert months == task.in_domain["date"].str[:7].value_counts().to_dict()
    assert len(found["changes"]) == 2 * 5
    ours = cltq.analyse(
        task.in_domain, train=task.train, scorer="words", language="de", by="domain", date="date"
    )
    assert json.loads(ours.to_json()) == found
    assert result("estimate --model de.cltq --data de.csv")["classes"] == found["classes"]


def test_excel_files_give_the_clean_result(task):
    clean = result(f"{FIT} --date date")
    stars = task.train.assign(rating=task.train["rating"].astype(str).str.replace(".", ","))
    stars.loc[len(stars)] = {"text": "so so", "rating": "3,0"}
    stars.rename(columns=str.upper).to_excel("en.xlsx", index=False, startrow=2)
    days = pd.to_datetime(task.in_domain["date"]).dt.strftime("%d.%m.%Y")
    table = pd.DataFrame({" Rezension": task.in_domain["text"], "Datum ": days}).to_csv(
        sep=";", index=False
    )
    Path("de.csv").write_bytes(f"Export;\n;\n{table};01.01.2024\n".encode("cp1252"))
    messy = result(f"{FIT.replace('en.csv', 'en.xlsx')} {STARS} --text rezension --date datum")
    assert "de.csv: it is not in Unicode" in messy["warnings"].pop(0)
    assert messy.pop("warnings") == [
        "Left out of de.csv: 1 row with no text.",
        "Left out of en.xlsx: 1 row with the label '3', which is in no class.",
    ]
    assert messy | {"warnings": []} == clean


def test_sample_fill_in_and_check(task):
    assert run(SAMPLE).exit_code == 0
    sample = read_table("check.csv")
    assert (len(sample), set(sample["label"])) == (100, {""})
    truth = sample["text"].map(
        dict(zip(task.in_domain["text"], task.in_domain["label"], strict=True))
    )
    sample.assign(label=truth[:70].str.upper()).to_csv("check.csv", sep=";", index=False)
    found = result(f"{FIT} --checked check.csv")
    assert (found["checked"], found["warnings"]) == (
        70,
        ["Left out of the checked labels: 30 rows with no label."],
    )
    filled = Path("check.csv").read_bytes()
    assert (run(SAMPLE).exit_code, run(f"{FIT} --report check.csv").exit_code) == (2, 2)
    assert Path("check.csv").read_bytes() == filled
    sample.assign(label="postive").to_csv("check.csv")
    assert (
        "label 'postive' (check.csv row 2, check.csv row 3"
        in run(f"{FIT} --checked check.csv").stderr
    )


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("", cltq.MultilingualQuantifier),
        ("--scorer words", cltq.CrossLingualQuantifier),
        ("--source-language en", cltq.CrossLingualQuantifier),
        ("--prevalence positive=0.8", cltq.CrossLingualQuantifier),
    ],
)
def test_a_language_alone_does_not_choose_the_word_method(flags, kind, encoder):
    shutil.copytree(encoder, DEFAULT)  # A folder of that name is taken before the hub is asked.
    result(f"estimate --train en.csv --data de.csv --language de --save m.cltq {flags}")
    assert type(cltq.load("m.cltq")) is kind


@pytest.mark.parametrize("method", ["model", "multilingual", "predictions"])
def test_placeholders_are_left_out_for_every_method(method, task, request):
    source = {"predictions": "label"}
    if method != "predictions":
        source = {"model": request.getfixturevalue(method)}
    reviews = task.test[["text", "label"]].head(200)
    fillers = pd.DataFrame({"text": ["[deleted]", "N/A", "-99"] * 40, "label": "positive"})
    data = pd.concat([fillers, reviews])
    for clean_checks, checks in [(None, None), (reviews[::4], data[::4])]:
        clean = cltq.analyse(reviews, checked=clean_checks, **source)
        found = cltq.analyse(data, checked=checks, **source)
        pd.testing.assert_frame_equal(found.to_frame(), clean.to_frame())
        assert "120 rows with a placeholder" in found.notes[0]
    assert "Left out of the checked labels: 30 rows with a placeholder for a text." in found.notes
    assert set(write_sample(data, "s.csv", 200)["text"]) == set(reviews["text"])
    with pytest.raises(ValueError, match=r"holds no documents.*120 rows with a placeholder"):
        cltq.analyse(fillers, **source)


def test_a_larger_sample_begins_alike():
    small, large = (write_sample("de.csv", "check.csv", n) for n in (10, 30))
    assert large.head(10).equals(small)


def test_prevalence_and_streams():
    done = run(f"{FIT} --prevalence Positive=80%")
    assert re.search(r"positive +80% +7\d% to 8\d%", done.stdout)
    assert "Fitting" in done.stderr
    assert "Fitting" not in done.stdout


def test_users_text_stays_text(model, task):
    hostile = ["<script>alert(1)</script>", "=1+1", "@SUM(A1)", "-2"]
    data = task.test.assign(group=hostile * 150, text="=" + task.test["text"])
    found = cltq.analyse(data, model=model, by="group", date="date", per="week")
    found.save_report("out.html")
    for page in (Path("out.html").read_text(), found._repr_html_()):
        assert "&lt;script&gt;" in page
        assert not re.search(r"<script|src=|href=|url\(", page)
    groups = pd.read_csv(io.StringIO(found.to_csv()))["group"]
    assert {"'=1+1", "'@SUM(A1)", "'-2"} < set(groups)
    sample = write_sample(data, "s.xlsx", 60)
    book = openpyxl.load_workbook("s.xlsx")
    for _, text, label, *_ in list(book.active)[1:]:
        assert (text.data_type, text.value[:2]) == ("s", "'=")
        label.value = data.set_index("text")["label"][text.value[1:]]
    book.save("s.xlsx")
    checked = cltq.analyse(data, model=model, checked="s.xlsx")
    assert (checked.estimate.n_checked, checked.warnings) == (len(sample), [])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("estimate --data de.csv", "either --train"),
        ("estimate --data de.csv --train en.csv --scorer words", "--language"),
        ("estimate --data de.csv --model en.csv", "not a cltq model"),
        (f"{FIT} --data nothing.csv", "no file nothing.csv"),
        (f"{FIT} --by Kategorie", "no column 'Kategorie'. Its columns are: text, rating"),
        (f"{FIT} --per month", "need --date"),
        (f"{FIT} --date date --per decade", "'day', 'week'"),
        (f"{FIT} --date domain", "--date-format"),
        (f"{FIT} --classes positive", "should look like"),
        (f"{FIT} {STARS} --classes neutral=3", "class 'neutral'"),
        (f"{FIT} {STARS} --classes mixed=2", "two classes"),
        (f"{FIT} --prevalence positive=80", "between 0 and 1"),
        (f"{FIT} --confidence 95", "between 0 and 1"),
        (FIT.replace("language de", "language fr"), "download"),
        (f"{FIT} --language fr", "--language is given twice"),
        (f"{FIT} --language=fr", "--language is given twice"),
        ("sample --data de.csv --out s.csv -n 10 -n20", "-n is given twice"),
        (f"{FIT} --value positive=1 --value Positive=-1", "two numbers"),
        (f"{FIT} --value positive=1,000", "could be a decimal mark"),
        (f"{FIT} --by=", "--by needs a column's name"),
        (f"{FIT} --seed -1", "--seed must be"),
        (f"{FIT} --format xml", "table, csv or json"),
        (f"{FIT} --encoding klingon", "no encoding"),
        (f"{FIT} --save de.csv", "also an input"),
        (f"{FIT} --report no/out.html", "no folder"),
        ("sample --data de.csv --out de.csv", "also an input"),
        ("sample --data de.csv --out s.csv -n 9999", "fewer than the 9,999"),
    ],
)
def test_bad_input_gets_one_message(command, message):
    done = run(command)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr.splitlines()[-1]
