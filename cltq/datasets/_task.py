"""One cross-lingual task, whichever corpus it comes from."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from cltq.corpus import Corpus
from cltq.dictionary import DictionaryLike
from cltq.support.checks import check_fraction


@dataclass(frozen=True)
class Task:
    """English labelled reviews, unlabelled pools and a target test set.

    Each table has the columns ``text``, ``label``, ``domain``, ``rating`` and ``date``. The labels
    of the pools and of the test set are there to set mixes and to score, never to fit.

    Attributes
    ----------
    data : str
        The corpus's name.
    train, source_pool, target_pool, test : DataFrame
        The first two are in English, and the others in `language`.
    dictionary : path, mapping or None
        The corpus's own dictionary. None stands for Wiktionary's.
    """

    data: str
    language: str
    domain: str
    train: pd.DataFrame = field(repr=False)
    source_pool: pd.DataFrame = field(repr=False)
    target_pool: pd.DataFrame = field(repr=False)
    test: pd.DataFrame = field(repr=False)
    dictionary: DictionaryLike = field(repr=False)

    @property
    def in_domain(self) -> pd.DataFrame:
        """The part of the target pool that is in the task's domain."""
        return self.target_pool[self.target_pool["domain"] == self.domain]

    @property
    def background(self) -> pd.DataFrame:
        """The rest of the target pool."""
        return self.target_pool[self.target_pool["domain"] != self.domain]

    def with_mix(self, positive: float, random_state: int = 0) -> Self:
        """Return the task with both parts of its target pool thinned to this positive share."""
        parts = [part for part in (self.in_domain, self.background) if len(part)]
        return replace(self, target_pool=pd.concat(thin(p, positive, random_state) for p in parts))

    def corpus(self) -> Corpus:
        """Count the words of the training set and both pools."""
        labelled = self.train["text"], self.train["label"]
        pools = self.target_pool["text"], self.source_pool["text"]
        return Corpus(*labelled, *pools, target_language=self.language, dictionary=self.dictionary)


def thin(reviews: pd.DataFrame, positive: float, random_state: int = 0) -> pd.DataFrame:
    """Drop reviews of one class at random, until the share `positive` is labelled positive.

    Examples
    --------
    >>> reviews = pd.DataFrame({"label": ["positive", "negative"] * 40})
    >>> thin(reviews, 0.8)["label"].value_counts().to_dict()
    {'positive': 40, 'negative': 10}
    """
    check_fraction(positive, "positive")
    rng = np.random.default_rng(random_state)
    rows = [np.flatnonzero(reviews["label"] == label) for label in ("negative", "positive")]
    if not all(map(len, rows)):
        raise ValueError("Thinning needs reviews labelled 'negative' and 'positive'.")
    shares = (1 - positive, positive)
    size = min(len(part) / share for part, share in zip(rows, shares, strict=True))
    kept = [rng.permutation(p)[: round(size * s)] for p, s in zip(rows, shares, strict=True)]
    return reviews.iloc[np.sort(np.concatenate(kept))]
