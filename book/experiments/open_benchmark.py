"""The open benchmark: many classes, unseen kinds, several labels, descriptions, and checks."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from cltq.inference import Checked, Scores, Supplied, Total
from cltq.model import MultilingualQuantifier
from cltq.model.encoder import tuning
from experiments import encoder_constants as constants
from experiments import rivals, theme_constants
from experiments.field import taught_total
from experiments.open_corpora import load_descriptions
from experiments.open_tasks import (
    KINDS,
    UNSEEN_SHARES,
    Case,
    answers,
    cases,
    family_of,
    has_several,
)
from experiments.review_tasks import using
from experiments.runner import Experiment

CHECKED_TASKS = ("intents/de", "intents/ja", "topics/ja", "one-aspect/es")
_LABELS, _DRAWS = 150, 20
_CORRECTIONS = (5, 10, 20)


def simple_rival(case: Case) -> np.ndarray:
    """Return each document's classes by a few lines on the same vectors, to be counted."""
    model, classes = case.model, case.model.classes_.tolist()
    encoder = model.scorer_.encoder
    Z = encoder(case.target["text"].tolist())
    if case.train is None:
        lines = load_descriptions(family_of(case.task))
        nearness = Z @ encoder([lines[name] for name in classes]).T
        # With several labels, a class is taken where its description is unusually near.
        unusual = nearness > nearness.mean(axis=0) + nearness.std(axis=0)
        return unusual if model.several else np.eye(len(classes))[nearness.argmax(axis=1)]
    X, truth = encoder(case.train["text"].tolist()), answers(case.train["label"], classes)
    rival = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    if not (model.several or model.other):
        return np.eye(len(classes))[rival.fit(X, truth.argmax(axis=1)).predict(Z)]
    named = truth[:, :-1] if model.other else truth
    logits = np.column_stack([rival.fit(X, own).decision_function(Z) for own in named.T])
    return (
        logits > 0
        if model.several
        else np.eye(len(classes))[np.c_[logits, 0 * Z[:, 0]].argmax(axis=1)]
    )


def _methods(case: Case) -> Iterator[tuple[str, dict[str, float]]]:
    n, several, p = len(case.model.classes_), case.model.several, case.scores.probabilities
    counted, guess = simple_rival(case), np.full(n, 1 / n)
    if several and case.train is not None:
        guess = answers(case.train["label"], case.model.classes_.tolist()).mean(axis=0)
    methods = {
        "simple rival": lambda rows: counted[rows].mean(axis=0),
        "constant guess": lambda _: guess,
    }
    methods["PCC"] = lambda rows: p[rows].mean(axis=0)
    methods["EMQ"] = lambda rows: rivals.emq(p[rows])
    if several:
        methods["EMQ"] = lambda rows: [rivals.emq(np.c_[1 - x, x])[1] for x in p[rows].T]
    for name, method in methods.items():
        yield name, case.scored([method(rows) for rows, _ in case.collections])


def _open(kind: str, task: str) -> pd.DataFrame:
    rows = []
    for case in cases(kind, task):
        rows.append({"method": "cltq"} | case.errors())
        rows += [{"method": method} | errors for method, errors in _methods(case)]
    left_out = constants.family(task)
    if has_several(task):
        with using(theme_constants.tuned(left_out)):
            errors = [case.errors() for case in cases(kind, task)]
    else:
        found = cases(kind, task, constants.described(left_out))
        errors = [case.errors(constants.tuned(left_out)) for case in found]
    rows += [{"method": "cltq, family left out"} | own for own in errors]
    return pd.DataFrame(rows).groupby("method", sort=False).mean().reset_index()


def _unseen(task: str) -> pd.DataFrame:
    """Say how often a model without "other" warns, as more of a collection is of unseen kinds."""
    warned = constants.unlike_shares(task) > constants.unlike(constants.family(task))
    return pd.DataFrame({"unseen": UNSEEN_SHARES, "warned": warned.mean(axis=0)})


def with_checks(
    model: MultilingualQuantifier, scores: Scores, truth: np.ndarray, draws: int
) -> pd.DataFrame:
    """Return each method's squared error, coverage and width, over draws of checked labels."""
    true, rows = truth.mean(axis=0), []
    flat = Scores(np.full(truth.shape, 1 / len(true)), scores.readable, {}, 0)
    for rng in map(np.random.default_rng, range(draws)):
        drawn = rng.permutation(len(truth))[:_LABELS]
        checked = Checked(drawn, truth[drawn].argmax(axis=1), np.ones(_LABELS))
        totals = {
            "counted": Total(Supplied(checked), flat, checked=checked),
            "untaught": Total(model.scorer_.adjustment, scores, checked=checked),
            "taught": taught_total(model, scores, checked),
        }
        for name, total in totals.items():
            share, low, high = np.array(total.interval)[:, true > 0]
            holds = (low <= true[true > 0]) & (true[true > 0] <= high)
            errors = np.mean((share - true[true > 0]) ** 2), holds.mean(), np.mean(high - low)
            rows.append((name, *errors))
    table = (
        pd.DataFrame(rows, columns=["method", "MSE", "coverage", "width"]).groupby("method").mean()
    )
    # How many labels, plainly counted in a large collection, would be as narrow.
    worth = _LABELS * (table["width"]["counted"] / table["width"]) ** 2
    return table.assign(ratio=np.sqrt(table["MSE"] / table["MSE"]["counted"]), worth=worth)


@cache
def _checked_with(
    task: str, correction: float, described: tuple[float, float], noise: bool
) -> pd.DataFrame:
    (case,) = cases("described", task, described)
    scores = case.scores
    if noise:
        scores = scores.take(np.random.default_rng(0).permutation(len(scores)))
    with patch.object(tuning, "CORRECTION", correction):
        return with_checks(case.model, scores, case.truth, _DRAWS)


def correction(left_out: str) -> float:
    """Return the deviation of the weights that checks teach, which gives the least error."""
    tasks = [task for task in CHECKED_TASKS if constants.family(task) != left_out]
    described = constants.described("none")

    def error(deviation: float) -> float:
        tables = (_checked_with(task, deviation, described, False) for task in tasks)
        return np.mean([table["ratio"]["taught"] for table in tables])

    return min(_CORRECTIONS, key=error)


def _checked(task: str, scores: str) -> pd.DataFrame:
    left_out = constants.family(task)
    found = correction(left_out), constants.described(left_out)
    return _checked_with(task, *found, scores == "noise").reset_index()


def _constants(left_out: str) -> pd.DataFrame:
    slope, threshold = constants.described(left_out)
    row = asdict(constants.tuned(left_out)) | {"slope": slope, "threshold": threshold}
    row |= {"unlike": constants.unlike(left_out), "correction": correction(left_out)}
    return pd.DataFrame([row])


def experiments() -> list[Experiment]:
    """Return the experiments."""
    more: dict[str, Any] = {"data": "the open benchmark", "packages": ("ctranslate2", "quapy")}
    tasks = [{"kind": kind, "task": task} for kind in KINDS for task in KINDS[kind]]
    checks = [{"task": t, "scores": s} for t in CHECKED_TASKS for s in ("descriptions", "noise")]
    left_out = [{"left_out": family} for family in ("none", *constants.FAMILIES)]
    return [
        Experiment("encoder-constants", _constants, left_out, **more | {"data": "both benchmarks"}),
        Experiment("open", _open, tasks, **more),
        Experiment("unseen", _unseen, [{"task": task} for task in KINDS["unseen"]], **more),
        Experiment("checked", _checked, checks, **more),
    ]
