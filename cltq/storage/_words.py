"""The keys of a saved word model. They are the format's own, and never follow a renaming."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from cltq.dictionary import Dictionary
from cltq.inference import Anchor, Anchored, Topics
from cltq.scorers.words import (
    PROJECTIONS,
    QUANTIFIERS,
    Coverage,
    LinearWords,
    Softmax,
    WordScorer,
    tuning,
)
from cltq.storage._archive import Record, not_built_in
from cltq.text import Vocabulary

_ANCHOR = ("share", "variance", "mean", "gaps", "slope_variance", "within", "n_documents")
# Each section's keys, in the order of the values that `words_record` gives them.
_SECTIONS = {
    "fitted": ("classes", "pool", "source_moments", "by_clue", "mix_given", "warnings"),
    "vocabulary": ("words", "language"),
    "scorer": ("hashes", "known", "common", "weights", "trend", "encoder_weights"),
    "link": ("coefficients", "intercept"),
    "anchor": _ANCHOR,
    "calibrated_anchor": _ANCHOR,
    "calibration": ("n_calibration", "calibration_warnings"),
    "topics": ("by_class", "variance"),
    "coverage": ("known", "common"),
}
_COMPONENTS = PROJECTIONS | QUANTIFIERS
_CLASSIFIERS = {"logistic": LogisticRegression, "svm": LinearSVC}
# What fitted quantifiers and their classifiers hold, by their public names.
_LEARNT = {"classes_", "n_features_in_", "coef_", "intercept_", "rates_", "prior_"}
_LEARNT |= {"histograms_", "centres_", "weights_"}
_ROLES = {"classifier_", "hard_classifier_"}


def _values(owner: Any) -> list[Any]:
    return [getattr(owner, field.name) for field in fields(owner)]


def _kind(value: Any, kinds: Mapping[str, type]) -> str:
    for name, kind in kinds.items():
        if type(value) is kind:
            return name
    raise not_built_in(value)


def _describe(component: Any) -> Any:
    if component is None or isinstance(component, str):
        return component
    return {"kind": _kind(component, _COMPONENTS), "parameters": component.get_params(deep=False)}


def _build(description: Any) -> Any:
    if not isinstance(description, dict):
        return description
    return _COMPONENTS[description["kind"]](**description["parameters"])


def _learnt(owner: Any) -> Record:
    state = vars(owner)
    return {name: state[name] for name in sorted(_LEARNT & set(state))} | {
        role: {"kind": _kind(state[role], _CLASSIFIERS)} | _learnt(state[role])
        for role in sorted(_ROLES & set(state))
    }


def _taught(owner: Any, record: Record) -> Any:
    vars(owner).update({name: record[name] for name in _LEARNT & set(record)})
    for role in _ROLES & set(record):
        setattr(owner, role, _taught(_CLASSIFIERS[record[role]["kind"]](), record[role]))
    return owner


def words_record(parameters: Record, s: WordScorer) -> Record:
    """Return a word model's record."""
    dictionary, quantifier = parameters["dictionary"], s.fitted.quantifier
    if isinstance(dictionary, Mapping):
        dictionary = Dictionary(dictionary)
    if isinstance(dictionary, Dictionary):
        dictionary = {"entries": json.dumps(dictionary.entries), "budget": dictionary.budget}
    components = {name: _describe(parameters[name]) for name in ("projection", "quantifier")}
    moments = s.fitted.source_moments
    vocabulary, *arrays, encoder = _values(s.linear)
    values = {
        "fitted": (s.classes, s.pool, moments, s.by_clue, s.mix_given, s.fit_warnings),
        "vocabulary": (vocabulary.words, vocabulary.language),
        "scorer": arrays,
        "link": _values(s.softmax),
        "anchor": _values(s.fitted.anchor),
        "calibrated_anchor": _values(s.anchor),
        "calibration": (s.n_calibration, s.calibration_warnings),
        "topics": (s.fitted.topics.by_class, s.fitted.topics.variance),
        "coverage": _values(s.coverage),
    }
    return {
        # Version 1 is written wherever it can say everything.
        "version": 2 if vocabulary.simplify else 1,
        "scorer_kind": "words",
        "simplified": vocabulary.simplify,
        "parameters": parameters | components | {"dictionary": dictionary},
        "encoder": _describe(encoder),
        "quantifier": quantifier and _describe(quantifier) | _learnt(quantifier),
        "pivots": s.pivots.to_dict("list"),
    } | {name: dict(zip(keys, values[name], strict=True)) for name, keys in _SECTIONS.items()}


def restore_words(record: Record) -> tuple[Record, WordScorer]:
    """Return a word model's parameters and its scorer."""
    parameters = record["parameters"]
    parameters |= {name: _build(parameters[name]) for name in ("projection", "quantifier")}
    if isinstance(stored := parameters["dictionary"], dict):
        parameters["dictionary"] = Dictionary(json.loads(stored["entries"]), stored["budget"])
    v: Record = {name: [record[name][key] for key in keys] for name, keys in _SECTIONS.items()}
    classes, pool, moments, by_clue, mix_given, warnings = v["fitted"]
    words, language = v["vocabulary"]
    linear = LinearWords(Vocabulary(words, language, record.get("simplified", False)), *v["scorer"])
    linear.encoder = _build(record["encoder"])
    if linear.weights.shape != (*linear.known.shape, len(classes)) or not (
        len(linear.vocabulary) == len(linear.weights) == len(linear.hashes) == len(linear.common)
    ):
        raise ValueError("its words and weights do not match")
    quantifier = record["quantifier"] and _taught(
        _build(record["quantifier"]), record["quantifier"]
    )
    topics = Topics(*v["topics"]), tuning.TOPIC_SHIFT
    fitted = Anchored(Anchor(*v["anchor"]), *topics, quantifier, moments)
    parts = classes, linear, Softmax(*v["link"]), fitted, Coverage(*v["coverage"]), pool
    facts = pd.DataFrame(record["pivots"]), by_clue, mix_given, warnings
    return parameters, WordScorer(
        *parts, *facts, Anchor(*v["calibrated_anchor"]), *v["calibration"]
    )
