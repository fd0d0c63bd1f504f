"""Distributional Correspondence Indexing (Esuli and Moreo, 2015; Moreo et al., 2016)."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from cltq.corpus import Corpus
from cltq.projections._base import SIDES, WordProjection
from cltq.support.checks import check_name
from cltq.text import document_frequency, idf, tfidf, weigh

_FEWEST_TARGET_DOCUMENTS = 3
Correspondence = Callable[[sparse.csc_matrix, sparse.csc_matrix], Any]


def linear(words: sparse.csc_matrix, pivots: sparse.csc_matrix) -> np.ndarray:
    """Return the 2015 paper's correspondence, P(word | pivot) − P(word | no pivot)."""
    with_word = words.getnnz(axis=0).astype(np.float32)[:, None]
    with_pivot = pivots.getnnz(axis=0).astype(np.float32)
    without_pivot = pivots.shape[0] - with_pivot
    with_both = (words.sign().T @ pivots.sign()).toarray()
    return with_both / with_pivot.clip(1) - (with_word - with_both) / without_pivot.clip(1)


def cosine(words: sparse.csc_matrix, pivots: sparse.csc_matrix) -> np.ndarray:
    """Return the 2019 paper's correspondence: the cosine beyond chance, standardised over words."""
    word_rates = words.getnnz(axis=0).astype(np.float32) / words.shape[0]
    pivot_rates = pivots.getnnz(axis=0).astype(np.float32) / pivots.shape[0]
    values = (normalize(words, axis=0).T @ normalize(pivots, axis=0)).toarray()
    values -= np.outer(np.sqrt(word_rates), np.sqrt(pivot_rates))
    values -= values.mean(axis=0)
    values /= np.maximum(values.std(axis=0), 1e-12)
    return values


_FUNCTIONS: dict[str, Correspondence] = {"cosine": cosine, "linear": linear}


@dataclass(repr=False, eq=False)
class DCI(WordProjection):
    """Describes each word by how it co-occurs with the pivots, one dimension a pivot.

    A document is the tf-idf weighted sum of its words' profiles, at unit length.

    Parameters
    ----------
    n_pivots, support, drift_filter
        See `select_pivots`.
    function : {"cosine", "linear"} or callable
        The correspondence function. ``"linear"`` is the 2015 paper's P(f|p) − P(f|¬p).
        ``"cosine"`` is the 2019 paper's, and also standardises each dimension over the words.
        A callable takes two sparse matrices of a pool's tf-idf weights, documents × words and
        documents × pivots, and returns an array of words × pivots. DCI gives each row unit length.
    unify_shared : bool
        Whether words spelt alike in both languages, and above the support in both, share one
        profile, as in the 2015 paper. The two words of a pivot always do.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> dci = DCI(n_pivots=50).fit(make_reviews().corpus())
    >>> dci.transform(["Ein wunderbares Buch"], "target").shape
    (1, 50)
    """

    function: str | Correspondence = "cosine"
    unify_shared: bool = False

    def _fit(self, corpus: Corpus) -> None:
        shared = sorted(set.intersection(*map(self._common, SIDES))) if self.unify_shared else []
        self._unified = {s: np.r_[self.pivot_columns_[s], self._columns(shared, s)] for s in SIDES}
        with ThreadPoolExecutor(1) as beside:  # SciPy's sparse products let other threads run.
            job = beside.submit(self._target_profiles, corpus.pool["target"])
            in_use = document_frequency(corpus.labelled) > 0
            source = self._profiles(corpus.pool["source"], self.pivot_columns_["source"], in_use)
        target = job.result()
        self._source_halves = source[self._unified["source"]] / 2
        target = self._unify(target)
        source[self._unified["source"]] = target[self._unified["target"]]
        self.word_vectors_ = {"source": source, "target": target}
        self._idf = {side: idf(corpus.pool[side]) for side in SIDES}

    def _common(self, side: str) -> set[str]:
        often = np.flatnonzero(self._documents[side] > self.support)
        return {self._vocabulary[side].words[i] for i in often} - set(self.pivots_[side])

    def target_vectors(self, pool: sparse.csr_matrix) -> np.ndarray:
        return self._unify(self._target_profiles(pool))

    def _target_profiles(self, pool: sparse.csr_matrix) -> np.ndarray:
        in_use = document_frequency(pool) >= _FEWEST_TARGET_DOCUMENTS
        return self._profiles(pool, self.pivot_columns_["target"], in_use)

    def _unify(self, target: np.ndarray) -> np.ndarray:
        rows = self._unified["target"]
        target[rows] = target[rows] / 2 + self._source_halves
        return target

    def _profiles(
        self, pool: sparse.csr_matrix, pivots: np.ndarray, in_use: np.ndarray
    ) -> np.ndarray:
        function = self.function
        if not callable(function):
            function = _FUNCTIONS[check_name(function, _FUNCTIONS, "function")]
        weights = tfidf(pool, pool).tocsc()
        values = function(weights[:, in_use], weights[:, pivots])
        values = _checked(values, (int(in_use.sum()), len(pivots)), function)
        profiles = np.zeros((pool.shape[1], len(pivots)), np.float32)
        profiles[in_use] = normalize(values, copy=False)
        return profiles

    def project(self, counts: sparse.csr_matrix, side: str) -> np.ndarray:
        return normalize(weigh(counts, self._idf[side]) @ self.word_vectors_[side], copy=False)


def _checked(values: Any, shape: tuple[int, int], function: Correspondence) -> np.ndarray:
    """Return what a correspondence function gave as an array, or say what is wrong with it."""
    name = f"The correspondence function {getattr(function, '__name__', repr(function))}"
    values = np.asarray(values.toarray() if sparse.issparse(values) else values)
    if values.shape != shape:
        raise ValueError(f"{name} must return words × pivots, {shape}, and not {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must return finite numbers, and gave NaN or infinity.")
    return values
