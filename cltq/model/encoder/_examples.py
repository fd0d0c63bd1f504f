"""The labelled texts and the descriptions that a user gives, checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cltq.support.checks import check_label_lists, check_labels, check_texts, listed
from cltq.support.spool import has_content

OTHER = "other"
# More labelled texts no longer help: of each class, and in all.
_MOST_OF_CLASS = 1000
_MOST = 10_000
_FEWEST_KEPT = 100  # Of each class, however many classes there are.


def memberships(lists: list[Any], classes: list[Any]) -> np.ndarray:
    """Return whether each text is in each class. One with no label is in any "other"."""
    rows = [[name in (own or [OTHER]) for name in classes] for own in lists]
    return np.array(rows, bool).reshape(len(lists), len(classes))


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

    classes: np.ndarray  # Sorted, and then "other" if it is asked for.
    texts: list[str]
    answers: np.ndarray  # Whether each text is in each class.
    descriptions: list[list[str]]
    several: bool
    other: bool

    @property
    def named(self) -> np.ndarray:
        """The classes, without "other"."""
        return self.classes[:-1] if self.other else self.classes

    @classmethod
    def of(
        cls, texts: Iterable[str] | None, labels: Any, codebook: Any, several: bool, other: bool
    ) -> Self:
        """Check what the user gave. With `other`, examples may be labelled "other" too."""
        texts = [] if texts is None else check_texts(texts)
        described = _descriptions(codebook)
        lists = check_label_lists(labels, len(texts), several) if texts else []
        if other and OTHER in described:
            raise ValueError(f"The codebook has a class {OTHER!r}, which --other adds; drop one.")
        names = set(described).union(*lists)
        if other:
            names.discard(OTHER)
        if len(names) < (1 if several or other else 2):
            raise ValueError(f"The labels hold a single class, {sorted(names)}; two are needed.")
        named = np.sort(check_labels(list(names), len(names), "The classes")).tolist()
        classes = np.array(named)
        if other:  # An array of objects keeps numbers from turning into strings beside it.
            classes = np.array([*named, OTHER], None if isinstance(named[0], str) else object)

        # A copy in another fold would vouch for its original.
        distinct = dict.fromkeys(zip(texts, map(frozenset, lists), strict=True))
        kept = [(text, own) for text, own in distinct if has_content(text)]
        answers = memberships([own for _, own in kept], classes.tolist())
        for k, name in enumerate(named):
            if not answers[:, k].any() and name not in described:
                raise ValueError(f"Class {name!r} has no example with any text.")
        lines = [described.get(name, []) for name in classes.tolist()]
        return cls(classes, [text for text, _ in kept], answers, lines, several, other)

    def enough(self, seed: int | None) -> Self:
        """Return a random part, where more would not help. Rare classes keep all of theirs."""
        most = np.clip(_MOST // len(self.classes), _FEWEST_KEPT, _MOST_OF_CLASS)
        order = np.random.default_rng(seed).permutation(len(self.texts))
        shuffled = self.answers[order]
        place_in_class = shuffled.cumsum(axis=0)
        is_kept = (shuffled & (place_in_class <= most)).any(axis=1)
        if self.several:  # Texts that are in no class are examples too.
            is_kept[: 2 * most] = True
        rows = np.sort(order[is_kept])
        return replace(self, texts=[self.texts[row] for row in rows], answers=self.answers[rows])
