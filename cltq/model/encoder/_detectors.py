"""Linear classifiers on vectors: from examples, from descriptions, and from checked labels.

Weights have the shape (dimensions + 1, classes), with the intercepts as their last row.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

from cltq.inference import Checked, Scores
from cltq.model.encoder import tuning

PENALTY = 10  # scikit-learn's C.
_FACTORS, _OFFSETS = (1, 4), (0, 2)  # The penalty shrinks the logits, and lowers a small class's.
_FOLDS = 10


def linear(X: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the scores that weights give."""
    return X @ weights[:-1] + weights[-1]


def from_prototypes(X: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the weights that measure how far a text lies towards a few, from ordinary text."""
    slope, threshold = tuning.DESCRIBED
    ordinary = background.mean(axis=0)
    direction = X.mean(axis=0) - ordinary
    direction /= np.linalg.norm(direction) + 1e-9
    return slope * np.r_[direction, -ordinary @ direction - threshold]


def probabilities(logits: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return the probabilities of classes that exclude each other, or that do not."""
    return softmax(logits, axis=1) if exclusive else expit(logits)


def log_likelihood(logits: np.ndarray, answers: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return each answer's part in the log-likelihood."""
    if exclusive:
        return answers * log_softmax(logits, axis=1)
    return log_expit(np.where(answers, logits, -logits))


def calibration(held_out: np.ndarray, answers: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return the factor and the offset that calibrate held-out logits, as in Platt's scaling."""
    sizes = np.where(answers, answers.sum(axis=0), (~answers).sum(axis=0))

    def loss(line: np.ndarray) -> float:
        return -np.sum(log_likelihood(line[0] * held_out + line[1], answers, exclusive) / sizes)

    return minimize(loss, [1, 0], bounds=[_FACTORS, _OFFSETS]).x


class Lesson(NamedTuple):
    """What checked labels teach: new logits are ``scale * old + linear(vectors, weights)``."""

    scale: float
    weights: np.ndarray
    held_out: np.ndarray  # The checked documents' new logits, each from the other folds.


def _most_probable(
    features: np.ndarray, logits: np.ndarray, answers: np.ndarray, exclusive: bool, deviation: float
) -> tuple[float, np.ndarray]:
    """Return the scale and the weights of a logistic regression with standard normal priors."""

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat[1:].reshape(features.shape[1], -1)
        new = (1 + deviation * flat[0]) * logits + features @ weights
        surplus = probabilities(new, exclusive) - answers
        gradient = np.r_[deviation * np.sum(surplus * logits), (features.T @ surplus).ravel()]
        return flat @ flat / 2 - log_likelihood(new, answers, exclusive).sum(), flat + gradient

    start = np.zeros(1 + features.shape[1] * answers.shape[1])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    return 1 + deviation * found[0], found[1:].reshape(features.shape[1], -1)


def learn(scores: Scores, logits: np.ndarray, checked: Checked, exclusive: bool) -> Lesson:
    """Return the mean of the folds' corrections to the logits of all the documents.

    No document's probabilities rest on its own label, so intervals stay valid (cross-prediction).
    """
    of_scale, of_intercept, of_vector = tuning.LESSON  # The priors' deviations.
    assert scores.vectors is not None
    X = scores.vectors[scores.columns["vector"][checked.rows]].astype(float)
    logits = logits[checked.rows]
    answers = checked.answers(logits.shape[1])
    centre = X.mean(axis=0)
    # The weights lie in the span of the checked vectors, which has fewer dimensions.
    basis = of_vector * np.linalg.svd(X - centre, full_matrices=False)[2].T
    features = np.column_stack([(X - centre) @ basis, np.full(len(X), of_intercept)])
    # Folds go by the text, so that the order of rows does not matter.
    fold = np.argsort(np.argsort(scores.keys[checked.rows], kind="stable")) % _FOLDS
    held_out = np.zeros_like(logits)
    fits = []
    for test in fold == np.arange(_FOLDS)[:, None]:
        fit = _most_probable(features[~test], logits[~test], answers[~test], exclusive, of_scale)
        held_out[test] = fit[0] * logits[test] + features[test] @ fit[1]
        fits.append(fit)
    scale, mean = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
    weights = basis @ mean[:-1]
    return Lesson(scale, np.vstack([weights, of_intercept * mean[-1] - centre @ weights]), held_out)
