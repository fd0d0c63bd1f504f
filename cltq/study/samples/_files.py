"""The rows of sample files, and the permanent random numbers that they were drawn by.

A document is in the sample if its number is below its rate. So on a later export, the unchecked
documents below the rate are just those that are still uncovered. Stored files depend on the hashes
here, which can therefore never change.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import comb
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import pandas as pd

from cltq.inference import inclusion
from cltq.study.files import (
    MISSING,
    NONE,
    UNSURE,
    Documents,
    LabelColumns,
    Table,
    own_words,
    plain_label,
    read_numbers,
    restore,
)
from cltq.support.spool import text_keys
from cltq.support.tone import negative, theme_of

OWN_COLUMNS = ("row", "text", "label", "chance", "notes", "draw")
UNSURE_WORDS = {UNSURE, "unsur", "not sure", "don't know", "dont know", "unclear", "skip"}
_UNLIKELY_GAP = 0.001  # The chance that a class in use stays unseen for so many rows.
# Rows that differ in one of these are not one checker's answer for one document.
_CHECKERS = ("id", "coder", "annotator", "checker", "rater", "user", "draw")
_DRAW = re.compile(r"d-?\d+:")


class Draw(NamedTuple):
    """How one row came into a sample. It is written in the column ``draw``."""

    seed: int | None  # None if it was not drawn by a permanent number, which is written as -1.
    rate: float  # Its chance of being in the sample.
    number: float
    fingerprint: int  # Tells it from other rows with the same text.
    columns: str  # The codes of the columns in the fingerprint,
    classes: str = ""  # and of the classes that the checker was asked about.
    replaces: str = ""  # The `file_code` of each file whose labels the sheet has taken over.
    is_kept: bool = False  # Whether this row came with such a label.

    def __str__(self) -> str:
        seed = -1 if self.seed is None else self.seed
        numbers = f"{self.rate:.9g}:{self.number:.9g}:{self.fingerprint:x}"
        kept = ":kept" * self.is_kept
        return f"d{seed}:{numbers}:{self.columns}:{self.classes}{self.replaces}{kept}"

    @classmethod
    def parse(cls, cell: str, where: str) -> Self:
        """Undo `str`."""
        with suppress(ValueError):
            written_seed, rate, number, fingerprint, columns, *more = cell[1:].split(":")
            seed = None if int(written_seed) < 0 else int(written_seed)
            if 0 < float(rate) <= 1:
                classes = more[0] if more else ""
                replaces = "".join(re.findall(":r[0-9a-f]{8}", cell))
                numbers = float(rate), float(number), int(fingerprint, 16)
                return cls(seed, *numbers, columns, classes, replaces, "kept" in more)
        raise ValueError(f"{where}: restore the cell under 'draw'; it says how the row was drawn.")


def _scrambled(x: np.ndarray) -> np.ndarray:
    """Return a hash of each 64-bit number, by the constants of Vigna's SplitMix64."""
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        x = (x ^ (x >> shift)) * factor
    return x


def code_of(name: str) -> str:
    """Return four hexadecimal digits for the name of a column or a class."""
    return f"{crc32(name.encode()) >> 16:04x}"


def column_codes(documents: Documents) -> dict[str, str]:
    """Return each column's name, under its code."""
    return {code_of(name): name for name in documents.checksums}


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
    doubted: list[str] = field(default_factory=list)  # The classes that have a question mark.
    asked: set[str] | None = None  # The codes of the classes that it answers for, or all.
    written: str = ""  # The label as it was written.
    trailing: bool = False  # Whether it stands below its file's last label.
    where: str = ""
    row: float = np.nan  # Its line in the export that it was drawn from.
    rate: float = np.nan  # Its chance of being in the sample, where a file without draws has it.
    draw: Draw | None = None
    headings: frozenset[str] = frozenset()  # Its file's columns that may name its groups.
    language: str = ""
    notes: str = ""


def file_code(entries: list[Entry]) -> str:
    """Return a code for a file's rows, in any order. It changes with any label or note."""
    # As they were read too, since a sheet has only the classes into which labels were merged.
    themes = [sorted(set(map(theme_of, entry.labels or ()))) for entry in entries]
    rows = sorted(
        f"{entry.text}{entry.written}{own}{entry.notes}{entry.draw}"
        for entry, own in zip(entries, themes, strict=True)
    )
    return f":r{crc32(''.join(rows).encode(errors='replace')):08x}"


