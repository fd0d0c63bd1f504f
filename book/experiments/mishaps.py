"""What happens to a sheet on its way through a team, and whether the answer still holds.

Each scenario makes one study, and returns what happened. Unless it says otherwise, it has 4,000
documents in four markets and six months, predictions with 85% recall and 10% false alarms, and 150
rows drawn by ``cltq sample``. The tests run a few draws of each.
"""

import contextlib
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

import cltq
from cltq.datasets import WIDE_TASKS, load_wide
from experiments.runner import Experiment

Outcome = dict[str, Any]
MARKETS = ["de", "fr", "ja", "us"]
THEMES = {"delivery": 0.3, "price": 0.2, "quality": 0.15}
STOCK = ["ok", "fine", "no", "good"]
_UNEVEN = [0.85, 0.05, 0.05, 0.05]


@cache
def _encoder() -> tuple[cltq.MultilingualQuantifier, list[np.ndarray]]:
    """Return a model for complaints, and real reviews that are none and that are one."""
    train = load_wide(WIDE_TASKS[0]).train
    labels = train["label"].map({"positive": "fine", "negative": "problem"})
    reviews = pd.concat(load_wide(name).target for name in WIDE_TASKS[:9]).drop_duplicates("text")
    texts = [
        reviews["text"][reviews["label"] == name].to_numpy() for name in ("positive", "negative")
    ]
    return cltq.MultilingualQuantifier().fit(train["text"], labels), texts


@dataclass
class Study:
    """Makes exports whose truth is known, plays the checker, and runs cltq on them."""

    rng: np.random.Generator
    scorer: str = "predictions"

    def frame(self, n: int = 4000, markets: Any = None) -> pd.DataFrame:
        """Return the documents' markets and months, in order of time."""
        month = np.arange(n) * 6 // n
        dates = [f"2025-{m + 1:02d}-15" for m in month]
        market = self.rng.choice(MARKETS, n, p=markets)
        return pd.DataFrame({"id": range(n), "market": market, "month": month, "date": dates})

    def _read(self, n: int, share: Any, recall: Any = 0.85, alarms: Any = 0.1) -> tuple[Any, Any]:
        truth = self.rng.random(n) < share
        return truth, self.rng.random(n) < np.where(truth, recall, alarms)

    def export(self, frame: pd.DataFrame, share: Any = 0.3, **errors: Any) -> pd.DataFrame:
        """Add texts, true labels and predictions.

        For the encoder, a text is a real review of the predicted class. Its own errors are added.
        """
        truth, said = self._read(len(frame), share, **errors)
        texts = np.array([f"text {x}" for x in self.rng.integers(2**62, size=len(frame))], object)
        if self.scorer == "encoder":
            for k, reviews in enumerate(_encoder()[1]):
                texts[said == k] = self.rng.choice(reviews, np.sum(said == k), replace=False)
        names = np.array(["fine", "problem"])
        return frame.assign(text=texts, label=names[truth * 1], pred=names[said * 1])

    def themes(self) -> pd.DataFrame:
        """Return an export in which a document has any number of themes."""
        data = self.export(self.frame())
        pairs = [self._read(len(data), share) for share in THEMES.values()]
        for column, ticks in zip(["label", "pred"], zip(*pairs, strict=True), strict=True):
            names = np.array([*THEMES])
            data[column] = [";".join(names[row]) or "none" for row in np.transpose(ticks)]
        return data

    def sample(self, data: pd.DataFrame, name: str = "s.csv", **flags: Any) -> pd.DataFrame:
        """Draw a sample, and return it with the true labels in its blank rows."""
        flags = {"n": 150, "random_state": int(self.rng.integers(2**31))} | flags
        cltq.tables.write_sample(data.drop(columns="label"), name, **flags)
        sheet = cltq.tables.read_table(name)
        truth = data["label"].to_numpy()[sheet["row"].astype(int) - 1]
        if "label" in sheet:
            sheet["label"] = np.where(sheet["label"] == "", truth, sheet["label"])
        return sheet

    def analyse(self, data: pd.DataFrame, checked: Any, **flags: Any) -> cltq.Analysis:
        """Estimate by market and by month."""
        if self.scorer == "encoder":
            data = data.drop(columns="pred")
        method = {"model": _encoder()[0]} if self.scorer == "encoder" else {"predictions": "pred"}
        flags = {"by": "market", "date": "date"} | method | flags
        return cltq.analyse(data.drop(columns="label"), checked=checked, **flags)


