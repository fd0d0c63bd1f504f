"""What every quantifier does: classify each document once, then aggregate sample by sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from cltq.quantifiers import classifiers
from cltq.quantifiers.protocol import validation_samples
from cltq.support.checks import check_count, check_indices, check_shares, encode_labels


# As a classifier, it gets stratified folds from scikit-learn's searches.
@dataclass(repr=False, eq=False)
class Quantifier(ClassifierMixin, BaseEstimator, ABC):
    """Base of the quantifiers, which work on any feature matrix.

    A new quantifier defines `aggregate`, and also `fit_scores` if it learns how its classifier
    errs. It gets posterior probabilities, unless it sets the class attribute ``soft = False``.

    Parameters
    ----------
    classifier : estimator, optional
        The classifier is copied before it is fitted. The default is a linear SVM for CC and ACC,
        and logistic regression for the others, with C chosen by `tune`: by accuracy for CC, ACC and
        PACC, and by likelihood for the rest.
    folds : int
        The folds of the cross-validation that shows how the classifier errs.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, in the order of every result.
    classifier_ : estimator

    Examples
    --------
    >>> class Confident(Quantifier):
    ...     def aggregate(self, scores):
    ...         return scores[scores.max(axis=1) > 0.7].mean(axis=0)
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, random_state=0)
    >>> Confident().fit(X, y).predict_samples(X, [range(50), range(50, 100)]).shape
    (2, 2)
    """

    classifier: Any = None
    folds: int = 10
    random_state: int | None = 0

    soft = True  # Whether the scores are posteriors, or a 1 for the predicted class.
    tuned_by = "likelihood"  # How the default soft classifier's C is chosen.

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as scikit-learn's searches do. ``classifier__C`` needs a classifier."""
        nested = [name for name in params if name.startswith("classifier__")]
        if nested and params.get("classifier", self.classifier) is None:
            example = f"{type(self).__name__}(LogisticRegression())"
            raise ValueError(f"{nested[0]} needs a classifier that you give, as in {example}.")
        return super().set_params(**params)

    def fit_scores(self, scores: Any, y: Any) -> Self:
        """Learn how the classifier errs, from its scores on documents that it was not trained on.

        `scores` has a column for each class. `fit` passes each label as its column's number.
        """
        self.check_scores(scores, y)
        return self

    @abstractmethod
    def aggregate(self, scores: Any) -> np.ndarray:
        """Return one sample's class shares from its documents' scores.

        The built-in methods are `vectorised`: they also take ``indices``, with a row of positions
        for each of many samples, and then return a row of shares for each.
        """

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier, and pass its held-out scores to `fit_scores`."""
        X = validate_data(self, X, accept_sparse="csr")
        adjusts = type(self).fit_scores is not Quantifier.fit_scores
        folds = check_count(self.folds, "folds", minimum=2) if adjusts else 1
        classes, y = encode_labels(y, X.shape[0], folds)
        tuned = classifiers.chosen(
            self.classifier, self.soft, self.tuned_by, X, y, self.random_state
        )
        if adjusts:
            split = classifiers.stratified_folds(y, folds, self.random_state)
            self.classes_ = classes
            self.fit_scores(classifiers.held_out_scores(tuned, self.soft, X, y, split), y)
        self.classes_ = classes
        self.classifier_ = classifiers.trained(tuned, X, y)
        return self

    def classify(self, X: Any) -> np.ndarray:
        """Return each document's scores, shape (n_documents, n_classes)."""
        check_is_fitted(self, "classifier_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return classifiers.scores_of(self.classifier_, self.soft, X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class shares among the documents, shape (n_classes,)."""
        scores = self.classify(X)
        return aggregate_samples(self, scores, np.arange(len(scores))[None])[0]

    def predict_samples(self, X: Any, indices: Any) -> np.ndarray:
        """Return the shares in each sample of rows of `X`, shape (n_samples, n_classes)."""
        scores = self.classify(X)
        return aggregate_samples(self, scores, check_indices(indices, len(scores)))

    def score(self, X: Any, y: Any) -> float:
        """Return minus the mean absolute error, on samples of these documents with varied shares.

        Higher is better, so ``GridSearchCV`` searches by quantification error.
        """
        check_is_fitted(self, "classes_")
        indices, true = validation_samples(y, np.shape(X)[0], self.classes_)
        return -float(np.abs(self.predict_samples(X, indices) - true).mean())

    def check_scores(self, scores: Any, y: Any = None) -> Any:
        """Return the scores as an array. Unless the method is `soft`, the likeliest class gets 1.

        Given labels too, it sets ``classes_``, and also returns each label's column.
        """
        scores = check_array(scores, dtype=float)
        if y is not None:
            self.classes_, y = encode_labels(y, len(scores))
        n_classes = len(getattr(self, "classes_", scores[0]))
        if scores.shape[1] != n_classes:
            raise ValueError(f"{scores.shape[1]} columns of scores for {n_classes} classes.")
        if scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1, atol=1e-4):
            raise ValueError("Each document's scores must be probabilities that sum to 1.")
        if not self.soft:
            scores = np.eye(n_classes)[scores.argmax(axis=1)]
        return scores if y is None else (scores, y)


