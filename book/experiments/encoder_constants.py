"""Finds the constants for classes that exclude each other, on the wide and the open benchmark.

Each family of tasks can be left out, so that its figures come from constants that never saw it.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import f1_score

from cltq.datasets import WIDE_TASKS
from cltq.inference import ErrorPrior, Evidence, Scores, deviations
from cltq.model import MultilingualQuantifier
from experiments.open_corpora import load_open
from experiments.open_tasks import (
    KINDS,
    Case,
    cases,
    described_model,
    family_of,
    has_several,
    models,
)
from experiments.wide_tasks import WEBIS, milder, situations

FAMILIES = ("webis", "restaurants", "feedback", "topics", "tweets", "other", "intents")
# These tasks have the texts of another family, so they are left out with it.
_SAME_TEXTS = {"domains": "webis", "aspects": "restaurants", "one-aspect": "restaurants"}
_DESCRIBED = ("intents/de", "topics/de", "one-aspect/es")
_SLOPES = (10, 20, 40)
_THRESHOLDS = np.arange(0.1, 0.4, 0.02).round(2).tolist()
# The interval score at 95% has 40. With 200 or less, the intervals mostly miss a milder class.
_MISS_COST = 450
_SOFTENINGS = (0, 0.5, 1)
_START = (0.7, 1.5, 1, 0.03, 0.4, 10)


def family(task: str) -> str:
    """Return the family that is left out for a task's figures."""
    return _SAME_TEXTS.get(family_of(task), family_of(task))


@cache
def _in_english(task: str, slope: float, threshold: float) -> Case:
    english, _ = load_open(task)
    model = described_model(family_of(task), (slope, threshold))
    return Case("described", task, None, english, model)


@cache
def described(left_out: str) -> tuple[float, float]:
    """Return the slope and the threshold of a description's detector, from English labels alone."""
    tasks = [task for task in _DESCRIBED if family(task) != left_out]

    def f1(threshold: float) -> float:
        found = []
        for case in (_in_english(task, 1, 0) for task in tasks):
            weights = case.model.scorer_.weights
            said = case.scores.vectors @ weights[:-1] + weights[-1] > threshold
            found.append(f1_score(case.truth, said, average="macro"))
        return np.mean(found)

    threshold = max(_THRESHOLDS, key=f1)

    def error(slope: float) -> float:
        return np.mean([_in_english(task, slope, threshold).errors()["error"] for task in tasks])

    return min(_SLOPES, key=error), threshold


def _rows(
    model: MultilingualQuantifier, softening: float, scores: Scores, true: Any, classes: Any
) -> pd.DataFrame:
    """Return a collection's `Evidence` and true shares, with a row for each class that counts."""
    adjustment = model.scorer_.adjustment
    adjustment = replace(adjustment, prior=replace(adjustment.prior, softening=softening))
    rows = np.flatnonzero(scores.readable)
    _, seen = adjustment.fit(scores, rows, np.ones(len(rows)))
    table = pd.DataFrame(seen._asdict() | {"true": np.asarray(true)}).iloc[classes]
    return table.assign(weight=1 / len(table))


@cache
def _wide_rows(task: str, softening: float) -> pd.DataFrame:
    tables = [
        _rows(seen.model, softening, scores, true, slice(None)).assign(kind=seen.training)
        for seen in situations(task) + (milder(task) if task in WEBIS else [])
        for scores, true in seen.collections
    ]
    return pd.concat(tables).assign(corpus=family_of(task))


@cache
def _open_rows(
    kind: str, task: str, softening: float, detector: tuple[float, float]
) -> pd.DataFrame:
    tables = [
        _rows(case.model, softening, scores, case.truth[rows].mean(axis=0), classes)
        for case in cases(kind, task, detector)
        for scores, (rows, classes) in zip(case.parts, case.collections, strict=True)
    ]
    return pd.concat(tables).assign(kind=f"open, {kind}", corpus=family_of(task))


def _table(left_out: str, softening: float) -> pd.DataFrame:
    """Return the rows of all other families, in which each kind and corpus weighs alike."""
    wide = [task for task in WIDE_TASKS if family(task) != left_out]
    tables = [_wide_rows(task, softening) for task in wide]
    for kind, tasks in KINDS.items():
        kept = [task for task in tasks if family(task) != left_out and not has_several(task)]
        detector = described(left_out if kind == "described" else "none")
        tables += [_open_rows(kind, task, softening, detector) for task in kept]
    table = pd.concat(tables, ignore_index=True)
    table["weight"] /= table.groupby(["kind", "corpus"])["weight"].transform("sum")
    return table.assign(error=(table["share"] - table["true"]).abs())


@cache
def tuned(left_out: str) -> ErrorPrior:
    """Return the softening of the least error, and the deviations of the best interval score."""
    tables = {softening: _table(left_out, softening) for softening in _SOFTENINGS}
    softening = min(tables, key=lambda s: tables[s]["weight"] @ tables[s]["error"])
    table = tables[softening]
    seen = Evidence(*(table[name].to_numpy() for name in Evidence._fields))
    error, weights = table[["error", "weight"]].to_numpy().T
    start = np.log(_START)

    def loss(logarithms: np.ndarray) -> float:
        reach = deviations(0.95) * ErrorPrior(softening, *np.exp(logarithms)).deviation(seen)
        width = (seen.share + reach).clip(max=1) - (seen.share - reach).clip(0)
        score = width + _MISS_COST * (error - reach).clip(0)
        # A constant that no case informs stays where it began.
        return np.average(score, weights=weights) + 1e-4 * np.sum((logarithms - start) ** 2)

    found = minimize(loss, start, method="L-BFGS-B", jac="3-point").x
    return ErrorPrior(softening, *(float(f"{x:.2g}") for x in np.exp(found)))


@cache
def unlike_shares(task: str) -> np.ndarray:
    """Return the part that looks unlike every class, for each draw and share of unseen kinds."""
    with_other = cases("unseen", task, described("none"))
    shares = []
    for case, (_, model) in zip(with_other, models("unseen", family_of(task)), strict=True):
        is_unlike = model.scores(case.target["text"]).columns["unlike"]
        shares.append([is_unlike[rows].mean() for rows, _ in case.collections])
    return np.array(shares)


def unlike(left_out: str) -> float:
    """Return the threshold of the warning: midway between no unseen kinds, and half."""
    shares = np.vstack([unlike_shares(t) for t in KINDS["unseen"] if family(t) != left_out])
    return round(float(np.median(shares[:, [0, -1]], axis=0).mean()), 2)
