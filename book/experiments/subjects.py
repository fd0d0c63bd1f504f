"""Finds what a change of subject does to the word method: within a pool, and since training."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from cltq.datasets import DOMAINS, LANGUAGES, WideTask, load_reviews, load_wide, thin
from cltq.inference import Total, distance
from cltq.model import CrossLingualQuantifier
from cltq.model.words import _fitting, _moments, tuning
from experiments.field import score_intervals
from experiments.runner import Experiment
from experiments.words import fit_on, wiktionary

_PRODUCTS = {x: [f"webis/{x}-{domain}" for domain in DOMAINS] for x in LANGUAGES}
_POOLS = [
    *_PRODUCTS.values(),
    ["webis/de-books", "tweets/de"],
    ["webis/fr-dvd", "restaurants/fr", "tweets/fr"],
    ["restaurants/es", "tweets/es"],
]
# Each pool is read with these tasks' English text: all the products', each alone, and another kind.
_TRAININGS = [_PRODUCTS["de"], *([name] for name in _PRODUCTS["de"]), ["restaurants/es"]]
_ATTENUATIONS = (0, 4, 8, 12, 16, 20)
_EXTREMES = (0.1, 0.9)
_COLLECTION = 1000
_TYPICAL_DISTANCE = 0.05  # About the mean across products.


def _shifts(names: list[str], training: list[str], seed: int) -> Iterator[dict[str, float]]:
    """Yield each subject's distance from the pool and its shift, in deviations of a score."""
    rng = np.random.default_rng(seed)
    tasks = [load_wide(name) for name in names]
    pool = pd.concat(
        thin(task.target.query("label != 'neutral'"), rng.uniform(0.25, 0.85)).assign(of=task.name)
        for task in tasks
    )
    english = pd.concat(load_wide(name).train for name in training)
    model = fit_on(WideTask("", tasks[0].language, english, pool), pool)
    adjustment = model.scorer_.adjustment
    (mix,) = adjustment.mixes(model.scores(pool["text"]), np.ones(len(pool)), 0.95)
    pool = pool.iloc[mix.rows].assign(score=mix.values[:, 1] / np.sqrt(adjustment.anchor.noise[1]))
    left = (pool["score"] - pool.groupby("label")["score"].transform("mean")).to_numpy()
    for rows in pool.groupby("of").indices.values():
        chance = 1 / len(rows) - 1 / len(pool)
        far = float(distance(mix.topics(np.isin(range(len(pool)), rows) / len(rows)), chance))
        yield {"shift": left[rows].mean(), "distance": far, "chance": chance * left.var()}


def _errors(table: pd.DataFrame, constant: float) -> pd.Series:
    """Return the shifts in the standard deviations that this constant gives them."""
    return table["shift"].abs() / np.sqrt((constant * table["distance"]) ** 2 + table["chance"])


def _needed(table: pd.DataFrame) -> float:
    return float(brentq(lambda constant: (_errors(table, constant) ** 2).mean() - 1, 0, 100))


def _constant(seed: int) -> pd.DataFrame:
    """Without each language, find what the worst of the others needs; then measure on that one."""
    table = pd.DataFrame(
        row | {"language": load_wide(names[0]).language}
        for names in _POOLS
        for i, training in enumerate(_TRAININGS)
        for row in _shifts(names, training, seed + i)
    )

    def without(language: str) -> dict[str, object]:
        seen = table[table["language"] != language]
        constant = round(max(_needed(part) for _, part in seen.groupby("language")), 1)
        errors = _errors(table if language == "none" else table.drop(seen.index), constant)
        row = {"left_out": language, "constant": constant, "subjects": len(errors)}
        return row | {"coverage": (errors < 1.96).mean(), "worst_deviations": errors.max()}

    return pd.DataFrame(map(without, ["none", *sorted(set(table["language"]))]))


