"""A quantifier of one's own, and scikit-learn's searches."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from cltq import CrossLingualQuantifier
from cltq.quantifiers import CC, PACC, Quantifier, vectorised

X, Y = make_blobs(600, centers=1.5 * np.eye(2, 4), random_state=0)
SAMPLES = np.arange(600).reshape(6, 100)


class Recording(Quantifier):
    def fit_scores(self, scores, y):
        self.seen = scores, y

    def aggregate(self, scores):
        return scores.mean(axis=0)


def test_public_methods_are_enough():
    mine = Recording(LogisticRegression()).fit(X, np.array(["b", "a"])[Y])
    scores, y = mine.seen
    assert (mine.classes_.tolist(), y.tolist()) == (["a", "b"], (1 - Y).tolist())
    assert not np.allclose(scores, mine.classify(X))  # They are held out.
    assert np.abs(scores - mine.classify(X)).mean() < 0.03
    expected = [mine.classify(X[rows]).mean(axis=0) for rows in SAMPLES]
    np.testing.assert_allclose(mine.predict_samples(X, SAMPLES), expected)
    np.testing.assert_allclose(mine.predict(X[:100]), expected[0])


def test_a_vectorised_method_is_called_once():
    calls = []

    class Batched(Quantifier):
        soft = False

        @vectorised
        def aggregate(self, scores, indices):
            calls.append(len(indices))
            return scores[indices].mean(axis=1)

    found = Batched().fit(X, Y).predict_samples(X, SAMPLES)
    np.testing.assert_allclose(found, CC().fit(X, Y).predict_samples(X, SAMPLES))
    assert calls == [6]


def test_a_subclass_of_a_built_in_method_has_its_say():
    class Halved(PACC):
        def aggregate(self, scores):
            return (super().aggregate(scores) + 0.5) / 2

    expected = (PACC().fit(X, Y).predict_samples(X, SAMPLES) + 0.5) / 2
    np.testing.assert_allclose(Halved().fit(X, Y).predict_samples(X, SAMPLES), expected)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (
            None,
            "Wrong.aggregate must return one share for each .* and returned None",
        ),
        ([0.2, 0.3, 0.5], r"Wrong.aggregate must .* shape \(3,\)"),
        ([0.2, 0.3], "Wrong.aggregate must sum to 1"),
        ([-0.1, 1.1], "Wrong.aggregate must lie between 0 and 1"),
        ([np.nan, 1], "Wrong.aggregate must lie between 0 and 1"),
    ],
)
def test_a_wrong_answer_names_the_method(answer, message):
    class Wrong(Quantifier):
        def aggregate(self, scores):
            return answer

    with pytest.raises(ValueError, match=message):
        Wrong().fit(X, Y).predict(X)


def test_a_search_goes_by_quantification_error():
    # A timid classifier is as accurate, and on a balanced set its PCC is exact.
    order = np.argsort(Y)  # Folds that are not stratified would each have one class.
    grid = {"classifier__C": [1e-4, 1]}
    search = GridSearchCV(Recording(LogisticRegression()), grid).fit(X[order], Y[order])
    timid, usual = -search.cv_results_["mean_test_score"]
    assert usual < 0.15 < 0.25 < timid
    assert search.best_params_ == {"classifier__C": 1}
    assert GridSearchCV(PACC(LogisticRegression()), grid).fit(X, Y).best_score_ > -0.08


def test_a_score_allows_for_a_class_that_is_absent():
    X, y = make_blobs(300, centers=20 * np.eye(3), random_state=0)
    counter = CC().fit(X, y)
    assert counter.score(X[y != 1], y[y != 1]) == pytest.approx(0)
    with pytest.raises(ValueError, match="The label 3 is none of the classes"):
        counter.score(X, y + 1)


@pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")
def test_a_search_over_the_word_method_needs_no_target_labels(task):
    model = CrossLingualQuantifier(dictionary=task.dictionary)
    search = GridSearchCV(model, {"quantifier": ["pcc", "auto"]}, cv=2, error_score="raise")
    search.fit(task.train["text"], task.train["label"], target_texts=task.in_domain["text"])
    unadjusted, adjusted = -search.cv_results_["mean_test_score"]
    assert adjusted < 0.07 < 0.1 < unadjusted
    assert search.best_params_ == {"quantifier": "auto"}


def test_a_models_score_on_target_documents_is_its_error(model, multilingual, task):
    from cltq.evaluation import ae, draw_samples

    texts, labels = task.test["text"], task.test["label"]
    indices, true = draw_samples(labels, repeats=10)
    for fitted in (model, multilingual):
        error = ae(true, fitted.predict_samples(texts, indices)).mean()
        assert fitted.score(texts, labels) == pytest.approx(-error)
