"""The files that an analysis writes, and what they may replace."""

import os
import re
import zipfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from cltq.inference import Cells
from cltq.study.files import Documents, Table, write_csv
from cltq.study.report import Analysis, check_report_path
from cltq.support.checks import is_path, listed
from cltq.support.files import check_kind, check_not_a_table, check_output

_Path = str | os.PathLike[str]


def _holds_scores(path: Path) -> bool:
    """Say whether a table ends in its classes' probabilities, as no sample does."""
    table = Table(path)
    if table.columns[:2] != ["row", "text"] or any(map(table.has, ("label", "draw", "chance"))):
        return False
    # One column of probabilities could be anyone's, unless the file begins as `write_csv`'s do.
    with path.open("rb") as file:
        is_ours = file.readline().startswith('"row"'.encode("utf-8-sig"))
    n_columns = 1 if is_ours else 2
    last_cells = (cell for _, cells in table for cell in cells[-n_columns:])
    return all(re.fullmatch(r"0\.\d+|1\.0+|[\d.]+e-\d+", cell) for cell in last_cells)


def _is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "model.json").exists()


def check_outputs(outputs: dict[str, _Path | None], inputs: Iterable[Any]) -> None:
    """Refuse an output that cannot be written, or would replace anything but its own kind."""
    input_paths = [os.fspath(path) for value in inputs for path in listed(value) if is_path(path)]
    if input_paths.count("-") > 1:
        raise ValueError("Standard input, -, can stand for one file only.")
    flag_of_file: dict[str, str] = {}
    for flag, name in outputs.items():
        if name is None:
            continue
        path = Path(name)
        check_output(path, input_paths)
        if flag == "--scores":
            if path.suffix.lower() not in (".csv", ".tsv"):
                raise ValueError(f"--scores writes .csv or .tsv, not {path.name!r}.")
            check_kind(path, "scores", _holds_scores)
        elif flag == "--save":
            check_not_a_table(path)
            check_kind(path, "model", _is_model)
        elif flag == "--report":
            check_report_path(path)
        earlier = flag_of_file.setdefault(os.path.realpath(path), flag)
        if earlier != flag:
            raise ValueError(f"{earlier} and {flag} name the same file.")


def write_outputs(
    found: Analysis,
    cells: Cells,
    documents: Documents,
    spellings: dict[str, str],
    *,
    save: _Path | None,
    scores: _Path | None,
    report: _Path | None,
) -> None:
    """Write the model, the documents' scores and the report, as far as they have a path."""
    if save is not None:
        found.model.spellings_ = spellings
        found.model.save(save)
    if scores is not None:
        _write_scores(cells, documents, scores)
    if report is not None:
        found.save_report(report)


def _write_scores(cells: Cells, documents: Documents, path: _Path) -> None:
    """Write each document's row, text, groups, period and weight, and its probabilities."""
    optional = {"period": documents.periods, "weight": documents.weights}
    facts = documents.by | {name: values for name, values in optional.items() if values is not None}
    header = ["row", "text", *facts, *map(str, cells.classes)]
    columns = [documents.rows.tolist(), documents.texts]
    columns += [values.tolist() for values in facts.values()]
    columns += cells.probabilities().round(6).T.tolist()
    write_csv(chain([header], zip(*columns, strict=True)), path)