def across_products(
    language: str, source: str, target: str, mix: float, labelled: int, seed: int
) -> pd.DataFrame:
    """Train on one product's English reviews, and estimate a collection that is its own pool.

    The row ``default`` is what a user gets. The others anchor the same scores under each candidate
    for the constant, with the ``measured`` distance of the subject or with a ``fixed`` one.
    """
    english = load_reviews("en", source).sample(labelled, random_state=seed)
    reviews = thin(load_reviews(language, target, "test"), mix, seed)
    pool = reviews.sample(_COLLECTION, random_state=seed)
    true = (pool["label"] == "positive").mean()
    dictionary = None if language == "en" else wiktionary(language)
    model = CrossLingualQuantifier(language, dictionary=dictionary)
    with patch.object(_fitting, "estimate_mix", wraps=_fitting.estimate_mix) as estimate_mix:
        model.fit(english["text"], english["label"], pool["text"])
    scores = model.scores(pool["text"])
    default = model.estimate(scores).to_frame().loc["positive"]
    rows = [{"distance": "default"} | score_intervals(true, *default)]

    measured = _moments.class_moments(*estimate_mix.call_args.args, 1, np.full(2, 0.5))
    kinds = {"measured": measured, "fixed": measured._replace(distance=_TYPICAL_DISTANCE)}
    adjustment = model.scorer_.adjustment
    for (kind, moments), constant in product(kinds.items(), _ATTENUATIONS):
        with patch.object(tuning, "SUBJECT_ATTENUATION", constant):
            squares = moments.squared_errors(tuning.STATISTIC_NOISE, tuning.ATTENUATION)
        share, variance = _moments.posterior(squares, n_classes=2)
        anchor = replace(
            adjustment.anchor, share=np.array([1 - share, share]), variance=np.full(2, variance)
        )
        interval = np.array(Total(replace(adjustment, anchor=anchor), scores).interval)
        row = {"distance": kind, "constant": constant}
        rows.append(row | score_intervals(true, *interval[:, 1]))
    return pd.DataFrame(rows).assign(true=true)


def _products_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Without each language, take the constant with the best intervals; measure on that language.

    The best are those that hold most often, and of these the ones with the least interval score.
    The choice sees only the 10% and 90% pools across products, and never the English ones.
    """
    table["product"] = np.where(table["source"] == table["target"], "same", "other")
    tuned_on = table.query(
        "distance == 'measured' and product == 'other' and mix in @_EXTREMES and language != 'en'"
    )

    def best(left_out: str) -> float:
        seen = tuned_on[tuned_on["language"] != left_out]
        means = seen.groupby("constant")[["coverage", "score"]].mean()
        return means.sort_values(["coverage", "score"], ascending=[False, True]).index[0]

    by_language = {language: best(language) for language in set(table["language"])}
    left_out = table[table["constant"] == table["language"].map(by_language)]
    default = table.query("distance == 'default'")
    methods = {
        "default": default.assign(constant=best("none")),
        "language left out": left_out.query("distance == 'measured'"),
        "fixed distance": left_out.query("distance == 'fixed'"),
        "no allowance": table.query("distance == 'measured' and constant == 0"),
        "constant guess": default[["language", "product", "mix"]].assign(
            AE=(default["true"] - 0.5).abs()
        ),
    }
    rows = pd.concat(part.assign(method=name) for name, part in methods.items())
    groups = rows.groupby(["method", "language", "product", "mix"])
    means = groups[["constant", "AE", "coverage", "width", "score"]].mean()
    return means.assign(worst_AE=groups["AE"].max(), pools=groups.size()).reset_index()


def experiments() -> list[Experiment]:
    """Return the experiments."""
    draws = [(mix, 2000, 0) for mix in (0.1, 0.3, 0.5, 0.7, 0.9)]
    more = [*product(_EXTREMES, [2000], [1]), *product(_EXTREMES, [1000], [2])]
    cells = [
        {"language": language, "source": source, "target": target}
        | {"mix": mix, "labelled": labelled, "seed": seed}
        for language, source, target in product((*LANGUAGES, "en"), DOMAINS, DOMAINS)
        for mix, labelled, seed in (draws if language == "en" else draws + more)
    ]
    return [
        Experiment("word-subjects", _constant, [{"seed": 0}], data="the wide benchmark"),
        Experiment("word-products", across_products, cells, _products_summary, "Webis-CLS-10"),
    ]
