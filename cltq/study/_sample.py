"""A random sample for people to check: what the ``cltq sample`` command does."""

import math
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Total, crossed, deviations
from cltq.model import OTHER, Model, conclude
from cltq.sentences import NO_LANGUAGE, detect, language_name
from cltq.study._checks import Labels, read_labels, settle_checks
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
    UNSURE,
    Classes,
    Columns,
    Documents,
    Predictions,
    Source,
    Sources,
    plain_label,
)
from cltq.study.samples import Entry, check_replaceable, draw, write_sheet
from cltq.support.checks import check_count, listed, warn
from cltq.support.messages import wording_errors

_USUAL_SIZE = 100
_OWN_COLUMNS = ("row", "text", "label", "chance", "notes", "draw")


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
    checked: Sources | None = None,
    margin: float | None = None,
    label: str | Sequence[str] | None = None,
    classes: Classes | None = None,
) -> pd.DataFrame:
    """Write `n` random documents for people to label, as xlsx, CSV or TSV.

    `n` is 100 by default. Each parameter does what the ``cltq sample`` flag of its name does.
    With `checked`, those
    labels are kept, and the rows that today's data still needs are added. The first blank rows
    are a random sample too. A file is replaced only if it is a sample that nobody has worked on.

    Returns the columns ``row, text, label``, and ``chance`` where chances may differ. Pass the
    file as `checked`, and not this table: only the file says how each row was drawn.
    """
    path = Path(path)
    if n is not None:
        check_count(n, "The sample's size")
    if margin is not None and (n or not 0.1 <= margin < 50):
        raise ValueError("--margin stands in place of a size, and is in points, such as 3.")
    check_outputs({"--out": path}, inputs=[data, train, codebook, model, checked])
    predictions = predictions or None
    method = Method(
        train, codebook, preset, model, predictions, several, other, random_state=random_state
    )
    estimator = choose_model(method, required=False)
    coding = coding_scheme(classes, several, other, estimator)
    columns = Columns(text, listed(label), listed(by), listed(predictions), weight)

    tables = open_tables(data, train, codebook, checked, columns, encoding, sheet)
    check_replaceable(path, tables.data)
    documents = tables.read_documents(estimator, None, coding.several, sampling=True)
    training = read_training(tables, preset, coding)
    known_classes = model_classes(estimator, training, coding.other)
    labels = read_labels(tables, documents, known_classes, coding)
    supplied = read_predictions(documents, known_classes, labels, coding, focus=None)
    known_classes = with_predicted(known_classes, supplied, coding.other)

    earlier = labels.sample
    groups = crossed([np.zeros(documents.size), *documents.by.values()])
    n_drawable = int(np.count_nonzero(earlier.weights))
    if margin is not None and earlier.filled.any() and not earlier.uncovered:
        n = _size_beside_labels(
            margin / 100, estimator, training, supplied, labels, known_classes, coding
        )
    elif margin is not None:
        n = min(_size_by_counting(margin / 100, groups, earlier.weights), n_drawable)
    elif n is None and not earlier.filled.any():
        n = _USUAL_SIZE
    if n and n > n_drawable:
        name = tables.data.name
        raise ValueError(f"{name} has {n_drawable:,} documents, fewer than the {n:,} asked for.")
    warn(*tables.data.notes, *earlier.conflicts())
    drawn = draw(earlier, n, groups, secrets.randbits(31) if random_state is None else random_state)

    spellings = gather_spellings(supplied, labels, training, coding)
    with_chances = any(x is not None for x in (by or None, weight, predictions, model, checked))
    table = _sheet(drawn, documents, spellings, with_chances)
    descriptions = _descriptions(known_classes, estimator, training, coding, spellings)
    write_sheet(table, path, descriptions, coding.several)
    returned = ["row", "text", "label", "chance"] if with_chances else ["row", "text", "label"]
    return table.assign(label=table["label"].map(";".join))[returned]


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
) -> int:
    """Return how many labels give this margin, by the help that the checked ones show."""
    documents = labels.sample.documents
    checks = settle_checks(labels, classes, model, coding, command="")
    if model is None:
        scoring = score_by_predictions(predictions, documents, checks, coding.several)
    else:
        scoring = score_by_model(fit_model(model, training, documents, checks), documents, checks)
    weights = documents.weights
    total = Total(scoring.adjustment, scoring.scores, weights=weights, checked=checks.checked)
    estimate = conclude(total, checks.classes, scoring.method, [])
    size = estimate.n_checked + estimate.labels_needed(2 * margin)
    return min(size, int(np.count_nonzero(labels.sample.weights)))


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
    return {spellings.get(plain_label(name), name): " ".join(lines.get(name, [])) for name in names}


def _sheet(
    drawn: list[tuple[int, Entry]],
    documents: Documents,
    spellings: dict[str, str],
    with_chances: bool,
) -> pd.DataFrame:
    """Return the sample's table. An entry that is no longer among the documents has the row −1."""

    def of_rows(values: np.ndarray) -> list[Any]:
        return [values.item(row) if row >= 0 else "" for row, _ in drawn]

    def label(entry: Entry) -> list[str]:
        if entry.labels is None:
            return [UNSURE] if entry.written else []
        return [spellings.get(name, name) for name in entry.labels] or [NONE]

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
        heading = f"{name} (group)" if plain_label(name) in _OWN_COLUMNS else name
        table[heading] = of_rows(values)
    table["notes"] = [entry.notes for entry in entries]
    table["draw"] = [str(entry.draw or "") for entry in entries]
    return table
