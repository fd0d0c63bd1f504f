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

    seed: int | None  # None if it was not drawn by a permanent number, which is written as -1.
    rate: float  # Its chance of being in the sample.
    number: float
    fingerprint: int  # Tells it from other rows with the same text.
    columns: str  # The codes of the columns in the fingerprint.

    def __str__(self) -> str:
        seed = -1 if self.seed is None else self.seed
        return f"d{seed}:{self.rate:.9g}:{self.number:.9g}:{self.fingerprint:x}:{self.columns}"

    @classmethod
    def parse(cls, cell: str, where: str) -> Self:
        """Undo `str`."""
        with suppress(ValueError):
            written_seed, rate, number, fingerprint, columns = cell.removeprefix("d").split(":")
            seed = None if int(written_seed) < 0 else int(written_seed)
            if 0 < float(rate) <= 1:
                return cls(seed, float(rate), float(number), int(fingerprint, 16), columns)
        raise ValueError(f"{where}: restore the cell under 'draw'; it says how the row was drawn.")


def _scrambled(x: np.ndarray) -> np.ndarray:
    """Return a hash of each 64-bit number, by the constants of Vigna's SplitMix64."""
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        x = (x ^ (x >> shift)) * factor
    return x


def column_codes(documents: Documents) -> dict[str, str]:
    """Return each column's name, under four hexadecimal digits."""
    return {f"{crc32(name.encode()) >> 16:04x}": name for name in documents.checksums}


def fingerprints(documents: Documents, columns: str) -> np.ndarray:
    """Return a hash of each row's text and these columns. Rows that are equal are counted off."""
    checksums = {code: documents.checksums[name] for code, name in column_codes(documents).items()}
    hashes = documents.texts.keys
    for code in re.findall("....", columns):
        hashes = _scrambled(hashes + checksums.get(code, 0))
    earlier_copies = pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
    return _scrambled(hashes + earlier_copies)


def repeated(keys: np.ndarray) -> np.ndarray:
    """Mark the documents whose text stands more than once."""
    return pd.Series(keys).duplicated(keep=False).to_numpy()


def permanent_numbers(keys: np.ndarray, prints: np.ndarray, seed: int) -> np.ndarray:
    """Return a number between 0 and 1 for each row: from its text, unless that is repeated."""
    salt = _scrambled(np.array([seed % 2**63 + 1], np.uint64))
    hashes = np.where(repeated(keys), prints, keys)
    return (_scrambled(hashes ^ salt) + 0.5) / 2**64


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


def read_entries(table: Table, text: int, columns: LabelColumns, names: set[str]) -> list[Entry]:
    """Read one file. `names` are the classes that are known so far."""
    rows = [(table.record, cells) for _, cells in table if cells[text]]
    headings = set(map(str.casefold, table.columns))

    def column(name: str) -> list[str]:
        if name not in headings:
            return [""] * len(rows)
        position = table.find(name, name)
        return [cells[position] for _, cells in rows]

    lines = read_numbers(column("row"), "row")
    chances = read_numbers(column("chance"), "chance")
    draws, languages, notes = map(column, ["draw", "language", "notes"])
    has_draws = any(map(_DRAW.match, draws))  # A user's own column may have that name.
    entries = []
    for i, (record, cells) in enumerate(rows):
        where = f"{table.short_name} row {record}"
        written = columns.written(cells)
        labels = columns.read(cells, names)
        # A blank is unchecked, and so "none" has to be written out.
        is_blank = written.casefold() in MISSING - names
        is_unsure = any(label.rstrip("?") in UNSURE_WORDS for label in set(labels or ()) - names)
        draw = Draw.parse(draws[i], where) if has_draws and draws[i] else None
        entry = Entry(
            restore(cells[text]),
            None if is_blank or is_unsure else labels,
            written,
            where,
            lines[i],
            draw.rate if draw else np.nan,
            draw,
            languages[i],
            notes[i],
        )
        entries.append(entry)
    if has_draws:
        return entries

    if all(entry.labels is None for entry in entries):
        raise ValueError(f"No row of {table.name} has both a text and a class.")
    # Without draws, only the order tells which rows were reached: those down to the last label.
    while entries and not entries[-1].written:
        entries.pop()
    return _with_rates(entries, chances[: len(entries)], table) if "chance" in headings else entries


def _with_rates(entries: list[Entry], chances: np.ndarray, table: Table) -> list[Entry]:
    """Give the entries their rates, from their chances in a single draw."""
    if not ((chances > 0) & (chances <= 1)).all():
        raise ValueError(
            f"The column 'chance' of {table.name} must hold the numbers between 0 and 1 that "
            "cltq sample wrote. Restore them, or the estimate would be biased."
        )
    # Each row counts once, since a file may have been pasted in twice.
    keys = [(str(entry.row), entry.text) for entry in entries]
    chance_of = dict(zip(keys, chances, strict=True))
    rate_of = dict(zip(chance_of, inclusion(np.array([*chance_of.values()])), strict=True))
    return [replace(entry, rate=rate_of[key]) for entry, key in zip(entries, keys, strict=True)]
