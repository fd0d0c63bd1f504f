"""The documents to estimate, with each one's groups, period and weight, read from a table."""

from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from sys import intern
from zlib import crc32

import numpy as np
import pandas as pd

from cltq.study.files._dates import parse_dates
from cltq.study.files._labels import plain_label, unwrapped
from cltq.study.files._mail import own_words
from cltq.study.files._numbers import read_numbers
from cltq.study.files._patterns import FILE, date_in
from cltq.study.files._table import Table
from cltq.support.checks import check_choice
from cltq.support.delimited import plain_name
from cltq.support.messages import Note
from cltq.support.spool import Spool, has_content

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
NO_GROUP = "(none)"
NO_DATE = "(no date)"
_MAX_GROUPS = 5_000
_CELL_CHARACTERS = 200  # So much is read of a cell that is no text.
_PLACEHOLDER = "a placeholder, such as 'N/A' or '[deleted]', for a text"


@dataclass(frozen=True)
class Columns:
    """The columns that a study names, and how to read its dates."""

    text: str | None = None
    label: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)
    weight: str | None = None
    date: str | None = None
    per: str | None = None
    date_format: str | None = None
    language_column: str | None = None

    def __post_init__(self) -> None:
        if self.date is None and (self.per or self.date_format):
            raise ValueError("--per and --date-format need --date, the column of dates.")
        check_choice(self.per or "month", PERIODS, "--per")
        for flag, name in self.by_flag():
            if name == "":
                raise ValueError(f"{flag} needs a column's name, and is empty.")
        if len(set(map(plain_name, self.by))) < len(self.by):
            raise ValueError("--by names one column twice.")

    def by_flag(self) -> list[tuple[str, str | None]]:
        """Return each flag that names a column of the data, other than its text, with the name."""
        return [
            *(("--by", name) for name in self.by),
            *(("--predictions", name) for name in self.predictions),
            ("--date", self.date),
            ("--weight", self.weight),
            ("--language-column", self.language_column),
        ]


@dataclass(frozen=True)
class Documents:
    """The rows of the data that count. Every method, predictions included, gets these same ones."""

    table: Table
    texts: Spool
    rows: np.ndarray  # Each document's line in the table,
    records: np.ndarray  # and the row in which a spreadsheet shows it.
    predictions: dict[str, list[str]]
    checksums: dict[str, np.ndarray]  # Of the other columns' cells, to tell equal texts apart.
    notes: list[str]
    by: dict[str, np.ndarray] = field(default_factory=dict)
    periods: np.ndarray | None = None
    weights: np.ndarray | None = None
    languages: np.ndarray | None = None

    @property
    def size(self) -> int:
        """The number of documents."""
        return len(self.texts)


def read_documents(
    table: Table,
    text: int | None,
    columns: Columns,
    language: str | None,
    several: bool,
    with_checksums: bool,
) -> Documents:
    """Read the data in one pass, and leave out the rows whose text is empty or a placeholder."""
    documents, values = _read_cells(table, text, columns, several, with_checksums)
    if not documents.size:
        raise ValueError(" ".join([f"{table.name} holds no documents.", *documents.notes]))
    by = {name: _check_groups(_one_spelling(values[name]), "--by") for name in columns.by}
    periods = None
    if columns.date:
        dates = values[columns.date]
        if columns.date == FILE and not columns.date_format:
            dates = list(map(cache(date_in), dates))
        days = parse_dates(dates, language, columns.date_format)
        if undated := days.isna().sum():
            note = Note(f"No date can be read in {undated:,} of the rows; see {NO_DATE}.")
            documents.notes.append(note)
        periods = _check_groups(_periods(days, columns.per or "month"), "--per")
    languages = np.full(documents.size, language) if language else None
    if columns.language_column:
        languages = _one_spelling(values[columns.language_column])
    weights = (
        _weights(documents, values[columns.weight], columns.weight) if columns.weight else None
    )
    return replace(documents, by=by, periods=periods, weights=weights, languages=languages)


