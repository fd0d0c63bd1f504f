"""Does the whole product keep its word over many simulated exports, whose truth is known?

Each scenario makes one export, and returns what happened. The tests run a few draws of each.
"""

import tempfile
import tracemalloc
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

import cltq
from cltq.inference import Checked, Scores, Supplied, infer
from experiments.runner import Experiment

Rng = np.random.Generator
Outcome = dict[str, Any]


def export(
    rng: Rng, shares: np.ndarray, recall: Any = 0.89, specificity: float = 0.89, **columns: Any
) -> pd.DataFrame:
    """Return documents that are each positive with some chance, and a prediction of each."""
    y = rng.random(len(shares)) < shares
    said = rng.random(len(y)) < np.where(y, recall, 1 - specificity)
    names = np.array(["negative", "positive"])
    texts = [f"text {number}" for number in rng.integers(2**62, size=len(y))]
    return pd.DataFrame({"text": texts, "label": names[y * 1], "pred": names[said * 1]} | columns)


def _months(numbers: np.ndarray) -> list[str]:
    return [f"2025-{number + 1:02d}-15" for number in numbers]


def _true(data: pd.DataFrame, by: Any = None) -> Any:
    rows = data.assign(w=data.get("w", 1), y=(data["label"] == "positive") * data.get("w", 1))
    sums = rows.groupby(by)[["y", "w"]].sum() if by else rows[["y", "w"]].sum()
    return sums["y"] / sums["w"]


def _groups(found: cltq.Analysis, data: pd.DataFrame) -> pd.DataFrame:
    table = (
        found.groups.query("`class` == 'positive'").set_index("group").assign(true=_true(data, "g"))
    )
    return table.eval("holds = low - 1e-9 <= true <= high + 1e-9\nwidth = high - low")


def _holds(found: cltq.Analysis, data: pd.DataFrame) -> bool:
    return found.estimate.low["positive"] <= _true(data) <= found.estimate.high["positive"]


def _says(found: cltq.Analysis, words: str) -> bool:
    return any(words in warning for warning in found.warnings)


def weak_group(rng: Rng, checked: bool = True) -> Outcome:
    """Recall is 55% in one of five groups and 92% in the rest, with 160 labels."""
    g = rng.choice([*"abcde"], 3000)
    data = export(rng, np.full(3000, 0.4), np.where(g == "a", 0.55, 0.92), 0.92, g=g)
    sample = (data if checked else data[g != "a"]).sample(160, random_state=rng)[["text", "label"]]
    found = cltq.analyse(data, predictions="pred", by="g", checked=sample)
    table = _groups(found, data)
    outcome = {"holds": table["holds"]["a"], "width": table["width"][1:].mean()}
    return outcome | {"false difference": len(found.findings) > 0}


def unchecked_group(rng: Rng) -> Outcome:
    """The same, with no label in the weak group."""
    return weak_group(rng, checked=False)


def unequal_weights(rng: Rng, heavy_recall: float = 0.92) -> Outcome:
    """Five groups, with lognormal weights of σ = 2, and 160 labels: drawn by weight, or plainly."""
    g, w = rng.choice([*"abcde"], 3000), rng.lognormal(0, 2, 3000)
    recall = np.where(w > np.quantile(w, 0.95), heavy_recall, 0.92)
    data = export(rng, np.full(3000, 0.4), recall, 0.92, g=g, w=w)
    outcome = {}
    with tempfile.TemporaryDirectory() as folder:
        samples = {"": filled_in(data, Path(folder, "s.csv"), n=160, weight="w")}
        samples[", plain sample"] = data.sample(160, random_state=rng)[["text", "label"]]
        for name, sample in samples.items():
            found = cltq.analyse(data, predictions="pred", by="g", checked=sample, weight="w")
            table = _groups(found, data)
            outcome |= {
                f"holds{name}": table["holds"].mean(),
                f"width{name}": table["width"].mean(),
            }
            outcome[f"false difference{name}"] = len(found.findings) > 0
    return outcome


def heavy_rows_misread(rng: Rng) -> Outcome:
    """The same, where recall is 55% in the heaviest twentieth of the rows."""
    return unequal_weights(rng, heavy_recall=0.55)


def filled_in(data: pd.DataFrame, path: Path, **flags: Any) -> Path:
    """Draw a sample, and play the person who labels its blank rows."""
    cltq.tables.write_sample(data.drop(columns="label"), path, **flags)
    sample = pd.read_csv(path, dtype=str)
    blank = sample["label"].isna()
    sample.loc[blank, "label"] = data["label"].to_numpy()[sample["row"][blank].astype(int) - 1]
    sample.to_csv(path, index=False)
    return path


def grown_export(rng: Rng) -> Outcome:
    """An export of 1,000 grows by half, with another mix, and is re-sorted."""
    old = export(rng, np.full(1000, 0.15))
    data = pd.concat([old, export(rng, np.full(500, 0.6))]).sample(frac=1, random_state=rng)
    with tempfile.TemporaryDirectory() as folder:
        first = filled_in(old, Path(folder, "1.csv"), n=150)
        second = filled_in(data, Path(folder, "2.csv"), checked=first)
        alone, topped = (cltq.analyse(data, predictions="pred", checked=s) for s in (first, second))
    outcome = {
        "old checks hold": _holds(alone, data),
        "old checks warn": _says(alone, "cltq sample"),
    }
    outcome |= {"topped up holds": _holds(topped, data), "topped up warns": bool(topped.warnings)}
    return outcome | {"new labels over their part": (topped.estimate.n_checked - 150) / 75}


