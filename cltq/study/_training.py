"""What a model learns from: a codebook's descriptions, and a table's examples."""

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
    plain_label,
)
from cltq.support.checks import listed
from cltq.support.messages import Note, some
from cltq.support.tone import OTHER, theme_of

_MOST_NOTES = 6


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
    advice = "the header class,description"
    name_column = source.find(advice, "class", "label", "theme", "code")
    description_column = source.find(advice, "description", "definition")
    for row, cells in source:
        yield source.where(row), cells[name_column], cells[description_column]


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
            texts.append(cells[text])
            labels.append([renamed.get(name, name) for name in names if name not in unmapped])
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