def _read_cells(
    table: Table, text: int | None, columns: Columns, several: bool, with_checksums: bool
) -> tuple[Documents, dict[str, list[str]]]:
    """Return the documents, as yet without groups, and the cells of the columns that are named."""
    asked = [(flag, name) for flag, name in columns.by_flag() if name]
    adds_file = any(name == FILE for _, name in asked) and not table.has(FILE)
    positions = {
        name: table.find(flag, name) for flag, name in asked if not (adds_file and name == FILE)
    }
    values: dict[str, list[str]] = {name: [] for name in positions}
    checksums = {
        position: array("I")
        for position, name in enumerate(table.columns)
        if with_checksums and position != text and name and "Unnamed" not in name
    }
    rows, records = array("q"), array("q")
    left_out = Counter[str]()
    n_quoting = 0

    def texts() -> Iterator[str]:
        nonlocal n_quoting
        for row, cells, is_new in table.new_rows():
            if not is_new:
                left_out["the same cells as a row of an earlier file"] += 1
                continue
            whole = "" if text is None else cells[text]
            own = own_words(whole)
            if text is not None and not has_content(own):
                left_out[_PLACEHOLDER if whole else "no text"] += 1
                continue
            n_quoting += own is not whole
            rows.append(row)
            records.append(table.record)
            for name, position in positions.items():
                cell = cells[position]
                if name in columns.predictions:
                    cell = unwrapped(cell, several)
                values[name].append(intern(cell[:_CELL_CHARACTERS]))
            for position, column in checksums.items():
                column.append(_checksum(cells[position][:_CELL_CHARACTERS]))
            yield own

    spool = Spool(texts())
    named = {plain_name(table.columns[i]): np.array(checksums[i], np.uint64) for i in checksums}
    if adds_file:
        values[FILE] = table.files_of(np.array(rows))
        named[FILE] = np.array(list(map(_checksum, values[FILE])), np.uint64)
    notes = list(table.notes)
    if n_quoting:
        notes.append(Note(f"Quoted mail was left out of {n_quoting:,} of the texts."))
    notes += [table.left_out(count, reason) for reason, count in left_out.items()]
    predictions = {name: values[name] for name in columns.predictions}
    documents = Documents(
        table, spool, np.array(rows), np.array(records), predictions, named, notes
    )
    return documents, values


def _check_groups(groups: np.ndarray, flag: str) -> np.ndarray:
    if (n_groups := len(set(groups))) > _MAX_GROUPS:
        raise ValueError(f"{flag} makes {n_groups:,} groups; the limit is {_MAX_GROUPS:,}.")
    return groups


def _weights(documents: Documents, cells: list[str], name: str) -> np.ndarray:
    """Read the survey weights. Refuses one that is missing or negative, and a row of totals."""
    table = documents.table
    weights = read_numbers(cells, name)
    is_wrong = ~np.isfinite(weights) | (weights < 0)
    if is_wrong.any():
        first = is_wrong.argmax()
        value = cells[first]
        fault = "negative" if weights[first] < 0 else "not a number" if value else "missing"
        raise ValueError(
            f"{table.where(documents.rows[first])}: the weight {value[:30]!r} is {fault}. Each "
            f"row needs a number of 0 or more under --weight, and {is_wrong.sum():,} lack one."
        )
    if not weights.any():
        raise ValueError(f"Every weight in {table.name} is 0.")
    heaviest = weights.argmax()
    is_half_of_all = abs(weights[heaviest] / weights.sum() - 0.5) < 0.001
    if len(weights) > 5 and is_half_of_all:
        raise ValueError(
            f"{table.where(documents.rows[heaviest])}: the weight is the sum of all others, so "
            f"{documents.texts[heaviest][:30]!r} seems to be a total. Remove it."
        )
    return weights


@lru_cache(maxsize=10_000)  # Most columns repeat a few values.
def _checksum(cell: str) -> int:
    return crc32(plain_label(cell, exact=False).encode(errors="ignore"))


def _one_spelling(values: list[str]) -> np.ndarray:
    """Merge names that differ only in case or spaces, under their commonest spelling."""
    usual, spelling = {"": NO_GROUP}, {}
    for value, _ in Counter(values).most_common():
        spelling[value] = usual.setdefault(plain_name(value), " ".join(value.split()))
    return np.array(list(map(spelling.get, values)), object)


def _periods(days: pd.Series, per: str) -> np.ndarray:
    coarsest = max(days.attrs["precisions"] | {"day"}, key=list(PERIODS).index)
    if list(PERIODS).index(coarsest) > list(PERIODS).index(per):
        raise ValueError(f"Some dates name only the {coarsest}; give --per {coarsest} or longer.")
    codes, unique = pd.factorize(days)
    names = unique.strftime("%G-W%V") if per == "week" else unique.to_period(PERIODS[per])
    return np.array([*map(str, names), NO_DATE], object)[codes]
