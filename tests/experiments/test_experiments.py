import re
from dataclasses import asdict, astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cltq.evaluation.paper import PROJECTIONS, PaperSetting, translation_accuracy
from cltq.inference._languages import WITHIN_LANGUAGE
from cltq.model import MultilingualQuantifier
from cltq.model.encoder import tuning as encoder
from cltq.model.words import tuning
from cltq.projections import SCL
from cltq.sentences import SMALL
from experiments import beyond, mishaps, reproduction, review_benchmark, simulations, subjects, wide
from experiments.baselines import LoopSCL
from experiments.open_benchmark import with_checks
from experiments.open_corpora import load_open
from experiments.open_tasks import Case
from experiments.review_tasks import FOREIGN, described
from experiments.runner import Experiment, checksum

RESULTS = Path(__file__).parents[2] / "book/results"
pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
EXPERIMENTS = {e.name: e for module in (reproduction, beyond, wide) for e in module.experiments()}


def stored(name):
    return pd.read_csv(RESULTS / f"{name}.csv", comment="#")


def test_an_interrupted_run_resumes(tmp_path):
    calls = []

    def square(n):
        calls.append(n)
        if calls == [1, 2]:
            raise KeyboardInterrupt
        return pd.DataFrame({"square": [n * n]})

    experiment = Experiment("squares", square, [{"n": n} for n in (1, 2, 3)])
    with pytest.raises(KeyboardInterrupt):
        experiment.run(tmp_path, tmp_path / "cells")
    path = experiment.run(tmp_path, tmp_path / "cells")
    assert calls == [1, 2, 2, 3]
    assert pd.read_csv(path, comment="#").to_numpy().tolist() == [[1, 1], [2, 4], [3, 9]]
    assert f"numpy {np.__version__}" in path.read_text()


def test_joint_predictors_match_the_loop(task, corpus):
    ours, loop = (
        PaperSetting(task, kind(12, n_components=4).fit(corpus), centre=True).rates()["accuracy"][0]
        for kind in (SCL, LoopSCL)
    )
    assert ours > loop - 0.03


def test_translation_uses_what_it_is_given(task, corpus):
    perfect = task.test["label"].map({"positive": "great wonderful good", "negative": "bad boring"})
    assert (
        0.7 < translation_accuracy(task, corpus) < translation_accuracy(task, corpus, perfect) == 1
    )


@pytest.mark.parametrize(
    "path",
    sorted(set(RESULTS.glob("*.csv")) - set(RESULTS.glob("published*"))),
    ids=lambda p: p.stem,
)
def test_a_table_names_its_commit_and_was_not_edited(path):
    header, _, rest = path.read_text("utf-8").partition("# checksum: ")
    stated, _, body = rest.partition("\n")
    assert re.search(r"# commit: [0-9a-f]{7,}(, which stored it)?\n", header)
    assert checksum(body) == stated


def test_the_constants_are_those_that_the_scripts_found():
    found = stored("encoder-constants").set_index("left_out").loc["none"]
    slope, threshold = encoder.DESCRIBED
    assert found.to_dict() == asdict(encoder.PRIOR) | {
        "slope": slope,
        "threshold": threshold,
        "unlike": encoder.UNLIKE,
        "correction": encoder.CORRECTION,
    }
    found = stored("theme-constants").set_index("left_out").loc["none"]
    assert found.tolist() == [
        *encoder.MENTION,
        encoder.THEME_CORRECTION,
        *astuple(encoder.THEME_PRIOR),
    ]
    coverage = stored("within-language").groupby("factor")["coverage"].min()
    assert coverage.index[coverage == 1].min() == WITHIN_LANGUAGE
    found = stored("word-constants").set_index("left_out").loc["none"]
    assert (found["level"], np.inf, found["lean"], found["agreement"]) == tuning.STATISTIC_NOISE
    assert found["attenuation"] == tuning.ATTENUATION
    assert stored("word-subjects").set_index("left_out")["constant"]["none"] == tuning.TOPIC_SHIFT
    found = stored("word-products").query("method == 'default'")
    assert set(found["constant"]) == {tuning.SUBJECT_ATTENUATION}


