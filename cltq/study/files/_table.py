"""One table, from a DataFrame or from any number of files, which may be piped or compressed."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, filterfalse, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import pandas as pd

from cltq.study.files._file import FRAME, File, check_format, from_frame, from_path
from cltq.study.files._formats import as_text, fields, nested
from cltq.study.files._patterns import bare_name, expanded
from cltq.support.checks import is_path, listed, warn
from cltq.support.delimited import Row, plain_name
from cltq.support.messages import Note, counted, some, wording_errors

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Sources: TypeAlias = Source | Sequence[Source]
_ROWS_LOOKED_AT = 50
MAX_UNPACKED_BYTES = 5_000_000_000
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7zX": lzma.open}
_DAMAGE = OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
_BLOCK = 2**20
_IDENTIFIER = re.compile(
    r"[a-z](Id|ID)$|(?i:(\b|_)((g|u)?uid|id|key|no|nr|number|ticket|url)(\b|_)"
    r"|date|datum|time|created|fecha|日)"
)
_NO_CONTENT = re.compile(r"/$|(^|/)\.[^/]*$|__MACOSX/")  # A zip's folders and hidden files.
_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


class Table:
    """Rows under one header. The columns of several files are matched by name.

    `names` are the columns that will be asked for. The row that holds them is the header.
    While the rows are read, `record` is the present one's number in a spreadsheet.
    """

    def __init__(
        self,
        sources: Sources,
        names: Sequence[str | None] = (),
        encoding: str | None = None,
        sheet: str | None = None,
        lenient: bool = False,
    ):
        wanted = [plain_name(name) for name in (*names, "text") if name]
        self._files: list[File] = []
        for source in listed(sources):
            if not expanded([source]):
                raise ValueError(f"No file fits {source}.")
        for source in expanded(sources) or [None]:
            if isinstance(source, pd.DataFrame):
                self._files.append(from_frame(source))
            elif is_path(source):
                paths = plain_files(Path(source))
                self._files += [from_path(p, wanted, encoding, sheet, lenient) for p in paths]
            else:
                raise ValueError(f"A table is a DataFrame or a path, not {type(source).__name__}.")
        file_names = [file.name for file in self._files]
        for name in file_names:
            if name != FRAME and file_names.count(name) > 1:
                raise ValueError(f"{name} is given twice, and its rows would count double.")
        self.name = some(file_names)
        # Without folders, for reports, which get passed on.
        self.short_name = some(map(os.path.basename, file_names))
        self.notes: list[str] = []
        self.columns: list[str] = []
        self._positions: dict[str, int] = {}
        for file in self._files:
            self.notes += [Note(f"{os.path.basename(file.name)}: {note}") for note in file.notes]
            self.columns += [
                name for name in file.columns if plain_name(name) not in self._positions
            ]
            self._positions = {plain_name(name): i for i, name in enumerate(self.columns)}
        self._asked_fields: list[str] = []  # Each becomes a further cell of every row.

    @cached_property
    def _fields(self) -> dict[str, tuple[Any, ...]]:
        """Map the dotted name of each nested field in the first rows to its column and keys."""
        found = {}
        for _, _, cells in islice(self._files[0].read(self.columns), _ROWS_LOOKED_AT):
            for position, cell in enumerate(cells):
                for keys in filter(None, fields(nested(cell))):
                    found[".".join(map(str, [self.columns[position], *keys]))] = position, keys
        return found

    def _field(self, name: str) -> str | None:
        """Return the nested field that is so named, or else the only one whose name ends so."""
        if name in self._fields:
            return name
        end = f".{plain_name(name)}"
        matches = [field for field in self._fields if f".{plain_name(field)}".endswith(end)]
        return matches[0] if len(matches) == 1 else None

    def has(self, name: str) -> bool:
        """Say whether there is such a column, or such a nested field."""
        return plain_name(name) in self._positions or self._field(name) is not None

    def find(self, flag: str, *names: str | None) -> int:
        """Return the position of the first of these columns that is there. Every file needs it."""
        wanted = [name for name in names if name]
        name = next(filter(self.has, wanted), wanted[0])
        start = f"{plain_name(name)}."
        if flag == "--text" and any(plain_name(field).startswith(start) for field in self._fields):
            # The column holds objects, of which one field is the text.
            usual = [f"{name}.{key}" for key in ("text", "label", "content", "value")]
            name = next(filter(self.has, usual), usual[0])
        if plain_name(name) not in self._positions and (field := self._field(name)):
            self._asked_fields.append(field)
            return len(self.columns) + len(self._asked_fields) - 1
        for file in self._files:
            n = list(map(plain_name, file.columns)).count(plain_name(name))
            if n > 1:
                raise ValueError(f"{file.name} has {n} columns named {name!r}; rename one.")
            if not n:
                columns = [column[:30] for column in file.columns if column]
                raise ValueError(
                    f"{file.name} has no column {name!r}. Its columns are: "
                    f"{some([*columns, *self._fields], 30)}. Name one with {flag}."
                )
        return self._positions[plain_name(name)]

    def left_out(self, n: int, why: str) -> Note:
        """Say how many rows were left out, and why."""
        return Note(f"Left out of {self.short_name}: {counted(n, 'row')} with {why}.")

    def where(self, number: int) -> str:
        """Return the file and line of a row that has been read."""
        start, name = next(
            (start, name) for start, name in reversed(self._starts) if start < number
        )
        return f"{name}, {'row' if name == FRAME else 'line'} {number - start}"

    def files_of(self, numbers: np.ndarray) -> list[str]:
        """Return the bare name of the file of each row that has been read."""
        starts, names = zip(*self._starts, strict=True)
        bare_names = np.array(list(map(bare_name, names)), object)
        return bare_names[np.searchsorted(starts, numbers) - 1].tolist()

    def new_rows(self) -> Iterator[tuple[int, list[str], bool]]:
        """Yield each row, and whether it is new: no earlier file has it, id or date and all."""
        is_identified = len(self._files) > 1 and any(map(_IDENTIFIER.search, self.columns))
        is_compared = [bool(name) and "Unnamed" not in name for name in self.columns]
        first_files: dict[int, int] = {}
        for number, cells in self:
            file = first_file = len(self._starts)
            if is_identified:
                key = hash(tuple(compress(cells, is_compared)))
                first_file = first_files.setdefault(key, file)
            yield number, cells, first_file == file

    def __iter__(self) -> Iterator[Row]:
        """Yield each row's number and cells. The numbers are lines, which run on across files."""
        self._starts = []
        number = 0
        for file in self._files:
            start = number
            self._starts.append((start, file.name))
            unseen = set(self._asked_fields)
            for line, record, cells in file.read(self.columns):
                self.record = record
                for name in self._asked_fields:
                    position, keys = self._fields[name]
                    values = fields(nested(cells[position]))
                    if keys in values:
                        unseen.discard(name)
                    cells.append(as_text(values.get(keys)))
                number = start + line
                yield number, cells
            if unseen and number > start:
                raise ValueError(f"No row of {file.name} has the field {min(unseen)!r}.")


