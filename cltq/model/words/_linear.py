"""The word method's linear model: one weight a word, and the words that weigh most."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cltq.model.words import _weights, tuning
from cltq.support.checks import text_chunks
from cltq.text import Vocabulary, document_frequency, is_emoji

ALL, KNOWN, COMMON = range(3)  # The columns of a document's counts of ``words``.
_SIGN_BIT = 8  # This bit of a word's hash is its sign in the sketch; the higher ones, its place.


@dataclass
class LinearWords:
    """A linear model over target words, with one set of weights for each bucket of documents.

    A document is scored by the weights that were learnt without its bucket, whether it was in the
    pool or not. So the pool's documents and new ones share one scale.
    """

    vocabulary: Vocabulary
    hashes: np.ndarray  # (words,)
    known: np.ndarray  # (words, buckets)
    common: np.ndarray  # (words,)
    weights: np.ndarray  # (words, buckets, classes)
    trend: np.ndarray  # (buckets, length terms, classes)
    encoder_weights: np.ndarray | None = None  # (dimensions, classes)
    encoder: Any = None

    def z(self, texts: list[str], features: sparse.csr_matrix, bucket: np.ndarray) -> np.ndarray:
        """Return each document's scores under its own bucket's weights."""
        n = len(bucket)
        products = features @ self.weights.reshape(len(self.weights), -1)
        by_bucket = products.reshape(n, tuning.HASH_BUCKETS, -1)
        z = by_bucket[np.arange(n), bucket]
        lengths = _weights.length_terms(features)
        z -= (lengths[:, :, None] * self.trend[bucket]).sum(axis=1)
        if self.encoder_weights is not None:
            z += _weights.encoded(self.encoder, texts) @ self.encoder_weights
        return z

    def columns(self, texts: list[str]) -> dict[str, np.ndarray]:
        """Return each text's ``z``, a ``topic`` sketch, and its ``words``: all, known, common.

        For each class, z has mean 0 and variance 1 over the pool.
        """
        counts, lengths = self.vocabulary.count_chunk(texts)
        bucket = _weights.bucket_of(counts, self.hashes)
        counts = _weights.as_if_new(counts, bucket, self.known)
        features = _weights.word_features(counts)
        known = counts @ np.ones(len(self.common))
        words = np.column_stack([lengths, known, counts @ self.common])
        return {
            "z": self.z(texts, features, bucket),
            "topic": self._sketch(features),
            "words": words.astype(np.int32),
        }

    def _sketch(self, features: sparse.csr_matrix) -> np.ndarray:
        """Return the features in a few dimensions, by the hashing trick."""
        hashes = self.hashes[features.indices]
        signs = 1 - 2 * (hashes >> _SIGN_BIT & 1)
        places = (hashes >> (_SIGN_BIT + 1)) % tuning.SKETCH_DIMENSIONS
        shape = features.shape[0], tuning.SKETCH_DIMENSIONS
        sketch = sparse.csr_matrix((features.data * signs, places, features.indptr), shape)
        return sketch.toarray().astype(np.float16)

    def emoji_classes(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the texts that have no letter but emoji that lean to a class, and that class."""
        rows = np.flatnonzero([not has_letter(text) for text in texts])
        if not len(rows):
            return rows, rows
        counts, _ = self.vocabulary.count_chunk([texts[row] for row in rows])
        counts.data[[not is_emoji(self.vocabulary.words[i]) for i in counts.indices]] = 0
        votes = counts @ self.weights.mean(axis=1)
        leaning = votes.any(axis=1)
        return rows[leaning], votes[leaning].argmax(axis=1)

    def top_words(self, texts: Iterable[str], n: int) -> pd.DataFrame:
        """Return the `n` words that speak most for each class, which is given by its position."""
        documents = np.zeros(len(self.hashes), int)
        total = 0
        for chunk in text_chunks(texts):
            counts, _ = self.vocabulary.count_chunk(chunk)
            documents += document_frequency(counts)
            total += len(chunk)
        _, trend_per_word = self.trend.mean(axis=0)
        weights = self.weights.mean(axis=1) - trend_per_word
        # A word moves scores apart by its weight times the deviation of its presence.
        pull = weights * np.sqrt(documents * (1 - documents / total))[:, None]
        rows = [
            (k, self.vocabulary.words[word], documents[word], weights[word, k])
            for k, column in enumerate(pull.T)
            for word in np.argsort(-column, kind="stable")[:n]
            if column[word] > 0
        ]
        table = pd.DataFrame(rows, columns=["class", "word", "documents", "weight"])
        return table.astype({"class": int})


def has_letter(text: str) -> bool:
    """Say whether a text has any letter."""
    return any(map(str.isalpha, text))
