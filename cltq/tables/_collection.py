"""The documents to estimate, with each one's groups, period and weight, read from a table."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from sys import intern
from zlib import crc32

import numpy as np
import pandas as pd

from cltq.support.checks import check_choice
from cltq.support.delimited import plain_name
from cltq.support.messages import Note
from cltq.support.spool import Spool
from cltq.tables._dates import parse_dates
from cltq.tables._labels import plain_label, unwrapped
from cltq.tables._numbers import read_numbers
from cltq.tables._table import Table

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
NO_GROUP, NO_DATE = "(none)", "(no date)"
_MAX_GROUPS = 5_000


class Collection:
    """Reads a table in one pass. The texts go to a temporary file, and the rest to arrays.

    `rows` has each document's line in the table, and `records` the row in which a spreadsheet shows
    it. If `identified`, `checksums` has a number for each cell of each other column, by its name.
    """

    def __init__(
        self,
        table: Table,
        text: int | None,
        *,
        by: Sequence[str] = (),
        date: str | None = None,
        per: str | None = None,
        date_format: str | None = None,
        language: str | None = None,
        language_column: str | None = None,
        weight: str | None = None,
        predictions: Sequence[str] = (),
        several: bool = False,
        identified: bool = False,
    ):
        if date is None and (per or date_format):
            raise ValueError("--per and --date-format need --date, the column of dates.")
        per, self.table = check_choice(per or "month", PERIODS, "--per"), table
        named: dict[str, Sequence[str | None]] = {
            "--by": by,
            "--predictions": predictions,
            "--date": [date],
            "--weight": [weight],
            "--language-column": [language_column],
        }
        if "" in (*by, *predictions):
            raise ValueError("--by and --predictions need a column's name, and one is empty.")
        empty = [Note(f"{flag} is empty, and is not used.") for flag in named if "" in named[flag]]
        columns = {n: table.find(flag, n) for flag, names in named.items() for n in names if n}
        if len({columns[name] for name in by}) < len(by):
            raise ValueError("--by names one column twice.")
        values: dict[str | None, list[str]] = {name: [] for name in columns}
        others = {i: name for i, name in enumerate(table.columns) if identified and i != text}
        sums = {i: array("I") for i, name in others.items() if name and "Unnamed" not in name}
        places, self.notes = array("q"), [*table.notes, *empty]

        def texts() -> Iterator[str]:
            blank = 0
            for row, cells in table:
                if text is not None and not cells[text]:
                    blank += 1
                    continue
                places.extend([row, table.record])
                for name, i in columns.items():
                    cell = unwrapped(cells[i], several) if name in predictions else cells[i][:200]
                    values[name].append(intern(cell))
                for i, column in sums.items():
                    column.append(_checksum(cells[i][:200]))
                yield "" if text is None else cells[text]
            self.notes += [table.left_out(blank, "no text")] if blank else []

        self.texts = Spool(texts())
        if not self.texts:
            raise ValueError(f"{table.name} holds no documents.")
        (self.rows, self.records), self.size = np.reshape(places, (-1, 2)).T, len(self.texts)
        self.checksums = {plain_name(others[i]): np.array(sums[i], np.uint64) for i in sums}
        self.by = {name: _one_spelling(values[name]) for name in by}
        self.predictions = {name: values[name] for name in predictions}
        self.languages = _one_spelling(values[language_column]) if language_column else None
        self.weights = self._weights(values[weight], weight) if weight else None
        self.periods = None
        if date:
            days = parse_dates(values[date], language, date_format)
            if undated := int(days.isna().sum()):
                note = f"No date can be read in {undated:,} of the rows; see {NO_DATE}."
                self.notes.append(Note(note))
            self.periods = _periods(days, per)
        for flag, groups in [*(("--by", g) for g in self.by.values()), ("--per", self.periods)]:
            if groups is not None and (n := len(set(groups))) > _MAX_GROUPS:
                raise ValueError(f"{flag} makes {n:,} groups; the limit is {_MAX_GROUPS:,}.")

    def _weights(self, values: list[str], name: str) -> np.ndarray:
        weights = read_numbers(values, name)
        if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
            value = values[first := int(wrong.argmax())]
            fault = "negative" if weights[first] < 0 else "not a number" if value else "missing"
            raise ValueError(
                f"{self.table.where(self.rows[first])}: the weight {value[:30]!r} is {fault}. Each "
                f"row needs a number of 0 or more under --weight, and {wrong.sum():,} lack one."
            )
        if not weights.any():
            raise ValueError(f"Every weight in {self.table.name} is 0.")
        if len(weights) > 5 and abs(2 * weights.max() / weights.sum() - 1) < 0.002:
            raise ValueError(
                f"{self.table.where(self.rows[weights.argmax()])}: the weight is the sum of all "
                f"others, so {self.texts[weights.argmax()][:30]!r} seems to be a total. Remove it."
            )
        return weights


@lru_cache(maxsize=10_000)  # Most columns repeat a few values.
def _checksum(cell: str) -> int:
    return crc32(plain_label(cell).encode(errors="ignore"))


def _one_spelling(values: list[str]) -> np.ndarray:
    """Merge names that differ only in case or spaces, under their commonest spelling."""
    usual, spelling = {"": NO_GROUP}, {}
    for value, _ in Counter(values).most_common():
        spelling[value] = usual.setdefault(plain_name(value), " ".join(value.split()))
    return np.array([spelling[value] for value in values], object)


def _periods(days: pd.Series, per: str) -> np.ndarray:
    coarsest = max(days.attrs["precisions"] | {"day"}, key=list(PERIODS).index)
    if list(PERIODS).index(coarsest) > list(PERIODS).index(per):
        raise ValueError(f"Some dates name only the {coarsest}; give --per {coarsest} or longer.")
    codes, unique = pd.factorize(days)
    names = unique.strftime("%G-W%V") if per == "week" else unique.to_period(PERIODS[per])
    return np.array([*map(str, names), NO_DATE], object)[codes]
