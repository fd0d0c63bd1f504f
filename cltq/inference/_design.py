"""Which documents to check, and each one's chance of being among them."""

import numpy as np
import pandas as pd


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


def inclusion(chances: np.ndarray) -> np.ndarray:
    """Return each document's chance of being in a sample, from its chance in a single draw."""
    certain = np.zeros(len(chances), bool)
    while True:
        # Draws that a certain document cannot use go to the others.
        scaled = chances * (~certain).sum() / max(1 - chances[certain].sum(), 1e-9)
        if not (scaled[~certain] >= 1).any():
            return np.where(certain, 1, scaled)
        certain |= scaled >= 1
