"""Ties a dictionary's lemmas and phrases to the word forms that stand in real text."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import simplemma
from scipy import sparse

from cltq.dictionary._dictionary import Dictionary
from cltq.dictionary._spellings import folded, headwords, pictures, stems
from cltq.text import Vocabulary, bare, is_emoji, tokenize

_SIMPLEMMA_CODES = {"no": "nb", "sh": "hbs", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_FUNCTION_WORDS = 100
# Nearly every word is asked for once, so a cache would only cost time.
_lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize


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
        for translation in [*translations, *pictures(word, source.language)]:
            columns, weight = forms.find(translation)
            for column in columns:
                links[row, column] += weight
    rows, columns = np.array(list(links), int).reshape(-1, 2).T
    weights = np.fromiter(links.values(), np.float32)
    return sparse.csr_matrix((weights, (rows, columns)), shape=(len(source), len(target)))
