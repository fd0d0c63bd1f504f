"""The checked files: their rows among the documents, and which of their labels are usable."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cltq.inference import Checked
from cltq.model import OTHER, CrossLingualQuantifier, Model, encode_answers, unknown_labels
from cltq.study._tables import Coding, Tables
from cltq.study.files import (
    MISSING,
    NONE,
    UNSURE,
    Documents,
    LabelColumns,
    Table,
    looks_several,
    plain_label,
)
from cltq.study.samples import UNSURE_WORDS, Sample, place_entries, read_entries
from cltq.support.messages import Note, counted, graded, some
from cltq.support.spool import has_content

_PREDICTIONS_LOOKED_AT = 1000
_SKIPPED = (
    "{part:.0%} of the sample was skipped or unsure. The intervals allow for any class in those "
    "rows. To narrow them, give those rows a class, or 'none'."
)
_UNCOVERED = (
    "The checked labels do not stand for about {part:.0%} of the documents, such as rows that were "
    "added since. The intervals allow for any class in those. To check them, run: {command}"
)


@dataclass(frozen=True)
class Labels:
    """The labels of a sample's entries, as classes."""

    sample: Sample
    lists: list[list[str]]  # Each entry's classes.
    usable: np.ndarray  # Whether the entry has an answer that counts.
    out_of_scope: np.ndarray  # Whether it is no document, or has a rating that is in no class.
    spellings: dict[str, str]
    notes: list[str]

    def usable_lists(self) -> list[list[str]]:
        """Return the classes of each entry that counts."""
        return [self.lists[i] for i in np.flatnonzero(self.usable)]


@dataclass(frozen=True)
class Checks:
    """The study's classes, with any that only the checkers use; and the checkers' answers."""

    classes: list[Any]
    checked: Checked | None = None
    notes: list[str] = field(default_factory=list)


def read_labels(tables: Tables, documents: Documents, classes: list[Any], coding: Coding) -> Labels:
    """Read the checked files, and find each of their rows among the documents."""
    plain_classes = [plain_label(name) for name in classes]
    entries, spellings, notes = [], dict[str, str](), []
    for table in tables.checked:
        columns = _label_columns(tables, table, plain_classes, coding)
        names = {*plain_classes, *_predicted_words(documents, table, columns, classes, coding)}
        entries += read_entries(
            table, table.find("--text", tables.columns.text, "text"), columns, names
        )
        spellings = columns.spellings | spellings
        notes += table.notes
    sample = place_entries(entries, documents)

    no_class = [] if coding.several else [OTHER]
    is_answered = np.array([entry.labels is not None for entry in sample.entries], bool)
    lists = [no_class if entry.labels == [] else entry.labels or [] for entry in sample.entries]
    # A rating outside the classes is left out, as in training.
    ratings = {name for names in lists for name in names if coding.rule and name[0].isdigit()}
    is_unmapped = _holding(lists, ratings - set(coding.rule))
    is_placeholder = np.array([not has_content(entry.text) for entry in sample.entries], bool)
    is_placeholder &= sample.rows < 0
    notes += sample.conflicts()
    blank_rows = set(sample.rows[~sample.filled]) - {*sample.rows[sample.filled], -1}
    for reason, count in [
        ("no label", len(blank_rows)),
        ("a rating in no class", is_unmapped.sum()),
        ("a placeholder for a text", is_placeholder.sum()),
    ]:
        if count:
            row_count = counted(count, "row")
            notes.append(Note(f"Left out of the checked labels: {row_count} with {reason}."))
    out_of_scope = is_unmapped | is_placeholder
    return Labels(sample, lists, is_answered & ~out_of_scope, out_of_scope, spellings, notes)


