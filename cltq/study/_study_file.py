"""A study file: the command's flags, written once in TOML."""

import os
import tomllib
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any


def read_study(path: str, options: Sequence[Any]) -> dict[str, Any]:
    """Return the file's values under their options' names, as a command line would give them.

    `options` are those of all commands. A path in the file starts at the file's folder.
    """
    if not os.path.isfile(path):
        raise ValueError(f"There is no study file {path}.")
    try:
        written = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(
            f"{path} is not TOML in UTF-8: {error}. A line looks like data = 'exports/*.csv', "
            "with plain quotation marks; single ones keep a path's backslashes."
        ) from None
    by_key = {option.opts[0].lstrip("-"): option for option in options if option.name != "study"}
    values = {}
    for key, value in written.items():
        if not (option := by_key.get(key.replace("_", "-"))):
            (nearest,) = get_close_matches(key.lower(), by_key, n=1, cutoff=0)
            raise ValueError(f"{path} has the unknown key {key!r}. The nearest is {nearest!r}.")
        words = _words(value)
        if len(words) != 1 and not option.multiple:
            raise ValueError(f"In {path}, {key!r} takes one value.")
        words = [_located(word, option, os.path.dirname(path)) for word in words]
        values[option.name] = words if option.multiple else words[0]
    return values


def _words(value: Any) -> list[str]:
    """Return what follows a flag each time. ``{positive = [4, 5]}`` is ``positive=4,5``."""
    if isinstance(value, dict):
        return [f"{name}={','.join(_words(own))}" for name, own in value.items()]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]


def _located(word: str, option: Any, folder: str) -> str:
    path = os.path.join(folder, os.path.expanduser(word))
    is_file = option.metavar == "FILE" and word != "-"
    return path if is_file or (option.name == "encoder" and os.path.isdir(path)) else word
