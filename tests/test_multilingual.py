import json
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import cltq
from cltq import MultilingualQuantifier, QuantificationWarning
from cltq.datasets import load_reviews, make_reviews, thin
from cltq.evaluation import ae, draw_samples
from cltq.model import score_collection
from cltq.model.encoder import _classes
from cltq.model.encoder._scorer import PROBE
from cltq.sentences import SMALL, DocumentEncoder, EncoderError, _ctranslate
from cltq.sentences._networks import load_network
from cltq.support.spool import Spool
from experiments.field import estimate_samples, score_intervals


def width(result):
    return (result.high - result.low).iloc[-1]


def test_each_sample_is_estimated_from_itself(multilingual, task):
    indices, true = draw_samples(task.test["label"], repeats=2)
    scores = multilingual.scores(task.test["text"])
    share, low, high = estimate_samples(multilingual, scores, indices)
    found = score_intervals(true, share, low, high)
    assert found["coverage"] >= 0.9
    assert found["width"] < 0.5
    counted = (scores.probabilities[:, 1] > 0.5)[indices].mean(axis=1)
    assert found["AE"] < 0.8 * np.abs(counted - true[:, 1]).mean()
    np.testing.assert_allclose(share[7], multilingual.predict(task.test["text"].iloc[indices[7]]))
    np.testing.assert_allclose(share, multilingual.predict_samples(scores, indices))


def test_several_classes(encoder, task):
    english = task.source_pool.groupby("domain").head(60)
    model = MultilingualQuantifier(encoder).fit(english["text"], english["domain"])
    result = model.estimate(make_reviews("music", 150).target_pool["text"])
    np.testing.assert_allclose(result.share, [1 / 6, 1 / 6, 2 / 3], atol=0.04)
    assert result.share.sum() == pytest.approx(1)


def test_three_examples_give_a_wide_interval(encoder, multilingual, task):
    widths = []
    for few in (task.train.groupby("label").sample(3, random_state=seed) for seed in range(6)):
        with pytest.warns(QuantificationWarning, match="only 3 examples"):
            model = MultilingualQuantifier(encoder).fit(few["text"], few["label"])
        widths.append(width(model.estimate(task.test["text"])))
    assert np.mean(widths) > 1.2 * width(multilingual.estimate(task.test["text"]))
    with pytest.warns(QuantificationWarning, match="1 has only 2 examples"):
        model.fit(["good", "great", "good", "bad", "weak", "dull"], [1, 1, 1, 0, 0, 0])
    result = model.estimate(task.test["text"])
    assert result.low[1] < 0.5 < result.high[1]


def test_another_subject_is_far_from_the_training_text(multilingual):
    scores = (multilingual.scores(make_reviews(d, 100, 1).test["text"]) for d in ("books", "music"))
    distance = multilingual.scorer_.adjustment.distance
    books, music = (distance(own, np.arange(100), np.ones(100)) for own in scores)
    assert books < 0.3 < 0.6 < music


def test_the_end_of_a_long_document_and_emoji_count(multilingual):
    filler = "Der Roman ist lang. " * 400
    texts = [filler + "Wunderbar!", filler + "Schlecht!", "👍👍", "👎"]
    scores = multilingual.scores(texts)
    good, bad, up, down = scores.probabilities[:, 1]
    assert scores.readable.all()
    assert good > bad
    assert up > 0.5 > down


def test_the_end_of_a_sentence_of_many_passages_counts(multilingual):
    good, bad = multilingual.score_documents([f"{'Roman ' * 300}{x}" for x in ("gut", "schlecht")])
    assert good[1] > bad[1]


def test_a_score_does_not_depend_on_its_neighbours(multilingual, task):
    texts, encoder = task.test["text"][:40].tolist(), multilingual.scorer_.encoder
    alone = np.vstack([encoder.encode([text]) for text in texts])
    np.testing.assert_allclose(encoder.encode(texts), alone, atol=0.01)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            ["Kitabu hiki ni kizuri sana, nimekipenda na nitakisoma tena, gut"] * 30,
            r"not know \(Swahili",
        ),
        ([f"Bestellung {n}: alles gut." for n in range(200)], "copies of another"),
        (["N/A", "", "---", "Lorem ipsum dolor", "[deleted]"] * 4, "20 of the 120 documents are"),
    ],
)
def test_warnings(multilingual, task, more, message):
    assert multilingual.estimate(task.test["text"][:100]).warnings == []
    with pytest.warns(QuantificationWarning, match=message):
        multilingual.estimate([*task.test["text"][:100], *more])


def test_nothing_to_read(multilingual):
    with pytest.raises(ValueError, match="None of the documents"):
        multilingual.estimate(["", "n/a", "123"])


