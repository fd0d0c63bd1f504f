"""Shares that rest on checked labels, and predictions of which only those labels tell."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from cltq.inference._adjustment import Adjustment, Mix
from cltq.inference._scores import Scores

# With few labels the slope stays near a fair model's, as if from some more of them.
_FAIR_SLOPE, _STEEPEST_SLOPE, _SLOPE_LABELS = 0.85, 2, 5
# A class with few examples cannot show how much the model helps: so many say that it does not.
_DOUBTING_LABELS = 3
_UNLIKELY_SPREAD = 1e-4
_MOST_STRAYS = 0.2  # With more of its documents missing, a sample is another collection's.
# Deviations for a class of one half. They shrink with a rarer one's standard deviation.
_GROUP_BIAS = 0.1  # How far a predictor's bias may differ in a group. Labels can show more.
_BLIND_DEVIATION = 0.25  # How far a share may lie from the total where predictions say nothing.
_WEAKEST_GAP = 0.15  # A smaller gap between the classes' predictions is hardly magnified.
_RAREST = 0.05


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


def locate(keys: np.ndarray, wanted: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return the row of each wanted key, or −1. A place other than −1 is known already.

    Of a text's copies, one that is still free is taken at random.
    """
    copies: dict[int, list[int]] = {}
    for row in np.random.default_rng(0).permutation(np.flatnonzero(np.isin(keys, wanted))).tolist():
        copies.setdefault(int(keys[row]), []).append(row)
    rows, used = places.copy(), set(places.tolist())
    for i in np.flatnonzero(places < 0):
        own = copies.get(int(wanted[i]), [-1])
        used.add(row := next((row for row in own if row not in used), own[0]))
        rows[i] = row
    return rows


def sample_of(
    keys: np.ndarray,
    rows: np.ndarray,
    guessed: np.ndarray,
    y: np.ndarray,
    chances: np.ndarray,
    lasting: bool = False,
) -> Checked:
    """Return labels that `locate` has placed. Unless `lasting`, most must be in the collection."""
    strays, n = int((rows < 0).sum()), len(rows)
    if strays == n or (not lasting and strays > max(_MOST_STRAYS * n, 1)):
        raise ValueError(
            f"{strays:,} of the {n:,} checked documents are not in the collection, so "
            "they are a sample of other data, and say nothing of its shares. Draw a new sample "
            "from this collection and check that, or estimate without checked labels. If this is "
            "a part of the data that the sample was drawn from, delete the other rows from it."
        )
    answers = np.unique(y, axis=0, return_inverse=True)[1].ravel()
    table = pd.DataFrame({"row": rows, "key": keys[rows], "answer": answers})[rows >= 0]
    kept, notes = table.drop_duplicates("row"), []
    if strays:
        notes.append(
            f"{strays:,} of the checked documents are not in the collection, and were left out."
        )
    if repeats := len(table) - len(kept):
        notes.append(f"{repeats:,} checked rows repeat an earlier one, whose label is used.")
    # It matters which copy has a label only as far as the copies' labels differ.
    counts = kept[guessed[kept.index]].value_counts(["key", "answer"])
    unplaced = (counts.sum() - counts.groupby("key").max().sum()) / len(kept)
    return Checked(rows[kept.index], y[kept.index], chances[kept.index], 0, notes, unplaced)


def unevenly_spread(checked: Checked, groups: np.ndarray) -> bool:
    """Say whether chance would hardly have spread a sample so over the documents' groups."""
    # In units of the rarest draw, so that unequal chances raise no false alarm.
    sizes, weights = np.bincount(groups), checked.chances.min() / checked.chances
    found = np.bincount(groups[checked.rows], weights, len(sizes))
    expected = sizes / sizes.sum() * found.sum()
    pooled = np.where(expected < 5, 0, 1 + np.arange(len(sizes)))
    expected, found = np.bincount(pooled, expected), np.bincount(pooled, found)
    some = expected > 0
    return some.sum() > 1 and chisquare(found[some], expected[some]).pvalue < _UNLIKELY_SPREAD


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

    Examples
    --------
    >>> hard = np.eye(2)
    >>> rectify(hard[[0, 1] * 50], np.array([0, 1] * 50), hard[[0, 1, 1, 1]])[0].round(2)
    array([0.25, 0.75])
    """
    n, truth = len(y), _answers(y, collection.shape[1])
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
    return share / share.sum() if np.ndim(y) == 1 else share.clip(0, 1), n / left, slope


@dataclass
class Supplied(Adjustment):
    """The `Adjustment` of another model's predictions. Without labels, its intervals are 0 to 1."""

    checked: Checked | None = None
    exclusive: bool = True

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        """Return one `Mix`, with differences between groups magnified as ACC would."""
        rows = np.flatnonzero(scores.readable)
        f = scores.probabilities[rows]
        share = np.average(f, 0, weights[rows])
        zeros = 0 * share
        scale, slope, blind, level = 1 + zeros, zeros, zeros, share
        if self.checked is not None:
            level, gap, error = _gap(scores.probabilities[self.checked.rows], self.checked)
            scale = gap / (gap**2 + error**2 + _WEAKEST_GAP**2)
            slope = np.hypot(error * scale, 1 - scale * gap)
            blind = _BLIND_DEVIATION * (1 - scale * gap)
        spread = 2 * np.sqrt(np.maximum(level * (1 - level), _RAREST))
        mix = Mix(
            rows,
            interval=(share, zeros, 1 + zeros),
            probabilities=f,
            values=level + scale * (f - share),
            level_deviation=1 + zeros,
            pivot=level,
            slope_deviation=slope,
            group_deviation=spread * np.hypot(_GROUP_BIAS, blind),
            period_deviation=spread * blind,
        )
        return [mix]


def _gap(f: np.ndarray, checked: Checked) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each class's share, how much higher its own predictions are, and that gap's error."""
    truth = checked.answers(f.shape[1])
    weights = np.array([truth, 1 - truth]) / checked.chances[:, None]
    totals, n = weights.sum(axis=1), np.count_nonzero(weights, axis=1)
    weights /= totals.clip(1e-300)[:, None]
    means = (weights * f).sum(axis=1)
    # One more document of the largest variance, since a few may agree by chance.
    variances = (weights * f**2).sum(axis=1) - means**2 + 0.25 / n.clip(1)
    error = np.sqrt((variances * (weights**2).sum(axis=1)).sum(axis=0))
    both = n.all(axis=0)
    gap = (means[0] - means[1]).clip(0)
    return totals[0] / totals.sum(axis=0), np.where(both, gap, 0), np.where(both, error, 1)
