"""What a scorer hands to inference: each document's scores, and how those tend to err."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

import numpy as np

from cltq.inference._checked import Checked
from cltq.inference._intervals import Interval

FEW_DOCUMENTS = 50
# For supplied predictions.
_GROUP_BIAS = 0.1  # How far their bias may differ in a group, for a class of one half.
_LEAST_VARIANCE = 0.05  # Of a class's answers, however rare it is.
_WEAKEST_GAP = 0.15  # A smaller gap between the classes' predictions is hardly magnified.


class Columns(TypedDict, total=False):
    """What a scorer may note of each document, besides its probabilities."""

    key: np.ndarray
    z: np.ndarray  # The raw score for each class.
    topic: np.ndarray  # A sketch of the subject, in a few dimensions.
    words: np.ndarray  # How many words it has, how many are known, and how many common.
    language: np.ndarray  # The language's code.
    stated: np.ndarray  # A number for the language or market, where the user gave it.
    unknown: np.ndarray  # Whether the encoder lacks that language.
    wording: np.ndarray  # A number that form letters share.
    unlike: np.ndarray  # Whether it seems to be of none of the classes.
    vector: np.ndarray  # Its first row in `Scores.vectors`,
    clauses: np.ndarray  # and how many it has there.
    too_long: np.ndarray  # Whether its middle was not read.
    stands_for: np.ndarray  # As the properties of `Scores` by these two names describe.
    stands_in_cell: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """A model's scores, one row a document. That model's methods take them in place of texts.

    Attributes
    ----------
    probabilities : ndarray of shape (n_documents, n_classes)
        As `score_documents` returns them.
    readable : ndarray of bool
        Whether the scorer could read the document.
    columns : dict of ndarray
        What else the scorer noted, such as the ``topic`` sketch.
    scorer : int
        A checksum of the scorer's weights.
    vectors : ndarray, optional
        The encoder's vectors of the documents that were read, so that checked labels can retrain
        the classifier.
    """

    probabilities: np.ndarray
    readable: np.ndarray
    columns: Columns
    scorer: int
    vectors: np.ndarray | None = None

    @property
    def stands_for(self) -> np.ndarray:
        """How many documents each scored one stands for. It is 1 if all were scored."""
        return self.columns.get("stands_for", np.ones(len(self)))

    @property
    def stands_in_cell(self) -> np.ndarray:
        """How many documents of its own cell each scored document stands for."""
        return self.columns.get("stands_in_cell", self.stands_for)

    @property
    def keys(self) -> np.ndarray:
        """A number for each document, which equal texts share."""
        return self.columns["key"]

    def noting(self, **more: np.ndarray) -> Self:
        """Return these scores with some columns added or replaced."""
        columns: Any = {**self.columns, **more}
        return replace(self, columns=columns)

    def joined(self, *others: "Scores") -> Self:
        """Return these scores followed by others."""
        parts: list[Any] = [self, *others]
        columns: Any = {k: np.concatenate([p.columns[k] for p in parts]) for k in self.columns}
        vectors = None
        if all(part.vectors is not None for part in parts):
            vectors = np.concatenate([part.vectors for part in parts])
            # Each part's rows of `vectors` now start after those of the parts before it.
            starts = np.cumsum([0] + [len(part.vectors) for part in parts[:-1]])
            columns["vector"] += np.repeat(starts, list(map(len, parts)))
        probabilities = np.concatenate([part.probabilities for part in parts])
        readable = np.concatenate([part.readable for part in parts])
        return type(self)(probabilities, readable, columns, self.scorer, vectors)

    def take(self, rows: Any) -> Self:
        """Return the scores of some documents."""
        columns: Any = {name: np.asarray(column)[rows] for name, column in self.columns.items()}
        probabilities = self.probabilities[rows]
        return type(self)(probabilities, self.readable[rows], columns, self.scorer, self.vectors)

    def __len__(self) -> int:
        return len(self.readable)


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
    # With tone, the position of each class's theme, whose share its own cannot exceed.
    themes: Any = None
    # The languages of one collection share its subject, and so this part of their error.
    shared_by_languages = 0.5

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
    themes: np.ndarray | None = None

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
