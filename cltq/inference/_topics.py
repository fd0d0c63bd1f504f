"""How far the subject of some documents lies from that of others."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Topics:
    """Measures documents' sketches against a reference collection's, class mix aside."""

    by_class: np.ndarray  # The sketch that the probabilities lead one to expect.
    variance: float

    @classmethod
    def fit(cls, sketches: np.ndarray, probabilities: np.ndarray) -> "Topics":
        """Learn from the reference collection."""
        by_class = np.linalg.lstsq(probabilities, sketches.astype(float))[0]
        return cls(by_class, float((sketches - probabilities @ by_class).var(axis=0).sum()) + 1e-12)

    def offsets(self, sketches: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Return how sketches differ from the expected ones, in a document's deviations."""
        offsets = probabilities.astype("f4") @ -self.by_class.astype("f4")
        offsets += sketches
        offsets /= np.sqrt(self.variance)
        return offsets


def distance(offset: np.ndarray, chance: np.ndarray | float) -> np.ndarray:
    """Return the length of mean offsets, less the square that chance gives them."""
    return np.sqrt(((offset**2).sum(axis=-1) - chance).clip(0))
