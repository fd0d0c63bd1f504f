"""What every scorer does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import recall_score

from cltq.inference import Adjustment, Checked, Scores
from cltq.support.checks import text_chunks
from cltq.support.spool import text_keys

_LEAST_GAIN = 0.2  # Of the way from guessing to a perfect classifier.


class Taught(NamedTuple):
    """What checked labels make of a collection's scores, and of the scorer."""

    scores: Scores  # No document's score rests on its own label.
    adjustment: Adjustment  # How those scores err.
    scorer: "Scorer"  # It keeps what was learnt, for other collections.


class Scorer(ABC):
    """Scores each document from its own text alone. A model keeps its own as ``scorer_``."""

    classes: np.ndarray
    adjustment: Adjustment  # How each class scores, and how far that tends to shift on new text.
    checksum: int  # Tells this scorer's scores from another's.
    task_documents = 5000  # How many one worker gets at a time.

    @property
    def is_first_guess(self) -> bool:
        """Whether some class rests on its description alone."""
        return False

    @abstractmethod
    def describe(self) -> tuple[str, list[str]]:
        """Return the method in words, and the warnings that hold for every estimate."""

    @abstractmethod
    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        """Return the warnings that these documents raise. Refuses them if none can be read."""

    @abstractmethod
    def score_chunk(self, texts: list[str]) -> Scores:
        """Score a few thousand texts."""

    @abstractmethod
    def trial(self) -> Scores:
        """Score made-up documents, with no pretrained model, to show that the parts fit."""

    def stated(self, languages: np.ndarray) -> dict[str, np.ndarray]:
        """Return the columns of `Scores` that follow from each document's language or market."""
        raise ValueError("The word method reads one language; languages are for the encoder.")

    def excerpt(self, text: str, k: int) -> str:
        """Return the part of a document that puts it into class k. By default that is all of it."""
        return text

    def learn(self, scores: Scores, checked: Checked, classes: list[Any]) -> Taught:
        """Learn from a collection's checked labels. By default they teach nothing."""
        return Taught(scores, self.adjustment, self)

    def score(self, texts: Iterable[str], name: str = "texts", n_jobs: int | None = None) -> Scores:
        """Score texts, holding a few chunks at a time."""
        chunks = text_chunks(texts, name)
        if n_jobs not in (None, 1):
            step = self.task_documents
            chunks = (c[start : start + step] for c in chunks for start in range(0, len(c), step))
        first = list(islice(chunks, 2))
        # A single chunk is done before a worker could start.
        parallel = Parallel(n_jobs if len(first) > 1 else 1, batch_size=1)
        tasks = map(delayed(self._keyed), chain(first, chunks))
        return Scores.joined(*parallel(tasks))

    def _keyed(self, texts: list[str]) -> Scores:
        return self.score_chunk(texts).noting(key=text_keys(texts))


def near_chance(scores: np.ndarray, y: np.ndarray, n_classes: int) -> list[str]:
    """Return a warning, if a classifier's mean recall is little better than guessing."""
    accuracy = recall_score(y, scores.argmax(axis=1), labels=range(n_classes), average="macro")
    guessing = 1 / n_classes
    warning = (
        f"The classifier is near chance: it gets {accuracy:.0%} of the labelled documents right, "
        f"where guessing gets {guessing:.0%}. Check the labels."
    )
    return [warning] if accuracy < guessing + _LEAST_GAIN * (1 - guessing) else []
