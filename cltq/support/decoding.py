"""From a file's bytes to its lines of text."""

import codecs
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
from chardet import EncodingEra

MAX_LINE_CHARACTERS = 10_000_000
_BLOCK = 1 << 16
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC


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


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines, each ending in a plain line feed whatever the file had."""
    try:
        with path.open(encoding=encoding) as file:
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise ValueError(
                        f"{path}, line {number}, has over {MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")
    except UnicodeError:
        raise ValueError(
            f"{path} is not all in {encoding}; name its encoding with --encoding, or save it again."
        ) from None
