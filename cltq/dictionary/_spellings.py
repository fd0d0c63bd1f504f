"""Other ways to write a dictionary's word. Folded here, they leave the tokens as they are."""

import re
import unicodedata
from typing import Any

from cltq.text import bare, simplified

# Letters that writers use for one another.
_LETTERS: dict[str, dict[int, Any]] = {
    "ar": str.maketrans("أإآٱةى", "ااااهي"),
    "fa": str.maketrans("أإآةۀ", "اااهه"),
    "ru": str.maketrans("ё", "е"),
    "hi": str.maketrans("\u0901", "\u0902", "\u093c"),  # Two nasal signs, and the dot below.
}
_ARABIC_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=...)")
_PARTICLE = re.compile(
    "들?(?:[이가은는을를도만의과와에로]|에[서는도]|으로|이[다고라]|입니다|이에요)$"
)
# In letters, not syllables: the adjective's ending, and what its plain form has there.
_ADJECTIVE = [("운$", "\u11b8"), ("(은|는)$", ""), ("\u11ab$", "")]
_EMOJI = {
    "good": "👍👌😊🙂😀😃😄😁",
    "great": "👏🎉💯🤩⭐🔥",
    "love": "😍🥰❤💕💖😘",
    "bad": "👎🙁😒",
    "terrible": "😡😠🤬💩🤮🤢",
    "disappointed": "😞😔😢💔",
    "boring": "😴🥱",
}


def folded(word: str, language: str) -> str:
    """Return the one spelling that a word shares with its variants.

    Examples
    --------
    >>> folded("дешёвый", "ru"), folded("sıkıcı", "tr")
    ('дешевый', 'sikici')
    """
    if language == "tr":  # Capitals lose the difference between ı and i, and keyboards the accents.
        return bare(word).replace("ı", "i")
    if language == "zh":
        return simplified(word)
    return word.translate(_LETTERS[language]) if language in _LETTERS else word


def _letters(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _plain_form(stem: str) -> str:
    return unicodedata.normalize("NFC", stem) + "다"


def stems(word: str, language: str) -> set[str]:
    """Return the headwords that a word of running text may be a form of, where no list says."""
    if language == "ar":
        return {_ARABIC_ARTICLE.sub("", word)}
    if language != "ko":
        return set()
    # Korean endings are written onto the stem, and may change its last syllable.
    found = {word[:n] + end for n in range(1, len(word)) for end in ("다", "하다")}
    found |= {word[:n] for n in range(2, len(word))} | {_PARTICLE.sub("", word)}
    for start in (_letters(word[:n]) for n in range(2, len(word) + 1)):
        start = re.sub("[\u11ab\u11af\u11b8\u11bb]$", "", start)
        changed = [start, re.sub("[\u1161\u1165]$", "\u1173", start)]
        found |= {*map(_plain_form, [*changed, re.sub(_letters("(워|우)$"), "\u11b8", start)])}
    return found


def headwords(word: str, language: str) -> set[str]:
    """Return the plain forms of a translation that is listed with an ending, as 좋은 is."""
    if language != "ko" or len(word) < 2:
        return set()
    for ending, plain in _ADJECTIVE:
        if re.search(_letters(ending), _letters(word)):
            return {_plain_form(re.sub(_letters(ending), plain, _letters(word)))}
    return set()


def pictures(word: str, language: str) -> str:
    """Return the emoji that say what an English word says."""
    return _EMOJI.get(word, "") if language == "en" else ""
