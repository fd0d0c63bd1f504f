"""Splits a document into sentences, and a long sentence into clauses, in any script."""

import regex

from cltq.support.spool import CONTENT, LINK

# Saved models score by these, so a change to one needs a new format.
LONGEST_DOCUMENT = 20_000  # In characters.
# These are bytes of UTF-8, in which a word is about as long in one script as in another.
_LONG_CLAUSE = 60
_LONGEST_CLAUSE = 200
_LEAST_PART = 0.15
# A full stop ends a sentence only before a space, and not after a number or an initial.
_BREAK = regex.compile(
    r"\s*\n\s*|(?<=[.!?…])(?<!\b(?:\d+|\p{L})\.)\s+(?![.!?…])"
    r"|(?<=[\p{Sentence_Terminal}--[.!?]])\s*(?![\p{Sentence_Terminal}\p{Pe}\p{Pf}])",
    regex.V1,
)
# A comma or its like, a dash, or a space in a script that has none between its words.
_PAUSE = regex.compile(
    r"[\p{Terminal_Punctuation}~～]+(?!\d)|\s[-–—]\s|[\p{Han}\p{Hiragana}\p{Line_Break=SA}]\s"
)
_SPACE = regex.compile(r"\s")


def readable_part(text: str, longest: int = LONGEST_DOCUMENT) -> str:
    """Return a document without its links. Of a longer one, only the two ends are left."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}\n{text[-longest // 2 :]}"
    text = text.encode(errors="replace").decode()  # The tokenizer refuses half an emoji.
    return LINK.sub(" ", text)


def split_sentences(text: str) -> list[str]:
    """Return the sentences that have a letter or an emoji.

    >>> split_sentences("Gutes Essen! Dr.Oetker, 3. Stock. 服务很慢。ok")
    ['Gutes Essen!', 'Dr.Oetker, 3. Stock.', '服务很慢。', 'ok']
    """
    return [" ".join(part.split()) for part in _BREAK.split(text) if CONTENT.search(part)]


def split_clauses(sentence: str) -> list[str]:
    """Halve a sentence at the pause that is nearest to its middle, until the parts are short.

    >>> split_clauses("The soup was the best that I have had, but we waited an hour for it.")
    ['The soup was the best that I have had,', 'but we waited an hour for it.']
    """
    size = len(sentence.encode())
    middle = len(sentence) // 2

    def inner(marks: regex.Pattern[str]) -> list[int]:
        ends = (mark.end() for mark in marks.finditer(sentence))
        return [end for end in ends if _LEAST_PART < end / len(sentence) < 1 - _LEAST_PART]

    cuts = inner(_PAUSE) if size > _LONG_CLAUSE else []
    if not cuts and size > _LONGEST_CLAUSE:
        cuts = inner(_SPACE) or [middle]
    if not cuts:
        return [sentence.strip()] if CONTENT.search(sentence) else []
    cut = min(cuts, key=lambda end: abs(end - middle))
    return split_clauses(sentence[:cut]) + split_clauses(sentence[cut:])
