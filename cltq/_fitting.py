"""Joins the parts: from texts and labels to everything that a fitted model holds."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cltq._anchoring import estimate_mix, reweigh
from cltq._checks import (
    QuantificationWarning,
    check_choice,
    check_language,
    check_shares,
    check_texts,
    encode_labels,
    text_chunks,
)
from cltq._diagnostics import Coverage, about_fit, about_language
from cltq._intervals import Anchor, Topics
from cltq._scoring import SOURCE_FOLDS, Link, Scorer, fit_scorer
from cltq.corpus import Corpus
from cltq.pivots import _dictionary_doubt, select_pivots
from cltq.projections import DCI, SCL, Encoder, WordProjection
from cltq.quantifiers import _CLASSICAL, QuaNet
from cltq.quantifiers._classifiers import seeded

if TYPE_CHECKING:
    from cltq.model import CrossLingualQuantifier

PROJECTIONS = {"dci": DCI, "scl": SCL, "encoder": Encoder}
QUANTIFIERS = {q.__name__.lower(): q for q in (*_CLASSICAL.values(), QuaNet)}
MAX_POOL = 100_000
_POOL_SAMPLE = 20_000


@dataclass
class Fitted:
    """All that estimating needs. It holds words and numbers, and no document."""

    classes: np.ndarray
    scorer: Scorer
    link: Link
    anchor: Anchor
    topics: Topics
    coverage: Coverage
    pool: np.ndarray  # The probabilities of the pool's documents, or of a part of them.
    source_moments: np.ndarray  # Each class's mean of z and of z², among the labelled documents.
    quantifier: Any  # None for "auto".
    pivots: pd.DataFrame
    by_clue: np.ndarray
    mix_given: bool
    warnings: list[str]

    def on_source_scale(self, z: np.ndarray, share: np.ndarray) -> np.ndarray:
        """Move the pool's scores to where source scores lie at this mix."""
        mean, square = share @ self.source_moments
        return mean + z * np.sqrt(square - mean**2)


def _at_most(
    texts: Iterable[str], name: str, limit: int, seed: int | None, notes: list[str]
) -> list[str]:
    """Return the texts, or a random `limit` of them, without holding more."""
    rng, total = np.random.default_rng(seed), 0
    kept: list[str] = []
    keys = np.empty(0)
    for chunk in text_chunks(texts, name):
        total += len(chunk)
        kept, keys = kept + chunk, np.r_[keys, rng.random(len(chunk))]
        if len(kept) > limit:
            rows = np.sort(np.argpartition(keys, limit)[:limit])
            kept, keys = [kept[row] for row in rows], keys[rows]
    if total > limit:
        notes.append(f"Fitting used a random {limit:,} of the {total:,} documents in {name}.")
    return kept


def _given_mix(prevalence: Any, classes: np.ndarray) -> np.ndarray:
    names = classes.tolist()
    if not isinstance(prevalence, Mapping | pd.Series):
        raise ValueError(f"target_prevalence must map each of the classes {names} to its share.")
    given = dict(prevalence)
    if set(given) != set(names):
        raise ValueError(
            f"target_prevalence has the classes {list(given)}; the labels have {names}."
        )
    return check_shares([given[name] for name in names], "target_prevalence")


def _projection(
    choice: Any, corpus: Corpus, texts: list[str], labels: np.ndarray
) -> tuple[Any, pd.DataFrame]:
    """Return the fitted projection, and the pivots."""
    # The papers' support of 30 suits their large pools, and leaves a small pool few pivots.
    support = int(np.clip(min(pool.shape[0] for pool in corpus.pool.values()) / 150, 5, 30))
    projection = PROJECTIONS[choice]() if isinstance(choice, str) else clone(choice)
    if isinstance(projection, WordProjection) and not isinstance(choice, str):
        return projection.fit(corpus), projection.pivots_
    with warnings.catch_warnings():
        # The caller asked for no number of pivots, so only a real shortage is worth a warning.
        warnings.simplefilter("ignore", QuantificationWarning)
        if isinstance(projection, WordProjection):
            projection.set_params(support=support, drift_filter=True).fit(corpus)
            return projection, projection.pivots_
        pivots = select_pivots(corpus, support=support)
    return projection.fit(texts, labels), pivots


