"""Which documents to check."""

import numpy as np

# Added to each document's doubt, so that a sure but wrong model cannot hide its errors.
_LEAST_DOUBT = 0.08
_GOLDEN = (np.sqrt(5) - 1) / 2


def choose(
    n: int,
    groups: np.ndarray,
    probabilities: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    random_state: int | None = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `n` rows to check, and each one's chance in a single draw.

    Each group gets an equal part, and within it the documents in most doubt are likeliest. The
    first rows of the result are such a sample too, for any number of them (priority sampling).

    Examples
    --------
    >>> rows, chances = choose(40, np.repeat([0, 1], [900, 100]))
    >>> round(float((rows >= 900).mean()), 1), sorted(set(chances.round(5).tolist()))
    (0.5, [0.00056, 0.005])
    """
    rng = np.random.default_rng(random_state)
    chances = np.ones(len(groups)) if weights is None else weights.astype(float)
    keys = [rng.random(len(groups))]
    if probabilities is not None:
        surest = probabilities.max(axis=1)
        chances = chances * (np.sqrt((surest * (1 - surest)).clip(0)) + _LEAST_DOUBT)
        keys += [surest, probabilities.argmax(axis=1)]
    totals = np.bincount(groups, chances)
    chances = chances / totals[groups].clip(1e-300) / np.count_nonzero(totals)
    # Each number is uniform, yet neighbours in group and score get ones that lie far apart. So any
    # start of the sample is spread evenly over both.
    uniform = np.empty(len(groups))
    uniform[np.lexsort([*keys, groups])] = (rng.random() + _GOLDEN * np.arange(len(groups))) % 1
    possible = np.flatnonzero(chances)
    rows = possible[np.argsort(uniform[possible] / chances[possible])[:n]]
    return rows, chances[rows]


def inclusion(chances: np.ndarray) -> np.ndarray:
    """Return each document's chance of being in a sample, from its chance in a single draw."""
    certain = np.zeros(len(chances), bool)
    while not certain.all():
        # Draws that a certain document cannot use go to the others.
        scaled = chances * (~certain).sum() / max(1 - chances[certain].sum(), 1e-9)
        if not (scaled[~certain] >= 1).any():
            return np.where(certain, 1, scaled)
        certain |= scaled >= 1
    return np.ones(len(chances))
