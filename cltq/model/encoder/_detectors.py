"""Linear classifiers on vectors: their calibration, and the correction that checks call for.

Weights have the shape (dimensions + 1, classes), with the intercepts as their last row.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, ndtr, ndtri, softmax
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
_SCALE_DEVIATION = 0.3
_INTERCEPT_DEVIATION = 1.5


def linear(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the scores that weights give."""
    return X @ weights[:-1] + weights[-1]


def probabilities(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return the probabilities of classes that exclude each other, or that do not."""
    return softmax(logits, axis=1) if exclusive else expit(logits)


def log_likelihood(logits: np.ndarray, answers: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return each answer's part in the log-likelihood."""
    if exclusive:
        return answers * log_softmax(logits, axis=1)
    return log_expit(np.where(answers, logits, -logits))


def calibration(
    held_out: np.ndarray, answers: np.ndarray, exclusive: bool
) -> tuple[float, np.ndarray]:
    """Return the factor, and each class's offset, that calibrate held-out logits.

    This is bias-corrected temperature scaling, with all classes taken to be equally common.
    """
    n_texts, n_classes = answers.shape
    sizes = answers.sum(axis=0)
    if exclusive:
        balance = answers @ (n_texts / n_classes / sizes[:, None])
    else:
        balance = n_texts / 2 / np.where(answers, sizes, n_texts - sizes)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        factor, common_offset = parameters[:2]
        offsets = parameters[2:]
        logits = factor * held_out + common_offset + offsets
        misfit = -np.sum(balance * log_likelihood(logits, answers, exclusive))
        residuals = balance * (probabilities(logits, exclusive) - answers)
        by_offsets = residuals.sum(axis=0) + _OFFSET_PRECISION * offsets
        gradient = np.r_[np.sum(residuals * held_out), residuals.sum(), by_offsets]
        return misfit + _OFFSET_PRECISION * offsets @ offsets / 2, gradient

    start = np.r_[1, 0, np.zeros(n_classes)]
    bounds = [_FACTORS, _COMMON_OFFSETS] + [(None, None)] * n_classes
    factor, common_offset, *offsets = minimize(loss, start, jac=True, bounds=bounds).x
    return factor, common_offset + np.array(offsets)


def adjustment_for(
    held_out: np.ndarray, answers: np.ndarray, exclusive: bool, other: int | None = None
) -> DampedEMQ:
    """Return the adjustment of a classifier, from the held-out logits of its examples."""
    sizes = answers.sum(axis=0)
    scores = log_softmax(held_out, axis=1) if exclusive else held_out
    skill = np.full(len(sizes), tuning.USUAL_SKILL)
    for k in np.flatnonzero((sizes >= tuning.FEWEST_EXAMPLES) & (sizes < len(answers))):
        # The AUC tells how far apart two normal humps lie, and that gives Youden's index.
        separation = np.sqrt(2) * ndtri(roc_auc_score(answers[:, k], scores[:, k]))
        measured = 2 * ndtr(separation / 2) - 1
        trust = sizes[k] / (sizes[k] + _BORROWED_EXAMPLES)
        skill[k] += trust * (measured - skill[k])
    sketched = len(answers) if can_centre_sketch(answers) else 0
    return DampedEMQ(sizes, skill.clip(_LEAST_SKILL), tuning.PRIOR, exclusive, other, sketched)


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
    features: np.ndarray, logits: np.ndarray, answers: np.ndarray, exclusive: bool
) -> tuple[float, np.ndarray]:
    """Return the scale of the logits, and the features' coefficients, by logistic regression.

    Every parameter has a standard normal prior. The first is the scale's departure from 1.
    """
    shape = features.shape[1], answers.shape[1]

    def unpacked(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        return 1 + _SCALE_DEVIATION * parameters[0], parameters[1:].reshape(shape)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scale, coefficients = unpacked(parameters)
        corrected = scale * logits + features @ coefficients
        misfit = -log_likelihood(corrected, answers, exclusive).sum()
        residuals = probabilities(corrected, exclusive) - answers
        by_scale = _SCALE_DEVIATION * np.sum(residuals * logits)
        gradient = np.r_[by_scale, (features.T @ residuals).ravel()]
        return misfit + parameters @ parameters / 2, gradient + parameters

    start = np.zeros(1 + np.prod(shape))
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x)


def fit_correction(
    X: np.ndarray, logits: np.ndarray, answers: np.ndarray, keys: np.ndarray, exclusive: bool
) -> Correction:
    """Return the mean of the folds' corrections, from the checked documents' vectors and logits.

    No document's probabilities rest on its own label, so intervals stay valid (cross-prediction).
    """
    centre = X.mean(axis=0)
    # The weights lie in the span of the checked vectors, which has fewer dimensions.
    basis = tuning.CORRECTION * np.linalg.svd(X - centre, full_matrices=False).Vh.T
    features = np.column_stack([(X - centre) @ basis, np.full(len(X), _INTERCEPT_DEVIATION)])
    # Folds go by text, so that row order does not matter, and no copy vouches for another.
    _, ranks = np.unique(keys, return_inverse=True)
    folds = ranks % _FOLDS

    held_out = np.zeros_like(logits)
    mean_scale = 0.0
    mean_coefficients = np.zeros((features.shape[1], answers.shape[1]))
    for fold in range(_FOLDS):
        test = folds == fold
        train = ~test
        scale, coefficients = _most_probable(
            features[train], logits[train], answers[train], exclusive
        )
        held_out[test] = scale * logits[test] + features[test] @ coefficients
        mean_scale += scale / _FOLDS
        mean_coefficients += coefficients / _FOLDS

    slopes = basis @ mean_coefficients[:-1]
    intercepts = _INTERCEPT_DEVIATION * mean_coefficients[-1] - centre @ slopes
    return Correction(mean_scale, np.vstack([slopes, intercepts]), held_out)
