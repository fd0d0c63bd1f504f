"""Reads what an analysis is given, so that every fault shows before the long work begins."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cltq.support.files import check_output
from cltq.tables import Table, labelled, listed, plain_label

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".jsonl", ".ndjson", ".txt", ".parquet"}


def check_outputs(outputs: dict[str, Any], inputs: list[Any]) -> None:
    """Refuse an output that cannot be written, or would take the place of something else."""
    paths = [source for value in inputs for source in listed(value)]
    paths = [path for path in paths if isinstance(path, str | os.PathLike)]
    seen: dict[str, str] = {}
    if [os.fspath(path) for path in paths].count("-") > 1:
        raise ValueError("Standard input, -, can stand for one file only.")
    for flag, path in ((flag, Path(path)) for flag, path in outputs.items() if path is not None):
        check_output(path, paths)
        if flag == "--scores" and path.suffix.lower() not in (".csv", ".tsv"):
            raise ValueError(f"--scores writes .csv or .tsv, not {path.name!r}.")
        if flag == "--scores" and path.exists() and path.stat().st_size:
            table = Table(path)
            if table.columns[:2] != ["row", "text"] or table.has("label"):
                raise ValueError(
                    f"{path} is already there, and holds no scores; choose another name."
                )
        if flag != "--scores" and path.suffix.lower() in _TABLE_SUFFIXES:
            raise ValueError(f"{path} is the name of a table; use .html or .cltq for it.")
        if (other := seen.setdefault(os.path.realpath(path), flag)) != flag:
            raise ValueError(f"{other} and {flag} name the same file.")


def column_in(table: Table, flag: str, name: str | None, tables: list[Table | None]) -> int:
    """Find the column of ``--text`` or ``--label``, or the usual one if another table has that."""
    elsewhere = name is None or any(other.has(name) for other in tables if other is not None)
    return table.find(flag, name, flag[2:] if elsewhere else None)


@dataclass(frozen=True)
class Training:
    """The labelled documents."""

    name: str
    texts: list[str]
    labels: list[str]
    notes: list[str]

    @classmethod
    def read(cls, table: Table, text: int, label: int, rule: dict[str, str]) -> "Training":
        """Read a table, with its labels merged by `rule`."""
        texts, labels, notes = labelled(table, text, label, rule)
        if absent := set(rule.values()) - set(labels):
            raise ValueError(f"No row of {table.name} has a label of the class {min(absent)!r}.")
        if not rule and len(set(labels)) > 2 and all(name[0].isdigit() for name in labels):
            notes.append("Each rating is a class of its own; --classes merges them.")
        return cls(table.short_name, texts, labels, table.notes + notes)

    def mix(self, prevalence: Mapping[str, float] | None) -> dict[str, float] | None:
        """Return a given mix by the classes' names. One class may be left out."""
        if not prevalence:
            return None
        shares, names = {plain_label(k): share for k, share in prevalence.items()}, set(self.labels)
        if len(rest := names - set(shares)) == 1 and set(shares) < names:
            shares[rest.pop()] = 1 - sum(shares.values())
        return shares
