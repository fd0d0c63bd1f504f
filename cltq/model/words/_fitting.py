"""Joins the parts: from texts and labels to everything that a fitted model holds."""

import warnings
from collections.abc import Iterable, Mapping
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import scale

from cltq.corpus import Corpus
from cltq.inference import Anchor, Anchored, Topics
from cltq.model.words import _diagnostics, _weights, tuning
from cltq.model.words._clues import Evidence, estimate_mix, reweigh
from cltq.model.words._linear import LinearWords, has_letter
from cltq.model.words._scorer import Softmax, WordScorer
from cltq.pivots import dictionary_doubt, select_pivots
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
    if isinstance(projection, WordProjection) and not isinstance(choice, str):
        return projection.fit(corpus), projection.pivots_
    # The caller asked for no number of pivots, so only a real shortage is worth a warning.
    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):
        if isinstance(projection, WordProjection):
            projection.set_params(support=support, drift_filter=True).fit(corpus)
            return projection, projection.pivots_
        pivots = select_pivots(corpus, support=support)
    return projection.fit(texts, labels), pivots


def fit_linear(
    projection: Any, corpus: Corpus, texts: list[str], target_texts: list[str], seed: int | None
) -> tuple[LinearWords, Evidence, Evidence]:
    """Return the weights, and the evidence on the labelled and on the readable target documents.

    `projection` is fitted, and the corpus's target pool begins with `target_texts`.
    """
    pool, hashes = corpus.pool["target"], _weights.word_hashes(corpus.vocabulary["target"])
    buckets = _weights.bucket_of(pool, hashes)
    rests = (pool[buckets != b] for b in range(tuning.HASH_BUCKETS))
    known = np.column_stack([document_frequency(rest) > 1 for rest in rests])
    counts = _weights.as_if_new(pool[: len(target_texts)], buckets[: len(target_texts)], known)
    rows = np.flatnonzero(counts.getnnz(axis=1))
    if len(rows) < _FEWEST_FOR_A_TREND:
        raise ValueError(
            f"Only {len(rows)} of the target_texts have words in common with other documents; at "
            f"least {_FEWEST_FOR_A_TREND} are needed, and a thousand is better."
        )
    features, bucket = _weights.word_features(counts[rows]), buckets[rows]
    lengths = _weights.length_terms(features)
    folds = stratified_folds(corpus.y, tuning.SOURCE_FOLDS, seed)
    by_dictionary, source_translated, translated = _weights.by_dictionary(corpus, features, folds)

    # First, a model of the projection alone.
    common = np.zeros(len(hashes), bool)
    common[np.argsort(-document_frequency(pool), kind="stable")[:_COMMON_WORDS]] = True
    weights = np.zeros((len(hashes), tuning.HASH_BUCKETS, len(corpus.classes)))
    trend = np.zeros((tuning.HASH_BUCKETS, 2, len(corpus.classes)))
    linear = LinearWords(corpus.vocabulary["target"], hashes, known, common, weights, trend)
    if isinstance(projection, WordProjection):
        linear.weights, source_scores = _weights.by_projection(projection, corpus, buckets, folds)
        # Each bucket's weights have an offset of their own.
        for f in range(tuning.HASH_BUCKETS):
            own = bucket == f if (bucket == f).sum() >= _FEWEST_FOR_A_TREND else bucket >= 0
            as_own = features[own] @ linear.weights[:, f]
            linear.trend[f] = _weights.length_trend(as_own, lengths[own])
    else:
        linear.encoder = projection
        vectors = _weights.encoded(projection, texts)
        linear.encoder_weights, source_scores = _weights.learn_direction(vectors, corpus.y, folds)
    scores = linear.z([target_texts[row] for row in rows], features, bucket)
    bias = _weights.topic_bias(features, idf(pool), scores, translated)
    linear.weights -= bias[:, None]

    source = Evidence(source_translated, source_scores, _weights.length_terms(corpus.labelled))
    target = Evidence(translated, scores - features @ bias, lengths)
    _, factors, trend = target.combine(np.full(len(rows), 1 / len(rows)))
    linear.weights = factors[0] * by_dictionary[:, None] + factors[1] * linear.weights
    linear.trend = trend + factors[1] * linear.trend
    if linear.encoder_weights is not None:
        linear.encoder_weights *= factors[1]
    return linear, source, target


