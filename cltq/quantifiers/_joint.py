"""Trains the papers' two classifiers on all folds at once.

The folds differ only in which rows they leave out, so one matrix product serves them all, and so
does one change of basis that makes each problem nearly round. The objectives are scikit-learn's.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


class JointFolds:
    """Binary logistic regression if `soft`, or else a linear SVM, for each set of held-out rows."""

    def __init__(self, X: np.ndarray, y: np.ndarray, held_out: list[np.ndarray], soft: bool):
        self.soft, self.signs = soft, 2 * y - 1
        self.fold = np.empty(len(y), int)
        for f, rows in enumerate(held_out):
            self.fold[rows] = f
        self.trains_on = self.fold != np.arange(len(held_out))[:, None]
        ones = np.ones((len(y), 1))
        # liblinear penalises the SVM's intercept like any other weight; regression leaves it free.
        X = X - X.mean(axis=0, dtype=float) if soft else np.hstack([X, ones])
        spread, basis = np.linalg.eigh(X.T @ X)
        X, self.spread, self.penalised = X @ basis, spread.clip(0), np.ones(len(spread))
        if soft:
            X = np.hstack([X, ones])
            self.spread, self.penalised = np.r_[self.spread, len(y)], np.r_[self.penalised, 0]
        self.X = (X * self.signs[:, None]).astype(np.float32)
        self.weights = np.zeros((len(held_out), X.shape[1]))
        self.first_slope = self.X.sum(axis=0, dtype=float)

    def _loss(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each margin's loss and slope."""
        if self.soft:
            return np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0), -expit(-margins)
        short = np.maximum(1 - margins, 0)
        return short * short, -2 * short

    def scores(self, C: float) -> np.ndarray:
        """Train from the last solution, and return each row's held-out scores."""
        penalty = self.penalised / C
        # The loss curves about half as much at a solution as it does at zero.
        scale = 1 / np.sqrt((0.125 if self.soft else 1) * self.spread + penalty)

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(self.weights.shape) * scale
            losses, slopes = self._loss((weights.astype(np.float32) @ self.X.T).astype(float))
            total = (losses * self.trains_on).sum() + (penalty * weights**2).sum() / 2
            gradient = (slopes * self.trains_on).astype(np.float32) @ self.X + penalty * weights
            return total, (gradient * scale).ravel()

        # At the smallest C, every slope may lie below a fixed tolerance from the start.
        tolerance = min(1e-2, 1e-2 * np.abs(self.first_slope * scale).max())
        options = {"gtol": tolerance, "ftol": 0, "maxiter": 1000, "maxcor": 6}
        start = (self.weights / scale).ravel()
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.weights = best.x.reshape(self.weights.shape) * scale
        margins = np.einsum("ij,ij->i", self.X, self.weights[self.fold]) * self.signs
        positive = expit(margins) if self.soft else (margins > 0).astype(float)
        return np.column_stack([1 - positive, positive])