@pytest.mark.parametrize(
    ("scenario", "draws", "at_least", "at_most"),
    [
        ("weak group", 30, {"holds": 0.9}, {"width": 0.3, "false difference": 0.1}),
        ("unchecked group", 5, {"holds": 1}, {"false difference": 0}),
        (
            "unequal weights",
            6,
            {"holds": 0.9, "holds, plain sample": 0.9},
            {"width": 0.3, "width, plain sample": 0.65},
        ),
        ("heavy rows misread", 8, {"holds": 0.9, "holds, plain sample": 0.9}, {"width": 0.3}),
        (
            "grown export",
            10,
            {"old checks warn": 1, "topped up holds": 0.9},
            {"topped up warns": 0, "new labels over their part": 1.2},
        ),
        ("twelve months", 2, {"total holds": 1, "groups hold": 0.8}, {}),
        (
            "one step",
            5,
            {"named first, 0 labels": 0.8},
            {"false change, 150 labels": 0, "terminal lines, 0 labels": 45},
        ),
        ("mean rating", 15, {"total holds": 0.9, "groups hold": 0.9}, {"width": 0.3}),
    ],
)
def test_a_few_draws_of_each_simulation(scenario, draws, at_least, at_most):
    found = simulations.simulate(scenario, draws).set_index("outcome")["value"]
    assert {name for name, least in at_least.items() if found[name] < least} == set()
    assert {name for name, most in at_most.items() if found[name] > most} == set()


@pytest.mark.parametrize("scenario", mishaps.SCENARIOS)
def test_a_few_draws_of_each_mishap(scenario):
    """Three draws show a fault that always strikes. The stored table has the rates."""
    fresh = mishaps.mishap(scenario, 3).set_index("outcome")["value"]
    table = stored("mishaps").set_index(["scenario", "outcome"])["value"][scenario]
    assert set(fresh.index) == set(table.index)
    for outcome, value in fresh.items():
        if "holds" in outcome or outcome == "named":
            assert value > 0.8, outcome
            assert table[outcome] >= (0.85 if outcome == "named" else 0.9), outcome
        elif outcome in ("false change", "order matters", "new rows"):
            assert value == 0, outcome
            assert table[outcome] <= 0.1, outcome
        elif "width" in outcome:
            assert value == pytest.approx(table[outcome], rel=0.4), outcome


def test_twenty_thousand_cells_need_little_memory():
    assert simulations.many_cells(20_000, 5000)["peak_GB"][0] < 0.3


@pytest.mark.webis
def test_a_stored_cell_of_the_wide_benchmark_is_reproduced(small_encoder):
    cell = {"task": "feedback/ja", "encoder": "small"}
    fresh = EXPERIMENTS["encoders"].cell(cell)
    expected = stored("encoders").query("task == 'feedback/ja' and encoder == 'small'")
    measures = ["AE", "width", "accuracy"]  # int8 rounds otherwise on each kind of processor.
    np.testing.assert_allclose(fresh[measures], expected[measures], atol=0.015)


@pytest.mark.webis
def test_a_case_of_the_open_benchmark_is_recomputed(small_encoder):
    train, target = load_open("intents/de")
    model = MultilingualQuantifier(SMALL).fit(train["text"], train["label"])
    case = Case("many", "intents/de", train, target, model)
    ours, guess = case.errors(), case.scored([np.full(13, 1 / 13)] * len(case.collections))
    assert ours["error"] < 0.6 * guess["error"]
    assert ours["coverage"] > 0.7
    checked = with_checks(model, case.scores, case.truth, 5).loc["taught"]
    assert checked["ratio"] < 0.7
    assert checked["coverage"] > 0.9


def test_the_stored_figures_of_whole_reviews_meet_their_bounds():
    runs = stored("themes").query("method == 'cltq'")
    runs["AE"] = abs(runs["share"] - runs["true"])
    runs["coverage"] = runs.eval("low <= true <= high")
    runs["width"] = runs["high"] - runs["low"]
    tasks = runs.groupby(["kind", "task"])[["AE", "coverage", "width"]].mean()
    assert (
        tasks.loc["mentioned"]
        .mean()
        .to_frame()
        .T.eval("AE <= 0.13 and coverage >= 0.9 and width <= 0.6")
        .all()
    )
    assert tasks.loc["absent"].mean().to_frame().T.eval("AE <= 0.15 and coverage >= 0.9").all()
    checks = (
        stored("theme-checks")
        .query("method == 'cltq'")
        .groupby("kind")[["ratio", "coverage"]]
        .mean()
    )
    assert checks["ratio"]["mentioned"] <= 0.76
    assert checks["ratio"]["criticised"] <= 0.9
    assert checks["coverage"].min() >= 0.93
    several = stored("open").query("kind == 'several' and method == 'cltq, family left out'")
    assert several["error"].mean() <= 0.096