def _check_component(value: Any, names: Iterable[str], name: str, method: str) -> None:
    if isinstance(value, type) or not all(hasattr(value, m) for m in ("get_params", "fit", method)):
        check_choice(value, list(names), name)


def fit(
    model: "CrossLingualQuantifier",
    texts: Iterable[str],
    labels: Any,
    target_texts: Iterable[str],
    target_prevalence: Any,
    backgrounds: dict[str, Iterable[str] | None],
) -> Fitted:
    """Fit with the model's parameters, leaving the model itself as it is."""
    seed, source, target = model.random_state, model.source_language, model.target_language
    check_language(source, "source_language")
    check_language(target, "target_language")
    _check_component(model.projection, PROJECTIONS, "projection", "transform")
    _check_component(model.quantifier, ["auto", *QUANTIFIERS], "quantifier", "predict")
    texts = check_texts(texts)
    classes, y = encode_labels(labels, len(texts), SOURCE_FOLDS)
    given = None if target_prevalence is None else _given_mix(target_prevalence, classes)
    notes: list[str] = []
    target_texts = _at_most(target_texts, "target_texts", MAX_POOL, seed, notes)
    more = {
        name: [] if extra is None else _at_most(extra, name, MAX_POOL, seed, notes)
        for name, extra in backgrounds.items()
    }
    languages = [
        *about_language(texts, source, "labelled documents"),
        *about_language(target_texts, target, "target documents"),
    ]
    seen = set(target_texts)
    pool = target_texts + [text for text in more["target_background"] if text not in seen]
    corpus = Corpus(
        texts,
        y,
        pool,
        more["source_background"] or None,
        target_language=target,
        source_language=source,
        dictionary=model.dictionary,
    )
    try:
        projection, pivots = _projection(model.projection, corpus, texts, classes[y])
    except ValueError as error:
        raise ValueError(" ".join([*languages, str(error)])) from None
    scorer, source_evidence, evidence = fit_scorer(projection, corpus, texts, target_texts, seed)

    mix = estimate_mix(source_evidence, y, evidence)
    share, variance = (mix.share, mix.variance) if given is None else (given, None)
    source_z = source_evidence.combine(reweigh(y, share))[0]
    link = Link.fit(source_z, y)
    # From the texts again, so that the anchor rests on exactly what `estimate` will see.
    scores = scorer.score(target_texts)
    coverage, scores = Coverage.of(scores), scores.take(scores.readable)
    probabilities, source_probabilities = link(scores.z), link(source_z)

    readers = evidence.reading.views.sum(axis=1).T, evidence.projected.T
    agreement = fmean(map(_correlation, *readers))
    notes += [*languages, *filter(None, [_dictionary_doubt(corpus)])]
    notes += about_fit(len(pivots), len(scores.z), source_probabilities, y, agreement)
    if given is None and mix.misfit > 4:
        notes.append(
            "The estimates of the target documents' mix disagree with each other. Check a random "
            "sample of them by hand."
        )
    if given is not None and (np.abs(given - mix.share) > 0.1 + 3 * np.sqrt(mix.variance)).any():
        notes.append(
            f"The given prevalence, {given.round(2).tolist()}, disagrees with the text, which "
            f"suggests {mix.share.round(2).tolist()}. The given one is used."
        )

    quantifier = None
    if model.quantifier != "auto":
        named = isinstance(model.quantifier, str)
        quantifier = QUANTIFIERS[model.quantifier](random_state=seed) if named else model.quantifier
        quantifier = seeded(quantifier, seed).fit(source_z, y)
    moments = [
        [power[y == k].mean(axis=0) for k in range(len(classes))]
        for power in (source_z, source_z**2)
    ]
    return Fitted(
        classes=classes,
        scorer=scorer,
        link=link,
        anchor=Anchor.fit(source_probabilities, y, probabilities, share, variance),
        topics=Topics.fit(scores.topic, probabilities),
        coverage=coverage,
        pool=np.random.default_rng(seed).permutation(probabilities)[:_POOL_SAMPLE],
        source_moments=np.array(moments),
        quantifier=quantifier,
        pivots=pivots,
        by_clue=mix.by_clue,
        mix_given=given is not None,
        warnings=notes,
    )


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() > 0 and b.std() > 0 else 0.0
