"""Each tuned part of the word method shows in a result that is held here."""

import warnings

import numpy as np
import pytest

import cltq
from cltq.model.words import tuning
from experiments.words import PARTS

OFF = PARTS | {"topic error": {"TOPIC_SHIFT": 0}}
del OFF["nothing"]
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
