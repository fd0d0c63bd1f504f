"""Another model's labels or probabilities, from columns of the data."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np

from cltq.study.files._documents import Documents
from cltq.study.files._labels import (
    MISSING,
    NONE,
    TICKED,
    UNTICKED,
    Rule,
    bare,
    looks_several,
    plain_label,
    split_labels,
)
from cltq.study.files._numbers import read_numbers
from cltq.support.messages import QUOTES, some
from cltq.support.tone import with_tone

MOST_CLASSES = 100
_HIGHEST_RATING = 10  # A column that goes higher holds percentages.
_WELL_OVER_ONE, _A_FEW_ROWS = 1.5, 0.02
_POLES = {"negative", "positive"}
_EXCUSE = re.compile(r"(?is)(\S+ ){4}.*[.!?]$|.*\b(sorry|cannot|can.t|unable to|as an ai)\b|[\[{<]")


@dataclass(frozen=True)
class Predictions:
    """What another model says of each document of a collection."""

    classes: list[str]
    probabilities: np.ndarray  # Documents × classes. A row without a prediction is NaN.
    spellings: dict[str, str]
    warnings: list[str]
    assumed: bool = False  # Whether nothing said which of two classes the probabilities are for.


def parse_predictions(
    documents: Documents, rule: Rule, known: set[str], focus: str | None, several: bool, tone: bool
) -> Predictions:
    """Read a column of labels, a column of one class's probability, or one such for each class.

    `known` holds the classes that the codebook or the checked labels name.
    """
    known = {*known, *rule.values()}
    column, *more_columns = documents.predictions
    cells = documents.predictions[column]
    written = set(map(plain_label, set(cells))) - MISSING
    if not written:
        raise ValueError(f"The column {column!r} of {documents.table.name} has no predictions.")
    are_labels = written <= known or not written.isdisjoint(rule)
    if more_columns or (several and not are_labels and written <= TICKED | UNTICKED):
        return _from_class_columns(documents, known, several)
    if are_labels or not _are_probabilities(written, len(cells), column, known):
        return _from_labels(cells, column, known, rule, several, tone)
    if several:
        return _from_class_columns(documents, known, several)
    (p,) = _probabilities(documents, [column], several).T
    return _from_probability(p, column, known, focus)


def _are_probabilities(written: set[str], n_rows: int, column: str, known: set[str]) -> bool:
    """Say whether a column's distinct values are probabilities, and no codes or ratings."""
    numbers = read_numbers(sorted(written), column)
    has_fractions = any(numbers % 1 > 0)
    if not any(numbers > 1):
        return has_fractions or (bool(known) and written <= {"0", "1"})
    repeat = len(written) <= min(MOST_CLASSES, n_rows / 2)
    is_named = numbers.max() > _HIGHEST_RATING and _named_in(column, known | _POLES)
    return bool(is_named) or (has_fractions and not repeat and not np.isnan(numbers).any())


def _from_labels(
    cells: list[str], column: str, known: set[str], rule: Rule, several: bool, tone: bool
) -> Predictions:
    counts = Counter(cells)
    names = {*known, *rule}
    # A label of one word that stands alone in a cell, or between separators, is known too.
    parts = {part for cell in counts for part in re.split("[;|,]", cell)}
    usual = names | {bare(part, names) for part in parts if len(part.split()) == 1}
    if tone:
        usual.update(with_tone(usual))
    labels = {}
    spellings: dict[str, str] = {}
    for cell in counts:
        own = split_labels(cell, usual) if several else [cell]
        labels[cell] = {rule(bare(part, usual)) for part in own}
        spellings |= {plain_label(part): part for part in own}
    no_class = ({*MISSING, NONE} if several else MISSING) - names
    written = set().union(*labels.values()) - no_class
    if usual & written:  # Sentences among short labels are a model's excuses.
        written -= set().union(*(labels[cell] for cell in filter(_EXCUSE.match, counts))) - usual

    if len(written) > MOST_CLASSES and not rule:
        raise ValueError(
            f"The column {column!r} has {len(written):,} different values, such as "
            f"{min(written)[:30]!r}. --predictions takes probabilities from 0 to 1, or labels "
            f"of up to {MOST_CLASSES} classes."
        )
    if known and not known & written:
        raise ValueError(
            f"The predictions are {sorted(written)[:6]}, but the classes are {sorted(known)}. "
            "Say which is which with --classes."
        )
    classes = sorted(set(rule.values()) or written)
    if len({*classes, *known}) < 2 and not several:
        raise ValueError(f"Every prediction is {min(written)!r}; list all classes with --classes.")

    rows, unread = {}, Counter[str]()
    for cell, said in labels.items():
        is_prediction = said.intersection(classes) or (several and said <= {NONE})
        rows[cell] = np.array([x in said if is_prediction else np.nan for x in classes], float)
        if said.difference(classes, no_class):
            unread[cell[:60]] += counts[cell]
    warnings = [] if several else looks_several(written)
    if unread:
        quoted = some(f"{cell!r} ({n:,})" for cell, n in unread.most_common())
        warnings.append(
            f"{unread.total():,} of the predictions are in no class, and were not counted. "
            f"--classes can map them.{QUOTES}{quoted}."
        )
    return Predictions(classes, np.array([rows[cell] for cell in cells]), spellings, warnings)


