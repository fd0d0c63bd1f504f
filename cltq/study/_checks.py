"""Each checked document's answer for each class, which is yes, no or unknown."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Checked, about_missing
from cltq.model import CrossLingualQuantifier, Model, unknown_labels
from cltq.study._labels import Labels
from cltq.study._tables import Coding
from cltq.study.files import (
    NONE,
    UNSURE,
    looks_several,
    plain_label,
)
from cltq.study.samples import (
    Entry,
    Matched,
    code_of,
)
from cltq.support.messages import RUN, Note, counted, graded, some
from cltq.support.tone import OTHER, theme_positions, with_implied

_MOST_BLANK = 0.1  # With more blank rows and no "none", a blank may mean that no class fits.
_UNKNOWN = (
    "Answers are unknown for about {part:.0%} of the documents: {causes}. The intervals are wider "
    f"as a result.{RUN}{{command}}"
)


@dataclass(frozen=True)
class Checks:
    """The study's classes, with any that only the checkers use; and the checkers' answers."""

    classes: list[Any]
    checked: Checked | None = None
    notes: list[str] = field(default_factory=list)
    unknown: float = 0  # The part of the documents whose answers are unknown.


def answers_of(
    entries: list[Entry], classes: list[str], coding: Coding, typos: dict[str, str]
) -> np.ndarray:
    """Return each entry's answer for each class: 1 for yes, 0 for no and NaN for unknown."""
    several = coding.several
    codes = [code_of(name) for name in classes]
    themes = theme_positions(classes, coding.tone)
    is_theme = themes == np.arange(len(classes))
    is_other = np.array(classes) == OTHER
    answers = np.full((len(entries), len(classes)), np.nan)
    for row, entry in zip(answers, entries, strict=True):
        meant = [typos[label] for label in entry.labels or () if label in typos]
        if entry.labels is None or (meant and not several):
            continue
        is_yes = np.array([name in entry.labels for name in classes])
        is_open = np.array([name in entry.doubted + meant for name in classes])
        # A class that was added since is open, unless the one class that a document has is known.
        if entry.asked is not None and (several or not is_yes[~is_other].any()):
            is_open |= np.array([code not in entry.asked for code in codes]) & ~is_other
        if not is_yes[~is_other].any():  # "Other" is what all classes leave.
            is_yes |= is_other & (not entry.labels)
            is_open |= is_other & is_open[is_theme].any()
        row[:] = np.where(is_open, np.nan, is_yes)
    return with_implied(answers, themes)


def settle_checks(
    labels: Labels, classes: list[Any], model: Model | None, coding: Coding, command: str
) -> Checks:
    """Add the checkers' new classes, and return one answer for each sampled document and class.

    `command` tops the sample up, and is quoted if some answers are unknown.
    """
    sheet = labels.sheet
    if not sheet.entries:
        return Checks(classes if model else coding.in_order(classes))
    new_classes, typos, notes = _unknown(labels, classes, model, coding)
    classes = classes + new_classes if model else coding.in_order(classes + new_classes)
    plain_classes = [plain_label(name) for name in classes]
    answers = answers_of(sheet.entries, plain_classes, coding, typos)
    is_answered = ~np.isnan(answers).all(axis=1) & ~labels.out_of_scope
    if not is_answered.any():
        raise ValueError("No row of the checked files has both a text and a class.")
    notes += map(Note, about_missing(sheet.rows[is_answered], lasting=sheet.seed is not None))
    if coding.several or coding.other:
        _check_blanks(labels)
    _doubt_the_copies(answers, sheet)

    # Every sampled document starts as unknown, and gets what its entries agree on.
    rates = labels.design.rates
    sampled = np.setdiff1d(np.flatnonzero(rates), sheet.rows[labels.out_of_scope])
    is_used = is_answered & (sheet.rows >= 0)
    rows = np.r_[sampled, sheet.rows[is_used]]
    unknown = np.full((len(sampled), len(classes)), np.nan)
    checked = Checked.merged(rows, np.vstack([unknown, answers[is_used]]), rates[rows])
    # The copies of a sheet share the labels that it came with, which shows no agreement.
    is_new = is_used & np.array([not (e.draw and e.draw.is_kept) for e in sheet.entries])
    notes += _agreement(sheet.rows[is_new], answers[is_new])

    weights = np.ones(len(rates)) if sheet.documents.weights is None else sheet.documents.weights
    stands_for = weights[checked.rows] / checked.chances + 1e-300
    part = np.average(checked.unknown > 0, weights=stands_for)
    if part:
        causes = "; ".join(_causes(checked, sheet, is_answered, answers, classes))
        message = _UNKNOWN.format(part=max(part, 0.01), causes=causes, command=command)
        notes.append(graded(message, part))
    return Checks(classes, checked, notes, part)


