"""Damped EMQ and its intervals, on simulated scores whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from cltq.inference import Scores, Total
from cltq.model.encoder import adjustment_for, calibration

SEPARATION = 1.8


def logits_of(y, n_classes, rng, strength=1.0):
    """Return calibrated logits. With less `strength`, the last class is milder than they assume."""
    means = SEPARATION * np.eye(n_classes)
    means[-1] *= strength
    return SEPARATION * (means[y] + rng.normal(size=(len(y), n_classes)))


def trained(sizes):
    y = np.repeat(range(len(sizes)), sizes)
    logits = logits_of(y, len(sizes), np.random.default_rng(1))
    return adjustment_for(logits, np.eye(len(sizes), dtype=bool)[y])


def collection(sizes, strength=1.0, distance=0.0, factor=1.0):
    y = np.repeat(range(len(sizes)), sizes)
    logits = factor * logits_of(y, len(sizes), np.random.default_rng(0), strength)
    columns = {
        "key": np.arange(len(y)),
        "topic": np.full((len(y), 1), distance),
        "language": np.zeros(len(y), int),
        "unknown": np.zeros(len(y), bool),
    }
    return Scores(softmax(logits, axis=1), np.ones(len(y), bool), columns, 0)


@pytest.mark.parametrize("n_classes", [2, 5, 6])
def test_calibrated_scores_give_the_shares(n_classes):
    sizes = np.array([3000] + [400] * (n_classes - 1))
    scores, true = collection(sizes), sizes / sizes.sum()
    share, _, _ = Total(trained([500] * n_classes), scores).interval
    averaged = scores.probabilities.mean(axis=0)
    assert abs(share - true).max() < min(0.04, abs(averaged - true).max() / 2)


def test_a_milder_class_widens_the_interval_and_is_covered():
    usual, milder = (
        np.array(Total(trained([500, 500]), collection([200, 800], strength)).interval)[:, 1]
        for strength in (1, 0.5)
    )
    share, low, high = milder
    assert share < 0.75
    assert low < 0.8 < high
    assert high - low > 1.1 * np.ptp(usual)


def test_two_classes_with_unequal_examples_have_one_interval():
    _, low, high = Total(trained([15, 500]), collection([500, 500])).interval
    np.testing.assert_allclose(low, 1 - high[::-1])


def test_scores_that_are_too_sure_of_distant_text_are_softened():
    adjustment = trained([500, 500])
    unsoftened = replace(adjustment, prior=replace(adjustment.prior, softening=0))
    scores = collection([2700, 300], distance=1, factor=1.5)
    soft, hard = (abs(Total(one, scores).share[1] - 0.1) for one in (adjustment, unsoftened))
    assert soft < hard / 2


def test_calibration_undoes_a_factor_and_an_offset():
    y = np.repeat([0, 1, 2], [3000, 1000, 1000])
    timid = (logits_of(y, 3, np.random.default_rng(0)) - [1, 0, 0]) / 3
    factor, offsets = calibration(timid, np.eye(3, dtype=bool)[y])
    assert factor == pytest.approx(3, rel=0.07)
    assert offsets[0] - offsets[1:].mean() == pytest.approx(1, abs=0.15)
