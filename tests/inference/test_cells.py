"""Inference on simulated scores, whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from scipy.special import expit, softmax

from cltq.datasets import make_reviews
from cltq.inference import (
    Cells,
    Checked,
    ErrorPrior,
    Scores,
    Supplied,
    Total,
    allocate,
    findings,
    inclusion,
    infer,
    rectify,
    wilson,
    worth,
)
from cltq.model.encoder import adjustment_for


def scored(y, rng, shift=0.0, language=0, n_classes=2):
    """Return scores whose classes lie 2.4 deviations apart."""
    logits = 2.4 * np.eye(n_classes)[y] / 2**0.5 + rng.normal(size=(len(y), n_classes))
    logits[:, -1] += shift * 2**0.5
    logits *= 2.4 / 2**0.5  # This calibrates them.
    columns = {"key": rng.integers(2**62, size=len(y))}
    columns |= {"topic": rng.normal(size=(len(y), 48)) / 48**0.5, "unknown": np.zeros(len(y), bool)}
    columns["language"] = np.zeros(len(y), int) + language
    return Scores(softmax(logits, axis=1), np.ones(len(y), bool), columns, 0)


def adjusted(n_classes=2):
    y = np.arange(3000) % n_classes
    scores = scored(y, np.random.default_rng(9), n_classes=n_classes)
    return adjustment_for(np.log(scores.probabilities), np.eye(n_classes, dtype=bool)[y])


def given_as(p):
    return Scores(np.c_[1 - p, p], np.ones(len(p), bool), {}, 0)


def second(table):
    return table[table["class"] == 1]


def test_each_language_has_a_shift_of_its_own():
    rng, language = np.random.default_rng(0), np.arange(4000) % 2
    y = (rng.random(4000) < 0.25) * 1
    scores = scored(y, rng, np.where(language, 0.4, -0.4), language)
    scores.columns["topic"][:, 0] += 0.8  # Both lie far from the training text.
    pooled = replace(scores, columns=scores.columns | {"language": 0 * language})
    totals = (Total(adjusted(), s) for s in (scores, pooled))
    apart, together = (
        second(Cells(total, [0, 1], {"l": language}).differences("l")).iloc[0] for total in totals
    )
    # The two shifts make a false difference, which only the languages' own errors allow for.
    assert apart["low"] < 0 < apart["high"]
    assert apart["high"] - apart["low"] > 1.3 * (together["high"] - together["low"])


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_far_text_gets_a_wider_interval(share):
    rng = np.random.default_rng(0)
    near = scored((rng.random(600) < share) * 1, rng)
    far = near.noting(topic=near.columns["topic"] + 0.7 * np.eye(48)[0])
    # Softening would move the share too, and the width with it.
    adjustment = replace(adjusted(), prior=replace(adjusted().prior, softening=0))
    # The two ends may be cut at 0 or 1, so compare the deviations.
    deviations = [Total(adjustment, scores).mixes[0].level_deviation[1] for scores in (near, far)]
    assert deviations[1] > 1.03 * deviations[0]


@pytest.mark.parametrize("share", [0, 1])
def test_a_pure_collection_is_covered(share):
    _, low, high = Total(adjusted(), scored(np.full(800, share), np.random.default_rng(0))).interval
    assert low[1] <= share <= high[1]
    assert high[1] - low[1] < 0.2


@given(st.integers(0, 99), st.integers(2, 4), st.sampled_from([0, 60]), st.booleans())
def test_every_table_adds_up(seed, n_classes, n_checked, weighted):
    rng, n = np.random.default_rng(seed), 400
    a, b, month = rng.integers(3, size=(3, n))
    y = np.where(rng.random(n) < 0.3 * a, rng.integers(n_classes, size=n), 0)
    weights = rng.lognormal(size=n) if weighted else np.ones(n)
    rows = rng.permutation(n)[:n_checked]
    checked = Checked(rows, y[rows], np.ones(n_checked)) if n_checked else None
    scores = scored(y, rng, rng.normal(0, 0.5), b % 2, n_classes)
    total = Total(adjusted(n_classes), scores, 0.9, weights, checked)
    cells = Cells(total, range(n_classes), {"a": a, "b": b}, month)
    for by, per_period, codes in [
        (["a"], False, a),
        ([], True, month),
        (["a", "b"], True, 9 * a + 3 * b + month),
    ]:
        table = cells.shares(by, per_period)
        assert table.eval("0 <= low <= share <= high <= 1").all()
        shares = table["share"].to_numpy().reshape(-1, n_classes)
        sizes = np.bincount(codes, weights)
        np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-6)
        np.testing.assert_allclose(
            np.average(shares, 0, sizes[sizes > 0]), cells.total[0], atol=0.005
        )
    steps = cells.changes().groupby("class")["change"].sum()
    np.testing.assert_allclose(steps, cells.trends()["change"], atol=1e-9)
    np.testing.assert_allclose(
        np.average(cells.probabilities(), 0, weights), cells.total[0], atol=0.005
    )


def test_clipping_does_not_erase_a_rise(model):
    """The word model is made to read every document as far too negative."""
    anchor = replace(model.scorer_.anchor, share=np.array([0.55, 0.45]))
    model.scorer_ = replace(model.scorer_, anchor=anchor)
    negative, positive = (part["text"] for _, part in make_reviews(size=4000).test.groupby("label"))
    texts = pd.concat([negative[:970], positive[:30], negative[970:1820], positive[30:180]])
    scores = model.scores(texts)
    assert model.predict(scores)[1] == 0
    cells = Cells(Total(model.scorer_.adjustment, scores), [0, 1], None, np.arange(2000) // 1000)
    change = second(cells.changes()).iloc[0]
    assert 0 < change["low"] < 0.12 < change["high"]
    assert change["change"] > 0.06
    # The total does not depend on how it is divided, and the periods add up to it.
    assert second(cells.shares([], True))["share"].mean() == cells.total[0][1] == 0


@pytest.mark.parametrize(("n_checked", "fewest"), [(0, 0.01), (150, 0), (1200, 0.01)])
def test_shuffled_dates_claim_few_changes(n_checked, fewest):
    rng, claims, adjustment = np.random.default_rng(0), [], adjusted()
    for _ in range(40):
        y, rows = (rng.random(2400) < 0.3) * 1, rng.permutation(2400)[:n_checked]
        checked = Checked(rows, y[rows], np.ones(n_checked)) if n_checked else None
        total = Total(adjustment, scored(y, rng), checked=checked)
        steps = second(Cells(total, [0, 1], None, rng.integers(24, size=2400)).changes())
        claims += list(steps["low"] * steps["high"] > 0)
    assert fewest < np.mean(claims) <= 0.06


def test_the_luck_of_which_group_wrote_is_no_change():
    rng, claims = np.random.default_rng(0), []
    for _ in range(20):
        group, month = rng.integers(2, size=4800), rng.integers(48, size=4800)
        total = Total(adjusted(), scored((rng.random(4800) < 0.05 + 0.9 * group) * 1, rng))
        steps = second(Cells(total, [0, 1], {"g": group}, month).changes())
        claims += list(steps["low"] * steps["high"] > 0)
    assert 0.02 < np.mean(claims) <= 0.06


def test_labels_correct_a_biased_group_and_an_unchecked_one_stays_wide():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 1000)
    y = (rng.random(3000) < 0.5) * 1
    scores, rows = scored(y, rng, np.array([0.9, -0.9, 0])[group]), rng.permutation(2000)[:200]

    def table(checked):
        return second(
            Cells(Total(adjusted(), scores, checked=checked), [0, 1], {"g": group}).shares(["g"])
        )

    before, after = table(None), table(Checked(rows, y[rows], np.ones(200)))
    assert np.ptp(before["share"]) > 0.4 > 0.2 > np.ptp(after["share"])
    assert after.eval("low < 0.5 < high").all()
    widths = (after["high"] - after["low"]).tolist()
    assert widths[2] > 1.5 * max(widths[:2])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["good", "biased", "noise"])
def test_given_predictions_cover_and_cost_no_width(kind, weighted):
    rng, n = np.random.default_rng(1), 5000
    y = (rng.random(n) < 0.3) * 1
    p = expit({"good": 4 * y - 2, "biased": 3 * y + 1, "noise": 0}[kind] + rng.normal(size=n))
    weights = rng.lognormal(0.5 * y, 0.6) if weighted else np.ones(n)
    true, hits, widths = np.average(y, None, weights), [], []
    for rows in (rng.permutation(n)[:150] for _ in range(400)):
        checked = Checked(rows, y[rows], np.ones(150))
        _, low, high = Total(Supplied(checked), given_as(p), 0.95, weights, checked).interval
        alone = wilson(np.average(y[rows], None, weights[rows]), worth(weights[rows]), 0.95)
        hits.append(low[1] <= true <= high[1])
        widths.append((high[1] - low[1], np.subtract(*alone[::-1])))
    assert np.mean(hits) >= 0.93
    assert np.divide(*np.mean(widths, axis=0)) <= (1.08 if kind == "noise" else 0.9)


@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_ppi_python(weighted):
    rng, n = np.random.default_rng(0), 100_000
    y = (rng.random(n) < 0.3) * 1
    p, w = expit(3 * y - 1 + rng.normal(size=n)), rng.uniform(1, 1 + 3 * weighted, n)
    f, arguments = np.c_[1 - p, p], {"w": w[:1000], "w_unlabeled": w}
    share, size, slope = rectify(f[:1000], y[:1000], f, w[:1000], w)
    data = y[:1000].astype(float), p[:1000], p
    assert share[1] == pytest.approx(ppi_mean_pointestimate(*data, lam=slope[1], **arguments)[0])
    if not weighted:  # With weights, its variance is that of a total, and ours of a ratio.
        theirs = np.ravel(ppi_mean_ci(*data, alpha=0.05, lam=slope[1]))
        np.testing.assert_allclose(np.array(wilson(share, size, 0.95))[:, 1], theirs, atol=0.002)


def equal_parts(n, group, seed):
    """Draw as many rows from each group, and return them with their chances in a single draw."""
    rows, _ = allocate(n, group, np.random.default_rng(seed).random(len(group)))
    return rows, 1 / np.bincount(group)[group[rows]] / (group.max() + 1)


@pytest.mark.parametrize("filled", [60, 300])
def test_a_stratified_sample_is_unbiased_even_in_part(filled):
    rng, n = np.random.default_rng(1000), 2000  # A seed that no draw below has.
    group = (np.arange(n) < 100) * 1
    y = (rng.random(n) < np.where(group, 0.9, 0.2)) * 1
    scores, found = given_as(expit(3 * y + rng.normal(size=n))), []
    for seed in range(300):
        rows, chances = (part[:filled] for part in equal_parts(300, group, seed))
        checked = Checked(rows, y[rows], inclusion(chances))
        found.append(np.array(Total(Supplied(checked), scores, checked=checked).interval)[:, 1])
    share, low, high = np.transpose(found)
    assert group[rows].sum() >= min(0.4 * filled, 85)
    assert share.mean() == pytest.approx(y.mean(), abs=0.01)
    assert np.mean((low <= y.mean()) & (y.mean() <= high)) >= 0.93


def test_weights_count_and_cost():
    rng = np.random.default_rng(0)
    y = (rng.random(300) < 0.5) * 1
    # With no shift to allow for, the sampling error is all of the width.
    scores, adjustment = scored(y, rng), replace(adjusted(), prior=ErrorPrior(*[0] * 7))
    plain, equal, uneven, tilted = (
        np.array(Total(adjustment, scores, weights=w).interval)[:, 1]
        for w in (None, np.full(300, 7.0), rng.lognormal(0, 1.5, 300), 1.0 + 3 * y)
    )
    np.testing.assert_allclose(equal, plain)
    assert np.ptp(uneven) > 1.5 * np.ptp(plain)
    assert tilted[0] == pytest.approx(np.average(y, None, 1 + 3 * y), abs=0.06)


def test_groups_that_are_read_alike_borrow_for_their_shares():
    rng, group, errors = np.random.default_rng(0), np.repeat(range(6), 500), []
    for _ in range(30):
        y, rows = (rng.random(3000) < 0.2 + 0.1 * group) * 1, rng.permutation(3000)[:180]
        total = Total(adjusted(), scored(y, rng), checked=Checked(rows, y[rows], np.ones(180)))
        table = second(Cells(total, [0, 1], {"g": group}).shares(["g"]))
        guesses = table["share"], (table["low"] + table["high"]) / 2
        errors.append(np.abs(np.subtract(guesses, np.bincount(group, y) / 500)).mean(axis=1))
    of_share, of_direct = np.mean(errors, axis=0)
    assert of_share < 0.9 * of_direct


def test_a_group_without_labels_is_named_and_may_have_any_share():
    y, group = np.arange(300) % 2, np.repeat([*"abc"], 100)
    checked = Checked(rows := np.r_[:20, 100:119], y[rows], np.ones(39))
    cells = Cells(Total(Supplied(checked), given_as(y * 1.0), checked=checked), "ny", {"g": group})
    assert cells.unchecked()[0].endswith("range is 0% to 100%: c.")
    np.testing.assert_allclose(cells.shares(["g"])[["low", "high"]].iloc[-1], [0, 1], atol=1e-6)


def test_supplied_predictions_are_counted_plainly_in_samples():
    checked = Checked(np.array([7, 8]), np.array([0, 1]), np.ones(2))
    shares = Supplied(checked).shares(given_as(np.arange(10) / 10), np.array([[0, 2], [4, 8]]))
    np.testing.assert_allclose(shares[:, 1], [0.1, 0.6])


@given(st.integers(0, 999), st.booleans(), st.booleans())
def test_no_share_leaves_the_range_that_its_labels_allow(seed, exclusive, weighted):
    rng, group = np.random.default_rng(seed), np.repeat(range(4), [4, 12, 20, 84])
    y, weights = rng.choice(4, 120, p=[0.7, 0.2, 0.07, 0.03]), rng.lognormal(0, weighted, 120)
    y[:4], truth = 3, np.eye(4)
    rows, chances = equal_parts(40, group, seed)
    checked = Checked(rows, y[rows] if exclusive else truth[y[rows]], inclusion(chances))
    p = softmax(truth[y] + rng.normal(size=(120, 4)), axis=1)
    total = Total(Supplied(checked, exclusive), Scores(p, y >= 0, {}, 0), 0.95, weights, checked)
    shares = Cells(total, range(4), {"g": group}).shares(["g"])["share"].to_numpy().reshape(4, 4)
    sizes = np.bincount(group, weights)
    counted = np.eye(4)[group[rows]].T * weights[rows] @ truth[y[rows]] / sizes[:, None]
    assert (shares >= counted - 1e-8).all()
    assert (shares <= counted + 1 - counted.sum(axis=1, keepdims=True) + 1e-8).all()
    np.testing.assert_allclose(np.average(shares, 0, sizes), total.interval[0], atol=0.002)


def test_a_rare_class_that_happens_to_be_absent_from_a_cell_is_no_change():
    rng = np.random.default_rng(0)
    group, month = np.repeat(list(np.ndindex(9, 6)), 100, axis=0).T
    alarms = []
    for _ in range(60):
        y = (rng.random(len(group)) < 0.05) * 1
        scores = Scores(np.eye(2)[y], y >= 0, {}, 0)
        found, _ = findings(infer(Supplied(), scores, [0, 1], by={"g": group}, periods=month), 1)
        alarms.append(any(found["kind"] != "difference"))
    assert np.mean(alarms) <= 0.05
