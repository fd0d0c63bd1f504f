"""Another model's labels or probabilities, from columns of the data."""

import re
from collections.abc import Container, Iterable
from difflib import get_close_matches
from os.path import commonprefix

import numpy as np

from cltq.tables._collection import Collection
from cltq.tables._labels import MISSING, as_number, plain_label

_MOST_CLASSES = 100


class Predictions:
    """One column of labels, one of a class's probability, or one such for each class.

    `known` holds the classes that the checked labels name.

    Attributes
    ----------
    classes : list of str
    probabilities : ndarray
        A row without a prediction is NaN.
    assumed : bool
        Whether nothing said which of two classes a column of probabilities is for.
    """

    def __init__(
        self,
        collection: Collection,
        rule: dict[str, str],
        known: Iterable[str] = (),
        focus: str | None = None,
    ):
        self._collection, self.assumed = collection, False
        known, (name, values) = {*known, *rule.values()}, next(iter(collection.predictions.items()))
        labels = {value: _bare(value, {*known, *rule, focus}) for value in set(values)}
        written = {rule.get(label, label) for label in labels.values()} - MISSING
        if not written:
            raise ValueError(f"The column {name!r} of {collection.table.name} has no predictions.")
        numbers = np.array([as_number(label) for label in written])
        if len(collection.predictions) > 1:
            self._one_a_class(known)
        elif (numbers % 1 > 0).any() or (written <= {"0", "1"} and known and not known & written):
            self._one_of_two(name, known, focus)
        else:
            self._labels(name, written, known, rule)
            rows = {
                label: np.equal(self.classes, rule.get(label, label)) for label in labels.values()
            }
            table = np.array([rows[labels[value]] for value in values], float)
            self.probabilities = np.where(table.any(axis=1, keepdims=True), table, np.nan)

    def _labels(self, name: str, written: set[str], known: set[str], rule: dict[str, str]) -> None:
        if len(written) > _MOST_CLASSES:
            raise ValueError(
                f"The column {name!r} has {len(written):,} different values, such as "
                f"{min(written)[:30]!r}. --predictions takes labels, or probabilities from 0 to 1."
            )
        if known and not known & written:
            raise ValueError(
                f"The predictions are {sorted(written)[:6]}, but the classes are {sorted(known)}. "
                "Say which is which with --classes."
            )
        slips = {k for k in known - written if get_close_matches(k, written, cutoff=0.85)}
        self.classes = sorted(known if rule else written | (known - slips))
        if len(self.classes) < 2:
            raise ValueError(
                f"Every prediction is {self.classes[0]!r}; name the rest with --classes."
            )

    def _numbers(self, name: str) -> np.ndarray:
        values = self._collection.predictions[name]
        numbers = np.array([as_number(value) for value in values])
        for i in np.flatnonzero(~((numbers >= 0) & (numbers <= 1))):
            if plain_label(values[i]) not in MISSING:
                raise ValueError(
                    f"{self._collection.table.where(self._collection.rows[i])}: the prediction "
                    f"{values[i][:30]!r} is not a probability from 0 to 1."
                )
        return numbers

    def _one_of_two(self, name: str, known: set[str], focus: str | None) -> None:
        names = known | ({focus} if focus else set())
        if len(names) > 2:
            raise ValueError(
                f"One column of probabilities serves two classes, not {sorted(names)}. Give "
                "--predictions once for each class, or a column of labels."
            )
        if names <= {"negative", "positive"}:
            names = {"negative", "positive"}
        elif len(names) == 1:
            focus = min(names)
            names = {focus, f"not {focus}"}
        self.classes, p = sorted(names), self._numbers(name)
        meant = _named_in(name, names) or focus
        self.assumed = meant is None
        self.probabilities = np.column_stack([p, 1 - p] if meant == self.classes[0] else [1 - p, p])

    def _one_a_class(self, known: set[str]) -> None:
        names = list(self._collection.predictions)
        # What the names share, such as "p_", is no part of a class's.
        shared = len(re.sub(r"[^\W_]*$", "", commonprefix(names)))  # noqa: RUF071
        columns = {_named_in(name, known) or plain_label(name[shared:]): name for name in names}
        if len(columns) < len(names) or known - set(columns):
            raise ValueError(
                f"Several --predictions columns need a class each in their names; {names} do not "
                f"match {sorted(known)}."
            )
        self.classes = sorted(columns)
        table = np.column_stack([self._numbers(columns[name]) for name in self.classes])
        totals = table.sum(axis=1, keepdims=True)
        self.probabilities = table / np.where(totals > 0, totals, np.nan)


def _bare(value: str, names: Container[str | None]) -> str:
    """Return a label without the marks that a chat model puts around it, as in ``**Good.**``."""
    label = plain_label(value)
    is_word = label not in names and any(map(str.isalpha, label))
    return label.strip(" .!。*`'\"“”") if is_word else label


def _named_in(column: str, classes: Iterable[str]) -> str | None:
    """Return the class that a column such as ``p_positive`` is named after."""
    found = [
        k
        for k in classes
        if re.search(rf"(?<![^\W_]){re.escape(k)}(?![^\W_])", plain_label(column))
    ]
    return max(found, key=len, default=None)
