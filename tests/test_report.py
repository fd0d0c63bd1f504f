"""The answer leads with what happened, alike in the terminal, the page and the figure."""

import html
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cltq
from cltq.study.report._summary import rounded
from experiments.simulations import export, series


def analyse(data, n=150, **flags):
    checked = data.sample(n, random_state=0)[["text", "label"]]
    return cltq.analyse(data, predictions="pred", checked=checked, **flags)


def plain(text):
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]+>", " ", text)).split())


@pytest.fixture(scope="module")
def stepped():
    data = series(np.random.default_rng(0), 0.45)
    return data, analyse(data, 600, by=["market", "product"], date="date", examples=2)


def test_the_step_comes_first_everywhere(stepped):
    _, found = stepped
    sentence = r"In 0 / 0, the share of “positive” rose from (\d+)% before 2025-05 to (\d+)% since"
    sentence += r" then: by (\d+) points"
    old, new, size = map(int, re.match(f"- {sentence}", plain(found.to_text())).groups())
    assert new - old == size
    assert re.match(
        rf"Shares of 4,800 documents.*?confidence {sentence}", plain(found._repr_html_())
    )
    assert len(re.findall(r'<div class="named">', found._repr_html_())) == 1
    assert (
        len(found.to_text().split("Typical")[0].splitlines())
        <= 45
        < len(found.to_text(True).splitlines())
    )


def test_a_change_that_the_checks_cannot_bear_out_is_no_finding(stepped):
    data, _ = stepped
    flags = {"by": ["market", "product"], "date": "date"}
    found = analyse(data, 40, **flags)
    assert found.findings.query("kind != 'difference'").empty
    sentence = "The predictions show more “positive” in 0 / 0 in 2025-05 to 2025-08 than in 2025-01"
    for text in (found.to_text(), found._repr_html_()):
        assert re.search(f"{sentence}.*no finding.*check more rows in 0 / 0", plain(text))
    assert "assumes no drift" in plain(cltq.analyse(data, predictions="pred", **flags).to_text())


def test_a_rise_that_has_ended_is_named_with_its_periods():
    rng, month = np.random.default_rng(0), np.repeat(range(6), 700)
    dates = [f"2025-0{m + 1}-15" for m in month]
    data = export(rng, np.array([0.22, 0.21, 0.5, 0.49, 0.2, 0.22])[month], date=dates)
    sentence = r"was [45]\d% in 2025-03 to 2025-04, against [12]\d% in the other periods.*is over"
    assert re.search(sentence, plain(analyse(data, 300, date="date").to_text()))


def test_quotes_come_from_the_cell_that_moved(stepped):
    data, found = stepped
    quoted = data.iloc[found.examples.query("about != ''")["row"] - 1]
    assert len(quoted) == 2
    assert quoted.eval("market == '0' and product == '0' and date > '2025-05'").all()


def test_a_quoted_row_is_the_spreadsheets(tmp_path):
    data = pd.DataFrame({"text": ["one\ntwo\nthree", "second"], "pred": ["a", "b"]})
    data.to_csv(tmp_path / "d.csv", index=False)
    assert cltq.analyse(tmp_path / "d.csv", predictions="pred", examples=1).examples[
        "row"
    ].tolist() == [2, 3]


def test_table_and_plot(stepped):
    _, found = stepped
    assert list(found.table()) == [
        "market",
        "product",
        "period",
        "class",
        "documents",
        "share",
        "low",
        "high",
    ]
    (ax,) = found.plot().axes
    assert sum(len(line.get_xdata()) == 8 for line in ax.lines) == 12


