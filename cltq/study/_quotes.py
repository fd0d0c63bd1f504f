"""Texts to quote: from the cell that moved, of each class, and of the main kinds in "other"."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from cltq.inference import Cells
from cltq.model import OTHER
from cltq.study.files import Documents

_CHARACTERS, _MOST_KINDS, _FEWEST_OF_A_KIND = 400, 4, 10
_Quotes = Iterator[tuple[str, Any, np.ndarray]]


def _members(cells: Cells, k: int, among: np.ndarray | bool = True) -> np.ndarray:
    """Return the distinct texts that are put in a class, the surest first."""
    p, scores = cells.overall.probabilities, cells.overall.scores
    inside = p.argmax(axis=1) == k if cells.overall.exclusive else p[:, k] > 0.5
    own = np.flatnonzero(scores.readable & inside & among)
    own = own[np.sort(np.unique(scores.keys[own], return_index=True)[1])]
    return own[np.argsort(-p[own, k], kind="stable")]


def _typical(rows: np.ndarray, n: int) -> np.ndarray:
    surer = rows[: max(len(rows) // 2, n)]
    return surer[:: max(len(surer) // n, 1)][:n]


def _moved(cells: Cells, finding: dict[str, Any], n: int) -> _Quotes:
    k, rose = cells.classes.index(finding["class"]), finding["change"] > 0
    if not rose and cells.overall.questions == 1 and cells.overall.exclusive:
        k, rose = 1 - k, True
    where = " / ".join(map(str, [*finding["by"].values(), finding["after" if rose else "before"]]))
    among = cells.documents_in(finding["cells"][int(rose)])
    yield f"in {where}", cells.classes[k], _typical(_members(cells, k, among), n)


def _kinds(cells: Cells, rows: np.ndarray, n: int) -> _Quotes:
    """Cluster texts by their vectors, and yield the most central of each cluster."""
    scores = cells.overall.scores
    assert scores.vectors is not None
    X = scores.vectors[scores.columns["vector"][rows]].astype("f4")
    fit = KMeans(min(len(rows) // _FEWEST_OF_A_KIND, _MOST_KINDS), n_init=3, random_state=0).fit(X)
    away, sizes = fit.transform(X).min(axis=1), np.bincount(fit.labels_)
    for number, kind in enumerate(np.argsort(-sizes), 1):
        own = np.flatnonzero(fit.labels_ == kind)
        about = f"of kind {number}, about {sizes[kind] / len(rows):.0%} of them"
        yield about, OTHER, rows[own[np.argsort(away[own])][:n]]


def quotes(cells: Cells, documents: Documents, findings: pd.DataFrame, n: int) -> pd.DataFrame:
    """Return ``class, row, text, about``, with `n` texts for each thing that is quoted."""
    changes = findings[findings["kind"] != "difference"].to_dict("records")
    found = [part for finding in changes[:1] for part in _moved(cells, finding, n)]
    encoded = cells.overall.scores.vectors is not None
    for k, name in enumerate(cells.classes):
        rows = _members(cells, k)
        if name == OTHER and encoded and len(rows) >= _FEWEST_OF_A_KIND:
            found += _kinds(cells, rows[:5000], n)
        else:
            found.append(("", name, _typical(rows, n)))
    table = [
        (name, documents.records[row], text[:_CHARACTERS] + "…" * (len(text) > _CHARACTERS), about)
        for about, name, rows in found
        for row, text in ((row, documents.texts[row]) for row in rows)
    ]
    return pd.DataFrame(table, columns=["class", "row", "text", "about"])
