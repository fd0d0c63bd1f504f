"""Each tuned part of the word method shows in a result that is held here."""

import warnings

import numpy as np
import pytest

import cltq
from cltq.scorers.words import tuning

OFF = {
    "shrinking rare words": {"POLARITY_DOCUMENTS": 1e-9, "POLARITY_EVIDENCE": 1e-9},
    "doubting common translations": {"TRUSTED_EXCESS": 1e9, "OTHER_SENSES": 1e-9},
    "damping": {"DAMPING": 0},
    "support": {"SUPPORT_RANGE": (30, 30)},
    "strong regularisation": {"TOTAL_C": 600},
    "topic-bias removal": {"THEME_DOCUMENTS": np.inf},
    "level": {"CLUE_NOISE": (np.inf, 0.10, 0.012)},
    "skewness": {"CLUE_NOISE": (0.05, np.inf, 0.012)},
    "lean": {"CLUE_NOISE": (0.05, 0.10, np.inf)},
    "sampling noise": {"CLUE_SAMPLING": (0, 0, 0)},
    "heavy tails": {"DEGREES_OF_FREEDOM": 1000},
    "fading": {"FADING_FLOOR": 1, "FADING_EXPONENT": 0},
    "gap shrinkage": {"GAP_EXPONENT": 0},
    "slope error": {"SLOPE_DEVIATION": 0},
    "topic error": {"TOPIC_DEVIATION": 0},
}
HELD = [0.866853, 0.58503, 0.928145, 0.346272]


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