@wording_errors()
def read_table(
    path: Sources,
    *,
    text: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a table in any format that the command takes. Every cell stays a string.

    `text` names the text column, if that is not ``text``, and helps to find the header under a
    title. `encoding` and `sheet` are needed only where the file leaves them in doubt, and
    `language` has no effect. What was assumed or passed over raises a warning.
    """
    table = Table(path, [text], encoding, sheet)
    warn(*table.notes)
    return pd.DataFrame([cells for _, cells in table], columns=table.columns, dtype=str)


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


def _members(path: Path) -> list[Path]:
    """Unpack the tables of a zip. A workbook is a zip too, and stays as it is."""
    with zipfile.ZipFile(path) as archive:
        if _IN_WORKBOOKS.intersection(archive.namelist()):
            return [path]
        names = filterfalse(_NO_CONTENT.search, archive.namelist())
        suffixes = {name: Path(name).suffix for name in names}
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
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name its files by a pattern, as in {path}/*.csv.")
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    start = check_format(path)
    try:
        for mark, opener in _OPENERS.items():
            if start.startswith(mark):
                return [_copy(opener(path), path.stem, f"{path}")]
        return _members(path) if start == b"PK\x03\x04" else [path]
    except _DAMAGE as error:
        raise ValueError(f"{path} cannot be unpacked: {error}.") from None
