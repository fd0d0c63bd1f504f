"""Which language a document is in."""

import numpy as np
from babel import Locale

from cltq.sentences._hub import missing_extra

_CHARACTERS = 300
# The detector's names for varieties that model cards list under another.
_LISTED_AS = {
    "no": "nb",
    "nn": "nb",
    "bs": "hr",
    "ary": "ar",
    "arz": "ar",
    "wuu": "zh",
    "yue": "zh",
}
NO_LANGUAGE = "zxx"


def detect(texts: list[str]) -> np.ndarray:
    """Return each text's language code. It is often wrong for a text of a few words."""
    try:
        from py3langid import classify
    except ImportError as error:
        raise missing_extra() from error
    starts = (text[:_CHARACTERS].encode(errors="ignore").decode() for text in texts)
    codes = (classify(text)[0] if any(map(str.isalpha, text)) else NO_LANGUAGE for text in starts)
    return np.array([_LISTED_AS.get(code, code) for code in codes], "S3")


def language_name(code: str) -> str:
    """Return a language's name in English.

    Examples
    --------
    >>> language_name("sw")
    'Swahili'
    """
    return Locale("en").languages.get(code, code)
