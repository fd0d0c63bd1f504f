"""A fitted word scorer: one weight a word, then a softmax."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from cltq.inference import Anchor, Anchored, Scores
from cltq.scorers._base import Scorer
from cltq.scorers.words import _weights, tuning
from cltq.scorers.words._doubts import SURPRISING_ERRORS, Coverage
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


@dataclass
class Softmax:
    """Turns standardised scores into probabilities, as if all classes were equally common."""

    coefficients: np.ndarray  # (classes, classes)
    intercept: np.ndarray  # (classes,)

    def __call__(self, z: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose last bits would depend on how many rows it is given.
        logits = sum(z[:, [k]] * row for k, row in enumerate(self.coefficients))
        return softmax(logits + self.intercept, axis=1)


@dataclass
class WordScorer(Scorer):
    """The scorer of `CrossLingualQuantifier`. It holds words and numbers, and no document."""

    classes: np.ndarray
    linear: LinearWords
    softmax: Softmax
    fitted: Anchored  # As it was before any checked label.
    coverage: Coverage
    pool: np.ndarray  # The probabilities of the pool's documents, or of a part of them.
    pivots: pd.DataFrame
    by_clue: np.ndarray
    mix_given: bool
    warnings: list[str]  # Those of fitting.
    anchor: Anchor  # The one in force.
    n_calibration: int = 0
    calibration_warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.adjustment = replace(self.fitted, anchor=self.anchor)
        self.checksum = zlib.crc32(self.linear.weights.tobytes())

    def describe(self) -> tuple[str, list[str]]:
        quantifier = self.fitted.quantifier
        name = "Adjusted count" if quantifier is None else type(quantifier).__name__
        basis = "on the given prevalence" if self.mix_given else "without target labels"
        method = f"{name}, anchored {basis}."
        if self.n_calibration:
            method = f"{name}, calibrated on {self.n_calibration:,} checked documents."
        return method, self.warnings + self.calibration_warnings

    def doubts(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        return list(self.coverage.about(scores.columns["words"], self.linear.vocabulary.language))

    def score_chunk(self, texts: list[str]) -> Scores:
        columns = self.linear.columns(texts)
        readable = columns["words"][:, 1] > 0
        probabilities = np.where(readable[:, None], self.softmax(columns["z"]), self.anchor.mean)
        # A thumb is no sample of words, to be judged by its length: it is typical of its class.
        rows, k = self.linear.pictured(texts)
        mean, square = self.fitted.anchor.share @ self.fitted.source_moments
        columns["z"][rows] = (self.fitted.source_moments[0, k] - mean) / np.sqrt(square - mean**2)
        probabilities[rows] = normalize(self.fitted.anchor.rates.T.clip(1e-3), "l1")[k]
        columns["words"][rows, 1], readable[rows] = columns["words"][rows, 0], True
        return Scores(probabilities, readable, {}, self.checksum).noting(**columns)

    def trial(self) -> Scores:
        words, plain = self.linear.vocabulary.words, replace(self.linear, encoder_weights=None)
        texts = [" ".join(words[start :: 1 + len(words) // 200]) for start in range(5)]
        scores = replace(self, linear=plain).score_chunk(texts)
        return replace(scores, readable=np.ones(len(texts), bool))

    def calibrated(self, checked: Scores, y: np.ndarray, weights: np.ndarray) -> Self:
        """Return the scorer after a labelled random sample of the pool."""
        self.doubts(checked)
        anchor, surprise = self.fitted.anchor.updated(checked.probabilities, y, weights, self.pool)
        before = "the given prevalence" if self.mix_given else "the estimate without labels"
        doubt = f"The checked labels disagree with {before}. Are they a random sample?"
        doubts = [doubt] if surprise > SURPRISING_ERRORS else []
        return replace(self, anchor=anchor, n_calibration=len(y), calibration_warnings=doubts)
