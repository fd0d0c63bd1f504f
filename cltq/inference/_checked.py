"""Checked labels: which documents to draw, where their labels fall, and the estimator on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cltq.inference._intervals import averaging, summing

_MOST_MISSING = 0.2  # With more of its documents missing, a sample is another collection's.
# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE = 0.85
_SLOPE_LABELS = 5
_STEEPEST_SLOPE = 2
# A class with few examples cannot show how much the model helps: so many say that it does not.
_PRIOR_LABELS = 3


@dataclass(frozen=True)
class Checked:
    """The answers for a random sample of a collection's rows: yes, no or unknown for each class.

    Attributes
    ----------
    rows : ndarray of int
        Each document's position in the collection.
    y : ndarray
        A column for each class, with 1 for yes, 0 for no and NaN for unknown. Where every document
        has one known class, it may be that class's position instead.
    chances : ndarray
        Each document's chance of being in the sample, up to a common factor.
    """

    rows: np.ndarray
    y: np.ndarray
    chances: np.ndarray

    @classmethod
    def merged(cls, rows: np.ndarray, answers: np.ndarray, chances: np.ndarray) -> Self:
        """Return each document once. Where its answers for a class differ, that one is unknown."""
        of_document = pd.DataFrame(answers).groupby(rows)
        lowest = of_document.min()
        agreed = lowest.where(lowest == of_document.max())
        chances = pd.Series(chances).groupby(rows).max().to_numpy()
        return cls(agreed.index.to_numpy(), agreed.to_numpy(float), chances)

    def answers(self, n_classes: int) -> np.ndarray:
        """Return whether each document is in each class, as 1, 0 or NaN."""
        return _answers(self.y, n_classes)

    @property
    def unknown(self) -> np.ndarray:
        """The part of each document's answers that is unknown."""
        return np.isnan(self.y).reshape(len(self.rows), -1).mean(axis=1)

    def complete(self) -> Self:
        """Return the documents that have every answer. They may be no random sample."""
        kept = self.unknown == 0
        return type(self)(self.rows[kept], self.y[kept], self.chances[kept])


def _answers(y: np.ndarray, n_classes: int) -> np.ndarray:
    return np.eye(n_classes)[y] if np.ndim(y) == 1 else np.asarray(y, float)


def imputed(answers: np.ndarray, predicted: np.ndarray, exclusive: bool) -> np.ndarray:
    """Return the answers with a guess for each unknown one, by regression on the predictions."""
    if not np.isnan(answers).any():
        return answers
    guesses = np.empty_like(answers)
    for k, (y, f) in enumerate(zip(answers.T, predicted.T, strict=True)):
        known = ~np.isnan(y)
        # Two more points, at (0, 0) and (1, 1), leave a class without answers to its predictions.
        line = np.polyfit(np.r_[f[known], 0, 1], np.r_[y[known], 0, 1], deg=1)
        guesses[:, k] = np.where(known, y, np.polyval(line, f).clip(1e-6, 1))
    return guesses / guesses.sum(axis=1, keepdims=True).clip(1e-9) if exclusive else guesses


def rectify(
    predicted: np.ndarray,
    y: np.ndarray,
    collection: np.ndarray,
    weights: np.ndarray | None = None,
    collection_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prediction-powered inference: count the labels, and correct for an unlucky draw.

    `predicted` and `collection` are the class probabilities of the checked documents and of all;
    poor probabilities widen the interval, and do not lower its coverage. `y` is as in `Checked`,
    with none unknown. A checked document's weight is its survey weight over its chance of being
    drawn. Returns each class's share, the number of counted random labels that would be as precise,
    and the slope.

    This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023), with a slope for each class. The reference
    page on inference has its equations, under "With checked labels".

    Examples
    --------
    >>> hard = np.eye(2)
    >>> rectify(hard[[0, 1] * 50], np.array([0, 1] * 50), hard[[0, 1, 1, 1]])[0].round(2)
    array([0.25, 0.75])
    """
    mean = np.average(collection, 0, collection_weights)
    variance = np.average((collection - mean) ** 2, 0, collection_weights)
    truth = _answers(y, len(mean))
    weights = np.ones(len(y)) if weights is None else weights
    one_domain = np.zeros(len(y), int)
    share, size, slope = rectify_domains(
        predicted, truth, weights, one_domain, mean[None], variance
    )
    return summing_to_one(share)[0] if np.ndim(y) == 1 else share[0], size[0], slope[0]


def summing_to_one(shares: np.ndarray) -> np.ndarray:
    """Return rows of shares that sum to 1, as those of classes that exclude each other must."""
    shares = shares + 1e-12
    return shares / shares.sum(axis=1, keepdims=True)


def rectify_domains(
    predicted: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    domain: np.ndarray,
    domain_mean: np.ndarray,
    variance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Do `rectify`'s work for many parts of a collection at once, each from its own labels.

    The first four arguments have a row for each label. `domain_mean` has each domain's mean
    probabilities, and `variance` is that of a document's. The results have a row for each domain.
    """
    n_domains = len(domain_mean)
    n = np.bincount(domain, minlength=n_domains)[:, None]
    # These two matrices take each domain's weighted mean, and its sum, over the labels.
    mean_of = averaging(domain, weights, n_domains)
    sum_of = summing(domain, np.ones(len(domain)), n_domains)
    w = n[domain] * mean_of.sum(axis=0)[:, None]  # The weights, with a mean of 1 in each domain.
    # Kish's design effect: unequal weights multiply a mean's variance by this.
    design_effect = (sum_of @ w**2 / n.clip(1)).clip(1)
    label_mean = mean_of @ truth
    sample_mean = mean_of @ predicted
    dy = truth - label_mean[domain]
    df = predicted - sample_mean[domain]

    # The slope of the labels on the predictions, by least squares. The prior adds a few imagined
    # documents, which vary as the collection does and lie on the fair slope.
    prior_squares = design_effect * (_SLOPE_LABELS * variance + 1e-12)
    products = sum_of @ (w**2 * df * dy) + _FAIR_SLOPE * prior_squares
    squares = sum_of @ (w * df) ** 2 + prior_squares
    slope = (products / squares).clip(0, _STEEPEST_SLOPE)

    # The estimator: the labels' mean, moved by how far the sample's predictions are from all.
    share = (label_mean + slope * (domain_mean - sample_mean)).clip(0, 1)

    # Its variance, over that of counting n random labels. If the model is of no help, this ratio
    # is the design effect, towards which it is drawn where a class or its absence is rare.
    residuals = dy - slope[domain] * df
    label_squares = (sum_of @ (w * dy**2)).clip(0.5)  # Where all labels agree, this would be 0.
    ratio = sum_of @ (w * residuals) ** 2 / label_squares
    positives = sum_of @ truth
    examples = np.minimum(positives, n - positives)
    # Uneven weights leave the variance itself to a few documents, so the prior counts for more.
    prior_labels = _PRIOR_LABELS * (sum_of @ w**4 / n.clip(1)).clip(1) / design_effect**2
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
    """Return each document's chance of being in a sample, from its chance in a single draw.

    The sample had as many draws as there are `chances`.
    """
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


def about_missing(rows: np.ndarray, lasting: bool = False) -> list[str]:
    """Return a note on the labels that `locate` found no row for. Refuses too many such labels.

    A `lasting` sample outlives the export that it was drawn from, and needs only one row.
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
    note = f"{missing:,} of the checked documents are not in the collection, and were left out."
    return [note] if missing else []
