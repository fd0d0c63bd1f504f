"""The cells, as the tables of groups, periods, changes and means that an `Analysis` holds."""

from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import MOST_RANKED, Cells, mean_interval
from cltq.study.report import group_name


def breakdowns(cells: Cells) -> dict[str, Any]:
    """Return each table under its name in `Analysis`."""
    by, dated = cells.by, cells.dated
    periods = cells.shares(per_period=dated)
    changes = cells.changes()
    trends = [cells.trends(), cells.trends(by)] if by else [cells.trends()]
    return {
        "groups": _stacked([_groups(cells, column) for column in by]) if by else None,
        "periods": _with_group(periods, periods["period"]) if dated else None,
        "changes": changes.drop(columns="by") if dated else None,
        "cells": cells.shares(by, dated),
        "crossed": cells.shares(by),
        "group_changes": cells.changes(by) if by else changes[:0],
        "trends": _stacked(trends),
        "differences": _differences(cells),
    }


def _with_group(shares: pd.DataFrame, names: Any) -> pd.DataFrame:
    """Replace the columns ``by`` and ``period`` by one of the groups' names."""
    return shares.assign(by=names).drop(columns="period").rename(columns={"by": "group"})


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables. The empty ones are left out, since they would blur the columns' types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _groups(cells: Cells, column: str) -> pd.DataFrame:
    shares = cells.shares([column])
    table = _with_group(shares, [by[column] for by in shares["by"]])
    return table.assign(column=column) if len(cells.by) > 1 else table


def _differences(cells: Cells) -> pd.DataFrame:
    """Set each group against the rest, with Bonferroni's correction within each column."""
    tables = [pd.DataFrame(columns=["by", "class", "change", "low", "high"])]
    alpha = 1 - cells.overall.confidence
    for column in cells.by:
        n_groups = len(cells.shares([column])) // len(cells.classes)
        n_tests = 1 if n_groups == 2 else n_groups
        if 1 < n_groups <= MOST_RANKED:
            tables.append(cells.differences(column, 1 - alpha / n_tests))
    return _stacked(tables)


def means(cells: Cells, values: np.ndarray) -> pd.DataFrame:
    """Return the mean value of all documents, and of each group, period and cell."""
    views = [("all", cells.shares())]
    views += [("group", cells.shares([column])) for column in cells.by]
    if cells.dated:
        views.append(("period", cells.shares(per_period=True)))
    if len(cells.by) > 1:
        views.append(("crossed", cells.shares(cells.by)))
    if cells.by and cells.dated:
        views.append(("cell", cells.shares(cells.by, per_period=True)))

    total, n_classes, rows = cells.overall, len(cells.classes), []
    for kind, shares in views:
        # A group has a row for each class, one after another.
        groups = shares[::n_classes].to_dict("records")
        intervals = shares[["share", "low", "high"]].to_numpy().reshape(-1, n_classes, 3)
        for group, interval in zip(groups, intervals, strict=True):
            mean = mean_interval(values, tuple(interval.T), total.exclusive, total.correlation)
            by, period = group["by"], group["period"]
            rows.append([kind, group_name(by, period), by, period, group["documents"], *mean])
    columns = ["kind", "group", "by", "period", "documents", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"period": object}).replace({np.nan: None})