def _check_blanks(labels: Labels) -> None:
    """Refuse files in which a blank row may as well mean "none" as that it was skipped."""
    sheet = labels.sheet
    filled = sheet.rows[[entry.written != "" for entry in sheet.entries]]
    entries = zip(sheet.entries, np.isin(sheet.rows, filled), strict=True)
    blanks = {entry.text: entry.where for entry, done in entries if not (done or entry.trailing)}
    uses_none = any(entry.labels in ([], [OTHER]) for entry in sheet.entries)
    if not uses_none and len(blanks) > _MOST_BLANK * len(set(filled)):
        raise ValueError(
            f"No checked row is marked '{NONE}', and {len(blanks):,} are blank above the last "
            f"label: {some(blanks.values(), 3)}. Mark each row that has no class as '{NONE}', down "
            f"to the last one that was read, and each that was skipped as '{UNSURE}'."
        )


def _doubt_the_copies(answers: np.ndarray, sheet: Matched) -> None:
    """Make answers unknown that differ between a text's copies, if it matters whose they are."""
    documents = sheet.documents
    if documents.by or documents.periods is not None or (sheet.rows < 0).any():
        texts = documents.texts.keys[sheet.rows[sheet.guessed]]
        kinds = pd.DataFrame(answers[sheet.guessed]).groupby(texts).transform("nunique")
        answers[sheet.guessed] = np.where(kinds > 1, np.nan, answers[sheet.guessed])


def _agreement(rows: np.ndarray, answers: np.ndarray) -> list[str]:
    """Return a note on how well the labels of the documents that have several agree."""
    is_repeated = pd.Series(rows).duplicated(keep=False).to_numpy()
    if not is_repeated.any():
        return []
    of_document = pd.DataFrame(answers[is_repeated]).groupby(rows[is_repeated])
    agreed = (of_document.nunique() <= 1).all(axis=1)
    # Krippendorff's alpha: the variance within documents, against that between all answers.
    within = of_document.var().mean().sum()
    overall = pd.DataFrame(answers[is_repeated]).var().sum()
    alpha = 1 - within / overall if overall else 1
    note = (
        f"{counted(len(agreed), 'document')} got more than one label, and each counts once. The "
        f"checkers agree on {agreed.mean():.0%} of them; Krippendorff's alpha is {alpha:.2f}."
    )
    return [Note(note)]


def _causes(
    checked: Checked,
    sheet: Matched,
    is_answered: np.ndarray,
    answers: np.ndarray,
    classes: list[Any],
) -> list[str]:
    """Say why some of the sample's answers are unknown."""
    rows = checked.rows[checked.unknown > 0]
    is_listed = np.isin(rows, sheet.rows)
    has_answer = np.isin(rows, sheet.rows[is_answered])
    is_partial = np.isin(rows, sheet.rows[is_answered & np.isnan(answers).any(axis=1)])
    open_classes = np.array(classes, object)[np.isnan(answers[is_answered]).any(axis=0)]
    causes = {
        "the sample lacks {}, as happens after a new export": ~is_listed,
        "the checkers left {} blank, or were unsure": is_listed & ~has_answer,
        "the checkers differ on {}": has_answer & ~is_partial,
    }
    said = [cause.format(counted(n.sum(), "row")) for cause, n in causes.items() if n.any()]
    if is_partial.any():
        said.append(
            f"{some(map(repr, open_classes))} has no answer in {counted(is_partial.sum(), 'row')}"
        )
    return said


def _unknown(
    labels: Labels, classes: list[Any], model: Model | None, coding: Coding
) -> tuple[list[str], dict[str, str], list[str]]:
    """Return the checkers' new classes, their typos, and notes on both."""

    def rows_with(label: str) -> str:
        return some(entry.where for entry in labels.sheet.entries if label in (entry.labels or ()))

    known = [plain_label(name) for name in classes]
    lists = labels.lists(coding.several)
    unknown = unknown_labels(lists, known, coding.tone)
    joined = looks_several([*known, *unknown.new])
    if joined and not coding.several and not looks_several(known):
        raise ValueError(joined[0])
    is_foreign = unknown.foreign and all(lists)
    cannot_be_added = unknown.new and isinstance(model, CrossLingualQuantifier)
    for label in [*unknown.new, *unknown.typos] if is_foreign or cannot_be_added else []:
        error = f"The label {label!r} ({rows_with(label)}) is none of the classes, {known}."
        raise ValueError(error if is_foreign else f"{error} The word method cannot add one.")
    warnings = [
        f"The label {typo!r} looks like a typo of {meant!r}, and was not counted: "
        f"{rows_with(typo)}."
        for typo, meant in unknown.typos.items()
    ]
    return unknown.new, unknown.typos, warnings + unknown.notes
