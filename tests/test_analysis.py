"""Breakdowns, checked labels, given predictions and the report, through the command."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cltq
from cltq.cli import app
from cltq.datasets import make_reviews, thin
from cltq.tables import read_table

MODEL = "estimate --data all.csv --model m.cltq"
CELLS = "--by market --by domain --date date"
GIVEN = "estimate --data all.csv --predictions"


@pytest.fixture(scope="module")
def export():
    """Two markets and two products. Only music in the north changes, from 90% to 30%."""
    parts = []
    for seed, (market, domain, month) in enumerate(np.ndindex(2, 2, 2)):
        reviews = make_reviews(["books", "music"][domain], 400, seed + 1).test
        share = 0.3 if (market, domain, month) == (0, 1, 1) else 0.9
        part = thin(reviews, share).sample(200, random_state=0)
        parts.append(part.assign(market=["north", "south"][market], date=f"2024-0{month + 1}-15"))
    table = pd.concat(parts, ignore_index=True)
    y, noise = table["label"] == "positive", np.random.default_rng(0).normal(size=len(table))
    p = 1 / (1 + np.exp(3 - 4 * y - noise))
    return table.assign(p_positive=p, p_negative=1 - p, weight=np.where(y, 1, 3)).assign(
        vendor=np.where(p > 0.5, "Positive", "Negative")
    )


@pytest.fixture(autouse=True)
def files(export, multilingual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export.drop(columns="label").to_csv("all.csv", index=False)
    multilingual.save("m.cltq")


def run(command, **more):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False, **more)


def result(command, **more):
    done = run(f"{command} --format json", **more)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def positive(rows):
    return pd.DataFrame(rows).query("`class` == 'positive'")


def check(export, flags="", n=150, filled=None):
    Path("check.csv").unlink(missing_ok=True)
    assert run(f"sample --data all.csv --out check.csv -n {n} {flags}").exit_code == 0
    sample = read_table("check.csv")
    sample["label"] = sample["text"].map(export.set_index("text")["label"])[:filled]
    sample.to_csv("check.csv", index=False)
    return sample


def holds(found, true):
    return found["classes"]["positive"]["low"] < true < found["classes"]["positive"]["high"]


def test_cells_add_up_and_the_one_change_is_found(export):
    found = result(f"{MODEL} {CELLS} --report r.html --focus negative")
    cells, trends = positive(found["cells"]), positive(found["trends"])
    assert (len(cells), cells["documents"].sum()) == (8, len(export))
    assert cells["share"].mean() == pytest.approx(found["classes"]["positive"]["share"], abs=0.005)
    assert trends.query("high < 0")["by"].tolist() == [{}, {"market": "north", "domain": "music"}]
    page = re.sub(r"<[^>]+>", "", Path("r.html").read_text())
    assert re.search(
        r"In market north, domain music, the share of “negative” rose.*about \d+% are “negative”",
        page,
        re.DOTALL,
    )
    assert re.search(
        rf"documents in all.csv.*m.cltq.*Made on 20.* cltq {cltq.__version__}", page, re.DOTALL
    )
    assert export["text"][0] not in page
    table = pd.read_csv(io.StringIO(run(f"{MODEL} {CELLS} --format csv").stdout))
    rows = positive(table).set_index("group")
    assert rows["trend"]["north / music"] == rows["change"]["north / music / 2024-02"] < -0.4
    assert "Over the whole span" in run(f"{MODEL} {CELLS} --all").stdout


def test_training_preset_and_streams(export, task, encoder):
    task.train.to_csv("en.csv")
    saved, fit = result(MODEL), f"estimate --encoder {encoder} --train en.csv"
    assert result(f"{fit} --data -", input=Path("all.csv").read_bytes()) == saved
    export[:700].to_csv("a.csv")
    export[700:].to_parquet("b.parquet")
    assert result(f"{fit} --data a.csv --data b.parquet") == saved
    assert holds(result(f"{fit} --data all.csv --language-column market"), 0.825)
    preset = result(f"estimate --encoder {encoder} --preset sentiment --data all.csv")
    assert list(preset["classes"]) == ["negative", "positive"]


def test_scores_agree_with_the_shares_and_examples_are_quoted(export):
    found = result(f"{MODEL} --by domain --scores s.csv --examples 2 --report r.html")
    scores = pd.read_csv("s.csv")
    assert scores["text"].tolist() == export["text"].tolist()
    shares = positive(found["groups"])["share"]
    np.testing.assert_allclose(scores.groupby("domain")["positive"].mean(), shares, atol=1e-3)
    quoted = re.findall(r"\(row (\d+)\)", Path("r.html").read_text())
    assert (
        export["label"][np.array(quoted, int) - 2].tolist() == ["positive"] * 2 + ["negative"] * 2
    )


@pytest.mark.parametrize("flags", ["", "--by market --model m.cltq", "--predictions p_positive"])
def test_a_partly_filled_sample_corrects(export, flags):
    sample = check(export, flags, filled=100)
    assert ("chance" in sample) == bool(flags)
    found = result(f"{MODEL} --checked check.csv")
    assert found["checked"] == 100
    assert holds(found, 0.825)


def test_a_sample_of_other_data_is_refused_and_strays_are_left_out(export, task):
    sample = check(export)
    pd.concat([sample, task.test[["text", "label"]][:3]]).to_excel("c.xlsx", sheet_name="Mine")
    found = result(f"{MODEL} --checked c.xlsx --sheet Mine")
    assert found["checked"] == 150
    assert "3 of the checked documents are not in the collection" in found["warnings"][0]
    task.test[:100].to_csv("check.csv")
    assert "Draw a new sample" in run(f"{MODEL} --checked check.csv").stderr


def test_a_chat_models_marks_make_no_class_of_their_own(export):
    forms = np.resize(["{}", "{}.", "**{}**", '"{}."', "`{}`"], len(export))
    chat = [form.format(label) for form, label in zip(forms, export["vendor"], strict=True)]
    export.assign(chat=chat).drop(columns="label").to_csv("all.csv", index=False)
    assert result(f"{GIVEN} chat")["classes"] == result(f"{GIVEN} vendor")["classes"]
    check(export)
    marked, plain = (result(f"{GIVEN} {name} --checked check.csv") for name in ("chat", "vendor"))
    assert marked["classes"] == plain["classes"]


@pytest.mark.parametrize("columns", ["vendor", "p_positive", "p_negative --predictions p_positive"])
def test_given_predictions(export, columns):
    plain = result(f"{GIVEN} {columns}")
    assert plain["classes"]["positive"]["share"] < 0.75
    assert "uncorrected count" in plain["warnings"][0]
    check(export)
    assert holds(result(f"{GIVEN} {columns} --checked check.csv"), 0.825)


def test_weights(export):
    true = np.average(export["label"] == "positive", weights=export["weight"])
    check(export, "--weight weight")
    found = result(f"{GIVEN} vendor --checked check.csv --weight weight")
    assert holds(found, true)
    assert not holds(found, 0.825)
    for value, fault in [(-1, "negative"), ("", "missing"), ("two", "not a number")]:
        export.assign(weight=[1] * 8 + [value] * (len(export) - 8)).to_csv("all.csv")
        assert re.search(
            f"line 10: the weight .* is {fault}", run(f"{MODEL} --weight weight").stderr
        )


@pytest.mark.parametrize(("n", "verdict"), [(3, "No: the range is too wide"), (300, "Yes")])
def test_the_verdict_follows_the_width(export, n, verdict):
    check(export, n=n)
    result(f"{MODEL} --checked check.csv --report r.html")
    page = Path("r.html").read_text()
    assert f"<b>{verdict}" in page
    assert re.search(
        r"\d+ more documents would halve.*cltq sample --data all.csv --checked",
        re.sub("<[^>]+>", "", page),
        re.DOTALL,
    )
