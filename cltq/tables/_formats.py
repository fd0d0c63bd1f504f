"""Each file format as numbered rows of strings, which can be read again and again."""

import csv
import datetime
import json
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from cltq.support.checks import MAX_DOCUMENT_CHARACTERS
from cltq.support.decoding import read_lines

MAX_WORKBOOK_BYTES = 1_000_000_000
Row = tuple[int, list[str]]
Rows = Callable[[], Iterator[Row]]
NO_SEPARATOR = "\x1f"


def as_text(value: Any) -> str:
    """Return a cell as a CSV file would hold it."""
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def delimited(
    path: Path, encoding: str, separator: str, quotes: bool = True, strict: bool = True
) -> Iterator[Row]:
    """Yield the rows of a CSV-like file. Raises csv.Error where the quoting is broken."""
    # The limit is global to Python's csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS + 1))
    reader = csv.reader(
        read_lines(path, encoding),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quotation mark is out of place or never closed"
        if "field limit" in str(error):
            cause = f"a field has over {MAX_DOCUMENT_CHARACTERS:,} characters, or {cause}"
        raise csv.Error(f"{path}, line {line}: {cause}.") from None


def settle_quoting(path: Path, encoding: str, separator: str, header: Row) -> Rows:
    """Return the rows under standard quoting, or with none if only that fits the header."""
    rows = partial(delimited, path, encoding, separator)
    try:
        for _ in rows():
            pass
    except csv.Error as error:
        try:
            body = (cells for line, cells in rows(quotes=False) if line >= header[0] and any(cells))
            if next(body, None) == header[1] and all(len(row) == len(header[1]) for row in body):
                return partial(rows, quotes=False)
        except csv.Error:
            pass
        raise ValueError(str(error)) from None
    return rows


def one_a_line(path: Path, encoding: str) -> Iterator[Row]:
    """Yield a ``text`` header, then each line."""
    yield 0, ["text"]
    yield from ((number, [line]) for number, line in enumerate(read_lines(path, encoding), 1))


def json_lines(path: Path, encoding: str, plain_name: Callable[[str], str]) -> Rows:
    """Return a header of every key in the file, then each object's values."""

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(read_lines(path, encoding), 1):
            try:
                record = json.loads(line, strict=False) if line.strip() else {}
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise ValueError(f"{path}, line {number}: JSON Lines has one {{...}} on each line.")
            yield number, record

    names: dict[str, str] = {}
    for key in dict.fromkeys(key for _, record in objects() for key in record):
        names.setdefault(plain_name(key), key)

    def rows() -> Iterator[Row]:
        yield 0, list(names.values())
        for number, record in objects():
            cells = {plain_name(key): value for key, value in record.items()}
            yield number, [as_text(cells.get(name)) for name in names]

    return rows


def sheets(path: Path) -> dict[str, Rows]:
    """Return the rows of each visible sheet of a workbook."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    def rows(title: str | None) -> Iterator[Any]:
        try:
            with path.open("rb") as file:
                size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
                if size > MAX_WORKBOOK_BYTES:
                    raise OverflowError(f"it unpacks to over {MAX_WORKBOOK_BYTES:,} bytes")
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                if title is None:
                    yield from (s.title for s in book.worksheets if s.sheet_state == "visible")
                    return
                book[title].reset_dimensions()  # Some programs record a wrong size.
                for number, cells in enumerate(book[title].values, 1):
                    yield number, [as_text(unescape(c) if isinstance(c, str) else c) for c in cells]
        except Exception as error:  # A damaged workbook can fail anywhere in zip, XML or openpyxl.
            raise ValueError(f"{path} cannot be read as an xlsx workbook: {error}.") from None

    return {title: partial(rows, title) for title in rows(None)}


def head(rows: Iterator[Row], n: int = 60) -> list[Row]:
    """Return the first rows that are not empty, or as many as can be parsed."""
    found: list[Row] = []
    try:
        found.extend(islice((row for row in rows if any(map(str.strip, row[1]))), n))
    except csv.Error:
        return found
    return found
