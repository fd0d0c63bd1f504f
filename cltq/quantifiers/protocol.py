"""The artificial-prevalence protocol: many samples of one test set, at shares that we choose."""

from typing import Any, NamedTuple

import numpy as np

from cltq.support.checks import check_count, check_labels, check_shares, encode_labels

_LEVELS = np.linspace(0, 1, 21).clip(0.01, 0.99)
_VALIDATION_REPEATS = 10


class Samples(NamedTuple):
    """Samples as rows of `indices` into the test set, and the true `shares` in each."""

    indices: np.ndarray
    shares: np.ndarray


def draw_samples(
    labels: Any,
    prevalences: Any = None,
    repeats: int = 100,
    size: int = 200,
    random_state: int | None = 0,
) -> Samples:
    """Draw `repeats` samples of `size` documents at each prevalence.

    `labels` are the test set's, and `prevalences` has a row of class shares for each level. For two
    classes the default is the papers' 21 levels: 1%, 5%, 10%, …, 95%, 99%. For more, it is 21 mixes
    drawn uniformly. A document repeats within a sample only where its class has too few.

    Examples
    --------
    >>> samples = draw_samples([0, 1] * 1000)
    >>> samples.indices.shape, samples.shares[0].tolist()
    ((2100, 200), [0.99, 0.01])
    """
    classes, y = encode_labels(labels, len(labels))
    check_count(repeats, "repeats")
    check_count(size, "size")
    rng = np.random.default_rng(random_state)
    if prevalences is None and len(classes) == 2:
        prevalences = np.column_stack([1 - _LEVELS, _LEVELS])
    elif prevalences is None:
        prevalences = rng.dirichlet(np.ones(len(classes)), len(_LEVELS))
    levels = np.atleast_2d(check_shares(prevalences, "prevalences"))
    if levels.shape[1] != len(classes):
        raise ValueError(f"prevalences has {levels.shape[1]} columns for {len(classes)} classes.")
    # Rounding the running total keeps each sample at its size.
    counts = np.diff(np.round(levels.cumsum(axis=1) * size).astype(int), axis=1, prepend=0)
    counts = counts.repeat(repeats, axis=0)
    rows = [np.flatnonzero(y == k) for k in range(len(classes))]
    indices = [
        np.concatenate([rng.choice(r, n, n > len(r)) for r, n in zip(rows, sizes, strict=True)])
        for sizes in counts
    ]
    return Samples(rng.permuted(indices, axis=1), counts / size)


def validation_samples(labels: Any, n: int, classes: np.ndarray) -> Samples:
    """Draw the samples that ``score`` uses from `n` documents, with a share for all `classes`."""
    labels = check_labels(labels, n)
    present = np.unique(labels).tolist()
    if unknown := set(present) - set(classes.tolist()):
        raise ValueError(f"The label {min(unknown)!r} is none of the classes, {classes.tolist()}.")
    indices, drawn = draw_samples(labels, repeats=_VALIDATION_REPEATS)
    shares = np.zeros((len(indices), len(classes)))
    shares[:, [classes.tolist().index(label) for label in present]] = drawn
    return Samples(indices, shares)
