"""Makes the scorer of classes that exclude each other, from examples, descriptions or both."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._classes import ClassScorer
from cltq.model.encoder._detectors import adjustment_for, calibration, fit_sketch, linear
from cltq.model.encoder._examples import Examples, in_words
from cltq.model.scorer import near_chance
from cltq.quantifiers.classifiers import logistic, stratified_folds
from cltq.sentences import DocumentEncoder

_FOLDS = 5


def _lines(name: object, descriptions: list[str]) -> list[str]:
    """Return each description, alone and after the class's name."""
    return [*descriptions, *(f"{in_words(name)}: {line}" for line in descriptions)]


def _from_prototypes(X: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the weights that measure how far a text lies towards a few, from ordinary text."""
    slope, threshold = tuning.DESCRIBED
    ordinary = background.mean(axis=0)
    direction = X.mean(axis=0) - ordinary
    direction /= np.linalg.norm(direction) + 1e-9
    return slope * np.r_[direction, -ordinary @ direction - threshold]


class _Training:
    """The examples, each class's descriptions and the background, as vectors to learn from."""

    def __init__(self, encoder: DocumentEncoder, examples: Examples, background: np.ndarray):
        self.background = background

        def vectors(texts: list[str]) -> np.ndarray:
            return encoder(texts).astype(float) if texts else self.background[:0]

        self.X = vectors(examples.texts)
        self.answers = examples.answers == 1
        self.sizes = self.answers.sum(axis=0)
        lines = map(_lines, examples.named, examples.descriptions)
        self.described = [vectors(own) for own in lines]
        # The classes that are learnt from their examples. "Other" is what the rest leave.
        self.learnt = self.sizes >= tuning.FEWEST_EXAMPLES
        self.learnt[len(examples.named) :] = False

    def detectors(self, rows: np.ndarray) -> np.ndarray:
        """Return a column of weights for each class, from some rows. That of "other" stays 0."""
        weights = np.zeros((self.X.shape[1] + 1, len(self.sizes)))
        for k, lines in enumerate(self.described):
            X = np.vstack([self.X[rows], lines, self.background])
            sizes = len(lines), len(self.background)
            is_own = np.r_[self.answers[rows, k], np.repeat([True, False], sizes)]
            if not is_own.any():
                continue
            if self.learnt[k]:
                rest, own = logistic(X, is_own, tuning.DETECTOR_C).T
                weights[:, k] = own - rest
            else:
                weights[:, k] = _from_prototypes(X[is_own], self.background)
        return weights

    def multinomial(self, rows: np.ndarray) -> np.ndarray:
        """Return the weights of one classifier for all classes. A description is an example."""
        X = np.vstack([self.X[rows], *self.described])
        of_lines = [np.full(len(lines), k) for k, lines in enumerate(self.described)]
        y = np.concatenate([self.answers[rows].argmax(axis=1), *of_lines])
        return logistic(X, y, tuning.MULTINOMIAL_C)

    def held_out(self, fit: Callable[[np.ndarray], np.ndarray], seed: int | None) -> np.ndarray:
        """Return each example's logits by weights that were fitted without it."""
        logits = np.empty(self.answers.shape)
        for train, test in stratified_folds(self.answers.argmax(axis=1), _FOLDS, seed):
            logits[test] = linear(self.X[test], fit(train))
        return logits


def fit_classes(
    examples: Examples, background: np.ndarray, seed: int | None, fields: dict[str, Any]
) -> ClassScorer:
    """Return the scorer, which has these `fields`."""
    training = _Training(fields["encoder"], examples, background)
    answers = training.answers
    learnt = training.learnt

    every_row = np.arange(len(answers))
    detectors = training.detectors(every_row)
    if learnt.all():
        weights = training.multinomial(every_row)
        held_out = training.held_out(training.multinomial, seed)
    else:
        weights = detectors.copy()
        held_out = training.held_out(training.detectors, seed)

    if learnt.any():
        factor, offsets = calibration(held_out[:, learnt], answers[:, learnt])
        held_out[:, learnt] = factor * held_out[:, learnt] + offsets
        weights[:, learnt] *= factor
        weights[-1, learnt] += offsets

    n_named = len(examples.named)
    adjustment = adjustment_for(held_out, answers, n_named if examples.other else None)
    if adjustment.sketched:
        fields = fields | {"sketch": fit_sketch(training.X, answers, seed)}

    sizes = training.sizes[:n_named]
    warnings = _diagnostics.about_sizes(examples.named, sizes)
    if sizes.all() and not warnings:
        warnings = near_chance(held_out, answers.argmax(axis=1), n_named)
    return ClassScorer(
        **fields,
        weights=weights,
        adjustment=adjustment,
        warnings=warnings,
        detectors=detectors[:, :n_named],
    )
