"""Finds the constants for many classes, several labels, "other" and descriptions.

Each corpus can be left out, so that its figures come from constants that never saw it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import f1_score

from cltq.inference import Counted, CountPrior, Total
from cltq.model import MultilingualQuantifier
from cltq.model.encoder import tuning
from experiments.open_corpora import load_descriptions, load_open
from experiments.open_tasks import KINDS, Case, cases, family_of, models

FAMILIES = ("intents", "topics", "aspects", "emotions")
_DESCRIBED = ("intents/de", "topics/de", "aspects/es")
_SLOPES, _THRESHOLDS = (10, 20, 40), np.arange(0.1, 0.4, 0.02).round(2).tolist()
_MISS_COST = 40  # That of the interval score at 95%.


@cache
def _in_english(task: str, slope: float, threshold: float) -> Case:
    with patch.object(tuning, "DESCRIBED", (slope, threshold)):
        model = MultilingualQuantifier(several=family_of(task) == "aspects")
        model.fit_codebook(load_descriptions(family_of(task)))
    return Case("described", task, None, load_open(task)[0], model)


@cache
def described(left_out: str) -> tuple[float, float]:
    """Return the slope and the threshold of a description's detector, from English labels alone."""
    tasks = [task for task in _DESCRIBED if family_of(task) != left_out]

    def accuracy(threshold: float) -> float:
        found = []
        for case in (_in_english(task, 1, 0) for task in tasks):
            weights = case.model.scorer_.weights
            said = case.scores.vectors @ weights[:-1] + weights[-1] > threshold
            found.append(np.mean(list(map(f1_score, case.truth.T, said.T))))
        return np.mean(found)

    threshold = max(_THRESHOLDS, key=accuracy)
    errors = [[_in_english(t, s, threshold).errors()["error"] for t in tasks] for s in _SLOPES]
    return _SLOPES[np.mean(errors, axis=1).argmin()], threshold


@contextmanager
def describing(left_out: str) -> Iterator[None]:
    """Have models of descriptions fitted afresh, by constants that never saw a corpus."""
    with patch.object(tuning, "DESCRIBED", described(left_out)):
        models.cache_clear()
        cases.cache_clear()
        yield


def _collections(left_out: str) -> Iterator[tuple[str, Any]]:
    for kind, task in [(name, task) for name, tasks in KINDS.items() for task in tasks]:
        for case in cases(kind, task) if family_of(task) != left_out else ():
            shift = case.model.scorer_.adjustment
            if isinstance(shift, Counted):
                for rows, classes in case.collections:
                    f = Total(shift, case.scores.take(rows)).probabilities
                    true = case.truth[rows].mean(axis=0)
                    yield f"{kind} {family_of(task)}", (shift, f, true, classes)


@cache
def tuned(left_out: str) -> CountPrior:
    """Return the constants of the best interval score, where each kind and corpus weighs alike."""
    with describing(left_out):
        groups, seen = zip(*_collections(left_out), strict=True)

    def score(prior: CountPrior, shift: Counted, f: np.ndarray, true: np.ndarray, k: Any) -> float:
        parts = np.full(len(f), 1 / len(f))
        low, high = replace(shift, prior=prior).ends(f, parts, len(f), 1.96).clip(0, 1)
        return np.mean((high - low + _MISS_COST * np.maximum(low - true, true - high).clip(0))[k])

    def loss(logarithms: np.ndarray) -> float:
        scores = pd.Series([score(CountPrior(*np.exp(logarithms)), *one) for one in seen])
        # A constant that no case informs stays where it began.
        return scores.groupby(list(groups)).mean().mean() + 1e-3 * np.sum((logarithms - start) ** 2)

    start = np.log([0.7, 1, 0.7, 1.5, 0.005, 0.25])
    found = minimize(loss, start, method="L-BFGS-B", options={"eps": 0.02, "maxiter": 15}).x
    return CountPrior(*(float(f"{x:.2g}") for x in np.exp(found)))


@cache
def unlike_shares(task: str) -> np.ndarray:
    """Return the part that looks unlike every class, for each draw and share of unseen kinds."""
    pairs = zip(cases("unseen", task), models("unseen", family_of(task)), strict=True)
    marked = [(c, m.scores(c.target["text"]).columns["unlike"]) for c, (_, m) in pairs]
    return np.array([[own[rows].mean() for rows, _ in case.collections] for case, own in marked])


def unlike(left_out: str) -> float:
    """Return the threshold of the warning: midway between no unseen kinds, and half."""
    shares = np.vstack([unlike_shares(t) for t in KINDS["unseen"] if family_of(t) != left_out])
    return round(float(np.median(shares[:, [0, -1]], axis=0).mean()), 2)


def constants(left_out: str) -> pd.DataFrame:
    """Return them all as a row."""
    more = dict(zip(["slope", "threshold"], described(left_out), strict=True))
    return pd.DataFrame([asdict(tuned(left_out)) | more | {"unlike": unlike(left_out)}])
