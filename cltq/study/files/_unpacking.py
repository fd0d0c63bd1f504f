"""Standard input and compressed files, as plain files that can be read more than once."""

import bz2
import gzip
import lzma
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

MAX_UNPACKED_BYTES = 5_000_000_000
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_DAMAGE = OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
_BLOCK = 2**20
_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


class _Unpacked(type(Path())):  # type: ignore[misc]
    """A temporary file. Messages call it by the name that the user knows."""

    shown: str

    def __format__(self, _: str) -> str:
        return self.shown


def _copy(stream: IO[bytes], name: str, shown: str) -> Path:
    """Write a stream to a file of this name, which is deleted with the path that is returned."""
    folder = tempfile.mkdtemp()
    path = _Unpacked(folder, name)
    path.shown = shown
    weakref.finalize(path, shutil.rmtree, folder, ignore_errors=True)
    with stream, path.open("wb") as file:
        while block := stream.read(_BLOCK):
            file.write(block)
            if file.tell() > MAX_UNPACKED_BYTES:
                raise ValueError(f"{shown} unpacks to over {MAX_UNPACKED_BYTES:,} bytes.")
    return path


def _is_content(name: str) -> bool:
    """Say whether a zip's member is neither a folder, nor hidden, nor one of macOS's own."""
    path = Path(name)
    return not (name.endswith("/") or path.name.startswith(".") or "__MACOSX" in path.parts)


def _members(path: Path) -> list[Path]:
    """Unpack the tables of a zip. A workbook is a zip too, and stays as it is."""
    with zipfile.ZipFile(path) as archive:
        if _IN_WORKBOOKS.intersection(archive.namelist()):
            return [path]
        suffixes = {name: Path(name).suffix for name in archive.namelist() if _is_content(name)}
        if len(set(map(str.lower, suffixes.values()))) != 1:
            raise ValueError(f"{path} holds {list(suffixes)[:8]}; unpack it, and name the tables.")
        # zipfile reads no more of a member than the size that it declares.
        if sum(archive.getinfo(name).file_size for name in suffixes) > MAX_UNPACKED_BYTES:
            raise ValueError(f"{path} unpacks to over {MAX_UNPACKED_BYTES:,} bytes.")
        return [
            _copy(archive.open(name), f"table{suffix}", f"{name} in {path}")
            for name, suffix in sorted(suffixes.items())
        ]


def plain_files(path: Path) -> list[Path]:
    """Return the files that a path stands for. ``-`` is standard input."""
    if str(path) == "-":
        path = _copy(sys.stdin.buffer, "input", "standard input")
    elif path.is_fifo():
        path = _copy(path.open("rb"), "input", str(path))
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    with path.open("rb") as file:
        start = file.read(4)
    try:
        for mark, opener in _OPENERS.items():
            if start.startswith(mark):
                return [_copy(opener(path), path.stem, f"{path}")]
        return _members(path) if start == b"PK\x03\x04" else [path]
    except _DAMAGE as error:
        raise ValueError(f"{path} cannot be unpacked: {error}.") from None
