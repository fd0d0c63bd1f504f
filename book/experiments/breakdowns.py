"""Do groups, changes and checked labels come out as their intervals say, on real reviews?"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.datasets import DOMAINS, LANGUAGES, WIDE_TASKS, load_reviews, load_wide
from cltq.inference import Cells, Checked, Scores, Supplied, Total, _languages
from cltq.model import CrossLingualQuantifier, Model, MultilingualQuantifier
from experiments import wide_tasks, words
from experiments.field import score_intervals, taught_total
from experiments.runner import Experiment

_MONTHS, _A_MONTH, _LABELS, _LABEL_DRAWS, _SHUFFLES = 4, 150, 150, 5, 6
_Row = dict[str, Any]


@cache
def _reviews(split: str, *languages: str) -> pd.DataFrame:
    parts = [load_reviews(x, d, split).assign(language=x) for x in languages for d in DOMAINS]
    reviews = pd.concat(parts).drop_duplicates("text", ignore_index=True)
    return reviews.assign(y=(reviews["label"] == "positive").astype(int))


@cache
def _pool(scorer: str) -> pd.DataFrame:
    """Return the target reviews. The encoder, which is slow, gets the wide benchmark's."""
    reviews = _reviews("test", *LANGUAGES)
    if scorer == "encoder":
        texts = pd.concat(load_wide(name).target["text"] for name in WIDE_TASKS[:9])
        reviews = reviews[reviews["text"].isin(texts)].reset_index(drop=True)
    return reviews


@cache
def _encoded() -> tuple[Model, Scores]:
    english = _reviews("train", "en")
    model = MultilingualQuantifier().fit(english["text"], english["label"])
    return model, model.scores(_pool("encoder")["text"])


def _fit_words(language: str, pool: pd.DataFrame) -> Model:
    model = CrossLingualQuantifier(language, dictionary=words.wiktionary(language))
    english = _reviews("train", "en")
    return model.fit(english["text"], english["label"], pool["text"])


def _first(reviews: pd.DataFrame, n: int) -> pd.DataFrame:
    return reviews.groupby(["language", "domain", "y"]).head(n)


