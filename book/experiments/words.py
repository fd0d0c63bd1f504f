"""Finds the constants of the word method's statistics, and tests what each part is worth.

On the wide benchmark's two-class tasks, each fit sees one collection, as a user's would.
"""

import warnings
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.corpus import Corpus
from cltq.datasets import DOMAINS, LANGUAGES, WIDE_TASKS, Task, WideTask, load_task, load_wide
from cltq.dictionary import Dictionary
from cltq.evaluation import draw_samples
from cltq.model import CrossLingualQuantifier
from cltq.model.words import _fitting, _moments, tuning
from experiments.field import estimate_samples, fit_field, score_intervals
from experiments.runner import Experiment

wiktionary = lru_cache(maxsize=1)(Dictionary.wiktionary)
TASKS = [name for name in WIDE_TASKS if not name.startswith(("topics", "tweets"))]
_FAMILIES = ("webis", "restaurants", "feedback", "other")
_LEVEL, _, _LEAN, _AGREEMENT = tuning.STATISTIC_NOISE
# The values that switch each part off.
PARTS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "shrinking rare words": {"POLARITY_DOCUMENTS": 1e-9, "POLARITY_EVIDENCE": 1e-9},
    "down-weighting common translations": {"TRUSTED_EXCESS": 1e9, "OTHER_SENSES": 1e-9},
    "damping": {"DAMPING": 0},
    "lower support": {"SUPPORT_RANGE": (30, 30)},
    "strong regularisation": {"TOTAL_C": 2000},
    "topic-bias removal": {"THEME_DOCUMENTS": np.inf},
    "level": {"STATISTIC_NOISE": (np.inf, np.inf, _LEAN, _AGREEMENT)},
    "lean": {"STATISTIC_NOISE": (_LEVEL, np.inf, np.inf, _AGREEMENT)},
    "agreement": {"STATISTIC_NOISE": (_LEVEL, np.inf, _LEAN, np.inf)},
    "heavy tails": {"DEGREES_OF_FREEDOM": 1000},
    "attenuation": {"ATTENUATION": 1},
    "attenuation by subject": {"SUBJECT_ATTENUATION": 0},
    "gap shrinkage": {"GAP_EXPONENT": 0},
    "slope error": {"SLOPE_DEVIATION": 0},
}
_Reading = tuple[float, _moments.Moments]  # A pool's true mix, and its statistics.
_COVERAGE = 0.9  # Of all pools, those with a warning included.
_CANDIDATES = list(
    product((0.05, 0.06, 0.08), (0.01, 0.015, 0.025), (0.07, 0.1, 0.15), (0.65, 0.75, 0.85))
)


def fit_on(task: WideTask, collection: pd.DataFrame) -> CrossLingualQuantifier:
    """Fit the word method with Wiktionary, on one collection."""
    model = CrossLingualQuantifier(task.language, dictionary=wiktionary(task.language))
    return model.fit(task.train["text"], task.train["label"], collection["text"])


def field_task(language: str, domain: str, positive: float) -> Task:
    """Return a Webis task with its pool thinned, and with the dictionary that users get."""
    return replace(load_task(language, domain).with_mix(positive), dictionary=wiktionary(language))


def _without(task: str, part: str) -> pd.DataFrame:
    """Fit on the 5% and the 80% collection, and estimate all five with each."""
    found = load_wide(task)
    rows = []
    refused = 0.0
    collections = found.collections()
    with patch.dict(vars(tuning), PARTS[part]):
        for pool in (collections[0], collections[3]):
            try:
                model = fit_on(found, pool)
            except ValueError:  # A refusal counts as equal shares, and the interval 0 to 1.
                rows += [(p, 0.5, 0, 1) for p in (0.05, 0.2, 0.5, 0.8, 0.95)]
                refused += 0.5
                continue
            scores = model.scores(found.target["text"])
            for collection in collections:
                ends = model.estimate(scores.take(collection.index)).to_frame().iloc[1]
                rows.append(((collection["label"] == model.classes_[1]).mean(), *ends))
    return pd.DataFrame([score_intervals(*np.transpose(rows)) | {"refused": refused}])


def _field_without(language: str, domain: str, part: str) -> pd.DataFrame:
    """The same in the field setting, with pools that are 20% and 80% positive by turns."""
    mix = (0.2, 0.8)[(LANGUAGES.index(language) + DOMAINS.index(domain)) % 2]
    task = field_task(language, domain, mix)
    indices, true = draw_samples(task.test["label"], repeats=10)
    with patch.dict(vars(tuning), PARTS[part]):
        model = fit_field(task)
        row = score_intervals(true, *estimate_samples(model, task.test["text"], indices))
        # How far the same mix on another topic is from the pool's own estimate.
        others = [model.predict(p["text"])[1] for _, p in task.background.groupby("domain")]
    return pd.DataFrame([row | {"topic": np.abs(others - model.pool_share_.iloc[1]).mean()}])


