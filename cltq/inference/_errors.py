"""The joint error of many cells' shares, and what checked labels make of it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.utils import gen_batches

_BATCH = 2000
# How many times the usual the biases of this collection's groups may be, and how likely that is.
_INFLATIONS, _INFLATION_ODDS = (
    np.array([0.5, 1, 2, 4, 8]),
    np.array([0.35, 0.55, 0.08, 0.015, 0.005]),
)


@dataclass(frozen=True)
class Errors:
    """One class's errors. Each column of a factor is one cause, with its effect on every cell.

    So an error that two cells share cancels in their difference, and stays in their mean.
    """

    common: sparse.csr_array  # Level, slope and unreadable documents.
    biases: sparse.csr_array  # Those of subjects and groups.
    noise: np.ndarray  # The variance that each cell has to itself.
    seen: np.ndarray | None = None  # The cells that have labels.
    root: np.ndarray | None = None  # The Cholesky factor of what those were expected to show.

    def variance(self, mixtures: sparse.csr_array) -> np.ndarray:
        """Return the variance of each row's weighted sum of the cells."""
        causes = sparse.hstack([self.common, self.biases], "csr")
        effects = mixtures @ causes
        variance = mixtures.power(2) @ self.noise + effects.power(2).sum(axis=1)
        for rows in gen_batches(len(variance), _BATCH) if self.seen is not None else ():
            own = mixtures[rows][:, self.seen] * self.noise[self.seen]
            covariance = (effects[rows] @ causes[self.seen].T + own).toarray()
            variance[rows] -= (solve_triangular(self.root, covariance.T, lower=True) ** 2).sum(0)
        return variance.clip(0)

    def updated(
        self, seen: np.ndarray, surprises: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, Self]:
        """Take in how far the labels put some cells from their estimates (Fay and Herriot's model).

        Returns every cell's correction, and the errors that are left. The overall level is left to
        the labels alone.
        """
        common = sparse.hstack([self.common, np.ones((len(self.noise), 1))], "csr")
        fixed = (common[seen] @ common[seen].T).toarray()
        fixed += np.diag(self.noise[seen] + variances + 1e-9)
        biases = (self.biases[seen] @ self.biases[seen].T).toarray()
        fits = []
        for inflation in _INFLATIONS:
            root = cholesky(fixed + inflation**2 * biases, lower=True)
            misfit = solve_triangular(root, surprises, lower=True)
            fits.append(-misfit @ misfit / 2 - np.log(np.diag(root)).sum())
        odds = _INFLATION_ODDS * np.exp(fits - np.max(fits))
        square = np.average(_INFLATIONS**2, weights=odds)
        root = cholesky(fixed + square * biases, lower=True)
        left = replace(self, common=common, biases=self.biases * square**0.5, seen=seen, root=root)
        pull = np.bincount(seen, cho_solve((root, True), surprises), len(self.noise))
        return self.noise * pull + sum(f @ (pull @ f) for f in (common, left.biases)), left
