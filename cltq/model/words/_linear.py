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
        products = features @ self.weights.reshape(len(self.weights), -1)
        z = products.reshape(len(bucket), tuning.HASH_BUCKETS, -1)[np.arange(len(bucket)), bucket]
        z -= (_weights.length_terms(features)[:, :, None] * self.trend[bucket]).sum(axis=1)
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
        z = self.z(texts, features, bucket)
        signs = 1 - 2 * (self.hashes >> 8 & 1)
        places = (self.hashes >> 9) % tuning.SKETCH_DIMENSIONS
        hashed = features.data * signs[features.indices], places[features.indices], features.indptr
        sketch = sparse.csr_matrix(hashed, shape=(len(bucket), tuning.SKETCH_DIMENSIONS))
        words = np.column_stack([lengths, counts @ np.ones(len(self.common)), counts @ self.common])
        return {"z": z, "topic": sketch.toarray().astype("f2"), "words": words.astype(np.int32)}

    def pictured(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the texts that have no letter but emoji that lean to a class, and that class."""
        rows = np.flatnonzero([not has_letter(text) for text in texts])
        if not len(rows):
            return rows, rows
        counts = self.vocabulary.count_chunk([texts[row] for row in rows])[0]
        counts.data *= np.array([is_emoji(self.vocabulary.words[i]) for i in counts.indices], bool)
        votes = counts @ self.weights.mean(axis=1)
        return rows[votes.any(axis=1)], votes.argmax(axis=1)[votes.any(axis=1)]

    def top_words(self, texts: Iterable[str], n: int) -> pd.DataFrame:
        """Return the `n` words that speak most for each class, which is given by its position."""
        documents, total = np.zeros(len(self.hashes), int), 0
        for chunk in text_chunks(texts):
            documents += document_frequency(self.vocabulary.count_chunk(chunk)[0])
            total += len(chunk)
        weights = self.weights.mean(axis=1) - self.trend[:, 1].mean(axis=0)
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
