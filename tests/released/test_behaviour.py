"""Programs that ran with a release, and use more than its signatures."""

import numpy as np
import pandas as pd
import pytest

import cltq
from cltq import inference
from cltq.tables import write_sample
from experiments.simulations import export

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    table = export(rng, np.full(600, 0.5), g=rng.choice([*"abc"], 600))
    return table.assign(p=np.where(table["pred"] == "positive", 0.9, 0.1))


@pytest.mark.parametrize("column", ["p", "pred"])
@pytest.mark.parametrize(
    "names", ["type a,type b", "atypical,typical", "unclear,yes", "other,spam", "none,spam"]
)
def test_predictions_keep_the_checkers_classes(data, names, column):
    first, second = names.split(",")
    data = data.replace({"negative": first, "positive": second})
    checked = data.sample(80, random_state=0)[["text", "label"]]
    found = cltq.analyse(data, predictions=column, checked=checked).estimate
    assert (found.share.index.tolist(), found.n_checked) == ([first, second], 80)
    assert found.share[first] == pytest.approx(0.5, abs=0.1)


def test_a_checked_table_may_have_its_own_column_named_draw(data):
    checked = data.sample(80, random_state=0)[["text", "label"]].assign(draw=1)
    assert cltq.analyse(data, predictions="pred", checked=checked).estimate.n_checked == 80


def test_a_scale_may_have_two_minus_signs(task):
    train = task.train.replace({"label": {"negative": "--", "positive": "++"}})
    found = cltq.analyse(task.in_domain, train=train, language="de", dictionary=task.dictionary)
    assert found.estimate.share.index.tolist() == ["++", "--"]


@pytest.mark.parametrize("by", [None, "g"])
def test_a_larger_sample_begins_with_the_same_rows(data, by):
    small, large = (write_sample(data, f"{n}.csv", n, by=by)["row"].tolist() for n in (40, 120))
    assert large[:40] == small
    sheet = pd.read_csv("120.csv", dtype=str)
    sheet.loc[:39, "label"] = data["label"].to_numpy()[np.subtract(small, 1)]
    sheet.to_csv("120.csv", index=False)
    found = cltq.analyse(data, predictions="pred", checked="120.csv")
    assert (found.estimate.n_checked, found.warnings) == (40, [])


def test_a_given_model_comes_back_as_it_was(multilingual, task):
    checked = task.test.sample(80, random_state=0)[["text", "label"]]
    found = cltq.analyse(task.test, model=multilingual, checked=checked)
    scores = multilingual.scores(task.test["text"])
    assert found.model.predict(scores).tolist() == multilingual.predict(scores).tolist()
    plain = inference.Scores(scores.probabilities, scores.readable, scores.columns, scores.scorer)
    assert len(scores.joined(plain)) == 2 * len(scores)


def test_inference_takes_lists():
    hard = np.eye(2)[[0, 1, 1, 1]]
    np.testing.assert_allclose(inference.rectify(hard, [0, 1, 1, 1], hard)[0], [0.25, 0.75])
