"""Finds the encoder method's constants from the shifts that real tasks show.

This is the only place where target labels set a constant of that method. Each family of tasks can
be left out, so that its figures come from constants that never saw it.
"""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from cltq.datasets import DOMAIN_TASKS, WIDE_TASKS, WideTask, load_reviews, load_wide
from cltq.inference import Contrast, Scores, Shifted, ShiftPrior, student
from cltq.model import MultilingualQuantifier
from cltq.presets import load_preset
from cltq.sentences import DEFAULT
from cltq.support.checks import QuantificationWarning
from experiments import counts
from experiments.field import score_intervals

FAMILIES = ("webis", "restaurants", "feedback", "topics", "tweets", "other")
SENTIMENT = [name for name in WIDE_TASKS if name.startswith(("webis", "restaurants", "other"))]
_EXAMPLES = (3, 10, 30, 100)
_SHAPE_DOCUMENTS, _SEVERAL, _MILDER = 100, (1.5, 2), (0.25, 0.35)
_LEAST_COVERAGE = 0.9  # With each kind of training set.
_START = (0.1, 0.3, 1, 1, 2, 0.8, 10, 0.1, 0.2, 0.5, 1, 1, 1)


@dataclass(frozen=True)
class Situation:
    """A fitted model, and a target that it has scored."""

    training: str
    task: WideTask
    model: MultilingualQuantifier
    scores: Scores

    @property
    def family(self) -> str:
        """The family of the target's corpus."""
        return self.task.name.partition("/")[0].replace("domains", "webis")

    @property
    def plenty(self) -> bool:
        """Whether the model had more than a few examples."""
        return not self.training.endswith("examples")

    @cached_property
    def collections(self) -> list[tuple[Scores, pd.Series]]:
        """The scores and the true shares of each."""
        return [
            (self.scores.take(part.index), part["label"].value_counts(normalize=True).sort_index())
            for part in self.task.collections()
        ]

    def errors(self, constants: ShiftPrior | str = "none") -> dict[str, float]:
        """Return the means over the task's collections, each estimated from itself alone."""
        model, rows = with_constants(self.model, constants), []
        for scores, true in self.collections:
            with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
                found = model.estimate(scores)
            row, warned = score_intervals(true, found.share, found.low, found.high), found.warnings
            rows.append(row | {"warned": bool(warned), "safe": max(row["coverage"], bool(warned))})
        return pd.DataFrame(rows).mean().to_dict()

    def shifts(self) -> Iterator[dict[str, float]]:
        """Yield, for each class, what was known beforehand and how its scores truly moved."""
        shifted, classes = self.model.scorer_.adjustment, self.model.classes_
        y, rows = np.searchsorted(classes, self.task.target["label"]), np.arange(len(self.scores))
        distance = shifted.distance(self.scores, rows, 1 / np.bincount(y)[y])
        for k in range(len(classes) == 2, len(classes)):
            source = shifted.contrast(k, np.ones(len(classes)))
            target = Contrast.of(self.scores.columns["z"][:, k], y == k, 1 / np.bincount(y)[y])
            yield {
                "measured": source.separation,
                "examples": source.examples,
                "distance": distance,
                "separation": target.separation,
                "midpoint": (target.midpoint - source.midpoint) / target.spread,
                "weight": 1 / (len(classes) - (len(classes) == 2)),
            }


def with_constants(model: MultilingualQuantifier, constants: Any) -> MultilingualQuantifier:
    """Return the model with some constants, or with those that leave out a family so named."""
    model, shift = copy.copy(model), model.scorer_.adjustment
    if isinstance(constants, str) and constants != "none":
        prior = tuned(constants) if isinstance(shift, Shifted) else counts.tuned(constants)
        shift = replace(shift, prior=prior)
    elif constants != "none":
        shift = replace(shift, prior=constants)
    model.scorer_ = replace(model.scorer_, adjustment=shift)
    return model


def _with_stars(task: WideTask) -> WideTask:
    """Return a Webis task whose classes are the four ratings, which are hard to tell apart."""
    domain = task.name.partition("-")[2]
    sources = load_reviews("en", domain), load_reviews(task.language, domain, "test")
    train, target = (
        part.assign(label=part["text"].map(dict(source[["text", "rating"]].to_numpy())).astype(int))
        for part, source in zip((task.train, task.target), sources, strict=True)
    )
    return replace(task, train=train, target=target)


