"""Workbooks, JSON, Parquet, DataFrames and plain lines, as numbered rows of strings."""

import datetime
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from defusedxml import ElementTree
from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cltq.support.delimited import MAX_LINE_CHARACTERS, Row, Rows, plain_name, read_lines

MAX_HELD_BYTES = 1_000_000_000  # For formats that are read whole.
_Objects = Callable[[], Iterable[tuple[int, dict[str, Any]]]]
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_SHEET_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_Range = tuple[tuple[int, int], tuple[int, int]]


def as_text(value: Any) -> str:
    """Return a cell as a CSV file would hold it."""
    if isinstance(value, str):
        # Exports cut emoji in half, and half of one cannot be written anywhere.
        return value.replace("\r\n", "\n").encode(errors="ignore").decode()
    if isinstance(value, bytes):
        return as_text(value.decode(errors="replace"))
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | tuple | set | dict | np.ndarray):
        value = value if isinstance(value, dict) else list(value)
        return as_text(json.dumps(value, ensure_ascii=False, default=as_text, skipkeys=True))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def nested(cell: str) -> Any:
    """Return the JSON list or object that a cell holds, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False) if cell.startswith(("[", "{")) else None


def fields(value: Any, path: tuple[Any, ...] = ()) -> dict[tuple[Any, ...], Any]:
    """Return what lies at the end of each path into a nested value."""
    deep = isinstance(value, list) and any(isinstance(part, dict) for part in value)
    if not deep and not isinstance(value, dict):
        return {path: value}
    parts = enumerate(value) if deep else value.items()
    return {p: v for key, part in parts for p, v in fields(part, (*path, key)).items()}


def check_size(path: Path, size: int) -> None:
    """Refuse a file that is too large to read whole."""
    if size > MAX_HELD_BYTES:
        advice = "Save it as CSV, which is streamed."
        raise ValueError(f"{path} unpacks to over {MAX_HELD_BYTES:,} bytes. {advice}")


def numbered(columns: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """Yield the header as row 0, and then the others."""
    yield 0, [str(name) for name in columns]
    yield from ((number, list(map(as_text, cells))) for number, cells in enumerate(rows, 1))


def _by_name(value: Any, kind: Any) -> Any:
    """Return the name for which Hugging Face's datasets store a number; −1 has none."""
    if isinstance(kind, dict) and isinstance(value, list):
        return [_by_name(part, kind.get("feature")) for part in value]
    named = isinstance(kind, dict) and "names" in kind
    return dict(enumerate(kind["names"])).get(value) if named else value


def parquet(path: Path) -> Iterator[Row]:
    """Yield the rows, a batch at a time."""
    try:
        with ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                check_size(path, file.metadata.row_group(group).total_byte_size)
            about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            kinds = about.get("info", {}).get("features", {})
            records = (row for batch in file.iter_batches(1000) for row in batch.to_pylist())
            rows = ([_by_name(v, kinds.get(key)) for key, v in row.items()] for row in records)
            yield from numbered(file.schema_arrow.names, rows)
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None


