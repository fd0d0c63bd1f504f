"""Labels as people type them, and the rule that maps them to classes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from cltq.support.delimited import plain_name
from cltq.tables._formats import as_text
from cltq.tables._table import Table

MISSING = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "-", "?"}
_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d*)?(e[+-]\d{1,2})?")
Classes = Mapping[str, Iterable[Any]]


def plain_label(label: Any) -> str:
    """Return one spelling for all of ``4``, ``4.0`` and ``4,0``, or ``Good`` and ``good``."""
    text = plain_name(as_text(label)).replace("−", "-")
    return as_text(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text


def as_number(text: str) -> float:
    """Return the number that a cell holds, with a decimal comma or a percent sign, or NaN."""
    text = plain_name(text).replace("−", "-").replace(",", ".")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return float("nan")


def class_rule(classes: Classes | None) -> dict[str, str]:
    """Return the class of each label. A class's own name is one of its labels."""
    rule: dict[str, str] = {}
    for name, labels in (classes or {}).items():
        many = isinstance(labels, Iterable) and not isinstance(labels, str)
        for label in map(plain_label, labels if many else [labels]):
            if rule.setdefault(label, plain_label(name)) != plain_label(name):
                raise ValueError(f"The label {label!r} is given to two classes.")
    return {name: name for name in rule.values()} | rule


def labelled(
    table: Table, text: int, label: int, rule: dict[str, str]
) -> tuple[list[str], list[str], list[str]]:
    """Return the texts, their classes, and a note on each kind of row that was left out."""
    texts, classes, left_out = [], [], Counter[str]()
    for _, cells in table:
        value = plain_label(cells[label])
        if not cells[text]:
            left_out["no text"] += 1
        elif value in MISSING and value not in rule:
            left_out["no label"] += 1
        elif rule and value not in rule:
            left_out[f"the label {value[:30]!r}, which is in no class"] += 1
        else:
            texts.append(cells[text])
            classes.append(rule.get(value, value))
    commonest = left_out.most_common(6)
    if others := left_out.total() - sum(n for _, n in commonest):
        commonest.append(("other labels that are in no class", others))
    notes = [left_out_note(table, n, why) for why, n in commonest]
    if not texts:
        raise ValueError(" ".join([f"No row of {table.name} has both a text and a class.", *notes]))
    return texts, classes, notes


def left_out_note(table: Table, n: int, why: str) -> str:
    """Say how many rows were left out, and why."""
    return f"Left out of {table.short_name}: {n:,} row{'s' * (n != 1)} with {why}."