def vectorised(method: Callable[[Any, np.ndarray, np.ndarray], np.ndarray]) -> Any:
    """Decorate an ``aggregate(self, scores, indices)`` that estimates many samples at once.

    The method gets checked scores, and a row of `indices` for each sample. Callers may leave
    `indices` out, for one sample of all the documents.
    """

    def aggregate(self: Quantifier, scores: Any, indices: Any = None) -> np.ndarray:
        if type(self).fit_scores is not Quantifier.fit_scores:
            check_is_fitted(self)
        scores = self.check_scores(scores)
        if indices is None:
            return method(self, scores, np.arange(len(scores))[None])[0]
        return method(self, scores, check_indices(indices, len(scores)))

    return aggregate


def aggregate_samples(quantifier: Any, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return a row of shares for each sample: all at once if the method can, or else in turn."""
    if "indices" in signature(quantifier.aggregate).parameters:
        shares = quantifier.aggregate(scores, indices)
    else:
        shares = [quantifier.aggregate(scores.take(rows, axis=0)) for rows in indices]
    name = f"{type(quantifier).__name__}.aggregate"
    return _checked(shares, (len(indices), len(quantifier.classes_)), name)


def predict_samples(method: Any, X: Any, indices: np.ndarray, n_classes: int) -> np.ndarray:
    """Return a row of shares for each sample, from anything fitted that has ``predict``."""
    if type(method).predict is Quantifier.predict:
        return method.predict_samples(X, indices)
    shares = [method.predict(X[rows]) for rows in indices]
    return _checked(shares, (len(indices), n_classes), f"{type(method).__name__}.predict")


def _checked(shares: Any, shape: tuple[int, int], name: str) -> np.ndarray:
    """Return a method's answers as an array, or say what is wrong with them."""
    n_samples, n_classes = shape
    expected = f"{name} must return one share for each of the {n_classes} classes"
    if not isinstance(shares, list | np.ndarray) or len(shares) != n_samples:
        raise ValueError(f"{expected}, in a row for each of the {n_samples:,} samples.")
    rows = shares[:1] if isinstance(shares, np.ndarray) else shares
    for row in rows:
        if np.shape(row) != (n_classes,):
            found = f"an array of shape {np.shape(row)}" if np.ndim(row) else row
            raise ValueError(f"{expected}, and returned {found}.")
        if isinstance(row, pd.Series) and not row.index.is_monotonic_increasing:
            raise ValueError(f"{expected}, in sorted order, and returned {row.index.tolist()}.")
    return check_shares(shares, f"the answer of {name}")
