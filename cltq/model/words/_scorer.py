"""A fitted word scorer: a linear model with one weight a word, a softmax, and the anchor."""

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
from cltq.model.scorer import Scorer
from cltq.model.words import _weights, tuning
from cltq.model.words._diagnostics import SURPRISING_ERRORS, Coverage
from cltq.model.words._moments import reweigh
from cltq.support.checks import text_chunks
from cltq.text import Vocabulary, document_frequency, is_emoji

ALL, KNOWN, COMMON = range(3)  # The columns of a document's counts of ``words``.
_SIGN_BIT = 8  # This bit of a word's hash is its sign in the sketch; the higher ones, its place.
_TRIAL_TEXTS = 5
_TRIAL_WORDS = 200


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
    by_clue: np.ndarray  # `PoolMix.by_statistic`, under its key in saved models.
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
        if self.n_calibration:
            basis = f"calibrated on {self.n_calibration:,} checked documents"
        elif self.mix_given:
            basis = "anchored on the given prevalence"
        else:
            basis = "anchored without target labels"
        return f"{name}, {basis}.", self.warnings + self.calibration_warnings

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        return list(self.coverage.about(scores.columns["words"], self.linear.vocabulary.language))

    def score_chunk(self, texts: list[str]) -> Scores:
        columns = self.linear.columns(texts)
        words = columns["words"]
        readable = words[:, KNOWN] > 0
        probabilities = np.where(readable[:, None], self.softmax(columns["z"]), self.anchor.mean)
        # A thumb is no sample of words, to be judged by its length: it is typical of its class.
        rows, classes = self.linear.emoji_classes(texts)
        class_means, _ = self.fitted.source_moments
        mean, deviation = self.fitted.source_scale
        columns["z"][rows] = (class_means[classes] - mean) / deviation
        probabilities[rows] = normalize(self.fitted.anchor.rates.T.clip(1e-3), "l1")[classes]
        words[rows, KNOWN] = words[rows, ALL]
        readable[rows] = True
        return Scores(probabilities, readable, {}, self.checksum).noting(**columns)

    def trial(self) -> Scores:
        words = self.linear.vocabulary.words
        step = 1 + len(words) // _TRIAL_WORDS
        texts = [" ".join(words[start::step]) for start in range(_TRIAL_TEXTS)]
        without_encoder = replace(self.linear, encoder_weights=None)
        scores = replace(self, linear=without_encoder).score_chunk(texts)
        return replace(scores, readable=np.ones(len(texts), bool))

    def anchored_on(self, labelled: Scores, y: np.ndarray) -> tuple[Self, Scores]:
        """Let labelled documents stand for the pool. Returns the scorer, and their new scores."""
        weights = reweigh(y, self.anchor.share)
        z = labelled.columns["z"] - weights @ labelled.columns["z"]
        z /= np.sqrt(weights @ z**2 + 1e-12)
        scores = replace(labelled, probabilities=self.softmax(z)).noting(z=z)
        anchor = replace(self.anchor, mean=weights @ scores.probabilities)
        return replace(self, anchor=anchor), scores

    def calibrated(self, checked: Scores, y: np.ndarray, weights: np.ndarray) -> Self:
        """Return the scorer after a labelled random sample of the pool."""
        self.diagnose(checked)
        anchor, surprise = self.fitted.anchor.updated(checked.probabilities, y, weights, self.pool)
        before = "the given prevalence" if self.mix_given else "the estimate without labels"
        warning = f"The checked labels disagree with {before}. Are they a random sample?"
        warnings = [warning] if surprise > SURPRISING_ERRORS else []
        return replace(self, anchor=anchor, n_calibration=len(y), calibration_warnings=warnings)


def common_words(scores: Scores) -> int:
    """Return how often the documents use the target language's commonest words."""
    return int(scores.columns["words"][:, COMMON].sum())
