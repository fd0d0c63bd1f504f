"""Reads what an analysis is given, so that every fault shows before the long work begins."""

import os
import shlex
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from cltq import tables
from cltq.analysis._choice import choose_model
from cltq.analysis._teaching import Teaching
from cltq.presets import load_preset
from cltq.samples import DOUBTS, Entry, read_entries
from cltq.scorers import OTHER
from cltq.support.checks import check_count, is_path, listed
from cltq.support.messages import counted
from cltq.tables import NONE, UNSURE, LabelColumns, Rule, Table, plain_label

_COLUMN_FLAGS = ("date", "per", "date_format", "language_column", "weight")
_SAMPLE_FLAGS = (
    "data checked codebook train preset model predictions text label by weight sheet encoding"
)


class Inputs:
    """The tables that `flags`, the arguments of `analyse`, name.

    `classes` are the model's, in its order, whether or not it is fitted yet, and `spellings` has
    each plain one as the user spelt it. `entries` are the rows of the checked files. Later steps
    add their notes and warnings to `messages`.
    """

    def __init__(self, flags: Any, sampling: bool = False):
        flags.predictions, flags.prevalence = flags.predictions or None, flags.prevalence or None
        self.flags, self.rule = flags, Rule(flags.classes)
        check_count(flags.random_state or 0, "--seed", minimum=0)
        self.model = choose_model(flags, needed=not sampling)
        self.several = flags.several or getattr(self.model, "several", False)
        self.other = flags.other or getattr(self.model, "other", False)
        if len(listed(flags.label)) > 1 and not self.several:
            raise ValueError("--label is given once, unless --several has a column for each class.")
        self.spellings = {plain_label(name): str(name) for name in flags.classes or ()}
        self.spellings |= getattr(self.model, "spellings_", {})
        self.teaching = Teaching(self.spellings)
        if flags.codebook is not None:
            self.teaching.describe(self._codebook(flags.codebook), self.rule)

        by, predictions = listed(flags.by), listed(flags.predictions)
        named = [flags.text, *by, *predictions, flags.date, flags.weight]
        self.table = Table(flags.data, named, flags.encoding, flags.sheet)
        self.source = None if flags.train is None else self._beside(flags.train)
        self.filled = [self._beside(source) for source in listed(flags.checked)]
        identified = sampling or bool(self.filled)
        has_text = identified or self.model or flags.text or self.table.has("text")
        self.collection = tables.Collection(
            self.table,
            self._text(self.table) if has_text else None,
            by=by,
            language=getattr(self.model, "target_language", flags.language),
            predictions=predictions,
            several=self.several,
            identified=identified,
            **{name: getattr(flags, name) for name in _COLUMN_FLAGS},
        )
        if source := self.source:
            self.teaching.read(source, self._text(source), self._labels(source), self.other)
        elif flags.preset is not None:
            columns = LabelColumns({"label": 0}, Rule(), several=False)
            self.teaching.read(Table(load_preset(flags.preset)), 1, columns, self.other)
        self.classes = self._classes()
        self.entries = [entry for table in self.filled for entry in self._entries(table)]
        self.messages = self.collection.notes + self.teaching.messages
        self.messages += [note for table in self.filled for note in table.notes]

    def _beside(self, source: Any, *names: str) -> Table:
        """Open a table for which ``--encoding`` and ``--sheet`` may not be meant."""
        wanted = [*names, self.flags.text, *listed(self.flags.label)]
        return Table(source, wanted, self.flags.encoding, self.flags.sheet, lenient=True)

    def _codebook(self, source: Any) -> Iterator[tuple[str, Any, Any]]:
        if isinstance(source, Mapping):
            for name, lines in source.items():
                yield from (("The codebook", name, line) for line in listed(lines) or [""])
            return
        table, advice = self._beside(source, "class", "description"), "the header class,description"
        name = table.find(advice, "class", "label", "theme", "code")
        line = table.find(advice, "description", "definition")
        yield from ((table.where(row), cells[name], cells[line]) for row, cells in table)
        self.teaching.messages += table.notes

    def _text(self, table: Table) -> int:
        """Find the column of ``--text``, or the usual one if another table has that."""
        name = self.flags.text
        elsewhere = name is None or any(t.has(name) for t in (self.table, self.source) if t)
        return table.find("--text", name, "text" if elsewhere else None)

    def _labels(self, table: Table, names: list[str] | None = None) -> LabelColumns:
        """Find the columns of ``--label``, or the usual one if another table has those."""
        names = listed(self.flags.label) if names is None else names
        elsewhere = not names or any(t.has(names[0]) for t in (self.source, *self.filled) if t)
        usual = ("label", "choices") if elsewhere and len(names) < 2 else ()
        columns = {name: table.find("--label", name, *usual) for name in names or ["label"]}
        checked = table is not self.source
        return LabelColumns(columns, self.rule, self.several, checked, self.spellings).of(table)

    def _classes(self) -> list[Any]:
        if self.flags.model is not None and self.model is not None:
            return self.model.classes_.tolist()
        last = [OTHER] if self.other and self.model is not None else []
        return sorted(self.teaching.classes() - set(last)) + last

    def _entries(self, table: Table) -> list[Entry]:
        names, classes = listed(self.flags.label), list(map(plain_label, self.classes))
        if table.has(NONE) and table.has(UNSURE):  # cltq's own sheet of ticks.
            if not self.several:
                raise ValueError(f"{table.name} has a column for each class; add --several.")
            names = table.columns[2 : table.find(UNSURE, UNSURE) + 1]
        elif table.has("label") and self.source and all(map(self.source.has, names)):
            names = []  # Those are the training table's.
        elif self.several and not names and not table.has("label"):
            names = list(filter(table.has, classes))
        unasked = set(classes) - {*(self.rule(plain_label(name)) for name in names), OTHER}
        if len(names) > 1 and unasked:
            raise ValueError(
                f"{table.name} has no column for the class {min(unasked)!r}, so nobody checked it. "
                "Add one beside the other classes', and tick the rows that touch it."
            )
        labels, text = self._labels(table, names), table.find("--text", self.flags.text, "text")
        return read_entries(table, text, labels, {*classes, *self._also_classes(table, labels)})

    def _also_classes(self, table: Table, labels: LabelColumns) -> set[str]:
        """Return the words such as "none" and "unclear" that are classes of the predictions."""
        if not (predictions := self.collection.predictions):
            return set()
        said = {plain_label(cell) for column in predictions.values() for cell in column[:1000]}
        said |= {word for word in DOUBTS for name in predictions if name.lower().endswith(word)}
        if not (table.has("draw") or self.classes or self.other):  # Not our sheet, with our words.
            written = {plain_label(labels.written(cells)) for _, cells in table} - tables.MISSING
            said |= written if len(written) == 2 and said.isdisjoint(written) else {NONE}
        return said & (DOUBTS if self.several else {*DOUBTS, NONE})

    def described(self) -> dict[str, str]:
        """Return what went in, for the report."""
        flags, texts, codebook = self.flags, self.teaching.texts, self.teaching.codebook
        source = self.source.short_name if self.source else f"the built-in {flags.preset} examples"
        inputs = {
            "Labelled examples": texts and f"{len(texts):,} in {source}",
            "Codebook": codebook and counted(len(codebook), "description"),
            "Saved model": is_path(flags.model) and os.path.basename(flags.model),
            "Predictions": ", ".join(self.collection.predictions),
            "Checked labels": ", ".join(table.short_name for table in self.filled),
            "Weights": flags.weight,
        }
        return {key: str(value) for key, value in inputs.items() if value}

    def sample_command(self, n: int | None = None) -> str:
        """Return the command that draws a sample of this data, or tops up the checked one."""
        words = ["cltq", "sample"]
        for name in _SAMPLE_FLAGS.split():
            for value in listed(getattr(self.flags, name)):
                words += [f"--{name}", os.fspath(value) if is_path(value) else "FILE"]
        for name, labels in (self.flags.classes or {}).items():
            words += ["--classes", f"{name}={','.join(map(str, listed(labels)))}"]
        words += [f"--{name}" for name in ("several", "other") if getattr(self.flags, name)]
        out = next(name for i in count(1) if (name := f"check-{i}.xlsx") not in " ".join(words))
        return shlex.join([*words, *(["-n", str(n)] if n else []), "--out", out])
