"""The labelled texts and the descriptions that a user gives, checked."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cltq.support.checks import check_label_lists, check_labels, check_texts, listed
from cltq.support.spool import has_content
from cltq.support.tone import OTHER, negative, theme_of, theme_positions, with_implied, with_tone

# More labelled texts no longer help: of each class, and in all.
_MOST_OF_CLASS = 1000
_MOST = 10_000
_FEWEST_KEPT = 100  # Of each class, however many classes there are.


def in_words(name: object) -> str:
    """Return a class's name as plain words, such as ``set alarm`` for ``SetAlarm``."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).lower()


def class_array(classes: list[Any]) -> np.ndarray:
    """Return the classes as an array, in which numbers stay numbers beside strings."""
    return np.array(classes, object if len(set(map(type, classes))) > 1 else None)


def answers_to(lists: list[Any], classes: list[Any], tone: bool) -> np.ndarray:
    """Return whether each text is in each class, as 1 or 0. One with no label is in any "other".

    If no label at all is a criticism, the tone of each mention is NaN: unknown.
    """
    rows = [[name in (own or [OTHER]) for name in classes] for own in lists]
    answers = np.array(rows, float).reshape(len(lists), len(classes))
    themes = theme_positions(classes, tone)
    is_negative = themes != np.arange(len(classes))
    if not answers[:, is_negative].any():
        answers[:, is_negative] = np.nan
    return with_implied(answers, themes)


def _descriptions(codebook: Any) -> dict[Any, list[str]]:
    if not isinstance(codebook, Mapping):
        raise ValueError("A codebook is a mapping from each class to its description.")
    found = {name: listed(lines) for name, lines in codebook.items()}
    for name, lines in found.items():
        if not lines or not all(isinstance(x, str) and has_content(x) for x in lines):
            raise ValueError(f"The codebook has no description of the class {name!r}.")
    return found


@dataclass(frozen=True)
class Examples:
    """Distinct labelled texts, and each class's descriptions."""

    classes: np.ndarray  # Sorted, each before any negative class of its own, and then any "other".
    texts: list[str]
    answers: np.ndarray  # Whether each text is in each class, as `answers_to` gives it.
    descriptions: list[list[str]]
    several: bool
    other: bool
    tone: bool

    @property
    def named(self) -> np.ndarray:
        """The classes, without "other"."""
        return self.classes[:-1] if self.other else self.classes

    @classmethod
    def of(
        cls,
        texts: Iterable[str] | None,
        labels: Any,
        codebook: Any,
        several: bool,
        other: bool,
        tone: bool,
    ) -> Self:
        """Check what the user gave. With `other`, examples may be labelled "other" too."""
        texts = [] if texts is None else check_texts(texts)
        described = _descriptions(codebook)
        lists = check_label_lists(labels, len(texts), several) if texts else []
        if other and OTHER in described:
            raise ValueError(f"The codebook has a class {OTHER!r}, which --other adds; rename it.")
        if tone and (taken := [name for name in described if name != theme_of(name)]):
            raise ValueError(
                f"The codebook has a class {taken[0]!r}, which --tone adds; rename it."
            )
        names = set(described).union(*lists)
        if tone:
            names = set(map(theme_of, names - set(map(negative, names))))
        if other:
            names.discard(OTHER)
        if len(names) < (1 if several or other else 2):
            raise ValueError(f"The labels hold a single class, {sorted(names)}; two are needed.")
        named = np.sort(check_labels(list(names), len(names), "The classes")).tolist()
        classes = with_tone(named) if tone else named
        if other:
            classes = [*classes, OTHER]

        # A copy in another fold would vouch for its original.
        distinct = dict.fromkeys(zip(texts, map(frozenset, lists), strict=True))
        kept = [(text, own) for text, own in distinct if has_content(text)]
        answers = answers_to([own for _, own in kept], classes, tone)
        for name in named:
            if not answers[:, classes.index(name)].any() and name not in described:
                raise ValueError(f"Class {name!r} has no example with any text.")
        lines = [described.get(name, []) for name in classes]
        texts = [text for text, _ in kept]
        return cls(class_array(classes), texts, answers, lines, several, other, tone)

    def enough(self, seed: int | None) -> Self:
        """Return a random part, where more would not help. Rare classes keep all of theirs."""
        most = np.clip(_MOST // len(self.classes), _FEWEST_KEPT, _MOST_OF_CLASS)
        order = np.random.default_rng(seed).permutation(len(self.texts))
        shuffled = self.answers[order] == 1
        place_in_class = shuffled.cumsum(axis=0)
        is_kept = (shuffled & (place_in_class <= most)).any(axis=1)
        if self.several:  # Texts that are in no class are examples too.
            is_kept[: 2 * most] = True
        rows = np.sort(order[is_kept])
        return replace(self, texts=[self.texts[row] for row in rows], answers=self.answers[rows])
