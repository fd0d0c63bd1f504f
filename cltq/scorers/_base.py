"""What every scorer does."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from joblib import Parallel, delayed

from cltq.inference import Adjustment, Scores
from cltq.scorers._part import Part
from cltq.support.checks import text_chunks


class Scorer(ABC):
    """Scores each document from its own text alone. A model keeps its own as ``scorer_``."""

    classes: np.ndarray
    task_documents = 5000  # How many one worker gets at a time.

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

    @abstractmethod
    def trial(self) -> Scores:
        """Score made-up documents, with no pretrained model, to show that the parts fit."""

    def score(
        self,
        texts: Iterable[str],
        name: str = "texts",
        n_jobs: int | None = None,
        part: Part | None = None,
    ) -> Scores:
        """Score texts, or only a random part of them, holding a few chunks at a time."""
        keys: list[np.ndarray] = []

        def keyed() -> Iterator[tuple[list[str], np.ndarray]]:
            for chunk in text_chunks(texts, name):
                keys.append(text_keys(chunk))
                yield chunk, keys[-1]

        if part is None:
            scores = self._in_parallel((chunk for chunk, _ in keyed()), n_jobs)
        else:
            scores = part.spread(self._in_parallel(text_chunks(part.draw(keyed())), n_jobs))
        return replace(scores, columns=scores.columns | {"key": np.concatenate(keys)})

    def _in_parallel(self, chunks: Iterator[list[str]], n_jobs: int | None) -> Scores:
        if n_jobs not in (None, 1):
            step = self.task_documents
            chunks = (c[start : start + step] for c in chunks for start in range(0, len(c), step))
        first = list(islice(chunks, 2))
        # A single chunk is done before a worker could start.
        parallel = Parallel(n_jobs if len(first) > 1 else 1, batch_size=1)
        return Scores.joined(*parallel(map(delayed(self.score_chunk), chain(first, chunks))))


def text_keys(texts: Iterable[str]) -> np.ndarray:
    """Return a number for each text, which equal texts share."""
    plain = (text.strip().replace("\r", "").encode(errors="replace") for text in texts)
    return np.frombuffer(b"".join(hashlib.sha256(text).digest()[:8] for text in plain), "<u8")
