"""Texts to quote: from the cell that moved, of each class, and of the main kinds in "other"."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from cltq.inference import Cells
from cltq.model import Clauses
from cltq.study.files import Documents
from cltq.study.report import WEAK_MATCHES, group_name
from cltq.support.tone import OTHER

_LONGEST = 400
_MOST_KINDS = 4
_FEWEST_OF_A_KIND = 10
_MOST_CLUSTERED = 5000
_Quotes = tuple[Any, str, np.ndarray]  # The class, what else they have in common, and their rows.


def _members(
    cells: Cells, k: int, among: np.ndarray | bool = True, least: float = 0.5
) -> np.ndarray:
    """Return the distinct texts that are put in class k, the surest first."""
    p = cells.overall.probabilities
    scores = cells.overall.scores
    inside = p.argmax(axis=1) == k if cells.overall.exclusive else p[:, k] > least
    rows = np.flatnonzero(scores.readable & inside & among)
    _, first_copies = np.unique(scores.keys[rows], return_index=True)
    rows = rows[np.sort(first_copies)]
    return rows[np.argsort(-p[rows, k], kind="stable")]


def _typical(rows: np.ndarray, n: int) -> np.ndarray:
    """Return `n` rows, evenly spaced over the surer half."""
    surer = rows[: max(len(rows) // 2, n)]
    step = max(len(surer) // n, 1)
    return surer[::step][:n]


def _moved(cells: Cells, finding: dict[str, Any], n: int) -> _Quotes:
    """Quote the class that changed, from the periods in which it was larger."""
    k = cells.classes.index(finding["class"])
    rose = finding["change"] > 0
    if not rose and cells.overall.questions == 1 and cells.overall.exclusive:
        k, rose = 1 - k, True  # Of two classes, the other one rose.
    before, after = finding["cells"]
    rows = _members(cells, k, cells.documents_in(after if rose else before))
    where = group_name(finding["by"], finding["after" if rose else "before"])
    return cells.classes[k], f"in {where}", _typical(rows, n)


def _kinds(vectors: np.ndarray, rows: np.ndarray, n: int) -> Iterator[_Quotes]:
    """Cluster texts by their vectors, and yield the most central of each cluster."""
    n_kinds = min(len(rows) // _FEWEST_OF_A_KIND, _MOST_KINDS)
    kmeans = KMeans(n_kinds, n_init=3, random_state=0)
    distances = kmeans.fit_transform(vectors.astype("f4")).min(axis=1)
    sizes = np.bincount(kmeans.labels_)
    for number, kind in enumerate(np.argsort(-sizes), 1):
        inside = kmeans.labels_ == kind
        central = rows[inside][np.argsort(distances[inside])]
        yield OTHER, f"of kind {number}, about {inside.mean():.0%} of them", central[:n]


def quotes(
    cells: Cells, documents: Documents, scorer: Any, findings: pd.DataFrame, n: int
) -> pd.DataFrame | None:
    """Return ``class, row, text, about``, with `n` texts for each thing that is quoted.

    Of a theme, the text is the sentence that matched.
    """
    if not n:
        return None
    changes = findings[findings["kind"] != "difference"].to_dict("records")
    chosen = [_moved(cells, changes[0], n)] if changes else []
    scores = cells.overall.scores
    for k, name in enumerate(cells.classes):
        rows = _members(cells, k)
        if name == OTHER and scores.vectors is not None and len(rows) >= _FEWEST_OF_A_KIND:
            rows = rows[:_MOST_CLUSTERED]
            chosen += _kinds(Clauses.of(scores, rows).means(), rows, n)
        elif len(rows) or cells.overall.exclusive or scorer is None:
            chosen.append((name, "", _typical(rows, n)))
        else:  # The nearest misses show what a description catches.
            chosen.append((name, WEAK_MATCHES, _members(cells, k, least=0)[:n]))
    table = []
    for name, about, rows in chosen:
        for row in rows:
            text = documents.texts[row]
            if scorer is not None:
                text = scorer.excerpt(text, cells.classes.index(name))
            table.append((name, documents.records[row], _shortened(text), about))
    return pd.DataFrame(table, columns=["class", "row", "text", "about"])


def _shortened(text: str) -> str:
    return f"{text[:_LONGEST]}…" if len(text) > _LONGEST else text
