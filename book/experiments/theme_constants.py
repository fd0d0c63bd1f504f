"""Finds the constants of themes, on whole reviews and on the open benchmark's several labels.

Each family of tasks can be left out, so that its figures come from constants that never saw it.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from cltq.evaluation import interval_score
from cltq.inference import Checked, ThemeEMQ, ThemePrior, Total, deviations
from cltq.model import Clauses
from experiments import open_tasks
from experiments.encoder_constants import family
from experiments.field import taught_total
from experiments.review_corpora import REVIEW_TASKS
from experiments.review_tasks import FOREIGN, Reviews, described, from_examples, using

FAMILIES = ("restaurants", "dianping", "hotel", "phone", "coursera", "emotions")
_FLOOR = 0.2
# How much an absent theme counts beside a real one, and a theme that is alone in its codebook.
_ABSENT, _ALONE = 0.5, 0.05
_CORRECTIONS = (2, 3, 5)
# With examples, the interval score at 95% leaves a corpus that was not tuned on short of coverage.
_LEVEL_WITH_EXAMPLES = 0.96
_START = (0.1, 0.5, 0.3, 0.4)


def _others(left_out: str) -> list[str]:
    return [task for task in REVIEW_TASKS if family(task) != left_out]


@cache
def nearness(task: str) -> tuple[Clauses, np.ndarray, np.ndarray]:
    """Return a task's clauses, their nearness to its themes and to `FOREIGN`, and the truth."""
    with using({"MENTION": (0, 1, 0, 0)}):
        reviews = described(task, FOREIGN)
    clauses = Clauses.of(reviews.scores, np.arange(len(reviews.scores)))
    columns = np.r_[
        np.flatnonzero(reviews.kinds == "mentioned"), np.flatnonzero(reviews.kinds == "absent")
    ]
    weights = reviews.model.scorer_.weights[:, columns]
    return clauses, clauses.vectors @ weights[:-1] + weights[-1], reviews.truth[:, columns]


def _squared_error(task: str, intercept: float, slope: float, rivalry: float) -> float:
    clauses, near, truth = nearness(task)
    n_own = near.shape[1] - len(FOREIGN)

    def errors(n_themes: int, rivalry: float) -> np.ndarray:
        own = near[:, :n_themes]
        rival = np.transpose([np.delete(own, k, axis=1).max(axis=1) for k in range(n_themes)])
        logits = intercept + slope * own - rivalry * (rival - _FLOOR).clip(0)
        return (clauses.any(expit(logits)) - truth[:, :n_themes]).mean(axis=0) ** 2

    alone = errors(n_own, rivalry=0).mean()
    absent = errors(near.shape[1], rivalry)[n_own:].mean()
    return errors(n_own, rivalry).mean() + _ABSENT * absent + _ALONE * alone


@cache
def mention(left_out: str) -> tuple[float, ...]:
    """Return the terms of a described theme's logit, with the least squared error of the shares."""
    tasks = _others(left_out)
    found = minimize(lambda x: sum(_squared_error(task, *x) for task in tasks), [-5, 10, 5]).x
    return *found.round(1).tolist(), _FLOOR


def _brier(reviews: Reviews) -> float:
    """Return the Brier score of the documents that 150 checked ones leave."""
    rows = np.random.default_rng(0).permutation(len(reviews.truth))
    checked = Checked(rows[:150], reviews.truth[rows[:150]], np.ones(150))
    total = taught_total(reviews.model, reviews.scores, checked)
    return np.mean((total.probabilities - reviews.truth)[rows[150:]] ** 2)


@cache
def correction(left_out: str) -> float:
    """Return the deviation of the weights that labels teach, with the best Brier score."""
    with using({"MENTION": mention(left_out)}):
        tasks = [described(task) for task in _others(left_out)]

    def brier(deviation: float) -> float:
        with using({"THEME_CORRECTION": deviation}):
            return sum(map(_brier, tasks))

    return min(_CORRECTIONS, key=brier)


def _collections(left_out: str) -> Iterator[tuple[str, Any, Any, np.ndarray, Any]]:
    """Yield each collection's kind, model, scores, true shares and the classes that count."""
    for task in _others(left_out):
        for kind, reviews, counted in [
            ("described", described(task), "mentioned"),
            ("absent", described(task, FOREIGN), "absent"),
            ("30 reviews", from_examples(task, 30), "mentioned"),
        ]:
            true = reviews.truth.mean(axis=0)
            yield kind, reviews.model, reviews.scores, true, reviews.kinds == counted
    for task in open_tasks.KINDS["several"]:
        for kind in ("several", "3 examples", "10 examples") * (family(task) != left_out):
            (case,) = open_tasks.cases(kind, task)
            for scores, (rows, classes) in zip(case.parts, case.collections, strict=True):
                yield kind, case.model, scores, case.truth[rows].mean(axis=0), classes


def _prior(left_out: str) -> ThemePrior:
    """Return the deviations with the best interval score. Each kind of question weighs alike."""
    tables = []
    for kind, model, scores, true, classes in _collections(left_out):
        adjustment: ThemeEMQ = model.scorer_.adjustment
        share = Total(adjustment, scores).share
        table = {"share": share, "true": true, "documents": len(scores)}
        table |= {
            "examples": adjustment.examples,
            "length": scores.columns["clauses"].mean(),
            "kind": kind,
        }
        tables.append(pd.DataFrame(table).iloc[classes])
    table = pd.concat(tables)
    weights = 1 / table.groupby("kind")["share"].transform("size")
    share, true, documents, examples, length = table.drop(columns="kind").to_numpy().T
    start = np.log(_START)

    def loss(logarithms: np.ndarray) -> float:
        prior = ThemePrior(*np.exp(logarithms))
        stacked = replace(adjustment, examples=examples, prior=prior)
        low, high = np.clip(stacked.ends(share, documents, length, deviations(0.95)), 0, 1)
        scores = [interval_score(true, low, high, level) for level in (_LEVEL_WITH_EXAMPLES, 0.95)]
        score = np.where(examples > 0, *scores)
        return np.average(score, weights=weights) + 1e-4 * np.sum((logarithms - start) ** 2)

    found = minimize(loss, start, method="Powell").x
    return ThemePrior(*(float(f"{x:.2g}") for x in np.exp(found)))


@cache
def tuned(left_out: str) -> dict[str, Any]:
    """Return the constants under their names in the package, as `using` takes them."""
    constants = {"MENTION": mention(left_out), "THEME_CORRECTION": correction(left_out)}
    with using(constants):
        return constants | {"THEME_PRIOR": _prior(left_out)}


def table(left_out: str) -> pd.DataFrame:
    """Return one row of the constants."""
    constants = tuned(left_out)
    row = dict(zip(["intercept", "slope", "rivalry", "floor"], constants["MENTION"], strict=True))
    row |= {"correction": constants["THEME_CORRECTION"]} | asdict(constants["THEME_PRIOR"])
    return pd.DataFrame([row])
