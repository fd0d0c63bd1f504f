"""The labelled texts and the descriptions that a user gives, checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from cltq.support.checks import check_label_lists, check_labels, check_texts, listed
from cltq.support.spool import has_content

OTHER = "other"
# More labelled texts no longer help: of each class, and in all.
_MOST_OF_CLASS, _MOST, _FEWEST_KEPT = 1000, 10_000, 100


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

    @classmethod
    def of(
        cls, texts: Iterable[str] | None, labels: Any, codebook: Any, several: bool, other: bool
    ) -> Self:
        """Check what the user gave. With `other`, examples may be labelled "other" too."""
        texts, described = [] if texts is None else check_texts(texts), _descriptions(codebook)
        lists = check_label_lists(labels, len(texts), several) if texts else []
        if other and OTHER in described:
            raise ValueError(f"The codebook has a class {OTHER!r}, which --other adds; drop one.")
        names = set(described).union(*lists) - ({OTHER} if other else set())
        if len(names) + (several or other) < 2:
            raise ValueError(f"The labels hold a single class, {sorted(names)}; two are needed.")
        sorted_names = np.sort(check_labels(list(names), len(names), "The classes")).tolist()
        mixed = other and not isinstance(sorted_names[0], str)
        classes = np.array(sorted_names + [OTHER] * other, object if mixed else None)
        # A copy in another fold would vouch for its original.
        pairs = dict.fromkeys(zip(texts, map(frozenset, lists), strict=True))
        kept = [(text, own) for text, own in pairs if has_content(text)]
        answers = memberships([own for _, own in kept], classes.tolist())
        for k, name in enumerate(sorted_names):
            if not answers[:, k].any() and name not in described:
                raise ValueError(f"Class {name!r} has no example with any text.")
        lines = [described.get(name, []) for name in classes.tolist()]
        return cls(classes, [text for text, _ in kept], answers, lines, several, other)

    def enough(self, seed: int | None) -> Self:
        """Return a random part, where more would not help. Rare classes keep all of theirs."""
        order = np.random.default_rng(seed).permutation(len(self.texts))
        most = np.clip(_MOST // len(self.classes), _FEWEST_KEPT, _MOST_OF_CLASS)
        early = (self.answers[order] & (self.answers[order].cumsum(axis=0) <= most)).any(axis=1)
        rows = np.sort(order[early | (self.several & (np.arange(len(order)) < 2 * most))])
        return replace(self, texts=[self.texts[row] for row in rows], answers=self.answers[rows])