def _judged(rows: pd.DataFrame, true: Any, prefix: str = "") -> Outcome:
    holds = (rows["low"] - 1e-9 <= true) & (true <= rows["high"] + 1e-9)
    widths = rows["high"] - rows["low"]
    return {f"{prefix}holds": holds.mean(), f"{prefix}width": widths.mean()}


def total(found: cltq.Analysis, data: pd.DataFrame, names: Any = ("problem",)) -> Outcome:
    """Return whether the total's intervals hold, and their width."""
    true = [data["label"].str.contains(name).mean() for name in names]
    return _judged(found.estimate.to_frame().loc[list(names)], true)


def parts(found: cltq.Analysis, data: pd.DataFrame, by: str, which: Any = slice(None)) -> Outcome:
    """Return the same for some of the markets or the months, by their positions."""
    table = found.groups if by == "market" else found.periods
    true = (data["label"] == "problem").groupby(data[by]).mean().to_numpy()
    return _judged(table[table["class"] == "problem"].iloc[which], true[which], f"{by} ")


def _changes(found: cltq.Analysis) -> pd.DataFrame:
    return found.findings[found.findings["kind"] != "difference"]


def clean(study: Study) -> Outcome:
    """Nothing goes wrong, and nothing changes."""
    data = study.export(study.frame())
    found = study.analyse(data, study.sample(data))
    outcome = total(found, data) | parts(found, data, "market") | parts(found, data, "month")
    return outcome | {"false change": len(_changes(found)) > 0}


def _ticked(study: Study, data: pd.DataFrame, themes: Any, mark: Any, name: str = "s.xlsx") -> str:
    """Draw a workbook of ticks. `mark` gets a row's position, a heading and the truth of it."""
    codebook = {theme: f"About the {theme}" for theme in themes}
    study.sample(data, name, codebook=codebook, several=True)
    book = openpyxl.load_workbook(name)
    header, *rows = book.active
    for i, row in enumerate(rows):
        true = set(data["label"][row[0].value - 1].split(";")) & set(themes) or {"none"}
        for heading, cell in zip(header, row, strict=True):
            if heading.value in (*themes, "none", "unsure"):
                cell.value = mark(i, heading.value, heading.value in true)
    book.save(name)
    return name


def false_below_row_75(study: Study) -> Outcome:
    """The checker stops half-way, and the spreadsheet has put FALSE in every tick box below."""
    data = study.themes()
    sheet = _ticked(study, data, THEMES, lambda i, _, true: true and i < 75)
    return total(study.analyse(data, sheet, several=True), data, THEMES)


def none_left_blank(study: Study) -> Outcome:
    """The checker ticks themes, and leaves the rows without any blank. A refusal is obeyed."""
    data = study.themes()
    sheet = _ticked(study, data, THEMES, lambda _, name, true: "x" * (true and name != "none"))
    try:
        return total(study.analyse(data, sheet, several=True), data, THEMES) | {"refused": False}
    except ValueError as error:
        if "Mark each row that has no class as 'none'" not in str(error):
            raise
    table = cltq.tables.read_table(sheet)
    table["none"] = np.where((table[[*THEMES]] == "").all(axis=1), "x", "")
    return total(study.analyse(data, table, several=True), data, THEMES) | {"refused": True}