def _trainings(name: str) -> Iterator[tuple[str, WideTask]]:
    task = load_wide(name)
    yield "its own", task
    if name in DOMAIN_TASKS:
        return
    for n in _EXAMPLES:
        shuffled = task.train.sample(frac=1, random_state=WIDE_TASKS.index(name))
        yield f"{n} examples", replace(task, train=shuffled.groupby("label").head(n))
    if name.startswith("webis"):
        yield "four ratings", _with_stars(task)
    if name in SENTIMENT:
        yield "the preset", replace(task, train=load_preset("sentiment"))
        unlike = "other/bg" if name.startswith("restaurants") else "restaurants/es"
        yield "another kind", replace(task, train=load_wide(unlike).train)


def situation(training: str, task: WideTask, encoder: str = DEFAULT) -> Situation:
    """Fit on a task's English documents, and score its target."""
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        model = MultilingualQuantifier(encoder).fit(task.train["text"], task.train["label"])
    return Situation(training, task, model, model.scores(task.target["text"]))


@cache
def situations(name: str) -> list[Situation]:
    """Return a task with its own training set, with a few examples, and with unlike ones."""
    return [situation(*training) for training in _trainings(name)]


@cache
def milder(name: str) -> list[Situation]:
    """Return a Webis task with only 4 stars against 1, and with only 5 against 2."""
    seen, stars = situations(name)[0], _with_stars(load_wide(name)).target["label"]
    return [
        replace(
            seen,
            training=f"{high} against {low}",
            task=replace(seen.task, target=seen.task.target[stars.isin([low, high])]),
        )
        for low, high in [(1, 4), (2, 5)]
    ]


@cache
def tuned(left_out: str = "none") -> ShiftPrior:
    """Return the most likely constants, where each family but one has an equal say."""
    seen = [
        s
        for name in WIDE_TASKS + DOMAIN_TASKS
        for s in situations(name)
        if s.family != left_out and isinstance(s.model.scorer_.adjustment, Shifted)
    ]
    table = pd.DataFrame([row | {"family": s.family} for s in seen for row in s.shifts()])
    weights = table["weight"] / table.groupby("family")["weight"].transform("sum")
    known = table[["measured", "examples", "distance"]].to_numpy().T

    def misfit(logarithms: np.ndarray) -> float:
        expected, loose, shift = ShiftPrior(*np.exp(logarithms)).expect(*known)
        fit = student(np.log(table["separation"] / expected) / loose) - np.log(loose)
        fit += student(table["midpoint"] / shift) - np.log(shift)
        return -weights @ fit

    found = np.exp(minimize(misfit, np.log(_START), method="L-BFGS-B").x).round(2).tolist()

    seen += [s for name in WIDE_TASKS[:9] if left_out != "webis" for s in milder(name)]

    def results(prior: ShiftPrior, several: bool) -> pd.DataFrame:
        some = [s for s in seen if (len(s.model.classes_) > 2) == several]
        about = [{"family": s.family, "training": s.training, "plenty": s.plenty} for s in some]
        return pd.DataFrame([row | s.errors(prior) for row, s in zip(about, some, strict=True)])

    def shortfall_and_score(prior: ShiftPrior) -> tuple[float, float]:
        table = results(prior, False)
        shortfall = max(_LEAST_COVERAGE - table.groupby("training")["coverage"].mean().min(), 0)
        return shortfall, table.query("plenty").groupby("family")["score"].mean().mean()

    def error(prior: ShiftPrior) -> float:
        return results(prior, True).query("plenty").groupby("family")["AE"].mean().mean()

    # The last three describe no shift that was measured, so two go by the results.
    priors = [
        replace(ShiftPrior(*found), shape_documents=_SHAPE_DOCUMENTS, milder=m) for m in _MILDER
    ]
    prior = min(priors, key=shortfall_and_score)
    return min((replace(prior, several=factor) for factor in _SEVERAL), key=error)


def constants(left_out: str) -> pd.DataFrame:
    """Return `tuned` as a row."""
    return pd.DataFrame([asdict(tuned(left_out))])
