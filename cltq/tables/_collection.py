"""The documents to estimate, with each one's groups, period and weight, read from a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from sys import intern

import numpy as np
import pandas as pd

from cltq.inference import crossed
from cltq.support.checks import check_choice
from cltq.support.delimited import plain_name
from cltq.tables._dates import parse_dates
from cltq.tables._labels import as_number, left_out_note
from cltq.tables._table import Table

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
NO_GROUP, NO_DATE = "(none)", "(no date)"
_MAX_GROUPS = 5_000


class Collection:
    """Checks a table in one pass, and keeps everything of it but the texts.

    Attributes
    ----------
    rows : ndarray
        Each document's number in the table.
    by, predictions : dict
        From a column's name to its values.
    periods, weights, languages : ndarray or None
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
    ):
        if date is None and (per or date_format):
            raise ValueError("--per and --date-format need --date, the column of dates.")
        per = check_choice(per or "month", PERIODS, "--per")
        self.table, self._text = table, text
        named = {"--by": by, "--predictions": predictions, "--date": [date], "--weight": [weight]}
        named["--language-column"] = [language_column]
        columns = {n: table.find(flag, n) for flag, names in named.items() for n in names if n}
        if len({columns[name] for name in by}) < len(by):
            raise ValueError("--by names one column twice.")
        values: dict[str | None, list[str]] = {name: [] for name in columns}
        rows, blank = [], 0
        for row, cells in table:
            if text is not None and not cells[text]:
                blank += 1
                continue
            rows.append(row)
            for name, column in columns.items():
                values[name].append(intern(cells[column][:200]))
        if not rows:
            raise ValueError(f"{table.name} holds no documents.")
        self.rows, self.size = np.array(rows), len(rows)
        self.notes = table.notes + ([left_out_note(table, blank, "no text")] if blank else [])
        self.by = {name: _one_spelling(values[name]) for name in by}
        self.predictions = {name: values[name] for name in predictions}
        self.languages = _one_spelling(values[language_column]) if language_column else None
        self.weights = self._weights(values[weight]) if weight else None
        self.periods = None
        if date:
            days = parse_dates(values[date], language, date_format)
            if undated := int(days.isna().sum()):
                self.notes.append(f"No date can be read in {undated:,} of the rows; see {NO_DATE}.")
            self.periods = _periods(days, per)
        for flag, groups in [*(("--by", g) for g in self.by.values()), ("--per", self.periods)]:
            if groups is not None and (n := len(set(groups))) > _MAX_GROUPS:
                raise ValueError(f"{flag} makes {n:,} groups; the limit is {_MAX_GROUPS:,}.")

    def _weights(self, values: list[str]) -> np.ndarray:
        weights = np.array([as_number(value) for value in values])
        if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
            value = values[first := int(wrong.argmax())]
            fault = "negative" if weights[first] < 0 else "not a number" if value else "missing"
            raise ValueError(
                f"{self.table.where(self.rows[first])}: the weight {value[:30]!r} is {fault}. Each "
                f"row needs a number of 0 or more under --weight, and {wrong.sum():,} lack one."
            )
        if not weights.any():
            raise ValueError(f"Every weight in {self.table.name} is 0.")
        return weights

    def cells(self) -> np.ndarray:
        """Return a number for each document's combination of groups, period and language."""
        columns = [*self.by.values(), self.periods, self.languages, np.zeros(self.size)]
        return crossed([pd.factorize(column)[0] for column in columns if column is not None])

    def texts(self, at_most: int | None = None) -> Iterator[str]:
        """Yield the documents, or an evenly spread part of them."""
        if self._text is None:
            return iter([""] * self.size)
        texts = (cells[self._text] for _, cells in self.table if cells[self._text])
        return islice(texts, 0, None, -(-self.size // (at_most or self.size)))

    def at(self, positions: Sequence[int] | np.ndarray) -> list[str]:
        """Return the documents at some positions."""
        found = dict.fromkeys(np.asarray(positions).tolist(), "")
        found.update((i, text) for i, text in enumerate(self.texts()) if i in found)
        return [found[i] for i in positions]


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
    names = (
        unique.strftime("%G-W%V") if per == "week" else unique.to_period(PERIODS[per]).astype(str)
    )
    return np.array([*names, NO_DATE], object)[codes]
