"""The open benchmark's questions: for each kind, the fitted models and their collections."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.inference import ErrorPrior, Scores, Total
from cltq.model import MultilingualQuantifier
from cltq.model.encoder import tuning
from cltq.support.checks import QuantificationWarning
from experiments.open_corpora import load_descriptions, load_open

_INTENTS = ["intents/de", "intents/tr", "intents/zh"]
_TOPICS, _ASPECTS = ["topics/de", "topics/ja"], ["aspects/es", "aspects/fr"]
KINDS = {
    "many": _INTENTS,
    "unseen": _INTENTS + _TOPICS,
    "several": [*_ASPECTS, "aspects/tr", "emotions/esp", "emotions/rus", "emotions/hin"],
    "described": _INTENTS + _TOPICS + ["one-aspect/es", "one-aspect/fr"] + _ASPECTS,
    "3 examples": _INTENTS + _TOPICS + _ASPECTS,
    "10 examples": _INTENTS + _TOPICS + _ASPECTS,
}
UNSEEN_SHARES = (0, 0.2, 0.5)
_SEVERAL = ("aspects", "emotions")


def family_of(task: str) -> str:
    """Return the corpus of a task."""
    return task.partition("/")[0]


def has_several(task: str) -> bool:
    """Say whether a task's documents may have any number of labels."""
    return family_of(task) in _SEVERAL


def answers(labels: pd.Series, classes: list[str]) -> np.ndarray:
    """Return whether each document is in each class. One of any further class is in "other"."""
    lists = [x if isinstance(x, list) else [x if x in classes else "other"] for x in labels]
    return np.array([[name in own for name in classes] for own in lists])


@dataclass(frozen=True)
class Case:
    """A fitted model, what it was given, and a target."""

    kind: str
    task: str
    train: pd.DataFrame | None
    target: pd.DataFrame
    model: MultilingualQuantifier

    @cached_property
    def scores(self) -> Scores:
        """The target's."""
        return self.model.scores(self.target["text"])

    @cached_property
    def truth(self) -> np.ndarray:
        """Whether each target document is in each class."""
        return answers(self.target["label"], self.model.classes_.tolist())

    @cached_property
    def collections(self) -> list[tuple[np.ndarray, Any]]:
        """Each one's rows, and the classes that it is scored on."""
        truth, every, rng = self.truth, slice(None), np.random.default_rng(0)
        if self.kind == "unseen":
            return [(_mixed(truth[:, -1], share), every) for share in UNSEEN_SHARES]
        found: list[tuple[np.ndarray, Any]] = [(np.arange(len(truth)), every)]
        if self.model.several:
            for k in np.flatnonzero(truth.sum(axis=0) >= 30):
                found += [(_mixed(truth[:, k], p), [k]) for p in (0.5, truth[:, k].mean() / 5)]
            return found
        draws = (rng.choice(np.flatnonzero(truth.any(axis=0)), 4, False) for _ in range(3))
        return found + [(np.flatnonzero(truth[:, four].any(axis=1)), every) for four in draws]

    def scored(self, estimates: list[Any]) -> dict[str, float]:
        """Return the mean error of each collection's shares, and of any ends beside them."""
        rows = []
        for (own, classes), estimate in zip(self.collections, estimates, strict=True):
            true = self.truth[own].mean(axis=0)[classes]
            share, *ends = np.atleast_2d(estimate)[:, classes]
            errors = np.abs(share - true)
            rows.append({"error": errors.mean() if self.model.several else errors.sum() / 2})
            if ends:
                miss = np.maximum(ends[0] - true, true - ends[1]).clip(0)
                width = np.mean(ends[1] - ends[0])
                rows[-1] |= {"coverage": np.mean(miss == 0), "width": width}
                rows[-1] |= {"score": width + 40 * miss.mean()}
        return pd.DataFrame(rows).mean().to_dict()

    @cached_property
    def parts(self) -> list[Scores]:
        """Each collection's scores."""
        return [self.scores.take(rows) for rows, _ in self.collections]

    def errors(self, prior: ErrorPrior | None = None) -> dict[str, float]:
        """Return cltq's errors, with its own constants or others."""
        adjustment = self.model.scorer_.adjustment
        adjustment = replace(adjustment, prior=prior or adjustment.prior)
        return self.scored([Total(adjustment, part).interval for part in self.parts])


def _mixed(marked: np.ndarray, share: float) -> np.ndarray:
    """Return the most rows of which this share is marked."""
    inside, outside = np.flatnonzero(marked), np.flatnonzero(~marked)
    n = min(len(inside) / max(share, 1e-9), len(outside) / (1 - share))
    return np.sort(np.r_[inside[: round(n * share)], outside[: round(n * (1 - share))]])


def _trainings(kind: str, train: pd.DataFrame) -> Iterator[pd.DataFrame]:
    if kind == "unseen":
        sizes = train["label"].value_counts().sort_index()
        names = sizes.index[sizes >= 9]
        for rng in map(np.random.default_rng, range(4)):
            yield train[train["label"].isin(rng.choice(names, round(2 * len(names) / 3), False))]
    elif kind.endswith("examples"):
        first = train.explode("label").groupby("label", dropna=False).head(int(kind.split()[0]))
        yield train.loc[first.index.unique()]
    else:
        yield train


def _fitted(train: pd.DataFrame, family: str, other: bool) -> MultilingualQuantifier:
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        model = MultilingualQuantifier(several=family in _SEVERAL, other=other)
        return model.fit(train["text"], train["label"])


@cache
def models(kind: str, family: str, other: bool = False) -> list[tuple[Any, MultilingualQuantifier]]:
    """Return each training set of a kind, with its model. All tasks of a family share them."""
    train, _ = load_open(next(task for task in KINDS[kind] if family_of(task) == family))
    return [(part, _fitted(part, family, other)) for part in _trainings(kind, train)]


@cache
def described_model(family: str, described: tuple[float, float]) -> MultilingualQuantifier:
    """Return the model of a corpus's descriptions, with this slope and threshold."""
    with patch.object(tuning, "DESCRIBED", described):
        return MultilingualQuantifier().fit_codebook(load_descriptions(family))


@cache
def _cases(kind: str, task: str) -> list[Case]:
    _, target = load_open(task)
    fitted = models(kind, family_of(task), kind == "unseen")
    return [Case(kind, task, train, target, model) for train, model in fitted]


@cache
def _described_case(task: str, described: tuple[float, float]) -> Case:
    _, target = load_open(task)
    return Case("described", task, None, target, described_model(family_of(task), described))


def cases(kind: str, task: str, described: tuple[float, float] = tuning.DESCRIBED) -> list[Case]:
    """Return a task's cases of one kind. `described` is as `described_model` takes it."""
    if has_several(task):  # These are fitted afresh, with the constants of themes as they stand.
        train, target = load_open(task)
        if kind != "described":
            part = next(_trainings(kind, train))
            return [Case(kind, task, part, target, _fitted(part, family_of(task), other=False))]
        model = MultilingualQuantifier(several=True)
        return [Case(kind, task, None, target, model.fit_codebook(load_descriptions("aspects")))]
    return [_described_case(task, described)] if kind == "described" else _cases(kind, task)
