"""Each cell's shares and their errors, from the scores alone and then with checked labels."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from cltq.inference._adjustment import Mix, worth
from cltq.inference._errors import Errors
from cltq.inference._intervals import deviations
from cltq.inference._topics import distance
from cltq.inference._whole import SHARED_BY_LANGUAGES, Whole

_BORROWED_DOCUMENTS = 20  # A cell's variance leans on its language's, as on so many more documents.
_LEAST_NOISE = 0.1  # The part of that variance which is taken to be the scorer's, at least.
_BORROWED_LABELS, _LEAST_DOUBT = 5, 0.02
# Ways to divide the cells, from coarse to fine. Each says whether it divides them in time.
Partitions = Sequence[tuple[np.ndarray, bool]]


def averaging(codes: np.ndarray, weights: np.ndarray, n: int) -> sparse.csr_array:
    """Return the matrix that takes a weighted mean over each code. An empty one gets zeros."""
    parts = weights / np.bincount(codes, weights, n).clip(1e-300)[codes]
    return sparse.csr_array((parts, (codes, np.arange(len(codes)))), (n, len(codes)))


def _subjects(mix: Mix, means: sparse.csr_array, sizes: np.ndarray, by: Partitions) -> np.ndarray:
    """Return each cell's mean sketch, without the part that is chance.

    A small cell's own says little, so it takes that of its language, its groups and its period,
    and then of itself, each as far as it differs beyond chance from what came before.
    """
    left = (means.astype("f4") @ mix.topics).astype(float)
    chance, found = means.power(2).sum(axis=1), np.zeros_like(left)
    for codes in [np.zeros(len(sizes), int), *(codes for codes, _ in by)]:
        over = averaging(codes, sizes, codes.max() + 1)
        offset = over @ left
        real = distance(offset, over.power(2) @ chance) / (distance(offset, 0) + 1e-12)
        found += (offset * real[:, None])[codes]
        left -= offset[codes]
    return found


def from_scores(
    whole: Whole, cell: np.ndarray, by: Partitions
) -> tuple[np.ndarray, np.ndarray, list[Errors]]:
    """Return the cells' unclipped shares, the variance that luck adds, and each class's errors."""
    n, classes = cell.max() + 1, range(len(whole.interval[0]))
    sizes = np.array([np.bincount(cell[m.rows], whole.counts[m.rows], n) for m in whole.mixes])
    read = sizes.sum(axis=0)
    shares = np.outer(read == 0, whole.unchecked[0])
    spread = np.zeros_like(shares)
    common: list[list[np.ndarray]] = [[] for _ in classes]
    biases: list[list[sparse.csr_array]] = [[] for _ in classes]
    level = np.zeros_like(shares)
    for mix, size in zip(whole.mixes, sizes, strict=True):
        part = (size / read.clip(1e-300))[:, None]
        means = averaging(cell[mix.rows], whole.counts[mix.rows], n)
        mean, inverse = means @ mix.values, means.power(2).sum(axis=1)[:, None]
        own = means @ mix.values**2 - mean**2
        borrowed = _BORROWED_DOCUMENTS * inverse
        variance = (own + borrowed * mix.values.var(axis=0)) / (1 - inverse + borrowed)
        shares += part * mean
        spread += part**2 * variance * inverse
        level += part * mix.level_deviation * np.sqrt(SHARED_BY_LANGUAGES)
        subjects = sparse.csr_array(part * _subjects(mix, means, size, by))
        away = part * (mean - mix.pivot) * mix.slope_deviation
        for k in classes:
            alone = part * mix.level_deviation[k] * np.sqrt(1 - SHARED_BY_LANGUAGES)
            # With more than two classes, a shift between two others can leak into a third.
            leak = np.where(np.array(classes) == k, 1, 0.5 * (len(classes) > 2))
            common[k] += [alone, away * leak]
            biases[k].append(subjects * mix.topic_deviation[k])
            for codes, in_time in by:
                deviation = (mix.period_deviation if in_time else mix.group_deviation)[k]
                if deviation:
                    biases[k].append(sparse.csr_array((part[:, 0] * deviation, (range(n), codes))))
    # The interval is to reach the case that the unreadable documents are all of one class.
    blank = (1 - read / np.bincount(cell, whole.counts, n).clip(1e-300))[:, None]
    blank = blank * np.maximum(shares, 1 - shares).clip(0, 1) / deviations(whole.confidence)
    inverse = averaging(cell, whole.weights, n).power(2).sum(axis=1)[:, None]
    luck = shares.clip(0, 1) * (1 - shares.clip(0, 1)) * inverse
    # Scores vary with the class and with the scorer's noise. Only the second is an error here.
    noise = np.maximum(spread - luck, _LEAST_NOISE * spread) + (read == 0)[:, None]
    errors = [
        Errors(
            sparse.csr_array(np.column_stack([*common[k], level[:, k], blank[:, k]])),
            sparse.hstack(biases[k], "csr"),
            noise[:, k],
        )
        for k in classes
    ]
    return shares, luck, errors


def with_labels(
    whole: Whole, cell: np.ndarray, shares: np.ndarray, errors: list[Errors]
) -> tuple[np.ndarray, list[Errors]]:
    """Return the shares and errors after the checked labels."""
    assert whole.checked is not None
    n, rows, f = len(shares), whole.checked.rows, whole.probabilities
    over_all, over_labels = (
        averaging(cell, whole.counts, n),
        averaging(cell[rows], whole.label_weights, n),
    )
    inverse = over_labels.power(2).sum(axis=1)[:, None]
    seen = np.flatnonzero(inverse)
    residuals = np.eye(f.shape[1])[whole.checked.y] - whole.slope * f[rows]
    direct = whole.slope * (over_all @ f) + over_labels @ residuals

    # A label's variance is the overall one, scaled by the doubt in its cell, or more if it shows.
    total = whole.interval[0].clip(2 / (len(rows) + 4), 1 - 2 / (len(rows) + 4))
    doubt = over_all @ (f * (1 - f)) + _LEAST_DOUBT
    usual = total * (1 - total) / whole.size * worth(whole.label_weights)
    usual = usual * doubt / np.average(doubt, 0, np.bincount(cell, whole.counts, n))
    shown = over_labels @ (residuals - np.average(residuals, 0, whole.label_weights)) ** 2
    borrowed = _BORROWED_LABELS * inverse
    variance = np.maximum(usual, (shown + borrowed * usual) / (1 + borrowed)) * inverse
    variance *= (1 - np.bincount(cell[rows], minlength=n) / np.bincount(cell))[:, None]

    updates = [
        prior.updated(seen, (direct - shares)[seen, k], variance[seen, k])
        for k, prior in enumerate(errors)
    ]
    return shares + np.transpose([u[0] for u in updates]), [u[1] for u in updates]
