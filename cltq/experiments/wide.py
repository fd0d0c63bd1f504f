"""The wide benchmark: fit on English, see one collection, and estimate that collection's shares."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from cltq.datasets import DOMAIN_TASKS, WIDE_TASKS, WideTask, load_reviews, load_wide
from cltq.evaluation.field import score_intervals
from cltq.evaluation.protocol import draw_samples
from cltq.experiments import shifts
from cltq.experiments.reproduction import TASKS
from cltq.experiments.runner import Experiment
from cltq.experiments.words import fit_on
from cltq.model import MultilingualQuantifier
from cltq.sentences import DEFAULT, SMALL, DocumentEncoder

_Row = dict[str, Any]


def _true(task: WideTask, collection: pd.DataFrame) -> np.ndarray:
    return (
        collection["label"]
        .value_counts(normalize=True)[sorted(set(task.train["label"]))]
        .to_numpy()
    )


def _recipes(task: WideTask) -> Iterator[_Row]:
    """Score QuaPy's methods on the very vectors that ours gets, with C chosen by log-loss."""
    from quapy.method import aggregative

    encoder = DocumentEncoder.pinned(DEFAULT)
    X, target = (encoder(part["text"].tolist()).astype(float) for part in (task.train, task.target))
    y = np.unique(task.train["label"], return_inverse=True)[1]
    grid, model = {"C": [1, 3, 10, 30]}, LogisticRegression(max_iter=1000)
    best = GridSearchCV(model, grid, scoring="neg_log_loss", refit=False).fit(X, y).best_params_
    for name in ("CC", "PACC", "EMQ", "KDEyML"):
        quantifier = getattr(aggregative, name)(LogisticRegression(max_iter=1000, **best)).fit(X, y)
        errors = [quantifier.predict(target[c.index]) - _true(task, c) for c in task.collections()]
        yield {"method": f"encoder + {name.removesuffix('ML')}", "AE": np.abs(errors).mean()}


def _words(task: str) -> pd.DataFrame:
    wide, rows = load_wide(task), []
    for collection in wide.collections():
        true = _true(wide, collection)
        try:
            found = fit_on(wide, collection).estimate(collection["text"])
            row = score_intervals(true, found.share, found.low, found.high)
            rows.append(row | {"warned": bool(found.warnings)})
        except ValueError:  # A refusal counts as equal shares, and the interval 0 to 1.
            rows.append(score_intervals(true, 1 / len(true), 0, 1) | {"warned": True})
    return pd.DataFrame(rows).rename_axis("collection").reset_index()


def _wide(task: str) -> pd.DataFrame:
    found = load_wide(task)
    ours = shifts.situation("its own", found)
    rows = [
        {"method": "cltq"} | ours.errors(),
        {"method": "cltq, family left out"} | ours.errors(shifts.tuned(ours.family)),
        {"method": "cltq, small encoder"} | shifts.situation("its own", found, SMALL).errors(),
        *_recipes(found),
    ]
    return pd.DataFrame(rows).assign(family=task.partition("/")[0])


def _trainings(task: str) -> pd.DataFrame:
    """Score other training sets than a task's own, with its family left out of the tuning too."""
    rows = [
        {"training": s.training, "family": s.family, "left_out": prior is not None}
        | s.errors(prior)
        for s in shifts.situations(task)
        for prior in (None, shifts.tuned(s.family))
    ]
    return pd.DataFrame(rows)


def _alone(language: str, domain: str) -> pd.DataFrame:
    """Run the paper's protocol, with each sample estimated from itself alone."""
    train, test = load_reviews("en", domain), load_reviews(language, domain, "test")
    model = MultilingualQuantifier().fit(train["text"], train["label"])
    scores, (indices, true), rows = model.scores(test["text"]), draw_samples(test["label"]), []
    for prior in (None, shifts.tuned("webis")):
        ends = shifts.with_prior(model, prior).estimate_samples(scores, indices)
        rows.append({"left_out": prior is not None} | score_intervals(true, *ends))
    return pd.DataFrame(rows)


def _forms(task: str) -> pd.DataFrame:
    """Score the word method with its folding of spellings and endings, and without."""
    off: _Row = {"folded": lambda word, _: word, "stems": lambda *_: (), "headwords": lambda *_: ()}
    found, rows = load_wide(task), []
    for folding in (True, False):
        with patch.multiple("cltq.dictionary._lexicon", **off) if not folding else nullcontext():
            model = fit_on(found, found.target)
            right = model.classes_[model.score_documents(found.target["text"]).argmax(axis=1)]
            row = {"folding": folding, "accuracy": np.mean(right == found.target["label"])}
            rows.append(row | {"pivots": len(model.pivots_), "AE": _words(task)["AE"].mean()})
    return pd.DataFrame(rows)


def experiments() -> list[Experiment]:
    """Return the experiments."""
    more: _Row = {"data": "the wide benchmark", "packages": ("sentence-transformers",)}
    left_out = [{"left_out": family} for family in ("none", *shifts.FAMILIES)]
    folded = ["restaurants/ru", "restaurants/tr", "topics/ru", "topics/hi", "other/ko", "other/fa"]
    return [
        Experiment("encoder-constants", shifts.constants, left_out, **more),
        Experiment("wide", _wide, [{"task": name} for name in WIDE_TASKS + DOMAIN_TASKS], **more),
        Experiment("wide-words", _words, [{"task": t} for t in WIDE_TASKS], data=more["data"]),
        Experiment("trainings", _trainings, [{"task": name} for name in WIDE_TASKS], **more),
        Experiment("alone", _alone, TASKS, packages=more["packages"], data="Webis-CLS-10"),
        Experiment("word-forms", _forms, [{"task": name} for name in folded], data=more["data"]),
    ]
