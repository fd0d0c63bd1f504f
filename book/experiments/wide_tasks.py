"""The wide benchmark's situations: each task with several training sets, fitted and scored."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import pandas as pd

from cltq.datasets import DOMAIN_TASKS, WIDE_TASKS, WideTask, load_reviews, load_wide
from cltq.inference import ErrorPrior, Scores
from cltq.model import MultilingualQuantifier
from cltq.presets import load_preset
from cltq.sentences import DEFAULT
from cltq.support.checks import QuantificationWarning
from experiments.field import score_intervals

WEBIS = [name for name in WIDE_TASKS if name.startswith("webis")]
SENTIMENT = [name for name in WIDE_TASKS if name.startswith(("webis", "restaurants", "other"))]
_EXAMPLES = (3, 10, 30, 100)


@dataclass(frozen=True)
class Situation:
    """A fitted model, and a target that it has scored."""

    training: str
    task: WideTask
    model: MultilingualQuantifier
    scores: Scores

    @cached_property
    def collections(self) -> list[tuple[Scores, pd.Series]]:
        """The scores and the true shares of each."""
        return [
            (self.scores.take(part.index), part["label"].value_counts(normalize=True).sort_index())
            for part in self.task.collections()
        ]

    def errors(self, prior: ErrorPrior | None = None, from_texts: bool = False) -> dict[str, float]:
        """Return the means over the task's collections, each estimated from itself alone.

        `from_texts` takes a user's path, which may stop early. Otherwise every score is used.
        """
        model = with_prior(self.model, prior) if prior else self.model
        rows = []
        given = self.collections
        if from_texts:
            texts = (part["text"] for part in self.task.collections())
            given = [(own, true) for own, (_, true) in zip(texts, given, strict=True)]
        for documents, true in given:
            with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
                found = model.estimate(documents)
            row = score_intervals(true, found.share, found.low, found.high)
            warned = bool(found.warnings)
            rows.append(row | {"warned": warned, "safe": max(row["coverage"], warned)})
        return pd.DataFrame(rows).mean().to_dict()


def with_prior(model: MultilingualQuantifier, prior: ErrorPrior) -> MultilingualQuantifier:
    """Return a copy of the model that has other constants."""
    adjustment = replace(model.scorer_.adjustment, prior=prior)
    model = copy.copy(model)
    model.scorer_ = replace(model.scorer_, adjustment=adjustment)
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
