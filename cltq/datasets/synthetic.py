"""Synthetic English and German reviews, which need no download."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from cltq.datasets._task import Task
from cltq.datasets.webis import DOMAINS
from cltq.support.checks import check_choice, check_count

_TABLE = pd.read_csv(Path(__file__).with_name("phrases.tsv"), sep="\t", index_col="kind")
PAIRS = {kind: rows.to_numpy().tolist() for kind, rows in _TABLE.groupby("kind")}  # English, German
# For each number of stars, the chance that an opinion in the review is praise.
_PRAISE = {1: 0.14, 2: 0.27, 4: 0.73, 5: 0.86}
_LEANS = ("positive", "negative", "neutral")


class _Writer:
    """Writes reviews in one language, which favours some words more than the other does."""

    def __init__(self, side: int, rng: np.random.Generator):
        self.rng, self.liking = rng, {}
        self.words = {kind: [pair[side] for pair in pairs] for kind, pairs in PAIRS.items()}
        for kind in _LEANS:
            n = len(self.words[kind])
            liking = rng.lognormal(0, 0.3, n) / (6 + np.arange(n))
            self.liking[kind] = liking / liking.sum()

    def _pick(self, kind: str, n: int) -> np.ndarray:
        return self.rng.choice(self.words[kind], n, p=self.liking.get(kind))

    def reviews(self, n: int, domain: str) -> pd.DataFrame:
        rng = self.rng
        ratings = rng.permutation(np.resize([1, 5, 2, 4], n))
        lengths = 3 + rng.poisson(rng.gamma(4, 1.25, n))
        praise = np.repeat([_PRAISE[rating] for rating in ratings], lengths)
        total = len(praise)
        kind = np.where(rng.random(total) < 0.4, 2, rng.random(total) > praise)
        adjectives = np.choose(kind, [self._pick(lean, total) for lean in _LEANS])
        parts = [self._pick(part, total) for part in ("frame", domain, "adverb")]
        sentences = map(str.format, *(part.tolist() for part in [*parts, adjectives]))
        capitalised = (sentence[0].upper() + sentence[1:] for sentence in sentences)
        table = pd.DataFrame({"text": [" ".join(islice(capitalised, k)) for k in lengths]})
        table["label"] = np.where(ratings > 3, "positive", "negative")
        days = np.datetime64("2024-01-01") + rng.integers(182, size=n)
        return table.assign(rating=ratings.astype(float), date=days.astype(str), domain=domain)


def make_reviews(domain: str = "books", size: int = 1000, random_state: int = 0) -> Task:
    """Return a synthetic English-to-German task. Every table in it is half positive.

    Reviews mix praise and blame, so no classifier gets them all right, and the dictionary lacks a
    quarter of the adjectives. There are `size` training reviews and as many test reviews. Each pool
    has twice as many in the `domain` (books, dvd or music), and half as many in each other one.

    Examples
    --------
    >>> task = make_reviews(size=100)
    >>> len(task.train), len(task.in_domain), task.dictionary["boring"]
    (100, 200, 'langweilig')
    """
    check_choice(domain, DOMAINS, "domain")
    check_count(size, "size", minimum=4)
    rng = np.random.default_rng(random_state)
    english, german = _Writer(0, rng), _Writer(1, rng)
    sizes = {name: 2 * size if name == domain else size // 2 for name in DOMAINS}
    source_pool, target_pool = (
        pd.concat([writer.reviews(n, name) for name, n in sizes.items()], ignore_index=True)
        for writer in (english, german)
    )
    listed = [pair for kind in _LEANS for i, pair in enumerate(PAIRS[kind]) if i % 4 != 3]
    listed += [pair for kind in ("adverb", "frame word", *DOMAINS) for pair in PAIRS[kind]]
    dictionary = {source: target.split()[-1] for source, target in listed}
    train, test = english.reviews(size, domain), german.reviews(size, domain)
    return Task("synthetic", "de", domain, train, source_pool, target_pool, test, dictionary)