def settle_checks(
    labels: Labels, classes: list[Any], model: Model | None, coding: Coding, command: str
) -> Checks:
    """Set the typos aside, add the checkers' new classes, and return their answers.

    `command` tops the sample up, and is quoted if the sample does not cover all documents.
    """
    if not labels.sample.entries:
        return Checks(classes if model else _in_order(classes, coding))
    new_classes, typos, notes = _unknown(labels, classes, model, coding.several)
    classes = classes + new_classes if model else _in_order(classes + new_classes, coding)
    usable = labels.usable & ~_holding(labels.lists, typos)
    if not usable.any():
        raise ValueError("No row of the checked files has both a text and a class.")
    lists = [labels.lists[i] for i in np.flatnonzero(usable)]
    y = encode_answers(lists, [plain_label(name) for name in classes], not coding.several)
    checked, skipped = labels.sample.checked(usable, y, labels.out_of_scope)
    notes += map(Note, checked.notes)
    for part, message in [(skipped, _SKIPPED), (labels.sample.uncovered, _UNCOVERED)]:
        if part:
            notes.append(graded(message.format(part=max(part, 0.01), command=command), part))
    return Checks(classes, checked, notes)


def _in_order(classes: list[str], coding: Coding) -> list[str]:
    """Sort the classes as a model would."""
    return sorted(classes, key=lambda name: (coding.other and name == OTHER, name))


def _holding(lists: list[list[str]], wanted: Container[str]) -> np.ndarray:
    """Mark the entries that have one of the wanted labels."""
    return np.array([any(name in wanted for name in names) for names in lists], bool)


def _unknown(
    labels: Labels, classes: list[Any], model: Model | None, several: bool
) -> tuple[list[str], dict[str, str], list[str]]:
    """Return the checkers' new classes, their typos, and notes on both."""

    def rows_with(label: str) -> str:
        entries = np.flatnonzero(_holding(labels.lists, [label]))
        return some(labels.sample.entries[i].where for i in entries)

    known, lists = [plain_label(name) for name in classes], labels.usable_lists()
    unknown = unknown_labels(lists, known, named=model is not None)
    joined = looks_several([*known, *unknown.new])
    if joined and not several and not looks_several(known):
        raise ValueError(joined[0])
    is_foreign = unknown.foreign and all(lists)
    cannot_be_added = unknown.new and isinstance(model, CrossLingualQuantifier)
    for label in [*unknown.new, *unknown.typos] if is_foreign or cannot_be_added else []:
        error = f"The label {label!r} ({rows_with(label)}) is none of the classes, {known}."
        raise ValueError(error if is_foreign else f"{error} The word method cannot add one.")
    warnings = [
        f"The label {typo!r} looks like a typo of {meant!r}, and was not counted: "
        f"{rows_with(typo)}."
        for typo, meant in unknown.typos.items()
    ]
    return unknown.new, unknown.typos, warnings + unknown.notes


def _label_columns(
    tables: Tables, table: Table, classes: list[str], coding: Coding
) -> LabelColumns:
    """Find a checked file's column of labels, or its column of ticks for each class."""
    names = tables.columns.label
    if table.has(NONE) and table.has(UNSURE):  # cltq's own sheet of ticks, after row and text.
        if not coding.several:
            raise ValueError(f"{table.name} has a column for each class; add --several.")
        names = table.columns[2 : table.find(UNSURE, UNSURE) + 1]
    elif table.has("label") and tables.train and all(map(tables.train.has, names)):
        names = []  # Those are the training table's.
    elif coding.several and not names and not table.has("label"):
        names = [name for name in classes if table.has(name)]
    unasked = set(classes) - {coding.rule(plain_label(name)) for name in names} - {OTHER}
    if len(names) > 1 and unasked:
        raise ValueError(
            f"{table.name} has no column for the class {min(unasked)!r}, so nobody checked it. "
            "Add one beside the other classes', and tick the rows that touch it."
        )
    return tables.label_columns(table, names, coding)


def _predicted_words(
    documents: Documents, table: Table, columns: LabelColumns, classes: list[Any], coding: Coding
) -> set[str]:
    """Return the words such as "none" and "unclear" that are classes of the predictions."""
    if not documents.predictions:
        return set()
    words = set()
    for name, cells in documents.predictions.items():
        words |= {plain_label(cell) for cell in cells[:_PREDICTIONS_LOOKED_AT]}
        words |= {word for word in UNSURE_WORDS if name.lower().endswith(word)}
    if not (table.has("draw") or classes or coding.other):  # The file has the user's own words.
        written = {plain_label(columns.written(cells)) for _, cells in table} - MISSING
        words |= written if len(written) == 2 and words.isdisjoint(written) else {NONE}
    return words & (UNSURE_WORDS if coding.several else UNSURE_WORDS | {NONE})
