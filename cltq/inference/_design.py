"""Which documents to check, and each one's chance of being among them."""

import numpy as np
import pandas as pd

# Added to each document's doubt, so that a sure but wrong model cannot hide its errors.
_LEAST_DOUBT = 0.08


def ranks(groups: np.ndarray, priorities: np.ndarray) -> np.ndarray:
    """Return each row's place in its group, from 0 for the lowest priority."""
    return pd.Series(priorities).groupby(groups).rank("first").to_numpy() - 1


def allocate(n: int, groups: np.ndarray, priorities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take each group's lowest priority in turn, until there are `n` rows (priority sampling).

    Also returns each group's threshold: the lowest priority that was not taken.
    """
    order = np.lexsort([priorities, ranks(groups, priorities), np.isinf(priorities)])
    thresholds = np.full(groups.max() + 1, np.inf)
    np.minimum.at(thresholds, groups[order[n:]], priorities[order[n:]])
    return order[:n], thresholds


def choose(
    n: int,
    groups: np.ndarray,
    probabilities: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    random_state: int | None = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `n` rows to check, and each one's chance in a single draw.

    Each group gets an equal part, and the first rows are such a sample too, for any number of
    them. `probabilities` favours the documents in doubt, which does not narrow the interval.

    Examples
    --------
    >>> rows, chances = choose(40, np.repeat([0, 1], [900, 100]))
    >>> round(float((rows >= 900).mean()), 1), sorted(set(chances.round(5).tolist()))
    (0.5, [0.00056, 0.005])
    """
    groups = np.asarray(groups)
    sizes = np.ones(len(groups)) if weights is None else np.asarray(weights, float)
    if probabilities is not None:
        surest = np.asarray(probabilities).max(axis=1)
        sizes = sizes * (np.sqrt((surest * (1 - surest)).clip(0)) + _LEAST_DOUBT)
    numbers = np.random.default_rng(random_state).random(len(groups))
    totals = np.bincount(groups, sizes)
    with np.errstate(divide="ignore"):
        rows = allocate(min(n, int(np.count_nonzero(sizes))), groups, numbers / sizes)[0]
    return rows, sizes[rows] / totals[groups[rows]] / np.count_nonzero(totals)


def inclusion(chances: np.ndarray) -> np.ndarray:
    """Return each document's chance of being in a sample, from its chance in a single draw."""
    certain = np.zeros(len(chances), bool)
    while True:
        # Draws that a certain document cannot use go to the others.
        scaled = chances * (~certain).sum() / max(1 - chances[certain].sum(), 1e-9)
        if not (scaled[~certain] >= 1).any():
            return np.where(certain, 1, scaled)
        certain |= scaled >= 1
