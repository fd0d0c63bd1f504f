"""The documents to estimate, with each one's group and period, read from a table."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from sys import intern

import numpy as np
import pandas as pd

from cltq.support.checks import check_choice
from cltq.tables._dates import parse_dates
from cltq.tables._labels import left_out_note
from cltq.tables._table import Table, plain_name

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
NO_GROUP, NO_DATE = "(none)", "(no date)"
_MAX_GROUPS = 5_000


class Collection:
    """Checks a table in one pass, and keeps everything of it but the texts."""

    def __init__(
        self,
        table: Table,
        text: str | None,
        by: str | None,
        date: str | None,
        per: str | None,
        language: str,
        date_format: str | None,
    ):
        if date is None and (per or date_format):
            raise ValueError("--per and --date-format need --date, the column of dates.")
        per = check_choice(per or "month", PERIODS, "--per")
        self._table, self._text = table, table.find("--text", text, "text")
        columns = {
            flag: table.find(flag, name) for flag, name in [("--by", by), ("--date", date)] if name
        }
        values: dict[str, list[str]] = {flag: [] for flag in columns}
        self.size, blank = 0, 0
        for _, cells in table:
            if not cells[self._text]:
                blank += 1
                continue
            self.size += 1
            for flag, column in columns.items():
                values[flag].append(intern(cells[column][:200]))
        if not self.size:
            raise ValueError(f"{table.name} holds no documents.")
        self.notes = [left_out_note(table, blank, "no text")] if blank else []
        self.groups = _one_spelling(values["--by"]) if by else None
        self.periods = None
        if date:
            days = parse_dates(values["--date"], language, date_format)
            if undated := int(days.isna().sum()):
                self.notes.append(f"No date can be read in {undated:,} of the rows; see {NO_DATE}.")
            self.periods = _periods(days, per)
        for flag, groups in [("--by", self.groups), ("--per", self.periods)]:
            if groups is not None and (n := len(set(groups))) > _MAX_GROUPS:
                raise ValueError(f"{flag} makes {n:,} groups; the limit is {_MAX_GROUPS:,}.")

    def texts(self, at_most: int | None = None) -> Iterator[str]:
        """Yield the documents, or an evenly spread part of them."""
        texts = (cells[self._text] for _, cells in self._table if cells[self._text])
        return islice(texts, 0, None, -(-self.size // (at_most or self.size)))


def _one_spelling(values: list[str]) -> np.ndarray:
    """Merge names that differ only in case or spaces, under their commonest spelling."""
    usual, spelling = {"": NO_GROUP}, {}
    for value, _ in Counter(values).most_common():
        spelling[value] = usual.setdefault(plain_name(value), " ".join(value.split()))
    return np.array([spelling[value] for value in values], object)


def _periods(days: pd.Series, per: str) -> np.ndarray:
    codes, unique = pd.factorize(days)
    names = (
        unique.strftime("%G-W%V") if per == "week" else unique.to_period(PERIODS[per]).astype(str)
    )
    return np.array([*names, NO_DATE], object)[codes]
