"""Finds the table in one file: its format, its sheet and its header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
_LONGEST_NAME = 200
FRAME = "the DataFrame"


@dataclass(frozen=True)
class File:
    """The rows under one header."""

    name: str
    rows: Rows
    columns: list[str]
    wanted: Sequence[str]  # The plain names of the columns that will be asked for.
    header_line: int  # It is 0 in the formats that have no lines, such as a DataFrame.
    header_end: int  # The last line that is not data.
    notes: list[str]

    def read(self, columns: Sequence[str]) -> Iterator[tuple[int, int, list[str]]]:
        """Yield each row's line, its number in a spreadsheet, and its cells under `columns`."""
        order = list(map(plain_name, columns))
        names = list(map(plain_name, self.columns))
        known = set(names) - {""}
        needed = known.intersection(self.wanted) or known
        most_in_data = max(len(known) / 2, 1)
        for record, (line, cells) in enumerate(self.rows(), 1):
            cells = [cell.strip() for cell in cells]
            # The last of these ends a table that was pasted from Markdown.
            if line <= self.header_end or not any(cells) or cells == ["```"]:
                continue
            # Files that were joined end to end repeat their header, not always in one order.
            repeated = known & {cell.casefold() for cell in cells if len(cell) < _LONGEST_NAME}
            if len(repeated) > most_in_data and needed <= repeated:
                names = list(map(plain_name, cells))
                continue
            width = len(names)
            if any(cells[width:]):
                raise ValueError(
                    f"{self.name}, line {line}, has {len(cells)} fields under a header of {width}. "
                    "A text that holds the separator must stand in quotation marks."
                )
            if max(map(len, cells)) > MAX_DOCUMENT_CHARACTERS:
                raise ValueError(
                    f"{self.name}, line {line}: a field has over {MAX_DOCUMENT_CHARACTERS:,} "
                    "characters."
                )
            cells = cells[:width] + [""] * (width - len(cells))
            if names != order:  # Backwards, so that the first of two equal names counts.
                by_name = dict(zip(reversed(names), reversed(cells), strict=True))
                cells = [by_name.get(name, "") for name in order]
            yield line, record if self.header_line else line, cells


def _open(name: str, rows: Rows, header: Row | None = None, wanted: Sequence[str] = ()) -> File:
    """Find where the data begin. The header is the first row, unless it is given."""
    header_line, cells = header or next(rows())
    columns = [cell.strip() for cell in cells]
    if not any(columns):
        raise ValueError(f"{name} is empty.")
    header_end = header_line
    notes = []
    # Survey tools put each question's wording, and then its import code, under the header.
    below = [(line, cells) for line, cells in head(rows(), 25) if line > header_line]
    for n, (line, cells) in enumerate(below[:2], 1):
        if _is_of_survey_tool(cells, columns):
            header_end = line
            notes = [f"passed over {counted(n, 'row')} of a survey tool's own."]
    return File(name, rows, columns, wanted, header_line, header_end, notes)


def _is_of_survey_tool(cells: list[str], columns: list[str]) -> bool:
    pairs = zip(cells, columns, strict=False)
    return (
        cells[0].startswith('{"ImportId"')
        or "Open-Ended Response" in cells
        or (not cells[0] and "Response" in cells)
        or any(cell != name == cell.replace(" ", "") for cell, name in pairs)  # As "Start Date".
    )


def from_frame(frame: pd.DataFrame) -> File:
    """Return a DataFrame's rows."""
    return _open(FRAME, lambda: _formats.numbered(frame, frame.itertuples(index=False)))


def _from_workbook(path: Path, wanted: Sequence[str], sheet: str | None, lenient: bool) -> File:
    """Open the named sheet, or else the one with a wanted column, or else the first."""
    sheets = _formats.sheets(path)
    headers, with_wanted = {}, []
    for title, rows in sheets.items():
        (has_wanted, *_), (line, names) = find_header(head(iter(rows)), wanted)
        if names:
            headers[title] = line, names
        if has_wanted:
            with_wanted.append(title)
    titles = list(headers)
    if not titles:
        raise ValueError(f"{path} is empty.")
    chosen = [title for title in titles if plain_name(title) == plain_name(sheet or "")]
    if not chosen and (sheet is None or lenient or len(titles) == 1):
        chosen = with_wanted or titles[:1]
    if len(chosen) != 1:
        raise ValueError(f"{path} has the sheets {titles}; choose one with --sheet.")
    (title,) = chosen
    file = _open(f"{path}", partial(iter, sheets[title]), headers[title], wanted)
    if hidden := _formats.hidden_rows(path, title):
        file.notes.append(f"{hidden:,} of its rows are hidden, as by a filter, and were read too.")
    return file


def _from_text(path: Path, wanted: Sequence[str], encoding: str) -> File:
    with path.open(encoding=encoding, errors="replace") as file:
        start = file.read(200).lstrip("\ufeff")
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or (not suffix and _JSON.match(start)):
        return _open(f"{path}", _formats.json_rows(path, encoding, wanted))
    separator, has_wanted, header = delimited.find_separator(path, encoding, wanted)
    # Excel's "Unicode Text" is a table with tabs, though its name ends in .txt.
    is_table = has_wanted and (separator == "\t" or header[0] == 1)
    if suffix in (".txt", ".text", "") and not is_table:
        return _open(
            f"{path}", lambda: _formats.numbered(["text"], zip(read_lines(path, encoding)))
        )
    rows = partial(delimited.quoted_rows, path, encoding, separator, header)
    return _open(f"{path}", rows, header, wanted)


def from_path(
    path: Path, wanted: Sequence[str], encoding: str | None, sheet: str | None, lenient: bool
) -> File:
    """Open a plain file. If `lenient`, the encoding and the sheet may be meant for another."""
    with path.open("rb") as stream:
        start = stream.read(4)
    if kind := _SIGNATURES.get(start) or _SUFFIXES.get(path.suffix.lower()):
        raise ValueError(f"{path} is {kind}; save the table as CSV or xlsx.")
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):  # Of xlsx and ods, and of xls.
        return _from_workbook(path, wanted, sheet, lenient)
    if start == b"PAR1":
        return _open(f"{path}", partial(_formats.parquet, path))
    given = encoding and delimited.check_encoding(encoding)
    found = given if given and not lenient else delimited.find_encoding(path)
    if found.startswith(("utf", "ascii")):
        return _from_text(path, wanted, found)
    file = _from_text(path, wanted, given or found)
    if not given:
        matches = map(_BEYOND_ASCII.search, read_lines(path, found))
        word = next((match[0] for match in matches if match), "")
        file.notes.append(
            f"it is not in Unicode, and was read as {found}, which gives {word!r}. If that is "
            "garbled, name the encoding with --encoding."
        )
    return file
