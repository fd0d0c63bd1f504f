"""Each tuned part of the word method shows in a result that is held here."""

import warnings

import numpy as np
import pytest

import cltq
from cltq.datasets import make_reviews, thin
from cltq.model.words import tuning
from experiments.words import PARTS

OFF = PARTS | {"topic error": {"TOPIC_SHIFT": 0}}
del OFF["nothing"], OFF["attenuation by subject"]  # It needs another subject; see below.
HELD = [0.820924, 0.532307, 0.890488, 0.006337]


def figures(task):
    model = cltq.CrossLingualQuantifier(dictionary=task.dictionary)
    with warnings.catch_warnings(action="ignore"):
        model.fit(task.train["text"], task.train["label"], task.in_domain["text"])
        music = model.estimate(task.background["text"][::-1][:150]).to_frame().iloc[1]
        return [model.pool_share_.iloc[1], model.predict(task.test["text"])[1], *music[:2]]


def test_a_fresh_fit_gives_the_held_figures(task):
    np.testing.assert_allclose(figures(task), HELD, atol=2e-5)


@pytest.mark.parametrize("part", OFF)
def test_they_move_without_any_one_part(part, task, monkeypatch):
    for name, value in OFF[part].items():
        monkeypatch.setattr(tuning, name, value)
    assert np.abs(np.subtract(figures(task), HELD)).max() > 1e-4


def own_estimate(texts):
    """Train on books, and return the positive share of a collection that is its own pool."""
    books = make_reviews("books", 500)
    model = cltq.CrossLingualQuantifier(dictionary=books.dictionary)
    with warnings.catch_warnings(action="ignore"):
        # The background lets the model know the German for "book".
        model.fit(
            books.train["text"],
            books.train["label"],
            texts,
            target_background=books.test["text"][:50],
        )
        return model.estimate(texts).to_frame().loc["positive"]


def test_a_lopsided_pool_on_another_subject_is_covered(monkeypatch):
    """Reviews of films retell the plot, whose good and bad words say nothing of the verdict."""
    films = make_reviews("dvd", 500, random_state=1)
    plots = films.test["text"].str.split(r"(?<=[.!]) ").explode().to_numpy()
    rng = np.random.default_rng(0)
    reviews = thin(films.in_domain, positive=0.1)["text"]
    texts = [" ".join([review, *rng.choice(plots, 16)]) for review in reviews]
    found = own_estimate(texts)
    assert found["low"] < 0.1 < found["high"] < 0.4
    monkeypatch.setattr(tuning, "SUBJECT_ATTENUATION", 0)
    assert own_estimate(texts)["low"] > 0.1


@pytest.mark.parametrize("positive", [0.1, 0.9])
def test_a_lopsided_pool_is_not_taken_for_another_subject(positive, monkeypatch):
    texts = thin(make_reviews("books", 500, random_state=1).in_domain, positive)["text"]
    found = own_estimate(texts)
    monkeypatch.setattr(tuning, "SUBJECT_ATTENUATION", 0)
    np.testing.assert_allclose(own_estimate(texts), found, atol=0.005)
