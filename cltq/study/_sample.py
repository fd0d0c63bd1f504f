"""A random sample for people to check: what the ``cltq sample`` command does."""

import math
import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Checked, Total, crossed, deviations
from cltq.model import Model, conclude, unknown_labels
from cltq.sentences import NO_LANGUAGE, detect, language_name
from cltq.study._checks import answers_of, settle_checks
from cltq.study._labels import Labels, read_labels
from cltq.study._method import Method, choose_model
from cltq.study._outputs import check_outputs
from cltq.study._result import gather_spellings
from cltq.study._scoring import (
    fit_model,
    read_predictions,
    score_by_model,
    score_by_predictions,
    with_predicted,
)
from cltq.study._tables import Coding, coding_scheme, open_tables
from cltq.study._training import Training, model_classes, read_training
from cltq.study.files import (
    NONE,
    Classes,
    Columns,
    Documents,
    Predictions,
    Source,
    Sources,
    fits,
    is_pattern,
    plain_label,
)
from cltq.study.samples import OWN_COLUMNS, Draw, Entry, code_of, draw, write_sheet
from cltq.support.checks import check_count, listed, warn
from cltq.support.messages import WORTH_A_WARNING, wording_errors
from cltq.support.tone import OTHER, negative, theme_of

_USUAL_SIZE = 100


@wording_errors()
def write_sample(
    data: Sources,
    path: str | os.PathLike[str],
    n: int | None = None,
    *,
    text: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    random_state: int | None = 0,
    by: str | Sequence[str] | None = None,
    model: Model | str | os.PathLike[str] | None = None,
    predictions: str | Sequence[str] | None = None,
    weight: str | None = None,
    codebook: Source | Mapping[Any, Any] | None = None,
    train: Sources | None = None,
    preset: str | None = None,
    several: bool = False,
    other: bool = False,
    tone: bool = False,
    checked: Sources | None = None,
    margin: float | None = None,
    label: str | Sequence[str] | None = None,
    classes: Classes | None = None,
) -> pd.DataFrame:
    """Write `n` random documents for people to label, as xlsx, CSV or TSV.

    `n` is 100 by default. Each parameter does what the ``cltq sample`` flag of its name does.
    With `checked`, those labels are kept, and the sample asks for the answers that today's data
    still needs. The first blank rows are a random sample too.

    Returns the columns ``row, text, label``, and ``chance`` where chances may differ. Pass the
    file as `checked`, and not this table: only the file says how each row was drawn.
    """
    path = Path(path)
    _check_request(path, n, margin)
    if any(fits(path, pattern) for pattern in filter(is_pattern, listed(checked))):
        path.parent.mkdir(exist_ok=True)  # In a study's first month, that folder may be missing.
    check_outputs({"--out": path}, [train, codebook, model, checked], data)
    predictions = predictions or None
    method = Method(
        train, codebook, preset, model, predictions, several, other, tone, random_state=random_state
    )
    estimator = choose_model(method, required=False)
    coding = coding_scheme(classes, several, other, tone, estimator)
    columns = Columns(text, listed(label), listed(by), listed(predictions), weight)

    tables = open_tables(data, train, codebook, checked, columns, encoding, sheet)
    documents = tables.read_documents(estimator, None, coding.several, sampling=True)
    training = read_training(tables, preset, coding)
    known_classes = model_classes(estimator, training, coding)
    seed = secrets.randbits(31) if random_state is None else random_state
    labels = read_labels(tables, documents, known_classes, coding, seed)
    if labels.has_tone and not coding.tone:
        raise ValueError(
            "The checked labels have a tone, which a new sample would lose; add --tone."
        )
    supplied = read_predictions(documents, known_classes, labels, coding, focus=None, sampling=True)
    known_classes = with_predicted(known_classes, supplied, coding)

    groups = crossed([np.zeros(documents.size), *documents.by.values()])
    weights = np.ones(documents.size) if documents.weights is None else documents.weights
    n_drawable = int(np.count_nonzero(weights))
    if margin is not None:
        n = _size_beside_labels(
            margin / 100, estimator, training, supplied, labels, known_classes, coding
        )
        n = min(n or _size_by_counting(margin / 100, groups, weights), n_drawable)
    elif n is None and not labels.design.rates.any():
        n = _USUAL_SIZE
    if n and n > n_drawable:
        name = tables.data.name
        raise ValueError(f"{name} has {n_drawable:,} documents, fewer than the {n:,} asked for.")
    warn(*tables.data.notes)

    draws = draw(labels.sheet, labels.design, n, groups)
    rows = _rows(draws, labels, known_classes, coding)
    spellings = gather_spellings(supplied, labels, training, coding)
    with_chances = any(x is not None for x in (by or None, weight, predictions, model, checked))
    table = _sheet(rows, documents, spellings, with_chances)
    descriptions = _descriptions(known_classes, estimator, training, coding, spellings)
    write_sheet(table, path, descriptions, coding.several, coding.tone)
    returned = ["row", "text", "label", "chance"] if with_chances else ["row", "text", "label"]
    return table.assign(label=table["label"].map(";".join))[returned]


