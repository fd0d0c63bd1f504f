"""The questions of the benchmark of whole reviews: a codebook alone, with checks, and in months."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.inference import Scores
from cltq.model import MultilingualQuantifier
from cltq.model.encoder import tuning
from cltq.sentences import DEFAULT
from cltq.support.checks import QuantificationWarning
from cltq.support.tone import negative
from experiments.open_corpora import load_descriptions
from experiments.open_tasks import family_of
from experiments.review_corpora import load_reviews

# Model-written themes that none of these reviews is about.
FOREIGN = {
    "insurance": "Insurance claims and how they are settled",
    "plot": "The plot and the characters",
}


@contextmanager
def using(constants: Mapping[str, Any]) -> Iterator[None]:
    """Give the package other values of the named constants in its module ``tuning``."""
    with patch.multiple(tuning, **constants):
        yield


def truth_of(reviews: pd.DataFrame, classes: Any) -> np.ndarray:
    """Return whether each review is in each class, negative ones included."""
    lists = reviews["label"] + reviews["criticised"].map(lambda own: list(map(negative, own)))
    return np.array([[name in own for name in classes] for own in lists])


@dataclass(frozen=True)
class Reviews:
    """A model with tone, its scores of some reviews, and the truth about them."""

    model: MultilingualQuantifier
    scores: Scores
    truth: np.ndarray

    @classmethod
    def scored(cls, model: MultilingualQuantifier, reviews: pd.DataFrame) -> "Reviews":
        """Score the reviews."""
        return cls(model, model.scores(reviews["text"]), truth_of(reviews, model.classes_))

    @property
    def kinds(self) -> np.ndarray:
        """What each class is: ``mentioned``, ``criticised`` or ``absent``, or the last's tone."""
        pairs = [
            ("absent", "absent, criticised") if name in FOREIGN else ("mentioned", "criticised")
            for name in self.model.classes_[::2]
        ]
        return np.ravel(pairs)


def described(task: str, more: Mapping[str, str] | None = None, encoder: str = DEFAULT) -> Reviews:
    """Return a task's reviews, as its codebook scores them with any `more` themes."""
    codebook = load_descriptions(family_of(task)) | dict(more or {})
    model = MultilingualQuantifier(encoder, several=True, tone=True).fit_codebook(codebook)
    return Reviews.scored(model, load_reviews(task))


def from_examples(task: str, n: int) -> Reviews:
    """Return a task's later reviews, as a model scores them that has the first `n` as examples."""
    reviews = load_reviews(task).sample(frac=1, random_state=0)
    train = reviews[:n]
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        model = MultilingualQuantifier(several=True, tone=True).fit(train["text"], train["label"])
    return Reviews.scored(model, reviews[n:])
