"""Fits the word method: from texts and labels to a scorer."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import scale

from cltq.corpus import Corpus
from cltq.inference import Anchor, Anchored, Topics
from cltq.model.words import _diagnostics, _weights, tuning
from cltq.model.words._moments import Evidence, estimate_mix, reweigh
from cltq.model.words._scorer import KNOWN, LinearWords, Softmax, WordScorer, has_letter
from cltq.pivots import dictionary_warning, select_pivots
from cltq.projections import DCI, SCL, WordProjection
from cltq.quantifiers import QUANTIFIERS, class_means
from cltq.quantifiers.classifiers import logistic, seeded, stratified_folds
from cltq.sentences import Encoder
from cltq.support.checks import QuantificationWarning, check_shares, encode_labels, text_chunks
from cltq.support.spool import checked_spool
from cltq.text import document_frequency, idf

PROJECTIONS = {"dci": DCI, "scl": SCL, "encoder": Encoder}
MAX_POOL = 100_000
_POOL_SAMPLE = 20_000
_COMMON_WORDS = 100
_FEWEST_FOR_A_TREND = 25


def _at_most(name: str, texts: Any, seed: int | None, notes: list[str]) -> list[str]:
    spool = checked_spool(texts, name)
    if (total := len(spool)) > MAX_POOL:
        notes.append(f"Fitting used a random {MAX_POOL:,} of the {total:,} documents in {name}.")
    chosen = np.argsort(np.random.default_rng(seed).random(total))[:MAX_POOL]
    return [spool[i] for i in np.sort(chosen)]


def _given_mix(prevalence: Any, classes: np.ndarray) -> np.ndarray:
    names = classes.tolist()
    if not isinstance(prevalence, Mapping | pd.Series):
        raise ValueError(f"target_prevalence must map each of the classes {names} to its share.")
    given = dict(prevalence)
    if set(given) != set(names):
        raise ValueError(f"target_prevalence has the classes {[*given]}; the labels have {names}.")
    return check_shares([given[name] for name in names], "target_prevalence")


def fit_projection(
    choice: Any, corpus: Corpus, texts: list[str], labels: np.ndarray
) -> tuple[Any, pd.DataFrame]:
    """Return the fitted projection, and the pivots."""
    size = min(pool.shape[0] for pool in corpus.pool.values())
    support = int(np.clip(size / tuning.DOCUMENTS_A_SUPPORT, *tuning.SUPPORT_RANGE))
    projection = PROJECTIONS[choice]() if isinstance(choice, str) else clone(choice)
    if isinstance(choice, WordProjection):
        return projection.fit(corpus), projection.pivots_
    # The caller asked for no number of pivots, so only a real shortage is worth a warning.
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        if isinstance(projection, WordProjection):
            projection.set_params(support=support, drift_filter=True).fit(corpus)
            return projection, projection.pivots_
        pivots = select_pivots(corpus, support=support)
    return projection.fit(texts, labels), pivots


def _bucket_trends(
    weights: np.ndarray, features: sparse.csr_matrix, bucket: np.ndarray
) -> np.ndarray:
    """Return the trend with length under each bucket's weights, which have their own offset."""
    trends = []
    for b in range(tuning.HASH_BUCKETS):
        own = features[bucket == b]
        if own.shape[0] < _FEWEST_FOR_A_TREND:
            own = features
        trends.append(_weights.length_trend(own @ weights[:, b], _weights.length_terms(own)))
    return np.array(trends)


def fit_linear(
    projection: Any, corpus: Corpus, texts: list[str], target_texts: list[str], seed: int | None
) -> tuple[LinearWords, Evidence, Evidence]:
    """Return the weights, and the evidence on the labelled and on the readable target documents.

    `projection` is fitted, and the corpus's target pool begins with `target_texts`.
    """
    pool = corpus.pool["target"]
    hashes = _weights.word_hashes(corpus.vocabulary["target"])
    buckets = _weights.bucket_of(pool, hashes)
    rests = (pool[buckets != b] for b in range(tuning.HASH_BUCKETS))
    known = np.column_stack([document_frequency(rest) > 1 for rest in rests])
    common = np.zeros(len(hashes), bool)
    common[np.argsort(-document_frequency(pool), kind="stable")[:_COMMON_WORDS]] = True

    n = len(target_texts)
    counts = _weights.as_if_new(pool[:n], buckets[:n], known)
    rows = np.flatnonzero(counts.getnnz(axis=1))
    if len(rows) < _FEWEST_FOR_A_TREND:
        raise ValueError(
            f"Only {len(rows)} of the target_texts have words in common with other documents; at "
            f"least {_FEWEST_FOR_A_TREND} are needed, and a thousand is better."
        )
    features = _weights.word_features(counts[rows])
    folds = stratified_folds(corpus.y, tuning.SOURCE_FOLDS, seed)
    by_dictionary, source_translated, translated = _weights.by_dictionary(corpus, features, folds)

    # First, a model of the projection alone.
    lengths = _weights.length_terms(features)
    weights = np.zeros((*known.shape, len(corpus.classes)))
    trend = np.zeros((tuning.HASH_BUCKETS, lengths.shape[1], len(corpus.classes)))
    linear = LinearWords(corpus.vocabulary["target"], hashes, known, common, weights, trend)
    if isinstance(projection, WordProjection):
        linear.weights, source_scores = _weights.by_projection(projection, corpus, buckets, folds)
        linear.trend = _bucket_trends(linear.weights, features, buckets[rows])
    else:
        linear.encoder = projection
        vectors = _weights.encoded(projection, texts)
        linear.encoder_weights, source_scores = _weights.learn_direction(vectors, corpus.y, folds)
    scores = linear.z([target_texts[row] for row in rows], features, buckets[rows])
    bias = _weights.topic_bias(features, idf(pool), scores, translated)
    linear.weights -= bias[:, None]

    # Then the dictionary joins it, so that the sum is standardised over the target documents.
    source = Evidence(source_translated, source_scores, _weights.length_terms(corpus.labelled))
    distance = _weights.subject_distance(corpus, features)
    target = Evidence(translated, scores - features @ bias, lengths, distance)
    _, (of_dictionary, of_projection), trend = target.combine(np.full(len(rows), 1 / len(rows)))
    linear.weights = of_dictionary * by_dictionary[:, None] + of_projection * linear.weights
    linear.trend = trend + of_projection * linear.trend
    if linear.encoder_weights is not None:
        linear.encoder_weights *= of_projection
    return linear, source, target


