"""Shares that rest on checked labels."""

from dataclasses import dataclass, field

import numpy as np

# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE, _STEEPEST_SLOPE, _SLOPE_LABELS = 0.85, 2, 5
# A class with few examples cannot show how much the model helps: so many say that it does not.
_DOUBTING_LABELS = 3
_MOST_STRAYS = 0.2  # With more of its documents missing, a sample is another collection's.


@dataclass(frozen=True)
class Checked:
    """True labels for a random sample of a collection's rows.

    Attributes
    ----------
    rows, y : ndarray of int
        Each document's position in the collection, and its class's among the classes.
    chances : ndarray
        Each one's chance of being in the sample, up to a common factor.
    skipped : float
        The part of the sample that was passed over, and may be of any class.
    notes : list of str
        What was left out of the sample.
    """

    rows: np.ndarray
    y: np.ndarray
    chances: np.ndarray
    skipped: float = 0.0
    notes: list[str] = field(default_factory=list)


def locate(
    keys: np.ndarray,
    sample: np.ndarray,
    y: np.ndarray,
    chances: np.ndarray,
    places: np.ndarray | None = None,
    skipped: float = 0.0,
) -> Checked:
    """Find a sample's documents in a collection by their keys, or at their `places` if not −1."""
    free: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.isin(keys, sample)).tolist():
        free.setdefault(int(keys[row]), []).append(row)
    strays = sum(key not in free for key in sample.tolist())
    if strays > max(_MOST_STRAYS * len(sample), 1) or strays == len(sample):
        raise ValueError(
            f"{strays:,} of the {len(sample):,} checked documents are not in the collection, so "
            "they are a sample of other data, and say nothing of its shares. Draw a new sample "
            "from this collection and check that, or estimate without checked labels. If this is "
            "a part of the data that the sample was drawn from, delete the other rows from it."
        )
    found: dict[int, int] = {}
    conflicts = 0
    places = np.full(len(sample), -1) if places is None else places
    for i, (key, place) in enumerate(zip(sample.tolist(), places.tolist(), strict=True)):
        if key in free:
            # A text that the collection holds twice may be checked twice.
            unused = (row for row in free[key] if row not in found)
            row = place if place >= 0 else next(unused, free[key][0])
            conflicts += y[found.setdefault(row, i)] != y[i]
    notes = []
    if strays:
        notes.append(
            f"{strays:,} of the checked documents are not in the collection, and were left out."
        )
    if repeats := len(sample) - strays - len(found):
        first = f" In {conflicts:,} the labels differ, and the first is used." if conflicts else ""
        notes.append(f"{repeats:,} checked rows repeat an earlier one, and count once.{first}")
    kept = list(found.values())
    return Checked(np.array(list(found)), y[kept], chances[kept], skipped, notes)


def rectify(
    predicted: np.ndarray,
    y: np.ndarray,
    collection: np.ndarray,
    weights: np.ndarray | None = None,
    collection_weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prediction-powered inference: count the labels, and correct for an unlucky draw.

    Poor probabilities cost width, not coverage.

    Parameters
    ----------
    predicted, collection : ndarray of shape (n, n_classes)
        The probabilities of the checked documents, and of all.
    y : ndarray of int
    weights, collection_weights : ndarray, optional
        A checked document's is its survey weight over its chance of being drawn.

    Returns
    -------
    share, size, slope : ndarray of shape (n_classes,)
        `size` is how many labels, drawn at random and counted, would be as precise.

    Examples
    --------
    >>> hard = np.eye(2)
    >>> rectify(hard[[0, 1] * 50], np.array([0, 1] * 50), hard[[0, 1, 1, 1]])[0].round(2)
    array([0.25, 0.75])
    """
    n, truth = len(y), np.eye(collection.shape[1])[y]
    w = np.ones(n) if weights is None else weights / weights.mean()
    counted, mean = w @ truth / n, np.average(collection, 0, collection_weights)
    x, errors = predicted - w @ predicted / n, truth - counted
    squares, unevenness = w**2 / np.mean(w**2), np.mean(w**2)
    ballast = _SLOPE_LABELS * np.average((collection - mean) ** 2, 0, collection_weights) + 1e-12
    slope = (squares @ (x * errors) + _FAIR_SLOPE * ballast) / (squares @ (x * x) + ballast)
    slope = slope.clip(0, _STEEPEST_SLOPE)
    share = counted + slope * (mean - w @ predicted / n)
    left = w**2 @ (errors - slope * x) ** 2 / np.maximum(w @ errors**2, 0.5)
    examples = np.minimum(truth.sum(axis=0), n - truth.sum(axis=0))
    # Uneven weights leave the variance itself to a few documents, which calls for more doubt.
    doubt = _DOUBTING_LABELS * np.mean(w**4) / unevenness**2
    left = (left * examples + doubt * unevenness) / (examples + doubt)
    share = share.clip(0, 1) + 1e-12
    return share / share.sum(), n / left, slope
