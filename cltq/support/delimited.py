"""Text files: their encoding and separator, which row is the header, and whether quotes count."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

import chardet
from chardet import EncodingEra

from cltq.support.checks import MAX_DOCUMENT_CHARACTERS

MAX_LINE_CHARACTERS = 10_000_000
_BLOCK = 1 << 16
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
Row = tuple[int, list[str]]
Rows = Callable[[], Iterator[Row]]
NO_SEPARATOR = "\x1f"
# A number, a date or a sentence, as opposed to a column's name.
_VALUE = re.compile(r"[\d\W]*\d[\d\WT:Z]*|.*\w[.!。！]", re.DOTALL)
_DIGITS = re.compile(r"\d+")


def find_encoding(path: Path) -> str:
    """Return the encoding of a text file, by Python's name for it."""
    with path.open("rb") as file:
        # The file may be too large to hold, and plain ASCII tells nothing.
        blocks = iter(lambda: file.read(_BLOCK), b"")
        sample = next(blocks, b"") + b"".join(islice((b for b in blocks if not b.isascii()), 3))
    options: dict[str, Any] = {"max_bytes": 4 * _BLOCK, "prefer_superset": not sample.isascii()}
    # Latin-9 is rare, and looks like cp1252 until a quotation mark turns up past the sample.
    options |= {"encoding_era": _ERAS, "exclude_encodings": ["iso8859-15"]}
    found = chardet.detect(sample, **options)
    if found["encoding"] is None:
        raise ValueError(f"{path} is not text in a usual encoding; name one with --encoding.")
    return check_encoding(found["encoding"])


def check_encoding(name: str) -> str:
    """Return Python's name for an encoding."""
    try:
        b"a".decode(name, "ignore")
    except LookupError:
        raise ValueError(f"There is no encoding {name!r}; try utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def read_lines(path: Path, encoding: str, limit: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Yield the lines, each ending in a plain line feed whatever the file had."""
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
                if len(line) > limit:
                    raise ValueError(f"{path}, line {number}, has over {limit:,} characters.")
                yield line.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")
    except UnicodeError:
        raise ValueError(
            f"{path} is not all in {encoding}; name its encoding with --encoding, or save it again."
        ) from None


def plain_name(name: str) -> str:
    """Return a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u200b", "").casefold().split())


def head(rows: Iterator[Row], n: int = 60) -> list[Row]:
    """Return the first rows that are not empty, or as many as can be parsed."""
    found: list[Row] = []
    with suppress(csv.Error):
        found.extend(islice((row for row in rows if any(map(str.strip, row[1]))), n))
    return found


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _holds_values(row: Row, others: list[Row]) -> bool:
    seen = {pair for _, cells in others for pair in enumerate(cells)}
    filled = ((i, cell) for i, cell in enumerate(row[1]) if cell.strip())
    return any(_VALUE.fullmatch(cell) or (i, cell) in seen for i, cell in filled)


def find_header(rows: list[Row], wanted: Sequence[str]) -> tuple[tuple[bool, int, int], Row]:
    """Return how convincing the header is, and the header. Titles above it are passed over."""
    if not rows:
        return (False, 0, 0), (0, [])
    usual = median_high(map(_filled, rows))
    first = next(row for row in rows if _filled(row) + (not row[1][0].strip()) >= usual)

    def is_data(row: Row) -> bool:
        others = [r for r in rows if r[0] > first[0] and set(r[1]) != set(row[1])]
        return row[0] > first[0] and not _holds_values(first, []) and _holds_values(row, others)

    def n_wanted(row: Row) -> int:
        return len(set(map(plain_name, row[1])) & set(wanted))

    named = [row for row in rows[:20] if n_wanted(row) and not is_data(row)]
    header = max(named, key=lambda row: (n_wanted(row), min(_filled(row), 2)), default=first)
    fitting = sum(len(cells) == len(header[1]) for _, cells in rows) if len(header[1]) > 1 else 0
    return (bool(named), fitting, len(header[1])), header


def delimited(
    path: Path, encoding: str, separator: str, quotes: bool = True, strict: bool = True
) -> Iterator[Row]:
    """Yield the rows of a CSV-like file. Raises csv.Error where the quoting is broken."""
    # The limit is global to Python's csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS + 1))
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    dialect: dict[str, Any] = {"delimiter": separator, "quoting": quoting, "strict": strict}
    reader = csv.reader(read_lines(path, encoding), skipinitialspace=True, **dialect)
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


def find_separator(path: Path, encoding: str, wanted: Sequence[str] = ()) -> tuple[str, bool, Row]:
    """Return the separator, whether the header has a wanted name, and the header."""
    found = {
        separator: find_header(head(delimited(path, encoding, separator, strict=False)), wanted)
        for separator in (NO_SEPARATOR, "\t", ";", ",", "|")
    }
    # Of two that fit alike, the one that comes first in the line.
    separator = max(found, key=lambda s: (found[s][0], -len("".join(found[s][1][1][:1]))))
    return separator, found[separator][0][0], found[separator][1]


def _swallows_rows(cells: list[str], separator: str, shapes: list[set[str]]) -> bool:
    """Say whether each line of a quoted field looks like one of the table's rows."""
    column, width = next(i for i, cell in enumerate(cells) if "\n" in cell), len(cells)
    lines = [line.split(separator) for line in separator.join(cells).split("\n") if line.strip()]
    if any(len(fields) < width for fields in lines) or width != len(shapes):
        return False
    # The fields after the text are counted from the end, since the text may hold separators.
    others = [i if i < column else i - width for i in range(width) if i != column]
    alike = [sum(_DIGITS.sub("0", fields[i]) in shapes[i] for i in others) for fields in lines]
    # One short text may look so by chance. Tabs hardly ever stand in one.
    enough = len(lines) > 2 or min(alike) > 1 or separator == "\t"
    exact = len(lines) > 5 and all(len(fields) == width > 1 for fields in lines)
    return exact or (enough and len(lines) > 1 and sum(map(bool, alike)) >= 0.8 * len(lines))


def quoted_rows(path: Path, encoding: str, separator: str, header: Row) -> Iterator[Row]:
    """Yield the rows under standard quoting, or with none from where only that fits the header."""
    rows, width = partial(delimited, path, encoding, separator), len(header[1])
    usual = [c for line, c in head(rows(), 200) if line > header[0] and len(c) == width]
    shapes = [{_DIGITS.sub("0", cells[i]) for cells in usual} - {""} for i in range(width)]
    breaks, done = [], 0
    try:
        for line, cells in rows():
            breaks.append(n := sum(cell.count("\n") for cell in cells))
            if n and _swallows_rows(cells, separator, shapes):
                raise csv.Error(
                    f"{path}, line {line}: a quotation mark opens, and takes in the next {n:,} "
                    "rows. Remove it, or save the table again from a spreadsheet."
                )
            yield line, cells
            done = line + n
    except csv.Error as error:
        with suppress(csv.Error):
            body = (cells for line, cells in rows(quotes=False) if line >= header[0] and any(cells))
            if next(body, None) == header[1] and all(len(row) == width for row in body):
                yield from (row for row in rows(quotes=False) if row[0] > done)
                return
        raise ValueError(str(error)) from None
    # With one column, only its length gives such a field away.
    if width == 1 and max(breaks) == sum(breaks) > max(len(breaks) / 4, 10) and len(breaks) > 5:
        raise ValueError(f"{path}: a quotation mark takes in {max(breaks):,} lines; remove it.")
