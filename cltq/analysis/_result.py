"""From the cells to the tables that users get."""

import os
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Cells
from cltq.report import Findings, render
from cltq.support.files import replacing
from cltq.tables import Collection, write_csv

_MOST_RANKED = 200
_EXAMPLE_CHARACTERS = 400


class Analysis(Findings):
    """What `analyse` found. It prints as tables, and shows as a report in Jupyter.

    The intervals of shares describe these documents. Those of changes and differences also allow
    for the luck of who wrote. A ``by`` column holds dictionaries, from a column to its value.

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
    changes : DataFrame or None
        From each period to the next: ``before, after, class, change, low, high``.
    group_changes : DataFrame
        The same for each crossed group, under ``by``.
    trends : DataFrame
        In the same columns, the change over the whole span, for everything and for each group.
    differences : DataFrame
        How far each group lies above the rest: ``by, class, change, low, high``. Here the
        confidence holds for all of a column's groups at once.
    words : DataFrame
        As `CrossLingualQuantifier.top_words` returns it. Other scorers leave it empty.
    focus
        The class that the report is about.
    warnings : list of str
        Reasons to doubt the estimate.
    notes : list of str
        Rows that were left out, and groups that are small.
    model : CrossLingualQuantifier, MultilingualQuantifier or None
    """

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one HTML page that needs no other file and no network."""
        with replacing(path) as scratch:
            scratch.write_text(render(self), encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        return render(self, page=False)


def _named(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    return table.assign(by=names).drop(columns="period").rename(columns={"by": "group"})


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)


def tables_of(cells: Cells, dated: bool) -> dict[str, Any]:
    """Return the tables of an `Analysis`."""
    by, doubt = cells.by, 1 - cells.whole.confidence
    groups, differences = [], [pd.DataFrame(columns=["by", "class", "change", "low", "high"])]
    for name in by:
        table = cells.shares([name])
        table = _named(table, [row[name] for row in table["by"]])
        groups.append(table.assign(column=name) if len(by) > 1 else table)
        # Among many comparisons some would stand out by chance, so each is judged more strictly.
        if 1 < (n := table["group"].nunique()) <= _MOST_RANKED:
            differences.append(cells.differences(name, 1 - doubt / (n - (n == 2))))
    periods, steps = cells.shares([], dated), cells.changes()
    trends = [cells.trends(), *([cells.trends(by)] if by else [])]
    n_groups = max(len(trends[-1]) // len(cells.classes), 1)
    n_steps = max(len(steps) // len(cells.classes), 1)
    return {
        "groups": _stacked(groups) if by else None,
        "periods": _named(periods, periods["period"]) if dated else None,
        "changes": steps.drop(columns="by") if dated else None,
        "cells": cells.shares(by, dated),
        "crossed": cells.shares(by),
        "group_changes": cells.changes(by) if by else steps[:0],
        "trends": _stacked(trends),
        "differences": _stacked(differences),
        "moves": _stacked(
            [
                cells.trends(by, 1 - doubt / n_groups) if by else steps[:0],
                cells.changes([], 1 - doubt / n_steps),
            ]
        ),
    }


def typical(cells: Cells, collection: Collection, n: int) -> pd.DataFrame:
    """Return `n` documents of each class, spread over the surer half of those put in it."""
    whole, rows = cells.whole, []
    for k, name in enumerate(cells.classes):
        own = np.flatnonzero(whole.scores.readable & (whole.probabilities.argmax(axis=1) == k))
        own = own[np.sort(np.unique(whole.scores.columns["key"][own], return_index=True)[1])]
        own = own[np.argsort(-whole.probabilities[own, k], kind="stable")][: max(len(own) // 2, n)]
        rows += [(name, row) for row in own[:: max(len(own) // n, 1)][:n]]
    table = pd.DataFrame(rows, columns=["class", "row"])
    texts = collection.at(table["row"].tolist())
    texts = [t[:_EXAMPLE_CHARACTERS] + "…" * (len(t) > _EXAMPLE_CHARACTERS) for t in texts]
    return table.assign(row=collection.rows[table["row"].to_numpy(int)], text=texts)


def write_scores(cells: Cells, collection: Collection, path: str | os.PathLike[str]) -> None:
    """Write each document's row, text, groups, period and weight, and its probabilities."""
    given = {"period": collection.periods, "weight": collection.weights}
    more = collection.by | {name: values for name, values in given.items() if values is not None}
    columns = collection.rows.tolist(), collection.texts(), *(v.tolist() for v in more.values())
    rows = zip(*columns, *cells.probabilities().round(6).T.tolist(), strict=True)
    write_csv(chain([["row", "text", *more, *map(str, cells.classes)]], rows), path)
