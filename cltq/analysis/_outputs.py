"""The files that an analysis writes, and what they may replace."""

import os
import re
import zipfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from cltq.inference import Cells
from cltq.support.checks import is_path, listed
from cltq.support.files import check_output
from cltq.tables import Collection, Table, write_csv

_TABLE = re.compile(r"(?i).*\.([ct]sv|xlsx?|ods|jsonl?|ndjson|txt|parquet)(\.gz)?")


def _holds_scores(path: Path) -> bool:
    """Say whether a table ends in its classes' probabilities, as no sample does."""
    table = Table(path)
    of_a_sample = any(map(table.has, ("label", "draw", "chance")))
    if of_a_sample or table.columns[:2] != ["row", "text"]:
        return False
    with path.open("rb") as file:  # A file of one class is known by our own way of quoting.
        n_classes = 1 if file.read(8) == '"row"'.encode("utf-8-sig") else 2
    ends = (cell for _, cells in table for cell in cells[-n_classes:])
    return all(re.fullmatch(r"0\.\d+|1\.0+|[\d.]+e-\d+", cell) for cell in ends)


def _is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "model.json").exists()


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b".cltq {" in file.read(4096)


_KINDS = {
    "--scores": ("scores", _holds_scores),
    "--report": ("report", _is_report),
    "--save": ("model", _is_model),
}


def check_outputs(outputs: dict[str, Any], inputs: Iterable[Any]) -> None:
    """Refuse an output that cannot be written, or would replace anything but its own kind."""
    paths = [s for value in inputs for s in listed(value) if is_path(s)]
    seen: dict[str, str] = {}
    if [os.fspath(path) for path in paths].count("-") > 1:
        raise ValueError("Standard input, -, can stand for one file only.")
    for flag, path in ((flag, Path(path)) for flag, path in outputs.items() if path is not None):
        check_output(path, paths)
        if flag == "--scores" and path.suffix.lower() not in (".csv", ".tsv"):
            raise ValueError(f"--scores writes .csv or .tsv, not {path.name!r}.")
        if flag in ("--report", "--save") and _TABLE.fullmatch(path.name):
            raise ValueError(f"{path} is the name of a table; use .html or .cltq for it.")
        if flag in _KINDS and path.exists() and path.stat().st_size and not _KINDS[flag][1](path):
            kind = _KINDS[flag][0]
            raise ValueError(f"{path} is already there, and holds no {kind}; choose another name.")
        if (other := seen.setdefault(os.path.realpath(path), flag)) != flag:
            raise ValueError(f"{other} and {flag} name the same file.")


def write_scores(cells: Cells, collection: Collection, path: str | os.PathLike[str]) -> None:
    """Write each document's row, text, groups, period and weight, and its probabilities."""
    given = {"period": collection.periods, "weight": collection.weights}
    more = collection.by | {name: values for name, values in given.items() if values is not None}
    columns = collection.rows.tolist(), collection.texts, *(v.tolist() for v in more.values())
    rows = zip(*columns, *cells.probabilities().round(6).T.tolist(), strict=True)
    write_csv(chain([["row", "text", *more, *map(str, cells.classes)]], rows), path)