def test_a_large_collection_is_sampled(multilingual, task, monkeypatch):
    reviews, read = task.target_pool, []
    everything = multilingual.estimate(reviews["text"])
    call = DocumentEncoder.__call__
    monkeypatch.setattr(DocumentEncoder, "__call__", lambda e, t: read.extend(t) or call(e, t))
    part = multilingual.set_params(max_documents=300).estimate(iter(reviews["text"]))
    assert (len(set(read) - {PROBE}), part.n_documents) == (300, len(reviews))
    assert "A random 300" in part.method
    assert width(part) > width(everything)
    np.testing.assert_allclose(part.share, everything.share, atol=0.07)
    groups = np.where(np.arange(len(reviews)) < 20, "rare", "usual")
    checked = reviews.sample(80, random_state=0)
    found = cltq.analyse(reviews.assign(g=groups), model=multilingual, by="g", checked=checked)
    assert "These groups have fewer than 50 readable documents: rare." in found.notes
    table = found.groups
    assert {*reviews["text"][:20], *checked["text"]} <= set(read)
    assert table["documents"].tolist()[::2] == [20, len(reviews) - 20]
    assert table["low"].iloc[-1] < 0.8 < table["high"].iloc[-1]


def test_checks_are_learnt_from_once(multilingual, task, monkeypatch, tmp_path):
    fits, fit = [], _classes.fit_correction
    monkeypatch.setattr(_classes, "fit_correction", lambda *given: fits.append(1) or fit(*given))
    checked, path = task.test.sample(80, random_state=0)[["text", "label"]], tmp_path / "m.cltq"
    first = cltq.analyse(task.test, model=multilingual, checked=checked, save=path)
    assert len(fits) == 1
    # The saved model has seen these labels, so with them it starts from its untaught weights.
    again = cltq.analyse(task.test, model=path, checked=checked)
    np.testing.assert_allclose(again.estimate.to_frame(), first.estimate.to_frame(), atol=1e-3)


def test_compare(multilingual, task):
    before, after = (thin(task.test[i::2], p)["text"] for i, p in enumerate([0.3, 0.7]))
    _, _, low, high = multilingual.compare(before, after).iloc[1]
    assert 0 < low < 0.4 < high


def test_a_saved_model_names_its_encoder_and_holds_no_text(multilingual, encoder, task, tmp_path):
    multilingual.save(path := tmp_path / "m.cltq")
    loaded = cltq.load(path)
    assert loaded.get_params() == clone(multilingual).get_params()
    ours, theirs = (m.estimate(task.test["text"]).to_frame() for m in (multilingual, loaded))
    assert ours.equals(theirs)
    with zipfile.ZipFile(path) as archive:
        record = json.loads(archive.read("model.json"))
        content = b"".join(map(archive.read, archive.namelist()))
    assert (record["version"], record["encoder"]["name"]) == (4, encoder)
    assert not any(word.encode(code) in content for word in task.dictionary if len(word) > 8
                   for code in ("utf-8", "utf-32-le"))  # fmt: skip


def test_reading_stops_early_and_the_total_does_not_depend_on_the_cells(multilingual):
    reviews = thin(make_reviews(size=8000, random_state=2).test, 0.7)
    read, everything = (
        score_collection(multilingual, Spool(reviews["text"])),
        multilingual.scores(reviews["text"]),
    )
    assert 300 <= np.count_nonzero(read.stands_for) <= 2500
    early, full = multilingual.estimate(reviews["text"]), multilingual.estimate(everything)
    assert early.to_frame().equals(multilingual.estimate(read).to_frame())
    assert width(full) < width(early) < 1.15 * width(full)
    assert early.low["positive"] < 0.7 < early.high["positive"]
    dated = cltq.analyse(reviews, model=multilingual, date="date")
    pd.testing.assert_frame_equal(dated.estimate.to_frame(), early.to_frame())
    asked = cltq.analyse(reviews, model=multilingual, max_documents=5000)
    assert "A random 5,000" in asked.estimate.method


def test_ctrl_c_ends_with_the_answer_so_far(multilingual, task, monkeypatch, capsys):
    calls, score = [], type(multilingual.scorer_).score_chunk

    def interrupted(scorer, texts):
        calls.append(len(texts))
        if sum(calls) > 200:
            raise KeyboardInterrupt
        return score(scorer, texts)

    monkeypatch.setattr(type(multilingual.scorer_), "score_chunk", interrupted)
    found = cltq.analyse(task.in_domain, model=multilingual, progress=True)
    assert "A random 200 of the documents" in found.estimate.method
    assert found.estimate.low["positive"] < 0.8 < found.estimate.high["positive"]
    assert re.search(r"positive \d+% \(\d+% to \d+%\)", capsys.readouterr().err)


