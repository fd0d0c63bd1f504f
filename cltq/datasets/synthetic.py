"""Synthetic English and German reviews, for trying things out with nothing to download."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from cltq.datasets._phrases import ADJECTIVES, ADVERBS, FRAME_WORDS, FRAMES, NOUNS
from cltq.datasets._task import Task
from cltq.support.checks import check_choice, check_count

# For each number of stars, the chance that an opinion in the review is praise.
_PRAISE = {1: 0.14, 2: 0.27, 4: 0.73, 5: 0.86}


class _Writer:
    """Writes reviews in one language, which favours some words more than the other does."""

    def __init__(self, side: int, rng: np.random.Generator):
        self.side, self.rng = side, rng
        self.adjectives = [pair[side] for pairs in ADJECTIVES.values() for pair in pairs]
        ends = np.cumsum([0, *map(len, ADJECTIVES.values())])
        self.kinds = []
        for start, end in pairwise(ends):
            liking = rng.lognormal(0, 0.3, end - start) / (6 + np.arange(end - start))
            self.kinds.append((np.arange(start, end), liking / liking.sum()))

    def reviews(self, n: int, domain: str) -> pd.DataFrame:
        rng, side = self.rng, self.side
        ratings = rng.permutation(np.resize([1, 5, 2, 4], n))
        lengths = 3 + rng.poisson(rng.gamma(4, 1.25, n))
        praise = np.repeat([_PRAISE[rating] for rating in ratings], lengths)
        total = len(praise)
        kind = np.where(rng.random(total) < 0.4, 2, rng.random(total) > praise)
        adjectives = np.choose(kind, [rng.choice(words, total, p=p) for words, p in self.kinds])
        parts: list[Any] = [FRAMES, NOUNS[domain], ADVERBS]
        frames, nouns, adverbs = (rng.choice([p[side] for p in part], total) for part in parts)
        sentences = [
            frame.format(noun=noun, adverb=adverb, adjective=self.adjectives[adjective])
            for frame, noun, adverb, adjective in zip(
                frames, nouns, adverbs, adjectives, strict=True
            )
        ]
        sentences = [sentence[0].upper() + sentence[1:] for sentence in sentences]
        spans = zip(np.cumsum(lengths), lengths, strict=True)
        days = np.datetime64("2024-01-01") + rng.integers(182, size=n)
        return pd.DataFrame(
            {
                "text": [" ".join(sentences[end - length : end]) for end, length in spans],
                "label": np.where(ratings > 3, "positive", "negative"),
                "rating": ratings.astype(float),
                "date": days.astype(str),
                "domain": domain,
            }
        )


def make_reviews(domain: str = "books", size: int = 1000, random_state: int = 0) -> Task:
    """Return a synthetic English-to-German task. Every table in it is half positive.

    Reviews mix praise and blame, so no classifier gets them all right, and the dictionary lacks a
    quarter of the adjectives.

    Parameters
    ----------
    domain : {"books", "dvd", "music"}
    size : int
        The number of training reviews and of test reviews. Each pool has twice as many in the
        task's domain, and half as many in each of the other two.
    random_state : int

    Examples
    --------
    >>> task = make_reviews(size=100)
    >>> len(task.train), len(task.in_domain), task.dictionary["boring"]
    (100, 200, 'langweilig')
    """
    check_choice(domain, NOUNS, "domain")
    check_count(size, "size", minimum=4)
    rng = np.random.default_rng(random_state)
    english, german = _Writer(0, rng), _Writer(1, rng)
    source_pool, target_pool = (
        pd.concat(
            [writer.reviews(2 * size if d == domain else size // 2, d) for d in NOUNS],
            ignore_index=True,
        )
        for writer in (english, german)
    )
    listed = [pair for pairs in ADJECTIVES.values() for i, pair in enumerate(pairs) if i % 4 != 3]
    listed += [*ADVERBS, *FRAME_WORDS, *(pair for pairs in NOUNS.values() for pair in pairs)]
    dictionary = {source: target.split()[-1] for source, target in listed}
    train, test = english.reviews(size, domain), german.reviews(size, domain)
    return Task("synthetic", "de", domain, train, source_pool, target_pool, test, dictionary)
