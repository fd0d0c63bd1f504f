"""Text files: their encoding and separator, and which row is the header."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_high

import chardet
from chardet import EncodingEra

from cltq.support.checks import MAX_DOCUMENT_CHARACTERS

MAX_LINE = 10_000_000  # In characters.
_BLOCK = 1 << 16
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
Row = tuple[int, list[str]]
Rows = Callable[[], Iterator[Row]]
NO_SEPARATOR = "\x1f"
# A number, a date or a sentence, as opposed to a column's name.
_VALUE = re.compile(r"[\d\W]*\d[\d\WT:Z]*|.*\w[.!。！]", re.DOTALL)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def find_encoding(path: Path) -> str:
    """Return the encoding of a text file, by Python's name for it."""
    with path.open("rb") as file:
        # The file may be too large to hold, and plain ASCII tells nothing.
        blocks = iter(lambda: file.read(_BLOCK), b"")
        sample = next(blocks, b"") + b"".join(islice((b for b in blocks if not b.isascii()), 3))
    found = chardet.detect(
        sample,
        max_bytes=4 * _BLOCK,
        prefer_superset=not sample.isascii(),
        encoding_era=_ERAS,
        # Latin-9 is rare, and looks like cp1252 until a quotation mark turns up past the sample.
        exclude_encodings=["iso8859-15"],
    )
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


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines, each ending in a plain line feed whatever the file had."""
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise ValueError(f"{path}, line {number}, has over {MAX_LINE:,} characters.")
                yield line.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")
    except UnicodeError:
        raise ValueError(
            f"{path} is not all in {encoding}; name its encoding with --encoding, or save it again."
        ) from None


def plain_name(name: str) -> str:
    """Return a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\u200b", "").casefold().split())


def head(rows: Iterator[Row]) -> list[Row]:
    """Return the first rows that are not empty."""
    return list(islice((row for row in rows if any(map(str.strip, row[1]))), 60))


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


def delimited(path: Path, encoding: str, separator: str, strict: bool = True) -> Iterator[Row]:
    """Yield the rows of a file that is quoted as CSV is. Unless `strict`, damage is passed over."""
    # The limit is global to Python's csv module, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS + 1))
    lines = (last_line := text for text in read_lines(path, encoding))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    width = 0
    try:
        for cells in reader:
            is_short = len(cells) < width and not last_line.endswith(("\n", "`"))
            if is_short and strict:
                raise ValueError(f"{path} breaks off in line {line}; download or export it again.")
            yield line, cells
            line = reader.line_num + 1
            width = len(cells)
    except csv.Error as error:
        cause = "a quotation mark is out of place or never closed, or the file breaks off"
        if "field limit" in str(error):
            cause = f"a field has over {MAX_DOCUMENT_CHARACTERS:,} characters, or {cause}"
        raise ValueError(f"{path}, line {line}: {cause}.") from None


def tab_separated(path: Path, encoding: str) -> Iterator[Row]:
    """Yield each line as a row. A quotation mark counts only around a whole field."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        cells = line.rstrip("\n").split("\t")
        if '"' in line:
            cells = [x[1:-1].replace('""', '"') if _QUOTED.fullmatch(x) else x for x in cells]
        yield number, cells


def find_separator(path: Path, encoding: str, wanted: Sequence[str] = ()) -> tuple[str, bool, Row]:
    """Return the separator, whether the header has a wanted name, and the header."""
    found = {
        separator: find_header(head(delimited(path, encoding, separator, strict=False)), wanted)
        for separator in (NO_SEPARATOR, "\t", ";", ",", "|")
    }
    # Of two that fit alike, the one that comes first in the line.
    separator = max(found, key=lambda s: (found[s][0], -len("".join(found[s][1][1][:1]))))
    return separator, found[separator][0][0], found[separator][1]


def _is_unquoted(lines: Iterator[str], n_tabs: int) -> bool:
    """Say whether each line has so many tabs, and no quoted field runs on into the next line."""
    unbalanced = []
    for number, line in enumerate(lines):
        if line.count("\t") != n_tabs and not line.isspace():
            return False
        if line.count('"') % 2:
            unbalanced.append(number)
    return not unbalanced or unbalanced[1::2] != [number + 1 for number in unbalanced[::2]]


def rows_under(path: Path, encoding: str, separator: str, header: Row) -> Rows:
    """Return a table's rows. Tabs have two standards: quoted as CSV is, and a row on each line."""
    start, names = header
    body = islice(read_lines(path, encoding), start, None)
    if separator == "\t" and _is_unquoted(body, len(names) - 1):
        return lambda: tab_separated(path, encoding)
    return lambda: delimited(path, encoding, separator)