def test_a_change_of_sizes_is_told_from_a_change_of_minds():
    rng, late = np.random.default_rng(0), np.repeat([0, 1], 2000)
    shop = np.where(rng.random(4000) < 0.2 + 0.6 * late, "good", "bad")
    data = export(
        rng,
        np.where(shop == "good", 0.8, 0.2),
        shop=shop,
        date=np.where(late, "2025-02", "2025-01"),
    )
    found = analyse(data, by="shop", date="date")
    parts, change = found.parts["part"], found.changes["change"].iloc[1]
    assert parts.sum() == pytest.approx(change)
    assert parts.iloc[-1] > 0.85 * change
    why = re.search("Why.*?\\.", plain(found.to_text()))[0].replace("−", "-")
    assert "in 2025-02 against 2025-01" in why
    total, *listed = map(int, re.findall(r" ([+-]\d+)", why))
    assert sum(listed) == total


def test_ratings_keep_their_order_and_get_a_mean():
    rng = np.random.default_rng(0)
    stars = rng.choice([1, 2, 10], 900, p=[0.2, 0.3, 0.5])
    data = export(rng, np.zeros(900), g=rng.integers(2, size=900)).assign(label=stars, pred=stars)
    found = analyse(data, by="g")
    result = json.loads(found.to_json())
    assert tuple(result["mean"].values()) == pytest.approx(found.estimate.mean())
    assert result["mean"]["low"] < stars.mean() < result["mean"]["high"]
    assert [row["group"] for row in result["means"]] == ["0", "1"]
    assert re.search(r"The mean is 5\.\d\d .*\n +1 .*\n +2 .*\n +10 ", found.to_text(), re.DOTALL)
    assert pd.read_csv(io.StringIO(found.to_csv()))["mean"].notna().all()
    net = analyse(data, values={1: -1, 10: 1}).estimate
    assert net.mean({"1": -1, "10": 1})[0] == pytest.approx(net.share["10"] - net.share["1"])


def test_many_classes_are_sorted_and_all_are_looked_at():
    rng, g = np.random.default_rng(0), np.repeat(["x", "y"], 1500)
    names = np.array([f"Theme {letter}" for letter in "ABCDEFGHIJKLM"])
    y = np.where(
        (g == "y") & (rng.random(3000) < 0.15),
        "Theme B",
        rng.choice(names, 3000, p=np.arange(1, 14) / 91),
    )
    found = analyse(export(rng, np.zeros(3000), g=g).assign(label=y, pred=y), 400, by="g")
    assert found.to_text().startswith("- In y, the share of “Theme B” is")
    page = found._repr_html_()
    assert page.count("<table") <= 5
    assert page.index(">Theme M<") < page.index(">Theme E<") < page.index(">Theme A<")


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=20))
def test_rounded_shares_add_up(parts):
    shares = np.divide(parts, sum(parts))
    assert rounded(shares).sum() == 100
    assert np.abs(rounded(shares) - 100 * shares).max() < 1


def test_two_columns_may_share_a_groups_name():
    a = np.repeat(["yes", "no"], 100)
    data = pd.DataFrame({"a": a, "b": a[::-1], "stars": np.where(a == "yes", 5, 1)})
    data["date"] = np.resize(["2025-01-01", "2025-02-01"], 200)
    found = cltq.analyse(data, predictions="stars", by=["a", "b"], date="date")
    table = pd.read_csv(io.StringIO(found.to_csv())).query("`class` == 5")
    assert table.query("kind == 'group'")["mean"].round(3).tolist() == [1, 5, 5, 1]
    np.testing.assert_allclose(table["mean"], 1 + 4 * table["share"], atol=1e-6)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_plot_shows_the_focus_and_any_name():
    data = pd.DataFrame({"pred": [*"abcdefgh" * 30, "z"]})
    data["price"] = np.resize(["$", "$$", "高い"], len(data))
    data["date"] = np.resize(["2025-01-01", "2025-02-01", "2025-12-01", "2025-12-02"], len(data))
    figure = cltq.analyse(data, predictions="pred", by="price", date="date", focus="z").plot()
    figure.savefig(io.BytesIO())
    assert figure.axes[0].get_title() == "z"
    assert np.diff(figure.axes[0].get_xticks()).tolist() == [31, 303]
    two = cltq.analyse(
        data.assign(pred=np.resize(["a", "a;b"], 241)),
        predictions="pred",
        several=True,
        date="date",
    )
    assert len(two.plot().axes) == 2
