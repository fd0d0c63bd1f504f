"""The benchmark of whole reviews. Each task gets the constants that its family had no part in."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from cltq.inference import Cells, Checked, Scores, Supplied, Total, findings, part_interval
from cltq.model import Clauses, MultilingualQuantifier
from cltq.sentences import DEFAULT, SMALL, split_sentences
from cltq.sentences._networks import load_network
from experiments import theme_constants, theme_speed
from experiments.encoder_constants import family
from experiments.field import taught_total
from experiments.open_corpora import load_descriptions
from experiments.open_tasks import family_of
from experiments.review_corpora import REVIEW_TASKS, load_reviews
from experiments.review_tasks import FOREIGN, Reviews, described, from_examples, using
from experiments.runner import Experiment

ENCODERS = {
    "default": DEFAULT,
    "small": SMALL,
    "granite": "ibm-granite/granite-embedding-107m-multilingual",
}
_GUESSES = {"mentioned": 0.3, "criticised": 0.1}
_LABELS, _DRAWS = 150, 12
_A_MONTH, _MONTHLY_SHARES = 300, (0.1, 0.1, 0.3)
_THRESHOLDS = np.arange(0.2, 0.7, 0.02)


def _cosines(task: str) -> np.ndarray:
    """Return the cosine between each theme's description and each document's nearest clause."""
    reviews = described(task)
    clauses = Clauses.of(reviews.scores, np.arange(len(reviews.scores)))
    lines = load_descriptions(family_of(task))
    descriptions = reviews.model.scorer_.encoder([lines[name] for name in sorted(lines)])
    return np.maximum.reduceat(clauses.vectors @ descriptions.T, clauses.starts)


def simple_rival(task: str) -> np.ndarray:
    """Count the documents with a clause near the description. Other families say how near."""

    def shares(name: str, threshold: float) -> np.ndarray:
        return np.mean(cosines[name] > threshold, axis=0)

    def error(threshold: float) -> float:
        return sum(abs(shares(name, threshold) - true[name]).mean() for name in true)

    cosines = {name: _cosines(name) for name in REVIEW_TASKS}
    others = [name for name in REVIEW_TASKS if family(name) != family(task)]
    true = {name: described(name).truth[:, ::2].mean(axis=0) for name in others}
    return shares(task, min(_THRESHOLDS, key=error))


def _rows(reviews: Reviews, total: Total) -> pd.DataFrame:
    """Return each class's true and estimated share, and those of each theme's negative part."""
    true = reviews.truth.mean(axis=0)
    interval = np.array(total.interval)
    columns = ["true", "share", "low", "high"]
    classes = pd.DataFrame(np.c_[true, interval.T], columns=columns)
    part = part_interval(tuple(interval[:, 1::2]), tuple(interval[:, ::2]))
    true_part = true[1::2] / np.where(true[::2] > 0, true[::2], np.nan)
    parts = pd.DataFrame(np.column_stack([true_part, *part]), columns=columns)
    themes = reviews.model.classes_[::2]
    classes = classes.assign(kind=reviews.kinds, theme=themes.repeat(2))
    parts = parts.assign(kind="negative of mentions", theme=themes)
    return pd.concat([classes, parts.dropna()])[["kind", "theme", *columns]]


def _unchecked(reviews: Reviews) -> pd.DataFrame:
    return _rows(reviews, Total(reviews.model.scorer_.adjustment, reviews.scores))


def _each_alone(task: str) -> Iterator[pd.DataFrame]:
    for theme, line in load_descriptions(family_of(task)).items():
        model = MultilingualQuantifier(several=True, tone=True).fit_codebook({theme: line})
        yield _unchecked(Reviews.scored(model, load_reviews(task))).query("kind == 'mentioned'")


def _alone(task: str) -> pd.DataFrame:
    """Estimate every theme without checked labels."""
    tables = {"cltq, tuned on all": _unchecked(described(task))}
    with using(theme_constants.tuned(family(task))):
        ours = _unchecked(described(task))
        absent = _unchecked(described(task, FOREIGN)).query("kind == 'absent'")
        tables["cltq"] = pd.concat([ours, absent])
        tables["cltq, each theme alone"] = pd.concat(_each_alone(task))
        tables["cltq, 30 examples"] = _unchecked(from_examples(task, 30))
    points = ours.drop(columns=["low", "high"])
    mentioned = points.query("kind == 'mentioned'")
    tables["simple rival"] = mentioned.assign(share=simple_rival(task))
    tables["constant guess"] = points.assign(share=points["kind"].map(_GUESSES)).dropna()
    return pd.concat(table.assign(method=method) for method, table in tables.items())


def _given(p: np.ndarray, checked: Checked) -> Total:
    scores = Scores(p, np.ones(len(p), bool), {}, 0)
    return Total(Supplied(checked, exclusive=False), scores, checked=checked)


def with_checks(reviews: Reviews, cosines: np.ndarray, draws: int) -> pd.DataFrame:
    """Return each method's error over that of counting, its worst theme's, and its intervals."""
    tables = []
    for rng in map(np.random.default_rng, range(draws)):
        rows = rng.permutation(len(reviews.truth))[:_LABELS]
        checked = Checked(rows, reviews.truth[rows], np.ones(_LABELS))
        totals = {
            "counted": _given(np.full(reviews.truth.shape, 0.5), checked),
            "simple rival": _given(cosines.repeat(2, axis=1), checked),
            "untaught": Total(reviews.model.scorer_.adjustment, reviews.scores, checked=checked),
            "cltq": taught_total(reviews.model, reviews.scores, checked),
        }
        tables += [_rows(reviews, total).assign(method=name) for name, total in totals.items()]
    table = pd.concat(tables)
    table = table.assign(
        MSE=(table["share"] - table["true"]) ** 2,
        coverage=table["true"].between(table["low"] - 1e-9, table["high"] + 1e-9),
        width=table["high"] - table["low"],
    )
    themes = table.groupby(["method", "kind", "theme"])[["MSE", "coverage", "width"]].mean()
    kinds = themes.groupby(["method", "kind"]).mean()
    ratios = np.sqrt(themes["MSE"] / themes["MSE"]["counted"].clip(1e-6))
    return kinds.assign(
        ratio=np.sqrt(kinds["MSE"] / kinds["MSE"]["counted"]),
        worst_theme=ratios.groupby(["method", "kind"]).max(),
    ).reset_index()


def _checks(task: str) -> pd.DataFrame:
    with using(theme_constants.tuned(family(task))):
        return with_checks(described(task), _cosines(task), _DRAWS)


def tripled(reviews: Reviews, k: int, seed: int) -> dict[str, float]:
    """Draw two months in which class k has one share, and a third in which that has tripled."""
    rng = np.random.default_rng(seed)
    inside = np.flatnonzero(reviews.truth[:, k])
    outside = np.flatnonzero(~reviews.truth[:, k])
    months = []
    for share in _MONTHLY_SHARES:
        n = round(share * _A_MONTH)
        months += [rng.choice(inside, n), rng.choice(outside, _A_MONTH - n)]
    scores = reviews.scores.take(np.concatenate(months))
    periods = np.repeat(["1", "2", "3"], _A_MONTH)
    classes = reviews.model.classes_
    cells = Cells(Total(reviews.model.scorer_.adjustment, scores), classes, periods=periods)
    steps = cells.changes()
    still, rise = steps[steps["class"] == classes[k]].to_dict("records")
    found, _ = findings(cells, classes[k])
    true_rise = _MONTHLY_SHARES[-1] - _MONTHLY_SHARES[0]
    return {
        "rise": rise["change"],
        "rise shown": rise["low"] > 0,
        "rise named": any((found["class"] == classes[k]) & (found["change"] > 0)),
        "rise covered": rise["low"] <= true_rise <= rise["high"],
        "false change": still["low"] * still["high"] > 0,
    }


def _months(task: str) -> pd.DataFrame:
    with using(theme_constants.tuned(family(task))):
        reviews = described(task)
    rows = [
        {"theme": reviews.model.classes_[k]} | tripled(reviews, k, seed)
        for k in np.flatnonzero(reviews.kinds == "mentioned")
        for seed in range(_DRAWS)
    ]
    return pd.DataFrame(rows).groupby("theme").mean().reset_index()


def _encoders(task: str, encoder: str) -> pd.DataFrame:
    """Rank documents by their nearest clause, and mentions by its tone. No constant is involved."""
    with using({"MENTION": (0, 1, 0, 0)}):
        reviews = described(task, encoder=ENCODERS[encoder])
    clauses = Clauses.of(reviews.scores, np.arange(len(reviews.scores)))
    logits = clauses.vectors @ reviews.model.scorer_.weights[:-1]
    of_themes, tones, criticisms = [], [], []
    for k in np.flatnonzero(reviews.kinds == "mentioned"):
        best = clauses.starts + list(map(np.argmax, np.split(logits[:, k], clauses.starts[1:])))
        is_mentioned = reviews.truth[:, k]
        of_themes.append(roc_auc_score(is_mentioned, logits[best, k]))
        tones += list(logits[best[is_mentioned], k + 1])
        criticisms += list(reviews.truth[is_mentioned, k + 1])

    network = load_network(ENCODERS[encoder])
    sentences = split_sentences("\n".join(load_reviews(task)["text"]))[:200]
    start = perf_counter()
    network.encode(sentences)
    row = {"theme_AUC": np.mean(of_themes), "tone_AUC": roc_auc_score(criticisms, tones)}
    return pd.DataFrame([row | {"seconds": perf_counter() - start}])


def experiments() -> list[Experiment]:
    """Return the experiments."""
    more = {"data": "the benchmark of whole reviews", "packages": ("ctranslate2",)}
    tasks = [{"task": task} for task in REVIEW_TASKS]
    left_out = [{"left_out": name} for name in ("none", *theme_constants.FAMILIES)]
    compared = ("restaurants/en", "hotel/ja", "phone/tr")
    encoders = [{"task": task, "encoder": name} for name in ENCODERS for task in compared]
    return [
        Experiment("theme-constants", theme_constants.table, left_out, **more),
        Experiment("themes", _alone, tasks, **more),
        Experiment("theme-checks", _checks, tasks, **more),
        Experiment("theme-months", _months, tasks, **more),
        Experiment("theme-encoders", _encoders, encoders, **more),
        Experiment("theme-speed", theme_speed.table, [{"seed": 0}], **more),
    ]
