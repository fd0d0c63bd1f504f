"""Numbers as people write them. The decimal mark is settled once for a whole column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cltq.support.delimited import plain_name

# With a decimal point, and any commas between thousands, or in the Indian way.
_WITH_POINT = re.compile(r"[+-]?([1-9]\d{0,2}(,\d\d)*(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(e[+-]?\d+)?%?")
_GROUP_MARK = re.compile(r"(?<=\d)[ '’](?=\d{3})| (?=%)")
_SWAPPED = str.maketrans(".,", ",.")
_LARGE = 20  # Beside a whole number above this, 1.200 is hardly 1.2.


def _number(text: str) -> float:
    if not _WITH_POINT.fullmatch(text):
        return np.nan
    number = float(text.replace(",", "").rstrip("%"))
    return number / 100 if text.endswith("%") else number


def read_numbers(values: Sequence[str], column: str) -> np.ndarray:
    """Return a column's numbers, and NaN for the rest. It is an error if the mark is in doubt.

    >>> read_numbers(["1.200,5", "1.200", "40%"], "w").tolist()
    [1200.5, 1200.0, 0.4]
    """
    codes, unique = pd.factorize(np.array(values, object))
    texts = [_GROUP_MARK.sub("", plain_name(text).replace("−", "-")) for text in unique]
    with_point = np.array([_number(text) for text in texts])
    with_comma = np.array([_number(text.translate(_SWAPPED)) for text in texts])
    need_point = unique[np.isnan(with_comma) & ~np.isnan(with_point)]
    need_comma = unique[np.isnan(with_point) & ~np.isnan(with_comma)]
    if need_point.size and need_comma.size:
        mixed = f"{need_point[0]!r} and {need_comma[0]!r}"
        raise ValueError(f"The column {column!r} has two decimal marks, as in {mixed}; use one.")
    if need_point.size:
        return with_point[codes]
    if need_comma.size:
        return with_comma[codes]

    # Only numbers such as 1.200 have a mark. It is taken as decimal, unless the column belies that.
    smaller = np.fmin(with_point, with_comma)
    larger = np.fmax(with_point, with_comma)
    is_ambiguous = smaller < larger
    marks = {"," if "," in text else "." for text in unique[is_ambiguous]}
    integers = smaller[smaller == larger]
    limit = 1 if "," in marks else _LARGE
    if len(marks) > 1 or (marks and (integers > limit).any()):
        i = is_ambiguous.argmax()
        raise ValueError(
            f"In the column {column!r}, {unique[i]!r} could be {larger[i]:.0f} or {smaller[i]:g}. "
            "Export it without thousands separators, or with another number of decimals."
        )
    return smaller[codes]
