"""Ties a dictionary's lemmas and phrases to the word forms that stand in real text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import simplemma
from scipy import sparse

from cltq.dictionary import Dictionary
from cltq.text import Vocabulary, bare, is_emoji, simplified, tokenize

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
# The emoji that say what an English word says.
_EMOJI = {
    "good": "👍👌😊🙂😀😃😄😁",
    "great": "👏🎉💯🤩⭐🔥",
    "love": "😍🥰❤💕💖😘",
    "bad": "👎🙁😒",
    "terrible": "😡😠🤬💩🤮🤢",
    "disappointed": "😞😔😢💔",
    "boring": "😴🥱",
}
_letters = partial(unicodedata.normalize, "NFD")
_SIMPLEMMA_CODES = {"no": "nb", "sh": "hbs", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_FUNCTION_WORDS = 100
# Nearly every word is asked for once, so a cache would only cost time.
_lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize


def folded(word: str, language: str) -> str:
    """Return the one spelling that a word shares with its variants.

    >>> folded("дешёвый", "ru"), folded("sıkıcı", "tr")
    ('дешевый', 'sikici')
    """
    if language == "tr":  # Capitals lose the difference between ı and i, and keyboards the accents.
        return bare(word).replace("ı", "i")
    if language == "zh":
        return simplified(word)
    return word.translate(_LETTERS[language]) if language in _LETTERS else word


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


def simplemma_code(language: str) -> str | None:
    """Return simplemma's name for a language, or None if it has no word list for it."""
    code = _SIMPLEMMA_CODES.get(language, language)
    try:
        _lemmatize("a", code)
    except ValueError:
        return None
    return code


def _lemmatizer(language: str) -> Callable[[str], str]:
    code = simplemma_code(language)
    return (lambda word: _lemmatize(word, code).lower()) if code else str


class _Forms:
    """Finds the columns of a vocabulary that a translation stands for."""

    def __init__(self, vocabulary: Vocabulary, frequency: np.ndarray):
        self.language = vocabulary.language
        self.lemma = _lemmatizer(self.language)
        self.columns: dict[str, set[int]] = defaultdict(set)
        for column, word in enumerate(vocabulary.words):
            for key in {word, self.lemma(word), *stems(word, self.language)}:
                self.columns[folded(key, self.language)].add(column)
        commonest = np.argsort(-frequency, kind="stable")[:_FUNCTION_WORDS]
        self.function_words = {vocabulary.words[column] for column in commonest}

    def find(self, translation: str) -> tuple[Iterable[int], float]:
        """Return the columns, and how far the match can be trusted."""
        if self.language == "zh":
            translation = folded(translation, "zh")
        words = tokenize(translation, self.language)
        # A short phrase with one content word, such as "sich langweilen", stands for that word.
        content = words if len(words) == 1 else [w for w in words if w not in self.function_words]
        if len(content) != 1 or len(words) > 3:
            return (), 0.0
        word = content[0]
        found = self._get(word) or self._get(self.lemma(word)) or self._get(bare(word))
        return found.union(*map(self._get, headwords(word, self.language))), 1 / len(words)

    def _get(self, word: str) -> set[int]:
        return self.columns.get(folded(word, self.language), set())


def link_words(
    source: Vocabulary,
    target: Vocabulary,
    target_frequency: np.ndarray,
    dictionary: Dictionary,
    order: Iterable[int],
) -> sparse.csr_matrix:
    """Return a source words × target words matrix of how many senses join each pair.

    Source words are looked up in the given order, until the dictionary's budget is spent.
    """
    lemma, forms = _lemmatizer(source.language), _Forms(target, target_frequency)
    links: dict[tuple[int, int], float] = defaultdict(float)
    for row in order:
        if dictionary.exhausted:
            break
        word = source.words[row]
        same = word in "!?" or is_emoji(word)
        translations = [word] if same else dictionary.translate(word, lemma(word))
        pictures = _EMOJI.get(word, "") if source.language == "en" else ""
        for translation in [*translations, *pictures]:
            columns, weight = forms.find(translation)
            for column in columns:
                links[row, column] += weight
    rows, columns = np.array(list(links), int).reshape(-1, 2).T
    weights = np.fromiter(links.values(), np.float32)
    return sparse.csr_matrix((weights, (rows, columns)), shape=(len(source), len(target)))


def link_same_words(source: Vocabulary, target: Vocabulary, rows: list[int]) -> sparse.csr_matrix:
    """Return what `link_words` does for one language: each of these words is joined to itself."""
    rows = [row for row in rows if source.words[row] in target.index]
    columns = [target.index[source.words[row]] for row in rows]
    weights = np.ones(len(rows), np.float32)
    return sparse.csr_matrix((weights, (rows, columns)), shape=(len(source), len(target)))


def word_by_word(text: str, language: str, dictionary: Dictionary) -> str:
    """Replace each word of a text by its first translation, and drop those that have none."""
    lemma, entries = _lemmatizer(language), dictionary.entries
    senses = (entries.get(word) or entries.get(lemma(word)) for word in tokenize(text, language))
    return " ".join(translations[0] for translations in senses if translations)