def _anchor(
    source: np.ndarray, y: np.ndarray, pool: np.ndarray, share: np.ndarray, variance: np.ndarray
) -> Anchor:
    """Take the slope from the source probabilities, and the level from the pool's."""
    n_classes = len(share)
    rates = class_means(source, y)
    gap = max((np.trace(rates) - 1) / (n_classes - 1), 1e-6)  # With two classes, tpr − fpr.
    kept = max(gap**tuning.GAP_EXPONENT, tuning.GAP_FLOOR)
    within = np.mean([np.cov(source[y == k].T) for k in range(n_classes)], axis=0)
    # What the gaps lose in crossing languages turns into noise.
    within += (1 - kept**2) * np.cov(rates, bias=True)
    gap_variance = np.trace(within) / (n_classes - 1) * np.mean(1 / np.bincount(y))
    slope_variance = tuning.SLOPE_DEVIATION**2 + gap_variance / gap**2
    mean = pool.mean(axis=0)
    return Anchor(share, variance, mean, kept * rates, slope_variance, within, len(pool))


def _fit_quantifier(choice: Any, z: np.ndarray, y: np.ndarray, seed: int | None) -> Any:
    if choice == "auto":
        return None
    unfitted = QUANTIFIERS[choice](random_state=seed) if isinstance(choice, str) else choice
    return seeded(unfitted, seed).fit(z, y)


def fit_words(
    model: Any,
    texts: list[str],
    labels: Any,
    unlabelled: dict[str, Iterable[str]],
    prevalence: Any,
) -> WordScorer:
    """Fit with a `CrossLingualQuantifier`'s parameters. `unlabelled` has `fit`'s other texts."""
    seed = model.random_state
    classes, y = encode_labels(labels, len(texts), tuning.SOURCE_FOLDS)
    given = None if prevalence is None else _given_mix(prevalence, classes)
    notes: list[str] = []
    pools = {name: _at_most(name, part, seed, notes) for name, part in unlabelled.items()}
    own = pools["target_texts"]
    wrong_language = [
        *_diagnostics.about_language(texts, model.source_language, "labelled documents"),
        *_diagnostics.about_language(own, model.target_language, "target documents"),
    ]

    # Count the words, and learn their weights.
    with_letters = list(filter(has_letter, own))
    seen = set(own)
    background = [text for text in pools.get("target_background", []) if text not in seen]
    corpus = Corpus(
        texts,
        y,
        [*with_letters, *filterfalse(has_letter, own), *background],
        pools.get("source_background"),
        target_language=model.target_language,
        source_language=model.source_language,
        dictionary=model.dictionary,
    )
    try:
        projection, pivots = fit_projection(model.projection, corpus, texts, classes[y])
    except ValueError as error:
        raise ValueError(" ".join([*wrong_language, str(error)])) from None
    linear, source, target = fit_linear(projection, corpus, texts, with_letters, seed)

    # Estimate the pool's mix, and learn what scores mean from the source at that mix.
    mix = estimate_mix(source, y, target)
    share = mix.share if given is None else given
    variance = mix.variance if given is None else np.full(len(given), tuning.GIVEN_DEVIATION**2)
    source_z, _, _ = source.combine(reweigh(y, share))
    link = logistic(source_z, y)
    softmax = Softmax(coefficients=link[:-1], intercept=link[-1])
    source_probabilities = softmax(source_z)
    moments = np.array([pd.DataFrame(source_z**power).groupby(y).mean() for power in (1, 2)])
    quantifier = _fit_quantifier(model.quantifier, source_z, y, seed)

    # Score the pool from its texts again, so that the anchor rests on what `estimate` will see.
    chunks = [linear.columns(chunk) for chunk in text_chunks(with_letters)]
    z, topic, words = (np.concatenate([c[key] for c in chunks]) for key in ("z", "topic", "words"))
    readable = words[:, KNOWN] > 0
    probabilities = softmax(z[readable])
    anchor = _anchor(source_probabilities, y, probabilities, share, variance)
    topics = Topics.fit(topic[readable], probabilities)

    correlation = np.mean(scale(target.translated.score) * scale(target.projected))
    notes += wrong_language
    if warning := dictionary_warning(corpus):
        notes.append(warning)
    notes += _diagnostics.about_fit(
        len(pivots), len(probabilities), source_probabilities, y, correlation
    )
    notes += _diagnostics.about_mix(mix, given)
    return WordScorer(
        classes=classes,
        linear=linear,
        softmax=softmax,
        fitted=Anchored(anchor, topics, tuning.TOPIC_SHIFT, quantifier, moments),
        coverage=_diagnostics.Coverage.of(words),
        pool=np.random.default_rng(seed).permutation(probabilities)[:_POOL_SAMPLE],
        pivots=pivots,
        by_clue=mix.by_statistic,
        mix_given=given is not None,
        warnings=notes,
        anchor=anchor,
    )
