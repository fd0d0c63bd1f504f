"""Two sets of word weights from the source labels: through the dictionary, and the projection.

Every score for a document seen in fitting comes from weights that were learnt without it.
"""

import zlib
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from cltq.corpus import Corpus
from cltq.model.words import tuning
from cltq.projections import WordProjection
from cltq.quantifiers.classifiers import Folds, logistic
from cltq.text import Vocabulary, document_frequency, idf, presence


def word_hashes(vocabulary: Vocabulary) -> np.ndarray:
    """Return a number for each word that looks random, and is the same on every machine."""
    hashes = np.array([zlib.crc32(word.encode()) for word in vocabulary.words], np.uint64)
    return (hashes * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)).astype(np.int64)


def bucket_of(counts: sparse.csr_matrix, hashes: np.ndarray) -> np.ndarray:
    """Return each document's bucket. It follows from the words alone, so new documents have one."""
    sums = counts @ (hashes % tuning.HASH_BUCKETS).astype(float)
    return sums.astype(np.int64) % tuning.HASH_BUCKETS


def as_if_new(
    counts: sparse.csr_matrix, bucket: np.ndarray, known: np.ndarray
) -> sparse.csr_matrix:
    """Drop the words that are known only thanks to the document's own bucket."""
    counts = counts.copy()
    counts.data *= known[counts.indices, np.repeat(bucket, np.diff(counts.indptr))]
    counts.eliminate_zeros()
    return counts


