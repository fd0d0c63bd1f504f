"""Turns scores into shares, intervals and changes. This folder handles arrays, and no text."""

from cltq.inference._adjustment import (
    FEW_DOCUMENTS,
    Adjustment,
    Columns,
    Mix,
    Scores,
    Supplied,
    Topics,
    distance,
    worth,
)
from cltq.inference._anchor import Anchor, Anchored
from cltq.inference._cells import Cells, infer
from cltq.inference._checked import (
    Checked,
    about_missing,
    allocate,
    inclusion,
    locate,
    ranks,
    rectify,
)
from cltq.inference._emq import DampedEMQ, ErrorPrior, Evidence
from cltq.inference._findings import MOST_RANKED, decompose, findings
from cltq.inference._intervals import deviations, mean_interval, part_interval, wilson
from cltq.inference._layout import crossed
from cltq.inference._themes import ThemeEMQ, ThemePrior, none_of
from cltq.inference._total import Total

__all__ = [
    "Cells",
    "Checked",
    "Scores",
    "Supplied",
    "Total",
    "infer",
    "rectify",
    "wilson",
]