def _by_uneven_markets(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = study.frame(markets=_UNEVEN)
    data = study.export(frame, np.where(frame["market"] == "de", 0.15, 0.6))
    return data, study.sample(data, by="market")


def hidden_columns_lost(study: Study) -> Outcome:
    """A sample by markets of 85, 5, 5 and 5% comes back without its hidden columns."""
    data, sheet = _by_uneven_markets(study)
    found = study.analyse(data, sheet.drop(columns=["chance", "draw"]))
    pasted = study.analyse(data, sheet[["row", "text", "label"]], by=None)
    outcome = total(found, data) | parts(found, data, "market")
    return outcome | {"holds without the markets too": total(pasted, data)["holds"]}


def sorted_without_draw(study: Study) -> Outcome:
    """The same sample's visible columns are sorted, and its hidden ones are not."""
    data, sheet = _by_uneven_markets(study)
    visible = sheet.drop(columns=["chance", "draw"]).sort_values(
        ["label", "text"], ignore_index=True
    )
    found = study.analyse(data, visible.join(sheet[["chance", "draw"]]))
    return total(found, data) | parts(found, data, "market")


def pasted_sorted_and_half_filled(study: Study) -> Outcome:
    """Row, text and label are pasted elsewhere, sorted by a telling text, and half filled in."""
    data = study.export(study.frame())
    telling = np.where((data["label"] == "problem") ^ (study.rng.random(4000) < 0.1), "Alas", "Yes")
    data["text"] = telling + ", " + data["text"]
    sheet = study.sample(data)[["row", "text", "label"]].sort_values("text", ignore_index=True)
    sheet.loc[75:, "label"] = ""
    return total(study.analyse(data, sheet), data)


def _with_stock_answers(study: Study, data: pd.DataFrame, which: np.ndarray) -> pd.DataFrame:
    """Replace some documents by four short texts, which are problems that are predicted fine."""
    data = data.copy()
    data.loc[which, "text"] = study.rng.choice(STOCK, which.sum())
    data.loc[which, ["label", "pred"]] = "problem", "fine"
    return data


def copies_added(study: Study) -> Outcome:
    """The next export adds 1,000 copies of four misread texts, and a column changes."""
    data = _with_stock_answers(study, study.export(study.frame(5000)), np.arange(5000) % 5 == 0)
    sheet = study.sample(data[np.arange(5000) % 5 > 0].assign(exported="June"))
    outcome = total(study.analyse(data.assign(exported="July"), sheet), data)
    topped = study.sample(data.assign(exported="July"), "t.csv", checked=sheet, n=None)
    again = total(study.analyse(data.assign(exported="August"), topped), data)
    return outcome | {f"topped up {name}": value for name, value in again.items()}


def last_months_renumbered(study: Study) -> Outcome:
    """40% of the texts are such copies, and the next export is two months, numbered anew."""
    data = _with_stock_answers(study, study.export(study.frame()), study.rng.random(4000) < 0.4)
    recent = data[data["month"] >= 4].reset_index(drop=True)
    return total(study.analyse(recent.assign(id=recent.index), study.sample(data)), recent)


def newest_month_unchecked(study: Study) -> Outcome:
    """The newest month has no checks, and false alarms there rise from 5% to 50%."""
    frame = study.frame()
    data = study.export(frame, alarms=np.where(frame["month"] == 5, 0.5, 0.05))
    found = study.analyse(data, study.sample(data[data["month"] < 5]))
    outcome = total(found, data) | parts(found, data, "month", [5])
    return outcome | {"false change": len(_changes(found)) > 0}


def unsure_in_one_market(study: Study) -> Outcome:
    """In one market, three quarters of the complaints are marked unsure; 300 rows, by market."""
    data = study.export(study.frame())
    sheet = study.sample(data, n=300, by="market")
    is_unsure = sheet.eval("market == 'de' and label == 'problem'") & (study.rng.random(300) < 0.75)
    found = study.analyse(data, sheet.assign(label=sheet["label"].mask(is_unsure, "unsure")))
    others = parts(found, data, "market", [1, 2, 3])["market width"]
    return total(found, data) | parts(found, data, "market", [0]) | {"other markets' width": others}


def small_market_misread(study: Study) -> Outcome:
    """A market with 4% of the documents has 50% false alarms, and the sample is a plain one."""
    frame = study.frame(markets=[0.04, 0.32, 0.32, 0.32])
    data = study.export(frame, alarms=np.where(frame["market"] == "de", 0.5, 0.1))
    return parts(study.analyse(data, study.sample(data)), data, "market", [0])


def theme_added(study: Study) -> Outcome:
    """A theme is added after the sheet was filled in, and the next sample's marks are settled."""
    data = study.themes()
    *old_themes, new_theme = THEMES
    sheet = _ticked(study, data, old_themes, lambda _, __, true: "x" * true)
    outcome = total(study.analyse(data, sheet, several=True), data, THEMES)
    flags = {"checked": sheet, "n": None, "predictions": "pred", "several": True}
    table = study.sample(data, "t.xlsx", **flags)
    ticks = table[[*THEMES, "none"]]
    outcome["marks to settle"] = np.sum(ticks.to_numpy() == "?")
    outcome["new rows"] = (ticks == "").all(axis=1).sum()
    is_new = data["label"].str.contains(new_theme).to_numpy()[table["row"].astype(int) - 1]
    table[new_theme] = np.where(is_new, "x", "")
    again = total(study.analyse(data, table, several=True), data, THEMES)
    return outcome | {f"topped up {name}": value for name, value in again.items()}


def two_checkers(study: Study) -> Outcome:
    """Two checkers label the same rows, each with 5% slips, of a class with a share of 5%."""
    data = study.export(study.frame(), 0.05)
    sheet = study.sample(data)
    slipped = sheet["label"].map({"fine": "problem", "problem": "fine"})
    both = [
        sheet.assign(label=slipped.where(study.rng.random(150) < 0.05, sheet["label"]))
        for _ in "ab"
    ]
    found, swapped = study.analyse(data, both), study.analyse(data, both[::-1])
    return total(found, data) | {"order matters": not found.cells.equals(swapped.cells)}


def rare_class_rises(study: Study) -> Outcome:
    """A class rises from 0.3% to 10% in the last month; recall 60%, false alarms 2%, 100 checks."""
    frame = study.frame()
    data = study.export(frame, np.where(frame["month"] == 5, 0.1, 0.003), recall=0.6, alarms=0.02)
    return parts(study.analyse(data, study.sample(data, n=100)), data, "month", [5])


def slow_drift(study: Study) -> Outcome:
    """Recall falls from 90% to 60% over six months, and the truth is flat; 12,000 documents."""
    frame = study.frame(12_000 if study.scorer == "predictions" else 6000)
    data = study.export(frame, 0.4, recall=0.9 - 0.06 * frame["month"])
    found = study.analyse(data, study.sample(data))
    return parts(found, data, "month") | {"false change": len(_changes(found)) > 0}


def real_step(study: Study) -> Outcome:
    """One market steps from 20% to 55% in April; 6,000 documents, and 300 rows by market."""
    frame = study.frame(6000)
    data = study.export(frame, np.where(frame.eval("market == 'de' and month >= 3"), 0.55, 0.2))
    changes = _changes(study.analyse(data, study.sample(data, n=300, by="market")))
    own = changes[changes["by"] == {"market": "de"}]
    others = changes["by"].map(lambda by: by.get("market", "de") != "de")
    is_right = (own["kind"] == "step") & own["after"].str.startswith("2025-04")
    return {"named": is_right.any(), "false change": others.any()}


def rise_that_ended(study: Study) -> Outcome:
    """Complaints stand at 22, 21, 50, 49, 20 and 22%, with 300 checks."""
    frame = study.frame()
    data = study.export(frame, np.array([0.22, 0.21, 0.5, 0.49, 0.2, 0.22])[frame["month"]])
    changes = _changes(study.analyse(data, study.sample(data, n=300), by=None))
    return {"named": changes["after"].tolist() == ["2025-03 to 2025-04"]}


SCENARIOS = {
    f.__name__.replace("_", " "): f
    for f in (
        clean,
        false_below_row_75,
        none_left_blank,
        hidden_columns_lost,
        sorted_without_draw,
        pasted_sorted_and_half_filled,
        copies_added,
        last_months_renumbered,
        newest_month_unchecked,
        unsure_in_one_market,
        small_market_misread,
        theme_added,
        two_checkers,
        rare_class_rises,
        slow_drift,
        real_step,
        rise_that_ended,
    )
}
_WITH_ENCODER = [
    "clean",
    "newest month unchecked",
    "small market misread",
    "slow drift",
    "real step",
]


def mishap(scenario: str, draws: int, scorer: str = "predictions") -> pd.DataFrame:
    """Return the mean of each outcome."""
    outcomes = []
    for seed in range(draws):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            outcomes.append(SCENARIOS[scenario](Study(np.random.default_rng(seed), scorer)))
    return pd.DataFrame(outcomes).mean().rename_axis("outcome").reset_index(name="value")


def experiments() -> list[Experiment]:
    """Return the experiments."""
    cells = [{"scenario": name, "draws": 200} for name in SCENARIOS]
    encoded = [{"scenario": name, "draws": 30, "scorer": "encoder"} for name in _WITH_ENCODER]
    return [
        Experiment("mishaps", mishap, cells, data="simulated"),
        Experiment("mishaps-encoder", mishap, encoded, data="Webis-CLS-10"),
    ]
