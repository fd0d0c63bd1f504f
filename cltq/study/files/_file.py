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

_JSON = re.compile(r'[\s\ufeff]*((\[\s*)?\{|\[)\s*"')
_HIDDEN_ROW = re.compile(rb'<row [^>]*hidden="(?:1|true)"')  # calamine does not report them.
# Formats that are not read, by how a file begins or by its suffix.
_UNREAD = {
    r"%PDF": "a PDF",
    r"\$FL[23]": "an SPSS file",
    r"\.dta$": "a Stata file",
    r"\.sas7bdat$": "a SAS file",
    r"SQLite|\.(accdb|mdb)$": "a database",
    r"\.(rds|rdata|pkl|pickle|feather|arrow|avro|orc)$": "a program's own data file",
    r"\.numbers$": "an Apple Numbers file",
    r"\{\\rtf|\.(docx?|odt|pages|pptx?|png|jpe?g|eml|msg|mbox)$": "a document and no table",
    r"\.(qdc|qdpx)$": "a REFI-QDA file",
    r"(ï»¿)?\s*<(\?xml|!doctype|html|table)": "XML or a web page",
    r"\(\xb5/\xfd": "packed with Zstandard",
    r"7z\xbc\xaf": "packed with 7-Zip",
    r"Rar!\x1a": "packed with RAR",
    r'\x04"M\x18': "packed with LZ4",
}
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
        longest_name = max(map(len, names))
        most_in_data = max(len(known) / 2, 1)
        for record, (line, cells) in enumerate(self.rows(), 1):
            cells = list(map(str.strip, cells))
            # The last of these ends a table that was pasted from Markdown.
            if line <= self.header_end or not any(cells) or cells == ["```"]:
                continue
            # Files that were joined end to end repeat their header, not always in one order.
            repeated = known & {cell.casefold() for cell in cells if len(cell) <= longest_name}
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
    columns = list(map(str.strip, cells))
    if not any(columns):
        raise ValueError(f"{name} is empty.")
    header_end = header_line
    notes = []
    # Survey tools put each question's wording, and then its import code, under the header.
    below = [(line, cells) for line, cells in head(rows()) if line > header_line]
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
    headers = {title: find_header(head(iter(rows)), wanted) for title, rows in sheets.items()}
    titles = [title for title, (_, (_, names)) in headers.items() if names]
    with_wanted = [title for title, ((has_wanted, *_), _) in headers.items() if has_wanted]
    if not titles:
        raise ValueError(f"{path} is empty.")
    chosen = [title for title in titles if plain_name(title) == plain_name(sheet or "")]
    if not chosen and (sheet is None or lenient or len(titles) == 1):
        chosen = with_wanted or titles[:1]
    if len(chosen) != 1:
        raise ValueError(f"{path} has the sheets {titles}; choose one with --sheet.")
    (title,) = chosen
    file = _open(f"{path}", partial(iter, sheets[title]), headers[title][1], wanted)
    if hidden := len(_HIDDEN_ROW.findall(_formats.workbook_xml(path, "xl/worksheets/"))):
        file.notes.append(f"{hidden:,} of its rows are hidden; those on this sheet were read too.")
    return file


def _from_text(path: Path, wanted: Sequence[str], encoding: str) -> File:
    with path.open(encoding=encoding, errors="replace") as file:
        start = file.read(200)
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
    return _open(f"{path}", delimited.rows_under(path, encoding, separator, header), header, wanted)


def check_format(path: Path) -> bytes:
    """Refuse a format that is not read, by its name. Returns the first four bytes of any other."""
    with path.open("rb") as stream:
        start = stream.read(64).decode("latin-1")
    for pattern, kind in _UNREAD.items():
        if re.match(pattern, start, re.IGNORECASE) or re.match(pattern, path.suffix.lower()):
            remedy = "unpack it first" if "packed" in kind else "export the table as CSV or xlsx"
            raise ValueError(f"{path} is {kind}; {remedy}.")
    return start[:4].encode("latin-1")


def from_path(
    path: Path, wanted: Sequence[str], encoding: str | None, sheet: str | None, lenient: bool
) -> File:
    """Open a plain file. If `lenient`, the encoding and the sheet may be meant for another."""
    start = check_format(path)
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
        file.notes.append(
            f"it is not in Unicode, and was read as {found}. If its words are garbled, name the "
            "encoding with --encoding."
        )
    return file
