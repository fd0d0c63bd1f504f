"""From the cells to the tables and notes of the `Analysis` that users get."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import (
    MOST_RANKED,
    Cells,
    Scores,
    decompose,
    findings,
    mean_interval,
    part_interval,
)
from cltq.model import CrossLingualQuantifier, Estimate, Model, Scoring, class_values, conclude
from cltq.sentences import NO_LANGUAGE, language_name
from cltq.study._checks import Checks
from cltq.study._command import SampleCommand
from cltq.study._labels import Labels
from cltq.study._method import Method
from cltq.study._quotes import quotes
from cltq.study._tables import Coding, Tables
from cltq.study._training import Training
from cltq.study.files import Documents, Predictions, plain_label
from cltq.study.report import Analysis, group_name
from cltq.support.checks import is_path
from cltq.support.messages import WORTH_A_WARNING, Note, counted, some, worded
from cltq.support.tone import negative, theme_of

_FIRST_SAMPLE = 150
_PART_OF_RANGE = 0.2
_TOP_WORDS = 12
_DOCUMENTS_FOR_WORDS = 5000
_MOST_LANGUAGES = 8
_RAREST_LANGUAGE = 0.03


@dataclass(frozen=True)
class Question:
    """The class that the answer is about, and any values for a mean."""

    focus: Any  # The class that the user named, or None.
    values: np.ndarray | None  # Each class's number, for a mean.
    n_quotes: int
    coding: Coding


def settle_question(
    classes: list[Any],
    coding: Coding,
    focus: Any,
    values: Mapping[Any, float] | None,
    n_quotes: int,
) -> Question:
    """Find the classes that ``--focus`` and ``--value`` name."""
    by_plain_name = {plain_label(name): name for name in classes}
    plain_classes = list(map(plain_label, classes))
    if focus is not None:
        if plain_label(focus) not in by_plain_name:
            raise ValueError(f"--focus {focus!r} is not one of the classes, {plain_classes}.")
        focus = by_plain_name[plain_label(focus)]
    numbers = {plain_label(name): value for name, value in (values or {}).items()}
    return Question(focus, class_values(plain_classes, numbers), n_quotes, coding)


def gather_notes(
    documents: Documents,
    training: Training,
    labels: Labels,
    predictions: Predictions | None,
    checks: Checks,
    scoring: Scoring,
) -> list[str]:
    """Return the steps' messages, in order. A message that is not a `Note` is a warning."""
    of_predictions = predictions.warnings if predictions else []
    of_reading = documents.notes + training.notes + labels.notes + of_predictions
    return of_reading + checks.notes + scoring.warnings


def gather_spellings(
    predictions: Predictions | None, labels: Labels, training: Training, coding: Coding
) -> dict[str, str]:
    """Return how the user spelt each plain class. A later source overrides an earlier one."""
    of_predictions = predictions.spellings if predictions else {}
    spellings = of_predictions | labels.spellings | training.spellings | coding.spellings
    if coding.tone:
        themes = (name for name in spellings if name == theme_of(name))
        spellings |= {negative(name): negative(spellings[name]) for name in themes}
    return spellings


def describe_inputs(method: Method, tables: Tables, training: Training) -> dict[str, str]:
    """Return what went in, for the report."""
    inputs = {}
    if training.texts:
        source = (
            tables.train.short_name if tables.train else f"the built-in {method.preset} examples"
        )
        inputs["Labelled examples"] = f"{len(training.texts):,} in {source}"
    if training.codebook:
        inputs["Codebook"] = counted(len(training.codebook), "description")
    if is_path(method.model):
        inputs["Saved model"] = os.path.basename(method.model)
    inputs["Predictions"] = ", ".join(tables.columns.predictions)
    inputs["Checked labels"] = some(table.short_name for table in tables.checked)
    inputs["Weights"] = tables.columns.weight or ""
    return {name: value for name, value in inputs.items() if value}


