"""QuaPy's quantifiers, on the very scores that cltq's inference gets."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold

from cltq.model import MultilingualQuantifier


class _Given(BaseEstimator):
    """A classifier whose features are its probabilities."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X / X.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)


def emq(probabilities: np.ndarray, mix: np.ndarray | None = None) -> np.ndarray:
    """Return EMQ's shares, for probabilities that assume `mix`, or else equal classes."""
    from quapy.method.aggregative import EMQ

    even = np.full(probabilities.shape[1], 1 / probabilities.shape[1])
    return EMQ.EM(even if mix is None else mix, probabilities)[0]


def _held_out(model: MultilingualQuantifier, train: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the training texts' probabilities from models that did not see them, and classes."""
    y = np.searchsorted(model.classes_, train["label"])
    X = np.empty((len(y), len(model.classes_)))
    for rest, test in StratifiedKFold(min(5, np.bincount(y).min())).split(X, y):
        fold = MultilingualQuantifier().fit(train["text"].iloc[rest], y[rest])
        X[test] = fold.score_documents(train["text"].iloc[test])
    return X, y


def on_scores(model: MultilingualQuantifier, train: pd.DataFrame) -> dict[str, Callable]:
    """Return each rival as a function from a collection's probabilities to its shares."""
    import jax
    import numpyro
    from quapy.method import aggregative, confidence

    jax.config.update("jax_disable_most_optimizations", True)  # It compiles for each collection.
    jax.clear_caches()  # Or its compiled code would use up the process's memory maps.
    numpyro.enable_validation(False)  # Its check of QuaPy's counts fails under JAX's tracing.
    X, y = _held_out(model, train)
    ours = {"classifier": _Given().fit(X, y), "fit_classifier": False, "val_split": (X, y)}
    rivals = {
        "PACC": aggregative.PACC(**ours),
        "EMQ, calibrated": aggregative.EMQ(**ours, calib="bcts", on_calib_error="backup"),
        "KDEy": aggregative.KDEyML(**ours),
        "Bayesian ACC": confidence.BayesianCC(**ours, num_warmup=200, num_samples=400),
    }
    fitted = {name: rival.fit(X, y).predict for name, rival in rivals.items()}
    return {"CC": lambda p: np.eye(p.shape[1])[p.argmax(axis=1)].mean(axis=0), "EMQ": emq} | fitted
