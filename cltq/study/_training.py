"""What a model learns from: a codebook's descriptions, and a table's examples."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cltq.model import Model
from cltq.presets import load_preset
from cltq.study._tables import Coding, Tables
from cltq.study.files import (
    MOST_CLASSES,
    NONE,
    LabelColumns,
    Rule,
    Table,
    looks_several,
    own_words,
    plain_label,
)
from cltq.support.checks import listed
from cltq.support.messages import Note, some
from cltq.support.tone import OTHER, theme_of

_MOST_NOTES = 6
_DESCRIPTION = re.compile("descri|defini|beschreib")
_LONGEST_HEADING = 3  # In words.


@dataclass(frozen=True)
class Training:
    """Descriptions and examples, under plain class names. `spellings` has those as written."""

    codebook: dict[str, list[str]] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_training(tables: Tables, preset: str | None, coding: Coding) -> Training:
    """Read the codebook, and the examples of a table or of a preset, as far as they are given."""
    if len(tables.columns.label) > 1 and not coding.several:
        raise ValueError("--label is given once, unless --several has a column for each class.")
    training = Training()
    if tables.codebook is not None:
        training = _read_codebook(tables.codebook, coding.rule)
    if table := tables.train:
        labels = tables.label_columns(table, tables.columns.label, coding)
        return _add_examples(training, table, tables.text_column(table), labels, coding.other)
    if preset is not None:
        table = Table(load_preset(preset)[["text", "label"]])
        labels = LabelColumns({"label": 1}, Rule(), several=False)
        return _add_examples(training, table, 0, labels, coding.other)
    return training


def model_classes(model: Model | None, training: Training, coding: Coding) -> list[Any]:
    """Return the classes that a model has, or will have once it is fitted, in its order."""
    if model is not None and hasattr(model, "classes_"):
        return model.classes_.tolist()
    names = set(training.codebook).union(*training.labels)
    if coding.tone:
        names = set(map(theme_of, names))
    if len(names) > MOST_CLASSES:
        limit = f"There are {len(names):,} classes; the limit is {MOST_CLASSES}."
        raise ValueError(" ".join([limit, *looks_several(names)]))
    if coding.other and model is not None:
        names.add(OTHER)
    return coding.in_order(names)


def _codebook_rows(source: Table | Mapping[Any, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Yield where each description stands, its class, and the description."""
    if isinstance(source, Mapping):
        for name, descriptions in source.items():
            for description in listed(descriptions) or [""]:
                yield "The codebook", name, description
        return
    rows = [(source.where(row), cells) for row, cells in source]
    name, description = _codebook_columns(source, [cells for _, cells in rows])
    header = source.columns
    if len(header[description].split()) > _LONGEST_HEADING:  # The file has no header.
        yield source.name, header[name], header[description]
    for where, cells in rows:
        yield where, cells[name], cells[description]


def _codebook_columns(table: Table, rows: list[list[str]]) -> tuple[int, int]:
    """Return the columns of names and descriptions, by their headings or else by their cells."""
    headings = list(map(plain_label, table.columns))
    letters = [sum(map(str.isalpha, "".join(cells))) for cells in zip(*rows, strict=True)]
    if len(letters) < 2:
        raise ValueError(f"{table.name} needs a column of classes and one of their descriptions.")
    columns = range(len(headings))
    description = max(columns, key=lambda k: (bool(_DESCRIPTION.search(headings[k])), letters[k]))

    def rank(k: int) -> tuple[bool, ...]:
        is_usual = (headings[k] == usual for usual in ("class", "label", "theme", "code"))
        is_distinct = len({cells[k] for cells in rows}) == len(rows)
        return k != description, *is_usual, "name" in headings[k], letters[k] > 0, is_distinct

    return max(columns, key=rank), description


def _read_codebook(source: Table | Mapping[Any, Any], rule: Rule) -> Training:
    codebook: dict[str, list[str]] = {}
    spellings: dict[str, str] = {}
    for where, name, description in _codebook_rows(source):
        plain = plain_label(name)
        if not plain:
            raise ValueError(f"{where}: a description has no class.")
        if not str(description).strip():
            raise ValueError(f"{where}: the class {name!r} has no description.")
        codebook.setdefault(rule(plain), []).append(description)
        spellings.setdefault(plain, str(name))
    if not codebook:
        raise ValueError("The codebook has no classes.")
    if len(codebook) > MOST_CLASSES:
        raise ValueError(
            f"The codebook has {len(codebook):,} classes, such as {min(codebook)[:30]!r}, and the "
            f"limit is {MOST_CLASSES}. It needs a column of classes and one of their descriptions."
        )
    notes = source.notes if isinstance(source, Table) else []
    return Training(codebook, spellings=spellings, notes=notes)


def _add_examples(
    described: Training, table: Table, text: int, columns: LabelColumns, other: bool
) -> Training:
    """Add the labelled rows of a table, with notes on those that are left out."""
    codebook, rule = described.codebook, columns.rule
    renamed = {NONE: OTHER} if other and NONE not in codebook else {}
    texts, labels = [], []
    left_out = Counter[str]()
    for _, cells in table:
        names = columns.read(cells, codebook)
        unmapped = [x for x in names or () if rule and x not in rule and theme_of(x) not in rule]
        if not cells[text]:
            left_out["no text"] += 1
        elif names is None:
            left_out["no label"] += 1
        elif unmapped and not columns.several:
            left_out[f"the label {unmapped[0][:30]!r}, which is in no class"] += 1
        else:
            texts.append(own_words(cells[text]))
            labels.append([renamed.get(name, name) for name in names if name not in unmapped])
    if columns.several and all(len(set(map(theme_of, own))) < 2 for own in labels):
        # With one class a row, the rows of a text are one example.
        of_text: dict[str, list[str]] = {}
        for own_text, own in zip(texts, labels, strict=True):
            of_text.setdefault(own_text, []).extend(own)
        texts, labels = list(of_text), list(of_text.values())
    notes = described.notes + table.notes + _left_out_notes(table, left_out)

    classes = set[str]().union(*labels)
    if columns.tone:
        classes = set(map(theme_of, classes))
    if not classes:
        raise ValueError(" ".join([f"No row of {table.name} has both a text and a class.", *notes]))
    if absent := set(rule.values()) - classes - set(codebook):
        raise ValueError(f"No row of {table.name} has a label of the class {min(absent)!r}.")
    if not columns.several:
        notes += looks_several(classes)
    if codebook and (lacking := sorted(classes - {*codebook, OTHER})):
        notes.append(Note(f"The codebook lacks {some(lacking)}, of which there are examples."))
    spellings = columns.spellings | described.spellings
    return replace(described, texts=texts, labels=labels, spellings=spellings, notes=notes)


def _left_out_notes(table: Table, reasons: Counter[str]) -> list[str]:
    commonest = Counter(dict(reasons.most_common(_MOST_NOTES)))
    if rest := reasons.total() - commonest.total():
        commonest["other labels that are in no class"] = rest
    return [table.left_out(count, reason) for reason, count in commonest.items()]
