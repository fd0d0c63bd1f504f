"""The rules that cut text into words.

There are two steps. Text is first cut cheaply into pieces, at spaces and ASCII punctuation. The
costly Unicode rules then finish the pieces, so a caller can apply them once to each distinct piece.
"""

import re
import string
import unicodedata
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np
import regex
from opencc import OpenCC

END = "\0"
# Letters keep their combining marks, so Hindi and Tamil words stay whole.
_EMOJI = regex.compile(r"[\p{Emoji_Presentation}❤]")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*|\p{N}+|[!?\x00]|" + _EMOJI.pattern)
# Marks that dictionaries print and writers leave out: stress, Hebrew and Arabic vowels, joiners.
_OPTIONAL = re.compile(
    "[\xad\u0300\u0301\u0307\u0591-\u05bd\u05bf-\u05c2\u0640\u064b-\u0652\u0670\u200c\u200d]"
)
_PERSIAN = str.maketrans("يك", "یک")
_NEGATED = re.compile(r"\b(?:(can)(?:['’]t|not)|(\w+)n['’]t)\b")
_BREAKS = "".join(c for c in string.punctuation + string.whitespace if c not in "!?'")
_CUTS = bytes.maketrans(
    (string.ascii_uppercase + _BREAKS).encode(),
    string.ascii_lowercase.encode() + bytes(len(_BREAKS)),
)
_GLOSS = re.compile(r"(?<=[^\x00-\x7f])-\S+")
_converter = cache(partial(OpenCC, "t2s"))


@cache
def _japanese_tagger() -> Any:
    import fugashi
    import unidic_lite

    # Field 7 is the dictionary form, which also unites the spellings of a word.
    return fugashi.GenericTagger(
        f'-r "{unidic_lite.DICDIR}/mecabrc" -d "{unidic_lite.DICDIR}" -O "" '
        r'-F "%f[7]\\s" -U "%m\\s" -E "\\n"'
    )


def cut(text: str, language: str) -> bytes:
    """Return the text in UTF-8, with zero bytes between its pieces."""
    if language in ("ja", "zh"):
        text = unicodedata.normalize("NFKC", text).encode(errors="ignore").decode()
        if language == "zh":
            import rjieba

            text = " ".join(rjieba.cut(text))
        else:
            parse, text = _japanese_tagger().parse, text.replace("\0", " ")
            # MeCab takes quadratic time on long runs of one script.
            parts = (parse(text[i : i + 4000]) for i in range(0, len(text), 4000))
            text = _GLOSS.sub("", " ".join(parts))
    return text.encode(errors="ignore").translate(_CUTS)


def finish(pieces: bytes, language: str) -> list[str]:
    """Return the words in some pieces. Each zero byte comes back as `END`."""
    text = pieces.decode()
    if not text.isascii():
        # Piece by piece, since nearly all of them pass Unicode's quick check and the whole fails.
        text = END.join(map(partial(unicodedata.normalize, "NFKC"), text.split(END)))
        text = _OPTIONAL.sub("", text.lower())
        if language == "fa":
            text = text.translate(_PERSIAN)
    return _WORD.findall(_NEGATED.sub(r"\1\2 not", text) if language == "en" else text)


def words_in(pieces: list[bytes], language: str) -> tuple[list[str], np.ndarray]:
    """Return the words in some pieces, and the piece that each is from."""
    # A piece of ASCII letters is a word as it stands, with one exception, and needs no rules.
    plain = np.array([piece.isalpha() and piece != b"cannot" for piece in pieces], bool)
    rest = np.array(finish(b"\0".join(compress(pieces, (~plain).tolist())), language), object)
    is_end = rest == np.array(END, object)
    words = [*map(bytes.decode, compress(pieces, plain.tolist())), *rest[~is_end]]
    return words, np.r_[np.flatnonzero(plain), np.flatnonzero(~plain)[np.cumsum(is_end)[~is_end]]]


def bare(word: str) -> str:
    """Drop accents, which dictionaries and calendars print and writers often leave out."""
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(c for c in letters if not "\u0300" <= c <= "\u036f")


def is_emoji(word: str) -> bool:
    """Say whether a token is an emoji."""
    return bool(_EMOJI.fullmatch(word))


def simplified(text: str) -> str:
    """Return Chinese text in simplified characters, which are those that the segmenter knows."""
    return _converter().convert(text.replace("\0", " ").encode(errors="ignore").decode())
