"""What is asked of a collection, and how checked labels stand to a model's classes."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Adjustment, Cells, Checked, Scores, crossed, infer
from cltq.scorers.encoder import memberships
from cltq.support.checks import check_fraction, check_weights
from cltq.support.messages import Note

_ALIKE = 0.8
_MOST_SLIPS, _RARER = 2, 5  # A typo stands at most so often, or so many times less than its like.


@dataclass(frozen=True)
class Question:
    """All that is known of a collection besides its texts. See `cltq.inference.Cells`."""

    confidence: float = 0.95
    weights: Any = None
    languages: Any = None
    by: dict[str, np.ndarray] = field(default_factory=dict)
    periods: np.ndarray | None = None
    undated: Any = None
    checked: Checked | None = None
    classes: list[Any] | None = None  # The model's, and then any that checked labels add.
    whole: bool = False  # Whether every document is to be scored.
    progress: bool = False

    def __post_init__(self) -> None:
        check_fraction(self.confidence, "confidence")

    def checked_weights(self, n: int) -> np.ndarray | None:
        """Return the weights of `n` documents, if there are any."""
        return None if self.weights is None else check_weights(self.weights, n)

    def cells(self, n: int) -> np.ndarray:
        """Return a number for each document's combination of groups and period."""
        columns = [*self.by.values(), np.zeros(n) if self.periods is None else self.periods]
        return crossed([pd.factorize(column)[0] for column in columns])

    def answer(self, adjustment: Adjustment, scores: Scores, classes: list[Any]) -> Cells:
        """Infer from the collection's scores."""
        names = "confidence", "checked", "by", "periods", "undated"
        design = {name: getattr(self, name) for name in names}
        weights = self.checked_weights(len(scores))
        return infer(adjustment, scores, classes, weights=weights, **design)


def _is_typo(label: str, meant: str) -> bool:
    label, meant = label.casefold(), meant.casefold()
    if [*filter(str.isdigit, label)] != [*filter(str.isdigit, meant)]:
        return False
    as_long = abs(len(label) - len(meant)) < 2
    near = as_long and SequenceMatcher(None, label, meant).ratio() >= _ALIKE
    return near or sorted(label) == sorted(meant) or (meant.startswith(label) and len(label) < 4)


class Labels:
    """Sorts the checked labels that are none of these classes.

    Unless a model has `named` the classes, a label that is used often beside its like is no typo.
    """

    def __init__(self, lists: list[list[Any]], classes: list[Any], named: bool = True):
        self.new: list[Any] = []  # Classes of their own.
        self.typos: dict[Any, Any] = {}  # What each of the others was meant to be.
        uses = Counter(label for own in lists for label in own)
        for label, n in ((label, n) for label, n in uses.most_common() if label not in classes):
            meant = [name for name in classes + self.new if _is_typo(str(label), str(name))]
            if meant and (named or n <= _MOST_SLIPS or not 0 < uses[meant[0]] < _RARER * n):
                self.typos[label] = meant[0]
            else:
                self.new.append(label)
        self.new.sort(key=str)
        # Where no label is a class, they answer another question.
        self.foreign = bool(classes) and not any(set(own) & set(classes) for own in lists)
        note = "The model has no class {!r}, so it is estimated from the checked labels."
        self.notes = [Note(note.format(name)) for name in self.new if classes]


def answers_to(lists: list[list[Any]], classes: list[Any], exclusive: bool) -> np.ndarray:
    """Return `Checked.y`."""
    answers = memberships(lists, classes).astype(int)
    return answers.argmax(axis=1) if exclusive else answers
