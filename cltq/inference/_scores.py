"""What a scorer hands to inference."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

FEW_DOCUMENTS = 50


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
        What else it noted, such as the raw score ``z`` and the ``key`` that equal documents share.
    scorer : int
        A checksum of the scorer's weights.
    """

    probabilities: np.ndarray
    readable: np.ndarray
    columns: dict[str, np.ndarray]
    scorer: int

    @property
    def stands_for(self) -> np.ndarray:
        """How many documents each stands for: 1, unless only a random part was scored."""
        return self.columns.get("stands_for", np.ones(len(self)))

    def joined(self, *others: "Scores") -> Self:
        """Return these scores followed by others."""
        parts: list[Scores] = [self, *others]
        return replace(
            self,
            probabilities=np.concatenate([part.probabilities for part in parts]),
            readable=np.concatenate([part.readable for part in parts]),
            columns={key: np.concatenate([p.columns[key] for p in parts]) for key in self.columns},
        )

    def take(self, rows: Any) -> Self:
        """Return the scores of some documents."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        arrays = {"probabilities": self.probabilities[rows], "readable": self.readable[rows]}
        return replace(self, columns=columns, **arrays)

    def __len__(self) -> int:
        return len(self.readable)