def _check_request(path: Path, n: int | None, margin: float | None) -> None:
    if n is not None:
        check_count(n, "The sample's size")
    if margin is not None and (n or not 0.1 <= margin < 50):
        raise ValueError("Give either -n or --margin. A margin is in points, such as 3.")
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"The sample's name must end in .csv, .tsv or .xlsx, not {path.name!r}.")


def _size_by_counting(margin: float, groups: np.ndarray, weights: np.ndarray) -> int:
    """Return how many labels give this margin on a share of one half, if no model helps."""
    simple_size = deviations(0.95) ** 2 * 0.25 / margin**2
    in_finite_collection = 1 / (1 / simple_size + 1 / len(groups))
    # Equal parts of the sample for unequal groups cost precision in the total.
    parts = np.bincount(groups, weights) / weights.sum()
    design_effect = len(parts) * (parts @ parts)
    return math.ceil(design_effect * in_finite_collection)


def _size_beside_labels(
    margin: float,
    model: Model | None,
    training: Training,
    predictions: Predictions | None,
    labels: Labels,
    classes: list[Any],
    coding: Coding,
) -> int | None:
    """Return how many labels give this margin, if the checked ones show how the model helps."""
    if not labels.lists(coding.several):
        return None
    checks = settle_checks(labels, classes, model, coding, command="")
    if checks.unknown >= WORTH_A_WARNING:
        return None
    documents = labels.sheet.documents
    if model is None:
        scoring = score_by_predictions(predictions, documents, checks, coding)
    else:
        scoring = score_by_model(fit_model(model, training, documents, checks), documents, checks)
    weights = documents.weights
    total = Total(scoring.adjustment, scoring.scores, weights=weights, checked=checks.checked)
    estimate = conclude(total, checks.classes, scoring.method, [])
    return estimate.n_checked + estimate.labels_needed(2 * margin)


def _rows(
    draws: dict[int, Draw], labels: Labels, known_classes: list[Any], coding: Coding
) -> list[tuple[int, Entry]]:
    """Return the new sheet's rows: those that are answered, those that are not, and old work.

    A row that is no longer among the documents has the position −1.
    """
    sheet = labels.sheet
    asked = [plain_label(name) for name in known_classes]
    used = {label for entry in sheet.entries for label in entry.labels or ()}
    unknown = unknown_labels(labels.lists(coding.several), asked, coding.tone)
    added = coding.in_order(name for name in used if theme_of(name) not in unknown.typos)
    classes = list(dict.fromkeys([*asked, *added, OTHER]))
    codes = "".join(map(code_of, classes)) if asked or used else ""
    answers = answers_of(sheet.entries, classes, coding, unknown.typos)
    # An entry that is gone is a document of its own, with a number after all of today's.
    size = sheet.documents.size
    document = np.where(sheet.rows < 0, size + np.arange(len(sheet.rows)), sheet.rows)
    agreed = Checked.merged(document, answers, np.ones(len(document)))
    positions = pd.Series(document).groupby(document).indices
    old = {
        row: _merged([sheet.entries[i] for i in positions[row]], own, classes, coding)
        for row, own in zip(agreed.rows.tolist(), agreed.y, strict=True)
    }

    rows = []
    for row, how in draws.items():
        entry = old.pop(row, Entry())
        text = sheet.documents.texts[row]
        how = how._replace(classes=codes, replaces=labels.codes, is_kept=entry.labels is not None)
        rows.append((row, replace(entry, text=text, draw=how)))
    rows.sort(key=lambda pair: pair[1].labels is None)
    for row, entry in old.items():
        if entry.labels is not None or entry.notes:
            rows.append((row, replace(entry, draw=None)) if row < size else (-1, entry))
    return rows


