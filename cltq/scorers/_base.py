"""What every scorer does."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from joblib import Parallel, delayed

from cltq.inference import Adjustment, Scores
from cltq.support.checks import text_chunks


class Scorer(ABC):
    """Scores each document from its own text alone. A model keeps its own as ``scorer_``."""

    classes: np.ndarray

    @property
    @abstractmethod
    def adjustment(self) -> Adjustment:
        """How each class scores, and how far that tends to stray on new text."""

    @property
    @abstractmethod
    def checksum(self) -> int:
        """A number that tells this scorer's scores from another's."""

    @abstractmethod
    def describe(self) -> tuple[str, list[str]]:
        """Return the method in words, and the doubts that hold for every estimate."""

    @abstractmethod
    def doubts(self, scores: Scores) -> list[str]:
        """Return the doubts that these documents raise. Refuses a collection with none to read."""

    @abstractmethod
    def score_chunk(self, texts: list[str]) -> Scores:
        """Score a few thousand texts."""

    def score(self, texts: Iterable[str], name: str = "texts", n_jobs: int | None = None) -> Scores:
        """Score texts, holding only a few chunks of them at a time."""
        chunks = text_chunks(texts, name)
        first = list(islice(chunks, 2))
        # A single chunk is done before a worker could start.
        parallel = Parallel(n_jobs if len(first) > 1 else 1, batch_size=1)
        parts = parallel(delayed(self._with_keys)(chunk) for chunk in chain(first, chunks))
        return Scores(
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.readable for part in parts]),
            {key: np.concatenate([p.columns[key] for p in parts]) for key in parts[0].columns},
            self.checksum,
        )

    def _with_keys(self, texts: list[str]) -> Scores:
        scores = self.score_chunk(texts)
        digests = (hashlib.sha256(t.strip().encode(errors="replace")).digest()[:8] for t in texts)
        keys = np.frombuffer(b"".join(digests), "<u8")
        return replace(scores, columns=scores.columns | {"key": keys})
