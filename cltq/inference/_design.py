"""The sample to check: which documents to draw, and where their labels fall when they return."""

import numpy as np
import pandas as pd

from cltq.inference._checked import Checked

_MOST_MISSING = 0.2  # With more of its documents missing, a sample is another collection's.


def ranks(groups: np.ndarray, priorities: np.ndarray) -> np.ndarray:
    """Return each row's place in its group, from 0 for the lowest priority."""
    return pd.Series(priorities).groupby(groups).rank("first").to_numpy() - 1


def allocate(n: int, groups: np.ndarray, priorities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Take each group's lowest priority in turn, until there are `n` rows (priority sampling).

    Also returns each group's threshold: the lowest priority that was not taken.
    """
    # Rows of infinite priority come last. The others are ordered by rank, and then by priority.
    order = np.lexsort([priorities, ranks(groups, priorities), np.isinf(priorities)])
    left_out = order[n:]
    thresholds = np.full(groups.max() + 1, np.inf)
    np.minimum.at(thresholds, groups[left_out], priorities[left_out])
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


def locate(keys: np.ndarray, wanted: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return the row of each wanted key, or −1. A place other than −1 is known already.

    Of a text's copies, one that is still free is taken at random.
    """
    candidates = np.flatnonzero(np.isin(keys, wanted))
    copies: dict[int, list[int]] = {}
    for row in np.random.default_rng(0).permutation(candidates).tolist():
        copies.setdefault(int(keys[row]), []).append(row)
    rows = places.copy()
    used = set(places.tolist())
    for i in np.flatnonzero(places < 0):
        own = copies.get(int(wanted[i]), [-1])
        free = (row for row in own if row not in used)
        rows[i] = next(free, own[0])
        used.add(rows[i])
    return rows


def sample_of(
    keys: np.ndarray,
    rows: np.ndarray,
    guessed: np.ndarray,
    y: np.ndarray,
    chances: np.ndarray,
    lasting: bool = False,
) -> Checked:
    """Return labels that `locate` has placed. Unless `lasting`, most must be in the collection.

    `guessed` marks the labels that were placed by their text alone, so perhaps on another copy.
    """
    n = len(rows)
    missing = np.sum(rows < 0)
    if missing == n or (not lasting and missing > max(_MOST_MISSING * n, 1)):
        raise ValueError(
            f"{missing:,} of the {n:,} checked documents are not in the collection, so "
            "they are a sample of other data, and say nothing of its shares. Draw a new sample "
            "from this collection and check that, or estimate without checked labels. If this is "
            "a part of the data that the sample was drawn from, delete the other rows from it."
        )
    _, answers = np.unique(y, axis=0, return_inverse=True)
    placed = pd.DataFrame({"row": rows, "key": keys[rows], "answer": answers.ravel()})[rows >= 0]
    kept = placed.drop_duplicates("row")
    notes = []
    if missing:
        notes.append(
            f"{missing:,} of the checked documents are not in the collection, and were left out."
        )
    if repeats := len(placed) - len(kept):
        notes.append(f"{repeats:,} checked rows repeat an earlier one, whose label is used.")
    # It matters which copy has a label only as far as the copies' labels differ.
    counts = kept[guessed[kept.index]].value_counts(["key", "answer"])
    unplaced = (counts.sum() - counts.groupby("key").max().sum()) / len(kept)
    return Checked(rows[kept.index], y[kept.index], chances[kept.index], 0, notes, unplaced)
