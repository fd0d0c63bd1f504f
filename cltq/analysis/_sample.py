"""A random sample for people to check: what the ``cltq sample`` command does."""

import inspect
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from cltq.analysis._analyse import analyse
from cltq.analysis._inputs import Inputs
from cltq.analysis._outputs import check_outputs
from cltq.analysis._study import Study
from cltq.inference import deviations
from cltq.model import Model, Question
from cltq.samples import Entry, Sample, check_replaceable, draw, write_sheet
from cltq.scorers import OTHER
from cltq.sentences import NO_LANGUAGE, detect, language_name
from cltq.support.checks import check_count, warn
from cltq.support.messages import wording_errors
from cltq.tables import NONE, UNSURE, Classes, Predictions, Source, Sources, plain_label


class _Unsaid(int):
    """A default that can be told from the same number, given."""


_USUAL_SIZE = _Unsaid(100)
_OWN_COLUMNS = ("row", "text", "label", "chance", "notes", "draw")


@wording_errors()
def write_sample(
    data: Sources,
    path: str | os.PathLike[str],
    n: int = _USUAL_SIZE,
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

    Each parameter does what the ``cltq sample`` flag of the same name does. With `checked`, those
    labels are kept, and the rows that today's data still needs are added. The first blank rows
    are a random sample too. A file is replaced only if it is a sample that nobody has worked on.

    Returns the columns ``row, text, label``, and ``chance`` where chances may differ. Pass the
    file as `checked`, and not this table: only the file says how each row was drawn.
    """
    defaults = {name: p.default for name, p in inspect.signature(analyse).parameters.items()}
    given = {name: value for name, value in locals().items() if name in defaults}
    flags = SimpleNamespace(**defaults | given | {"language": None})
    size, path = None if n is _USUAL_SIZE else check_count(n, "The sample's size"), Path(path)
    if margin is not None and (size or not 0.1 <= margin < 50):
        raise ValueError("--margin stands in place of a size, and is in points, such as 3.")
    check_outputs({"--out": path}, [data, train, codebook, model, checked])
    inputs = Inputs(flags, sampling=True)
    check_replaceable(path, inputs.table)
    collection, old = inputs.collection, Sample(inputs.entries, inputs.collection)
    groups = Question(by=collection.by).cells(collection.size)
    most = int(np.count_nonzero(old.weights))
    if margin is not None:
        size = min(_size_for(margin / 100, inputs, old, groups), most)
    elif size is None and not old.filled.any():
        size = _USUAL_SIZE
    if size and size > most:
        name = inputs.table.name
        raise ValueError(f"{name} has {most:,} documents, fewer than the {size:,} asked for.")
    warn(*inputs.table.notes, *old.conflicts())
    drawn = draw(old, size, groups, secrets.randbits(31) if random_state is None else random_state)
    unequal = any(x is not None for x in (by or None, weight, flags.predictions, model, checked))
    descriptions = _classes(inputs)
    write_sheet(table := _table(drawn, inputs, unequal), path, descriptions, inputs.several)
    return table.assign(label=table["label"].map(";".join)).iloc[:, : 3 + unequal]


def _size_for(margin: float, inputs: Inputs, old: Sample, groups: np.ndarray) -> int:
    """Return how many labels give this margin. Until some show otherwise, no model helps."""
    if old.filled.any() and not old.owed:
        estimate = Study(inputs).run()
        return estimate.n_checked + estimate.labels_needed(2 * margin)
    # Equal parts for unequal groups cost precision in the total.
    parts = np.bincount(groups, old.weights) / old.weights.sum()
    plain = deviations(0.95) ** 2 / (4 * margin**2)
    return int(np.ceil(len(parts) * (parts @ parts) / (1 / plain + 1 / len(groups))))


def _classes(inputs: Inputs) -> dict[str, str]:
    """Return each class's name and its description."""
    names, lines = inputs.classes, inputs.teaching.codebook
    if inputs.collection.predictions:
        given = Predictions(inputs.collection, inputs.rule, set(names), None, inputs.several)
        names = sorted({*names, *given.classes})
        inputs.spellings = given.spellings | inputs.spellings
    lines = getattr(getattr(inputs.model, "scorer_", None), "descriptions", lines)
    named = (str(name) for name in names if not (inputs.other and name == OTHER))
    return {inputs.spellings.get(plain_label(k), k): " ".join(lines.get(k, [])) for k in named}


def _table(drawn: list[tuple[int, Entry]], inputs: Inputs, unequal: bool) -> pd.DataFrame:
    def of_rows(values: np.ndarray) -> list[Any]:
        return [values[row : row + 1].item() if row >= 0 else "" for row, _ in drawn]

    def label(entry: Entry) -> list[str]:
        if entry.labels is None:
            return [UNSURE] if entry.written else []
        return [inputs.spellings.get(name, name) for name in entry.labels] or [NONE]

    entries, collection = [entry for _, entry in drawn], inputs.collection
    table = pd.DataFrame({"row": of_rows(collection.rows), "text": [e.text for e in entries]})
    table["label"] = pd.Series(list(map(label, entries)), dtype=object)
    if unequal:
        rates = (entry.draw.rate if entry.draw else 1 for entry in entries)
        table["chance"] = [float(f"{rate / len(entries):.6g}") for rate in rates]
    if "language" not in map(plain_label, collection.by):
        codes = detect(table["text"].tolist()).astype(str)
        table["language"] = ["" if code == NO_LANGUAGE else language_name(code) for code in codes]
    for name, values in collection.by.items():
        table[f"{name} (group)" if plain_label(name) in _OWN_COLUMNS else name] = of_rows(values)
    return table.assign(notes=[e.notes for e in entries], draw=[str(e.draw or "") for e in entries])
