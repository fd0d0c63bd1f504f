"""Projections that learn from parallel documents: the same text in both languages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cltq.projections._base import SIDES
from cltq.support.checks import check_choice, check_count


def _principal(X: Any, centre: bool, rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return X's leading singular triplets, by way of its documents' dot products (the kernel)."""
    X, n = sparse.csr_matrix(X, dtype=float), X.shape[0]
    kernel = (X @ X.T).toarray()
    if centre:
        kernel += kernel.mean() - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True)
    squares, left = linalg.eigh(kernel, subset_by_index=(max(n - rank, 0), n - 1))
    kept = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1]
    left, sizes = left[:, kept], np.sqrt(squares[kept])
    return left, sizes, X.T @ left / sizes


@dataclass(repr=False, eq=False)
class ParallelProjection(BaseEstimator, ABC):
    """Base of the projections that learn from pairs of documents.

    Attributes
    ----------
    word_vectors_ : dict of ndarray
        Under ``"source"`` and ``"target"``, one row for each column of that side's matrix.
    """

    n_components: int = 100

    def fit(self, source: Any, target: Any) -> Self:
        """Learn from two documents × words matrices, whose rows are translations of each other."""
        check_count(self.n_components, "n_components")
        if (n := source.shape[0]) != target.shape[0]:
            raise ValueError(f"The documents must pair up, and are {n:,} and {target.shape[0]:,}.")
        self.word_vectors_ = dict(zip(SIDES, self._vectors(source, target), strict=True))
        pairs = zip(SIDES, (source, target), strict=True)
        self._means = {side: np.mean(X @ self.word_vectors_[side], axis=0) for side, X in pairs}
        return self

    def transform(self, X: Any, side: str) -> np.ndarray:
        """Return one vector a document, with the parallel documents' mean at 0."""
        check_is_fitted(self)
        return X @ self.word_vectors_[check_choice(side, SIDES, "side")] - self._means[side]

    @abstractmethod
    def _vectors(self, source: Any, target: Any) -> list[np.ndarray]:
        """Return each side's words × components matrix."""


class LSI(ParallelProjection):
    """Latent semantic indexing (Dumais et al., 1997): the main directions of the joined pairs.

    Examples
    --------
    >>> lsi = LSI(1).fit(np.diag([2, 1]), np.diag([2, 1]))
    >>> np.allclose(lsi.transform(np.eye(2), "source"), lsi.transform(np.eye(2), "target"))
    True
    """

    def _vectors(self, source: Any, target: Any) -> list[np.ndarray]:
        joined = sparse.hstack([sparse.csr_matrix(source), sparse.csr_matrix(target)])
        return np.split(_principal(joined, False, self.n_components)[2], [source.shape[1]])


@dataclass(repr=False, eq=False)
class KCCA(ParallelProjection):
    """Kernel canonical correlation analysis (Vinokourov et al., 2002), with a linear kernel.

    It finds the directions in each language along which the pairs correlate most.

    Parameters
    ----------
    penalty : float
        Added to each language's scatter matrix. With fewer pairs than words, any two directions
        could otherwise be made to correlate perfectly.

    Attributes
    ----------
    correlations_ : ndarray
    """

    penalty: float = 1.5

    def _vectors(self, source: Any, target: Any) -> list[np.ndarray]:
        sides = [_principal(X, True, X.shape[0]) for X in (source, target)]
        scales = [1 / np.sqrt(sizes**2 + self.penalty) for _, sizes, _ in sides]
        a, b = (left * sizes * s for (left, sizes, _), s in zip(sides, scales, strict=True))
        p, correlations, q = linalg.svd(a.T @ b, full_matrices=False)
        self.correlations_ = correlations[: self.n_components]
        turns = p[:, : self.n_components], q.T[:, : self.n_components]
        return [sides[i][2] @ (scales[i][:, None] * turns[i]) for i in (0, 1)]


@dataclass(repr=False, eq=False)
class OPCA(ParallelProjection):
    """Oriented principal component analysis (Platt et al., 2010).

    It finds the directions in which documents differ most, and translations least.

    Parameters
    ----------
    penalty : float
        Added to the scatter matrix of the differences between translations.
    rank : int
        Each language is first reduced to so many directions. With as many as pairs, it is exact.
    """

    penalty: float = 1.0
    rank: int = 1000

    def _vectors(self, source: Any, target: Any) -> list[np.ndarray]:
        (u, s, v), (left, sizes, right) = (_principal(X, True, self.rank) for X in (source, target))
        # Each language's document lies half of their difference from the pair's mean.
        differences = np.hstack([u * s, -left * sizes])
        noise = differences.T @ differences / 2 + self.penalty * np.eye(differences.shape[1])
        top = max(len(noise) - self.n_components, 0), len(noise) - 1
        signal = np.diag(np.r_[s, sizes] ** 2)
        directions = linalg.eigh(signal, noise, subset_by_index=top)[1][:, ::-1]
        return [v @ directions[: len(s)], right @ directions[len(s) :]]


@dataclass(repr=False, eq=False)
class SSMC(BaseEstimator):
    """Semi-supervised matrix completion (Xiao and Guo, 2014).

    It fills in each document's words in the other language, and its label, as one low-rank matrix.
    It minimises the squared error on what is known plus `penalty` times the sum of the singular
    values, with no word's weight negative. Each step follows the gradient, shrinks the singular
    values and clips. Unlike the original, it has momentum and no L1 term.

    Parameters
    ----------
    label_weight : float
        The size of a label, ±1, beside the words' weights.
    max_rank : int
        Only so many singular values are followed, which is exact if the rest shrink to 0.

    Attributes
    ----------
    words_, labels_ : ndarray
        The completed matrix, and each document's completed label, whose sign is the prediction.

    Examples
    --------
    >>> words = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [np.nan, np.nan, 0, 1]])
    >>> np.sign(SSMC(0.1, 0.3).fit(words, np.array([1, -1, np.nan])).labels_).tolist()
    [1.0, -1.0, -1.0]
    """

    penalty: float = 3.0
    label_weight: float = 0.1
    max_rank: int = 150
    n_steps: int = 30

    def fit(self, words: np.ndarray, labels: np.ndarray) -> Self:
        """Complete documents × both languages' words, and labels of ±1. NaN marks a gap."""
        if len(words) != len(labels):
            raise ValueError(f"There are {len(words):,} documents but {len(labels):,} labels.")
        given = np.column_stack([words, self.label_weight * labels]).astype(np.float32)
        known, rank = ~np.isnan(given), min(check_count(self.max_rank, "max_rank"), *given.shape)
        right = np.random.default_rng(0).normal(size=(given.shape[1], rank)).astype(np.float32)
        right[-1] = 0  # So that the result does not depend on which class is +1.
        matrix, last = np.zeros_like(given), np.zeros_like(given)
        for step in range(check_count(self.n_steps, "n_steps")):
            ahead = matrix + np.float32(step / (step + 3)) * (matrix - last)
            np.copyto(ahead, given, where=known)  # A whole gradient step restores what is known.
            # One round of subspace iteration, from the last step's singular vectors.
            left = np.linalg.qr(ahead @ right)[0]
            turn, sizes, rows = np.linalg.svd(left.T @ ahead, full_matrices=False)
            right, last = rows.T, matrix
            matrix = (left @ turn * (sizes - np.float32(self.penalty)).clip(0)) @ rows
            matrix[:, :-1].clip(0, out=matrix[:, :-1])
        self.words_, self.labels_ = matrix[:, :-1], matrix[:, -1] / self.label_weight
        return self
