"""From labelled texts, descriptions of the classes, or both, to a fitted encoder scorer."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._detectors import adjustment_for, calibration, fit_sketch, linear
from cltq.model.encoder._examples import Examples
from cltq.model.encoder._scorer import PROBE, EncoderScorer
from cltq.quantifiers.classifiers import logistic, stratified_folds
from cltq.sentences import DocumentEncoder
from cltq.support.checks import is_path

_FOLDS = 5
# Model-written sentences on many subjects. They stand for text that is in none of the classes.
_BACKGROUND = Path(__file__).parents[2] / "presets/background.txt"


def _lines(name: object, descriptions: list[str]) -> list[str]:
    """Return each description, alone and after the class's name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).lower()
    return [*descriptions, *(f"{words}: {line}" for line in descriptions)]


def _from_prototypes(X: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return the weights that measure how far a text lies towards a few, from ordinary text."""
    slope, threshold = tuning.DESCRIBED
    ordinary = background.mean(axis=0)
    direction = X.mean(axis=0) - ordinary
    direction /= np.linalg.norm(direction) + 1e-9
    return slope * np.r_[direction, -ordinary @ direction - threshold]


class _Training:
    """The examples, each class's descriptions and the background, as vectors to learn from."""

    def __init__(self, encoder: DocumentEncoder, examples: Examples):
        self.background = encoder(_BACKGROUND.read_text("utf-8").splitlines()).astype(float)

        def vectors(texts: list[str]) -> np.ndarray:
            return encoder(texts).astype(float) if texts else self.background[:0]

        self.X = vectors(examples.texts)
        self.answers = examples.answers
        self.sizes = examples.answers.sum(axis=0)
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
        # Each text is dealt to a fold with the others of its rarest class, or of none.
        rarest = (self.answers / self.sizes.clip(1)).argmax(axis=1)
        strata = np.where(self.answers.any(axis=1), rarest, len(self.sizes))
        logits = np.empty(self.answers.shape)
        for train, test in stratified_folds(strata, _FOLDS, seed):
            logits[test] = linear(self.X[test], fit(train))
        return logits


def fit_encoder(
    name: str | os.PathLike[str], examples: Examples, seed: int | None
) -> EncoderScorer:
    """Encode the texts, and learn the classes and how they score on documents not trained on."""
    if not is_path(name):
        raise ValueError(f"encoder must be a model's name or a folder, not {name!r:.60}.")
    encoder = DocumentEncoder.pinned(name)
    training = _Training(encoder, examples)
    answers = examples.answers
    exclusive = not examples.several
    learnt = training.learnt

    every_row = np.arange(len(answers))
    detectors = training.detectors(every_row)
    if exclusive and learnt.all():
        weights = training.multinomial(every_row)
        held_out = training.held_out(training.multinomial, seed)
    else:
        weights = detectors.copy()
        held_out = training.held_out(training.detectors, seed)

    if learnt.any():
        factor, offsets = calibration(held_out[:, learnt], answers[:, learnt], exclusive)
        held_out[:, learnt] = factor * held_out[:, learnt] + offsets
        weights[:, learnt] *= factor
        weights[-1, learnt] += offsets

    n_named = len(examples.named)
    adjustment = adjustment_for(held_out, answers, exclusive, n_named if examples.other else None)
    if adjustment.sketched:
        sketch = fit_sketch(training.X, answers, seed)
    else:
        sketch = fit_sketch(training.background, np.zeros((len(training.background), 1)), seed)

    languages = encoder.languages()
    warnings = _diagnostics.about_classes(examples.named, held_out, answers, exclusive)
    warnings += _diagnostics.about_examples(examples.texts, languages)
    return EncoderScorer(
        examples.classes,
        encoder,
        languages,
        probe=encoder([PROBE])[0],
        weights=weights,
        sketch=sketch,
        adjustment=adjustment,
        warnings=warnings,
        detectors=detectors[:, :n_named],
        descriptions=dict(zip(map(str, examples.classes), examples.descriptions, strict=True)),
    )
