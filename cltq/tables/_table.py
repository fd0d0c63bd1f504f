"""Finds the table in a file: its format, its separator and its header."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median_high
from typing import TypeAlias

import pandas as pd

from cltq.support.checks import MAX_DOCUMENT_CHARACTERS
from cltq.support.decoding import find_encoding
from cltq.tables import _formats
from cltq.tables._formats import NO_SEPARATOR, Row, Rows, as_text, head

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
_NOT_TABLES = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel file",
    b"%PDF": "a PDF",
    b"\x1f\x8b\x08": "compressed",
}


def plain_name(name: str) -> str:
    """Return a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u200b", "").casefold().split())


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _header(rows: list[Row], wanted: Sequence[str]) -> tuple[tuple[bool, int, int], Row]:
    """Return how convincing the header is, and the header. Titles above it are passed over."""
    if not rows:
        return (False, 0, 0), (0, [])
    named = [row for row in rows[:20] if set(map(plain_name, row[1])) & set(wanted)]
    usual = median_high(map(_filled, rows))
    full = (row for row in rows if _filled(row) + (not row[1][0].strip()) >= usual)
    header = max(named, key=lambda row: min(_filled(row), 2)) if named else next(full)
    fitting = sum(len(cells) == len(header[1]) for _, cells in rows) if len(header[1]) > 1 else 0
    return (bool(named), fitting, len(header[1])), header


class Table:
    """The rows under a header, from a file or a DataFrame. A file is read anew on each pass."""

    def __init__(
        self,
        source: Source,
        text: str | None = None,
        language: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ):
        self._wanted = [plain_name(name) for name in (text, "text") if name]
        self._rows: Rows
        if isinstance(source, pd.DataFrame):
            self.name, header = "the DataFrame", (0, [str(name) for name in source.columns])
            self._rows = lambda: (
                (number, [as_text(cell) for cell in cells])
                for number, cells in enumerate(source.itertuples(index=False), 1)
            )
        elif isinstance(source, str | os.PathLike):
            self.name = os.fspath(source)
            self._rows, header = self._open(Path(source), language, encoding, sheet)
        else:
            raise ValueError(f"A table is a DataFrame or a path, not {type(source).__name__}.")
        self._header_line, self.columns = header[0], [name.strip() for name in header[1]]
        self.short_name = os.path.basename(self.name)  # For reports, which get passed on.
        if not any(self.columns):
            raise ValueError(f"{self.name} is empty.")

    def _open(
        self, path: Path, language: str | None, encoding: str | None, sheet: str | None
    ) -> tuple[Rows, Row]:
        if not path.is_file():
            raise ValueError(f"There is no file {path}.")
        with path.open("rb") as file:
            start = file.read(4)
        for mark, kind in _NOT_TABLES.items():
            if start.startswith(mark):
                raise ValueError(f"{path} is {kind}; save the table as CSV or xlsx.")
        if start == b"PK\x03\x04":
            return self._open_workbook(path, sheet)
        encoding = encoding or find_encoding(path, language)
        if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
            rows = _formats.json_lines(path, encoding, plain_name)
            return rows, next(rows())
        headers = {
            separator: _header(
                head(_formats.delimited(path, encoding, separator, strict=False)), self._wanted
            )
            for separator in (NO_SEPARATOR, "\t", ";", ",", "|")
        }
        separator = max(headers, key=lambda s: headers[s][0])
        (named, _, _), header = headers[separator]
        # Excel's "Unicode Text" is a table with tabs, though its name ends in .txt.
        is_table = named and (separator == "\t" or header[0] == 1)
        if path.suffix.lower() in (".txt", ".text", "") and not is_table:
            return partial(_formats.one_a_line, path, encoding), (0, ["text"])
        return _formats.settle_quoting(path, encoding, separator, header), header

    def _open_workbook(self, path: Path, sheet: str | None) -> tuple[Rows, Row]:
        sheets = _formats.sheets(path)
        headers = {title: _header(head(rows()), self._wanted) for title, rows in sheets.items()}
        titles = [title for title, (_, header) in headers.items() if header[1]]
        chosen = [title for title in titles if plain_name(title) == plain_name(sheet or "")]
        if not chosen and (sheet is None or len(titles) == 1):
            chosen = [title for title in titles if headers[title][0][0]] or titles[:1]
        if not titles:
            raise ValueError(f"{path} is empty.")
        if len(chosen) != 1:
            raise ValueError(f"{path} has the sheets {titles}; choose one with --sheet.")
        return sheets[chosen[0]], headers[chosen[0]][1]

    def find(self, flag: str, *names: str | None) -> int:
        """Return the position of the first of these columns that is there."""
        wanted = list(dict.fromkeys(filter(None, names)))
        for name in wanted:
            found = [
                i for i, column in enumerate(self.columns) if plain_name(column) == plain_name(name)
            ]
            if len(found) > 1:
                raise ValueError(
                    f"{self.name} has {len(found)} columns named {name!r}; rename one."
                )
            if found:
                return found[0]
        listed = ", ".join(f"{column:.30}" for column in self.columns[:20] if column)
        raise ValueError(
            f"{self.name} has no column {wanted[0]!r}. Its columns are: {listed}. "
            f"Name one with {flag}."
        )

    def __iter__(self) -> Iterator[Row]:
        """Yield each row that is not empty, as its line number and its stripped cells."""
        width = len(self.columns)
        for line, cells in self._rows():
            cells = [cell.strip() for cell in cells]
            # Files that were joined end to end repeat their header.
            if line <= self._header_line or not any(cells) or (width > 1 and cells == self.columns):
                continue
            if cells == ["```"]:  # The end of a table pasted from Markdown.
                continue
            if any(cells[width:]):
                raise ValueError(
                    f"{self.name}, line {line}, has {len(cells)} fields under a header of {width}. "
                    "A text that holds the separator must stand in quotation marks."
                )
            if max(map(len, cells)) > MAX_DOCUMENT_CHARACTERS:
                raise ValueError(
                    f"{self.name}, line {line}: a field has over "
                    f"{MAX_DOCUMENT_CHARACTERS:,} characters."
                )
            yield line, cells[:width] + [""] * (width - len(cells))


def read_table(
    path: str | os.PathLike[str],
    *,
    text: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, xlsx, JSON Lines or one document a line. Every cell stays a string.

    Parameters
    ----------
    path : path
    text : str, optional
        The name of the text column, if not ``text``. It helps to find the header under a title.
    language : str, optional
        The language of the text, which tells the code page of a file that is not in Unicode.
    encoding, sheet : str, optional
        Needed only where the file leaves them in doubt.
    """
    table = Table(path, text, language, encoding, sheet)
    return pd.DataFrame([cells for _, cells in table], columns=table.columns, dtype=str)
