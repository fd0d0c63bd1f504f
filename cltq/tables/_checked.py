"""A sample that someone has labelled, matched to the collection that it was drawn from."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from cltq.inference import Checked, inclusion, locate
from cltq.scorers import text_keys
from cltq.tables._collection import Collection
from cltq.tables._labels import MISSING, as_number, labelled, plain_label
from cltq.tables._table import Table
from cltq.tables._writing import restore

_ALIKE, _COMPARED = 0.9, 300


@dataclass(frozen=True)
class Sample:
    """The labelled rows of a sample file."""

    name: str
    texts: list[str]
    labels: list[str]
    chances: np.ndarray
    places: np.ndarray  # Each one's position in the collection, where the file tells it; else −1.
    skipped: float
    notes: list[str]

    def within(self, keys: np.ndarray, classes: list[str]) -> Checked:
        """Return the sample as rows of a collection, given its keys and its plain classes."""
        if slips := set(self.labels) - set(classes):
            raise ValueError(
                f"{self.name} has the label {min(slips)!r}; the classes are {classes}."
            )
        y = np.array([classes.index(label) for label in self.labels])
        return locate(keys, text_keys(self.texts), y, self.chances, self.places, self.skipped)


def _numbers(table: Table, rows: list[list[str]], name: str) -> np.ndarray:
    column = table.find(name, name)
    return np.array([as_number(cells[column]) for cells in rows])


def _alike(a: str, b: str) -> bool:
    """Say whether two texts differ only as a trip through a spreadsheet makes them."""
    a, b = ("".join(text.split())[:_COMPARED] for text in (a, b))
    if len(a) == len(b):  # An old code page turns the letters that it lacks into "?".
        a = "".join(y if x == "?" else x for x, y in zip(a, b, strict=True))
    digits = [[c for c in text if c.isdigit()] for text in (a, b)]
    return digits[0] == digits[1] and SequenceMatcher(None, a, b, autojunk=False).ratio() > _ALIKE


def read_checked(
    table: Table, text: int, label: int, rule: dict[str, str], collection: Collection
) -> Sample:
    """Read a sample that was filled in from the top, wholly or in part."""
    rows = [cells for _, cells in table if cells[text]]
    written = [plain_label(cells[label]) for cells in rows]
    # A rating outside the classes is left out, as in training. Any other label stands as it is.
    names = {w: w for w in written if w not in MISSING and not (rule and w[0].isdigit())} | rule
    _, labels, notes = labelled(table, text, label, names)
    kept = np.array([w in names for w in written])
    rows = rows[: np.flatnonzero(kept)[-1] + 1]
    kept, blank = kept[: len(rows)], np.isin(written[: len(rows)], list(MISSING - set(names)))

    chances = np.ones(len(rows))
    if table.has("chance"):
        chances = _numbers(table, rows, "chance")
        if not ((chances > 0) & (chances <= 1)).all():
            raise ValueError(
                f"The column 'chance' of {table.name} must hold the numbers between 0 and 1 that "
                "cltq sample wrote. Restore them, or the estimate would be biased."
            )
        # Counting each row once, since a file may have been pasted in twice.
        pairs = [(cells[0], cells[text]) for cells in rows]
        once = dict(zip(pairs, chances, strict=True))
        once = dict(zip(once, inclusion(np.array(list(once.values()))), strict=True))
        chances = np.array([once[pair] for pair in pairs])
    skipped = (blank / chances).sum() / ((blank | kept) / chances).sum()

    rows = [cells for cells, keep in zip(rows, kept, strict=True) if keep]
    texts, places = [restore(cells[text]) for cells in rows], np.full(len(rows), -1)
    if table.has("row"):
        numbers = _numbers(table, rows, "row")
        guesses = np.searchsorted(collection.rows, numbers).clip(0, collection.size - 1)
        for i, original in enumerate(collection.at(guesses)):
            if collection.rows[guesses[i]] == numbers[i] and _alike(texts[i], original):
                texts[i], places[i] = original, guesses[i]
    return Sample(table.name, texts, labels, chances[kept], places, skipped, table.notes + notes)
