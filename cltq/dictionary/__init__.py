"""The word oracle, and its ties to the words of real text."""

from cltq.dictionary._dictionary import Dictionary, DictionaryLike, as_dictionary
from cltq.dictionary._lexicon import link_words, simplemma_code

__all__ = ["Dictionary"]
