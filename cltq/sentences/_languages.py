"""Which language a document is in."""

import numpy as np
from babel import Locale

NO_LANGUAGE = "zxx"
_NAMES = {str(code): str(name) for code, name in Locale("en").languages.items()}
_CHARACTERS = 300
# Model cards list one code where the detector tells varieties apart.
_VARIETIES = {"nb": ("no", "nn"), "hr": ("bs",), "ar": ("ary", "arz"), "zh": ("wuu", "yue")}
_LISTED_AS = {variety: code for code, varieties in _VARIETIES.items() for variety in varieties}


def detect(texts: list[str]) -> np.ndarray:
    """Return each text's language code. It is often wrong for a text of a few words."""
    from py3langid import classify

    starts = (text[:_CHARACTERS].encode(errors="ignore").decode() for text in texts)
    codes = (classify(text)[0] if any(map(str.isalpha, text)) else NO_LANGUAGE for text in starts)
    return np.array([_LISTED_AS.get(code, code) for code in codes], "S3")


def codes_of(names: list[object]) -> np.ndarray:
    """Return the codes of languages such as de-AT or Swahili. If any is none, all are markets."""
    codes = {way: code for code, name in _NAMES.items() for way in (code, name)}
    found = [codes.get(str(name).replace("_", "-").partition("-")[0], "") for name in names]
    return np.array([_LISTED_AS.get(x, x) if all(found) else NO_LANGUAGE for x in found], "S3")


def language_name(code: str) -> str:
    """Return a language's name in English."""
    return _NAMES.get(code, code)
