"""What `analyse` returns, in each form that it can be written in."""

import datetime
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cltq.model import Estimate
from cltq.study.files import defuse
from cltq.study.report._page import render
from cltq.study.report._terminal import to_text
from cltq.study.report._trust import INTERVALS, NO_DRIFT
from cltq.study.report._wording import breakdowns, by_columns, group_name
from cltq.support.files import SEAL, check_not_a_table, check_output, check_replaceable, replacing
from cltq.support.messages import printable, wording_errors

_KINDS = {0: "all", 1: "group"}  # By the number of columns that name a group. More are crossed.


def _beside(table: pd.DataFrame, name: str, parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Add a change and its ends, under this name, to the rows of the same kind, group and class."""
    keys = ["kind", "group", "class"]
    changes = pd.concat(part.astype(object) for part in parts).drop_duplicates(keys).set_index(keys)
    figures = changes[["change", "low", "high"]].astype(float)
    figures.columns = [name, f"{name}_low", f"{name}_high"]
    return table.join(figures, on=keys)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What `analyse` found. It prints as the command's answer, and shows as a report in Jupyter.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the documents being a sample of all that might have been written. A ``by`` column holds
    dictionaries, from a column to its value.

    Attributes
    ----------
    name : str
        The name of the data.
    estimate : Estimate
        The shares of the whole collection.
    groups, periods : DataFrame or None
        ``group, class, documents, share, low, high``. With several ``by`` columns, `groups` has
        each in turn, and names it under ``column``.
    cells : DataFrame
        Every group crossed with every period: ``by, period, class, documents, share, low, high``.
    changes, group_changes : DataFrame or None
        From each period to the next: ``before, after, class, change, low, high``. The second has
        them for each crossed group, under ``by``.
    trends : DataFrame
        In the same columns, the change over the whole span, for everything and for each group.
    differences : DataFrame
        How far each group lies above the rest: ``by, class, change, low, high``. Here the
        confidence holds for all of a column's groups at once.
    findings : DataFrame
        The steps, trends, peaks and differences that stand out after one correction for all that
        was looked at: ``kind, by, before, after, class, change, low, high, old, new``, and the
        number of documents there that were ``checked``.
    unconfirmed : DataFrame
        In the same columns, the changes that the scores show and the checked labels do not.
    parts : DataFrame
        Each group's part in the total's change. The row whose group is None has the part that is
        due to the groups' sizes.
    means : DataFrame or None
        ``kind, group, by, period, documents, mean, low, high``, where classes have values.
    negative_of_mentions : DataFrame or None
        With tone, the part of each theme's documents that criticise it: ``share, low, high``.
    examples : DataFrame or None
        The quoted texts: ``class, row, text, about``.
    words : DataFrame
        As `CrossLingualQuantifier.top_words` returns it. Other scorers leave it empty.
    focus
        The class that the report is about.
    warnings, notes : list of str
        Warnings are reasons to doubt the estimate. Notes tell of omitted rows and small groups.
    model : CrossLingualQuantifier, MultilingualQuantifier or None
        The fitted model, with what it learnt from the checked labels. A model that you passed in
        stays as it was, unless you also gave `save`.
    """

    name: str
    estimate: Estimate
    groups: pd.DataFrame | None
    periods: pd.DataFrame | None
    changes: pd.DataFrame | None
    words: pd.DataFrame
    warnings: list[str]
    notes: list[str]
    model: Any
    cells: pd.DataFrame
    crossed: pd.DataFrame  # The cells, over all periods.
    group_changes: pd.DataFrame
    trends: pd.DataFrame
    differences: pd.DataFrame
    examples: pd.DataFrame | None
    focus: Any
    inputs: dict[str, str]  # What went in, for the report.
    findings: pd.DataFrame
    unconfirmed: pd.DataFrame
    parts: pd.DataFrame
    means: pd.DataFrame | None
    negative_of_mentions: pd.DataFrame | None
    is_first_guess: bool  # Whether a class rests on its description, with no label to go by.
    several: bool
    spellings: dict[Any, str]  # The classes, as the user spelt them.
    causes: dict[Any, pd.DataFrame]  # The `parts` of each class whose total has changed.
    next_size: int | None  # That of the next sample, or None if this one's gaps come first.
    command: str  # It draws the next sample,
    public_command: str  # and so does this, which shows no folder outside the working one.
    date: datetime.date = field(default_factory=datetime.date.today)

    def spelt(self, name: Any) -> str:
        """Return a class's name as the user spelt it."""
        return self.spellings.get(name, str(name))

    def table(self) -> pd.DataFrame:
        """Return the cells: each ``by``, any ``period``, ``class, documents, share, low, high``."""
        table = self.cells.drop(columns=["by", "period"] if self.periods is None else "by")
        groups = pd.DataFrame(self.cells["by"].tolist(), table.index)
        return groups.merge(table, left_index=True, right_index=True, suffixes=("_group", None))

    def _breakdowns(self) -> list[pd.DataFrame]:
        return [table.assign(kind=kind) for kind, table in breakdowns(self).items()]

    def to_frame(self) -> pd.DataFrame:
        """Return every share in one table.

        ``kind`` is ``all``, ``group``, ``period``, ``crossed`` for groups of several columns, or
        ``cell`` for groups in a period.
        """
        columns = ["kind", "group", "class", "documents", "share", "low", "high"]
        total = self.estimate.to_frame().reset_index()
        tables = [total.assign(kind="all", group="all", documents=self.estimate.n_documents)]
        tables += self._breakdowns()
        if len(by_columns(self)) > 1:
            columns.append("column")
            names = self.crossed["by"].map(group_name)
            tables.append(self.crossed.assign(kind="crossed", group=names))
        if self.groups is not None and self.periods is not None:
            names = list(map(group_name, self.cells["by"], self.cells["period"]))
            tables.append(self.cells.assign(kind="cell", group=names))
        return pd.concat(tables, ignore_index=True)[columns]

    def to_csv(self) -> str:
        """Return `to_frame` as CSV in which no text can become a formula.

        With dates, a period's row also has its ``change`` from the one before, and a group's its
        ``trend`` over the whole span, each with ``_low`` and ``_high``. Where classes have
        values, each row has its group's ``mean`` likewise.
        """
        table = self.to_frame()
        if self.changes is not None:
            of_periods = self.changes.assign(kind="period", group=self.changes["after"])
            names = list(map(group_name, self.group_changes["by"], self.group_changes["after"]))
            of_cells = self.group_changes.assign(kind="cell", group=names)
            table = _beside(table, "change", [of_periods, of_cells])
            kinds = [_KINDS.get(len(by), "crossed") for by in self.trends["by"]]
            trends = self.trends.assign(kind=kinds, group=self.trends["by"].map(group_name))
            table = _beside(table, "trend", [trends])
        if self.means is not None:
            # The means are in the table's order, with one row where that has one for each class.
            means = self.means[["mean", "low", "high"]].to_numpy(float)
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
        if (of_mentions := self.negative_of_mentions) is not None:
            result["negative_of_mentions"] = of_mentions.rename(index=str).to_dict("index")
        if self.means is not None:
            total, *means = self.means.to_dict("records")
            result["mean"] = {key: total[key] for key in ("mean", "low", "high")}
            result["means"] = means
        for name, table in [("parts", self.parts), ("examples", self.examples)]:
            if table is not None and len(table):
                result[name] = table.to_dict("records")
        if tables := self._breakdowns():
            result["groups"] = [row for table in tables for row in table.to_dict("records")]
            result["cells"] = self.cells.to_dict("records")
            may_drift = self.periods is not None and not self.estimate.n_checked
            result["intervals"] = f"{INTERVALS} {NO_DRIFT}" if may_drift else INTERVALS
        if self.groups is not None:
            result["differences"] = self.differences.to_dict("records")
        if self.changes is not None:
            for name in ("changes", "group_changes", "trends", "unconfirmed"):
                result[name] = getattr(self, name).to_dict("records")
        return json.dumps(result, ensure_ascii=False, indent=2)

    def to_text(self, everything: bool = False) -> str:
        """Return the answer as the command prints it: a screenful, or with every table."""
        return printable(to_text(self, everything))

    def plot(self) -> Any:
        """Draw the shares, and return the matplotlib Figure. It needs the ``plot`` extra."""
        from cltq.study.report._figure import plot

        return plot(self)

    @wording_errors()
    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one HTML page that needs no other file and no network."""
        check_output(Path(path))
        check_not_a_table(Path(path))
        check_replaceable(Path(path), "--report")
        with replacing(path, sealed_as="--report") as scratch:
            scratch.write_text(
                f"{render(self)}<!-- {SEAL} -->\n", encoding="utf-8", errors="replace"
            )

    def __repr__(self) -> str:
        return printable("\n".join([self.to_text(), *self.warnings, *self.notes]))

    def _repr_html_(self) -> str:
        return render(self, page=False)