def _records(value: Any, wanted: Sequence[str]) -> list[Any]:
    """Return the rows of one JSON value, in any of the layouts that pandas writes."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [None]
    if {"columns", "data"} <= value.keys():
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    parts, named = value.values(), not set(map(plain_name, value)).isdisjoint(wanted)
    if len(value) == 1 and not named and isinstance(inner := next(iter(parts)), dict):
        lists = [part for part in inner.values() if isinstance(part, list)]
        if lists:  # An envelope around a feed.
            return max(lists, key=len)
    if all(isinstance(part, dict) for part in parts):
        inside = any(plain_name(key) in wanted for part in parts for key in part)
        by_row = not named and (all(map(str.isdigit, value)) or inside)
        return list(parts) if by_row else pd.DataFrame(value, dtype=object).to_dict("records")
    if named and all(isinstance(part, list) for part in parts):
        return pd.DataFrame(value, dtype=object).to_dict("records")
    lists = [part for part in parts if isinstance(part, list) and part]
    return [value] if named or len(lists) != 1 else lists[0]


def _json_lines(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        record = nested(line.strip() or "{}")
        if not isinstance(record, dict):
            raise ValueError(f"{path}, line {number}: JSON Lines has one {{...}} on each line.")
        yield number, record


def _json_objects(path: Path, encoding: str, wanted: Sequence[str]) -> _Objects:
    with path.open(encoding=encoding, errors="replace") as file:
        first, more = file.readline(MAX_LINE_CHARACTERS).strip("\ufeff \n"), file.read(4096).strip()
    if more and first[:1] + first[-1:] in ("{}", ""):
        return lambda: _json_lines(path, encoding)
    check_size(path, path.stat().st_size)
    try:
        value = json.loads(path.read_text(encoding).lstrip("\ufeff") or "[]", strict=False)
        records = [{"text": r} if isinstance(r, str) else r for r in _records(value, wanted)]
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}.") from None
    if not all(isinstance(record, dict) for record in records):
        raise ValueError(f'{path} should hold a list of objects, such as [{{"text": "…"}}].')
    return lambda: enumerate(records, 1)


def json_rows(path: Path, encoding: str, wanted: Sequence[str]) -> Rows:
    """Return a header of every key in the file, then each object's values."""
    objects = _json_objects(path, encoding, wanted)
    names: dict[str, str] = {}
    for key in dict.fromkeys(str(key) for _, record in objects() for key in record):
        names.setdefault(plain_name(key), key)

    def rows() -> Iterator[Row]:
        yield 0, list(names.values())
        for number, record in objects():
            cells = {plain_name(str(key)): value for key, value in record.items()}
            yield number, [as_text(cells.get(name)) for name in names]

    return rows


def _merged_in_ods(path: Path, title: str) -> Iterator[_Range]:
    """Yield the merged ranges of an ods sheet, which calamine does not report."""
    with zipfile.ZipFile(path) as archive:
        if "content.xml" not in archive.namelist():
            return
        tables = ElementTree.parse(archive.open("content.xml")).iter(f"{_ODS}table")
    top = 0
    for row in next(t for t in tables if t.get(f"{_ODS}name") == title).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            yield (top, left), (top + int(cell.get(f"{_ODS}number-rows-spanned", 1)) - 1, left)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _rows(path: Path, sheet: Any) -> list[Row]:
    cells = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    merged = sheet.merged_cell_ranges
    # A cell merged downwards holds for each of its rows. One merged across is a title.
    for (top, left), (bottom, _) in _merged_in_ods(path, sheet.name) if merged is None else merged:
        for row in cells[top + 1 : bottom + 1]:
            if any(row) and left < len(row):
                row[left] = cells[top][left]
    return list(enumerate(cells, 1))


def sheets(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each sheet that is visible."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        names = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == shown]
        return {name: _rows(path, book.get_sheet_by_name(name)) for name in names}
    except Exception as error:  # Damage can surface anywhere in zip, XML or calamine.
        raise ValueError(f"{path} cannot be read as a workbook ({error}). Is it locked?") from None


def hidden_rows(path: Path, title: str) -> int:
    """Return how many rows of an xlsx sheet are hidden, which calamine does not report."""
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        book = ElementTree.parse(archive.open("xl/workbook.xml"))
        links = ElementTree.parse(archive.open("xl/_rels/workbook.xml.rels")).getroot()
        files = {link.get("Id"): link.get("Target").removeprefix("/xl/") for link in links}
        ids = {sheet.get("name"): sheet.get(_SHEET_ID) for sheet in book.iterfind(".//{*}sheet")}
        content = archive.read(f"xl/{files[ids[title]]}")
        return len(re.findall(rb'<row [^>]*hidden="(?:1|true)"', content))
    return 0