def twelve_months(rng: Rng) -> Outcome:
    """Twelve top-ups of a re-sorted export, of which 40% are stock answers such as "ok"."""
    data, checked = None, None
    with tempfile.TemporaryDirectory() as folder:
        for month in range(12):
            g = rng.integers(3, size=300)
            new = export(
                rng, 0.15 + 0.25 * g + 0.01 * month, g=g.astype(str), date=_months([month] * 300)
            )
            stock = rng.random(300) < 0.4
            new.loc[stock, "text"] = rng.choice(["ok", "fine", "no", "good"], stock.sum())
            data = pd.concat([data, new]).sample(frac=1, random_state=rng)
            flags = {"checked": checked} if checked else {"n": 20}
            checked = filled_in(data, Path(folder, f"{month}.csv"), **flags)
        data = data.sample(frac=1, random_state=rng)
        found = cltq.analyse(data, predictions="pred", by="g", checked=checked)
    table = _groups(found, data)
    return {
        "total holds": _holds(found, data),
        "groups hold": table["holds"].mean(),
        "width": table["width"].mean(),
    }


def series(rng: Rng, step: float) -> pd.DataFrame:
    """Return 12 series of 50 documents a month for 8 months. One steps up in the fifth."""
    market, product, month = np.repeat(list(np.ndindex(3, 4, 8)), 50, axis=0).T
    level = rng.uniform(0.2, 0.5, (3, 4))[market, product]
    shares = level + step * ((market == 0) & (product == 0) & (month >= 4))
    return export(
        rng, shares, market=market.astype(str), product=product.astype(str), date=_months(month)
    )


def one_step(rng: Rng) -> Outcome:
    """A step of 35 points in one of those series, or none, with and without 150 labels."""
    outcome = {}
    for step, n in [(0.35, 0), (0.35, 150), (0, 0), (0, 150)]:
        data = series(rng, step)
        checked = data.sample(n, random_state=rng)[["text", "label"]] if n else None
        found = cltq.analyse(
            data, predictions="pred", by=["market", "product"], date="date", checked=checked
        )
        changes = found.findings.query("kind != 'difference'")
        if step:
            first = found.findings.head(1).to_dict("records")
            right = [
                f["by"] == {"market": "0", "product": "0"}
                and f["kind"] == "step"
                and abs(int(f["after"][5:7]) - 5) <= 1
                for f in first
            ]
            outcome[f"named first, {n} labels"] = any(right)
            listed = [*changes["by"], *found.unconfirmed["by"]]
            outcome[f"named or unconfirmed, {n} labels"] = {"market": "0", "product": "0"} in listed
            outcome[f"terminal lines, {n} labels"] = len(f"{found!r}".splitlines())
        else:
            outcome[f"false change, {n} labels"] = len(changes) > 0
    return outcome


def mean_rating(rng: Rng) -> Outcome:
    """The mean of five ratings in three groups, predicted with errors that lean upwards."""
    g = rng.integers(3, size=3000)
    stars = np.rint(rng.normal(2.7 + 0.5 * g, 1.2)).clip(1, 5)
    said = np.rint(stars + rng.normal(0.3, 0.8, 3000)).clip(1, 5)
    data = export(rng, 0 * g, g=g).assign(label=stars, pred=said)
    sample = data.sample(150, random_state=rng)[["text", "label"]]
    means = cltq.analyse(data, predictions="pred", by="g", checked=sample).means
    true = [stars.mean(), *data.groupby("g")["label"].mean()]
    holds = (means["low"] <= true) & (true <= means["high"])
    return {
        "total holds": holds[0],
        "groups hold": holds[1:].mean(),
        "width": means["high"][0] - means["low"][0],
    }


SCENARIOS = {
    f.__name__.replace("_", " "): f
    for f in (
        weak_group,
        unchecked_group,
        unequal_weights,
        heavy_rows_misread,
        grown_export,
        twelve_months,
        one_step,
        mean_rating,
    )
}


def simulate(scenario: str, draws: int) -> pd.DataFrame:
    """Return the mean of each outcome."""
    outcomes = pd.DataFrame(map(SCENARIOS[scenario], map(np.random.default_rng, range(draws))))
    return outcomes.mean().rename_axis("outcome").reset_index(name="value")


def many_cells(cells: int, labels: int) -> pd.DataFrame:
    """Measure the time and the peak memory of all cells' shares and changes."""
    rng, n = np.random.default_rng(0), 10 * cells
    y, rows = rng.integers(2, size=n), rng.permutation(n)[:labels]
    scores = Scores(np.eye(2)[y ^ (rng.random(n) < 0.1)], np.ones(n, bool), {}, 0)
    checked = Checked(rows, y[rows], np.ones(labels))
    (group, period) = divmod(np.arange(n) % cells, 20)

    def work() -> None:
        found = infer(
            Supplied(checked), scores, [0, 1], checked=checked, by={"g": group}, periods=period
        )
        found.shares(["g"], True), found.changes(["g"])

    start = perf_counter()
    work()
    seconds = perf_counter() - start
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return pd.DataFrame({"seconds": [seconds], "peak_GB": peak / 1e9})


def experiments() -> list[Experiment]:
    """Return the experiments."""
    draws = [
        {"scenario": name, "draws": 100 if name == "twelve months" else 200} for name in SCENARIOS
    ]
    sizes = [{"cells": c, "labels": n} for c in (5000, 20_000) for n in (1250, 5000)]
    return [
        Experiment("simulations", simulate, draws, data="simulated"),
        Experiment("many-cells", many_cells, sizes, data="simulated"),
    ]