@pytest.mark.webis
def test_real_reviews_get_their_themes_and_no_foreign_one(small_encoder):
    reviews = described("coursera/es", FOREIGN, SMALL)
    estimate = reviews.model.estimate(reviews.scores)
    errors = abs(estimate.share - reviews.truth.mean(axis=0))
    assert errors[reviews.kinds == "mentioned"].mean() < 0.1
    assert estimate.share[list(FOREIGN)].max() < 0.15
    assert estimate.low[list(FOREIGN)].max() == 0
    months = review_benchmark.tripled(reviews, 0, seed=0)
    assert months["rise shown"] and months["rise covered"] and not months["false change"]


@pytest.mark.webis
def test_a_stored_cell_of_the_word_methods_wide_benchmark_is_reproduced():
    fresh = EXPERIMENTS["wide-words"].cell({"task": "feedback/fr"})
    expected = stored("wide-words").query("task == 'feedback/fr'")
    np.testing.assert_allclose(fresh[["AE", "width"]], expected[["AE", "width"]], atol=0.002)


@pytest.mark.webis
def test_a_stored_paper_cell_is_reproduced():
    cell = {"language": "fr", "domain": "dvd", "space": "DCI", "group": "classical", "seed": 0}
    fresh = EXPERIMENTS["quantification"].cell(cell).groupby("quantifier")["AE"].mean()
    rows = "measure == 'AE' and language == 'fr' and domain == 'dvd' and projection == 'DCI'"
    expected = stored("quantification").query(rows).set_index("quantifier")["value"]
    np.testing.assert_allclose(fresh, expected[fresh.index], atol=0.002)


@pytest.mark.webis
@pytest.mark.parametrize(("projection", "most"), [("SCL", 0.068), ("SCL tuned", 0.06)])
def test_scl_with_acc_is_reproduced(projection, most):
    rows = stored("rates").query("projection == @projection and searched and classifier == 'hard'")
    assert rows["adjusted_AE"].mean() < most
    setting = PaperSetting.published(reproduction.load_task("de", "music"), projection)
    expected = rows.query("language == 'de' and domain == 'music'")["adjusted_AE"].item()
    assert setting.errors("ACC")["AE"].mean() == pytest.approx(expected, abs=0.002)


def test_the_departures_are_the_best_on_german():
    runs = stored("scl-departures")
    assert set(runs["language"]) == {"de"}
    best = runs.groupby([*SCL().get_params()])["AE"].mean().idxmin()
    assert best == tuple(PROJECTIONS["SCL tuned"][0].get_params().values())
    rates = stored("rates").query("projection == 'SCL tuned' and classifier == 'hard'")
    assert rates["accuracy"].mean() > 0.78
    assert stored("parallel").query("method == 'SSMC'")["accuracy"].mean() > 0.775


@pytest.mark.webis
def test_a_stored_field_cell_is_reproduced():
    fresh = EXPERIMENTS["field"].cell({"language": "ja", "domain": "dvd", "mix": "80%"})
    expected = stored("field").query("language == 'ja' and domain == 'dvd' and mix == '80%'")
    np.testing.assert_allclose(fresh[["AE", "width"]], expected[["AE", "width"]], atol=0.002)


@pytest.mark.parametrize("method", ["default", "language left out"])
def test_the_word_method_covers_lopsided_pools_of_another_product(method):
    rows = stored("word-products").query(
        "method == @method and product == 'other' and mix in (0.1, 0.9) and language != 'en'"
    )
    assert len(rows) == 6
    assert rows["coverage"].min() >= 0.9


@pytest.mark.webis
def test_a_model_of_english_books_covers_german_films_that_are_mostly_liked():
    rows = subjects.across_products("de", "books", "dvd", mix=0.9, labelled=2000, seed=1)
    assert rows.query("distance == 'default'")["coverage"].item() == 1
    assert rows.query("distance == 'measured' and constant == 0")["coverage"].item() == 0


@pytest.mark.webis
def test_japanese_products_are_covered_when_the_pools_mix_is_known():
    fresh = EXPERIMENTS["groups"].cell({"language": "ja", "seed": 0})
    expected = stored("groups").query("language == 'ja' and seed == 0")
    np.testing.assert_allclose(fresh[["low", "high"]], expected[["low", "high"]], atol=0.002)
    given = fresh.query("method == 'given prevalence'")
    assert (given["share"] - given["true"]).abs().max() > 0.15
    assert given.eval("low <= true <= high").all()
