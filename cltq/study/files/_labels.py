"""Labels as people and models write them: in one column, or as ticks in one for each class."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

from cltq.study.files._formats import as_text, nested
from cltq.study.files._table import Table
from cltq.support.delimited import plain_name

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "undefined", "(blank)", "\\n"}
MISSING |= {*"-–—?.", "--", "#n/a", "#null!", "#value!", "#ref!", "#num!", "#div/0!", "#name?"}
_IN_SCALES = {"--", "undefined"}  # Among examples, these are classes.
NONE, UNSURE = "none", "unsure"
TICKED = {"1", "x", "yes", "y", "true", "✓", "✔"}
_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d*)?(e[+-]\d{1,2})?")
_AROUND = re.compile(r"(?s).*</(think|thinking|reasoning)>|```(json)?|</?(answer|label)>")
_FIELD = re.compile(
    r"(?i)(final |predicted )?(labels?|class(es|ification)?|categor(y|ies)|sentiment|topics?"
    r"|themes?|intent|answer|prediction|output|result|choices|value)"
)
_MARKS = " .!。*_`#'\"“”()[]"
_LONGEST = 200
Classes = Mapping[str, Iterable[Any]]
_UNTICKED = {"0", "no", "n", "false"} | MISSING


def plain_label(label: Any) -> str:
    """Return one spelling for all of ``4``, ``4.0`` and ``4,0``, or ``Good`` and ``good``."""
    text = plain_name(as_text(label)).replace("−", "-")
    return as_text(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text


def _scores(value: Any) -> dict[Any, Any]:
    """Return each label's score, from any of the usual layouts; or nothing."""
    if isinstance(value, dict):
        paired = all(isinstance(value.get(key), list) for key in ("labels", "scores"))
        value = dict(zip(value["labels"], value["scores"], strict=False)) if paired else value
    elif isinstance(value, list) and all(isinstance(v, dict) and "label" in v for v in value):
        value = {str(part["label"]): part.get("score") for part in value}
    scored = isinstance(value, dict) and all(isinstance(v, float | int) for v in value.values())
    return value if scored and not any(_FIELD.fullmatch(str(key)) for key in value) else {}


def _inside(value: Any, several: bool) -> list[Any]:
    """Return the labels in a list or an object. With scores: the best, or all likely ones."""
    if scores := _scores(value):
        best = max(scores, key=scores.__getitem__)
        return [label for label, score in scores.items() if score >= 0.5] if several else [best]
    if isinstance(value, dict):
        named = [v for key, v in value.items() if _FIELD.fullmatch(str(key))]
        found = named[:1] or list(value.values()) * (len(value) == 1)
        return _inside(found, several) if found or not value else [as_text(value)]
    if not isinstance(value, list | tuple | set):
        return [value]
    return [label for part in value for label in _inside(part, several)]


def unwrapped(cell: str, several: bool = False) -> str:
    """Return a cell without a model's reasoning, code fences and JSON. A list becomes ``a;b``.

    >>> unwrapped('<think>Hm.</think> {"labels": ["food", "prices"]}')
    'food;prices'
    """
    cell = _AROUND.sub("", cell).strip() if "<" in cell or "`" in cell else cell
    value = nested(cell)
    if value is None and cell.startswith(("[", "{")):  # As Python or numpy prints it.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = ast.literal_eval(cell[:10_000].replace("' '", "', '"))
    return (cell if value is None else ";".join(map(as_text, _inside(value, several))))[:_LONGEST]


def bare(value: str, names: Collection[str]) -> str:
    """Return a label without what a chat model puts around it, as in ``Label: **Good.**``."""
    label = plain_label(value)
    if label in names or label in MISSING or not any(map(str.isalpha, label)):
        return label
    field, _, rest = (part.strip(_MARKS) for part in label.partition(":"))
    if rest and (_FIELD.fullmatch(field) or rest in names):
        return bare(value.partition(":")[2], names)
    opening = plain_label(re.split(r"[\n(]|[.:!] | [-–—] ", value.strip(_MARKS))[0]).strip(_MARKS)
    return opening if opening in names else label.strip(_MARKS if "(" not in label else _MARKS[:-4])


def parts(value: str, names: Collection[str]) -> list[str]:
    """Split a cell into its labels. A comma separates them unless a known name holds it."""
    found = []
    for part in re.split(r"[;|\n；]", value):
        whole = plain_label(part) in names
        found += [part] if whole else re.split("[,、，]", part)
    return [part.strip() for part in found if part.strip()]


def looks_several(labels: Collection[str]) -> list[str]:
    """Return a warning if some labels seem to be lists of the others."""
    split = {label: set(map(plain_label, parts(label, ()))) for label in sorted(labels)}
    lists = [label for label, own in split.items() if len(own) > 1 and own & set(labels)]
    doubt = "Cells such as {!r} seem to hold several labels; if so, add --several."
    return [doubt.format(lists[0])] if lists else []


class Rule(dict[str, str]):
    """The class of each label, from ``--classes``. A class's own name is one of its labels."""

    def __init__(self, classes: Classes | None = None):
        self._twice = set()
        for name, labels in (classes or {}).items():
            many = isinstance(labels, Iterable) and not isinstance(labels, str)
            for label in map(plain_label, labels if many else [labels]):
                if self.setdefault(label, plain_label(name)) != plain_label(name):
                    self._twice.add(label)
        self.update({name: name for name in self.values() if name not in self})

    def __call__(self, label: str) -> str:
        """Return a plain label's class, or itself."""
        if label in self._twice:
            raise ValueError(f"The label {label!r} is given to two classes.")
        return self.get(label, label)


@dataclass
class LabelColumns:
    """Reads each row's classes. With `cleaned`, marks around a label do not matter."""

    columns: dict[str, int]
    rule: Rule
    several: bool
    cleaned: bool = False
    spellings: dict[str, str] = field(default_factory=dict)
    ticks: bool = False

    def of(self, table: Table) -> Self:
        """Tell from a table's first rows whether the columns hold ticks."""
        (name, first), *more = self.columns.items()
        marks = {plain_label(cells[first]) for _, cells in islice(table, 200)}
        alone = self.several and name != "label" and marks <= TICKED | _UNTICKED
        return replace(self, ticks=bool(more) or alone)

    def written(self, cells: list[str]) -> str:
        """Return a row's labels as they are written, with a semicolon between them."""
        if not self.ticks:
            return unwrapped(cells[min(self.columns.values())], self.several)
        marks = {name: plain_label(cells[i]) for name, i in self.columns.items()}
        for name, mark in marks.items():
            if mark not in {*TICKED, *_UNTICKED, plain_label(name)}:
                advice = "it takes 1 or x, and 0 or nothing"
                raise ValueError(f"The column {name!r} holds {mark[:30]!r}; {advice}.")
        ticked = ";".join(name for name, mark in marks.items() if mark not in _UNTICKED)
        return ticked or NONE * bool(set(marks.values()) - MISSING)

    def read(self, cells: list[str], names: Collection[str]) -> list[str] | None:
        """Return a row's plain classes, or None if its label is missing."""
        written, names, found = self.written(cells), {*names, *self.rule}, []
        whole = names | set(map(plain_label, self.columns))
        missing = MISSING - names - (set() if self.cleaned else _IN_SCALES)
        for part in parts(written, whole) if self.several else [written]:
            label = bare(part, names) if self.cleaned else plain_label(part)
            if label in missing:
                return None
            if label != NONE or label in names or not (self.several or self.cleaned):
                found.append(self.rule(label))
                self.spellings.setdefault(plain_label(part), part.strip())
        return found
