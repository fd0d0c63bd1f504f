import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize, scale

from cltq.datasets.synthetic import PAIRS
from cltq.projections import DCI, SCL
from cltq.text import tfidf


@pytest.mark.parametrize("function", ["linear", "cosine"])
def test_dci_profiles_follow_the_formula(corpus, function):
    dci, pool = DCI(20, function=function).fit(corpus), corpus.pool["target"]
    pivots, present = dci.pivot_columns_["target"], pool.toarray() > 0
    if function == "linear":
        eta = [present[has].mean(0) - present[~has].mean(0) for has in present[:, pivots].T]
        expected = normalize(np.transpose(eta))
    else:
        columns, rate = normalize(tfidf(pool, pool).toarray(), axis=0), present.mean(0)
        cosines = columns.T @ columns[:, pivots] - np.sqrt(np.outer(rate, rate[pivots]))
        expected = normalize(scale(cosines.astype(float)))
    others = np.setdiff1d(np.arange(pool.shape[1]), pivots)
    source, target = dci.word_vectors_.values()
    np.testing.assert_allclose(target[others], expected[others], atol=1e-4)
    np.testing.assert_array_equal(target[pivots], source[dci.pivot_columns_["source"]])


@pytest.mark.parametrize("unify", [False, True])
def test_shared_words(corpus, unify):
    dci = DCI(10, support=10, unify_shared=unify).fit(corpus)
    source, target = (v[corpus.vocabulary[s].index["modern"]] for s, v in dci.word_vectors_.items())
    assert np.array_equal(source, target) == unify


def test_neighbours_share_the_sentiment(corpus):
    nearest = DCI(50).fit(corpus).neighbours("boring", n=3)
    assert nearest.index[0] == "langweilig"
    assert set(nearest.index[1:]) & {german for _, german in PAIRS["negative"]}
    assert not set(nearest.index) & {german for _, german in PAIRS["positive"]}
    with pytest.raises(ValueError, match="'zebra' is not among"):
        DCI(50).fit(corpus).neighbours("zebra")


def test_scl_solves_the_masked_ridge_problem(corpus):
    scl, pool = SCL(12, n_components=5, l2_share=1).fit(corpus), corpus.pool["target"]
    weights = scl._solve(pool, scl.pivot_columns_["target"])
    for column, word in enumerate(scl.pivot_columns_["target"]):
        X, y = normalize(pool).toarray(), 2.0 * (pool[:, word].toarray().ravel() > 0)
        X[:, word] = 0
        ridge = Ridge(scl.n_documents_ * scl.penalty / 2, fit_intercept=False).fit(X, y - y.mean())
        np.testing.assert_allclose(weights[:, column], ridge.coef_ / 2, atol=2e-3)
    theta = np.vstack(list(scl.word_vectors_.values()))
    np.testing.assert_allclose(theta.T @ theta, np.eye(5), atol=1e-3)


@pytest.mark.parametrize("projection", [DCI(60), SCL(60, n_components=10)])
def test_a_classifier_crosses_languages(task, corpus, projection):
    projection.fit(corpus)
    source = projection.transform(task.train["text"], "source")
    target = projection.transform(task.test["text"], "target")
    classifier = LogisticRegression().fit(scale(source.astype(float)), task.train["label"])
    assert classifier.score(scale(target.astype(float)), task.test["label"]) > 0.75


@pytest.mark.parametrize("projection", [DCI(50, function="x"), SCL(50, penalty=0)])
def test_a_failed_fit_leaves_it_unfitted(corpus, projection):
    with pytest.raises(ValueError, match=r"function|penalty"):
        projection.fit(corpus)
    with pytest.raises(NotFittedError):
        projection.transform(["gut"], "target")


def test_dci_takes_a_function_of_ones_own(corpus):
    def linear(words, pivots):
        words, pivots = words.toarray() > 0, pivots.toarray() > 0
        return np.transpose([words[has].mean(0) - words[~has].mean(0) for has in pivots.T])

    own, named = (DCI(20, function=f).fit(corpus).word_vectors_ for f in (linear, "linear"))
    for side in own:
        np.testing.assert_allclose(own[side], named[side], atol=1e-5)


def test_a_wrong_function_is_named(corpus):
    def transposed(words, pivots):
        return pivots.T @ words

    def undefined(words, pivots):
        return np.full((words.shape[1], pivots.shape[1]), np.nan)

    with pytest.raises(ValueError, match=r"transposed must return words × pivots, \(\d+, 20\)"):
        DCI(20, function=transposed).fit(corpus)
    with pytest.raises(ValueError, match="undefined must return finite numbers"):
        DCI(20, function=undefined).fit(corpus)


def test_scl_standardises_over_the_in_domain_rows_of_both_languages(task, corpus):
    scl = SCL(40, n_components=5).fit(corpus)
    english = pd.concat([task.train, task.source_in_domain])["text"]
    sides = scl.transform(english, "source"), scl.transform(task.in_domain["text"], "target")
    np.testing.assert_allclose(sides[0].mean(axis=0), -sides[1].mean(axis=0), atol=1e-4)
    squares = sum((vectors**2).mean(axis=0) for vectors in sides)
    np.testing.assert_allclose(squares, squares[0], rtol=1e-3)
