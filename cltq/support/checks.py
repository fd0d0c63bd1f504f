"""Checks of what callers pass in. Each raises a ValueError that names the cause."""

import inspect
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from cltq.support.messages import worded

MAX_DOCUMENT_CHARACTERS = 1_000_000
_CHUNK_DOCUMENTS = 5_000
_CHUNK_CHARACTERS = 10_000_000


class QuantificationWarning(UserWarning):
    """An estimate was made, but there is a reason to doubt it."""


def _check_sequence(values: Any, name: str) -> None:
    if isinstance(values, str | bytes):
        raise ValueError(f"{name} is one string; pass a list, such as [{values[:20]!r}].")
    if isinstance(values, pd.DataFrame):
        raise ValueError(f"{name} is a DataFrame; pass one of its columns: {list(values.columns)}.")
    if isinstance(values, Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a sequence, not {type(values).__name__}.")
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must have one dimension, not {values.ndim}.")  # type: ignore[attr-defined]


def text_chunks(texts: Iterable[str], name: str = "texts") -> Iterator[list[str]]:
    """Yield checked texts in lists of bounded size, reading the input only once."""
    _check_sequence(texts, name)
    chunk: list[str] = []
    characters, position = 0, -1
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(
                f"{name} holds {text!r:.40} at position {position}, where a string should be. "
                "Drop or fill missing values first."
            )
        if len(text) > MAX_DOCUMENT_CHARACTERS:
            raise ValueError(
                f"The document at position {position} of {name} has {len(text):,} characters; "
                f"the limit is {MAX_DOCUMENT_CHARACTERS:,}."
            )
        chunk.append(text)
        characters += len(text)
        if len(chunk) == _CHUNK_DOCUMENTS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if position < 0:
        raise ValueError(f"{name} holds no documents.")
    if chunk:
        yield chunk


def check_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    """Return the texts as a new list."""
    return [text for chunk in text_chunks(texts, name) for text in chunk]


def check_values(values: Any, n: int, name: str) -> np.ndarray:
    """Return one value for each of `n` documents, none missing, as a new array."""
    _check_sequence(values, name)
    series = pd.Series(list(values), dtype=object)
    if len(series) != n:
        raise ValueError(f"There are {n:,} documents but {len(series):,} {name}.")
    if series.isna().any():
        raise ValueError(f"{name} has a missing value at position {series.isna().argmax()}.")
    return series.to_numpy()


def check_labels(labels: Any, n: int, name: str = "labels") -> np.ndarray:
    """Return `n` labels, all strings, all booleans or all whole numbers, as a new array."""
    values = check_values(labels, n, name)
    kind = pd.api.types.infer_dtype(values)
    if kind in {"floating", "mixed-integer-float"} and all(float(v).is_integer() for v in values):
        kind = "integer"
    dtypes = {"string": str, "boolean": bool, "integer": np.int64}
    if kind not in dtypes:
        found = ", ".join(islice(dict.fromkeys(map(repr, values)), 6))
        raise ValueError(f"{name} must be all strings, all integers or all booleans: {found}.")
    return values.astype(dtypes[kind])


def check_label_lists(labels: Any, n: int, several: bool, name: str = "labels") -> list[list[Any]]:
    """Return a list of labels for each of `n` documents. Unless `several`, each has one."""
    values = check_values(labels, n, name)
    listed = [isinstance(value, list | tuple | set | frozenset | np.ndarray) for value in values]
    if not several and any(listed):
        raise ValueError(f"{name} holds lists; for several labels a document, pass several=True.")
    if not several:
        return [[label] for label in check_labels(values, n, name).tolist()]
    if not all(listed):
        value = values[listed.index(False)]
        raise ValueError(f"With several=True, each of the {name} is a list, such as [{value!r}].")
    return [pd.Series(list(value), dtype=object).tolist() for value in values]


def encode_labels(labels: Any, n: int, folds: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes and each label's position among them."""
    classes, y, sizes = np.unique(check_labels(labels, n), return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"The labels hold a single class, {classes.tolist()}; two are needed.")
    if sizes.min() < folds:
        raise ValueError(
            f"Class {classes[sizes.argmin()].item()!r} has {sizes.min()} examples, fewer than the "
            f"{folds} folds of cross-validation. Add examples, or merge it with another class."
        )
    return classes, y


def check_indices(indices: Any, n: int) -> np.ndarray:
    """Return samples of `n` documents as an integer array of shape (n_samples, size)."""
    array = np.asarray(indices)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"indices must have shape (n_samples, size), not {array.shape}.")
    if array.dtype.kind not in "iu":
        raise ValueError(f"indices must be integers, not {array.dtype}.")
    low, high = array.min(), array.max()
    if low < 0 or high >= n:
        raise ValueError(f"indices run from {low} to {high}, but there are {n:,} documents.")
    return array


def check_fraction(value: Any, name: str) -> float:
    """Return a number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a number between 0 and 1, not {value!r}.")
    return float(value)


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return a whole number of at least `minimum`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_choice(value: Any, choices: Iterable[str], name: str) -> str:
    """Return one of the named choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} is not one of {', '.join(map(repr, choices))}.")
    return value


def check_name(value: Any, names: Iterable[str], name: str) -> str:
    """Return the one of the `names` that is meant, in whatever letter case it is given."""
    spelt = {known.casefold(): known for known in names}
    return check_choice(spelt.get(str(value).casefold(), value), spelt.values(), name)


def check_language(value: Any, name: str) -> str:
    """Return a two- or three-letter language code."""
    meant = {"jp": "ja", "cn": "zh", "cmn": "zh", "kr": "ko", "gr": "el", "cz": "cs", "dk": "da"}
    if not isinstance(value, str) or not re.fullmatch("[a-z]{2,3}", value) or value in meant:
        example = meant.get(str(value), "de")
        raise ValueError(f"{name} must be an ISO 639-1 code such as {example!r}, not {value!r}.")
    return value


def warn(*messages: str) -> None:
    """Raise a QuantificationWarning for each, pointing at the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("cltq."):
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(worded(message), QuantificationWarning, stacklevel=level)


def check_shares(shares: Any, name: str) -> np.ndarray:
    """Return class shares, one vector or a row of them for each sample, as a new array."""
    try:
        array = np.array(shares, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {shares!r:.80}.") from None
    if array.ndim == 0 or array.size == 0 or array.shape[-1] < 2:
        raise ValueError(f"{name} needs a share for each of two or more classes.")
    if not ((array >= 0) & (array <= 1 + 1e-9)).all():
        raise ValueError(f"Every share in {name} must lie between 0 and 1, and none be NaN.")
    totals = np.ravel(array.sum(axis=-1))
    if abs((worst := totals[np.abs(totals - 1).argmax()]) - 1) > 1e-5:
        raise ValueError(f"The shares in {name} must sum to 1, not {worst:g}.")
    return array


def check_weights(weights: Any, n: int, name: str = "weights") -> np.ndarray:
    """Return `n` survey weights: finite numbers, none negative, not all 0."""
    values = check_values(weights, n, name)
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if (wrong := ~np.isfinite(numbers) | (numbers < 0)).any():
        i = wrong.argmax()
        raise ValueError(f"{name} has {values[i]!r} at position {i}; a weight is 0 or more.")
    if not numbers.any():
        raise ValueError(f"All {name} are 0.")
    return numbers


def listed(value: Any) -> list[Any]:
    """Return an argument that may be absent, single or repeated as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    """Say whether an argument names a file."""
    return isinstance(value, str | os.PathLike)
