"""The monthly job: one study file, a file for each month, and rows for a BI tool."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cltq
from cltq.cli import app
from experiments.simulations import export

STUDY = """
data = "exports/*.csv"
checked = "checks/*.csv"
predictions = "pred"
by = "shop"
date = "file"
n = 120
report = "report.html"
"""


def run(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def answer(line):
    done = run(f"estimate {line} --format json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


class Shop:
    """A folder with a study file, into which an export is dropped each month."""

    def __init__(self, folder):
        self.folder, self.truth = Path(folder), {}
        (self.folder / "exports").mkdir(parents=True)
        (self.folder / "study.toml").write_text(STUDY)

    def drop(self, month, share=0.3, name="shop_2025-{:02}.csv"):
        rng = np.random.default_rng(month)
        data = export(rng, np.full(600, share), shop=rng.choice(["north", "south"], 600))
        data["text"] = [f"Review {row} of month {month}" for row in range(600)]
        self.truth |= dict(zip(data["text"], data["label"], strict=True))
        data.drop(columns="label").to_csv(self.folder / "exports" / name.format(month), index=False)

    def fill_in(self, name, rows=None):
        sheet = pd.read_csv(path := self.folder / "checks" / name, dtype=str)
        is_open = sheet["label"].isna() & (sheet.index < (rows or len(sheet)))
        sheet.loc[is_open, "label"] = sheet["text"].map(self.truth)
        sheet.to_csv(path, index=False)
        return sheet[is_open]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = Shop("study [2025]")
    shop.drop(1)
    return shop


STUDY_FLAG = "--study 'study [2025]/study.toml'"


@pytest.mark.parametrize("first_rows", [None, 70])
def test_a_new_month_needs_no_edit(shop, first_rows):
    assert "No checked file fits checks/*.csv" in " ".join(answer(STUDY_FLAG)["warnings"])
    for month in (1, 2, 3):
        shop.drop(month, share=0.8 if month == 3 else 0.3)
        assert run(f"sample {STUDY_FLAG}").exit_code == 0
        added = shop.fill_in(f"check-{month}.csv", first_rows if month == 1 else None)
        if not first_rows:
            assert added["text"].str.endswith(f"month {month}").all()
        result = answer(STUDY_FLAG)
        assert all(note.endswith("rows with no label.") for note in result["warnings"])
        # The newest sheet has every label, and the older ones beside it change nothing.
        alone = answer(f"{STUDY_FLAG} --checked 'study [2025]/checks/check-{month}.csv'")
        assert result == alone
    (finding,) = [row for row in result["findings"] if not row["by"]]
    assert (finding["before"], finding["after"]) == ("2025-01 to 2025-02", "2025-03")
    assert "March 2025" in (shop.folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_that_is_drawn_twice_has_the_same_rows(shop, seed):
    for _ in range(2):
        run(f"sample {STUDY_FLAG} -n 90 --by shop --seed {seed}")
    first, second = (pd.read_csv(path)["text"] for path in sorted(shop.folder.glob("checks/*")))
    assert sorted(first) == sorted(second)
    shop.fill_in("check-1.csv")
    result = answer(STUDY_FLAG)
    assert (result["checked"], result["warnings"]) == (90, [])


def test_a_label_counts_where_it_was_last_changed(shop):
    run(f"sample {STUDY_FLAG}")
    shop.fill_in("check-1.csv")
    shop.drop(2)
    run(f"sample {STUDY_FLAG}")
    shop.fill_in("check-2.csv")
    before = answer(STUDY_FLAG)

    def flip(name):
        sheet = pd.read_csv(path := shop.folder / "checks" / name, dtype=str)
        sheet.loc[sheet["text"].str.endswith("month 1"), "label"] = "positive"
        sheet.to_csv(path, index=False)

    newest = shop.folder / "checks/check-2.csv"
    original = newest.read_bytes()
    flip("check-2.csv")
    corrected = answer(STUDY_FLAG)
    assert corrected["classes"]["positive"]["share"] > before["classes"]["positive"]["share"] + 0.2
    assert corrected["warnings"] == []
    # An older sheet that was changed afterwards is not passed over.
    newest.write_bytes(original)
    flip("check-1.csv")
    assert "the checkers differ" in " ".join(answer(STUDY_FLAG)["warnings"])


def test_merged_classes_do_not_replace_the_finer_labels(shop):
    run(f"sample {STUDY_FLAG}")
    shop.fill_in("check-1.csv")
    sheet = pd.read_csv(path := shop.folder / "checks/check-1.csv", dtype=str)
    sheet.loc[::9, "label"] = "mixed"
    sheet.to_csv(path, index=False)
    merged = "--classes negative=negative,mixed --classes positive=positive"
    assert f"{merged} " in run(f"estimate {STUDY_FLAG} {merged}").stdout
    run(f"sample {STUDY_FLAG} {merged}")
    assert "mixed" in answer(STUDY_FLAG)["classes"]


def test_copies_of_a_sheet_show_no_agreement_on_the_labels_that_it_came_with(shop):
    run(f"sample {STUDY_FLAG}")
    shop.fill_in("check-1.csv")
    shop.drop(2)
    run(f"sample {STUDY_FLAG}")
    (shop.folder / "checks/copy.csv").write_bytes((shop.folder / "checks/check-2.csv").read_bytes())
    shop.fill_in("check-2.csv")
    assert answer(STUDY_FLAG)["warnings"] == []
    added = shop.fill_in("copy.csv")
    assert f"{len(added)} documents got more than one label" in answer(STUDY_FLAG)["warnings"][0]


def test_the_printed_command_names_the_study_and_works(shop):
    printed = run(f"estimate {STUDY_FLAG} --by pred --focus negative").stdout
    (command,) = re.findall(r"cltq (sample .*)", printed)
    out = "'study [2025]/checks/check-1.csv'"
    assert command == f"sample {STUDY_FLAG} --by pred -n 150 --out {out}"
    assert run(command).exit_code == 0
    assert len(pd.read_csv(out.strip("'"))) == 150


def test_a_class_with_a_slash_stays_whole_and_folders_stay_private(shop, tmp_path):
    path = tmp_path / "study [2025]/exports/shop_2025-01.csv"
    flags = "--predictions pred --classes bad/poor=negative --classes good=positive"
    printed = run(f"estimate --data '{path}' {flags} --report r.html").stdout
    page = Path("r.html").read_text("utf-8").replace("&#39;", "'")
    assert str(tmp_path) not in page
    for text in (printed, page):
        (command,) = re.findall(r"cltq (sample [^<\n]*)", text)
        assert "--classes bad/poor=negative" in command
        assert run(command).exit_code == 0


def test_the_file_gives_what_the_flags_give(shop):
    shop.drop(2)
    Path("s.toml").write_text(
        "\ufeffdata = ['study [2025]/exports/shop_2025-01.csv', 'study [2025]/exports/*02.csv']\n"
        "predictions = 'pred'\nconfidence = 0.9\ndate = 'file'\ndate_format = 'shop_%Y-%m'\n"
        "seed = 3\nall = true\nvalue = {bad = -1}\n"
        "[classes]\nbad = ['negative']\ngood = 'positive'",
        "utf-8",
    )
    flags = "--predictions pred --confidence 0.9 --date file --value bad=-1"
    flags += " --classes bad=negative --classes good=positive"
    files = " ".join(f"'{path}'" for path in sorted(shop.folder.glob("exports/*")))
    assert answer("--study s.toml") == answer(f"--data {files} {flags}")
    assert answer("--study s.toml --confidence 0.8")["confidence"] == 0.8


def test_a_size_on_the_line_wins_over_a_margin_in_the_file(shop):
    (shop.folder / "study.toml").write_text(STUDY.replace("n = 120", "margin = 10"))
    assert "with 30 documents" in run(f"sample {STUDY_FLAG} -n 30").stderr


@pytest.mark.parametrize(
    "name",
    [
        "2025-{:02}.csv",
        "shop_2025_{:02}.csv",
        "2025{:02}15.csv",
        "store12_2025{:02}.csv",
        "Reviews 2025-{:02} (1).csv",
        "2025_{:02}_final_v2.csv",
        "export-{}-2025.csv.gz",
    ],
)
def test_a_files_name_serves_as_its_period_or_its_group(tmp_path, name):
    shop = Shop(tmp_path)
    for month in (3, 11):
        shop.drop(month, name=name)
    (tmp_path / "exports/~$lock.csv").write_text("Excel has it open")
    found = cltq.analyse(tmp_path / "exports/*", predictions="pred", date="file", by="file")
    assert found.periods["group"].unique().tolist() == ["2025-03", "2025-11"]
    assert set(found.groups["group"]) == {name.format(month).split(".")[0] for month in (3, 11)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("chekced = 'a.csv'", "unknown key 'chekced'. The nearest is 'checked'"),
        ("text = ['a', 'b']", "'text' takes one value"),
        ("examples = 'many'", "'--examples'.*valid int"),
        ('train = "C:\\users\\me.csv"', "is not TOML in UTF-8.*line 1.*backslashes"),
        ("scores = 'exports/scores.csv'", "would be read as data next time"),
    ],
)
def test_a_bad_study_file_gets_one_message(shop, line, message):
    (shop.folder / "study.toml").write_text(line + STUDY)
    done = run(f"estimate {STUDY_FLAG}")
    assert done.exit_code == 2
    assert re.search(message, done.stderr)


def test_what_is_not_there_is_named(shop):
    assert "There is no study file s.toml" in run("estimate --study s.toml").stderr
    assert "is a folder; name its files" in run("estimate --data . --predictions pred").stderr
    shop.drop(2, name="Feb25.csv")
    assert "The name of the file 'Feb25' has no date" in run(f"estimate {STUDY_FLAG}").stderr
    assert "No file fits *.tsv" in run("estimate --data *.tsv --predictions pred").stderr


def test_scores_can_be_joined_to_the_export(tmp_path):
    data = export(np.random.default_rng(0), np.full(300, 0.4)).rename(columns={"text": "body"})
    data = data.assign(id=[f"{row:05}" for row in range(300)], refund=-2.5, note="=1+1")
    data.loc[7, "body"] = "[deleted]"
    sample = data.drop(7).sample(60, random_state=0)
    flags = {"text": "body", "predictions": "pred", "checked": sample[["body", "label"]]}
    cltq.analyse(data, scores=tmp_path / "s.csv", **flags)
    scores = pd.read_csv(tmp_path / "s.csv", dtype={"id": str}).set_index("id")
    joined = data.set_index("id").join(scores, how="inner", lsuffix="_true")
    assert len(joined) == 299
    assert joined["body"].equals(joined["body_true"])
    assert joined["label (export)"].equals(joined["label_true"])
    assert set(joined["refund"]) == {-2.5}
    assert set(joined["note"]) == {"'=1+1"}
    assert set(joined.index[joined["checked"]]) == set(sample["id"])
    expected = joined["label_true"].where(joined["checked"], joined["pred"])
    assert joined["label"].equals(expected)
    assert not expected.equals(joined["pred"])


def test_scores_list_several_labels(tmp_path):
    data = pd.DataFrame({"text": [*"abc"], "pred": ["food;bill", "none", "bill"]})
    cltq.analyse(data, predictions="pred", several=True, scores=tmp_path / "s.csv")
    assert pd.read_csv(tmp_path / "s.csv")["label"].tolist() == ["bill;food", "none", "bill"]
