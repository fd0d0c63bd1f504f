"""The files that an analysis writes, and what they may replace."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from cltq.inference import Cells
from cltq.study.files import Documents, write_csv
from cltq.study.report import Analysis
from cltq.support.checks import is_path, listed
from cltq.support.files import SEAL, check_not_a_table, check_output, check_replaceable

_Path = str | os.PathLike[str]


def check_outputs(outputs: dict[str, _Path | None], inputs: Iterable[Any]) -> None:
    """Refuse an output that cannot be written, or would replace someone's work."""
    input_paths = [os.fspath(path) for value in inputs for path in listed(value) if is_path(path)]
    if input_paths.count("-") > 1:
        raise ValueError("Standard input, -, can stand for one file only.")
    flag_of_file: dict[str, str] = {}
    for flag, name in outputs.items():
        if name is None:
            continue
        path = Path(name)
        check_output(path, input_paths)
        if flag == "--scores" and path.suffix.lower() not in (".csv", ".tsv"):
            raise ValueError(f"--scores writes .csv or .tsv, not {path.name!r}.")
        if flag in ("--save", "--report"):
            check_not_a_table(path)
        check_replaceable(path, flag)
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
    probabilities = cells.probabilities().round(6).T.tolist()
    # The seal follows the last probability, as decimals that move it by under a billionth.
    probabilities[-1][-1] = f"{probabilities[-1][-1]:.9f}{SEAL}"
    write_csv(
        chain([header], zip(*columns, *probabilities, strict=True)), path, sealed_as="--scores"
    )
