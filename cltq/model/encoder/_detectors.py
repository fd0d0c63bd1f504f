"""Linear classifiers on vectors: their calibration, and the correction that checks call for.

Weights have the shape (dimensions + 1, classes), with the intercepts as their last row.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtr, ndtri, softmax
from sklearn.metrics import roc_auc_score

from cltq.inference import DampedEMQ
from cltq.model.encoder import tuning

_FACTORS = (1, 10)  # The penalty shrinks the logits, so calibration only stretches them.
_COMMON_OFFSETS = (0, 2)  # It also lowers the logits of a class that is small beside the rest.
_OFFSET_PRECISION = 10  # Of the normal prior on each class's own offset.
_BORROWED_EXAMPLES = 2  # A measured skill leans on the usual one, as on so many examples.
_LEAST_SKILL = 0.1
_SKETCH_DIMENSIONS = 48
_FOLDS = 10
# The deviations of the normal priors on the scale, about 1, and on each intercept.
SCALE_DEVIATION = 0.3
INTERCEPT_DEVIATION = 1.5


def linear(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the scores that weights give."""
    # Row by row, since the last bits of one product would depend on how many rows it has.
    return (X[:, None] @ weights[:-1])[:, 0] + weights[-1]


def deal_folds(keys: np.ndarray, n_folds: int) -> np.ndarray:
    """Assign folds by text, so that copies share a fold and the rows' order does not matter."""
    _, ranks = np.unique(keys, return_inverse=True)
    return ranks % n_folds


def calibration(held_out: np.ndarray, answers: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the factor, and each class's offset, that calibrate held-out logits.

    This is bias-corrected temperature scaling, with all classes taken to be equally common.
    """
    n_texts, n_classes = answers.shape
    balance = answers @ (n_texts / n_classes / answers.sum(axis=0)[:, None])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        factor, common_offset = parameters[:2]
        offsets = parameters[2:]
        logits = factor * held_out + common_offset + offsets
        misfit = -np.sum(balance * answers * log_softmax(logits, axis=1))
        residuals = balance * (softmax(logits, axis=1) - answers)
        by_offsets = residuals.sum(axis=0) + _OFFSET_PRECISION * offsets
        gradient = np.r_[np.sum(residuals * held_out), residuals.sum(), by_offsets]
        return misfit + _OFFSET_PRECISION * offsets @ offsets / 2, gradient

    start = np.r_[1, 0, np.zeros(n_classes)]
    bounds = [_FACTORS, _COMMON_OFFSETS] + [(None, None)] * n_classes
    factor, common_offset, *offsets = minimize(loss, start, jac=True, bounds=bounds).x
    return factor, common_offset + np.array(offsets)


def skill(held_out: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Return each class's Youden's index, from held-out scores and answers of 1, 0 or NaN."""
    found = np.full(answers.shape[1], tuning.USUAL_SKILL)
    sizes = np.sum(answers == 1, axis=0)
    for k in np.flatnonzero((sizes >= tuning.FEWEST_EXAMPLES) & (answers == 0).any(axis=0)):
        known = ~np.isnan(answers[:, k])
        # The AUC tells how far apart two normal humps lie, and that gives Youden's index.
        separation = np.sqrt(2) * ndtri(roc_auc_score(answers[known, k], held_out[known, k]))
        measured = 2 * ndtr(separation / 2) - 1
        trust = sizes[k] / (sizes[k] + _BORROWED_EXAMPLES)
        found[k] += trust * (measured - found[k])
    return found.clip(_LEAST_SKILL)


def adjustment_for(
    held_out: np.ndarray, answers: np.ndarray, other: int | None = None
) -> DampedEMQ:
    """Return the adjustment of a classifier, from the held-out logits of its examples."""
    skills = skill(log_softmax(held_out, axis=1), answers)
    sketched = len(answers) if can_centre_sketch(answers) else 0
    return DampedEMQ(answers.sum(axis=0), skills, tuning.PRIOR, other, sketched)


def can_centre_sketch(answers: np.ndarray) -> bool:
    """Say whether there are examples enough to show what their text is like."""
    return len(answers) >= tuning.FEWEST_EXAMPLES * answers.shape[1]


def fit_sketch(X: np.ndarray, answers: np.ndarray, seed: int | None) -> np.ndarray:
    """Return the weights of a few random directions that tell the subject, and not the class.

    Along them, these vectors have the mean 0, and within a class the mean square length 1.
    """
    centre = X.mean(axis=0)
    centred_answers = answers - answers.mean(axis=0)
    class_effects, _, rank, _ = np.linalg.lstsq(centred_answers, X - centre)
    directions = np.random.default_rng(seed).normal(size=(X.shape[1], _SKETCH_DIMENSIONS))
    directions -= np.linalg.pinv(class_effects, rcond=1e-8) @ (class_effects @ directions)
    squares = np.sum(((X - centre) @ directions) ** 2)
    directions /= np.sqrt(squares / (len(X) - rank - 1)) + 1e-3
    return np.vstack([directions, -centre @ directions])


class Correction(NamedTuple):
    """The corrected logits are ``scale * logits + linear(vectors, weights)``."""

    scale: float
    weights: np.ndarray
    held_out: np.ndarray  # The checked documents' corrected logits, each from the other folds.


def _most_probable(
    features: np.ndarray, logits: np.ndarray, answers: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the scale of the logits, and the features' coefficients, by logistic regression.

    Every parameter has a standard normal prior. The first is the scale's departure from 1.
    """
    shape = features.shape[1], answers.shape[1]

    def unpacked(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        return 1 + SCALE_DEVIATION * parameters[0], parameters[1:].reshape(shape)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scale, coefficients = unpacked(parameters)
        corrected = scale * logits + features @ coefficients
        misfit = -np.sum(answers * log_softmax(corrected, axis=1))
        residuals = softmax(corrected, axis=1) - answers
        by_scale = SCALE_DEVIATION * np.sum(residuals * logits)
        gradient = np.r_[by_scale, (features.T @ residuals).ravel()]
        return misfit + parameters @ parameters / 2, gradient + parameters

    start = np.zeros(1 + np.prod(shape))
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x)


def fit_correction(
    X: np.ndarray, logits: np.ndarray, answers: np.ndarray, keys: np.ndarray
) -> Correction:
    """Return the mean of the folds' corrections, from the checked documents' vectors and logits.

    No document's probabilities rest on its own label, so intervals stay valid (cross-prediction).
    """
    centre = X.mean(axis=0)
    # The weights lie in the span of the checked vectors, which has fewer dimensions.
    basis = tuning.CORRECTION * np.linalg.svd(X - centre, full_matrices=False).Vh.T
    features = np.column_stack([(X - centre) @ basis, np.full(len(X), INTERCEPT_DEVIATION)])
    folds = deal_folds(keys, _FOLDS)

    held_out = np.zeros_like(logits)
    mean_scale = 0.0
    mean_coefficients = np.zeros((features.shape[1], answers.shape[1]))
    for fold in range(_FOLDS):
        test = folds == fold
        train = ~test
        scale, coefficients = _most_probable(features[train], logits[train], answers[train])
        held_out[test] = scale * logits[test] + features[test] @ coefficients
        mean_scale += scale / _FOLDS
        mean_coefficients += coefficients / _FOLDS

    slopes = basis @ mean_coefficients[:-1]
    intercepts = INTERCEPT_DEVIATION * mean_coefficients[-1] - centre @ slopes
    return Correction(mean_scale, np.vstack([slopes, intercepts]), held_out)
