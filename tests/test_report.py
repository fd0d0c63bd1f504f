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
from cltq.study.report._wording import rounded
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


def sections(found):
    return re.findall(r"(?s)<section>(.*?)</section>", found._repr_html_())


def test_the_step_comes_first_everywhere_with_its_chart(stepped):
    _, found = stepped
    sentence = (
        r"In market 0, product 0, the share of “positive” rose from \d+% to \d+% in May 2025\."
    )
    assert re.match(f"- {sentence}", plain(found.to_text()))
    first = sections(found)[0]
    assert re.match(f"{sentence} 0% .* Jan 2025 .* from May 2025", plain(first))
    assert (first.count('class="own"'), first.count('class="faint"')) == (1, 11)
    assert re.search(r"Confirmed\. The rise is about \d+ .* checks of \d\d documents", plain(first))
    main = found.to_text().split("Some that are")[0]
    assert len(main.splitlines()) <= 45 < len(found.to_text(True).splitlines())


def test_flags_stand_at_the_end_and_no_script_runs(stepped):
    data, _ = stepped
    name = "x<script>alert(1)</script>"
    data = data.replace({"pred": {"positive": name}, "market": {"0": name}})
    data.loc[:99, "pred"] = "I am sorry, but I cannot say"
    found = cltq.analyse(
        data, predictions="pred", by=["market", "product"], date="date", examples=1
    )
    for_manager, _, for_analyst = found._repr_html_().partition("For the analyst")
    assert "<script" not in for_manager + for_analyst
    assert "100 of the predictions are in no class" in for_manager
    assert not re.search("--|cltq|classes=", plain(for_manager))
    assert "cltq sample --data" in for_analyst


def test_a_change_that_the_checks_cannot_bear_out_is_no_finding(stepped):
    data, _ = stepped
    flags = {"by": ["market", "product"], "date": "date"}
    found = analyse(data, 40, **flags)
    assert found.findings.query("kind != 'difference'").empty
    sentence = "In market 0, product 0, the share of “positive” may have risen"
    for text in (found.to_text(), found._repr_html_()):
        assert re.search(f"{sentence}.*Not confirmed.*above all from market 0", plain(text))
    assert "assumes no drift" in cltq.analyse(data, predictions="pred", **flags).to_json()


def test_a_rise_that_has_ended_is_named_with_its_periods():
    rng, month = np.random.default_rng(0), np.repeat(range(6), 700)
    dates = [f"2025-0{m + 1}-15" for m in month]
    data = export(rng, np.array([0.22, 0.21, 0.5, 0.49, 0.2, 0.22])[month], date=dates)
    sentence = (
        r"rose to [45]\d% in March to April 2025, against [12]\d% otherwise.*has since gone back"
    )
    found = analyse(data, 300, date="date")
    for text in (found.to_text(), found._repr_html_()):
        assert re.search(sentence, plain(text))


@pytest.mark.parametrize(
    ("rises", "opening", "cause"),
    [
        ([0.6, 0, 0, 0], "In shop a", "This is what took the overall share from"),
        ([0.3, 0.3, 0.3, 0.3], "Overall", "No single group accounts for the change"),
    ],
)
def test_a_totals_change_is_told_once_with_its_cause(rises, opening, cause):
    shop, late = np.repeat(list(np.ndindex(4, 2)), 500, axis=0).T
    columns = {"shop": np.array([*"abcd"])[shop], "date": np.where(late, "2025-02", "2025-01")}
    data = export(np.random.default_rng(0), 0.2 + late * np.array(rises)[shop], **columns)
    text = plain(analyse(data, 1500, by="shop", date="date").to_text())
    assert text.startswith(f"- {opening}, the share of “positive” rose")
    assert cause in text
    assert text.count(" rose ") == 1


def test_the_groups_that_stood_still_are_not_told_as_lying_below_the_one_that_rose():
    shop, late = np.repeat(list(np.ndindex(3, 2)), 800, axis=0).T
    columns = {"shop": np.array([*"abc"])[shop], "date": np.where(late, "2025-02", "2025-01")}
    data = export(np.random.default_rng(0), 0.15 + 0.7 * late * (shop == 2), **columns)
    found = analyse(data, 1500, by="shop", date="date")
    assert {"shop": "a"} in found.findings["by"].tolist()
    assert re.findall(r"- In shop (\w)", found.to_text()) == ["c"]


def test_one_period_gets_no_word_on_change():
    shares, rng = np.full(400, 0.3), np.random.default_rng(0)
    for dates, is_said in [(["2025-01"] * 400, False), (["2025-01", "2025-02"] * 200, True)]:
        text = analyse(export(rng, shares, date=dates), date="date").to_text()
        assert ("No change over time" in text) == is_said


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
    assert "due to the groups' changing sizes" in plain(found.to_text())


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
    assert re.match(r"- In g y, \d+% are “Theme B”, against \d% in g x", found.to_text())
    largest = found.estimate.share.nlargest(3).index.str.title()
    assert re.findall("“(.*?)”", re.search("(?s)- Overall.*?\\.", found.to_text())[0]) == [*largest]
    page = found._repr_html_()
    assert page.index(">Theme M<") < page.index(">Theme E<") < page.index(">Theme A<")
    (row,) = [row for row in page.split("<tr>") if 'class="marked"' in row]
    assert re.match(r"Theme B \d+%▼ \d+%▲", plain(row))


@pytest.mark.parametrize("per", ["day", "week", "month", "quarter", "year"])
def test_every_kind_of_period_is_told_in_words(per):
    days = pd.Series(pd.date_range("2024-12-20", "2025-01-10")).repeat(60)
    shares = np.where(days.dt.year == 2025, 0.8, 0.2)
    data = export(np.random.default_rng(0), shares, date=days.astype(str).to_numpy())
    data.loc[:9, "date"] = ""
    found = cltq.analyse(data, predictions="pred", date="date", per=per, examples=1)
    start = {"day": "1 January ", "week": "the week of 30 December ", "month": "January "}
    assert f"% in {start.get(per, 'Q1 ' * (per == 'quarter'))}202" in plain(found.to_text())
    assert not re.search(r"\d{4}(-|Q)", plain(found._repr_html_().partition("For the analyst")[0]))


def test_a_report_of_many_groups_and_classes_stays_small():
    rng = np.random.default_rng(0)
    group, month = rng.integers(100, size=20_000), rng.integers(1, 4, 20_000)
    label = np.where(rng.random(20_000) < 0.5, group // 2, rng.integers(50, size=20_000))
    data = pd.DataFrame({"pred": [f"c{k}" for k in label], "g": group, "date": month})
    data["date"] = data["date"].map("2025-0{}".format)
    found = cltq.analyse(data, predictions="pred", by="g", date="date")
    assert len(found.findings) > 50
    assert len(found._repr_html_()) < 300_000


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
