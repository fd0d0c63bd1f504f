import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

from cltq import QuantificationWarning
from cltq.datasets import make_reviews, thin
from cltq.evaluation import ae, draw_samples
from cltq.model.words import _fitting
from cltq.projections import DCI
from cltq.quantifiers import PACC
from cltq.support import checks
from experiments.field import estimate_samples, fit_field


@pytest.mark.parametrize("positive", [0.15, 0.5, 0.85])
def test_right_whatever_the_pools_mix(positive):
    task = make_reviews().with_mix(positive)
    indices, true = draw_samples(task.test["label"], repeats=5)
    assert ae(true, fit_field(task).predict_samples(task.test["text"], indices)).mean() < 0.06


def test_pure_collections_are_far_apart(model, task):
    negative, positive = (model.predict(t)[1] for _, t in task.test.groupby("label")["text"])
    assert positive - negative > 0.85


def test_splitting_changes_no_score(model, task, monkeypatch):
    texts = [*task.test["text"][:100], *task.in_domain["text"][:100]]
    whole = model.score_documents(texts)
    assert (np.vstack([model.score_documents([text]) for text in texts]) == whole).all()
    monkeypatch.setattr(checks, "_CHUNK_DOCUMENTS", 7)
    assert (model.set_params(n_jobs=2).score_documents(iter(texts)) == whole).all()


def test_a_document_does_not_vouch_for_its_own_words(fit, task):
    """A word that only one text holds, however often it is repeated, is as unknown as a new one."""
    marked = task.in_domain["text"].iloc[0] + " xyzzy"
    model = fit(target=[*task.in_domain["text"], *[marked] * 20])
    assert model.scores([marked]).columns["words"][0, :2].tolist() == [
        n := len(marked.split()),
        n - 1,
    ]


def test_samples_are_like_collections(model, task):
    texts, indices = task.test["text"], np.arange(200).reshape(2, 100)
    share, low, high = estimate_samples(model, texts, indices)
    result = model.estimate(texts[100:200])
    np.testing.assert_allclose([share[1], low[1], high[1]], result.to_frame().T)
    np.testing.assert_allclose(
        model.predict_samples(texts, indices)[1], model.predict(texts[100:200])
    )


def test_scores_stand_in_for_texts(model, fit, task):
    texts, labels = task.test["text"], task.test["label"][:50]
    scores = model.scores(iter(texts))
    ours = model.estimate(scores, checked=scores.take(slice(50)), checked_labels=labels)
    theirs = model.estimate(texts, checked=texts[:50], checked_labels=labels)
    assert ours.to_frame().equals(theirs.to_frame())
    with pytest.raises(ValueError, match="scored by another model"):
        fit().predict(scores)


@pytest.mark.parametrize("names", [[0, 1], [-1, 1], [0, 2], [False, True], ["z", "a"]])
def test_label_spelling_is_irrelevant(fit, task, names):
    labels = [names[label == "positive"] for label in task.train["label"]]
    found = fit(labels=labels).estimate(task.test["text"]).to_frame().reindex(names)
    np.testing.assert_allclose(found, fit().estimate(task.test["text"]).to_frame(), atol=1e-4)


@pytest.mark.parametrize(
    "quantifier", ["acc", "pacc", "emq", "dys", "kdey", PACC(LogisticRegression())]
)
def test_other_quantifiers(fit, task, quantifier):
    result = fit(quantifier=quantifier, given={"negative": 0.2, "positive": 0.8}).estimate(
        task.test["text"]
    )
    assert result.share["positive"] == pytest.approx(0.5, abs=0.1)
    assert (result.low <= result.share).all()


def test_scl_and_a_projection_of_ones_own(fit, task):
    mine = DCI(40, function="linear")
    with pytest.warns(QuantificationWarning, match="Only 40 pivot pairs"):
        models = [fit(projection="scl"), fit(projection=mine)]
    assert [m.predict(task.test["text"])[1] for m in models] == pytest.approx([0.5, 0.5], abs=0.1)
    assert not hasattr(mine, "pivots_")


def test_three_classes(fit, task):
    english = task.source_pool.groupby("domain").head(250)
    german = make_reviews("music", 500).target_pool
    model = fit(english["text"], english["domain"], german["text"])
    np.testing.assert_allclose(model.predict(german["text"]), [1 / 6, 1 / 6, 2 / 3], atol=0.1)
    assert model.predict(task.test["text"])[0] > 0.9


def test_unbalanced_labels(fit, task):
    train = thin(task.source_pool, 0.85)
    assert fit(train["text"], train["label"]).predict(task.test["text"])[1] == pytest.approx(
        0.5, abs=0.12
    )


