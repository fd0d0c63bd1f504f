import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from cltq import QuantificationWarning
from cltq.evaluation import draw_samples
from cltq.quantifiers import ACC, CC, EMQ, PACC, PCC, DyS, KDEy, tune
from cltq.quantifiers.classifiers import stratified_folds
from cltq.quantifiers.matching import _em, _newton

ALL = [CC, ACC, PCC, PACC, EMQ, DyS, KDEy]


def blobs(n_classes=2, seed=0):
    return make_blobs(600, centers=1.5 * np.eye(n_classes, 4), random_state=seed)


@pytest.mark.parametrize(
    ("kind", "n_classes"), [(q, k) for q in ALL for k in (2, 3) if (q, k) != (DyS, 3)]
)
def test_agrees_with_quapy(kind, n_classes):
    from quapy.method import aggregative

    (X, y), (X_new, y_new) = blobs(n_classes), blobs(n_classes, 1)
    classifier = LogisticRegression().fit(X, y)
    read = classifier.predict_proba if kind.soft else classifier.predict
    name = "KDEyML" if kind is KDEy else kind.__name__
    options = {"val_split": (X, y)} if kind in (ACC, PACC, DyS, KDEy) else {}
    theirs = getattr(aggregative, name)(classifier, fit_classifier=False, **options).fit(X, y)
    indices = draw_samples(y_new, repeats=1, size=100).indices
    expected = [theirs.aggregate(read(X_new[rows])) for rows in indices]
    train, new = (read(a) if kind.soft else np.eye(n_classes)[read(a)] for a in (X, X_new))
    found = kind().fit_scores(train, y).aggregate(new, indices)
    # QuaPy stops its iterations earlier than we do.
    np.testing.assert_allclose(found, expected, atol=1e-9 if kind in (CC, PCC) else 4e-3)


@pytest.mark.parametrize("kind", [ACC, PACC, EMQ, DyS, KDEy])
def test_adjusting_removes_the_bias(kind):
    (X, y), (X_new, y_new) = blobs(), blobs(seed=1)
    indices = draw_samples(y_new, [[0.9, 0.1]], repeats=20).indices
    counted, adjusted = (q().fit(X, y).predict_samples(X_new, indices) for q in (CC, kind))
    assert abs(adjusted[:, 1].mean() - 0.1) < 0.05 < counted[:, 1].mean() - 0.1


@pytest.mark.parametrize("kind", ALL)
def test_label_spelling_is_irrelevant(kind):
    X, y = blobs()
    expected = kind().fit(X, y).predict(X[:50])
    for names in ([-1, 1], [0, 2], [False, True], ["a", "b"], ["z", "a"]):
        quantifier = kind().fit(sparse.csr_matrix(X), np.array(names)[y])
        order = [quantifier.classes_.tolist().index(name) for name in names]
        np.testing.assert_allclose(quantifier.predict(X[:50])[order], expected, atol=1e-4)


def test_caller_is_left_alone_and_seed_decides():
    (X, y), classifier = blobs(), SGDClassifier("log_loss")
    before = pickle.dumps((X, y, classifier))
    first, second = (PACC(classifier).fit(X, y).predict(X[:70]) for _ in range(2))
    assert pickle.dumps((X, y, classifier)) == before
    assert (first == second).all()


@given(st.lists(st.floats(0.01, 0.99), min_size=2, max_size=30))
def test_newton_is_as_likely_as_em(posteriors):
    likelihoods = np.column_stack([1 - np.array(posteriors), posteriors])
    rows = np.arange(len(posteriors))[None]
    ours, em = (np.log(likelihoods @ f(likelihoods, rows)[0]).sum() for f in (_newton, _em))
    assert ours >= em - 1e-6


def test_search_finds_what_the_whole_grid_does():
    X, y = blobs()
    grid = {"C": np.logspace(-5, 5, 11)}
    whole = GridSearchCV(LinearSVC(), grid, cv=stratified_folds(y, 5, 0)).fit(X * 0.03 + 0.1, y)
    chosen = tune(LinearSVC(), X * 0.03 + 0.1, y).C
    scores = whole.cv_results_["mean_test_score"]
    assert scores[np.isclose(grid["C"], chosen, atol=0)][0] == pytest.approx(whole.best_score_)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: PACC().fit(X, y * 0), "single class"),
        (lambda X, y: PACC().fit(X, y[1:]), "600 documents but 599"),
        (lambda X, y: PACC().fit(X, np.arange(600) < 7), "7 examples, fewer than the 10 folds"),
        (lambda X, y: PACC().fit(X, y + 0.5), "all strings, all integers"),
        (lambda X, y: PACC(LinearSVC()).fit(X, y), "predict_proba"),
        (lambda X, y: ACC(DummyClassifier()).fit(X, y), "tpr equals fpr"),
        (lambda X, y: EMQ(DummyClassifier()).fit(X, y), "tpr equals fpr"),
        (lambda X, y: DyS().fit(X, np.arange(600) % 3), "two classes"),
        (lambda X, y: CC().fit(X, y).predict(X[:0]), "0 sample"),
        (lambda X, y: CC().fit(X, y).predict(X * np.nan), "NaN"),
        (lambda X, y: CC().fit(X, y).predict_samples(X, [[-1]]), "indices run from -1"),
        (lambda X, y: CC().fit(X, y).predict_samples(X, [0, 1]), "shape"),
        (lambda X, y: CC().fit(X, y).aggregate([[0.5, 0.9]]), "sum to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(*blobs())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [ACC, PACC, EMQ, DyS, KDEy])
def test_near_chance_warns(kind, seed):
    with pytest.warns(QuantificationWarning, match="near chance"):
        kind().fit(blobs(seed=seed)[0], np.arange(600) % 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ALL)
def test_a_fair_classifier_does_not_warn(kind):
    assert kind().fit(*blobs()).score(*blobs(seed=1)) > -0.2


def test_the_hard_methods_count_the_likeliest_class():
    train = [[0.6, 0.4], [0.4, 0.6], [0.1, 0.9], [0.3, 0.7]] * 10
    sample = [[0.6, 0.4], [0.45, 0.55], [0.4, 0.6], [0.3, 0.7]]
    assert CC().aggregate(sample).tolist() == [0.25, 0.75]
    assert PCC().aggregate(sample) == pytest.approx([0.4375, 0.5625])
    assert ACC().fit_scores(train, [0, 0, 1, 1] * 10).aggregate(sample) == pytest.approx([0.5, 0.5])
