"""Labels as people and models write them: in one column, or as ticks in one for each class."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from typing import Any, Self

from pandas.api.types import is_list_like

from cltq.study.files._formats import as_text, nested
from cltq.study.files._table import Table
from cltq.support.delimited import plain_name
from cltq.support.tone import negative, theme_of

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "undefined", "(blank)", "\\n"}
MISSING |= {*"-–—?.", "--", "#n/a", "#null!", "#value!", "#ref!", "#num!", "#div/0!", "#name?"}
NONE, UNSURE = "none", "unsure"
# Ticks, and "true" and "yes" in the usual languages of spreadsheets; and then their opposites.
_YES = """1 x ✓ ✔ ✅ ☑ ○ 〇 y j true wahr vrai verdadero vero verdadeiro waar sant sann sand tosi
prawda pravda igaz doğru истина yes ja oui sí si sì sim tak ano igen evet kyllä да はい 是 예"""
_NO = """0 ☐ n false falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanlış
ложь no nein non não nee nej nei nie ne nem hayır ei нет いいえ 否 아니요"""
TICKED = set(_YES.split())
UNTICKED = MISSING.union(_NO.split())
Classes = Mapping[str, Iterable[Any]]
# What a theme's cell may say, where the checkers are asked about tone.
MENTIONED, CRITICISED = "mentioned", "criticised"
_MENTIONS = {MENTIONED, "mention", "positive", "neutral", "praised"}
_CRITICISMS = {CRITICISED, "criticized", "criticism", "negative", "neg", "complaint"}
_TONES = "|".join(sorted(_MENTIONS | _CRITICISMS))
_WITH_TONE = re.compile(rf"(?i)(.*?)[\s:=/_(（–-]+({_TONES})([)）]?)\.?(\??)")
_IN_SCALES = {"--", "undefined"}  # Among examples, these are classes.
_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d*)?(e[+-]\d{1,2})?")
# What a chat model puts around its answer, and the names under which it gives that.
_AROUND = re.compile(r"(?s).*</(think|thinking|reasoning)>|```(json)?|</?(answer|label)>")
_FIELD = re.compile(
    r"(?i)(final |predicted )?(labels?|class(es|ification)?|categor(y|ies)|sentiment|topics?"
    r"|themes?|intent|answer|prediction|output|result|choices|value)"
)
_MARKS = re.compile(r"""^[\s*_`#'"“[]+|[\s.!。*_`'"”\]]+$""")
# After a class, an explanation is a further line or sentence, three words or more, or a confidence.
_EXPLANATION = re.compile(
    r"(?s)\n|[.!] |: .*\.$|(?: [-–—] |\()(?:(?:\S+ ){2}|.*(?:\d\.\d|%|confiden))"
)
_LONGEST_LABEL = 200
_LONGEST_LITERAL = 10_000
_ROWS_LOOKED_AT = 200


def plain_label(label: Any, exact: bool = True) -> str:
    """Return one spelling for all of ``4``, ``4.0`` and ``4,0``, or ``Good`` and ``good``.

    ``1.10`` is not ``1.1``, unless numbers need not be `exact`.
    """
    text = plain_name(as_text(label)).replace("−", "-")
    if not _NUMBER.fullmatch(text):
        return text
    text = text.replace(",", ".")
    return text if exact and float(text) % 1 else as_text(float(text))


def _inside(value: Any, several: bool) -> list[Any]:
    """Return the labels in a list or an object. With scores: the best, or all likely ones."""
    if scores := _scores(value):
        if several:
            return [label for label, score in scores.items() if score >= 0.5]
        return [max(scores, key=scores.__getitem__)]
    if isinstance(value, dict):
        for key, part in value.items():
            if _FIELD.fullmatch(str(key)):
                return _inside(part, several)
        return [as_text(value)] if len(value) > 1 else _inside(list(value.values()), several)
    if isinstance(value, list | tuple | set):
        return [label for part in value for label in _inside(part, several)]
    return [value]


def _scores(value: Any) -> dict[Any, Any]:
    """Return each label's score, from any of the usual layouts; or nothing."""
    match value:
        case {"labels": list(labels), "scores": list(scores)}:
            value = dict(zip(labels, scores, strict=False))
        case list() if all(isinstance(part, dict) and "label" in part for part in value):
            value = {str(part["label"]): part.get("score") for part in value}
    if not isinstance(value, dict) or any(_FIELD.fullmatch(str(key)) for key in value):
        return {}
    return value if all(isinstance(score, float | int) for score in value.values()) else {}


@lru_cache
def unwrapped(cell: str, several: bool = False) -> str:
    """Return a cell without a model's reasoning, code fences and JSON. A list becomes ``a;b``.

    >>> unwrapped('<think>Hm.</think> {"labels": ["food", "prices"]}')
    'food;prices'
    """
    if "<" in cell or "`" in cell:
        cell = _AROUND.sub("", cell).strip()
    value = nested(cell)
    if value is None and cell.startswith(("[", "{")):  # As Python or numpy prints it.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = ast.literal_eval(cell[:_LONGEST_LITERAL].replace("' '", "', '"))
    if value is not None:
        cell = ";".join(map(as_text, _inside(value, several)))
    return cell[:_LONGEST_LABEL]


def bare(value: str, names: Collection[str]) -> str:
    """Return a label without what a chat model puts around it, as in ``Label: **Good.**``.

    An explanation comes off only after one of the known `names`.
    """
    label = plain_label(value)
    if label in names or label in MISSING or not any(map(str.isalpha, label)):
        return label
    heading, _, rest = value.partition(":")
    if rest.strip() and _FIELD.fullmatch(_MARKS.sub("", heading)):
        return bare(rest, names)
    opening = plain_label(_MARKS.sub("", _EXPLANATION.split(value.strip())[0]))
    return opening if opening in names else _MARKS.sub("", label)


def split_labels(cell: str, names: Collection[str]) -> list[str]:
    """Split a cell into its labels. Commas, and spaces between known names, separate them too."""
    labels = []
    for part in re.split(r"[;|\n；]", cell):
        words = re.split(r"(?:[\s,/+&]|\band\b)+", part.strip())
        if theme_of(plain_label(part)) in names:
            labels.append(part)
        elif all(plain_label(word) in names for word in words):
            labels += words
        else:
            labels += re.split("[,、，]", part)
    return [label.strip() for label in labels if label.strip()]


def looks_several(labels: Collection[str]) -> list[str]:
    """Return a warning if some labels seem to be lists of the others."""
    for label in sorted(labels):
        parts = set(map(plain_label, split_labels(label, ())))
        if len(parts) > 1 and parts.intersection(labels):
            return [f"Cells such as {label!r} seem to hold several labels; if so, add --several."]
    return []


def holds_ticks(table: Table, position: int) -> bool:
    """Say whether a column's first rows hold nothing but ticks and their absence."""
    marks = {plain_label(cells[position]) for _, cells in islice(table, _ROWS_LOOKED_AT)}
    return marks <= TICKED | UNTICKED | {MENTIONED, CRITICISED}


class Rule(dict[str, str]):
    """The class of each label, from ``--classes``. A class's own name is one of its labels."""

    def __init__(self, classes: Classes | None = None):
        self._in_two_classes = set()
        for name, labels in (classes or {}).items():
            name = plain_label(name)
            for label in map(plain_label, labels if is_list_like(labels) else [labels]):
                if self.setdefault(label, name) != name:
                    self._in_two_classes.add(label)
        self.update({name: name for name in self.values() if name not in self})

    def __call__(self, label: str) -> str:
        """Return a plain label's class, or itself."""
        if label in self._in_two_classes:
            raise ValueError(f"The label {label!r} is given to two classes.")
        return self.get(label, label)


@dataclass
class LabelColumns:
    """Reads each row's classes. With `cleaned`, marks around a label do not matter."""

    columns: dict[str, int]
    rule: Rule
    several: bool
    cleaned: bool = False
    tone: bool = False  # Whether a criticism is a class, or just a mention.
    has_tone: bool = False  # Whether any row that was read tells the two apart.
    spellings: dict[str, str] = field(default_factory=dict)
    ticks: bool = False

    def of(self, table: Table) -> Self:
        """Tell from a table's first rows whether the columns hold ticks."""
        (name, position), *more_columns = self.columns.items()
        is_one_class = self.several and name != "label" and holds_ticks(table, position)
        return replace(self, ticks=bool(more_columns) or is_one_class)

    def written(self, cells: list[str]) -> str:
        """Return a row's labels as they are written, with a semicolon between them."""
        if not self.ticks:
            (position,) = self.columns.values()
            return unwrapped(cells[position], self.several)
        marks = {name: plain_label(cells[position]) for name, position in self.columns.items()}
        if MISSING.issuperset(marks.values()):
            return ""
        ticked = [name for name in marks if marks[name] not in UNTICKED]
        doubted = [f"{name}?" for name in marks if marks[name] == "?" and self.cleaned]
        if not ticked and NONE in map(plain_label, marks):
            return ""  # A spreadsheet fills every unticked box with FALSE.
        return ";".join([self._ticked(name, marks[name]) for name in ticked] + doubted) or NONE

    def _ticked(self, name: str, mark: str) -> str:
        """Return the label that a mark under a class's name stands for."""
        if mark in {*TICKED, plain_label(name)}:
            return name
        if mark.removesuffix("?") in _CRITICISMS:
            return negative(name) + "?" * mark.endswith("?")
        if mark in _MENTIONS:
            self.has_tone = True
            return name
        takes = f"'{MENTIONED}', '{CRITICISED}'" if self.tone else "1 or x, and 0"
        raise ValueError(f"The column {name!r} holds {mark[:30]!r}; it takes {takes} or nothing.")

    def _without_tone(self, part: str, names: set[str]) -> tuple[str, str | None]:
        """Split a label into its theme and, if it is a criticism, any question mark after that."""
        plain = plain_label(part)
        is_own_class = plain in names and not (self.tone and plain != theme_of(plain))
        if is_own_class or not (found := self.several and _WITH_TONE.fullmatch(part)):
            return part, None
        theme, word, bracket, doubt = found.groups()
        is_known = plain_label(theme) in names and self.cleaned
        if not (is_known or (self.tone and bracket)):
            return part, None
        self.has_tone = True
        return theme, doubt if self.tone and word.casefold() in _CRITICISMS else None

    def read(self, cells: list[str], names: Collection[str]) -> list[str] | None:
        """Return a row's plain classes, or None if its label is missing."""
        names = {*names, *self.rule}
        missing = (MISSING if self.cleaned else MISSING - _IN_SCALES) - names
        none_is_a_class = NONE in names or not (self.several or self.cleaned)
        written = self.written(cells)
        unsplit = names.union(map(plain_label, self.columns))
        classes = []
        for part in split_labels(written, unsplit) if self.several else [written]:
            part, doubt = self._without_tone(part, unsplit)
            label = bare(part, names) if self.cleaned else plain_label(part)
            if label in missing:
                return None
            if label != NONE or none_is_a_class:
                classes.append(self.rule(label))
                self.spellings.setdefault(plain_label(part), part.strip())
            if doubt is not None:
                classes.append(negative(self.rule(label)) + doubt)
        return classes
