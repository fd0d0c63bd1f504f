"""The wide benchmark: fit on English, see one collection, and estimate that collection's shares."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from cltq.datasets import DOMAIN_TASKS, WIDE_TASKS, WideTask, load_wide
from cltq.evaluation import draw_samples
from cltq.model import score_collection
from cltq.model.encoder import EncoderScorer
from cltq.sentences import DEFAULT, MANY_LANGUAGES, SMALL, DocumentEncoder
from cltq.support.spool import Spool
from experiments import rivals
from experiments.encoder_constants import family, tuned
from experiments.field import estimate_samples, score_intervals
from experiments.reproduction import TASKS
from experiments.runner import Experiment
from experiments.wide_tasks import WEBIS, Situation, milder, situation, situations, with_prior
from experiments.words import fit_on

_Row = dict[str, Any]
ENCODERS = {"default": DEFAULT, "small": SMALL, "LaBSE": MANY_LANGUAGES}


def _true(task: WideTask, collection: pd.DataFrame) -> np.ndarray:
    return (
        collection["label"]
        .value_counts(normalize=True)[sorted(set(task.train["label"]))]
        .to_numpy()
    )


def _recipes(task: WideTask, ours: Situation) -> Iterator[_Row]:
    """Score a constant guess, the usual recipe on our vectors, and QuaPy on our very scores."""
    encoder = DocumentEncoder.pinned(DEFAULT)
    X, target = (encoder(part["text"].tolist()).astype(float) for part in (task.train, task.target))
    y = np.unique(task.train["label"], return_inverse=True)[1]
    search = GridSearchCV(
        LogisticRegression(max_iter=1000), {"C": [1, 3, 10, 30]}, scoring="neg_log_loss"
    )
    own = search.fit(X, y).predict_proba(target)
    even, mix = np.full(y.max() + 1, 1 / (y.max() + 1)), np.bincount(y) / len(y)
    methods = {
        "constant guess": lambda rows: even,
        "EMQ, own classifier": lambda rows: rivals.emq(own[rows], mix),
    }
    for name, quantify in rivals.on_scores(ours.model, task.train).items():
        methods[name] = lambda rows, quantify=quantify: quantify(ours.scores.probabilities[rows])
    for name, method in methods.items():
        errors = [method(c.index) - _true(task, c) for c in task.collections()]
        yield {"method": name, "AE": np.abs(errors).mean()}


def _rivals(task: str) -> pd.DataFrame:
    rows = _recipes(load_wide(task), situation("its own", load_wide(task)))
    return pd.DataFrame(rows).assign(family=task.partition("/")[0])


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
    ours = situations(task)[0]
    rows = [
        {"method": "cltq"} | ours.errors(from_texts=True),
        {"method": "cltq, family left out"} | ours.errors(tuned(family(task)), from_texts=True),
    ]
    return pd.DataFrame(rows).assign(family=task.partition("/")[0])


def _encoders(task: str, encoder: str) -> pd.DataFrame:
    """Score an encoder on a task, with at most 150 documents of each class on either side."""
    found = load_wide(task)
    train, target = (
        part.groupby("label").head(150).reset_index(drop=True)
        for part in (found.train, found.target)
    )
    seen = situation("its own", replace(found, train=train, target=target), ENCODERS[encoder])
    right = seen.model.classes_[seen.scores.probabilities.argmax(axis=1)] == target["label"]
    listed = len(seen.model.scorer_.languages)
    return pd.DataFrame([seen.errors() | {"accuracy": right.mean(), "languages": listed}])


def _milder(task: str) -> pd.DataFrame:
    """Estimate collections in which one class is milder than in training."""
    rows = [{"stars": s.training} | s.errors(tuned("webis")) for s in milder(task)]
    return pd.DataFrame(rows)


def _means(task: str) -> pd.DataFrame:
    """Estimate the mean rating of each collection, with no labels and with 150."""
    seen = next(s for s in situations(task) if s.training == "four ratings")
    model, rng, rows = with_prior(seen.model, tuned("webis")), np.random.default_rng(0), []
    for part, (scores, _) in zip(seen.task.collections(), seen.collections, strict=True):
        for drawn in [None, *(rng.permutation(len(part))[:150] for _ in range(8))]:
            sample = (
                {}
                if drawn is None
                else {"checked": scores.take(drawn), "checked_labels": part["label"].iloc[drawn]}
            )
            mean = model.estimate(scores, **sample).mean()
            rows.append(
                {"checked": 150 * bool(sample)} | score_intervals(part["label"].mean(), *mean)
            )
    return pd.DataFrame(rows).groupby("checked").mean().reset_index()


def _early(task: str) -> pd.DataFrame:
    """Estimate 20,000 documents from as few as help, and from 5,000."""
    seen, rng, rows = situation("its own", load_wide(task)), np.random.default_rng(0), []
    for part, (scores, true) in zip(seen.task.collections(), seen.collections, strict=True):
        # Drawn with replacement, since no task is so large. Copies count as distinct documents.
        drawn = scores.take(rng.integers(len(part), size=20_000))
        texts = [f"{row}" for row in range(len(drawn))]
        stored = lambda _, chunk, drawn=drawn: drawn.take(list(map(int, chunk)))  # noqa: E731
        for early in (True, False):
            with patch.object(EncoderScorer, "score_chunk", stored):
                read = score_collection(seen.model.set_params(early_stopping=early), Spool(texts))
            found = seen.model.estimate(read)
            row = {"early": early, "read": np.count_nonzero(read.stands_for)}
            rows.append(row | score_intervals(true, found.share, found.low, found.high))
    return pd.DataFrame(rows).groupby("early").mean().reset_index()


def _trainings(task: str) -> pd.DataFrame:
    """Score other training sets than a task's own, with its family left out of the tuning too."""
    rows = [
        {"training": s.training, "family": family(task), "left_out": bool(prior)} | s.errors(prior)
        for s in situations(task)
        for prior in (None, tuned(family(task)))
    ]
    return pd.DataFrame(rows)


