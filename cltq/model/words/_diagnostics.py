"""The word method's warnings, in plain words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
import simplemma

from cltq.dictionary.lexicon import simplemma_code
from cltq.inference import FEW_DOCUMENTS
from cltq.model.scorer import near_chance
from cltq.model.words._moments import PoolMix
from cltq.text import tokenize

_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "ko": r"\p{Hangul}"}
# The thresholds of the warnings, as book/reference/limits.md lists them.
_OWN_LETTERS = 0.25
_KANA_IN_CHINESE = 0.2
_LISTED = 0.4
_LISTED_IN_LARGE_LISTS = 0.65
_LEAD_OF_ENGLISH = 0.1
_FEW_PIVOTS = 60
_FEW_TARGET_DOCUMENTS = 500
_LEAST_CORRELATION = 0.3
_SENTENCE_WORDS = 10
_FOREIGN_COMMON = 0.3
_FOREIGN_DOCUMENTS = 0.1
_LEAST_KNOWN = 0.6
_LEAST_KNOWN_OF_POOL = 0.8
SURPRISING_ERRORS = 3
_GIVEN_SLACK = 0.1
_WORST_MISFIT = 4
_ONE_CLASS = 0.5
# The language is judged by the beginnings of some of the texts.
_SAMPLED_TEXTS = 200
_SAMPLED_CHARACTERS = 500


def _wrong_script(text: str, language: str) -> bool:
    letters = len(regex.findall(r"\p{L}", text))
    own = len(regex.findall(_SCRIPTS[language], text))
    kana = len(regex.findall(_SCRIPTS["ja"], text))
    return own < _OWN_LETTERS * letters or (language == "zh" and kana > _KANA_IN_CHINESE * letters)


def _wrong_words(text: str, language: str) -> bool:
    if not (code := simplemma_code(language)):
        return False
    words = Counter(filter(str.isalpha, tokenize(text, language)))

    def listed(code: str) -> float:
        known = sum(n for word, n in words.items() if simplemma.is_known(word, code))
        return known / max(words.total(), 1)

    # Word lists differ in size, so a low rate counts only where another list does better.
    least = _LISTED_IN_LARGE_LISTS if code in ("en", "de", "fr", "es") else _LISTED
    own = listed(code)
    return own < least or (code != "en" and listed("en") > own + _LEAD_OF_ENGLISH)


def about_language(texts: list[str], language: str, name: str) -> Iterator[str]:
    """Warn of texts whose letters or words are not those of the language."""
    step = max(1, len(texts) // _SAMPLED_TEXTS)
    sample = " ".join(text[:_SAMPLED_CHARACTERS] for text in texts[::step])
    is_wrong = _wrong_script if language in _SCRIPTS else _wrong_words
    if is_wrong(sample, language):
        yield f"The {name} do not seem to be in the stated language, {language!r}."


def about_fit(
    n_pivots: int, n_target: int, probabilities: np.ndarray, y: np.ndarray, correlation: float
) -> Iterator[str]:
    """Warn of a model that had little to learn from, or learnt little."""
    if n_pivots < _FEW_PIVOTS:
        yield (
            f"Only {n_pivots} pivot pairs tie the two languages together. More text or a larger "
            "dictionary would help."
        )
    if n_target < _FEW_TARGET_DOCUMENTS:
        yield (
            f"There are only {n_target} target documents to learn the language from; estimates "
            f"are rough below {_FEW_TARGET_DOCUMENTS}."
        )
    if (fewest := np.bincount(y).min()) < FEW_DOCUMENTS:
        yield f"The smallest class has only {fewest} labelled documents; a few hundred are better."
    if warnings := near_chance(probabilities, y, probabilities.shape[1]):
        yield from warnings
    elif correlation < _LEAST_CORRELATION:
        yield (
            "The dictionary and the projection disagree about the target documents (correlation "
            f"{correlation:.2f}), so the model reads those documents poorly."
        )


def about_mix(mix: PoolMix, given: np.ndarray | None) -> Iterator[str]:
    """Warn of an unreliable estimate of the pool's mix, or of a given one that it contradicts."""
    advice = "Check a random sample of them."
    if given is None and mix.misfit > _WORST_MISFIT:
        yield f"The estimates of the target documents' mix disagree with each other. {advice}"
    if given is None and mix.agreement < _ONE_CLASS:
        yield (
            "The target documents differ little in what their words say: they are nearly all of "
            f"one class, or the dictionary misses their words. {advice}"
        )
    slack = _GIVEN_SLACK + SURPRISING_ERRORS * np.sqrt(mix.variance)
    if given is not None and (np.abs(given - mix.share) > slack).any():
        yield (
            f"The given prevalence, {given.round(2).tolist()}, disagrees with the text, which "
            f"suggests {mix.share.round(2).tolist()}. The given one is used."
        )


@dataclass(frozen=True)
class Coverage:
    """The shares of the pool's words that are known, and that are among the commonest."""

    known: float
    common: float

    @classmethod
    def of(cls, counts: np.ndarray) -> "Coverage":
        """Measure documents by their counts of all, known and common words."""
        words, known, common = counts.sum(axis=0, dtype=float)
        return cls(known / max(words, 1), common / max(words, 1))

    def about(self, counts: np.ndarray, language: str) -> Iterator[str]:
        """Warn of a collection whose words are unlike the pool's."""
        words, known, common = counts.T
        if not known.any():
            raise ValueError(
                f"None of the documents has a word that the model knows. Are they in {language!r}?"
            )
        if blank := int((known == 0).sum()):
            n = len(counts)
            yield f"{blank:,} of the {n:,} documents have no known word, and were not counted."
        # Any real sentence is full of its language's commonest words.
        lacking = (words >= _SENTENCE_WORDS) & (common < _FOREIGN_COMMON * self.common * words)
        if (foreign := lacking.mean()) > _FOREIGN_DOCUMENTS:
            yield f"{foreign:.0%} of the documents do not seem to be in the language {language!r}."
        covered = Coverage.of(counts).known
        if covered < max(_LEAST_KNOWN, _LEAST_KNOWN_OF_POOL * self.known):
            yield (
                f"Vocabulary coverage is poor: the model knows {covered:.0%} of these documents' "
                "words. Fit it on more text of this kind."
            )
