"""Another model's labels or probabilities, from columns of the data."""

import re
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

import numpy as np

from cltq.study.files._documents import Documents
from cltq.study.files._labels import (
    MISSING,
    NONE,
    TICKED,
    Rule,
    bare,
    looks_several,
    parts,
    plain_label,
)
from cltq.study.files._numbers import read_numbers
from cltq.support.messages import some

MOST_CLASSES = 100
_POLES = {"negative", "positive"}
_PROSE = re.compile(r"(\S+ ){4}|.*\b(sorry|cannot|can.t|unable to|as an ai)\b|[\[{<]")


class Predictions:
    """One column of labels, one of a class's probability, or one such for each class.

    `known` holds the classes that the codebook or the checked labels name. In `probabilities`, a
    row without a prediction is NaN. `assumed` is true if nothing said which of two classes a
    column of probabilities is for.
    """

    def __init__(
        self, documents: Documents, rule: Rule, known: set[str], focus: str | None, several: bool
    ):
        self._documents, self._several, self.assumed = documents, several, False
        self.warnings: list[str] = []
        self.spellings: dict[str, str] = {}
        known, (name, values) = {*known, *rule.values()}, next(iter(documents.predictions.items()))
        written = {plain_label(value) for value in set(values)} - MISSING
        if not written:
            raise ValueError(f"The column {name!r} of {documents.table.name} has no predictions.")
        numbers = read_numbers(sorted(written), name) if not written & rule.keys() else np.zeros(1)
        ratings = np.isnan(numbers).any() or (numbers.max() > 1 and not (2 * numbers % 1).any())
        fractions = (numbers % 1 > 0).any() and (not ratings or np.nanmax(numbers) <= 1)
        percent = numbers.max() > 10 and _named_in(name, known | _POLES)
        of_one_class = several and (fractions or written <= {"0", *TICKED})
        if len(documents.predictions) > 1 or of_one_class:
            self._one_a_class(known)
        elif fractions or percent or (written <= {"0", "1"} and known and not known & written):
            self._one_of_two(name, known, focus)
        else:
            self._labels(name, Counter(values), known, rule)

    def _labels(self, name: str, counts: Counter[str], known: set[str], rule: Rule) -> None:
        names = {*known, *rule}
        usual = {bare(value, names) for value in counts if value.strip(" .*").isalnum()} | names
        split = {value: parts(value, names) if self._several else [value] for value in counts}
        labels = {value: {rule(bare(part, usual)) for part in split[value]} for value in counts}
        silent = (MISSING | ({NONE} if self._several else set())) - names
        written = set().union(*labels.values()) - silent
        # Sentences among short labels are a model's excuses.
        prose = {label for label in written - known if _PROSE.match(label)}
        written -= prose if usual & written else set()
        if len(written) > MOST_CLASSES and not rule:
            raise ValueError(
                f"The column {name!r} has {len(written):,} different values, such as "
                f"{min(written)[:30]!r}. --predictions takes probabilities from 0 to 1, or labels "
                f"of up to {MOST_CLASSES} classes."
            )
        if known and not known & written:
            raise ValueError(
                f"The predictions are {sorted(written)[:6]}, but the classes are {sorted(known)}. "
                "Say which is which with --classes."
            )
        self.classes = sorted(set(rule.values()) or written)
        if len({*self.classes, *known}) < 2 and not self._several:
            raise ValueError(f"Every prediction is {min(written)!r}; name the rest with --classes.")
        self.spellings = {plain_label(part): part for value in counts for part in split[value]}
        rows = {value: np.isin(self.classes, list(own)) * 1.0 for value, own in labels.items()}
        unread = Counter[str]()
        for value, own in labels.items():
            if not rows[value].any() and not (self._several and own <= {NONE}):
                rows[value] += np.nan
            if own - silent - set(self.classes):
                unread[value[:60]] += counts[value]
        self.probabilities = np.array([rows[v] for v in self._documents.predictions[name]])
        self.warnings += [] if self._several else looks_several(written)
        if unread:
            quoted = some(f"{value!r} ({n:,})" for value, n in unread.most_common())
            self.warnings.append(
                f"{unread.total():,} of the predictions are in no class, and were not counted: "
                f"{quoted}. --classes can map them."
            )

    def _numbers(self, name: str) -> np.ndarray:
        values = self._documents.predictions[name]
        if self._several and set(map(plain_label, set(values))) <= {"", "0", "false", *TICKED}:
            return np.array([plain_label(value) in TICKED for value in values], float)
        numbers = read_numbers(values, name)
        numbers /= 100 if np.nanmax(numbers, initial=0) > 10 else 1
        for i in np.flatnonzero(~((numbers >= 0) & (numbers <= 1))):
            if plain_label(values[i]) not in MISSING:
                raise ValueError(
                    f"{self._documents.table.where(self._documents.rows[i])}: the prediction "
                    f"{values[i][:30]!r} is not a probability from 0 to 1."
                )
        return numbers

    def _one_of_two(self, name: str, known: set[str], focus: str | None) -> None:
        names, p = known | ({focus} if focus else set()), self._numbers(name)
        if len(names) > 2:
            raise ValueError(
                f"One column of probabilities serves two classes, not {sorted(names)}. Give "
                "--predictions once for each class, or a column of labels."
            )
        if len(names) == 1 and not _named_in(name, names):  # As in p_spam, beside "ham".
            names |= set(re.findall(r"^p(?:rob[a-z]*)? (.+)", _words(name)))
        if names <= _POLES:
            names = _POLES
        elif len(names) == 1:
            focus = min(names)
            names = {focus, f"not {focus}"}
        self.classes, meant = sorted(names), _named_in(name, names)
        if not meant and (np.nanmin(p) >= 0.5 or "confidence" in _words(name)):
            self.warnings.append(
                f"No value in {name!r} is under {np.nanmin(p):.2f}. If it is the confidence in a "
                "predicted label, it is no class's probability: give --predictions those labels."
            )
        if meant and re.search(rf"\bno[nt] {re.escape(_words(meant))}", _words(name)):
            meant = min(names - {meant})
        meant = meant or focus
        self.assumed = meant is None
        self.probabilities = np.column_stack([p, 1 - p] if meant == self.classes[0] else [1 - p, p])

    def _one_a_class(self, known: set[str]) -> None:
        names = list(self._documents.predictions)
        # What the names share, such as "p_" or "Score", is no part of a class's.
        start = len(re.sub(r"[^\W_]*$", "", commonprefix(names)))  # noqa: RUF071
        end = re.search(r"([\W_]|[A-Z]).*|$", commonprefix([n[::-1] for n in names])[::-1])  # noqa: RUF071
        for name in names:
            spelt = name[start:].removesuffix(end[0] if end else "") if names[1:] else name
            self.spellings[_named_in(name, known) or plain_label(spelt)] = spelt
        if len(self.spellings) < len(names) or (known and known.isdisjoint(self.spellings)):
            raise ValueError(
                f"Several --predictions columns need a class each in their names; {names} do not "
                f"match {sorted(known)}."
            )
        columns = dict(zip(self.spellings, names, strict=True))
        self.classes = sorted(columns)
        table = np.column_stack([self._numbers(columns[name]) for name in self.classes])
        totals = np.ones(1) if self._several else table.sum(axis=1, keepdims=True)
        self.probabilities = table / np.where(totals > 0, totals, np.nan)
        if (totals > 1.5).mean() > 0.02:
            self.warnings.append("Some rows' predictions sum to well over 1; is --several meant?")


def _words(name: str) -> str:
    return plain_label(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name))


def _named_in(column: str, classes: Iterable[str]) -> str | None:
    """Return the class that a column such as ``p_positive`` or ``negScore`` is named after."""
    words = f" {_words(column)} ".replace(" pos ", " positive ").replace(" neg ", " negative ")
    found = [k for k in classes if f" {_words(k)} " in words or f" {k} " in f" {_words(column)} "]
    return max(found, key=len, default=None)