def _alone(language: str, domain: str) -> pd.DataFrame:
    """Run the paper's protocol, with each sample estimated from itself alone."""
    seen, rows = situation("its own", load_wide(f"webis/{language}-{domain}")), []
    indices, true = draw_samples(seen.task.target["label"], repeats=20)
    for left_out, model in [(False, seen.model), (True, with_prior(seen.model, tuned("webis")))]:
        ends = estimate_samples(model, seen.scores, indices)
        rows.append({"left_out": left_out} | score_intervals(true, *ends))
    return pd.DataFrame(rows)


def experiments() -> list[Experiment]:
    """Return the experiments."""
    more: _Row = {"data": "the wide benchmark", "packages": ("ctranslate2", "quapy")}
    short = ["restaurants/tr", "feedback/ja", "other/id", "other/ko"]
    return [
        Experiment("wide", _wide, [{"task": name} for name in WIDE_TASKS + DOMAIN_TASKS], **more),
        Experiment(
            "wide-rivals", _rivals, [{"task": t} for t in WIDE_TASKS + DOMAIN_TASKS], **more
        ),
        Experiment("milder", _milder, [{"task": name} for name in WEBIS], **more),
        Experiment("means", _means, [{"task": name} for name in WEBIS], **more),
        Experiment("early", _early, [{"task": name} for name in WIDE_TASKS], **more),
        Experiment(
            "encoders",
            _encoders,
            [{"task": t, "encoder": e} for e in ENCODERS for t in short],
            **more,
        ),
        Experiment("wide-words", _words, [{"task": t} for t in WIDE_TASKS], data=more["data"]),
        Experiment("trainings", _trainings, [{"task": name} for name in WIDE_TASKS], **more),
        Experiment("alone", _alone, TASKS, packages=more["packages"], data="Webis-CLS-10"),
    ]
