"""Which model the flags ask for."""

import copy
from typing import Any

from cltq.model import CrossLingualQuantifier, Model, MultilingualQuantifier, load
from cltq.support.checks import check_choice, check_language, is_path

# The flags that only one scorer has a use for.
_FOR_WORDS = ("dictionary", "prevalence", "source_language")
_FOR_ENCODER = ("encoder", "language_column", "max_documents")
_OPEN = ("codebook", "several", "other")
_SOURCES = (
    "Give either --train, a labelled table; --codebook, descriptions of the classes; "
    "--preset sentiment; --model, a saved model; or --predictions, a column of the data."
)


def _given(flags: Any, *names: str) -> list[str]:
    used = (n for n in names if getattr(flags, n) is not None and getattr(flags, n) is not False)
    return [f"--{name.replace('_', '-')}" for name in used]


def _refuse(flags: Any, reason: str, *names: str) -> None:
    if given := _given(flags, *names):
        raise ValueError(f"{given[0]} {reason}.")


def _saved(flags: Any) -> Model:
    fitting = "dictionary", "prevalence", "encoder"
    _refuse(flags, "is for fitting; a saved model has its own", *fitting)
    model = load(flags.model) if is_path(flags.model) else copy.copy(flags.model)
    if not isinstance(model, Model):
        raise ValueError(f"model must be a fitted model or a path, not {type(model).__name__}.")
    if isinstance(model, CrossLingualQuantifier):
        own = model.source_language, model.target_language
        if (flags.source_language or own[0], flags.language or own[1]) != own:
            raise ValueError(f"The model is from {own[0]!r} to {own[1]!r}.")
    else:
        lacking = (name for name in ("several", "other") if not getattr(model, name))
        _refuse(flags, "is for fitting, and the saved model was fitted without it", *lacking)
    return model


def _new(flags: Any) -> Model:
    usual = "words" if flags.language and not _given(flags, "preset", "encoder", *_OPEN) else None
    if (flags.scorer or usual) != "words":
        return MultilingualQuantifier(several=flags.several, other=flags.other)
    if flags.language is None:
        raise ValueError("The word method needs --language, the data's language, such as de.")
    return CrossLingualQuantifier(flags.language, source_language=flags.source_language or "en")


def choose_model(flags: Any, needed: bool = True) -> Model | None:
    """Return the model, fitted or yet to be; or None for another model's predictions."""
    sources = _given(flags, "train", "preset", "model", "predictions")
    sources += [] if _given(flags, "train", "predictions") else _given(flags, "codebook")
    if len(sources) > 1 or (needed and not sources):
        raise ValueError(f"{_SOURCES} Not {' and '.join(sources)}." if sources else _SOURCES)
    if flags.language is not None:
        check_language(flags.language, "--language")
        _refuse(flags, "and --language both name the language; give one", "language_column")
    if flags.preset is not None:
        _refuse(flags, "has no use with --preset, whose classes exclude each other", "several")
    if flags.predictions is not None or not sources:
        _refuse(flags, "has no use with --predictions", "scorer", *_FOR_WORDS, *_FOR_ENCODER)
        return None
    check_choice(flags.scorer or "encoder", ("words", "encoder"), "--scorer")
    if flags.model is None:
        model = _new(flags).set_params(random_state=flags.random_state)
    else:
        model = _saved(flags)
    kind = "words" if isinstance(model, CrossLingualQuantifier) else "encoder"
    if flags.scorer not in (None, kind):
        raise ValueError(f"The saved model's scorer is {kind!r}, not {flags.scorer!r}.")
    if kind == "words":
        reason = "is for the encoder; the word method"
        _refuse(flags, f"{reason} reads one language, whole", *_FOR_ENCODER)
        _refuse(flags, f"{reason} needs examples, each of one class", *_OPEN)
    else:
        _refuse(flags, "is for the word method, which also needs --language", *_FOR_WORDS)
    if flags.max_documents is not None:
        model.set_params(early_stopping=False)
    given = (name for name in ("dictionary", "encoder", "max_documents") if _given(flags, name))
    settings = {name: getattr(flags, name) for name in given}
    return model.set_params(n_jobs=flags.n_jobs or model.n_jobs, **settings)
