"""Linear classifiers on vectors, and what their held-out logits say of them.

Weights have the shape (dimensions + 1, classes), with the intercepts as their last row.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, ndtr, ndtri, softmax
from sklearn.metrics import roc_auc_score

from cltq.inference import Counted
from cltq.model.encoder import tuning

_FACTORS = (1, 10)  # The penalty shrinks the logits, so calibration only stretches them.
_COMMON_OFFSETS = (0, 2)  # It also lowers the logits of a class that is small beside the rest.
_OFFSET_PRECISION = 10  # Of the normal prior on each class's own offset.
_BORROWED_EXAMPLES = 2  # A measured skill leans on the usual one, as on so many examples.
_LEAST_SKILL = 0.1
_SKETCH_DIMENSIONS = 48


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
) -> Counted:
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
    return Counted(sizes, skill.clip(_LEAST_SKILL), tuning.PRIOR, exclusive, other, sketched)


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
