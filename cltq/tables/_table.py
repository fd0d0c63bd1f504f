"""One table, from a DataFrame or from any number of files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cltq.support.checks import warn
from cltq.support.delimited import Row, plain_name
from cltq.tables._file import File, from_frame, from_path
from cltq.tables._unpacking import plain_files

Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]
Sources: TypeAlias = Source | Sequence[Source]


def listed(value: Any) -> list[Any]:
    """Return an argument that may be absent, single or repeated as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


class Table:
    """Rows under one header. The columns of several files are matched by name."""

    def __init__(
        self,
        sources: Sources,
        text: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        lenient: bool = False,
    ):
        wanted = [plain_name(name) for name in (text, "text") if name]
        self._files: list[File] = []
        for source in listed(sources) or [None]:
            if isinstance(source, pd.DataFrame):
                self._files.append(from_frame(source))
            elif isinstance(source, str | os.PathLike):
                paths = plain_files(Path(source))
                self._files += [from_path(p, wanted, encoding, sheet, lenient) for p in paths]
            else:
                raise ValueError(f"A table is a DataFrame or a path, not {type(source).__name__}.")
        names = [file.name for file in self._files]
        if twice := [n for n in names if names.count(n) > 1 and n != "the DataFrame"]:
            raise ValueError(f"{twice[0]} is given twice, and its rows would count double.")
        # Without folders, for reports, which get passed on.
        self.name, self.short_name = ", ".join(names), ", ".join(map(os.path.basename, names))
        self.notes = [f"{os.path.basename(f.name)}: {n}" for f in self._files for n in f.notes]
        self.columns = list(self._files[0].columns)
        for file in self._files[1:]:
            self.columns += [name for name in file.columns if not self.has(name)]

    def has(self, name: str) -> bool:
        """Say whether there is such a column."""
        return plain_name(name) in map(plain_name, self.columns)

    def find(self, flag: str, *names: str | None) -> int:
        """Return the position of the first of these columns that is there. Every file needs it."""
        wanted = [name for name in names if name]
        name = next(filter(self.has, wanted), wanted[0])
        for file in self._files:
            n = [plain_name(column) for column in file.columns].count(plain_name(name))
            if n > 1:
                raise ValueError(f"{file.name} has {n} columns named {name!r}; rename one.")
            if not n:
                columns = ", ".join(f"{column:.30}" for column in file.columns[:20] if column)
                raise ValueError(
                    f"{file.name} has no column {name!r}. Its columns are: {columns}. "
                    f"Name one with {flag}."
                )
        return [plain_name(column) for column in self.columns].index(plain_name(name))

    def where(self, number: int) -> str:
        """Return the file and line of a row that has been read."""
        start, name = next(part for part in reversed(self._starts) if part[0] < number)
        return f"{name}, {'row' if name == 'the DataFrame' else 'line'} {number - start}"

    def __iter__(self) -> Iterator[Row]:
        """Yield each row's number and cells. The numbers are lines, which run on across files."""
        self._starts, number = [], 0
        for file in self._files:
            self._starts.append((start := number, file.name))
            own = [plain_name(name) for name in file.columns]
            order = [[*own, plain_name(name)].index(plain_name(name)) for name in self.columns]
            same = file.columns == self.columns
            for line, cells in file:
                yield (number := start + line), cells if same else [[*cells, ""][i] for i in order]


def read_table(
    path: Sources,
    *,
    text: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a table in any format that the command takes. Every cell stays a string.

    What was assumed or passed over raises a warning.

    Parameters
    ----------
    path : path, or a list of them
    text : str, optional
        The name of the text column, if not ``text``. It helps to find the header under a title.
    language : str, optional
        Has no effect: the encoding is told from the bytes.
    encoding, sheet : str, optional
        Needed only where the file leaves them in doubt.
    """
    table = Table(path, text, encoding, sheet)
    for note in table.notes:
        warn(note)
    return pd.DataFrame([cells for _, cells in table], columns=table.columns, dtype=str)
