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
_RISKY, _DEFUSED = re.compile(rf"{_CELL}{_FORMULA}|^(?=[\t\r])"), re.compile(f"{_CELL}'{_FORMULA}")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WORKBOOK_CELL = 32_767


def defuse(cell: Any) -> Any:
    """Put an apostrophe before whatever a spreadsheet would take for a formula.

    Examples
    --------
    >>> defuse("=a;=1+1")
    "'=a;'=1+1"
    """
    return _RISKY.sub("'", cell) if isinstance(cell, str) else cell


def restore(cell: str) -> str:
    """Undo `defuse`."""
    return _DEFUSED.sub("", cell)


def write_csv(rows: Iterable[Sequence[Any]], path: str | os.PathLike[str]) -> None:
    """Write rows as CSV, or TSV by the name, in the UTF-8 that spreadsheets recognise."""
    separator = "\t" if os.fspath(path).lower().endswith(".tsv") else ","
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        writer.writerows(map(defuse, row) for row in rows)


def write_workbook(rows: Iterable[Sequence[Any]], path: str | os.PathLike[str]) -> None:
    """Write rows as xlsx, with every string a text cell."""
    import openpyxl

    book = openpyxl.Workbook()
    for row in rows:
        values = [defuse(_NOT_IN_XML.sub(" ", v)) if isinstance(v, str) else v for v in row]
        if any(len(str(value)) > _WORKBOOK_CELL for value in values):
            raise ValueError(f"A workbook's cell holds {_WORKBOOK_CELL:,} characters; use .csv.")
        book.active.append(values)
    for cell in (cell for row in book.active for cell in row if cell.data_type == "e"):
        cell.data_type = "s"  # Such as "#N/A".
    book.active.column_dimensions["B"].width = 100
    with replacing(path) as scratch:
        book.save(scratch)
