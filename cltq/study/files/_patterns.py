"""Patterns such as ``exports/*.csv``, for people who keep a file for each month."""

import os
import re
from glob import glob
from pathlib import Path
from typing import Any

from cltq.support.checks import is_path, listed

FILE = "file"  # The column that holds each row's file name, unless the table has its own.
_SUFFIXES = re.compile(r"(?i)(\.[a-z]\w{1,6})+( in .*)?$")
# A date in a name is a year before some numbers, a year after some numbers, or a word and a year.
_DATES = (
    r"(?<!\d)(19|20)\d\d\W?(k?w|q)?\d\d?(\W?\d\d)?(?!\d)",
    r"\b(k?w|q)?\d\d?\W(\d\d?\W)?(19|20)\d\d",
    r"([^\W\d]+ ?)?(19|20)\d\d",
)


def is_pattern(source: Any) -> bool:
    """Say whether a source has ``*`` or ``?`` in it, and is no file's own name."""
    return is_path(source) and bool({*"*?"} & {*str(source)}) and not os.path.exists(source)


def _escaped(pattern: str | os.PathLike[str]) -> str:
    return os.fspath(pattern).replace("[", "[[]")  # Brackets are common in names of folders.


def fits(path: Path, pattern: str | os.PathLike[str]) -> bool:
    """Say whether a pattern would find a file."""
    return Path(os.path.abspath(path)).match(_escaped(os.path.abspath(pattern)))


def expanded(sources: Any) -> list[Any]:
    """Return the sources with each pattern's files in its place, less Excel's lock files."""
    found = []
    for source in listed(sources):
        if is_pattern(source):
            paths = sorted(glob(_escaped(source)))
            found += [path for path in paths if not os.path.basename(path).startswith("~$")]
        else:
            found.append(source)
    return found


def bare_name(name: str) -> str:
    """Return a file's name without its folders and suffixes.

    >>> bare_name("exports/shop_2025.04.csv.gz")
    'shop_2025.04'
    """
    return os.path.basename(_SUFFIXES.sub("", name))


def date_in(name: str) -> str:
    """Return the part of a file's bare name that may be a date.

    >>> [date_in(name) for name in ("shop_2025_04", "shop-Q1-2025", "shop April-2025")]
    ['2025-04', 'Q1-2025', 'April 2025']
    """
    words = re.sub(r"(?<=[^\W\d])[-.](?=\d{4})", " ", name.replace("_", "-"))
    for pattern in _DATES:
        if found := re.search(pattern, words, re.IGNORECASE):
            return found[0]
    raise ValueError(f"The name of the file {name!r} has no date; rename it, as in shop_2025-04.")
