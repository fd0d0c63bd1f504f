"""A random sample for a person to label, written so that no spreadsheet runs its text."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cltq.support.checks import check_count
from cltq.support.files import check_output, replacing
from cltq.tables._labels import MISSING, labelled, plain_label
from cltq.tables._table import Source, Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_COLUMNS = ["row", "text", "label"]
_WORKBOOK_CELL = 32_767


def defuse(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    risky = isinstance(cell, str) and cell.lstrip("'").startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def restore(cell: str) -> str:
    """Undo `defuse`."""
    return cell[1:] if cell.startswith("'") and defuse(cell) != cell else cell


def _is_blank_sample(path: Path) -> bool:
    try:
        table = Table(path)
        return table.columns == _COLUMNS and not any(cells[-1] for _, cells in table)
    except ValueError:
        return path.stat().st_size == 0


def write_sample(
    data: Source,
    path: str | os.PathLike[str],
    n: int = 100,
    *,
    text: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Write `n` random documents with an empty ``label`` column, as CSV, TSV or xlsx.

    The rows are in random order, so the first of them are a random sample too, and a larger `n`
    with the same seed begins with the same rows. A file that is already there is replaced only if
    it is a sample with no label filled in. See `read_table` for the other parameters.
    """
    path, n = Path(path), check_count(n, "The sample's size")
    check_output(path, [] if isinstance(data, pd.DataFrame) else [data])
    if (suffix := path.suffix.lower()) not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"The sample's name must end in .csv, .tsv or .xlsx, not {path.name!r}.")
    if path.exists() and not _is_blank_sample(path):
        raise ValueError(f"{path} is already there and may hold your work; choose another name.")
    table = Table(data, text, language, encoding, sheet)
    column = table.find("--text", text, "text")
    lines = [line for line, cells in table if cells[column]]
    if n > len(lines):
        raise ValueError(
            f"{table.name} has {len(lines):,} documents, fewer than the {n:,} asked for."
        )
    drawn = dict.fromkeys(np.random.default_rng(random_state).permutation(lines)[:n].tolist(), "")
    drawn.update((line, cells[column]) for line, cells in table if line in drawn)
    sample = pd.DataFrame(drawn.items(), columns=_COLUMNS[:2]).assign(label="")
    safe = sample.map(defuse)
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            if safe["text"].str.len().max() > _WORKBOOK_CELL:
                raise ValueError(
                    f"A workbook's cell holds {_WORKBOOK_CELL:,} characters; use .csv."
                )
            safe.replace(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", regex=True).to_excel(
                scratch, index=False
            )
        else:
            # Quoted, so that a spreadsheet which expects semicolons splits no text into formulas.
            separator = "\t" if suffix == ".tsv" else ","
            safe.to_csv(
                scratch,
                sep=separator,
                index=False,
                encoding="utf-8-sig",
                quoting=csv.QUOTE_NONNUMERIC,
            )
    return sample


def read_checked(
    table: Table, text: str | None, label: str | None, rule: dict[str, str], classes: dict[str, Any]
) -> tuple[list[str], list[Any], list[str]]:
    """Return a filled-in sample's texts and classes, and notes on the rows left out."""
    columns = table.find("--text", text, "text"), table.find("--label", "label", label)
    written = {plain_label(cells[columns[1]]) for _, cells in table} - MISSING
    # A rating outside the classes is left out, as in training. Any other label is a slip.
    slips = {w for w in written if rule.get(w, w) not in classes and not (rule and w[0].isdigit())}
    if slips:
        raise ValueError(
            f"{table.name} has the label {min(slips)!r}; the classes are {list(classes)}."
        )
    texts, labels, notes = labelled(table, *columns, {name: name for name in classes} | rule)
    return [restore(text) for text in texts], [classes[label] for label in labels], notes
