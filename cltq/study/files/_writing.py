"""Writing users' text so that no spreadsheet runs it."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from cltq.support.files import replacing

# Where a cell begins, or would begin for a spreadsheet that expects another separator.
_CELL = r"(?:^|(?<=[;,\t\r\n]))"
_FORMULA = r"""(?=[ "']*[-=+@＝＋－＠])"""
_RISKY = re.compile(rf"{_CELL}{_FORMULA}|^(?=[\t\r])")
_NEGATIVE = re.compile(r"-[0-9]+([.,][0-9]+)?")
_DEFUSED = re.compile(f"{_CELL}'{_FORMULA}")


def defuse(cell: Any) -> Any:
    """Put an apostrophe before whatever a spreadsheet would take for a formula.

    >>> defuse("=a;=1+1")
    "'=a;'=1+1"
    """
    return _RISKY.sub("'", cell) if isinstance(cell, str) else cell


def _defuse_unless_number(cell: Any) -> Any:
    """Leave a negative number alone, so that another tool can still read it as one."""
    return cell if isinstance(cell, str) and _NEGATIVE.fullmatch(cell) else defuse(cell)


def restore(cell: str) -> str:
    """Undo `defuse`."""
    return _DEFUSED.sub("", cell)


def write_csv(
    rows: Iterable[Sequence[Any]], path: str | os.PathLike[str], sealed_as: str | None
) -> None:
    """Write rows as CSV, or TSV by the name, in the UTF-8 that spreadsheets recognise."""
    separator = "\t" if os.fspath(path).lower().endswith(".tsv") else ","
    with (
        replacing(path, sealed_as) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        writer = csv.writer(file, "unix", delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_defuse_unless_number, row) for row in rows)
