"""What a scorer tells inference about its own errors: in the total, by language, by subject."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cltq.inference._checked import Checked
from cltq.inference._intervals import Interval
from cltq.inference._scores import Scores

# For supplied predictions.
_GROUP_BIAS = 0.1  # How far their bias may differ in a group, for a class of one half.
_LEAST_VARIANCE = 0.05  # Of a class's answers, however rare it is.
_WEAKEST_GAP = 0.15  # A smaller gap between the classes' predictions is hardly magnified.


@dataclass(frozen=True)
class Mix:
    """The shares among the documents of one language, and how any part of them may differ.

    Deviations are standard deviations of the error in a share, one for each class.
    """

    rows: np.ndarray
    interval: Interval
    probabilities: np.ndarray  # Each document's, at this mix.
    values: np.ndarray  # Their mean over any documents estimates those documents' shares.
    level_deviation: np.ndarray  # The error that all of the documents share.
    pivot: np.ndarray  # The shares at which a wrong slope does no harm.
    slope_deviation: np.ndarray | float  # For each unit of distance from the pivot.
    topics: Callable[[Any], np.ndarray] | None = None  # `Topics.offsets`, for any means of rows.
    topic_deviation: np.ndarray | float = 0  # For each unit of such an offset.
    group_deviation: np.ndarray | float = 0  # What any group may err by, whatever its subject.


class Adjustment(ABC):
    """How each class scores, and how far that tends to shift on new documents."""

    linear = True  # Whether a group's shares follow from its `Mix`. If not, `shares` gives them.
    exclusive = True  # Whether each document is in exactly one class, so that shares sum to 1.

    @abstractmethod
    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        """Return a `Mix` for each language, over the readable documents."""

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        """Return the shares in each sample, taken by itself. By default they are counted."""
        return scores.probabilities[indices].mean(axis=1)


def tilt(
    probabilities: np.ndarray, share: np.ndarray, exclusive: bool = True, rarest: float = 0.02
) -> np.ndarray:
    """Apply Bayes' rule to probabilities that take all classes to be equally common."""
    tilted = probabilities * share.clip(rarest)
    against = (1 - probabilities) * (1 - share).clip(rarest)
    return tilted / (tilted.sum(axis=1, keepdims=True) if exclusive else tilted + against)


def worth(weights: np.ndarray) -> float:
    """Return how many equally weighted documents would give a mean as precise (Kish's size)."""
    return float(weights.sum() ** 2 / (weights @ weights))


@dataclass(frozen=True)
class Topics:
    """Measures documents' sketches against a reference collection's, class mix aside."""

    by_class: np.ndarray  # The sketch that the probabilities lead one to expect.
    variance: float

    @classmethod
    def fit(cls, sketches: np.ndarray, probabilities: np.ndarray) -> "Topics":
        """Learn from the reference collection."""
        by_class = np.linalg.lstsq(probabilities, sketches.astype(float))[0]
        residuals = sketches - probabilities @ by_class
        return cls(by_class, float(residuals.var(axis=0).sum()) + 1e-12)

    def offsets(self, scores: Scores, rows: np.ndarray, f: np.ndarray, means: Any) -> np.ndarray:
        """Return how far `means` of the rows' sketches lie from those that `f` leads one to expect.

        The unit is a document's deviation. Column by column, a million sketches need no copy.
        """
        seen = np.transpose([means @ column[rows] for column in scores.columns["topic"].T])
        return (seen - means @ f @ self.by_class) / np.sqrt(self.variance)


def distance(offset: np.ndarray, chance: np.ndarray | float) -> np.ndarray:
    """Return the length of mean offsets, less the square that chance gives them."""
    return np.sqrt(((offset**2).sum(axis=-1) - chance).clip(0))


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
        ones = np.ones_like(share)
        scale = ones  # Without labels, the predictions are taken as they are.
        if checked := self.checked:
            truth = checked.answers(len(share))
            gap, error = _gap(scores.probabilities[checked.rows], truth, checked.chances)
            # ACC divides by the gap. This is 1 / gap, drawn to 0 where that is small or unsure.
            scale = gap / (gap**2 + error**2 + _WEAKEST_GAP**2)
        spread = 2 * np.sqrt(np.maximum(share * (1 - share), _LEAST_VARIANCE))  # 1 for one half.
        mix = Mix(
            rows,
            interval=(share, 0 * ones, ones),
            probabilities=f,
            values=share + scale * (f - share),
            level_deviation=ones,
            pivot=share,
            slope_deviation=0,
            group_deviation=spread * _GROUP_BIAS,
        )
        return [mix]


def _gap(f: np.ndarray, truth: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how much higher each class's predictions are in it than outside, and the error."""
    # The axes are (inside the class and outside it, checked documents, classes).
    weights = np.array([truth == 1, truth == 0]) / chances[:, None]
    n = np.count_nonzero(weights, axis=1)
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-300)
    means = (weights * f).sum(axis=1)
    # One more document of the largest variance, since a few may agree by chance.
    variances = (weights * f**2).sum(axis=1) - means**2 + 0.25 / n.clip(1)
    error = np.sqrt((variances * (weights**2).sum(axis=1)).sum(axis=0))
    inside, outside = means
    # A class without documents on both sides shows no gap.
    return np.where(n.all(axis=0), inside - outside, 0).clip(0), error
