"""Semi-supervised matrix completion (Xiao and Guo, 2014)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from cltq.support.checks import check_count


@dataclass(repr=False, eq=False)
class SSMC(BaseEstimator):
    """Fills in each document's words in the other language, and its label, as one low-rank matrix.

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
