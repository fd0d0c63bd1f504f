"""Which model the flags ask for."""

import copy
import os
from typing import Any

from cltq.model import CrossLingualQuantifier, Model, MultilingualQuantifier, load
from cltq.support.checks import check_choice, check_language

# The flags that only one scorer has a use for.
_ONLY = {
    "words": ("dictionary", "prevalence", "source_language"),
    "encoder": ("encoder", "language_column", "max_documents"),
}


def _refuse(flags: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    for name in names:
        if flags[name] is not None:
            raise ValueError(f"--{name.replace('_', '-')} {reason}.")


def choose_model(
    sources: dict[str, Any], flags: dict[str, Any], random_state: int | None, n_jobs: int | None
) -> Model | None:
    """Return the model, fitted or yet to be; or None for another model's predictions."""
    given = [f"--{name}" for name, value in sources.items() if value is not None]
    if len(given) != 1:
        raise ValueError(
            "Give either --train, a labelled table; --preset sentiment; --model, a saved model; or "
            "--predictions, a column of the data." + f" Not {' and '.join(given)}." * bool(given)
        )
    language, scorer, saved = flags["language"], flags["scorer"], sources["model"]
    if language is not None:
        check_language(language, "--language")
        _refuse(flags, ("language_column",), "and --language both name the language; give one")
    if sources["predictions"] is not None:
        _refuse(
            flags, ("scorer", *_ONLY["words"], *_ONLY["encoder"]), "has no use with --predictions"
        )
        return None
    if saved is not None:
        _refuse(
            flags,
            ("dictionary", "prevalence", "encoder"),
            "is for fitting; a saved model has its own",
        )
        model = load(saved) if isinstance(saved, str | os.PathLike) else copy.copy(saved)
        if not isinstance(model, Model):
            raise ValueError(f"model must be a fitted model or a path, not {type(saved).__name__}.")
        kind = "words" if isinstance(model, CrossLingualQuantifier) else "encoder"
    else:
        kind = "words" if language and not (sources["preset"] or flags["encoder"]) else "encoder"
        kind = check_choice(scorer or kind, _ONLY, "--scorer")
    if scorer not in (None, kind):
        raise ValueError(f"The saved model's scorer is {kind!r}, not {scorer!r}.")
    if kind == "words":
        _refuse(
            flags, _ONLY["encoder"], "is for the encoder; the word method reads one language, whole"
        )
    else:
        _refuse(flags, _ONLY["words"], "is for the word method, which also needs --language")

    if saved is None and kind == "encoder":
        model = MultilingualQuantifier(random_state=random_state)
    elif saved is None:
        if language is None:
            raise ValueError("The word method needs --language, the data's language, such as de.")
        model = CrossLingualQuantifier(
            language,
            source_language=flags["source_language"] or "en",
            dictionary=flags["dictionary"],
            random_state=random_state,
        )
    elif isinstance(model, CrossLingualQuantifier):
        own = model.source_language, model.target_language
        if (flags["source_language"] or own[0], language or own[1]) != own:
            raise ValueError(f"The model is from {own[0]!r} to {own[1]!r}.")
    more = {name: flags[name] for name in ("encoder", "max_documents") if flags[name] is not None}
    return model.set_params(n_jobs=n_jobs or model.n_jobs, **more)
