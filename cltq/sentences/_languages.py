"""Which language a document is in."""

import numpy as np
from babel import Locale

NO_LANGUAGE = "zxx"
_NAMES = {str(code): str(name) for code, name in Locale("en").languages.items()}
_CHARACTERS = 300
# Model cards list one code where the detector tells varieties apart.
_VARIETIES = {"nb": ("no", "nn"), "hr": ("bs",), "ar": ("ary", "arz"), "zh": ("wuu", "yue")}
_LISTED_AS = {variety: code for code, varieties in _VARIETIES.items() for variety in varieties}


def _as_listed(codes: list[str]) -> np.ndarray:
    return np.array([_LISTED_AS.get(code, code) for code in codes], "S3")


def detect(texts: list[str]) -> np.ndarray:
    """Return each text's language code. It is often wrong for a text of a few words."""
    from py3langid import classify

    codes = []
    for text in texts:
        start = text[:_CHARACTERS].encode(errors="ignore").decode()
        codes.append(classify(start)[0] if any(map(str.isalpha, start)) else NO_LANGUAGE)
    return _as_listed(codes)


def codes_of(names: list[object]) -> np.ndarray:
    """Return the codes of languages such as de-AT or Swahili. If any is none, all are markets."""
    by_name = {spelling: code for code, name in _NAMES.items() for spelling in (code, name)}
    languages = [str(name).replace("_", "-").partition("-")[0] for name in names]
    if all(language in by_name for language in languages):
        return _as_listed([by_name[language] for language in languages])
    return _as_listed([NO_LANGUAGE] * len(names))


def language_name(code: str) -> str:
    """Return a language's name in English."""
    return _NAMES.get(code, code)
