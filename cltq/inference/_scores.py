"""What a scorer hands to inference."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypedDict

import numpy as np

FEW_DOCUMENTS = 50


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
    vector: np.ndarray  # Its row in `Scores.vectors`.
    stands_for: np.ndarray  # As the properties of `Scores` by these two names describe.
    stands_in_cell: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """One row a document. The methods of the model that made them take them in place of texts.

    Attributes
    ----------
    probabilities : ndarray of shape (n_documents, n_classes)
        As if all classes were equally common.
    readable : ndarray of bool
        Whether the scorer made anything of the document.
    columns : dict of ndarray
        What else it noted, such as the ``topic`` sketch.
    scorer : int
        A checksum of the scorer's weights.
    vectors : ndarray, optional
        The encoder's vectors of the documents that were read, for checked labels to teach on.
    """

    probabilities: np.ndarray
    readable: np.ndarray
    columns: Columns
    scorer: int
    vectors: np.ndarray | None = None

    @property
    def stands_for(self) -> np.ndarray:
        """How many documents each stands for: 1, unless only a random part was scored."""
        return self.columns.get("stands_for", np.ones(len(self)))

    @property
    def stands_in_cell(self) -> np.ndarray:
        """The same within each one's cell, of which more may have been scored."""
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
