"""Finds the table in one file: its format, its sheet and its header."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from cltq.study.files import _formats
from cltq.support import delimited
from cltq.support.checks import MAX_DOCUMENT_CHARACTERS
from cltq.support.delimited import Row, Rows, find_header, head, plain_name, read_lines
from cltq.support.messages import counted

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"')
_BEYOND_ASCII = re.compile(r"\w{0,8}[^\x00-\x7f]\w{0,8}")
_SIGNATURES = {b"%PDF": "a PDF", b"$FL2": "an SPSS file", b"$FL3": "an SPSS file"}
_SUFFIXES = {".dta": "a Stata file", ".sas7bdat": "a SAS file"}


class File:
    """The rows under one header. While they are read, `record` is a spreadsheet's row number."""

    def __init__(
        self, name: str, rows: Rows, header: Row | None = None, wanted: Sequence[str] = ()
    ):
        self.name = name
        self.notes: list[str] = []
        self._rows = rows
        self._wanted = wanted
        self._header_line, names = header or next(rows())
        self.columns = [column.strip() for column in names]
        if not any(self.columns):
            raise ValueError(f"{self.name} is empty.")
        self._start = self._header_line
        # Survey tools put each question's wording, and then its import code, under the header.
        below = [row for row in head(rows(), 25) if row[0] > self._start][:2]
        for n, (line, cells) in enumerate(below, 1):
            pairs = zip(cells, self.columns, strict=False)
            spaced = any(cell != name == cell.replace(" ", "") for cell, name in pairs)
            asked = "Open-Ended Response" in cells or (not cells[0] and "Response" in cells)
            if cells[0].startswith('{"ImportId"') or asked or spaced:
                self._start, extra = line, n
        if self._start > self._header_line:
            self.notes.append(f"passed over {counted(extra, 'row')} of a survey tool's own.")

    def read(self, columns: Sequence[str]) -> Iterator[Row]:
        """Yield each row that is not empty: its line, and its stripped cells under `columns`."""
        order = [plain_name(name) for name in columns]
        names = [plain_name(name) for name in self.columns]
        known = set(names) - {""}
        needed = known.intersection(self._wanted) or known
        for record, (line, cells) in enumerate(self._rows(), 1):
            cells = [cell.strip() for cell in cells]
            self.record = record if self._header_line else line
            # The second is the end of a table pasted from Markdown.
            if line <= self._start or not any(cells) or cells == ["```"]:
                continue
            # Files that were joined end to end repeat their header, not always in one order.
            repeated = known & {cell.casefold() for cell in cells if len(cell) < 200}
            if len(repeated) > max(len(known) / 2, 1) and needed <= repeated:
                names = [plain_name(cell) for cell in cells]
                continue
            width = len(names)
            if any(cells[width:]):
                raise ValueError(
                    f"{self.name}, line {line}, has {len(cells)} fields under a header of {width}. "
                    "A text that holds the separator must stand in quotation marks."
                )
            if max(map(len, cells)) > MAX_DOCUMENT_CHARACTERS:
                limit = f"{MAX_DOCUMENT_CHARACTERS:,} characters"
                raise ValueError(f"{self.name}, line {line}: a field has over {limit}.")
            cells = cells[:width] + [""] * (width - len(cells))
            if names != order:  # Backwards, so that the first of two equal names counts.
                by_name = dict(zip(reversed(names), reversed(cells), strict=True))
                cells = [by_name.get(name, "") for name in order]
            yield line, cells


def from_frame(frame: pd.DataFrame) -> File:
    """Return a DataFrame's rows."""
    return File("the DataFrame", lambda: _formats.numbered(frame, frame.itertuples(index=False)))


def _from_workbook(path: Path, wanted: Sequence[str], sheet: str | None, lenient: bool) -> File:
    sheets = _formats.sheets(path)
    headers = {title: find_header(head(iter(rows)), wanted) for title, rows in sheets.items()}
    titles = [title for title, (_, header) in headers.items() if header[1]]
    chosen = [title for title in titles if plain_name(title) == plain_name(sheet or "")]
    if not chosen and (sheet is None or lenient or len(titles) == 1):
        chosen = [title for title in titles if headers[title][0][0]] or titles[:1]
    if not titles:
        raise ValueError(f"{path} is empty.")
    if len(chosen) != 1:
        raise ValueError(f"{path} has the sheets {titles}; choose one with --sheet.")
    table = File(f"{path}", partial(iter, sheets[chosen[0]]), headers[chosen[0]][1], wanted)
    if hidden := _formats.hidden_rows(path, chosen[0]):
        table.notes.append(f"{hidden:,} of its rows are hidden, as by a filter, and were read too.")
    return table


def _from_text(path: Path, wanted: Sequence[str], encoding: str) -> File:
    with path.open(encoding=encoding, errors="replace") as file:
        start, suffix = file.read(200).lstrip("\ufeff"), path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or (not suffix and _JSON.match(start)):
        return File(f"{path}", _formats.json_rows(path, encoding, wanted))
    separator, named, header = delimited.find_separator(path, encoding, wanted)
    # Excel's "Unicode Text" is a table with tabs, though its name ends in .txt.
    if suffix in (".txt", ".text", "") and not (named and (separator == "\t" or header[0] == 1)):
        return File(f"{path}", lambda: _formats.numbered(["text"], zip(read_lines(path, encoding))))
    rows = partial(delimited.quoted_rows, path, encoding, separator, header)
    return File(f"{path}", rows, header, wanted)


def from_path(
    path: Path, wanted: Sequence[str], encoding: str | None, sheet: str | None, lenient: bool
) -> File:
    """Open a plain file. If `lenient`, the encoding and the sheet may be meant for another."""
    with path.open("rb") as file:
        start = file.read(4)
    if kind := _SIGNATURES.get(start) or _SUFFIXES.get(path.suffix.lower()):
        raise ValueError(f"{path} is {kind}; save the table as CSV or xlsx.")
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _from_workbook(path, wanted, sheet, lenient)
    if start == b"PAR1":
        return File(f"{path}", partial(_formats.parquet, path))
    given = encoding and delimited.check_encoding(encoding)
    found = given if given and not lenient else delimited.find_encoding(path)
    unicode = found.startswith(("utf", "ascii"))
    table = _from_text(path, wanted, found if unicode else given or found)
    if not (unicode or given):
        words = (_BEYOND_ASCII.search(line) for line in read_lines(path, found))
        word = next((match[0] for match in words if match), "")
        table.notes.append(
            f"it is not in Unicode, and was read as {found}, which gives {word!r}. If that is "
            "garbled, name the encoding with --encoding."
        )
    return table