def summarise(
    cells: Cells,
    scoring: Scoring,
    documents: Documents,
    model: Model | None,
    question: Question,
    messages: list[str],
    spellings: dict[str, str],
    inputs: dict[str, str],
    command: SampleCommand,
    unknown: float,
) -> Analysis:
    """Return the total, the breakdowns and the findings, with the next sample to draw."""
    warnings = [message for message in messages if not isinstance(message, Note)]
    estimate = conclude(cells.overall, cells.classes, scoring.method, warnings)
    if model is None and not estimate.n_checked:
        estimate = _as_uncorrected(estimate)
    notes = [message for message in messages if isinstance(message, Note)] + _cell_notes(cells)

    focus = _usual_focus(estimate, question.coding) if question.focus is None else question.focus
    found, unconfirmed = findings(cells, focus)
    if question.focus is None and len(found):
        focus = found["class"][0]

    checked = cells.overall.checked
    wanted = estimate.n_checked + estimate.checks_to_halve if checked else _FIRST_SAMPLE
    # Missing answers come first, if they are many or make up a good part of the widest range.
    worth_asking = min(WORTH_A_WARNING, _PART_OF_RANGE * max(estimate.high - estimate.low))
    next_size = None if unknown and unknown >= worth_asking else min(wanted, documents.size)
    changes = _stacked([found, unconfirmed])
    of_total = changes[changes["by"].map(len) == 0]
    return Analysis(
        name=documents.table.short_name.replace("the DataFrame", "your data"),
        estimate=estimate,
        words=_top_words(model, documents),
        warnings=estimate.warnings,
        notes=[worded(note) for note in notes],
        model=model,
        focus=focus,
        inputs=inputs | _languages(cells.overall.scores),
        examples=quotes(cells, documents, scoring.scorer, found, question.n_quotes),
        findings=found.drop(columns="cells"),
        unconfirmed=unconfirmed.drop(columns="cells"),
        parts=decompose(cells, found, focus),
        causes={x: decompose(cells, own, x) for x, own in of_total.groupby("class", sort=False)},
        means=None if question.values is None else means(cells, question.values),
        negative_of_mentions=_negative_of_mentions(cells) if question.coding.tone else None,
        is_first_guess=model is not None and not checked and scoring.scorer.is_first_guess,
        several=question.coding.several,
        spellings={name: spellings.get(plain_label(name), str(name)) for name in cells.classes},
        next_size=next_size,
        command=command.text(next_size),
        public_command=command.text(next_size, public=True),
        **breakdowns(cells),
    )


def _negative_of_mentions(cells: Cells) -> pd.DataFrame:
    """Return the part of each theme's documents that criticise it, with its interval."""
    themes = cells.overall.themes
    is_negative = themes != np.arange(len(themes))
    shares = np.array(cells.total)
    part = part_interval(tuple(shares[:, is_negative]), tuple(shares[:, themes[is_negative]]))
    index = pd.Index([cells.classes[k] for k in themes[is_negative]], name="class")
    return pd.DataFrame(np.transpose(part), index, ["share", "low", "high"])


def _as_uncorrected(estimate: Estimate) -> Estimate:
    warning = (
        "This is an uncorrected count: nothing shows how often the predictions are wrong, so it "
        "has no interval."
    )
    return replace(estimate, warnings=[*estimate.warnings, warning])


def _cell_notes(cells: Cells) -> list[str]:
    """Return notes on the groups and periods that have few documents, or few checked labels."""
    notes = [note for column in cells.by for note in cells.small([column])]
    if cells.dated:
        notes += cells.small(per_period=True)
    return notes + cells.unchecked()


def _usual_focus(estimate: Estimate, coding: Coding) -> Any:
    """Return the second of two classes, and otherwise the largest."""
    if len(estimate.share) == 2 and not coding.other:
        return estimate.share.index.tolist()[1]
    return estimate.share.idxmax()


def _top_words(model: Model | None, documents: Documents) -> pd.DataFrame:
    """Return the words that drive the word method, among some evenly spaced documents."""
    if not isinstance(model, CrossLingualQuantifier):
        return pd.DataFrame(columns=["class", "word", "documents", "weight"])
    step = math.ceil(documents.size / _DOCUMENTS_FOR_WORDS)
    texts = [documents.texts[row] for row in range(0, documents.size, step)]
    return model.top_words(texts, _TOP_WORDS)


