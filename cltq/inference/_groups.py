"""Shares in each group of a collection, and changes from each period to the next."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference._adjustment import Adjustment
from cltq.inference._scores import FEW_DOCUMENTS, Scores


def by_group(
    adjustment: Adjustment, scores: Scores, groups: np.ndarray, classes: Any, confidence: float
) -> pd.DataFrame:
    """Return each group's shares: ``group, class, documents, share, low, high``."""
    rows = []
    for group, members in pd.Series(groups).groupby(groups):
        ends = adjustment.interval(scores.take(members.index), confidence)
        rows += [(group, k, len(members), *v) for k, *v in zip(classes, *ends, strict=True)]
    return pd.DataFrame(rows, columns=["group", "class", "documents", "share", "low", "high"])


def small_groups(scores: Scores, groups: np.ndarray) -> list[str]:
    """Return a doubt about the groups that have few readable documents, if there are any."""
    sizes = pd.Series(scores.readable).groupby(groups).sum()
    small = [str(group) for group in sizes.index[sizes < FEW_DOCUMENTS]]
    names = ", ".join(small[:8]) + (f" and {len(small) - 8:,} more" if len(small) > 8 else "")
    doubt = f"Small groups, with fewer than {FEW_DOCUMENTS} documents to go on: {names}."
    return [doubt] if small else []


def changes(
    adjustment: Adjustment, scores: Scores, periods: np.ndarray, classes: Any, confidence: float
) -> pd.DataFrame:
    """Return the change from each period to the next. A document of period None is in none."""
    parts = {p: scores.take(rows.index) for p, rows in pd.Series(periods).groupby(periods)}
    rows = []
    for before, after in pairwise(name for name, part in parts.items() if part.readable.any()):
        ends = adjustment.change(parts[before], parts[after], confidence)
        rows += [(before, after, *row) for row in zip(classes, *ends, strict=True)]
    return pd.DataFrame(rows, columns=["before", "after", "class", "change", "low", "high"])
