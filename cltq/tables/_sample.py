"""A random sample for a person to label."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cltq.inference import Whole, choose
from cltq.model import Model, load
from cltq.support.checks import check_count, warn
from cltq.support.files import check_output
from cltq.tables._collection import Collection
from cltq.tables._predictions import Predictions
from cltq.tables._table import Sources, Table, listed
from cltq.tables._workbooks import sheets
from cltq.tables._writing import write_csv, write_workbook

_COLUMNS = ["row", "text", "label", "chance"]


def _is_blank_sample(path: Path) -> bool:
    try:
        table = Table(path)
        alone = not zipfile.is_zipfile(path) or len(sheets(path, hidden=True)) == 1
        ours = table.columns in (_COLUMNS[:3], _COLUMNS)
        return alone and ours and not any(cells[2] for _, cells in table)
    except ValueError:
        return path.stat().st_size == 0


def _informed(
    n: int, collection: Collection, model: Model | None, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    groups, weights, probabilities = collection.cells(), collection.weights, None
    if collection.predictions:
        probabilities = Predictions(collection, {}).probabilities
        probabilities = np.nan_to_num(probabilities, nan=1 / probabilities.shape[1])
    elif model is not None:
        scores = model.read(collection.texts(), cells=groups)
        model.scorer_.doubts(scores)
        whole = Whole(model.scorer_.adjustment, scores, weights=weights)
        # Documents that were not read are taken to be in as much doubt as any.
        probabilities = np.where(scores.readable[:, None], whole.probabilities, whole.interval[0])
    return choose(n, groups, probabilities, weights, seed)


def write_sample(
    data: Sources,
    path: str | os.PathLike[str],
    n: int = 100,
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
) -> pd.DataFrame:
    """Write `n` random documents with an empty ``label`` column, as CSV, TSV or xlsx.

    The rows are in random order, so the first of them are a random sample too, and a larger `n`
    with the same seed begins with the same rows. A file that is already there is replaced only if
    it is a sample with no label filled in.

    `by` gives each group an equal part. `model` or `predictions` favours the documents in doubt,
    and `weight` those that count most. Each adds the column ``chance``, by which estimates undo
    the favour. See `read_table` for the other parameters.
    """
    path, n = Path(path), check_count(n, "The sample's size")
    inputs = [*listed(data), model]
    check_output(path, [source for source in inputs if isinstance(source, str | os.PathLike)])
    if (suffix := path.suffix.lower()) not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"The sample's name must end in .csv, .tsv or .xlsx, not {path.name!r}.")
    if path.exists() and not _is_blank_sample(path):
        raise ValueError(f"{path} is already there and may hold your work; choose another name.")
    if model is not None and predictions:
        raise ValueError("Give either --model or --predictions to choose the documents by.")
    fitted = model if model is None or isinstance(model, Model) else load(model)
    table = Table(data, text, encoding, sheet)
    column = table.find("--text", text or "text")
    collection = Collection(
        table, column, by=listed(by), weight=weight, predictions=listed(predictions)
    )
    size = collection.size if collection.weights is None else np.count_nonzero(collection.weights)
    if n > size:
        raise ValueError(f"{table.name} has {size:,} documents, fewer than the {n:,} asked for.")
    for note in table.notes:
        warn(note)
    if by or weight or predictions or fitted is not None:
        drawn, chances = _informed(n, collection, fitted, random_state)
        more = {"chance": [float(f"{chance:.6g}") for chance in chances]}
    else:
        drawn, more = np.random.default_rng(random_state).permutation(collection.size)[:n], {}
    texts = collection.at(drawn)
    sample = pd.DataFrame({"row": collection.rows[drawn], "text": texts, "label": ""} | more)
    write = write_workbook if suffix == ".xlsx" else write_csv
    write([list(sample), *sample.itertuples(index=False)], path)
    return sample
