"""Descriptions, several labels and "other", on texts about books, films and music."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import cltq
from cltq import MultilingualQuantifier, QuantificationWarning
from cltq.cli import app

CODEBOOK = {
    "Books": "book novel author chapter",
    "Films": "film actor director scene",
    "Music": "album song band guitar",
}
GERMAN = {
    "books": "Buch Roman Autor Kapitel",
    "films": "Film Schauspieler Regisseur Szene",
    "music": "Album Lied Band Gitarre",
}
ENGLISH = {name.lower(): words for name, words in CODEBOOK.items()}
FILLERS = ["lang", "kurz", "neu", "alt", "modern", "laut", "ruhig", "ernst", "schnell", "typisch"]


def texts_of(lists, words=GERMAN, seed=0):
    rng = np.random.default_rng(seed)
    parts = ([w for k in own for w in rng.choice(words[k].split(), 3)] for own in lists)
    return [" ".join([*own, *rng.choice(FILLERS, 2), str(i)]) for i, own in enumerate(parts)]


def themed(n, words=GERMAN):
    marks = np.random.default_rng(n).random((n, 3)) < [0.5, 0.3, 0.1]
    lists = [np.array(list(GERMAN))[own].tolist() for own in marks]
    return pd.DataFrame({"text": texts_of(lists, words), "label": lists}).join(
        pd.DataFrame(marks * 1, columns=list(GERMAN))
    )


def single(counts, words=GERMAN):
    labels = np.random.default_rng(0).permutation(np.repeat(list(GERMAN), counts))
    return pd.DataFrame({"text": texts_of(labels[:, None], words), "label": labels})


def holds(result, true):
    return bool(((result.low <= true) & (true <= result.high)).all())


@pytest.fixture
def command(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.Series(CODEBOOK, name="description").rename_axis("class").to_csv("codes.csv")
    themed(500)[["text"]].to_csv("all.csv")

    def run(flags):
        own = [] if "--model" in flags or "words" in flags else ["--encoder", encoder]
        return CliRunner().invoke(
            app, ["estimate", "--data", "all.csv", *own, *flags.split()], catch_exceptions=False
        )

    return run


def test_descriptions_alone_with_a_class_absent(encoder):
    result = (
        MultilingualQuantifier(encoder)
        .fit_codebook(CODEBOOK)
        .estimate(single([300, 100, 0])["text"])
    )
    np.testing.assert_allclose(result.share, [0.75, 0.25, 0], atol=0.03)
    assert holds(result, [0.75, 0.25, 0])


def test_several_labels_need_not_sum_to_one(encoder, tmp_path):
    train, data = themed(300, ENGLISH), themed(500)
    model = MultilingualQuantifier(encoder, several=True, other=True).fit(
        train["text"], train["label"]
    )
    true = [*data[list(GERMAN)].mean(), (data["label"].map(len) == 0).mean()]
    model.save(tmp_path / "m.cltq")
    result = cltq.load(tmp_path / "m.cltq").estimate(data["text"])
    np.testing.assert_allclose(result.share, true, atol=0.06)
    assert holds(result, true)
    checked = model.estimate(
        data["text"], checked=data["text"][:150], checked_labels=data["label"][:150]
    )
    assert holds(checked, true)
    assert (checked.high - checked.low).mean() < (result.high - result.low).mean()
    groups = cltq.analyse(data, model=model, by="music").groups.set_index(["group", "class"])[
        "share"
    ]
    assert groups["1", "music"] > 0.7 > 0.1 > groups["0", "music"]


def test_every_way_to_keep_several_labels(command):
    train = themed(200, ENGLISH)
    train.assign(label=train["label"].map("; ".join)).to_csv("t.csv")
    train.to_json("t.jsonl", orient="records", lines=True)
    train.to_parquet("t.parquet")
    ways = ["t.csv", "t.jsonl", "t.parquet", "t.csv --label books --label films --label music"]
    first, *others = (command(f"--several --format json --train {way}").stdout for way in ways)
    assert others == [first] * 3
    assert list(json.loads(first)["classes"]) == list(GERMAN)
    assert re.search("seem to hold several labels.*--several", command("--train t.csv").stderr)


def test_a_codebook_through_every_output(command):
    done = command(
        "--codebook codes.csv --several --other --scores s.csv --save m.cltq --report r.html"
    )
    assert "“Books” seems to be the commonest theme" in done.stdout
    assert list(pd.read_csv("s.csv"))[-4:] == [*GERMAN, "other"]
    assert "“Books”" in command("--model m.cltq").stdout
    assert command("--codebook codes.csv --several --scores s.csv").exit_code == 0


def test_unseen_kinds_are_estimated_quoted_or_warned_of(encoder):
    train, data = single([60, 60, 0], ENGLISH), single([100, 100, 200])
    # The toy encoder knows no word of the built-in background, so "other" gets examples.
    more = single([60, 60, 30], ENGLISH).replace({"label": {"music": "none"}})
    found = cltq.analyse(data, train=more, encoder=encoder, other=True, examples=2)
    assert holds(found.estimate, [0.25, 0.25, 0.5])
    quotes = found.examples.query("`class` == 'other'")
    assert quotes["about"].nunique() > 1
    assert set(data["label"][quotes["row"] - 1]) == {"music"}
    model = MultilingualQuantifier(encoder).fit(train["text"], train["label"])
    scores = model.scores(data["text"]).noting(unlike=(data["label"] == "music").to_numpy())
    with pytest.warns(QuantificationWarning, match="50% of the documents look unlike.*other="):
        model.estimate(scores)
    known = scores.take(np.flatnonzero(data["label"] != "music"))
    later = scores.take(
        np.r_[
            np.flatnonzero(data["label"] != "music"), np.flatnonzero(data["label"] == "music")[:60]
        ]
    )
    with pytest.warns(QuantificationWarning, match="More documents than usual look unlike"):
        model.compare(known, later)


def test_examples_and_descriptions_together(encoder):
    train = single([40, 2, 0], ENGLISH)
    found = cltq.analyse(single([100, 100, 200]), train=train, codebook=CODEBOOK, encoder=encoder)
    assert holds(found.estimate, [0.25, 0.25, 0.5])
    assert "'films' has only 2 examples" in found.warnings[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--codebook bad.csv", "line 3.*'a' has no description"),
        ("--codebook all.csv", "The codebook has 500 classes"),
        ("--codebook codes.csv --preset sentiment", "Not --preset and --codebook"),
        ("--preset sentiment --several", "--several has no use with --preset"),
        ("--codebook codes.csv --scorer words --language de", "--codebook is for the encoder"),
        ("--codebook codes.csv --label a --label b", "--label is given once"),
        ("--codebook codes.csv --value jazz=1", "--value names 'jazz'"),
    ],
)
def test_bad_input_gets_one_message(command, flags, message):
    pd.DataFrame({"class": ["a", "a"], "description": ["book", ""]}).to_csv("bad.csv")
    done = command(flags)
    assert done.exit_code == 2
    assert re.search(message, done.stderr.splitlines()[-1])


def test_python_is_told_of_arguments(encoder):
    with pytest.raises(ValueError, match="pass several=True"):
        MultilingualQuantifier(encoder).fit(["a", "b"], [["x"], []])
    with pytest.raises(ValueError, match=r"is a list, such as \['x'\]"):
        MultilingualQuantifier(encoder, several=True).fit(["a", "b"], ["x", "y"])
    with pytest.raises(ValueError, match=r"^per= and date_format= need date="):
        cltq.analyse(themed(9), codebook=CODEBOOK, per="week")


def test_one_theme_alone(command):
    themed(200, ENGLISH).to_csv("t.csv")
    found = json.loads(command("--several --train t.csv --label films --format json").stdout)
    assert found["classes"] == {
        "films": pytest.approx(found["classes"]["films"] | {"share": 0.3}, abs=0.06)
    }


def test_a_class_that_no_checker_used_is_doubted(encoder):
    data, model = themed(500), MultilingualQuantifier(encoder, several=True).fit_codebook(CODEBOOK)
    labels = [[name.title() for name in own if name != "books"] for own in data["label"][:150]]
    with pytest.warns(QuantificationWarning, match="finds 'Books', but no checked label"):
        model.estimate(data["text"], checked=data["text"][:150], checked_labels=labels)


@pytest.mark.parametrize(
    "cells",
    [
        {
            "p": [
                [{"label": "a", "score": a}, {"label": "b", "score": b}]
                for a, b in [(0.9, 0.8), (0.1, 0.0), (0.2, 0.7)]
            ]
        },
        {"p": [{"a": 0.9, "b": 0.8}, {"a": 0.1, "b": 0.0}, {"a": 0.2, "b": 0.7}]},
        {"p": [{"a", "b"}, set(), {"b"}]},
        {"a": ["x", "", ""], "b": ["x", "", "x"]},
    ],
)
def test_several_predicted_labels(cells):
    found = cltq.analyse(
        pd.DataFrame(cells).assign(text="t"), predictions=list(cells), several=True
    )
    assert found.estimate.share.to_dict() == pytest.approx({"a": 1 / 3, "b": 2 / 3})
