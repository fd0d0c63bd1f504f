"""The checked files' labels: which are usable, what they add, and what they do not stand for."""

from typing import Any

import numpy as np

from cltq.analysis._inputs import Inputs
from cltq.inference import Checked
from cltq.model import CrossLingualQuantifier, Labels, answers_to
from cltq.samples import Sample
from cltq.scorers import OTHER
from cltq.support.messages import Note, counted, graded, some
from cltq.tables import looks_several, plain_label

_SKIPPED = (
    "{} of the sample was skipped or unsure. The intervals allow for any class in those rows. To "
    "narrow them, give those rows a class, or 'none'."
)
_OWED = (
    "The checked labels do not stand for about {} of the documents, such as rows that were added "
    "since. The intervals allow for any class in those. To check them, run: {}"
)


class Checks:
    """The rows of the checked files, placed in the collection."""

    def __init__(self, inputs: Inputs):
        self.inputs, self.sample = inputs, Sample(inputs.entries, inputs.collection)
        inputs.messages += self.sample.conflicts()
        none, rule = [] if inputs.several else [OTHER], inputs.rule
        self._labels = [e.labels or (none if e.labels == [] else None) for e in self.sample.entries]
        # A rating outside the classes is left out, as in training.
        ratings = {k for own in self._labels for k in own or () if rule and k[0].isdigit()}
        self._outside = self._holding(ratings - set(rule))
        self._used = ~self._outside & [own is not None for own in self._labels]

    def _holding(self, names: Any) -> np.ndarray:
        return np.array([any(k in names for k in own or ()) for own in self._labels], bool)

    def _rows(self, label: str) -> str:
        return some(self.sample.entries[i].where for i in np.flatnonzero(self._holding([label])))

    def _lists(self) -> list[list[str]]:
        return [self._labels[i] or [] for i in np.flatnonzero(self._used)]

    def labels(self, classes: list[Any]) -> Labels:
        """Return how the usable labels stand to these classes."""
        return Labels(self._lists(), list(map(plain_label, classes)), self.inputs.model is not None)

    def new_classes(self, classes: list[Any]) -> list[str]:
        """Return the classes that only the checkers use, and set their typos aside."""
        plain, found = list(map(plain_label, classes)), self.labels(classes)
        joined = looks_several([*plain, *found.new])
        if joined and not self.inputs.several and not looks_several(plain):
            raise ValueError(joined[0])
        foreign = found.foreign and (found.new or found.typos) and all(self._lists())
        fixed = found.new and isinstance(self.inputs.model, CrossLingualQuantifier)
        if fixed or foreign:
            label = [*found.new, *found.typos][0]
            error = f"The label {label!r} ({self._rows(label)}) is none of the classes, {plain}."
            raise ValueError(error if foreign else f"{error} The word method cannot add one.")
        for typo, meant in found.typos.items():
            slip = f"The label {typo!r} looks like a typo of {meant!r}"
            self.inputs.messages.append(f"{slip}, and was not counted: {self._rows(typo)}.")
        self._used &= ~self._holding(found.typos)
        self.inputs.messages += found.notes
        return found.new

    def answers(self, classes: list[Any]) -> Checked:
        """Return the usable labels, and note what they do not stand for."""
        if not self._used.any():
            raise ValueError("No row of the checked files has both a text and a class.")
        y = answers_to(self._lists(), list(map(plain_label, classes)), not self.inputs.several)
        sample, checked = self.sample, self.sample.checked(self._used, y, self._outside)
        blank = set(sample.rows[~sample.filled]) - {*sample.rows[sample.filled], -1}
        for why, n in [("no label", len(blank)), ("a rating in no class", self._outside.sum())]:
            note = f"Left out of the checked labels: {counted(n, 'row')} with {why}."
            self.inputs.messages += [Note(note)] if n else []
        self.inputs.messages += map(Note, checked.notes)
        for part, message in [(sample.skipped, _SKIPPED), (sample.owed, _OWED)]:
            message = message.format(f"{max(part, 0.01):.0%}", self.inputs.sample_command())
            self.inputs.messages += [graded(message, part)] if part else []
        return checked
