"""The tables that a study is given, and where their texts and labels stand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cltq.model import Model
from cltq.study.files import (
    Classes,
    Columns,
    Documents,
    LabelColumns,
    Rule,
    Table,
    expanded,
    is_pattern,
    plain_label,
    read_documents,
)
from cltq.support.checks import listed
from cltq.support.messages import Note
from cltq.support.tone import OTHER, theme_of, with_tone


@dataclass(frozen=True)
class Coding:
    """How labels become classes."""

    rule: Rule  # The class of each label that ``--classes`` maps.
    several: bool  # Whether a document may be in any number of classes.
    other: bool  # Whether there is a class for the documents that are in none of the rest.
    tone: bool  # Whether each class has a second, for the documents that criticise it.
    spellings: dict[str, str]  # Each plain class, as ``--classes`` or a saved model spells it.

    def in_order(self, classes: Iterable[str]) -> list[str]:
        """Sort the classes as a model would, with each theme's negative class if there is tone."""
        names = set(map(theme_of, classes) if self.tone else classes)
        ordered = sorted(names, key=lambda name: (self.other and name == OTHER, name))
        return with_tone(ordered) if self.tone else ordered


def coding_scheme(
    classes: Classes | None, several: bool, other: bool, tone: bool, model: Model | None
) -> Coding:
    """Join what the arguments and a saved model say of the classes."""
    spellings = {plain_label(name): str(name) for name in classes or ()}
    return Coding(
        rule=Rule(classes),
        several=several or getattr(model, "several", False),
        other=other or getattr(model, "other", False),
        tone=tone or getattr(model, "tone", False),
        spellings=spellings | getattr(model, "spellings_", {}),
    )


@dataclass(frozen=True)
class Tables:
    """The opened tables. ``--text`` and ``--label`` may be meant for only some of them."""

    data: Table
    train: Table | None
    codebook: Table | Mapping[Any, Any] | None
    checked: list[Table]
    columns: Columns
    notes: list[str]

    def read_documents(
        self, model: Model | None, language: str | None, several: bool, sampling: bool = False
    ) -> Documents:
        """Read the data. Predictions that are merely counted need no column of texts."""
        is_matched = sampling or bool(self.checked)
        has_text = is_matched or model is not None or self.columns.text or self.data.has("text")
        text = self.text_column(self.data) if has_text else None
        language = getattr(model, "target_language", language)
        return read_documents(self.data, text, self.columns, language, several, is_matched)

    def text_column(self, table: Table) -> int:
        """Find the column of ``--text``, or the usual one if another table has that."""
        name = self.columns.text
        others = filter(None, [self.data, self.train])
        usual_will_do = name is None or any(other.has(name) for other in others)
        return table.find("--text", name, "text" if usual_will_do else None)

    def label_columns(self, table: Table, names: list[str], coding: Coding) -> LabelColumns:
        """Find the named columns of labels, or the usual one if another table has those."""
        others = filter(None, [self.train, *self.checked])
        named_elsewhere = len(names) == 1 and any(other.has(names[0]) for other in others)
        usual = ("label", "choices") if named_elsewhere or not names else ()
        positions = {name: table.find("--label", name, *usual) for name in names or ["label"]}
        is_checked = table is not self.train
        columns = LabelColumns(positions, coding.rule, coding.several, is_checked, coding.tone)
        return columns.of(table)


def open_tables(
    data: Any,
    train: Any,
    codebook: Any,
    checked: Any,
    columns: Columns,
    encoding: str | None,
    sheet: str | None,
) -> Tables:
    """Open every table and find its header, so that a bad file fails before the long work."""

    def beside(source: Any, *names: str) -> Table:
        # The encoding and the sheet may be meant for the data alone.
        return Table(source, [*names, columns.text, *columns.label], encoding, sheet, lenient=True)

    if codebook is not None and not isinstance(codebook, Mapping):
        codebook = beside(codebook, "class", "description")
    wanted = [columns.text, *columns.by, *columns.predictions, columns.date, columns.weight]
    unmatched = [Path(x).parts[-2:] for x in listed(checked) if is_pattern(x) and not expanded(x)]
    return Tables(
        data=Table(data, wanted, encoding, sheet),
        train=None if train is None else beside(train),
        codebook=codebook,
        checked=[beside(source) for source in expanded(checked)],
        columns=columns,
        notes=[Note(f"No checked file fits {Path(*end)} yet.") for end in unmatched],
    )
