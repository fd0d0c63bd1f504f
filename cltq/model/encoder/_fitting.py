"""From labelled texts, descriptions of the classes, or both, to a fitted encoder scorer."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np

from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._detectors import PENALTY, calibration, from_prototypes, linear
from cltq.model.encoder._examples import Examples
from cltq.model.encoder._scorer import PROBE, EncoderScorer, adjustment_for, is_tidy
from cltq.quantifiers.classifiers import logistic, stratified_folds
from cltq.sentences import DocumentEncoder
from cltq.support.checks import is_path

_FOLDS, _SKETCH_DIMENSIONS = 5, 48
# Model-written sentences on many subjects. They stand for text that is in none of the classes.
_BACKGROUND = Path(__file__).parents[2] / "presets/background.txt"


def _sketch(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the map to a few dimensions that tell the subject, and nothing of the class.

    The training documents have mean 0 and mean square 1 there.
    """
    means = np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])
    classes = np.linalg.qr((means[1:] - means[0]).T)[0]
    sketch = rng.normal(size=(X.shape[1], _SKETCH_DIMENSIONS))
    sketch -= classes @ (classes.T @ sketch)
    sketch /= np.sqrt((((X - means[y]) @ sketch) ** 2).sum() / (len(y) - len(means))) + 1e-3
    return np.vstack([sketch, -means.mean(axis=0) @ sketch])


def _lines(name: object, descriptions: list[str]) -> list[str]:
    """Return each description, alone and after the class's name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)).lower()
    return [*descriptions, *(f"{words}: {line}" for line in descriptions)]


class _Vectors:
    """The examples, each class's descriptions and the background, encoded."""

    def __init__(self, encoder: DocumentEncoder, examples: Examples):
        self.background = encoder(_BACKGROUND.read_text("utf-8").splitlines()).astype(float)

        def vectors(texts: list[str]) -> np.ndarray:
            return encoder(texts).astype(float) if texts else self.background[:0]

        named = examples.classes[: len(examples.classes) - examples.other]  # All but "other".
        self.described = [vectors(lines) for lines in map(_lines, named, examples.descriptions)]
        self.X = vectors(examples.texts)
        self.answers = examples.answers

    def detectors(self, rows: np.ndarray, by_examples: np.ndarray) -> np.ndarray:
        """Return a column of weights for each class, from some rows. That of "other" stays 0."""
        X, weights = self.X[rows], np.zeros((self.X.shape[1] + 1, self.answers.shape[1]))
        for k, lines in enumerate(self.described):
            texts = np.vstack([X, lines])
            own = np.r_[self.answers[rows, k], [True] * len(lines)] > 0
            if by_examples[k] and own.any():
                y = np.r_[own, np.zeros(len(self.background), bool)]
                weights[:, k] = 2 * logistic(np.vstack([texts, self.background]), y, PENALTY)[:, 1]
            elif own.any():
                weights[:, k] = from_prototypes(texts[own], self.background)
        return weights

    def multinomial(self, rows: np.ndarray, C: float) -> np.ndarray:
        """Return the weights of one classifier for all classes. A description is an example."""
        of_lines = np.repeat(range(len(self.described)), list(map(len, self.described)))
        y = np.r_[self.answers[rows].argmax(axis=1), of_lines]
        return logistic(np.vstack([self.X[rows], *self.described]), y, C)


def fit_encoder(
    name: str | os.PathLike[str], examples: Examples, seed: int | None
) -> EncoderScorer:
    """Encode the texts, and learn the classes and how they score on documents not trained on."""
    if not is_path(name):
        raise ValueError(f"encoder must be a model's name or a folder, not {name!r:.60}.")
    encoder = DocumentEncoder.pinned(name)
    answers = examples.answers
    exclusive = not examples.several
    data = _Vectors(encoder, examples)
    sizes = answers.sum(axis=0)
    every = np.arange(len(answers))
    n_named = len(data.described)
    other = n_named if examples.other else None
    tidy = is_tidy(sizes, examples.several, examples.other)
    by_examples = (sizes >= tuning.FEWEST_EXAMPLES) & (np.arange(len(sizes)) < n_named)
    weights = detectors = data.detectors(every, by_examples)
    fit, n_folds = partial(data.detectors, by_examples=by_examples), _FOLDS
    if exclusive and by_examples.all():
        fit = partial(data.multinomial, C=1 if tidy else PENALTY)
        weights, n_folds = fit(every), min(_FOLDS, sizes.min())
    # Each text is dealt to a fold with the others of its rarest class.
    y = np.where(answers.any(axis=1), (answers / sizes.clip(1)).argmax(axis=1), len(sizes))
    held_out = linear(data.X, weights)
    for train, test in stratified_folds(y, n_folds, seed) if by_examples.any() else ():
        held_out[test] = linear(data.X[test], fit(train))
    if by_examples.any() and not tidy:
        line = calibration(held_out[:, by_examples], answers[:, by_examples], exclusive)
        factor, offset = np.where(by_examples, line[:, None], [[1], [0]])
        weights, held_out = weights * factor, held_out * factor + offset
        weights[-1] += offset
    seen = data.X if tidy else np.vstack([data.X, data.background])
    sketch = _sketch(seen, y if tidy else np.zeros(len(seen), int), np.random.default_rng(seed))
    classes, languages = examples.classes, encoder.languages()
    doubts = _diagnostics.about_classes(classes[:n_named], held_out, answers, exclusive)
    return EncoderScorer(
        classes,
        encoder,
        languages,
        probe=encoder([PROBE])[0],
        weights=weights,
        sketch=sketch,
        adjustment=adjustment_for(held_out, answers, exclusive, other),
        warnings=doubts + _diagnostics.about_examples(examples.texts, languages),
        detectors=detectors[:, :n_named],
        descriptions=dict(zip(map(str, classes), examples.descriptions, strict=True)),
    )
