"""Numbers as people write them. The decimal mark is settled once for a whole column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cltq.support.delimited import plain_name

_WITH_POINT = re.compile(r"[+-]?([1-9]\d{0,2}(,\d\d)*(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?%?")
_GROUP_MARK = re.compile(r"(?<=\d)[ '’](?=\d{3})| (?=%)")
_SWAPPED = str.maketrans(".,", ",.")
_PLAINLY_LARGER = 20  # Beside such a whole number, 1.200 is hardly 1.2.


def _number(text: str) -> float:
    if not _WITH_POINT.fullmatch(text):
        return np.nan
    return float(text.replace(",", "").rstrip("%")) / (100 if text.endswith("%") else 1)


def read_numbers(values: Sequence[str], column: str) -> np.ndarray:
    """Return a column's numbers, and NaN for the rest. It is an error if the mark is in doubt.

    >>> read_numbers(["1.200,5", "1.200", "40%"], "w").tolist()
    [1200.5, 1200.0, 0.4]
    """
    codes, unique = pd.factorize(np.array(values, object))
    texts = [_GROUP_MARK.sub("", plain_name(text).replace("−", "-")) for text in unique]
    point = np.array([_number(text) for text in texts])
    comma = np.array([_number(text.translate(_SWAPPED)) for text in texts])
    only_point, only_comma = point == point, comma == comma
    only_point, only_comma = only_point & ~only_comma, only_comma & ~only_point
    either = np.abs(point - comma) > 0
    if only_point.any() and only_comma.any():
        mixed = f"{unique[only_point][0]!r} and {unique[only_comma][0]!r}"
        raise ValueError(f"The column {column!r} has two decimal marks, as in {mixed}; use one.")
    if only_point.any() or only_comma.any() or not either.any():
        return (comma if only_comma.any() else point)[codes]
    commas = ["," in text for text in unique[either]]
    whole = point[point == comma]
    if len(set(commas)) > 1 or (whole > (1 if commas[0] else _PLAINLY_LARGER)).any():
        large, small = sorted([point[either][0], comma[either][0]], reverse=True)
        raise ValueError(
            f"In the column {column!r}, {unique[either][0]!r} could be {large:.0f} or {small:g}. "
            "Export it without thousands separators, or with another number of decimals."
        )
    return np.fmin(point, comma)[codes]
