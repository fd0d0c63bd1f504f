"""The files that an analysis writes, and what they may replace."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from cltq.inference import Cells
from cltq.study.files import NONE, Documents, expanded, fits, is_pattern, write_csv
from cltq.study.report import Analysis
from cltq.support.checks import is_path, listed
from cltq.support.delimited import plain_name
from cltq.support.files import SEAL, check_not_a_table, check_output, check_replaceable

_Path = str | os.PathLike[str]


def check_outputs(outputs: dict[str, _Path | None], inputs: Iterable[Any], data: Any) -> None:
    """Refuse an output that cannot be written, would replace someone's work, or become `data`."""
    sources = (source for value in [data, *inputs] for source in expanded(value))
    input_paths = [os.fspath(source) for source in sources if is_path(source)]
    if input_paths.count("-") > 1:
        raise ValueError("Standard input, -, can stand for one file only.")
    flag_of_file: dict[str, str] = {}
    for flag, name in outputs.items():
        if name is None:
            continue
        path = Path(name)
        check_output(path, input_paths)
        for pattern in filter(is_pattern, listed(data)):
            if fits(path, pattern):
                raise ValueError(f"{path} fits {pattern}, and would be read as data next time.")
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


def _labels(cells: Cells, probabilities: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return each document's likeliest label, or its checker's; and whether a checker gave it."""
    total = cells.overall
    names = np.array(list(map(str, cells.classes)))
    p = np.where(total.scores.readable[:, None], probabilities, np.nan)
    is_checked = np.zeros(len(p), bool)
    if checked := total.checked:
        answers = checked.answers(len(names))
        p[checked.rows] = np.where(np.isnan(answers), p[checked.rows], answers)
        is_checked[checked.rows] = checked.unknown < 1
    if total.exclusive:
        labels = names[np.nan_to_num(p).argmax(axis=1)].tolist()
    else:
        labels = [";".join(names[is_in]) or NONE for is_in in total.nested(p) > 0.5]
    for row in np.flatnonzero(np.isnan(p).all(axis=1)):  # Nothing is known of these.
        labels[row] = ""
    return labels, is_checked


def _write_scores(cells: Cells, documents: Documents, path: _Path) -> None:
    """Write each document's row in the export, with its label and its probabilities."""
    table = documents.table
    probabilities = cells.probabilities()
    labels, is_checked = _labels(cells, probabilities)
    # A group that comes from the file's name, or from a nested field, is in no column yet.
    own = set(map(plain_name, table.columns))
    added = {name: groups for name, groups in documents.by.items() if plain_name(name) not in own}
    if documents.periods is not None:
        added["period"] = documents.periods
    columns = [values.tolist() for values in added.values()]
    columns += [labels, is_checked.tolist(), *probabilities.round(6).T.tolist()]
    # The seal follows the last probability, as decimals that move it by under a billionth.
    columns[-1][-1] = f"{columns[-1][-1]:.9f}{SEAL}"

    ours = [*added, "label", "checked", *map(str, cells.classes)]
    taken = {"row", *map(plain_name, ours)}
    theirs = [f"{name} (export)" if plain_name(name) in taken else name for name in table.columns]

    document_rows = set(documents.rows.tolist())
    exported = ([row, *own[: len(theirs)]] for row, own in table if row in document_rows)
    rows = (left + right for left, *right in zip(exported, *columns, strict=True))
    write_csv(chain([["row", *theirs, *ours]], rows), path, sealed_as="--scores")
