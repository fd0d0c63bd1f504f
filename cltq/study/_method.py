"""The estimator that the arguments ask for."""

import copy
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cltq.dictionary import DictionaryLike
from cltq.model import CrossLingualQuantifier, Model, MultilingualQuantifier, load
from cltq.support.checks import check_choice, check_count, check_language, is_path

_WORD_OPTIONS = ("dictionary", "prevalence", "source_language")
_ENCODER_OPTIONS = ("encoder", "language_column", "max_documents")
_OPEN_QUESTIONS = ("codebook", "several", "other", "tone")  # The word method answers none of these.
_SOURCES = (
    "Give either --train, a labelled table; --codebook, descriptions of the classes; "
    "--preset sentiment; --model, a saved model; or --predictions, a column of the data."
)


@dataclass(frozen=True)
class Method:
    """The arguments of `analyse` that choose the estimator and its settings."""

    train: Any = None
    codebook: Any = None
    preset: str | None = None
    model: Model | str | os.PathLike[str] | None = None
    predictions: Any = None
    several: bool = False
    other: bool = False
    tone: bool = False
    scorer: str | None = None
    encoder: str | os.PathLike[str] | None = None
    max_documents: int | None = None
    language: str | None = None
    language_column: str | None = None
    source_language: str | None = None
    dictionary: DictionaryLike = None
    prevalence: Mapping[str, float] | None = None
    random_state: int | None = 0
    n_jobs: int | None = None

    def given(self, *names: str) -> dict[str, Any]:
        """Return those of the named arguments that were given."""
        values = {name: getattr(self, name) for name in names}
        return {name: v for name, v in values.items() if v is not None and v is not False}

    def refuse(self, reason: str, *names: str) -> None:
        """Raise an error if one of the named arguments was given."""
        for name in self.given(*names):
            raise ValueError(f"--{name.replace('_', '-')} {reason}.")


def choose_model(method: Method, required: bool = True) -> Model | None:
    """Return the model, fitted or yet to be. It is None for another model's predictions."""
    sources = list(method.given("train", "preset", "model", "predictions"))
    if not method.given("train", "predictions"):  # A codebook may stand beside these two.
        sources += method.given("codebook")
    if len(sources) > 1:
        raise ValueError(f"{_SOURCES} Not --{' and --'.join(sources)}.")
    if required and not sources:
        raise ValueError(_SOURCES)
    check_count(method.random_state or 0, "--seed", minimum=0)
    if method.language is not None:
        check_language(method.language, "--language")
        method.refuse("and --language both name the language; give one", "language_column")
    if not (method.several or method.model):
        method.refuse("is for themes, and needs --several", "tone")
    if method.preset is not None:
        method.refuse("has no use with --preset, whose classes exclude each other", "several")
    if method.predictions is not None or not sources:
        method.refuse("has no use with --predictions", "scorer", *_WORD_OPTIONS, *_ENCODER_OPTIONS)
        return None

    check_choice(method.scorer or "encoder", ("words", "encoder"), "--scorer")
    model = _new_model(method) if method.model is None else _saved_model(method)
    _check_options(method, "words" if isinstance(model, CrossLingualQuantifier) else "encoder")
    settings = method.given("dictionary", "encoder", "max_documents", "n_jobs")
    if method.max_documents is not None:
        settings["early_stopping"] = False
    return model.set_params(**settings)


def _new_model(method: Method) -> Model:
    """Return the encoder method, unless the word method or one of its options is named."""
    rules_out_words = method.given("preset", "encoder", *_OPEN_QUESTIONS)
    implied = "words" if method.given(*_WORD_OPTIONS) and not rules_out_words else "encoder"
    if (method.scorer or implied) == "encoder":
        return MultilingualQuantifier(
            several=method.several,
            other=method.other,
            tone=method.tone,
            random_state=method.random_state,
        )
    if method.language is None:
        method.refuse("is for the word method, which also needs --language", *_WORD_OPTIONS)
        raise ValueError("The word method needs --language, the data's language, such as de.")
    return CrossLingualQuantifier(
        method.language,
        source_language=method.source_language or "en",
        random_state=method.random_state,
    )


def _saved_model(method: Method) -> Model:
    """Return a copy of the model that was given, if the other arguments agree with it."""
    method.refuse("is for fitting, and --model is fitted", "dictionary", "prevalence", "encoder")
    model = load(method.model) if is_path(method.model) else copy.copy(method.model)
    if not isinstance(model, Model):
        raise ValueError(f"model must be a fitted model or a path, not {type(model).__name__}.")
    if isinstance(model, CrossLingualQuantifier):
        source, target = model.source_language, model.target_language
        if method.source_language not in (None, source) or method.language not in (None, target):
            raise ValueError(f"The model is from {source!r} to {target!r}.")
    else:
        lacking = [name for name in ("several", "other", "tone") if not getattr(model, name)]
        method.refuse("is for fitting, and the saved model was fitted without it", *lacking)
    return model


def _check_options(method: Method, scorer: str) -> None:
    """Refuse the arguments that are for the other scorer."""
    if method.scorer not in (None, scorer):
        raise ValueError(f"The saved model's scorer is {scorer!r}, not {method.scorer!r}.")
    if scorer == "encoder":
        method.refuse("is for the word method, and not for the encoder", *_WORD_OPTIONS)
        return
    reason = "is for the encoder; the word method"
    method.refuse(f"{reason} reads every document, in one language", *_ENCODER_OPTIONS)
    method.refuse(f"{reason} needs examples, each of one class", *_OPEN_QUESTIONS)