def test_scikit_learn_conventions(model, task):
    texts = task.test["text"].sample(frac=1, random_state=0)  # Any index will do.
    assert (pickle.loads(pickle.dumps(model)).predict(texts) == model.predict(texts)).all()
    assert clone(model).get_params() == model.get_params()
    for call in (clone(model).predict, clone(model).estimate, clone(model).save):
        with pytest.raises(NotFittedError):
            call("x.cltq")


def test_given_prevalence(fit, task):
    model = fit(given={"positive": 0.8, "negative": 0.2})
    np.testing.assert_allclose(model.predict(task.in_domain["text"]), [0.2, 0.8])
    with pytest.warns(QuantificationWarning, match="disagrees with the text"):
        fit(given={"positive": 0.2, "negative": 0.8})


def test_a_large_pool_is_sampled(fit, monkeypatch):
    monkeypatch.setattr(_fitting, "MAX_POOL", 600)
    with pytest.warns(QuantificationWarning, match="a random 600 of the 750"):
        assert fit().scorer_.anchor.n_documents == 600


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": [], "labels": []}, "no documents"),
        ({"texts": "one review"}, "one string"),
        ({"target": ["gut", None]}, "None at position 1"),
        ({"target": pd.Series(["gut", np.nan])}, "nan at position 1"),
        ({"target": pd.DataFrame({"text": ["gut"]})}, "one of its columns"),
        ({"target": ["x" * 1_000_001]}, "limit is 1,000,000"),
        ({"target": ["", " "]}, "No word stands"),
        ({"labels": [0, 1]}, "600 documents but 2 labels"),
        ({"labels": [1] * 600}, "single class"),
        ({"labels": [0] * 597 + [1] * 3}, "3 examples, fewer than the 5 folds"),
        ({"labels": [0, None] * 300}, "missing value at position 1"),
        ({"labels": [0, "a"] * 300}, "all strings, all integers"),
        ({"given": {"positive": 0.8, "negative": 0.8}}, "sum to 1, not 1.6"),
        ({"given": {"good": 0.8, "bad": 0.2}}, "has the classes"),
        ({"given": 0.8}, "must map"),
        ({"projection": "lsi"}, "'dci', 'scl', 'encoder'"),
        ({"quantifier": PACC}, "'auto', 'cc'"),
        ({"target_language": "jp"}, "such as 'ja'"),
        ({"dictionary": "absent.txt"}, "no dictionary file"),
        ({"dictionary": {"good": 1}}, "strings to strings"),
    ],
)
def test_bad_fits(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**arguments)


def test_a_failed_call_loses_nothing(model, task):
    before = model.predict(task.test["text"])
    for call, message in [
        (lambda: model.fit(["a"], [0], ["b"]), "single class"),
        (lambda: model.calibrate(["gut"], ["great"]), "holds 'great'"),
        (lambda: model.predict(["", "zzz"]), "word that the model knows"),
        (lambda: model.estimate(["gut"], confidence=95), "between 0 and 1"),
        (lambda: model.estimate(["gut"], checked=["gut"]), "both or neither"),
        (lambda: model.estimate(["gut"], weights=[None]), "missing value"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert (model.predict(task.test["text"]) == before).all()


def test_blank_documents_are_left_out_and_said_so(model, task):
    texts = task.test["text"][:100].tolist()
    with pytest.warns(QuantificationWarning, match="50 of the 150 documents have no known word"):
        result = model.estimate(texts + [""] * 50)
    with pytest.warns(QuantificationWarning):
        samples = model.predict_samples(texts + [""] * 50, [range(150)])
    np.testing.assert_allclose([result.share, samples[0]], [model.predict(texts)] * 2)
    assert result.low.iloc[0] < model.estimate(texts).low.iloc[0]


def test_warnings(fit, model, task):
    english = task.train["text"] + " So."
    noise = np.random.default_rng(0).integers(2, size=600)
    for call, message in [
        (lambda: model.predict(english), "not seem to be in the language 'de'"),
        (lambda: model.predict(task.test["text"] + " xq" * 60), "coverage is poor"),
        (lambda: fit(target_language="fr"), "stated language, 'fr'"),
        (lambda: fit(target=task.in_domain["text"][:300]), "only 300 target documents"),
        (lambda: fit(labels=noise), "near chance"),
    ]:
        with pytest.warns(QuantificationWarning) as caught:
            call()
        assert message in " ".join(str(warning.message) for warning in caught)
    assert model.estimate(task.test["text"]).warnings == []


def test_top_words(model, task):
    words = model.top_words(task.test["text"], 8).groupby("class")["word"].agg(set)
    assert "gut" in words["positive"]
    assert "schlecht" in words["negative"]


def test_predict_puts_no_text_on_disk(model, task, monkeypatch):
    expected = model.predict(task.test["text"])
    monkeypatch.delattr("tempfile.TemporaryFile")
    np.testing.assert_array_equal(model.predict(iter(task.test["text"])), expected)
