"""With tone, each theme has a second class, for the documents that criticise it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

OTHER = "other"
_SUFFIX = " (negative)"


def negative(theme: Any) -> str:
    """Return the name of the class that criticises a theme."""
    return f"{theme}{_SUFFIX}"


def theme_of(name: Any) -> Any:
    """Undo `negative`. Any other name stays as it is."""
    return name.removesuffix(_SUFFIX) if isinstance(name, str) else name


def with_tone(classes: Iterable[Any]) -> list[Any]:
    """Return each theme, followed by its negative class.

    >>> with_tone(["food (negative)", "staff", "other"])
    ['food', 'food (negative)', 'staff', 'staff (negative)', 'other']
    """
    names = []
    for theme in dict.fromkeys(map(theme_of, classes)):
        names += [theme] if theme == OTHER else [theme, negative(theme)]
    return names


def theme_positions(classes: Sequence[Any], tone: bool) -> np.ndarray:
    """Return the position of each class's theme. A theme, and any other class, has its own."""
    criticised = {negative(name): k for k, name in enumerate(classes) if tone}
    return np.array([criticised.get(name, k) for k, name in enumerate(classes)], int)


def with_implied(answers: np.ndarray, themes: np.ndarray) -> np.ndarray:
    """Complete answers of 1, 0 or NaN by the rule that a criticism is a mention.

    `themes` are the classes' `theme_positions`.
    """
    answers = answers.astype(float)
    for k in np.flatnonzero(themes != np.arange(len(themes))):
        mentioned, criticised = answers[:, themes[k]], answers[:, k]  # These are views.
        mentioned[criticised == 1] = 1
        criticised[mentioned != 1] = mentioned[mentioned != 1]
    return answers
