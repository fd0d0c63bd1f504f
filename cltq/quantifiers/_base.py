"""What every quantifier does: classify each document once, then aggregate sample by sample."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cltq.quantifiers import classifiers
from cltq.support.checks import check_count, check_indices, encode_labels


@dataclass(repr=False, eq=False)
class Quantifier(BaseEstimator, ABC):
    """Base of the quantifiers, which work on any feature matrix.

    Parameters
    ----------
    classifier : estimator, optional
        It is copied, never fitted in place. The default is a linear SVM for CC and ACC, and
        logistic regression for the others, with C chosen by `tune`: by accuracy for CC, ACC and
        PACC, and by likelihood for the rest.
    folds : int
        The folds of the cross-validation that shows how the classifier errs.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, in the order of every result.
    classifier_ : estimator
    """

    classifier: Any = None
    folds: int = 10
    random_state: int | None = 0

    soft = True
    _tuned_by = "likelihood"
    _adjusts = True
    _binary_only = False

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier, and learn how it errs."""
        X = validate_data(self, X, accept_sparse="csr")
        folds = check_count(self.folds, "folds", minimum=2) if self._adjusts else 1
        self._learn(X, self._encode(y, X.shape[0], folds))
        return self

    def fit_scores(self, scores: Any, y: Any) -> Self:
        """Learn from held-out scores that are already there, to use with `aggregate`."""
        scores = check_array(scores)
        y = self._encode(y, len(scores), 1)
        self._fit_scores(self._check_scores(scores), y)
        return self

    def classify(self, X: Any) -> np.ndarray:
        """Return each document's scores, shape (n_documents, n_classes)."""
        check_is_fitted(self, "classifier_")
        return self._classify(validate_data(self, X, accept_sparse="csr", reset=False))

    def aggregate(self, scores: Any, indices: Any = None) -> np.ndarray:
        """Return class shares from scores: of all documents, or of each row of `indices`."""
        check_is_fitted(self, "classes_")
        scores = self._check_scores(check_array(scores))
        if indices is None:
            return self._aggregate(scores, np.arange(len(scores))[None])[0]
        return self._aggregate(scores, check_indices(indices, len(scores)))

    def predict(self, X: Any) -> np.ndarray:
        """Return the class shares among the documents, shape (n_classes,)."""
        return self.aggregate(self.classify(X))

    def predict_samples(self, X: Any, indices: Any) -> np.ndarray:
        """Return the shares in each sample of rows of `X`, shape (n_samples, n_classes)."""
        scores = self.classify(X)
        return self.aggregate(scores, check_indices(indices, len(scores)))

    def _encode(self, labels: Any, n: int, folds: int) -> np.ndarray:
        classes, y = encode_labels(labels, n, folds)
        if self._binary_only and len(classes) > 2:
            raise ValueError(f"{type(self).__name__} takes two classes, not {len(classes)}.")
        self.classes_ = classes
        return y

    def _check_scores(self, scores: np.ndarray) -> np.ndarray:
        if (n := scores.shape[1]) != len(self.classes_):
            raise ValueError(f"{n} columns of scores for {len(self.classes_)} classes.")
        if scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1, atol=1e-4):
            raise ValueError("Each document's scores must be probabilities that sum to 1.")
        return scores.astype(float)

    def _learn(self, X: Any, y: np.ndarray) -> None:
        self.classifier_, held_out = self._trained(self.classifier, self.soft, X, y)
        self._fit_scores(held_out, y)

    def _trained(self, given: Any, soft: bool, X: Any, y: np.ndarray) -> tuple[Any, Any]:
        """Return the `given` classifier or a tuned default, fitted, and any held-out scores."""
        needed = "predict_proba" if soft else "predict"
        if given is None:
            default = classifiers.default_classifier(soft)
            by = self._tuned_by if soft else "accuracy"
            model = classifiers.tune(default, X, y, self.random_state, by)
        elif hasattr(given, "get_params") and hasattr(given, needed):
            model = classifiers.seeded(given, self.random_state)
        else:
            raise ValueError(f"The classifier {given!r} has no {needed}, which is needed here.")
        fitted = classifiers.trained(model, X, y)
        if not self._adjusts:
            return fitted, None
        folds = classifiers.stratified_folds(y, self.folds, self.random_state)
        return fitted, classifiers.held_out_scores(model, soft, X, y, folds)

    def _classify(self, X: Any) -> np.ndarray:
        return classifiers.scores_of(self.classifier_, self.soft, X)

    def _fit_scores(self, scores: np.ndarray, y: np.ndarray) -> None:
        """Learn from held-out scores. The methods that do not adjust have nothing to learn."""

    @abstractmethod
    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """Return one row of shares for each row of indices."""


def sample_means(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return the mean of the rows in each sample, all by one matrix product."""
    starts, shape = np.arange(0, indices.size + 1, indices.shape[1]), (len(indices), len(values))
    members = sparse.csr_matrix((np.ones(indices.size), indices.ravel(), starts), shape)
    return members @ values / indices.shape[1]


def class_means(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the rates matrix: column k is the mean score of class k. Refuses a singular one."""
    rates = np.column_stack([scores[y == k].mean(axis=0) for k in range(y.max() + 1)])
    if np.linalg.svd(rates, compute_uv=False)[-1] < 1e-9:
        raise ValueError(
            "The classifier scores different classes alike (tpr equals fpr), "
            "so its output says nothing about their shares."
        )
    return rates
