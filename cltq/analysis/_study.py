"""From the inputs to the cells: the classes, the checked labels, and a model or predictions."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from cltq.analysis._checks import Checks
from cltq.analysis._inputs import Inputs
from cltq.estimate import Estimate, class_values, conclude
from cltq.inference import Cells, Scores, Supplied
from cltq.model import CrossLingualQuantifier, Question
from cltq.scorers import OTHER
from cltq.support.checks import QuantificationWarning
from cltq.support.messages import Note
from cltq.tables import NO_DATE, NONE, Predictions, plain_label

_WANTED_WIDTH = 0.15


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
            known = {*classes, *(checks.labels(classes).new if checks else ())}
            if len(known) != 2 or inputs.other or inputs.several:  # Else it is one of the two.
                known -= {OTHER, NONE}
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
        if checked and not words and (flags.model is None or flags.save is not None):
            self.model = model.taught(self.scores, checked, self.classes)
        method, of_model = model.scorer_.describe()
        return method, of_model + doubts
