"""Matches checked labels to a model's classes, and retrains its scorer on them."""

from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from cltq.inference import Adjustment, Checked, Scores, Total
from cltq.model.scorer import Scorer
from cltq.support.messages import Note
from cltq.support.tone import OTHER, theme_of, with_tone

_LEAST_SIMILARITY = 0.8
_LONGEST_ABBREVIATION = 3
_MOST_SLIPS = 2  # A typo stands at most so often,
_MOST_SLIPS_PART = 0.04  # or in this part of the rows.
_RULE_OF_THREE = 3  # If none of n labels is of a class, its share is under 3 / n, at 95%.


@dataclass(frozen=True)
class UnknownLabels:
    """The checked labels that are none of the known classes."""

    new: list[Any]  # Classes of their own, sorted.
    typos: dict[Any, Any]  # What each of the others was meant to be.
    foreign: bool  # No label is a known class, so the checkers answered another question.
    notes: list[str]


def unknown_labels(lists: list[list[Any]], classes: list[Any], tone: bool) -> UnknownLabels:
    """Sort the labels that are none of these classes into new classes and typos."""
    if tone:  # A theme decides for its negative class.
        lists = [[x if x in classes else theme_of(x) for x in labels] for labels in lists]
    uses = Counter(label for labels in lists for label in dict.fromkeys(labels))
    new: list[Any] = []
    typos = {}
    for label, count in uses.most_common():
        if label in classes:
            continue
        meant = next((name for name in classes + new if _resembles(str(label), str(name))), None)
        is_rare = count <= max(_MOST_SLIPS, _MOST_SLIPS_PART * len(lists))
        if meant is None or not is_rare:
            new.append(label)
        else:
            typos[label] = meant
    new.sort(key=str)
    note = "The model has no class {!r}, so it is estimated from the checked labels."
    notes: list[str] = [Note(note.format(name)) for name in new if classes]
    is_foreign = bool(classes) and uses.keys().isdisjoint(classes)
    return UnknownLabels(with_tone(new) if tone else new, typos, is_foreign, notes)


def _resembles(label: str, meant: str) -> bool:
    """Say whether a label could be a slip for another: near it, its anagram, or its start."""
    label, meant = label.casefold(), meant.casefold()
    if [*filter(str.isdigit, label)] != [*filter(str.isdigit, meant)]:
        return False
    as_long = abs(len(label) - len(meant)) <= 1
    near = as_long and SequenceMatcher(None, label, meant).ratio() >= _LEAST_SIMILARITY
    abbreviated = meant.startswith(label) and len(label) <= _LONGEST_ABBREVIATION
    return near or abbreviated or sorted(label) == sorted(meant)


@dataclass(frozen=True)
class Scoring:
    """A collection's scores, how they err, and what to say of them."""

    scores: Scores
    adjustment: Adjustment
    method: str
    warnings: list[str]
    scorer: Any = None  # It keeps what the checked labels taught, to be saved.


def learn_from_checks(
    scorer: Scorer,
    scores: Scores,
    checked: Checked | None,
    classes: list[Any],
    periods: np.ndarray | None = None,
) -> Scoring:
    """Diagnose the scores, and let any checked labels improve them.

    `classes` are the scorer's own, and then any that the checked labels add.
    """
    method, warnings = scorer.describe()
    diagnosed = scores
    if OTHER in classes:  # Then documents that are unlike every class do no harm.
        diagnosed = scores.noting(unlike=np.zeros(len(scores), bool))
    warnings = warnings + scorer.diagnose(diagnosed, periods)
    if checked is None:
        return Scoring(scores, scorer.adjustment, method, warnings, scorer)
    warnings += _unused_classes(scorer, scores, checked, len(classes))
    taught = scorer.learn(scores, checked, classes)
    return Scoring(taught.scores, taught.adjustment, method, warnings, taught.scorer)


def _unused_classes(scorer: Scorer, scores: Scores, checked: Checked, n_classes: int) -> list[str]:
    """Warn of each class that the scorer surely finds, though no checked label names it."""
    answers = checked.answers(n_classes)[:, : len(scorer.classes)]
    is_unused = ~(answers == 1).any(axis=0)
    if not is_unused.any():
        return []
    _, lowest_share, _ = Total(scorer.adjustment, scores).interval
    is_found = lowest_share * (answers == 0).sum(axis=0) > _RULE_OF_THREE
    return [
        f"The model finds {name!r}, but no checked label names it. Did the checkers know of it?"
        for name in scorer.classes[is_unused & is_found].tolist()
    ]
