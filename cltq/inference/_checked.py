"""Checked labels: which documents to draw, where their labels fall, and the estimator on them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE = 0.85
_SLOPE_LABELS = 5
_STEEPEST_SLOPE = 2
# A class with few examples cannot show how much the model helps: so many say that it does not.
_PRIOR_LABELS = 3
_MOST_MISSING = 0.2  # With more of its documents missing, a sample is another collection's.


@dataclass(frozen=True)
class Checked:
    """True labels for a random sample of a collection's rows.

    Attributes
    ----------
    rows, y : ndarray of int
        Each document's position in the collection, and its class's among the classes. Where
        documents may have several labels, `y` has a column of 0 and 1 for each class.
    chances : ndarray
        Each one's chance of being in the sample, up to a common factor.
    skipped, unplaced : float
        The part of the collection that the labels do not stand for, and may be of any class; and
        the part of the labels that may be on another copy of their text, in another group.
    notes : list of str
        What was left out of the sample.
    """

    rows: np.ndarray
    y: np.ndarray
    chances: np.ndarray
    skipped: float = 0.0
    notes: list[str] = field(default_factory=list)
    unplaced: float = 0.0

    def answers(self, n_classes: int) -> np.ndarray:
        """Return whether each document is in each class, as 0 and 1."""
        return _answers(self.y, n_classes)


def _answers(y: np.ndarray, n_classes: int) -> np.ndarray:
    return np.eye(n_classes)[y] if np.ndim(y) == 1 else np.asarray(y, float)


def rectify(
    predicted: np.ndarray,
    y: np.ndarray,
    collection: np.ndarray,
    weights: np.ndarray | None = None,
    collection_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prediction-powered inference: count the labels, and correct for an unlucky draw.

    `predicted` and `collection` are the class probabilities of the checked documents and of all;
    poor ones cost width, not coverage. `y` is as in `Checked`. A checked document's weight is its
    survey weight over its chance of being drawn. Returns each class's share, the number of counted
    random labels that would be as precise, and the slope.

    This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), with a slope for each class. The reference
    page on inference has its equations, under "The total".

    Examples
    --------
    >>> hard = np.eye(2)
    >>> rectify(hard[[0, 1] * 50], np.array([0, 1] * 50), hard[[0, 1, 1, 1]])[0].round(2)
    array([0.25, 0.75])
    """
    n = len(y)
    truth = _answers(y, collection.shape[1])
    w = np.ones(n) if weights is None else weights / weights.mean()
    design_effect = np.mean(w**2)  # Kish's: unequal weights multiply a mean's variance by this.
    label_mean = w @ truth / n
    sample_mean = w @ predicted / n
    collection_mean = np.average(collection, 0, collection_weights)
    dy = truth - label_mean
    df = predicted - sample_mean

    # The slope of the labels on the predictions, by least squares. The prior adds a few imagined
    # documents, which vary as the collection does and lie on the fair slope.
    collection_variance = np.average((collection - collection_mean) ** 2, 0, collection_weights)
    prior_squares = design_effect * (_SLOPE_LABELS * collection_variance + 1e-12)
    products = w**2 @ (df * dy) + _FAIR_SLOPE * prior_squares
    squares = w**2 @ df**2 + prior_squares
    slope = (products / squares).clip(0, _STEEPEST_SLOPE)

    # The estimator: the labels' mean, moved by how far the sample's predictions are from all.
    share = (label_mean + slope * (collection_mean - sample_mean)).clip(0, 1)
    if np.ndim(y) == 1:  # Each document has one class, so the shares must sum to 1.
        share += 1e-12
        share /= share.sum()

    # Its variance, over that of counting n random labels. If the model is of no help, this ratio
    # is the design effect, towards which it is drawn where a class or its absence is rare.
    ratio = w**2 @ (dy - slope * df) ** 2 / np.maximum(w @ dy**2, 0.5)
    positives = truth.sum(axis=0)
    examples = np.minimum(positives, n - positives)
    # Uneven weights leave the variance itself to a few documents, so the prior counts for more.
    prior_labels = _PRIOR_LABELS * np.mean(w**4) / design_effect**2
    ratio = (examples * ratio + prior_labels * design_effect) / (examples + prior_labels)
    return share, n / ratio, slope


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
