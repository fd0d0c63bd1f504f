"""Writing a file so that it is either whole or untouched, and knowing it again later."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

# These digits, near a file's end, are replaced by the checksum of the rest of it.
SEAL = "0000000000"
_SEALED_END = re.compile(rb"\d{10}(?=\D*\Z)")
_END = 64
_TABLE = re.compile(r"(?i).*\.([ct]sv|xlsx?|ods|jsonl?|ndjson|txt|parquet)(\.gz)?")


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a new file beside what `path` leads to. Errors name `path`."""
    scratch = Path(os.path.realpath(path)).with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        scratch.touch()
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise type(error)(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: str | os.PathLike[str], sealed_as: str | None = None) -> Iterator[Path]:
    """Yield a scratch path to write to; it takes the place of `path` if all goes well.

    A link is followed, and a file that is replaced keeps its permissions. With `sealed_as`, the
    content's last digits must be a `SEAL`, by which `check_replaceable` knows it again.
    """
    check_output(path := Path(path))
    with _scratch_beside(path) as scratch:
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
        with scratch.open("rb+") as file:
            if sealed_as:
                position, checksum = _seal(file, sealed_as)
                file.seek(position)
                file.write(checksum)
                file.flush()
            os.fsync(file.fileno())
        scratch.replace(os.path.realpath(path))


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse a path that cannot be written as a file, or that is one of the inputs."""
    if path.exists() and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten; choose another name.")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is a {'folder' if path.is_dir() else 'device'}; name a file.")
    if not (folder := Path(os.path.realpath(path)).parent).is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {folder}.")
    with _scratch_beside(path):
        if path.exists():
            path.open("rb+").close()  # Fails if it is read-only, or held by a spreadsheet.


def _seal(file: BinaryIO, kind: str) -> tuple[int, bytes]:
    """Return where a file's seal stands, and the checksum of its kind and all its other bytes."""
    with mmap(file.fileno(), 0, access=ACCESS_READ) as content, memoryview(content) as view:
        found = _SEALED_END.search(content[-_END:])
        start = max(len(content) - _END, 0) + (found.start() if found else 0)
        checksum = crc32(view[:start], crc32(kind.encode()))
        return start, b"%010d" % crc32(view[start + len(SEAL) :], checksum)


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse to replace a file, unless it is empty or just as cltq wrote it as this `kind`."""
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            position, checksum = _seal(file, kind)
            file.seek(position)
            if file.read(len(SEAL)) != checksum:
                raise ValueError(
                    f"{path} is already there, and may hold your work. Choose another name, or "
                    "delete it."
                )


def check_not_a_table(path: Path) -> None:
    """Refuse a table's name for a report or a model."""
    if _TABLE.fullmatch(path.name):
        raise ValueError(f"{path} is the name of a table; use .html or .cltq for it.")
