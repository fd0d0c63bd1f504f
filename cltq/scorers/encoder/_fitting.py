"""From labelled texts to a fitted encoder scorer."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from cltq.inference import Shifted, against_the_rest
from cltq.quantifiers.classifiers import stratified_folds, trained
from cltq.scorers.encoder import _doubts, tuning
from cltq.scorers.encoder._scorer import PROBE, EncoderScorer
from cltq.sentences import DocumentEncoder
from cltq.support.checks import check_texts, encode_labels

FEWEST_EXAMPLES, _FOLDS, _SKETCH_DIMENSIONS = 3, 5, 48


def _logistic(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return dimensions × classes weights, and the intercepts as a last row."""
    model = trained(LogisticRegression(class_weight="balanced", max_iter=1000, tol=1e-6), X, y)
    weights = np.vstack([model.coef_.T, model.intercept_])
    return weights * [-0.5, 0.5] if weights.shape[1] == 1 else weights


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


def fit_encoder(
    name: str | os.PathLike[str], texts: Iterable[str], labels: Any, seed: int | None
) -> EncoderScorer:
    """Encode the texts, and learn the classes and how they score on documents not trained on."""
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"encoder must be a model's name or a folder, not {name!r:.60}.")
    texts = check_texts(texts)
    classes, y = encode_labels(labels, len(texts))
    # A copy in another fold would vouch for its original.
    distinct = {pair: row for row, pair in enumerate(zip(texts, y, strict=True))}
    rows = [row for row in distinct.values() if _doubts.has_content(texts[row])]
    texts, y = [texts[row] for row in rows], y[rows]
    sizes = np.bincount(y, minlength=len(classes))
    if sizes.min() < FEWEST_EXAMPLES:
        raise ValueError(
            f"Class {classes[sizes.argmin()].item()!r} has {sizes.min()} different examples with "
            f"any text; {FEWEST_EXAMPLES} are needed. Add examples, or merge it with another class."
        )
    encoder = DocumentEncoder.pinned(name)
    X, logits = encoder(texts).astype(float), np.empty((len(y), len(classes)))
    for train, held_out in stratified_folds(y, min(_FOLDS, sizes.min()), seed):
        weights = _logistic(X[train], y[train])
        logits[held_out] = X[held_out] @ weights[:-1] + weights[-1]
    languages = encoder.languages()
    return EncoderScorer(
        classes,
        encoder,
        languages,
        probe=encoder([PROBE])[0],
        weights=_logistic(X, y),
        sketch=_sketch(X, y, np.random.default_rng(seed)),
        shifted=Shifted(against_the_rest(logits), y, tuning.PRIOR),
        fit_warnings=list(_doubts.about_fit(texts, logits, y, classes, languages)),
    )
