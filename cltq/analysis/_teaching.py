"""What a model learns from: a codebook's descriptions, and a table's examples."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cltq import tables
from cltq.model import CrossLingualQuantifier
from cltq.scorers import OTHER
from cltq.support.messages import Note, some
from cltq.tables import NONE, LabelColumns, Rule, Table, plain_label

_MOST_NOTES = 6


@dataclass
class Teaching:
    """Descriptions and examples, with plain classes. `spellings` has those as they were written."""

    spellings: dict[str, str]
    codebook: dict[str, list[str]] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)

    def describe(self, rows: Iterable[tuple[str, Any, Any]], rule: Rule) -> None:
        """Take in a codebook's rows: where each stands, its class and its description."""
        for where, name, line in rows:
            if not plain_label(name):
                raise ValueError(f"{where}: a description has no class.")
            if not str(line).strip():
                raise ValueError(f"{where}: the class {name!r} has no description.")
            self.codebook.setdefault(rule(plain_label(name)), []).append(line)
            self.spellings.setdefault(plain_label(name), str(name))
        if not self.codebook:
            raise ValueError("The codebook has no classes.")

    def read(self, table: Table, text: int, columns: LabelColumns, other: bool) -> None:
        """Take in the labelled rows of a table, and note those that are left out."""
        left_out, rule = Counter[str](), columns.rule
        renamed = {NONE: OTHER} if other and NONE not in self.codebook else {}
        for _, cells in table:
            labels = columns.read(cells, self.codebook)
            outside = [label for label in labels or () if rule and label not in rule]
            if not cells[text] or labels is None:
                left_out["no label" if cells[text] else "no text"] += 1
            elif outside and not columns.several:
                left_out[f"the label {outside[0][:30]!r}, which is in no class"] += 1
            else:
                self.texts.append(cells[text])
                self.labels.append([renamed.get(k, k) for k in labels if k not in outside])
        commonest = left_out.most_common(_MOST_NOTES)
        if rest := left_out.total() - sum(n for _, n in commonest):
            commonest.append(("other labels that are in no class", rest))
        self.messages += table.notes + [table.left_out(n, why) for why, n in commonest]
        if not (names := {name for own in self.labels for name in own}):
            empty = f"No row of {table.name} has both a text and a class."
            raise ValueError(" ".join([empty, *self.messages]))
        if absent := set(rule.values()) - names - set(self.codebook):
            raise ValueError(f"No row of {table.name} has a label of the class {min(absent)!r}.")
        if not columns.several:
            self.messages += tables.looks_several(names)
        if self.codebook and (lacking := names - {*self.codebook, OTHER}):
            note = f"The codebook lacks {some(sorted(lacking))}, of which there are examples."
            self.messages.append(Note(note))

    def classes(self) -> set[str]:
        """Return every class that is described or has examples."""
        names = set(self.codebook).union(*self.labels)
        if len(names) > tables.MOST_CLASSES:
            limit = f"There are {len(names):,} classes; the limit is {tables.MOST_CLASSES}."
            raise ValueError(" ".join([limit, *tables.looks_several(names)]))
        return names

    def fit(self, model: Any, target: Iterable[str], prevalence: Mapping[str, float]) -> None:
        """Fit a model. The word method also takes the `target`, and any mix but for one class."""
        words = isinstance(model, CrossLingualQuantifier)
        labels: Any = self.labels if not words and model.several else [k for (k,) in self.labels]
        if words:
            mix = {plain_label(name): share for name, share in prevalence.items()}
            if len(rest := set(labels) - set(mix)) == 1 and set(mix) < set(labels):
                mix[rest.pop()] = 1 - sum(mix.values())
            model.fit(self.texts, labels, target, target_prevalence=mix or None)
        else:
            model.fit(self.texts or None, labels, self.codebook)
