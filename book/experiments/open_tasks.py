"""The open benchmark's questions: for each kind, the fitted models and their collections."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Counted, CountPrior, Scores, Total
from cltq.model import MultilingualQuantifier
from cltq.support.checks import QuantificationWarning
from experiments.open_corpora import load_descriptions, load_open

_INTENTS = ["intents/de", "intents/tr", "intents/zh"]
_TOPICS, _ASPECTS = ["topics/de", "topics/ja"], ["aspects/es", "aspects/fr"]
KINDS = {
    "many": _INTENTS,
    "unseen": _INTENTS + _TOPICS,
    "several": [*_ASPECTS, "aspects/tr", "emotions/esp", "emotions/rus", "emotions/hin"],
    "described": _INTENTS + _TOPICS + _ASPECTS,
    "3 examples": _INTENTS + _TOPICS + _ASPECTS,
    "10 examples": _INTENTS + _TOPICS + _ASPECTS,
}
UNSEEN_SHARES = (0, 0.2, 0.5)


def family_of(task: str) -> str:
    """Return the corpus of a task."""
    return task.partition("/")[0]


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
    def _parts(self) -> list[Scores]:
        return [self.scores.take(rows) for rows, _ in self.collections]

    def errors(self, prior: CountPrior | None = None) -> dict[str, float]:
        """Return cltq's errors, with its own constants or others."""
        shift = self.model.scorer_.adjustment
        shift = replace(shift, prior=prior) if prior and isinstance(shift, Counted) else shift
        return self.scored([Total(shift, part).interval for part in self._parts])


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


@cache
def models(kind: str, family: str, other: bool = False) -> list[tuple[Any, MultilingualQuantifier]]:
    """Return each training set of a kind, with its model. All tasks of a family share them."""
    train = load_open(next(t for t in KINDS[kind] if family_of(t) == family))[0]
    settings = {"several": family in ("aspects", "emotions"), "other": other}
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        if kind == "described":
            return [
                (None, MultilingualQuantifier(**settings).fit_codebook(load_descriptions(family)))
            ]
        return [
            (part, MultilingualQuantifier(**settings).fit(part["text"], part["label"]))
            for part in _trainings(kind, train)
        ]


@cache
def cases(kind: str, task: str) -> list[Case]:
    """Return a task's cases of one kind."""
    fitted, target = models(kind, family_of(task), kind == "unseen"), load_open(task)[1]
    return [Case(kind, task, train, target, model) for train, model in fitted]
