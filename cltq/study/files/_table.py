"""One table, from a DataFrame or from any number of files."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cltq.study.files._file import File, from_frame, from_path
from cltq.study.files._formats import as_text, fields, nested
from cltq.study.files._unpacking import plain_files
from cltq.support.checks import is_path, listed, warn
from cltq.support.delimited import Row, plain_name
from cltq.support.messages import Note, counted, some, wording_errors

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Sources: TypeAlias = Source | Sequence[Source]


class Table:
    """Rows under one header. The columns of several files are matched by name.

    `names` are the columns that will be asked for. The row that holds them is the header.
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
        for source in listed(sources) or [None]:
            if isinstance(source, pd.DataFrame):
                self._files.append(from_frame(source))
            elif is_path(source):
                paths = plain_files(Path(source))
                self._files += [from_path(p, wanted, encoding, sheet, lenient) for p in paths]
            else:
                raise ValueError(f"A table is a DataFrame or a path, not {type(source).__name__}.")
        files = [file.name for file in self._files]
        if twice := [n for n in files if files.count(n) > 1 and n != "the DataFrame"]:
            raise ValueError(f"{twice[0]} is given twice, and its rows would count double.")
        # Without folders, for reports, which get passed on.
        self.name, self.short_name = ", ".join(files), ", ".join(map(os.path.basename, files))
        notes = (f"{os.path.basename(f.name)}: {note}" for f in self._files for note in f.notes)
        self.notes: list[str] = list(map(Note, notes))
        self.columns = list(self._files[0].columns)
        for file in self._files[1:]:
            self.columns += [name for name in file.columns if self._position(name) is None]
        self._inner: list[str] = []  # The nested fields that were asked for.

    def _position(self, name: str) -> int | None:
        own = [plain_name(column) for column in self.columns]
        return own.index(plain_name(name)) if plain_name(name) in own else None

    @cached_property
    def _paths(self) -> dict[str, tuple[Any, ...]]:
        """Return the dotted name and the keys of each nested field in the first rows."""
        rows = islice(self._files[0].read(self.columns), 50)
        cells = (pair for _, row in rows for pair in enumerate(row))
        paths = (path for i, cell in cells for path in fields(nested(cell), (i,)) if path[1:])
        return {".".join(map(str, [self.columns[path[0]], *path[1:]])): path for path in paths}

    def _path(self, name: str) -> str | None:
        """Return the path that is so named, or else the only one that ends so."""
        ending = [p for p in self._paths if f".{plain_name(p)}".endswith(f".{plain_name(name)}")]
        return name if name in self._paths else ending[0] if len(ending) == 1 else None

    def has(self, name: str) -> bool:
        """Say whether there is such a column, or such a nested field."""
        return self._position(name) is not None or self._path(name) is not None

    def find(self, flag: str, *names: str | None) -> int:
        """Return the position of the first of these columns that is there. Every file needs it."""
        wanted = [name for name in names if name]
        name = next(filter(self.has, wanted), wanted[0])
        inner = any(plain_name(path).startswith(f"{plain_name(name)}.") for path in self._paths)
        if flag == "--text" and inner:  # An object, of which one field is the text.
            ends = (f"{name}.{end}" for end in ("text", "label", "content", "value"))
            name = next(filter(self.has, ends), f"{name}.text")
        if self._position(name) is None and (path := self._path(name)):
            self._inner.append(path)
            return len(self.columns) + len(self._inner) - 1
        for file in self._files:
            n = [plain_name(column) for column in file.columns].count(plain_name(name))
            if n > 1:
                raise ValueError(f"{file.name} has {n} columns named {name!r}; rename one.")
            if not n:
                columns = some([*(f"{c:.30}" for c in file.columns if c), *self._paths], 30)
                raise ValueError(
                    f"{file.name} has no column {name!r}. Its columns are: {columns}. "
                    f"Name one with {flag}."
                )
        return self._position(name) or 0

    def left_out(self, n: int, why: str) -> Note:
        """Say how many rows were left out, and why."""
        return Note(f"Left out of {self.short_name}: {counted(n, 'row')} with {why}.")

    def where(self, number: int) -> str:
        """Return the file and line of a row that has been read."""
        start, name = next(part for part in reversed(self._starts) if part[0] < number)
        return f"{name}, {'row' if name == 'the DataFrame' else 'line'} {number - start}"

    def __iter__(self) -> Iterator[Row]:
        """Yield each row's number and cells. The numbers are lines, which run on across files."""
        self._starts, number = [], 0
        for file in self._files:
            self._starts.append((start := number, file.name))
            lacking = set(self._inner)
            for line, cells in file.read(self.columns):
                self.record = file.record
                for name in self._inner:
                    path = self._paths[name]
                    found = fields(nested(cells[path[0]]), path[:1])
                    if path in found:
                        lacking.discard(name)
                    cells.append(as_text(found.get(path)))
                yield (number := start + line), cells
            if lacking and number > start:
                raise ValueError(f"No row of {file.name} has the field {min(lacking)!r}.")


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