def read_entries(table: Table, text: int, columns: LabelColumns, names: set[str]) -> list[Entry]:
    """Read one file. `names` are the classes that are known so far."""
    rows = [(table.record, cells) for _, cells in table if cells[text]]

    def column(name: str) -> list[str]:
        if not table.has(name):
            return [""] * len(rows)
        position = table.find(name, name)
        return [cells[position] for _, cells in rows]

    lines = read_numbers(column("row"), "row")
    draws, languages, notes = map(column, ["draw", "language", "notes"])
    has_draws = any(map(_DRAW.match, draws))  # A user's own column may have that name.
    label_headings = set(map(plain_label, columns.columns))
    headings = {plain_label(name.removesuffix(" (group)")) for name in table.columns}
    headings = headings - label_headings if table.has("row") else set()
    last_label = max((i for i, (_, cells) in enumerate(rows) if columns.written(cells)), default=-1)
    entries = []
    for i, (record, cells) in enumerate(rows):
        where = f"{table.short_name} row {record}"
        written = columns.written(cells)
        labels = columns.read(cells, names)
        strangers = set(labels or ()) - names
        doubted = sorted(label for label in strangers if label.endswith("?"))
        # A blank is unchecked, and so "none" has to be written out.
        is_blank = written.casefold() in MISSING - names
        is_unsure = any(re.split("[?,:(]", label)[0].strip() in UNSURE_WORDS for label in strangers)
        if labels is None or is_blank or is_unsure or (doubted and not columns.several):
            labels = None
        else:
            labels = [label for label in labels if label not in doubted]
        entry = Entry(
            own_words(restore(cells[text])),
            labels=labels,
            doubted=[columns.rule(label[:-1]) for label in doubted],
            written=written,
            trailing=i > last_label,
            where=where,
            row=lines[i],
            draw=Draw.parse(draws[i], where) if has_draws and draws[i] else None,
            headings=frozenset(headings),
            language=languages[i],
            notes=notes[i],
        )
        entries.append(entry)
    if not has_draws and all(entry.labels is None for entry in entries):
        raise ValueError(f"No row of {table.name} has both a text and a class.")
    if table.has("chance") and not has_draws:
        entries = _with_rates(entries, read_numbers(column("chance"), "chance"), table)
    if columns.ticks and not table.has(NONE):
        _check_reached(entries, table.name)
    elif columns.several and not columns.ticks:
        checkers = zip(*map(column, _CHECKERS), strict=True)
        entries = _joined(entries, list(checkers))

    return _with_asked(entries, set(map(columns.rule, label_headings)), columns)


def _check_reached(entries: list[Entry], name: str) -> None:
    """Refuse a run of rows without a tick at the end, if it is too long to be chance."""
    is_unticked = [entry.labels == [] for entry in entries if entry.labels is not None]
    run = len(list(takewhile(bool, reversed(is_unticked))))
    if comb(sum(is_unticked), run) / comb(len(is_unticked), run) < _UNLIKELY_GAP:
        raise ValueError(
            f"The last {run:,} rows of {name} have no tick. If nobody reached them, clear their "
            f"cells. If they were checked, add a column '{NONE}' and tick it in each row that has "
            "no class."
        )


def _joined(entries: list[Entry], checkers: list[tuple[str, ...]]) -> list[Entry]:
    """Where no row has two classes, make one entry of a checker's rows for a document's classes."""
    if any(len(set(map(theme_of, entry.labels or ()))) > 1 for entry in entries):
        return entries
    joined: dict[Any, Entry] = {}
    copies = Counter[Any]()
    texts = text_keys(entry.text for entry in entries)
    for number, entry in enumerate(entries):
        document = texts[number], str(entry.row), checkers[number]
        # A class that comes again is that of another document with the same text.
        copies[document, entry.written] += 1
        key = (document, copies[document, entry.written]) if entry.labels else number
        first = joined.setdefault(key, entry)
        if first is not entry:
            labels = [*(first.labels or ()), *(entry.labels or ())]
            joined[key] = replace(first, labels=labels, written=f"{first.written};{entry.written}")
    return list(joined.values())


def _with_asked(entries: list[Entry], headings: set[str], columns: LabelColumns) -> list[Entry]:
    """Give each entry the classes that its draw lists, and those that its file names anywhere.

    A class that was brought in part-way counts only from its first use on.
    """
    starts = dict.fromkeys(headings, 0)
    answered = sum(entry.labels is not None for entry in entries)
    for name in {label for entry in entries for label in entry.labels or ()}:
        uses = [i for i, entry in enumerate(entries) if name in (entry.labels or ())]
        share = len(uses) / max(answered - uses[0], len(uses))
        starts[name] = uses[0] if (1 - share) ** uses[0] < _UNLIKELY_GAP else 0
    unanswered = set()
    if columns.has_tone:
        starts = {negative(name): start for name, start in starts.items()} | starts
    elif columns.ticks:  # Plain ticks say nothing of tone, even if the sheet asked for it.
        unanswered = {code_of(negative(name)) for name in starts} - set(map(code_of, starts))
    with_asked = []
    for i, entry in enumerate(entries):
        listed = re.findall("....", entry.draw.classes if entry.draw else "")
        named = {code_of(name) for name, start in starts.items() if i >= start or not listed}
        asked = named.union(listed) - unanswered
        with_asked.append(replace(entry, asked=asked if listed or columns.several else None))
    return with_asked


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
