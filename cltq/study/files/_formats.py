"""Workbooks, JSON, Parquet, DataFrames and plain lines, as numbered rows of strings."""

import datetime
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from pyarrow import ArrowException
from pyarrow.parquet import ParquetFile
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cltq.support.delimited import MAX_LINE, Row, Rows, plain_name, read_lines

MAX_HELD_BYTES = 1_000_000_000  # For formats that are read whole.
_PARQUET_BATCH_ROWS = 1000
_LOOK_AHEAD_CHARACTERS = 4096
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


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
    found: dict[tuple[Any, ...], Any] = {}
    for key, part in parts:
        found |= fields(part, (*path, key))
    return found


def check_size(path: Path, size: int) -> None:
    """Refuse a file that is too large to read whole."""
    if size > MAX_HELD_BYTES:
        advice = "Save it as CSV, which is streamed."
        raise ValueError(f"{path} unpacks to over {MAX_HELD_BYTES:,} bytes. {advice}")


def numbered(columns: Iterable[Any], rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    """Yield the header as row 0, and then the others."""
    yield 0, [str(name) for name in columns]
    for number, cells in enumerate(rows, 1):
        yield number, list(map(as_text, cells))


def _by_name(value: Any, kind: Any) -> Any:
    """Return the name for which Hugging Face's datasets store a number; −1 has none."""
    if not isinstance(kind, dict):
        return value
    if isinstance(value, list):
        return [_by_name(part, kind.get("feature")) for part in value]
    return dict(enumerate(kind["names"])).get(value) if "names" in kind else value


def parquet(path: Path) -> Iterator[Row]:
    """Yield the rows, a batch at a time."""
    try:
        with ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                check_size(path, file.metadata.row_group(group).total_byte_size)
            metadata = file.schema_arrow.metadata or {}
            about = json.loads(metadata.get(b"huggingface", "{}"))
            kinds = about.get("info", {}).get("features", {})
            rows = (
                [_by_name(value, kinds.get(column)) for column, value in record.items()]
                for batch in file.iter_batches(_PARQUET_BATCH_ROWS)
                for record in batch.to_pylist()
            )
            yield from numbered(file.schema_arrow.names, rows)
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None


def _records(value: Any, wanted: Sequence[str]) -> list[Any]:
    """Return the rows of one JSON value: its longest list of objects, or a layout of pandas."""
    if not isinstance(value, dict):
        return value
    if {"columns", "data"} <= value.keys():
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    parts = list(value.values())
    if any(plain_name(key) in wanted for key in value):  # Its keys are the columns.
        is_one_row = not all(isinstance(part, dict | list) for part in parts)
        return [value] if is_one_row else pd.DataFrame(value, dtype=object).to_dict("records")
    inner = [each for part in parts if isinstance(part, dict) for each in part.values()]
    return max((part for part in parts + inner if isinstance(part, list)), key=len, default=parts)


def _json_lines(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        record = nested(line.strip() or "{}")
        if not isinstance(record, dict):
            raise ValueError(f"{path}, line {number}: JSON Lines has one {{...}} on each line.")
        yield number, record


def _json_objects(path: Path, encoding: str, wanted: Sequence[str]) -> Callable[[], Any]:
    with path.open(encoding=encoding, errors="replace") as file:
        first_line = file.readline(MAX_LINE).strip("\ufeff \n")
        more_lines = file.read(_LOOK_AHEAD_CHARACTERS).strip()
    is_object = first_line.startswith("{") and first_line.endswith("}")
    if more_lines and (is_object or not first_line):
        return lambda: _json_lines(path, encoding)
    check_size(path, path.stat().st_size)
    try:
        text = path.read_text(encoding).lstrip("\ufeff")
        rows = _records(json.loads(text or "[]", strict=False), wanted)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}.") from None
    records = [{"text": row} if isinstance(row, str) else row for row in rows]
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


def _merged_in_ods(content: bytes, title: str) -> Iterator[Any]:
    """Yield the corners of each range that is merged downwards. calamine cannot report them."""
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    table = next(table for table in tables if table.get(f"{_ODS}name") == title)
    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if height := cell.get(f"{_ODS}number-rows-spanned"):
                yield (top, left), (top + int(height) - 1, left)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _rows(book: Any, title: str, ods: bytes) -> list[Row]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=not ods)
    merged = _merged_in_ods(ods, title) if ods else sheet.merged_cell_ranges
    cells = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards holds for each of its rows. One merged across is a title.
    for (top, left), (bottom, _) in merged:
        for row in cells[top + 1 : bottom + 1]:
            if any(row) and left < len(row):
                row[left] = cells[top][left]
    return list(enumerate(cells, 1))


def workbook_xml(path: Path, start: str) -> bytes:
    """Return the XML of a zipped workbook's parts whose names start so, end to end."""
    if not zipfile.is_zipfile(path):
        return b""
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        return b"".join(archive.read(name) for name in archive.namelist() if name.startswith(start))


def sheets(path: Path) -> dict[str, list[Row]]:
    """Return the rows of each sheet that is visible."""
    ods = workbook_xml(path, "content.xml")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return {
            sheet.name: _rows(book, sheet.name, ods)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except KeyboardInterrupt:
        raise
    # Damage can surface anywhere in zip, XML or calamine, whose PanicException is no Exception.
    except BaseException as error:
        advice = "Is it locked, or is a date in it out of range?"
        raise ValueError(f"{path} cannot be read as a workbook ({error}). {advice}") from None
