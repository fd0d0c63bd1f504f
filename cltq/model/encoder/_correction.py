"""The correction of a classifier's logits that checked labels call for, cross-fitted."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cltq.model.encoder import tuning
from cltq.model.encoder._detectors import log_likelihood, probabilities

_FOLDS = 10
# The deviations of the normal priors on the scale, about 1, and on each intercept.
_SCALE_DEVIATION = 0.3
_INTERCEPT_DEVIATION = 1.5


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
    # Folds go by the texts' keys, so that the order of rows does not matter.
    folds = np.argsort(np.argsort(keys, kind="stable")) % _FOLDS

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
