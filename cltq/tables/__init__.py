"""Tables as people save them, to columns and back."""

from importlib import import_module
from typing import Any

from cltq.tables._collection import NO_DATE, Collection
from cltq.tables._dates import parse_dates
from cltq.tables._labels import (
    MISSING,
    NONE,
    UNSURE,
    Classes,
    LabelColumns,
    Rule,
    looks_several,
    plain_label,
)
from cltq.tables._numbers import read_numbers
from cltq.tables._predictions import MOST_CLASSES, Predictions
from cltq.tables._table import Source, Sources, Table, read_table
from cltq.tables._writing import defuse, restore, write_csv

__all__ = ["parse_dates", "read_table", "write_sample"]


def __getattr__(name: str) -> Any:
    # Drawing a sample is statistics, so it lives among the analyses.
    if name == "write_sample":
        return import_module("cltq.analysis").write_sample
    raise AttributeError(f"module 'cltq.tables' has no attribute {name!r}")
