"""What DCI and SCL share: each gives every word a vector, by way of pivots."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from cltq.corpus import Corpus
from cltq.pivots import select_pivots
from cltq.support.checks import check_choice, check_count
from cltq.text import document_frequency

SIDES = ("source", "target")


@dataclass(repr=False, eq=False)
class WordProjection(BaseEstimator, ABC):
    """Base of the projections that give every word of both languages a vector.

    Attributes
    ----------
    pivots_ : DataFrame
        As `select_pivots` returns it.
    pivot_columns_, word_vectors_ : dict of ndarray
        Under ``"source"`` and ``"target"``, the pivots' places in that side's vocabulary, and a
        row for each of its words.
    """

    n_pivots: int = 450
    support: int = 30
    drift_filter: bool = True

    def fit(self, corpus: Corpus) -> Self:
        """Choose pivots and learn the word vectors."""
        if not isinstance(corpus, Corpus):
            raise ValueError(f"fit takes a cltq.corpus.Corpus, not {type(corpus).__name__}.")
        self.pivots_ = select_pivots(corpus, self.n_pivots, self.support, self.drift_filter)
        self._vocabulary = corpus.vocabulary
        self.pivot_columns_ = {side: self._columns(self.pivots_[side], side) for side in SIDES}
        self._documents = {side: document_frequency(corpus.pool[side]) for side in SIDES}
        self.word_vectors_: dict[str, np.ndarray]
        self._fit(corpus)
        return self

    def transform(self, texts: Sequence[str], side: str) -> np.ndarray:
        """Return one vector a document. `side` is ``"source"`` or ``"target"``."""
        check_is_fitted(self, "word_vectors_")
        return self.project(self._vocabulary[check_choice(side, SIDES, "side")].count(texts), side)

    def neighbours(self, word: str, side: str = "source", n: int = 5) -> pd.Series:
        """Return the other language's `n` words nearest to `word`, with their cosines.

        Only words above the support take part, since a rare word's vector is mostly noise.
        """
        check_is_fitted(self, "word_vectors_")
        other = SIDES[check_choice(side, SIDES, "side") == "source"]
        row = self._vocabulary[side].index.get(word.lower())
        if row is None or not self.word_vectors_[side][row].any():
            raise ValueError(f"{word!r} is not among the {side} words that have a vector.")
        common = np.flatnonzero(self._documents[other] > self.support)
        vectors = normalize(self.word_vectors_[other][common])
        cosines = vectors @ normalize(self.word_vectors_[side][[row]])[0]
        words = [self._vocabulary[other].words[i] for i in common]
        return pd.Series(cosines, words, name=word).nlargest(check_count(n, "n"))

    def _columns(self, words: Sequence[str], side: str) -> np.ndarray:
        return np.array([self._vocabulary[side].index[word] for word in words], int)

    @abstractmethod
    def _fit(self, corpus: Corpus) -> None:
        """Set ``word_vectors_``."""

    @abstractmethod
    def project(self, counts: sparse.csr_matrix, side: str) -> np.ndarray:
        """Return document vectors from word counts."""

    @abstractmethod
    def target_vectors(self, pool: sparse.csr_matrix) -> np.ndarray:
        """Return the target words' vectors in the fitted space, as another pool gives them."""
