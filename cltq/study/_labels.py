"""Reads the checked files, and makes one sample of today's documents out of them."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from cltq.study._tables import Coding, Tables
from cltq.study.files import (
    MISSING,
    NONE,
    UNSURE,
    Documents,
    LabelColumns,
    Table,
    holds_ticks,
    plain_label,
)
from cltq.study.samples import (
    OWN_COLUMNS,
    UNSURE_WORDS,
    Design,
    Matched,
    file_code,
    match,
    read_entries,
    work_out_design,
)
from cltq.support.messages import Note, counted
from cltq.support.spool import has_content
from cltq.support.tone import OTHER, theme_of

_PREDICTIONS_LOOKED_AT = 1000


@dataclass(frozen=True)
class Labels:
    """The checked files' entries, and the sample of today's documents that they make."""

    sheet: Matched
    design: Design
    out_of_scope: np.ndarray  # Whether an entry is no document, or has a rating in no class.
    spellings: dict[str, str]
    notes: list[str]
    has_tone: bool  # Whether any file tells a criticism from a mention.
    codes: str  # Of all the files, which the next sheet replaces.

    def lists(self, several: bool) -> list[list[str]]:
        """Return the classes of each entry that has an answer."""
        no_class = [] if several else [OTHER]
        entries = zip(self.sheet.entries, self.out_of_scope, strict=True)
        return [
            e.labels or no_class for e, is_out in entries if e.labels is not None and not is_out
        ]


def read_labels(
    tables: Tables, documents: Documents, classes: list[Any], coding: Coding, seed: int = 0
) -> Labels:
    """Read the checked files, find their rows among the documents, and work out their chances."""
    plain_classes = [plain_label(name) for name in classes]
    files = []
    spellings: dict[str, str] = {}
    notes = list(tables.notes)
    has_tone = False
    for table in tables.checked:
        columns = _label_columns(tables, table, plain_classes, coding)
        names = {*plain_classes, *_predicted_words(documents, table, columns, classes, coding)}
        text = table.find("--text", tables.columns.text, "text")
        files.append(read_entries(table, text, columns, names))
        spellings = columns.spellings | spellings
        notes += table.notes
        has_tone |= columns.has_tone
    # A sheet has all labels of the files that it was made from, unless those have changed since.
    codes = list(map(file_code, files))
    replaced = "".join({entry.draw.replaces for file in files for entry in file if entry.draw})
    current = [file for file, code in zip(files, codes, strict=True) if code not in replaced]
    entries = list(chain(*current))
    sheet = match(entries, documents)

    # A rating outside the classes is left out, as in training.
    def is_unmapped(label: str) -> bool:
        return bool(coding.rule) and label[0].isdigit() and theme_of(label) not in coding.rule

    unmapped = np.array([any(map(is_unmapped, entry.labels or ())) for entry in entries], bool)
    placeholders = np.array([not has_content(entry.text) for entry in entries], bool)
    placeholders &= sheet.rows < 0
    design = work_out_design(sheet, seed)
    unreached = {row for row in sheet.rows if row >= 0 and not design.rates[row]}
    for reason, count in [
        ("no label", len(unreached)),
        ("a rating in no class", unmapped.sum()),
        ("a placeholder for a text", placeholders.sum()),
    ]:
        if count:
            rows = counted(count, "row")
            notes.append(Note(f"Left out of the checked labels: {rows} with {reason}."))
    return Labels(
        sheet, design, unmapped | placeholders, spellings, notes, has_tone, "".join(sorted(codes))
    )


def _label_columns(
    tables: Tables, table: Table, classes: list[str], coding: Coding
) -> LabelColumns:
    """Find a checked file's column of labels, or its column of ticks for each class."""
    names = tables.columns.label
    if table.has(NONE) and (table.has(UNSURE) or not (names or table.has("label"))):
        if not coding.several:
            raise ValueError(f"{table.name} has a column for each class; add --several.")
        names = _tick_columns(tables, table, classes)
    elif table.has("label") and tables.train and all(map(tables.train.has, names)):
        names = []  # Those are the training table's.
    elif coding.several and not names and not table.has("label"):
        names = [name for name in classes if table.has(name)]
    return tables.label_columns(table, names, coding)


def _tick_columns(tables: Tables, table: Table, classes: list[str]) -> list[str]:
    """Return a sheet's columns of ticks: those from its text to "none", and any that were added."""
    written = range(table.find("--text", tables.columns.text, "text") + 1, table.find(NONE, NONE))
    known = {*classes, *map(plain_label, tables.columns.predictions), NONE, UNSURE}
    names = []
    for position, name in enumerate(table.columns):
        is_foreign = not name or name in OWN_COLUMNS or tables.data.has(name)
        is_added = not is_foreign and holds_ticks(table, position)
        if position in written or plain_label(name) in known or is_added:
            names.append(name)
    return names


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
