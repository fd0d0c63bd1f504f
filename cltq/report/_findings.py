"""What `analyse` returns, in each form that it can be written in."""

import datetime
import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from cltq.estimate import Estimate
from cltq.tables import defuse

_SHARE_COLUMNS = ["kind", "group", "class", "documents", "share", "low", "high"]
INTERVALS = (
    "Shares describe these documents. Changes and differences also allow for sampling error."
)
NO_DRIFT = "A change assumes no drift: that the model makes the same mistakes in every period."


def group_name(by: dict[str, Any], period: str | None = None) -> str:
    """Return one name for a crossed group, with its period if it has one."""
    return " / ".join(map(str, [*by.values(), *([period] if period else [])])) or "all"


def first_day(period: str) -> int:
    """Return the ordinal of the day on which a period starts."""
    if "W" in period:
        return pd.to_datetime(f"{period}-1", format="%G-W%V-%u").toordinal()
    return pd.Period(period).to_timestamp().toordinal()


def _beside(table: pd.DataFrame, name: str, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Add a change and its ends, under this name, to the rows of the same kind, group and class."""
    keys = ["kind", "group", "class"]
    figures = pd.concat(part.astype(object) for part in parts).drop_duplicates(keys).set_index(keys)
    figures = figures[["change", "low", "high"]].astype(float)
    return table.join(figures.set_axis([name, f"{name}_low", f"{name}_high"], axis=1), on=keys)


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The results of an analysis, as `cltq.Analysis` describes them."""

    name: str
    estimate: Estimate
    groups: pd.DataFrame | None
    periods: pd.DataFrame | None
    changes: pd.DataFrame | None
    words: pd.DataFrame
    warnings: list[str]
    notes: list[str]
    model: Any
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    crossed: pd.DataFrame = field(default_factory=pd.DataFrame)  # The cells, over all periods.
    group_changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    trends: pd.DataFrame = field(default_factory=pd.DataFrame)
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The groups' trends and the overall steps again, at a confidence that holds for all at once.
    moves: pd.DataFrame = field(default_factory=pd.DataFrame)
    examples: pd.DataFrame | None = None
    focus: Any = None
    inputs: dict[str, str] = field(default_factory=dict)
    date: datetime.date = field(default_factory=datetime.date.today)
    findings: pd.DataFrame = field(default_factory=pd.DataFrame)
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    means: pd.DataFrame | None = None
    several: bool = False
    spellings: dict[Any, str] = field(default_factory=dict)  # The classes, as the user spelt them.
    command: str = ""  # The one that draws the next sample.
    incomplete: bool = False  # Whether the checked sample lacks rows, or has skipped some.
    drifts: bool = False  # Whether its labels show drift.

    def spelt(self, name: Any) -> str:
        """Return a class's name as the user spelt it."""
        return self.spellings.get(name, str(name))

    def table(self) -> pd.DataFrame:
        """Return the cells: each ``by``, any ``period``, ``class, documents, share, low, high``."""
        table = self.cells.drop(columns=["by", *["period"] * (self.periods is None)])
        groups = pd.DataFrame(self.cells["by"].tolist(), table.index)
        return groups.rename(columns=lambda c: f"{c}_group" if c in table else c).join(table)

    def _parts(self) -> list[pd.DataFrame]:
        parts = {"group": self.groups, "period": self.periods}
        return [part.assign(kind=kind) for kind, part in parts.items() if part is not None]

    def to_frame(self) -> pd.DataFrame:
        """Return every share in one table.

        ``kind`` is ``all``, ``group``, ``period``, ``crossed`` for groups of several columns, or
        ``cell`` for groups in a period.
        """
        whole = self.estimate.to_frame().reset_index()
        parts = [whole.assign(kind="all", group="all", documents=self.estimate.n_documents)]
        parts += self._parts()
        if several := "column" in parts[min(1, len(parts) - 1)]:
            groups = self.crossed["by"].map(group_name)
            parts.append(self.crossed.assign(kind="crossed", group=groups))
        if self.groups is not None and self.periods is not None:
            names = list(map(group_name, self.cells["by"], self.cells["period"]))
            parts.append(self.cells.assign(kind="cell", group=names))
        return pd.concat(parts, ignore_index=True)[_SHARE_COLUMNS + ["column"] * several]

    def to_csv(self) -> str:
        """Return `to_frame` as CSV in which no text can become a formula.

        With dates, a period's row also has its ``change`` from the one before, and a group's its
        ``trend`` over the whole span, each with ``_low`` and ``_high``. Where classes have
        values, each row has its group's ``mean`` likewise.
        """
        table = self.to_frame()
        if self.changes is not None:
            steps, trends = self.group_changes, self.trends
            cells = list(map(group_name, steps["by"], steps["after"]))
            of_periods = self.changes.assign(kind="period", group=self.changes["after"])
            table = _beside(table, "change", [of_periods, steps.assign(kind="cell", group=cells)])
            kinds = [("all", "group", "crossed")[min(len(by), 2)] for by in trends["by"]]
            trends = trends.assign(kind=kinds, group=trends["by"].map(group_name))
            table = _beside(table, "trend", [trends])
        if self.means is not None:
            means = self.means[["mean", "low", "high"]].to_numpy(float)  # In the same order.
            table[["mean", "mean_low", "mean_high"]] = means.repeat(len(self.estimate.share), 0)
        return table.map(defuse).to_csv(index=False, lineterminator="\n")

    def to_json(self) -> str:
        """Return the results as JSON."""
        result: dict[str, Any] = {
            "documents": self.estimate.n_documents,
            "checked": self.estimate.n_checked,
            "confidence": self.estimate.confidence,
            "method": self.estimate.method,
            "classes": self.estimate.to_frame().rename(index=str).to_dict("index"),
            "warnings": self.warnings + self.notes,
            "checks_to_halve": self.estimate.checks_to_halve,
            "findings": self.findings.to_dict("records"),
        }
        if self.means is not None:
            whole, *means = self.means.to_dict("records")
            result |= {"mean": {key: whole[key] for key in ("mean", "low", "high")}, "means": means}
        for name in ("parts", "examples"):
            if (table := getattr(self, name)) is not None and len(table):
                result[name] = table.to_dict("records")
        if parts := self._parts():
            result["groups"] = [row for part in parts for row in part.to_dict("records")]
            result["cells"] = self.cells.to_dict("records")
            result["intervals"] = INTERVALS + f" {NO_DRIFT}" * (self.periods is not None)
        if self.groups is not None:
            result["differences"] = self.differences.to_dict("records")
        if self.changes is not None:
            for name in ("changes", "group_changes", "trends"):
                result[name] = getattr(self, name).to_dict("records")
        return json.dumps(result, ensure_ascii=False, indent=2)