def _reading(
    language: str,
    train: pd.DataFrame,
    pool: pd.DataFrame,
    background: Any = (),
    english: Any = None,
) -> _Reading:
    """Return a pool's true mix, and its statistics."""
    texts = train["text"].tolist()
    labels = train["label"].to_numpy()
    own = pool["text"].tolist()
    options: dict[str, Any] = {"target_language": language, "dictionary": wiktionary(language)}
    corpus = Corpus(texts, labels, [*own, *background], english, **options)
    with warnings.catch_warnings(action="ignore"):
        projection, _ = _fitting.fit_projection("dci", corpus, texts, labels)
    _, source, target = _fitting.fit_linear(projection, corpus, texts, own, 0)
    true = (pool["label"] == corpus.classes[1]).mean()
    return true, _moments.class_moments(source, corpus.y, target, 1, np.full(2, 0.5))


@cache
def _readings() -> dict[str, list[_Reading]]:
    """Read each task at five mixes: the wide ones, and those of the field setting."""
    readings = {}
    for task in map(load_wide, TASKS):
        pools = task.collections()
        readings[task.name] = [_reading(task.language, task.train, pool) for pool in pools]
    for language, domain in product(LANGUAGES, DOMAINS):
        mixed = map(load_task(language, domain).with_mix, (0.05, 0.2, 0.5, 0.8, 0.95))
        readings[f"webis/field-{language}-{domain}"] = [
            _reading(language, t.train, t.in_domain, t.background["text"], t.source_pool["text"])
            for t in mixed
        ]
    return readings


def _found(read: list[_Reading], noise: Any, attenuation: float) -> dict[str, float]:
    squares = (moments.squared_errors(noise, attenuation) for _, moments in read)
    share, variance = np.transpose([_moments.posterior(s, n_classes=2) for s in squares])
    half = 1.96 * np.sqrt(variance)
    true = [mix for mix, _ in read]
    return score_intervals(true, share, (share - half).clip(0), (share + half).clip(0, 1))


def _candidates() -> pd.DataFrame:
    """Return how well each choice of constants finds each task's mixes."""
    rows = []
    for name, read in _readings().items():
        for level, lean, agreement, attenuation in _CANDIDATES:
            row = {"family": name.partition("/")[0], "task": name, "level": level, "lean": lean}
            row |= {"agreement": agreement, "attenuation": attenuation}
            rows.append(row | _found(read, (level, np.inf, lean, agreement), attenuation))
    return pd.DataFrame(rows)


def _extremes(seed: int) -> pd.DataFrame:
    """Switch each statistic off, on the pools that are 5% and 95% one class."""
    rows = []
    parts = ("nothing", "level", "lean", "agreement")
    for (name, (lowest, *_, highest)), part in product(_readings().items(), parts):
        noise = PARTS[part].get("STATISTIC_NOISE", tuning.STATISTIC_NOISE)
        found = _found([lowest, highest], noise, tuning.ATTENUATION)
        rows.append({"task": name, "part": part} | found)
    return pd.DataFrame(rows)


def _constants(seed: int) -> pd.DataFrame:
    """Without each family, take the least error that covers well; then measure on that family."""
    # `experiments.subjects` finds its constant afterwards, with these held fixed.
    with patch.object(tuning, "SUBJECT_ATTENUATION", 0):
        table = _candidates()
    keys = ["level", "lean", "agreement", "attenuation"]
    rows = []
    for left_out in ("none", *_FAMILIES):
        seen = table[table["family"] != left_out]
        # The wide tasks and the field setting have an equal say.
        means = seen.groupby([seen["task"].str.contains("field"), *keys])[["AE", "coverage"]].mean()
        means = means.groupby(keys).mean()
        scores = means["AE"] + (_COVERAGE - means["coverage"]).clip(0)
        tested = table[(table[keys] == scores.idxmin()).all(axis=1)]
        tested = tested if left_out == "none" else tested[tested["family"] == left_out]
        means = tested.drop(columns=["family", "task"]).mean().to_dict()
        rows.append({"left_out": left_out} | means | {"worst_AE": tested["AE"].max()})
    return pd.DataFrame(rows)


def experiments() -> list[Experiment]:
    """Return the experiments."""
    cells = [{"task": task, "part": part} for task in TASKS for part in PARTS]
    field = [
        {"language": x, "domain": d, "part": p} for x, d, p in product(LANGUAGES, DOMAINS, PARTS)
    ]
    data = "the wide benchmark's two-class tasks"
    return [
        Experiment("word-constants", _constants, [{"seed": 0}], data=data),
        Experiment("word-parts", _without, cells, data=data),
        Experiment("word-parts-field", _field_without, field),
        Experiment("word-statistics", _extremes, [{"seed": 0}], data=data),
    ]
