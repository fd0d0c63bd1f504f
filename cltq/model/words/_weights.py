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

_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which scatters the bits.
_DROPPED_BITS = np.uint64(40)


def word_hashes(vocabulary: Vocabulary) -> np.ndarray:
    """Return a number for each word that looks random, and is the same on every machine."""
    hashes = np.array([zlib.crc32(word.encode()) for word in vocabulary.words], np.uint64)
    return (hashes * _FIBONACCI >> _DROPPED_BITS).astype(np.int64)


def bucket_of(counts: sparse.csr_matrix, hashes: np.ndarray) -> np.ndarray:
    """Return each document's bucket. It follows from the words alone, so new documents have one."""
    sums = counts @ (hashes % tuning.HASH_BUCKETS).astype(float)
    return sums.astype(np.int64) % tuning.HASH_BUCKETS


def as_if_new(
    counts: sparse.csr_matrix, bucket: np.ndarray, known: np.ndarray
) -> sparse.csr_matrix:
    """Drop the words that are known only thanks to the document's own bucket."""
    counts = counts.copy()
    bucket_of_entry = np.repeat(bucket, counts.getnnz(axis=1))
    counts.data *= known[counts.indices, bucket_of_entry]
    counts.eliminate_zeros()
    return counts


def word_features(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return word presence over the root of the length, so that noise is alike at all lengths."""
    features = presence(counts)
    sizes = counts.getnnz(axis=1)
    features.data /= np.repeat(np.sqrt(sizes + tuning.LENGTH_OFFSET, dtype=np.float32), sizes)
    return features


def length_terms(features: sparse.csr_matrix) -> np.ndarray:
    """Return what a document would score if every word weighed 1, beside a constant."""
    sizes = features.getnnz(axis=1)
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

    @property
    def score(self) -> np.ndarray:
        """The score from all of the vocabulary."""
        return self.views.sum(axis=1)


def _class_frequencies(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Return words × classes counts of the documents that hold each word."""
    return np.column_stack([document_frequency(counts[y == k]) for k in range(y.max() + 1)])


def _polarity(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Return words × classes weights in (−1, 1): how far each word leans to a class or the rest."""
    documents = _class_frequencies(counts, y)
    totals = np.maximum(documents.sum(axis=0), 1)
    # The counts as they would be if all classes were of one size.
    own = documents / totals / np.mean(1 / totals)
    rest = (own.sum(axis=1, keepdims=True) - own) / (len(totals) - 1)
    polarity = (own - rest) / (own + rest + tuning.POLARITY_DOCUMENTS)
    chi_square = (own - rest) ** 2 / (own + rest + 1)
    reliability = chi_square / (chi_square + tuning.POLARITY_EVIDENCE)
    polarity[documents.sum(axis=1) < tuning.FEWEST_DOCUMENTS] = 0
    return polarity * reliability


def _translation_matrix(corpus: Corpus) -> sparse.csr_matrix:
    """Return source × target words: how much of a source word's weight each translation gets."""
    pool = corpus.pool["target"]
    in_source = document_frequency(corpus.labelled).astype(float)
    in_target = document_frequency(pool) + 1.0
    # Each use of a source word is shared among its translations.
    shares = normalize(corpus.links @ sparse.diags(np.sqrt(in_target)), "l1")
    uses = sparse.diags(in_source) @ shares
    # A target word that is far more common than the uses it receives means something else most
    # of the time, and weighs less.
    received = np.ravel(uses.sum(axis=0))
    observed = in_target * corpus.labelled.nnz / pool.nnz
    trust = np.minimum(1, tuning.TRUSTED_EXCESS * received / observed)
    all_uses = received + tuning.OTHER_SENSES * observed
    return (uses @ sparse.diags(trust / all_uses)).tocsr()


def _translated(
    features: sparse.csr_matrix, weights: np.ndarray, damped: np.ndarray, hashes: np.ndarray
) -> Translated:
    view_of_word = hashes // tuning.HASH_BUCKETS % tuning.VIEWS
    in_view = np.eye(tuning.VIEWS)[view_of_word]
    views = np.stack([features @ (in_view * column[:, None]) for column in weights.T], axis=-1)
    return Translated(views, features @ damped, features @ np.abs(damped))


def by_dictionary(
    corpus: Corpus, target_features: sparse.csr_matrix, folds: Folds
) -> tuple[np.ndarray, Translated, Translated]:
    """Return target words × classes weights, and the labelled and target documents' scores."""
    labelled = corpus.labelled
    translation = _translation_matrix(corpus)
    damping = 1 / (1 + tuning.DAMPING * document_frequency(labelled)[:, None] / labelled.nnz)

    def target_weights(rows: Any) -> tuple[np.ndarray, np.ndarray]:
        polarity = _polarity(labelled[rows], corpus.y[rows])
        return translation.T @ polarity, translation.T @ (polarity * damping)

    # There and back, so that the source scores lose what translation loses.
    back = normalize(translation, "l1")
    features = word_features(labelled)
    hashes = word_hashes(corpus.vocabulary["source"])
    by_fold = []
    for train, held_out in folds:
        weights, damped = target_weights(train)
        by_fold.append(_translated(features[held_out], back @ weights, back @ damped, hashes))
    order = np.argsort(np.concatenate([held_out for _, held_out in folds]))
    source = Translated(*(np.concatenate(field)[order] for field in zip(*by_fold, strict=True)))

    weights, damped = target_weights(slice(None))
    hashes = word_hashes(corpus.vocabulary["target"])
    return weights, source, _translated(target_features, weights, damped, hashes)


def subject_distance(corpus: Corpus, target_features: sparse.csr_matrix) -> float:
    """Return the part of the source's commonest words that is missing from the target documents.

    Reviews of films lack the "read" and "author" of reviews of books. Each word counts by its rate
    in the class that uses it least, so that no mix of the classes explains its absence. A word
    with no translation in the target vocabulary is left out, since the dictionary may be at fault.
    """
    links = corpus.links.astype(bool)
    rates = normalize(_class_frequencies(corpus.labelled, corpus.y), "l1", axis=0)
    expected = np.where(links.getnnz(axis=1), rates.min(axis=1), 0)
    found = links @ (document_frequency(target_features) / target_features.nnz)
    missing = (expected - tuning.SUBJECT_TOLERANCE * found).clip(0)
    commonest = np.argsort(-expected, kind="stable")[: tuning.SUBJECT_WORDS]
    return missing[commonest].sum() / (expected[commonest].sum() + 1e-12)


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
    features = word_features(corpus.labelled)
    vectors = projection.word_vectors_["source"] * idf(corpus.pool["source"])[:, None]
    X = detrended((features @ vectors).astype(float), length_terms(features))
    coefficients, scores = learn_direction(X, corpus.y, folds)
    weights = []
    for bucket in range(tuning.HASH_BUCKETS):
        rest = corpus.pool["target"][buckets != bucket]
        word_scores = projection.target_vectors(rest) @ coefficients.astype(np.float32)
        weights.append(word_scores * idf(rest)[:, None])
    return np.stack(weights, axis=1).astype(float), scores


def topic_bias(
    features: sparse.csr_matrix, rarity: np.ndarray, projected: np.ndarray, translated: Translated
) -> np.ndarray:
    """Return words × classes weights for the part of the projection's score that is only topic.

    A projection takes any theme that goes with some pivots for a sign of the class. The dictionary
    is far less prone to that, so where the two differ along the pool's main themes, the
    dictionary's weights are kept.
    """
    lengths = length_terms(features)
    scale = np.where(document_frequency(features) >= tuning.THEME_DOCUMENTS, rarity, 0)
    scaled = features @ sparse.diags(scale)
    _, sizes, directions = randomized_svd(scaled, tuning.BIAS_THEMES, n_iter=3, random_state=0)
    themes = directions[sizes > 1e-6].T * scale[:, None]
    dictionary = detrended(translated.score, lengths)
    projected = detrended(projected, lengths)
    excess = projected - dictionary * projected.std(axis=0) / (dictionary.std(axis=0) + 1e-12)
    predictors = np.column_stack([features @ themes, lengths])
    coefficients = np.linalg.lstsq(predictors, excess)[0]
    return themes @ coefficients[: themes.shape[1]]