def _anchor(
    source: np.ndarray, y: np.ndarray, pool: np.ndarray, share: np.ndarray, variance: np.ndarray
) -> Anchor:
    """Take the slope from the source probabilities, and the level from the pool's."""
    rates, n_classes = class_means(source, y), len(share)
    gap = max((np.trace(rates) - 1) / (n_classes - 1), 1e-6)
    kept = max(gap**tuning.GAP_EXPONENT, tuning.GAP_FLOOR)
    within = np.mean([np.cov(source[y == k].T) for k in range(n_classes)], axis=0)
    # What the gaps lose in crossing languages turns into noise.
    within += (1 - kept**2) * np.cov(rates, bias=True)
    sampling = np.trace(within) / (n_classes - 1) * np.mean(1 / np.bincount(y)) / gap**2
    slope = tuning.SLOPE_DEVIATION**2 + sampling
    return Anchor(share, variance, pool.mean(axis=0), kept * rates, slope, within, len(pool))


def fit_words(
    model: Any,
    texts: list[str],
    labels: Any,
    unlabelled: dict[str, Iterable[str]],
    prevalence: Any,
) -> WordScorer:
    """Fit with a `CrossLingualQuantifier`'s parameters. `unlabelled` has `fit`'s other texts."""
    seed, source, target = model.random_state, model.source_language, model.target_language
    classes, y = encode_labels(labels, len(texts), tuning.SOURCE_FOLDS)
    given = None if prevalence is None else _given_mix(prevalence, classes)
    notes: list[str] = []
    pools = {name: _at_most(name, part, seed, notes) for name, part in unlabelled.items()}
    own, more = pools["target_texts"], pools.get("target_background", [])
    languages = [*_diagnostics.about_language(texts, source, "labelled documents")]
    languages += _diagnostics.about_language(own, target, "target documents")
    seen, worded = set(own), list(filter(has_letter, own))
    pool = [*worded, *filterfalse(has_letter, own), *(text for text in more if text not in seen)]
    options = {"target_language": target, "source_language": source, "dictionary": model.dictionary}
    corpus = Corpus(texts, y, pool, pools.get("source_background"), **options)
    try:
        projection, pivots = fit_projection(model.projection, corpus, texts, classes[y])
    except ValueError as error:
        raise ValueError(" ".join([*languages, str(error)])) from None
    linear, source_evidence, evidence = fit_linear(projection, corpus, texts, worded, seed)

    mix = estimate_mix(source_evidence, y, evidence)
    share, variance = mix.share, mix.variance
    if given is not None:
        share, variance = given, np.full(len(given), tuning.GIVEN_DEVIATION**2)
    source_z = source_evidence.combine(reweigh(y, share))[0]
    link = logistic(source_z, y)
    softmax = Softmax(link[:-1], link[-1])
    # From the texts again, so that the anchor rests on exactly what `estimate` will see.
    chunks = [linear.columns(chunk) for chunk in text_chunks(worded)]
    z, topic, words = (np.concatenate([c[key] for c in chunks]) for key in ("z", "topic", "words"))
    readable = words[:, 1] > 0
    probabilities, source_probabilities = softmax(z[readable]), softmax(source_z)

    both = evidence.translated.views.sum(axis=1), evidence.projected
    agreement = np.mean(scale(both[0]) * scale(both[1]))  # The mean of the classes' correlations.
    notes += [*languages, *filter(None, [dictionary_doubt(corpus)])]
    notes += _diagnostics.about_fit(
        len(pivots), len(probabilities), source_probabilities, y, agreement
    )
    notes += _diagnostics.about_mix(mix, given)

    quantifier = None
    choice = model.quantifier
    if choice != "auto":
        unfitted = QUANTIFIERS[choice](random_state=seed) if isinstance(choice, str) else choice
        quantifier = seeded(unfitted, seed).fit(source_z, y)
    moments = np.array([pd.DataFrame(source_z**power).groupby(y).mean() for power in (1, 2)])
    anchor = _anchor(source_probabilities, y, probabilities, share, variance)
    topics = Topics.fit(topic[readable], probabilities)
    return WordScorer(
        classes=classes,
        linear=linear,
        softmax=softmax,
        fitted=Anchored(anchor, topics, tuning.TOPIC_SHIFT, quantifier, moments),
        coverage=_diagnostics.Coverage.of(words),
        pool=np.random.default_rng(seed).permutation(probabilities)[:_POOL_SAMPLE],
        pivots=pivots,
        by_clue=mix.by_clue,
        mix_given=given is not None,
        warnings=notes,
        anchor=anchor,
    )