def _languages(scores: Scores) -> dict[str, str]:
    """Describe the main languages of the documents that the encoder read, if it read any."""
    if "language" not in scores.columns:
        return {}
    codes = scores.columns["language"][scores.readable].astype(str)
    sizes = pd.Series(scores.stands_for[scores.readable]).groupby(codes).sum()
    shares = (sizes / sizes.sum()).drop(NO_LANGUAGE, errors="ignore").nlargest(_MOST_LANGUAGES)
    shares = shares[shares >= _RAREST_LANGUAGE]
    listed = ", ".join(f"{language_name(code)} {share:.0%}" for code, share in shares.items())
    if "stated" not in scores.columns:
        listed += " (detected)"
    return {"Languages": listed} if len(shares) else {}


def breakdowns(cells: Cells) -> dict[str, Any]:
    """Return each table under its name in `Analysis`."""
    by, dated = cells.by, cells.dated
    periods = cells.shares(per_period=dated)
    changes = cells.changes()
    trends = [cells.trends(), cells.trends(by)] if by else [cells.trends()]
    return {
        "groups": _stacked([_groups(cells, column) for column in by]) if by else None,
        "periods": _with_group(periods, periods["period"]) if dated else None,
        "changes": changes.drop(columns="by") if dated else None,
        "cells": cells.shares(by, dated),
        "crossed": cells.shares(by),
        "group_changes": cells.changes(by) if by else changes[:0],
        "trends": _stacked(trends),
        "differences": _differences(cells),
    }


def _with_group(shares: pd.DataFrame, names: Any) -> pd.DataFrame:
    """Replace the columns ``by`` and ``period`` by one of the groups' names."""
    return shares.assign(by=names).drop(columns="period").rename(columns={"by": "group"})


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables. The empty ones are left out, since they would blur the columns' types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _groups(cells: Cells, column: str) -> pd.DataFrame:
    shares = cells.shares([column])
    table = _with_group(shares, [by[column] for by in shares["by"]])
    return table.assign(column=column) if len(cells.by) > 1 else table


def _differences(cells: Cells) -> pd.DataFrame:
    """Set each group against the rest, with Bonferroni's correction within each column."""
    tables = [pd.DataFrame(columns=["by", "class", "change", "low", "high"])]
    alpha = 1 - cells.overall.confidence
    for column in cells.by:
        n_groups = len(cells.shares([column])) // len(cells.classes)
        n_tests = 1 if n_groups == 2 else n_groups
        if 1 < n_groups <= MOST_RANKED:
            tables.append(cells.differences(column, 1 - alpha / n_tests))
    return _stacked(tables)


def means(cells: Cells, values: np.ndarray) -> pd.DataFrame:
    """Return the mean value of all documents, and of each group, period and cell."""
    views = [("all", cells.shares())]
    views += [("group", cells.shares([column])) for column in cells.by]
    if cells.dated:
        views.append(("period", cells.shares(per_period=True)))
    if len(cells.by) > 1:
        views.append(("crossed", cells.shares(cells.by)))
    if cells.by and cells.dated:
        views.append(("cell", cells.shares(cells.by, per_period=True)))

    total, n_classes, rows = cells.overall, len(cells.classes), []
    for kind, shares in views:
        # A group has a row for each class, one after another.
        groups = shares[::n_classes].to_dict("records")
        intervals = shares[["share", "low", "high"]].to_numpy().reshape(-1, n_classes, 3)
        for group, interval in zip(groups, intervals, strict=True):
            mean = mean_interval(values, tuple(interval.T), total.exclusive, total.correlation)
            by, period = group["by"], group["period"]
            rows.append([kind, group_name(by, period), by, period, group["documents"], *mean])
    columns = ["kind", "group", "by", "period", "documents", "mean", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"period": object}).replace({np.nan: None})
