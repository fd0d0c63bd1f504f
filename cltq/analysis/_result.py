"""From the cells to the tables that users get."""

import os
from typing import Any

import numpy as np
import pandas as pd

from cltq.analysis._outputs import check_outputs
from cltq.inference import MOST_RANKED, Cells, Scores, mean_interval
from cltq.report import Findings, group_name, render, to_text
from cltq.sentences import NO_LANGUAGE, language_name
from cltq.support.files import replacing
from cltq.support.messages import wording_errors


class Analysis(Findings):
    """What `analyse` found. It prints as the command's answer, and shows as a report in Jupyter.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the documents being a sample of all that might have been written. A ``by`` column holds
    dictionaries, from a column to its value.

    Attributes
    ----------
    name : str
        The name of the data.
    estimate : Estimate
        For the whole collection.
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
        was looked at: ``kind, by, before, after, class, change, low, high, old, new``.
    parts : DataFrame
        Each group's part in the total's change. That of the groups' sizes has the group None.
    means : DataFrame or None
        ``kind, group, by, period, documents, mean, low, high``, where classes have values.
    examples : DataFrame or None
        The quoted texts: ``class, row, text, about``.
    words : DataFrame
        As `CrossLingualQuantifier.top_words` returns it. Other scorers leave it empty.
    focus
        The class that the report is about.
    warnings, notes : list of str
        Reasons to doubt the estimate; and rows that were left out, and groups that are small.
    model : CrossLingualQuantifier, MultilingualQuantifier or None
        With what the checked labels taught it, unless it was given and is not to be saved.
    """

    def to_text(self, everything: bool = False) -> str:
        """Return the answer as the command prints it: a screenful, or with every table."""
        return to_text(self, everything)

    def plot(self) -> Any:
        """Draw the shares, and return the matplotlib Figure. It needs the ``plot`` extra."""
        from cltq.report.figure import plot

        return plot(self)

    @wording_errors()
    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one HTML page that needs no other file and no network."""
        check_outputs({"--report": path}, [])
        with replacing(path) as scratch:
            scratch.write_text(render(self), encoding="utf-8", errors="replace")

    def __repr__(self) -> str:
        return "\n".join([self.to_text(), *self.warnings, *self.notes])

    def _repr_html_(self) -> str:
        return render(self, page=False)


def _named(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    return table.assign(by=names).drop(columns="period").rename(columns={"by": "group"})


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)


def tables_of(cells: Cells) -> dict[str, Any]:
    """Return the tables of an `Analysis`."""
    by, dated, doubt = cells.by, cells.dated, 1 - cells.whole.confidence
    groups, differences = [], [pd.DataFrame(columns=["by", "class", "change", "low", "high"])]
    for name in by:
        table = cells.shares([name])
        table = _named(table, [row[name] for row in table["by"]])
        groups.append(table.assign(column=name) if len(by) > 1 else table)
        # Among many comparisons some would stand out by chance, so each is judged more strictly.
        if 1 < (n := table["group"].nunique()) <= MOST_RANKED:
            differences.append(cells.differences(name, 1 - doubt / (n - (n == 2))))
    periods, steps = cells.shares([], dated), cells.changes()
    trends = [cells.trends(), *([cells.trends(by)] if by else [])]
    n_groups = max(len(trends[-1]) // len(cells.classes), 1)
    n_steps = max(len(steps) // len(cells.classes), 1)
    sure_trends = cells.trends(by, 1 - doubt / n_groups) if by else steps[:0]
    return {
        "groups": _stacked(groups) if by else None,
        "periods": _named(periods, periods["period"]) if dated else None,
        "changes": steps.drop(columns="by") if dated else None,
        "cells": cells.shares(by, dated),
        "crossed": cells.shares(by),
        "group_changes": cells.changes(by) if by else steps[:0],
        "trends": _stacked(trends),
        "differences": _stacked(differences),
        "moves": _stacked([sure_trends, cells.changes([], 1 - doubt / n_steps)]),
    }


def means_of(cells: Cells, values: np.ndarray) -> pd.DataFrame:
    """Return the mean of all documents, and of each group, period and cell."""
    whole, n, by, rows = cells.whole, len(cells.classes), cells.by, []
    views = [("all", [], False), *(("group", [name], False) for name in by)]
    views += [("period", [], True)] * cells.dated + [("crossed", by, False)] * (len(by) > 1)
    for kind, names, dated in views + [("cell", by, True)] * (cells.dated and bool(by)):
        table = cells.shares(names, dated)
        ends = table[["share", "low", "high"]].to_numpy().reshape(-1, n, 3).swapaxes(1, 2)
        for row, shares in zip(table[::n].to_dict("records"), ends, strict=True):
            mean = mean_interval(values, tuple(shares), whole.exclusive, whole.correlation)
            name = group_name(row["by"], row["period"])
            rows.append([kind, name, row["by"], row["period"], row["documents"], *mean])
    columns = ["kind", "group", "by", "period", "documents", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"period": object}).replace({np.nan: None})


def languages_of(scores: Scores) -> str:
    """Return the main languages of the documents that were read."""
    codes = scores.columns["language"][scores.readable].astype(str)
    shares = pd.Series(scores.stands_for[scores.readable]).groupby(codes).sum()
    shares = (shares / shares.sum()).drop(NO_LANGUAGE, errors="ignore").nlargest(8)
    names = (f"{language_name(x)} {share:.0%}" for x, share in shares.items() if share >= 0.03)
    return ", ".join(names) + " (detected)" * ("stated" not in scores.columns)
