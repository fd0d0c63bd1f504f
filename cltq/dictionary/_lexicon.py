"""Ties a dictionary's lemmas and phrases to the word forms that stand in real text."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import simplemma
from scipy import sparse

from cltq.dictionary._dictionary import Dictionary
from cltq.text import Vocabulary, bare, tokenize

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
            keys = {word, self.lemma(word)}
            if self.language == "ko":  # Endings are written onto the stem.
                keys |= {word[:n] + end for n in range(1, len(word)) for end in ("다", "하다")}
                keys |= {word[:n] for n in range(2, len(word))}
            for key in keys:
                self.columns[key].add(column)
        commonest = np.argsort(-frequency, kind="stable")[:_FUNCTION_WORDS]
        self.function_words = {vocabulary.words[column] for column in commonest}

    def find(self, translation: str) -> tuple[Iterable[int], float]:
        """Return the columns, and how far the match can be trusted."""
        words = tokenize(translation, self.language)
        # A short phrase with one content word, such as "sich langweilen", stands for that word.
        content = words if len(words) == 1 else [w for w in words if w not in self.function_words]
        if len(content) != 1 or len(words) > 3:
            return (), 0.0
        word, get = content[0], self.columns.get
        return get(word) or get(self.lemma(word)) or get(bare(word), ()), 1 / len(words)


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
        for translation in [word] if word in "!?" else dictionary.translate(word, lemma(word)):
            columns, weight = forms.find(translation)
            for column in columns:
                links[row, column] += weight
    rows, columns = np.array(list(links), int).reshape(-1, 2).T
    weights = np.fromiter(links.values(), np.float32)
    return sparse.csr_matrix((weights, (rows, columns)), shape=(len(source), len(target)))
