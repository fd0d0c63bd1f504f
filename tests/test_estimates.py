import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest

import cltq
from cltq import QuantificationWarning
from cltq.datasets import thin
from cltq.evaluation import ae, draw_samples
from cltq.inference import Total, rectify, wilson
from experiments.field import estimate_samples, own_share, score_intervals


@given(st.integers(0, 50), st.integers(0, 50))
def test_wilson_agrees_with_scipy(k, others):
    n = max(k + others, 1)
    expected = binomtest(k, n).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson(np.array(k / n), n, 0.95), expected, atol=1e-9)


@pytest.mark.parametrize("quality", [2, 0, -2], ids=["good", "useless", "backwards"])
@pytest.mark.parametrize("mix", [[0.5, 0.5], [0.1, 0.9], [0.2, 0.3, 0.5]])
def test_checked_interval_holds_whatever_the_model(mix, quality):
    rng = np.random.default_rng(0)
    y = rng.choice(len(mix), 20_000, p=mix)
    scores = softmax(quality * np.eye(len(mix))[y] + rng.normal(size=(len(y), len(mix))), axis=1)
    true, hits = np.bincount(y) / len(y), []
    for rows in rng.integers(len(y), size=(300, 100)):
        low, high = wilson(*rectify(scores[rows], y[rows], scores)[:2], 0.95)
        hits.append((low <= true) & (true <= high))
    assert np.mean(hits) >= 0.925


def test_checked_beats_counting(model, task):
    ours, counted = own_share(model, task.in_domain, draws=200).to_dict("records")
    assert ours["AE"] < 0.9 * counted["AE"]
    assert ours["width"] < counted["width"]


def test_intervals_cover_the_protocol(model, task):
    indices, true = draw_samples(task.test["label"], repeats=5)
    found = score_intervals(true, *estimate_samples(model, task.test["text"], indices))
    assert found["coverage"] > 0.93
    assert found["width"] < 0.35


@pytest.mark.parametrize("n", [1, 30, 300])
def test_never_empty_and_never_outside(model, task, n):
    part = task.test.query("label == 'positive'").head(n)
    for checked in ({}, {"checked": part["text"], "checked_labels": part["label"]}):
        result = model.estimate(part["text"], **checked)
        table = result.to_frame()
        assert table.eval("0 <= low <= share <= high <= 1 and low < high").all()
        assert result.share.sum() == pytest.approx(1)


def test_calibrate_helps_and_replaces(fit, task):
    indices, true = draw_samples(task.test["label"], repeats=2)
    pool, model = task.in_domain, fit()
    fitted = model.scorer_.fitted
    # Spoil the label-free anchor, as a hard language would.
    anchor = replace(fitted.anchor, share=np.array([0.4, 0.6]))
    model.scorer_ = replace(model.scorer_, anchor=anchor, fitted=replace(fitted, anchor=anchor))

    def error(n, seed):
        checked = pool.sample(n, random_state=seed)
        model.calibrate(checked["text"], checked["label"])
        return ae(true, model.predict_samples(task.test["text"], indices)).mean()

    before = ae(true, model.predict_samples(task.test["text"], indices)).mean()
    with pytest.warns(QuantificationWarning, match="checked labels disagree"):
        few, many = (np.mean([error(n, seed) for seed in range(10)]) for n in (5, 200))
        assert error(50, 0) != error(50, 1) != error(50, 0) == error(50, 0)
    assert many < 0.05 < few < before


def test_labels_needed_gives_the_width(model, task):
    pool = task.in_domain

    def after(n):
        return model.estimate(
            pool["text"], checked=pool["text"][:n], checked_labels=pool["label"][:n]
        )

    result = after(60 + after(60).labels_needed(0.08))
    assert (result.high - result.low).max() == pytest.approx(0.08, abs=0.02)
    assert result.labels_needed(0.2) == 0


def test_checked_documents_from_elsewhere_are_left_out_or_refused(model, task):
    def estimate(*parts):
        sample = pd.concat(parts)
        return model.estimate(
            task.in_domain["text"], checked=sample["text"], checked_labels=sample["label"]
        )

    own, other = task.in_domain.head(60), task.test.head(4)
    with pytest.warns(QuantificationWarning, match="4 of the checked documents are not in the"):
        assert estimate(own, other).to_frame().equals(estimate(own).to_frame())
    with pytest.warns(QuantificationWarning, match="60 checked rows repeat"):
        assert estimate(own, own).to_frame().equals(estimate(own).to_frame())
    with pytest.raises(ValueError, match=r"sample of other data.*Draw a new sample"):
        estimate(own.head(5), task.test.head(40))


def test_another_topic_widens_the_interval(model, task):
    reviews = task.target_pool.groupby("domain").head(180)
    table = cltq.analyse(reviews, model=model, by="domain").groups.query("`class` == 'positive'")
    below = (table["share"] - table["low"]).set_axis(table["group"])
    assert below["books"] < 0.7 * below[["dvd", "music"]].min()
    assert table["documents"].tolist() == [180] * 3
    tiny = cltq.analyse(pd.DataFrame({"text": ["gut", "zzz"], "g": [*"ab"]}), model=model, by="g")
    assert tiny.groups.iloc[-1].tolist()[-2:] == [0, 1]
    assert "These groups have fewer than 50 readable documents: a, b." in tiny.notes


def test_compare_is_sharper_than_two_estimates(model, task):
    before, after = (thin(task.test[i::2], p)["text"] for i, p in enumerate([0.4, 0.6]))
    _, change, low, high = model.compare(before, after).iloc[1]
    assert 0 < low < 0.2 < high
    assert change == pytest.approx((model.predict(after) - model.predict(before))[1])
    assert (
        high - low
        < sum((r.high - r.low).iloc[1] for r in map(model.estimate, (before, after))) / 1.5
    )


def test_inference_holds_no_copy_of_the_sketches(model, task):
    scores = model.scores(task.test["text"]).take(np.arange(100_000) % len(task.test))
    tracemalloc.start()
    Total(model.scorer_.adjustment, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * scores.columns["topic"].nbytes
