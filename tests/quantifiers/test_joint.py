import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

from cltq.quantifiers import tune
from cltq.quantifiers.classifiers import default_classifier, held_out_scores, stratified_folds

X, Y = make_classification(300, 12, n_informative=5, weights=[0.6], flip_y=0.1, random_state=0)
FOLDS = stratified_folds(Y, 5, 0)
FEATURES = {
    "plain": X,
    "single precision": X.astype(np.float32),
    "whole numbers": (3 * X).astype(int),
    "tiny": X / 1000,
    "shifted": X + 20,
    "mixed scales": X * np.logspace(-3, 3, 12),
    "constant column": np.column_stack([X, np.ones(len(X))]),
}


@pytest.mark.parametrize("features", FEATURES.values(), ids=FEATURES)
@pytest.mark.parametrize("C", [1e-5, 0.01, 100])
def test_agrees_with_scikit_learn_fold_by_fold(features, C):
    exact = features.astype(float)
    regression = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10)
    expected = cross_val_predict(regression, exact, Y, cv=FOLDS, method="predict_proba")
    found = held_out_scores(default_classifier(True).set_params(C=C), True, features, Y, FOLDS)
    np.testing.assert_allclose(found, expected, atol=5e-3)

    svm = LinearSVC(C=C, dual=False, tol=1e-10, max_iter=10_000)
    expected = cross_val_predict(svm, exact, Y, cv=FOLDS)
    found = held_out_scores(default_classifier(False).set_params(C=C), False, features, Y, FOLDS)
    assert np.count_nonzero(found[:, 1] != expected) <= 2


def test_other_settings_are_honoured():
    weighted = default_classifier(True).set_params(class_weight={0: 1, 1: 9})
    expected = cross_val_predict(weighted, X, Y, cv=FOLDS, method="predict_proba")
    np.testing.assert_allclose(held_out_scores(weighted, True, X, Y, FOLDS), expected, atol=1e-9)


@pytest.mark.parametrize("by", ["accuracy", "likelihood"])
def test_the_search_picks_the_same_C_either_way(by):
    joint, one_by_one = default_classifier(True), LogisticRegression(tol=1e-8)
    assert tune(joint, X, Y, by=by).C == tune(one_by_one, X, Y, by=by).C


def test_likelihood_needs_posteriors():
    with pytest.raises(ValueError, match="no predict_proba"):
        tune(default_classifier(False), X, Y, by="likelihood")
