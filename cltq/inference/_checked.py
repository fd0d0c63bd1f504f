"""Checked labels, and the prediction-powered estimator that rests on them."""

from dataclasses import dataclass, field

import numpy as np

# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE = 0.85
_SLOPE_LABELS = 5
_STEEPEST_SLOPE = 2
# A class with few examples cannot show how much the model helps: so many say that it does not.
_PRIOR_LABELS = 3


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
