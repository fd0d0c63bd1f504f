"""Makes the scorer of themes: from their descriptions first, and then from any examples."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from cltq.inference import ThemeEMQ
from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._clauses import Clauses
from cltq.model.encoder._detectors import skill
from cltq.model.encoder._examples import Examples, in_words
from cltq.model.encoder._themes import ThemeScorer, clauses_of, theme_adjustment
from cltq.presets import load_preset
from cltq.quantifiers.classifiers import logistic
from cltq.sentences import DocumentEncoder
from cltq.support.spool import text_keys
from cltq.support.tone import theme_positions

_OPINIONS = ("The {} was great.", "The {} was terrible.")
_LEAST_LIKENESS = 0.2  # A name that is less like its descriptions is a code, and says nothing.
_FEWEST_THEMES = 3  # A theme is not expected in more than one document in three.


def _tone_weights(encoder: DocumentEncoder) -> np.ndarray:
    """Return the weights that give the logit of a negative tone, from the sentiment preset."""
    preset = load_preset("sentiment")
    X = encoder(preset["text"].tolist()).astype(float)
    positive, negative = logistic(X, preset["label"].to_numpy() == "negative", tuning.DETECTOR_C).T
    return negative - positive


def _prototype(
    encoder: DocumentEncoder, name: Any, descriptions: list[str], ordinary: np.ndarray
) -> np.ndarray:
    """Return a theme's vector: the mean of its descriptions', its name's, and two opinions'."""
    described = encoder(descriptions).mean(axis=0)
    names = [in_words(name)]
    likeness = normalize([described - ordinary]) @ normalize(encoder(names) - ordinary).T
    if likeness.item() < _LEAST_LIKENESS:
        names = [line.rstrip(".") for line in descriptions]
    named = encoder(names).mean(axis=0)
    both = encoder(list(map("{}: {}".format, cycle(names), descriptions))).mean(axis=0)
    opinions = encoder([form.format(own) for own in names for form in _OPINIONS]).mean(axis=0)
    return (np.mean([described, named, both], axis=0) + opinions) / 2


def _nearness(prototypes: np.ndarray, ordinary: np.ndarray, tone: np.ndarray) -> np.ndarray:
    """Return the weights that measure how far a clause lies towards each prototype.

    The distance is measured from ordinary text, and does not depend on the clause's tone.
    """
    directions = prototypes - ordinary
    (of_tone,) = normalize([tone[:-1]])
    directions = normalize(directions - np.outer(directions @ of_tone, of_tone)).T
    return np.vstack([directions, -ordinary @ directions])


def fit_themes(
    examples: Examples, background: np.ndarray, seed: int | None, fields: dict[str, Any]
) -> ThemeScorer:
    """Return the scorer, which has these `fields`. A theme's examples stand for a description."""
    encoder = fields["encoder"]
    classes = examples.classes.tolist()
    themes = theme_positions(classes, examples.tone)
    other = len(classes) - 1 if examples.other else None
    named = np.unique(themes[: len(examples.named)])
    ordinary = background.mean(axis=0)
    # The background comes after the examples, as documents that mention no theme.
    clauses = Clauses(background, np.ones(len(background), int))
    answers = np.vstack([examples.answers, np.zeros((len(background), len(classes)))])
    if examples.texts:
        clauses = Clauses.encoded(encoder, map(clauses_of, examples.texts)).joined(clauses)

    means = clauses.means()
    prototypes = [
        _prototype(encoder, classes[k], examples.descriptions[k], ordinary)
        if examples.descriptions[k]
        else means[answers[:, k] == 1].mean(axis=0)
        for k in named
    ]
    tone = _tone_weights(encoder)
    nearness = np.zeros((len(tone), len(classes)))
    nearness[:, named] = _nearness(np.array(prototypes), ordinary, tone)
    intercept, slope, rivalry, floor = tuning.MENTION
    weights = slope * nearness
    weights[-1] += intercept
    weights[:, themes != np.arange(len(classes))] = tone[:, None]
    nearness[-1, named] -= floor

    nothing = np.zeros(len(classes))
    usual_share = nothing + 1 / max(len(named), _FEWEST_THEMES)
    adjustment = ThemeEMQ(
        nothing, nothing, usual_share, 1, usual_share, tuning.THEME_PRIOR, themes, other
    )
    scorer = ThemeScorer(
        **fields, weights=weights, rivals=rivalry * nearness, adjustment=adjustment, warnings=[]
    )
    if not examples.texts:
        return scorer
    return _taught(scorer, clauses, answers, examples, named)


def _taught(
    scorer: ThemeScorer,
    clauses: Clauses,
    answers: np.ndarray,
    examples: Examples,
    named: np.ndarray,
) -> ThemeScorer:
    """Correct a scorer by the examples, which the background follows in `clauses` and `answers`."""
    n_examples = len(examples.texts)
    sizes = np.sum(answers == 1, axis=0)
    answers = np.where(sizes > 0, answers, np.nan)  # No example speaks of such a class.
    keys = np.r_[text_keys(examples.texts), np.arange(len(answers) - n_examples, dtype="u8")]
    before = scorer.adjustment
    scorer, held_out = scorer.cross_fitted(clauses, answers, keys)
    adjustment = theme_adjustment(held_out, answers, clauses, before.themes, before.other)
    adjustment = replace(
        adjustment,
        skill=skill(held_out[:n_examples], answers[:n_examples]) * (sizes > 0),
        usual_share=before.usual_share,
    )
    warnings = _diagnostics.about_sizes(examples.classes[named], sizes[named])
    return replace(scorer, adjustment=adjustment, warnings=warnings)