def _merged(entries: list[Entry], agreed: np.ndarray, classes: list[str], coding: Coding) -> Entry:
    """Return one document's entry. What is unknown has a question mark, or leaves it blank."""
    names = np.array(classes, object)
    labels = names[agreed == 1].tolist() if any(entry.labels for entry in entries) else []
    doubted = names[np.isnan(agreed)].tolist()
    is_blank = np.isnan(agreed).all() or (doubted and not coding.several)
    if coding.tone:  # A criticism stands for its mention, and an open theme for its open tone.
        labels = [name for name in labels if negative(name) not in labels]
        doubted = [name for name in doubted if name not in map(negative, doubted)]
    notes = sorted({entry.notes for entry in entries} - {""})
    versions = sorted({entry.written for entry in entries} - {""})
    if (is_blank and versions) or (doubted and len(versions) > 1):
        notes.append(f"To settle. The labels so far: {' against '.join(versions)}.")
    labels = None if is_blank else labels
    return replace(entries[0], labels=labels, doubted=doubted, notes=" ".join(notes))


def _descriptions(
    classes: list[Any],
    model: Model | None,
    training: Training,
    coding: Coding,
    spellings: dict[str, str],
) -> dict[str, str]:
    """Return each class's description, under its name as the user spelt it."""
    of_saved_model = getattr(getattr(model, "scorer_", None), "descriptions", {})
    lines = training.codebook | of_saved_model
    names = [str(name) for name in classes if not (coding.other and name == OTHER)]
    if coding.tone:
        names = list(map(theme_of, names))
    return {spellings.get(plain_label(name), name): " ".join(lines.get(name, [])) for name in names}


def _sheet(
    drawn: list[tuple[int, Entry]],
    documents: Documents,
    spellings: dict[str, str],
    with_chances: bool,
) -> pd.DataFrame:
    """Return the sample's table."""

    def of_rows(values: np.ndarray) -> list[Any]:
        return [values.item(row) if row >= 0 else "" for row, _ in drawn]

    def label(entry: Entry) -> list[str]:
        if entry.labels is None:
            return []
        doubted = [f"{spellings.get(name, name)}?" for name in entry.doubted if name != OTHER]
        return ([spellings.get(name, name) for name in entry.labels] or [NONE]) + doubted

    entries = [entry for _, entry in drawn]
    table = pd.DataFrame({"row": of_rows(documents.rows)})
    table["text"] = [entry.text for entry in entries]
    table["label"] = pd.Series([label(entry) for entry in entries], dtype=object)
    if with_chances:
        rates = [entry.draw.rate if entry.draw else 1 for entry in entries]
        table["chance"] = [float(f"{rate / len(entries):.6g}") for rate in rates]
    if "language" not in map(plain_label, documents.by):
        codes = detect(table["text"].tolist()).astype(str)
        table["language"] = ["" if code == NO_LANGUAGE else language_name(code) for code in codes]
    for name, values in documents.by.items():
        heading = f"{name} (group)" if plain_label(name) in OWN_COLUMNS else name
        table[heading] = of_rows(values)
    table["notes"] = [entry.notes for entry in entries]
    table["draw"] = [str(entry.draw or "") for entry in entries]
    return table
