"""Finds how far a subject shifts the word method's scores, from pools that hold several."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from cltq.datasets import DOMAINS, WideTask, load_wide, thin
from cltq.inference import distance
from experiments.runner import Experiment
from experiments.words import fit_on

_PRODUCTS = {x: [f"webis/{x}-{domain}" for domain in DOMAINS] for x in ("de", "fr", "ja")}
_POOLS = [
    *_PRODUCTS.values(),
    ["webis/de-books", "tweets/de"],
    ["webis/fr-dvd", "restaurants/fr", "tweets/fr"],
    ["restaurants/es", "tweets/es"],
]
# Each pool is read with these tasks' English text: all the products', each alone, and another kind.
_TRAININGS = [_PRODUCTS["de"], *([name] for name in _PRODUCTS["de"]), ["restaurants/es"]]


def _shifts(names: list[str], training: list[str], seed: int) -> Iterator[dict[str, float]]:
    """Yield each subject's distance from the pool and its shift, in deviations of a score."""
    rng, tasks = np.random.default_rng(seed), [load_wide(name) for name in names]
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


def experiments() -> list[Experiment]:
    """Return the experiments."""
    return [Experiment("word-subjects", _constant, [{"seed": 0}], data="the wide benchmark")]