def _export(rng: np.random.Generator, pool: pd.DataFrame, a_month: int = _A_MONTH) -> pd.DataFrame:
    """Draw a shop's export, where each product in each market has a mix that drifts."""
    parts = []
    for _, reviews in pool.groupby(["language", "domain"]):
        shares = (rng.uniform(0.2, 0.9) + rng.normal(0, 0.07, _MONTHS)).clip(0.03, 0.97)
        y = rng.random(_MONTHS * a_month) < shares.repeat(a_month)
        rows = [rng.permutation(reviews.index[reviews["y"] == k]) for k in (0, 1)]
        rows = [own[np.cumsum(y == k) - 1] for k, own in enumerate(rows)]
        parts.append(
            reviews.loc[np.where(y, *rows[::-1])].assign(month=np.arange(len(y)) // a_month)
        )
    return pd.concat(parts)


def _random(y: np.ndarray, n: int, rng: np.random.Generator) -> Checked:
    rows = rng.permutation(len(y))[:n]
    return Checked(rows, y[rows], np.ones(n))


def _claims(table: pd.DataFrame) -> pd.Series:
    return table["low"] * table["high"] > 0


def _judged(whole: Total, export: pd.DataFrame, rng: np.random.Generator) -> Iterator[_Row]:
    by = _groups(export)
    cells = Cells(whole, [0, 1], by, export["month"].to_numpy())
    steps = pd.concat(
        Cells(whole, [0, 1], by, rng.permutation(export["month"])).changes([*by])
        for _ in range(_SHUFFLES)
    ).query("`class` == 1")
    for level, keys in [("cell", [*by, "month"]), ("group", [*by])]:
        table = cells.shares([*by], level == "cell").query("`class` == 1")
        table = table.assign(true=export.groupby(keys)["y"].mean().to_numpy())
        off = abs(np.average(table["share"], weights=table["documents"]) - cells.total[0][1])
        for language, part in table.groupby([row["language"] for row in table["by"]]):
            own = [row["language"] == language for row in steps["by"]]
            row = {"language": language, "level": level, "off_total": off}
            row |= {"false_changes": _claims(steps[own]).mean() if level == "cell" else np.nan}
            yield row | score_intervals(*part[["true", "share", "low", "high"]].to_numpy().T)


def _cells(scorer: str, seed: int) -> pd.DataFrame:
    """The encoder gets the three languages together; the word method, each as a collection."""
    rng, rows = np.random.default_rng(seed), []
    export = _export(rng, _pool(scorer))
    if scorer == "encoder":
        model, scores = _encoded()
        runs = [(export, model, scores.take(export.index))]
    else:
        models = [(part, _fit_words(x, part)) for x, part in export.groupby("language")]
        runs = [(part, model, model.scores(part["text"])) for part, model in models]
    for (part, model, scores), n in product(runs, [0, *[_LABELS] * _LABEL_DRAWS]):
        checked = _random(part["y"].to_numpy(), n, rng) if n else None
        whole = taught_total(model, scores, checked)
        rows += [{"checked": n} | row for row in _judged(whole, part, rng)]
    return pd.DataFrame(rows)


def _summary(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby(["scorer", "checked", "level", "language"])
    means = groups[["AE", "coverage", "width", "false_changes"]].mean()
    return means.assign(
        off_total=groups["off_total"].max(), draws=groups["seed"].nunique()
    ).reset_index()


def _small_exports(scorer: str) -> Iterator[tuple[str, pd.DataFrame, int, Total]]:
    """Yield many small exports, each with its languages, its number of checks, and its total."""
    pool, rng = _first(_pool(scorer), 200), np.random.default_rng(0)
    if scorer == "encoder":
        english = _first(_reviews("train", "en"), 250)
        runs = [("all", pool, MultilingualQuantifier().fit(english["text"], english["label"]))]
    else:
        runs = [(x, part, _fit_words(x, part)) for x, part in pool.groupby("language")]
    for language, part, model in runs:
        scores, part = model.scores(part["text"]), part.reset_index(drop=True)
        for _, n in product(range(100), (0, _LABELS)):
            export = _export(rng, part, 50)
            checked = _random(export["y"].to_numpy(), n, rng) if n else None
            whole = taught_total(model, scores.take(export.index), checked)
            yield language, export, n, whole


def _groups(export: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: export[name].to_numpy() for name in ("language", "domain")}


def _shuffles(scorer: str) -> pd.DataFrame:
    """Count the changes claimed for a whole export and its languages, when dates mean nothing."""
    rng, rows = np.random.default_rng(1), []
    for (language, export, n, whole), _ in product(_small_exports(scorer), range(_SHUFFLES)):
        cells = Cells(whole, [0, 1], _groups(export), rng.permutation(export["month"]))
        for level in ["language"] + ["whole"] * (language == "all"):
            steps = cells.changes([level] if level == "language" else [])
            rows.append({"checked": n, "level": level, "false_changes": _claims(steps).mean()})
    return pd.DataFrame(rows).groupby(["checked", "level"]).mean().reset_index()


def _differences(scorer: str) -> pd.DataFrame:
    """Score how far each product, and each market, is said to lie above the others."""
    rows = []
    for language, export, n, whole in _small_exports(scorer):
        cells = Cells(whole, [0, 1], _groups(export))
        for by in ["domain"] + ["language"] * (language == "all"):
            table = cells.differences(by).query("`class` == 1")
            inside = [export[by] == group[by] for group in table["by"]]
            true = [export["y"][own].mean() - export["y"][~own].mean() for own in inside]
            row = {"language": language, "checked": n, "by": by}
            rows.append(row | score_intervals(true, *table[["change", "low", "high"]].to_numpy().T))
    return pd.DataFrame(rows).groupby(["language", "checked", "by"]).mean().reset_index()


def _within_language(factor: float) -> pd.DataFrame:
    """Score each market's differences between products, at one value of that constant."""
    pool, rng, rows = _pool("encoder"), np.random.default_rng(0), []
    model, scores = _encoded()
    for (language, reviews), _ in product(pool.groupby("language"), range(50)):
        export = _export(rng, reviews)
        with patch.object(_languages, "WITHIN_LANGUAGE", factor):
            total = Total(model.scorer_.adjustment, scores.take(export.index))
        table = Cells(total, [0, 1], _groups(export)).differences("domain").query("`class` == 1")
        inside = [export["domain"] == group["domain"] for group in table["by"]]
        true = [export["y"][own].mean() - export["y"][~own].mean() for own in inside]
        ends = table[["change", "low", "high"]].to_numpy().T
        rows.append({"language": language} | score_intervals(true, *ends))
    return pd.DataFrame(rows).groupby("language").mean().reset_index()


def _rise(scorer: str, language: str) -> pd.DataFrame:
    """One product's complaints rise from 3% to 15%. The model was fitted on all three products."""
    everything, rng, rows = _pool(scorer), np.random.default_rng(0), []
    reviews = everything[everything["language"] == language]
    if scorer == "encoder":
        model, scores = _encoded()[0], _encoded()[1].take(reviews.index)
    else:
        model = _fit_words(language, reviews)
        scores = model.scores(reviews["text"])
    for domain, n, _ in product(DOMAINS, (200, 600), range(100)):
        pools = [
            np.flatnonzero((reviews["domain"] == domain) & (reviews["y"] == k)) for k in (0, 1)
        ]
        # With replacement, since a product has at most 1,000 reviews of each class.
        months = [
            np.r_[rng.choice(pools[0], round(n * p)), rng.choice(pools[1], n - round(n * p))]
            for p in (0.03, 0.15)
        ]
        _, change, low, high = model.compare(scores.take(months[0]), scores.take(months[1])).iloc[0]
        row = {"found": low > 0, "change": change, "coverage": low <= 0.12 <= high}
        rows.append({"domain": domain, "documents": n} | row)
    return pd.DataFrame(rows).groupby(["domain", "documents"]).mean().reset_index()


def _labels(task: str) -> pd.DataFrame:
    """Estimate each collection from 100 checked labels: counted, beside the model, and so on."""
    seen, rng, rows = wide_tasks.situation("its own", load_wide(task)), np.random.default_rng(0), []
    adjustment = seen.model.scorer_.adjustment
    for collection, (scores, true) in zip(seen.task.collections(), seen.collections, strict=True):
        y = (collection["label"] == true.index[1]).to_numpy(int)
        for _ in range(20):
            plain = _random(y, 100, rng)
            wholes = {
                "counted": _counted(y, plain),
                "random": Total(adjustment, scores, checked=plain),
                "taught": taught_total(seen.model, scores, plain),
            }
            rows += [_scored(whole, y.mean()) | {"method": name} for name, whole in wholes.items()]
    return pd.DataFrame(rows).groupby("method").mean().reset_index()


def _given(p: np.ndarray, checked: Checked, weights: np.ndarray | None = None) -> Total:
    scores = Scores(np.column_stack([1 - p, p]), np.ones(len(p), bool), {}, 0)
    return Total(Supplied(checked), scores, 0.95, weights, checked)


def _counted(y: np.ndarray, checked: Checked, weights: np.ndarray | None = None) -> Total:
    """Count the labels alone, with the same finite-population correction as the others get."""
    return _given(np.full(len(y), 0.5), checked, weights)


def _scored(whole: Total, true: float) -> _Row:
    return score_intervals(true, *(end[1] for end in whole.interval))


def _predictions(kind: str, weighted: bool) -> pd.DataFrame:
    """Correct another model's predictions by 150 labels. The encoder plays that model."""
    rows = []
    for rng in map(np.random.default_rng, range(10)):
        export = _export(rng, _pool("encoder"))
        y, good = export["y"].to_numpy(), _encoded()[1].probabilities[export.index, 1]
        p = {"good": good, "biased": (good > 0.2) * 1.0, "noise": rng.random(len(y))}[kind]
        market = export["language"].map({"de": 3.0, "fr": 1.0, "ja": 0.5}).to_numpy()
        weights = market * rng.lognormal(0, 0.5, len(y)) if weighted else None
        true = float(np.average(y, weights=weights))
        by = {"language": export["language"].to_numpy()}
        markets = [
            np.average(y, weights=(by["language"] == x) * (weights if weighted else 1))
            for x in LANGUAGES
        ]
        for draw in range(200):
            checked = _random(y, _LABELS, rng)
            whole = _given(p, checked, weights)
            row = _scored(whole, true)
            row["counted_width"] = _scored(_counted(y, checked, weights), true)["width"]
            if draw < 20:
                ends = Cells(whole, [0, 1], by).shares([*by]).iloc[1::2, -3:].to_numpy().T
                row["group_coverage"] = score_intervals(markets, *ends)["coverage"]
            rows.append(row)
    return pd.DataFrame(rows).mean().to_frame().T


def experiments() -> list[Experiment]:
    """Return the experiments."""
    draws = {"encoder": 20, "words": 6}
    cells = [{"scorer": scorer, "seed": seed} for scorer, n in draws.items() for seed in range(n)]
    scorers = [{"scorer": scorer} for scorer in draws]
    rises = [{"scorer": scorer, "language": x} for scorer in draws for x in LANGUAGES]
    factors = [{"factor": factor} for factor in (0.1, 0.2, 0.35, 0.5, 0.7, 1)]
    kinds = [{"kind": k, "weighted": w} for k in ("good", "biased", "noise") for w in (False, True)]
    return [
        Experiment("cells", _cells, cells, _summary, data="Webis-CLS-10"),
        Experiment("shuffles", _shuffles, scorers, data="Webis-CLS-10"),
        Experiment("differences", _differences, scorers, data="Webis-CLS-10"),
        Experiment("within-language", _within_language, factors, data="Webis-CLS-10"),
        Experiment("rise", _rise, rises, data="Webis-CLS-10"),
        Experiment(
            "labels", _labels, [{"task": t} for t in words.TASKS], data="the wide benchmark"
        ),
        Experiment("predictions", _predictions, kinds, data="Webis-CLS-10"),
    ]
