"""The rows of sample files, and the permanent random numbers that they were drawn by.

A document is in the sample if its number is below its rate. So on a later export, the unchecked
documents below the rate are just those that are still uncovered. Stored files depend on the hashes
here, which can therefore never change.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import pandas as pd

from cltq.inference import inclusion
from cltq.study.files import MISSING, UNSURE, Documents, LabelColumns, Table, read_numbers, restore

UNSURE_WORDS = {UNSURE, "unsur", "not sure", "don't know", "dont know", "unclear", "skip"}
_DRAW = re.compile(r"d-?\d+:")


class Draw(NamedTuple):
    """How one row came into a sample. It is written in the column ``draw``."""

    seed: int  # −1, if it was not drawn by a permanent number.
    rate: float  # Its chance of being in the sample.
    number: float
    fingerprint: int  # Tells it from other rows with the same text,
    columns: str  # by the columns that have these codes.

    def __str__(self) -> str:
        return f"d{self.seed}:{self.rate:.9g}:{self.number:.9g}:{self.fingerprint:x}:{self.columns}"

    @classmethod
    def parse(cls, cell: str, where: str) -> Self:
        """Undo `str`."""
        with suppress(ValueError):
            seed, rate, number, fingerprint, columns = cell.removeprefix("d").split(":")
            if 0 < float(rate) <= 1:
                return cls(int(seed), float(rate), float(number), int(fingerprint, 16), columns)
        raise ValueError(f"{where}: restore the cell under 'draw'; it says how the row was drawn.")


def _scrambled(x: np.ndarray) -> np.ndarray:
    """Return a hash of each 64-bit number, by the constants of Vigna's SplitMix64."""
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
    return x


def column_codes(documents: Documents) -> dict[str, str]:
    """Return each column's name, under four hexadecimal digits."""
    return {f"{crc32(name.encode()) >> 16:04x}": name for name in documents.checksums}


def fingerprints(documents: Documents, columns: str) -> np.ndarray:
    """Return a hash of each row's text and these columns. Rows that are equal are counted off."""
    found, names = documents.texts.keys, column_codes(documents)
    for code in (columns[start : start + 4] for start in range(0, len(columns), 4)):
        found = _scrambled(found + documents.checksums.get(names.get(code, ""), np.uint64(0)))
    return _scrambled(found + pd.Series(found).groupby(found).cumcount().to_numpy(np.uint64))


def repeated(keys: np.ndarray) -> np.ndarray:
    """Mark the documents whose text stands more than once."""
    return pd.Series(keys).duplicated(keep=False).to_numpy()


def permanent_numbers(keys: np.ndarray, prints: np.ndarray, seed: int) -> np.ndarray:
    """Return a number between 0 and 1 for each row: from its text, unless that is repeated."""
    salt = _scrambled(np.array([seed % 2**63 + 1], np.uint64))
    return (_scrambled(np.where(repeated(keys), prints, keys) ^ salt) + 0.5) / 2**64


@dataclass(frozen=True)
class Entry:
    """One row of a sample."""

    text: str = ""
    labels: list[str] | None = None  # Empty for "none". None if it is blank or "unsure".
    written: str = ""  # The label as it was written.
    where: str = ""
    row: float = np.nan  # Its line in the export that it was drawn from.
    rate: float = np.nan  # Its chance of being in the sample.
    draw: Draw | None = None
    language: str = ""
    notes: str = ""


def read_entries(table: Table, text: int, labels: LabelColumns, names: set[str]) -> list[Entry]:
    """Read one file. `names` are the classes that are known so far."""
    rows = [(table.record, cells) for _, cells in table if cells[text]]
    own = {name.casefold() for name in table.columns}

    def column(name: str) -> list[str]:
        i = table.find(name, name) if name in own else None
        return ["" if i is None else cells[i] for _, cells in rows]

    lines, chances = (read_numbers(column(name), name) for name in ("row", "chance"))
    draws = column("draw")
    if not any(map(_DRAW.match, draws)):  # The table may have a column of its own by that name.
        draws = [""] * len(rows)
    entries, others = [], [draws, column("language"), column("notes")]
    for (record, cells), line, cell, *facts in zip(rows, lines, *others, strict=True):
        where, found = f"{table.short_name} row {record}", labels.read(cells, names)
        written = labels.written(cells)
        # A blank is unchecked, and so "none" has to be written out.
        unsure = any(k.rstrip("?") in UNSURE_WORDS and k not in names for k in found or ())
        found = None if unsure or written.casefold() in MISSING - {*names} else found
        draw = Draw.parse(cell, where) if cell else None
        rate = draw.rate if draw else np.nan
        entries.append(Entry(restore(cells[text]), found, written, where, line, rate, draw, *facts))
    if any(entry.draw for entry in entries):
        return entries
    if all(entry.labels is None for entry in entries):
        raise ValueError(f"No row of {table.name} has both a text and a class.")
    # Without draws, only the order tells which rows were reached: those down to the last label.
    last = max((i for i, entry in enumerate(entries) if entry.written), default=-1)
    entries, chances = entries[: last + 1], chances[: last + 1]
    if "chance" not in own:
        return entries
    if not ((chances > 0) & (chances <= 1)).all():
        raise ValueError(
            f"The column 'chance' of {table.name} must hold the numbers between 0 and 1 that "
            "cltq sample wrote. Restore them, or the estimate would be biased."
        )
    # Counting each row once, since a file may have been pasted in twice.
    once = {(str(e.row), e.text): chance for e, chance in zip(entries, chances, strict=True)}
    rates = dict(zip(once, inclusion(np.array(list(once.values()))), strict=True))
    return [replace(entry, rate=rates[str(entry.row), entry.text]) for entry in entries]
