"""From the inputs to the cells: the classes, the checked labels, and a model or predictions."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from cltq.analysis._inputs import Inputs
from cltq.estimate import Estimate, class_values, conclude
from cltq.inference import Cells, Checked, Scores, Supplied
from cltq.model import CrossLingualQuantifier, Labels, Question, answers_to
from cltq.samples import Sample
from cltq.scorers import OTHER
from cltq.support.checks import QuantificationWarning
from cltq.support.messages import Note, counted, graded, some
from cltq.tables import NO_DATE, Predictions, looks_several, plain_label

_SKIPPED = (
    "{} of the sample was skipped or unsure. The intervals allow for any class in those rows. To "
    "narrow them, give those rows a class, or 'none'."
)
_OWED = (
    "The checked labels do not stand for about {} of the documents, such as rows that were added "
    "since. The intervals allow for any class in those. To check them, run: {}"
)
_WANTED_WIDTH = 0.15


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
        return Labels(self._lists(), list(map(plain_label, classes)))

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


class Study:
    """Settles the classes and places the checked labels. `run` then does the long work."""

    cells: Cells
    scores: Scores

    def __init__(self, inputs: Inputs):
        self.inputs, self.model, flags = inputs, inputs.model, inputs.flags
        self.given = None
        classes, checks = inputs.classes, Checks(inputs) if inputs.filled else None
        focus = None if flags.focus is None else plain_label(flags.focus)
        if inputs.collection.predictions:
            known = {*classes, *(checks.labels(classes).new if checks else ())} - {OTHER}
            self.given = Predictions(inputs.collection, inputs.rule, known, focus, inputs.several)
            classes = list({*classes, *self.given.classes, *[OTHER] * inputs.other})
            inputs.messages += self.given.warnings
            inputs.spellings = self.given.spellings | inputs.spellings
        classes = classes + (checks.new_classes(classes) if checks else [])
        if self.model is None:
            classes.sort(key=lambda name: (inputs.other and name == OTHER, name))
        self.checked = checks.answers(classes) if checks else None
        self.classes, plain = classes, list(map(plain_label, classes))
        if focus not in (None, *plain):
            raise ValueError(f"--focus {focus!r} is not one of the classes, {plain}.")
        self.focus = None if focus is None else classes[plain.index(focus)]
        values = {plain_label(name): value for name, value in (flags.values or {}).items()}
        self.values = class_values(plain, values)

    def run(self) -> Estimate:
        """Fit, score and infer. This sets `cells` and `scores`, and the `model` to save."""
        flags, collection = self.inputs.flags, self.inputs.collection
        question = Question(
            flags.confidence,
            collection.weights,
            by=collection.by,
            periods=collection.periods,
            undated=NO_DATE,
            checked=self.checked,
            classes=self.classes,
            whole=flags.scores is not None,
            progress=flags.progress,
        )
        if self.model is not None:
            method, doubts = self._by_model(self.model, question)
        else:
            self.scores = self._supplied()
            supplied = Supplied(self.checked, not self.inputs.several)
            self.cells = question.answer(supplied, self.scores, self.classes)
            method, doubts = "Uncorrected count of the given predictions.", self.cells.doubts()
        self.inputs.messages += doubts
        doubts = [message for message in self.inputs.messages if not isinstance(message, Note)]
        estimate = conclude(self.cells.whole, self.classes, method, doubts)
        if self.model is None and self.checked is None:
            estimate.warnings.append(
                "This is an uncorrected count: nothing shows how often the predictions are wrong, "
                f"so it has no interval. For one of {100 * _WANTED_WIDTH:.0f} points, check about "
                f"{estimate.labels_needed(_WANTED_WIDTH):,} documents, drawn by cltq sample."
            )
        return estimate

    def _supplied(self) -> Scores:
        """Return the predictions, with a column for every class. Without any, all are alike."""
        collection, given, checked = self.inputs.collection, self.given, self.checked
        p = np.full((collection.size, len(self.classes)), 1 / len(self.classes))
        if given is not None:
            columns = dict(zip(given.classes, given.probabilities.T, strict=True))
            if self.inputs.several:
                columns.setdefault(OTHER, (1 - given.probabilities).prod(axis=1))
            absent = 0 * given.probabilities[:, 0]
            p = np.column_stack([columns.get(k, absent) for k in self.classes])
        readable = ~np.isnan(p).any(axis=1)
        p = np.where(readable[:, None], p, p[readable].mean(axis=0))
        if given is not None and given.assumed:
            first, second = map(self.classes.index, given.classes)
            if checked and np.cov(p[checked.rows, second], checked.y == second, ddof=0)[0, 1] < 0:
                p[:, [first, second]], second = p[:, [second, first]], first
            taken = f"The predictions are taken as the probability of {self.classes[second]!r}"
            self.inputs.messages.append(Note(f"{taken}; --focus names another class."))
        if missing := int((~readable).sum()):
            note = f"{missing:,} of the rows have no prediction of a class."
            self.inputs.messages.append(Note(note))
        return Scores(p, readable, {"key": collection.texts.keys}, 0)

    def _by_model(self, model: Any, question: Question) -> tuple[str, list[str]]:
        flags, checked, texts = self.inputs.flags, self.checked, self.inputs.collection.texts
        words = isinstance(model, CrossLingualQuantifier)
        with warnings.catch_warnings(action="ignore", category=QuantificationWarning):  # Returned.
            if flags.model is None:
                self.inputs.teaching.fit(model, texts, flags.prevalence or {})
            if not words:
                stated = flags.language and [flags.language] * len(texts)
                question = replace(question, languages=stated or self.inputs.collection.languages)
            elif flags.model is None and checked and not checked.skipped:
                # So that a saved model has the good of them. Skipped rows would bias it.
                sample = [texts[row] for row in checked.rows]
                model.calibrate(sample, model.classes_[checked.y], checked.chances)
            self.cells, self.scores, doubts = model.infer(texts, question)
        if checked and not words:
            self.model = model.taught(self.scores, checked, self.classes)
        method, of_model = model.scorer_.describe()
        return method, of_model + doubts