def _probabilities(documents: Documents, columns: list[str], several: bool) -> np.ndarray:
    """Read columns of fractions or of percentages, on one scale; or under `several`, of ticks."""
    read = []
    for column in columns:
        cells = documents.predictions[column]
        marks = {cell: plain_label(cell) for cell in set(cells)}
        if several and set(marks.values()) <= TICKED | UNTICKED:
            cells = ["1" if marks[cell] in TICKED else "0" for cell in cells]
        read.append(read_numbers(cells, column))
    p = np.column_stack(read)
    if (p > _HIGHEST_RATING).any():
        p /= 100
    for row, k in np.argwhere(p != p.clip(0, 1)):
        if plain_label(cell := documents.predictions[columns[k]][row]) not in MISSING:
            raise ValueError(
                f"{documents.table.where(documents.rows[row])}: the prediction {cell[:30]!r} is "
                "not a probability from 0 to 1. If it is a label, list the classes with --classes."
            )
    return p


def _from_probability(
    p: np.ndarray, column: str, known: set[str], focus: str | None
) -> Predictions:
    """Name the two classes, and find the one whose probability `p` is."""
    names = known | {focus} if focus else known
    if len(names) > 2:
        raise ValueError(
            f"One column of probabilities serves two classes, not {sorted(names)}. Give "
            "--predictions once for each class, or a column of labels."
        )
    words = _words(column)
    if len(names) == 1 and not _named_in(column, names):  # As in p_spam, beside "ham".
        names = names.union(re.findall(r"^p(?:rob[a-z]*)? (.+)", words))
    if names <= _POLES:
        names = _POLES
    elif len(names) == 1:
        (focus,) = names
        names = {focus, f"not {focus}"}

    meant = _named_in(column, names)
    warnings = []
    if not meant and (np.nanmin(p) >= 0.5 or "confidence" in words):
        warnings.append(
            f"No value in {column!r} is under {np.nanmin(p):.2f}. If it is the confidence in a "
            "predicted label, it is no class's probability: give --predictions those labels."
        )
    if meant and re.search(rf"\bno[nt] {re.escape(_words(meant))}", words):  # As in not_spam.
        (meant,) = names - {meant}
    meant = meant or focus
    classes = sorted(names)
    probabilities = np.column_stack([p, 1 - p] if meant == classes[0] else [1 - p, p])
    return Predictions(classes, probabilities, {}, warnings, assumed=meant is None)


def _from_class_columns(documents: Documents, known: set[str], several: bool) -> Predictions:
    columns = list(documents.predictions)
    spellings, column_of = {}, {}
    for column in columns:
        spelt = _without_affixes(column, columns) if len(columns) > 1 else column
        name = _named_in(column, known) or plain_label(spelt)
        spellings[name] = spelt
        column_of[name] = column
    if len(column_of) < len(columns) or (known and known.isdisjoint(column_of)):
        raise ValueError(
            f"Several --predictions columns need a class each in their names; {columns} do not "
            f"match {sorted(known)}."
        )
    classes = sorted(column_of)
    p = _probabilities(documents, [column_of[name] for name in classes], several)
    warnings = []
    if not several:
        totals = p.sum(axis=1, keepdims=True)
        p /= np.where(totals > 0, totals, np.nan)
        if (totals > _WELL_OVER_ONE).mean() > _A_FEW_ROWS:
            warnings.append("Some rows' predictions sum to well over 1. Did you mean --several?")
    return Predictions(classes, p, spellings, warnings)


def _without_affixes(column: str, columns: list[str]) -> str:
    """Remove the whole words that all columns begin or end with, as ``p_`` or ``Score``."""
    shared_start = commonprefix(columns)  # noqa: RUF071
    shared_end = commonprefix([name[::-1] for name in columns])[::-1]  # noqa: RUF071
    prefix = re.sub(r"[^\W_]*$", "", shared_start)
    suffix = re.sub(r"^[^\W_A-Z]*", "", shared_end)
    return column.removeprefix(prefix).removesuffix(suffix)


def _words(name: str) -> str:
    """Return a name as plain words, split at marks and at capitals."""
    return plain_label(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name))


def _named_in(column: str, classes: Iterable[str]) -> str | None:
    """Return the class that a column such as ``p_positive`` or ``negScore`` is named after."""
    words = f" {_words(column)} "
    spelt_out = words.replace(" pos ", " positive ").replace(" neg ", " negative ")
    named = [name for name in classes if f" {_words(name)} " in spelt_out or f" {name} " in words]
    return max(named, key=len, default=None)