def test_a_stated_language_replaces_detection(multilingual, task):
    words = pd.DataFrame({"text": [*task.dictionary][:100], "said": "sw"})
    assert "does not know" in str(cltq.analyse(words, model=multilingual).warnings)
    assert "does not know" not in str(
        cltq.analyse(words, model=multilingual, language="en").warnings
    )
    stated = cltq.analyse(words, model=multilingual, language_column="said")
    assert re.search(r"100% .* not know \(Swahili\).*LaBSE", str(stated.warnings))


def test_a_models_default_prompt_is_used(encoder, tmp_path):
    settings = Path(shutil.copytree(encoder, tmp_path / "p"), "config_sentence_transformers.json")
    prompt = {"prompts": {"query": "wonderful: "}, "default_prompt_name": "query"}
    settings.write_text(json.dumps(json.loads(settings.read_text()) | prompt))
    theirs = load_network(str(settings.parent)).encode(["a dull book"], normalize_embeddings=True)
    ours = DocumentEncoder.pinned(settings.parent)
    np.testing.assert_allclose(ours.encode(["a dull book"]), theirs, atol=1e-5)
    assert np.abs(replace(ours, prompted=False).encode(["a dull book"]) - theirs).max() > 0.1


def test_a_changed_encoder_is_noticed(multilingual):
    multilingual.scorer_.probe = -multilingual.scorer_.probe
    with pytest.raises(EncoderError, match="no longer the encoder"):
        multilingual.predict(["gut"])


def test_without_the_model_or_the_extra(task, tmp_path, encoder, monkeypatch):
    def fit(name):
        MultilingualQuantifier(name).fit(task.train["text"], task.train["label"])

    with pytest.raises(EncoderError, match=r"could not be loaded.*name a folder.*word method"):
        fit(tmp_path)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EncoderError, match=r"'encoder' extra.*word method"):
        fit(shutil.copytree(encoder, tmp_path / "copy"))


@pytest.mark.webis
def test_the_real_encoder_on_real_reviews(lacking):
    try:
        DocumentEncoder.pinned(SMALL)
    except EncoderError as error:
        lacking(str(error))
    examples = cltq.presets.load_preset("sentiment")
    model = MultilingualQuantifier(SMALL).fit(examples["text"], examples["label"])
    assert model.scorer_.encoder.revision == "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    parts = {"de": 0.2, "ja": 0.8}
    reviews = pd.concat(
        thin(load_reviews(language, "books", "test"), share).sample(200, random_state=0)
        .assign(language=language) for language, share in parts.items()
    )  # fmt: skip
    true = (reviews["label"] == "positive").groupby(reviews["language"]).mean().to_numpy()
    table = cltq.analyse(reviews, model=model, by="language").groups.query("`class` == 'positive'")
    assert ((table["low"] < true) & (true < table["high"])).all()
    assert ae(np.c_[1 - true, true], np.c_[1 - table["share"], table["share"]]).max() < 0.15


def test_the_fast_runtime_agrees_with_torch_and_needs_neither_it_nor_a_network(lacking, tmp_path):
    texts = ["Das Buch ist wunderbar.", "とても退屈でした", "Un accueil froid et lent"]
    try:
        theirs = load_network(SMALL, DocumentEncoder.pinned(SMALL).revision).encode(texts)
        ours = DocumentEncoder.pinned(SMALL).encode(texts)
    except EncoderError as error:
        lacking(str(error))
    assert ((ours * theirs).sum(axis=1) / np.linalg.norm(theirs, axis=1)).min() > 0.995
    code = f"""
import socket, sys
socket.socket.connect = socket.getaddrinfo = lambda *_, **__: sys.exit("It went online.")
class Without:
    def find_spec(name, *_):
        if name in ("torch", "transformers", "sentence_transformers"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Without)
from cltq.sentences import DocumentEncoder
encoder = DocumentEncoder.pinned({SMALL!r})
print(encoder.encode(["Gut."]).shape, "de" in encoder.languages())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "(1, 384) True\n", done.stderr


def test_encoders_without_a_revision_are_converted_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("CLTQ_CACHE", str(tmp_path))
    monkeypatch.setattr(
        _ctranslate, "fetched", lambda name, _, file: tmp_path / f"{name}-sha" / file
    )
    for name in "ab":
        (folder := tmp_path / f"encoders/{name}-sha-float32").mkdir(parents=True)
        assert _ctranslate._converted(name, None, {}, "float32") == folder