def word_features(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return word presence over the root of the length, so that noise is alike at all lengths."""
    features, sizes = presence(counts), np.diff(counts.indptr)
    features.data /= np.repeat(np.sqrt(sizes + tuning.LENGTH_OFFSET, dtype=np.float32), sizes)
    return features


def length_terms(features: sparse.csr_matrix) -> np.ndarray:
    """Return what a document would score if every word weighed 1, beside a constant."""
    sizes = np.diff(features.indptr)
    return np.column_stack([np.ones(len(sizes)), sizes / np.sqrt(sizes + tuning.LENGTH_OFFSET)])


def encoded(encoder: Any, texts: list[str]) -> np.ndarray:
    """Return a transformer's vectors as a dense array."""
    vectors = encoder.transform(texts)
    return np.asarray(vectors.toarray() if sparse.issparse(vectors) else vectors, float)


def length_trend(values: np.ndarray, lengths: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    """Return the weighted least-squares coefficients of `values` on the length terms."""
    weighted = lengths.T * weights
    return np.linalg.pinv(weighted @ lengths) @ (weighted @ values)


def detrended(values: np.ndarray, lengths: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    """Return the values without their trend with length."""
    return values - lengths @ length_trend(values, lengths, weights)


class Translated(NamedTuple):
    """What the dictionary's weights make of some documents. The last axis is always the class.

    In the last two, common words count for little, since a small difference in how two languages
    use one would swamp the rest.
    """

    views: np.ndarray  # The score, split among disjoint parts of the vocabulary.
    balance: np.ndarray  # The evidence for a class, less that against it.
    strength: np.ndarray  # The two added.


def _polarity(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Return words × classes weights in (−1, 1): how far each word leans to a class or the rest."""
    documents = np.column_stack([document_frequency(counts[y == k]) for k in range(y.max() + 1)])
    totals = np.maximum(documents.sum(axis=0), 1)
    rates = documents / totals
    rest = (rates.sum(axis=1, keepdims=True) - rates) / (len(totals) - 1)
    # Back to counts, as if all classes were of one size.
    own, rest = (part / np.mean(1 / totals) for part in (rates, rest))
    evidence = (own - rest) ** 2 / (own + rest + 1)
    shrunk = (own - rest) / (own + rest + tuning.POLARITY_DOCUMENTS) * evidence
    shrunk /= evidence + tuning.POLARITY_EVIDENCE
    return shrunk * (documents.sum(axis=1, keepdims=True) >= tuning.FEWEST_DOCUMENTS)


def _apply(
    features: sparse.csr_matrix, weights: np.ndarray, damped: np.ndarray, hashes: np.ndarray
) -> Translated:
    parts = np.eye(tuning.VIEWS)[hashes // tuning.HASH_BUCKETS % tuning.VIEWS]
    views = np.stack([features @ (parts * column[:, None]) for column in weights.T], axis=-1)
    return Translated(views, features @ damped, features @ np.abs(damped))


def by_dictionary(
    corpus: Corpus, target_features: sparse.csr_matrix, folds: Folds
) -> tuple[np.ndarray, Translated, Translated]:
    """Return target words × classes weights, and the labelled and target documents' scores."""
    pool, labelled = corpus.pool["target"], corpus.labelled
    in_source, in_target = document_frequency(labelled), document_frequency(pool) + 1.0
    # Each use of a source word is shared among its translations. A target word that is far more
    # common than the uses it receives means something else most of the time, and weighs less.
    shares = normalize(corpus.links @ sparse.diags(np.sqrt(in_target)), "l1")
    uses = sparse.diags(in_source.astype(float)) @ shares
    received, observed = np.ravel(uses.sum(axis=0)), in_target * labelled.nnz / pool.nnz
    trust = np.minimum(1, tuning.TRUSTED_EXCESS * received / observed)
    trust /= received + tuning.OTHER_SENSES * observed
    carry = (uses @ sparse.diags(trust)).tocsr()
    damping = 1 / (1 + tuning.DAMPING * in_source[:, None] / labelled.nnz)

    def translated(rows: Any) -> list[np.ndarray]:
        polarity = _polarity(labelled[rows], corpus.y[rows])
        return [carry.T @ polarity, carry.T @ (polarity * damping)]

    features, hashes = word_features(labelled), word_hashes(corpus.vocabulary["source"])
    back, parts = normalize(carry, "l1"), []
    for train, held_out in folds:
        # There and back, so that the source scores lose what translation loses.
        weights, damped = (back @ w for w in translated(train))
        parts.append(_apply(features[held_out], weights, damped, hashes))
    order = np.argsort(np.concatenate([held_out for _, held_out in folds]))
    source = Translated(*(np.concatenate(arrays)[order] for arrays in zip(*parts, strict=True)))

    weights, damped = translated(slice(None))
    hashes = word_hashes(corpus.vocabulary["target"])
    return weights, source, _apply(target_features, weights, damped, hashes)


def learn_direction(X: np.ndarray, y: np.ndarray, folds: Folds) -> tuple[np.ndarray, np.ndarray]:
    """Return dimensions × classes coefficients, and the documents' held-out scores."""
    scale = np.maximum(X.std(axis=0), 1e-9)
    X = (X - X.mean(axis=0)) / scale
    C = tuning.TOTAL_C / len(y)
    scores = np.empty((len(y), y.max() + 1))
    for train, held_out in folds:
        scores[held_out] = X[held_out] @ logistic(X[train], y[train], C)[:-1]
    return logistic(X, y, C)[:-1] / scale[:, None], scores


def by_projection(
    projection: WordProjection, corpus: Corpus, buckets: np.ndarray, folds: Folds
) -> tuple[np.ndarray, np.ndarray]:
    """Return target words × buckets × classes weights, and the labelled documents' scores.

    The weights for a bucket's documents come from the rest of the target pool.
    """
    features, pool = word_features(corpus.labelled), corpus.pool["target"]
    vectors = projection.word_vectors_["source"] * idf(corpus.pool["source"])[:, None]
    X, lengths = (features @ vectors).astype(float), length_terms(features)
    coefficients, scores = learn_direction(detrended(X, lengths), corpus.y, folds)
    weights = [
        projection.target_vectors(rest) @ coefficients.astype(np.float32) * idf(rest)[:, None]
        for rest in (pool[buckets != b] for b in range(tuning.HASH_BUCKETS))
    ]
    return np.stack(weights, axis=1).astype(float), scores


def topic_bias(
    features: sparse.csr_matrix, rarity: np.ndarray, projected: np.ndarray, translated: Translated
) -> np.ndarray:
    """Return words × classes weights for the part of the projection's score that is only topic.

    A projection takes any theme that goes with some pivots for a sign of the class. The dictionary
    is far less prone to that, so where the two differ along the pool's main themes, it is believed.
    """
    lengths = length_terms(features)
    scale = rarity * (document_frequency(features) >= tuning.THEME_DOCUMENTS)
    scaled = features @ sparse.diags(scale)
    _, sizes, themes = randomized_svd(scaled, tuning.BIAS_THEMES, n_iter=3, random_state=0)
    themes = themes[sizes > 1e-6].T * scale[:, None]
    worded = detrended(translated.views.sum(axis=1), lengths)
    projected = detrended(projected, lengths)
    excess = projected - worded * projected.std(axis=0) / (worded.std(axis=0) + 1e-12)
    predictors = np.column_stack([features @ themes, lengths])
    return themes @ np.linalg.lstsq(predictors, excess)[0][: themes.shape[1]]
