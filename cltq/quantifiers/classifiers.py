"""The papers' classifiers: C by 5-fold search, and scores from documents not trained on."""

import warnings
from contextlib import nullcontext
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.utils import check_array
from threadpoolctl import ThreadpoolController

from cltq.support.checks import check_choice, encode_labels

_GRID = 10.0 ** np.arange(-5, 6)
_SEARCH_FOLDS = 5
_WIDEST_JOINT = 1000  # Its change of basis takes cubic time in the features.
Folds = list[tuple[np.ndarray, np.ndarray]]
_thread_pools = cache(ThreadpoolController)


class JointFolds:
    """Binary logistic regression if `soft`, or else a linear SVM, for each set of held-out rows.

    The folds differ only in which rows they leave out, so one matrix product serves them all, and
    so does one change of basis that makes each problem nearly round. The objectives are
    scikit-learn's.
    """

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


def _one_thread() -> Any:
    """Return a context for small fits, which numpy's and SciPy's threads slow down by competing."""
    return _thread_pools().limit(limits=1)


def stratified_folds(y: np.ndarray, n_folds: int, random_state: int | None) -> Folds:
    """Return (train, held-out) rows. The split does not depend on what the classes are called."""
    order = np.random.default_rng(random_state).permutation(len(y))
    fold = np.empty(len(y), int)
    for k in np.unique(y):
        rows = order[y[order] == k]
        fold[rows] = np.arange(len(rows)) % n_folds
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(n_folds)]


def default_classifier(soft: bool) -> Any:
    """Return logistic regression, or else a linear SVM."""
    return LogisticRegression(max_iter=1000) if soft else LinearSVC(dual=False, tol=1e-3)


def _joint(classifier: Any, X: Any, y: np.ndarray, folds: Folds) -> JointFolds | None:
    """Return the fast solver, if the problem is one that it takes."""
    soft = type(classifier) is LogisticRegression
    default = default_classifier(soft)
    if type(classifier) is not type(default) or sparse.issparse(X):
        return None
    C, seed = classifier.C, classifier.random_state
    usual = classifier.get_params() == default.set_params(C=C, random_state=seed).get_params()
    small = y.max() == 1 and X.shape[1] <= _WIDEST_JOINT
    if usual and small and isinstance(C, Real) and 0 < float(C) < np.inf:
        return JointFolds(X, y, [held_out for _, held_out in folds], soft)
    return None


def tune(
    classifier: Any, X: Any, y: Any, random_state: int | None = 0, by: str = "accuracy"
) -> Any:
    """Return an unfitted copy of a linear classifier, with the C that cross-validates best.

    C climbs through 10⁻⁵ … 10⁵. The climb ends once the score has fallen twice below its peak,
    which skips the slowest fits.

    The papers choose `by` ``"accuracy"``. That can pick a C so small that every posterior is near
    one half, so the methods that rely on posteriors' values choose by ``"likelihood"``.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(300, random_state=0)
    >>> tune(LogisticRegression(), X, y, by="likelihood").C
    1.0
    """
    soft = check_choice(by, ("accuracy", "likelihood"), "by") == "likelihood"
    if soft and not hasattr(classifier, "predict_proba"):
        raise ValueError(f"The classifier {classifier!r} has no predict_proba for a likelihood.")
    X = check_array(X, accept_sparse="csr")
    _, y = encode_labels(y, X.shape[0], _SEARCH_FOLDS)
    folds = stratified_folds(y, _SEARCH_FOLDS, random_state)
    totals: list[float] = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), _one_thread():
        joint = _joint(classifier, X, y, folds)
        for C in _GRID:
            model = clone(classifier).set_params(C=C)
            scores = joint.scores(C) if joint else held_out_scores(model, soft, X, y, folds)
            own = scores[np.arange(len(y)), y]
            totals.append(np.sum(np.log(own + 1e-15) if soft else scores.argmax(axis=1) == y))
            # Less than half a point is noise, not a fall.
            if len(totals) > 2 and max(totals[-2:]) < max(totals) - 0.005 * len(y):
                break
    return clone(classifier).set_params(C=float(_GRID[np.argmax(totals)]))


def chosen(given: Any, soft: bool, by: str, X: Any, y: np.ndarray, random_state: int | None) -> Any:
    """Return an unfitted copy of the `given` classifier, or else a tuned default."""
    if given is None:
        return tune(default_classifier(soft), X, y, random_state, by if soft else "accuracy")
    needed = "predict_proba" if soft else "predict"
    if not (hasattr(given, "get_params") and hasattr(given, needed)):
        raise ValueError(f"The classifier {given!r} has no {needed}, which is needed here.")
    return seeded(given, random_state)


def seeded(estimator: Any, random_state: int | None) -> Any:
    """Return an unfitted copy in which every seed that was left open is set."""
    unset = (name for name, value in estimator.get_params().items() if value is None)
    seeds = {name: random_state for name in unset if name.endswith("random_state")}
    return clone(estimator).set_params(**seeds)


def scores_of(classifier: Any, soft: bool, X: Any) -> np.ndarray:
    """Return posterior probabilities, or the predicted class as a row of the identity matrix."""
    if soft:
        return classifier.predict_proba(X).astype(float)
    return np.eye(len(classifier.classes_))[classifier.predict(X)]


def trained(classifier: Any, X: Any, y: np.ndarray) -> Any:
    """Return a fitted copy."""
    with _one_thread() if isinstance(classifier, LogisticRegression) else nullcontext():
        return clone(classifier).fit(X, y)


def logistic(X: np.ndarray, y: np.ndarray, C: float = 1) -> np.ndarray:
    """Return the weights of a logistic regression in which all classes weigh the same.

    There is a column for each class, and the intercepts are the last row.
    """
    model = trained(LogisticRegression(C=C, class_weight="balanced", max_iter=1000, tol=1e-6), X, y)
    weights = np.vstack([model.coef_.T, model.intercept_])
    return weights * [-0.5, 0.5] if weights.shape[1] == 1 else weights


def held_out_scores(classifier: Any, soft: bool, X: Any, y: np.ndarray, folds: Folds) -> np.ndarray:
    """Return each document's scores from a classifier that was trained without it."""
    with _one_thread():
        if joint := _joint(classifier, X, y, folds):
            scores = joint.scores(classifier.C)
            return scores if soft else np.eye(2)[scores.argmax(axis=1)]
    scores = np.empty((len(y), y.max() + 1))
    for train, held_out in folds:
        scores[held_out] = scores_of(trained(classifier, X[train], y[train]), soft, X[held_out])
    return scores
