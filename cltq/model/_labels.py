"""How checked labels stand to a model's classes."""

from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from cltq.model.encoder import memberships
from cltq.support.messages import Note

_LEAST_SIMILARITY = 0.8
_LONGEST_ABBREVIATION = 3
_MOST_SLIPS = 2  # A typo stands at most so often,
_RARER = 5  # or so many times less often than the label that was meant.


@dataclass(frozen=True)
class UnknownLabels:
    """The checked labels that are none of the known classes."""

    new: list[Any]  # Classes of their own, sorted.
    typos: dict[Any, Any]  # What each of the others was meant to be.
    foreign: bool  # No label is a known class, so the checkers answered another question.
    notes: list[str]


def unknown_labels(lists: list[list[Any]], classes: list[Any], named: bool = True) -> UnknownLabels:
    """Sort the labels that are none of these classes into new classes and typos.

    Unless a model has `named` the classes, a label that is used often beside its like is no typo.
    """
    uses = Counter(label for labels in lists for label in labels)
    new: list[Any] = []
    typos = {}
    for label, count in uses.most_common():
        if label in classes:
            continue
        meant = next((name for name in classes + new if _resembles(str(label), str(name))), None)
        is_common = count > _MOST_SLIPS and 0 < uses[meant] < _RARER * count
        if meant is None or (is_common and not named):
            new.append(label)
        else:
            typos[label] = meant
    new.sort(key=str)
    note = "The model has no class {!r}, so it is estimated from the checked labels."
    notes: list[str] = [Note(note.format(name)) for name in new if classes]
    return UnknownLabels(new, typos, bool(classes) and uses.keys().isdisjoint(classes), notes)


def _resembles(label: str, meant: str) -> bool:
    """Say whether a label could be a slip for another: near it, its anagram, or its start."""
    label, meant = label.casefold(), meant.casefold()
    if [*filter(str.isdigit, label)] != [*filter(str.isdigit, meant)]:
        return False
    as_long = abs(len(label) - len(meant)) <= 1
    near = as_long and SequenceMatcher(None, label, meant).ratio() >= _LEAST_SIMILARITY
    abbreviated = meant.startswith(label) and len(label) <= _LONGEST_ABBREVIATION
    return near or abbreviated or sorted(label) == sorted(meant)


def encode_answers(lists: list[list[Any]], classes: list[Any], exclusive: bool) -> np.ndarray:
    """Return each document's class by its position, or a 0 or 1 for each if it may have several."""
    answers = memberships(lists, classes).astype(int)
    return answers.argmax(axis=1) if exclusive else answers
