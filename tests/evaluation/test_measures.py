import numpy as np
import pandas as pd
import pytest

from cltq.evaluation import ae, draw_samples, interval_score, kld, rae


@pytest.mark.parametrize("n_classes", [2, 4])
def test_agree_with_quapy(n_classes):
    from quapy import error

    p, q = np.random.default_rng(0).dirichlet(np.full(n_classes, 0.3), (2, 50))
    p[0], q[1] = np.eye(n_classes)[:2]
    np.testing.assert_allclose(ae(p, q), error.ae(p, q))
    np.testing.assert_allclose(rae(p, q, 200), error.rae(p, q, eps=1 / 400))
    np.testing.assert_allclose(kld(p, q, 200), error.kld(p, q, eps=1 / 400))


def test_the_papers_formulas():
    p, q = [0.5, 0.5], [1.0, 0.0]
    assert rae(p, q, as_paper=True) == pytest.approx(0.5 / 0.5025)
    assert kld(p, q, as_paper=True) == pytest.approx(0.5 * np.log(0.5) + 0.5 * np.log(0.5e8))


@pytest.mark.parametrize(
    ("estimated", "message"),
    [([0.5, 0.6], "sum to 1"), ([np.nan, 1], "between 0 and 1"), ([0.2, 0.3, 0.5], "shape")],
)
def test_bad_shares(estimated, message):
    with pytest.raises(ValueError, match=message):
        ae([0.5, 0.5], estimated)


def test_interval_score_charges_misses():
    assert interval_score(0.1, 0.2, 0.5, confidence=0.9) == pytest.approx(0.3 + 20 * 0.1)


def test_protocol_reports_what_it_drew():
    labels = np.arange(2000) % 2
    indices, shares = draw_samples(labels)
    np.testing.assert_allclose(labels[indices].mean(axis=1), shares[:, 1])
    np.testing.assert_allclose(np.unique(shares[:, 1]), [0.01, *np.arange(1, 20) / 20, 0.99])
    assert all(len(set(row)) == 200 for row in indices)
    assert (draw_samples(labels).indices == indices).all()


@pytest.mark.parametrize("measure", [ae, rae, kld])
def test_series_and_frames_are_matched_by_class(measure):
    true, estimated = pd.Series({"a": 0.2, "b": 0.8}), pd.Series({"b": 0.7, "a": 0.3})
    expected = measure([0.2, 0.8], [0.3, 0.7])
    assert measure(true, estimated) == expected
    frames = pd.DataFrame([true, true]), pd.DataFrame([estimated, true[::-1]])[::-1]
    assert measure(*frames) == pytest.approx([expected, 0])
    with pytest.raises(ValueError, match=r"classes \['a', 'b'\], but estimated has \['c', 'a'\]"):
        measure(true, estimated.rename({"b": "c"}))


def test_the_ends_of_intervals_are_matched_by_class():
    true, low = pd.Series({"a": 0.2, "b": 0.8}), pd.Series({"b": 0.7, "a": 0.1})
    assert interval_score(true, low, low + 0.2) == pytest.approx([0.2, 0.2])


def test_lists_of_series_and_named_samples_are_matched():
    true = [pd.Series({"a": 0.1, "b": 0.9}), pd.Series({"b": 0.3, "a": 0.7})]
    assert ae(true, [shares[::-1] for shares in true]).tolist() == [0, 0]
    assert ae(pd.Series({True: 0.1, False: 0.9}), pd.Series({0: 0.9, 1: 0.1})) == 0
    named = pd.DataFrame(true, index=["May", "June"])
    assert ae(named, named[::-1]).tolist() == [0, 0]
    with pytest.raises(ValueError, match=r"but estimated has \['June', 'July'\]"):
        ae(named, named.set_axis(["June", "July"]))
