"""Reasons to doubt an estimate, in plain words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
import simplemma

from cltq.dictionary.lexicon import simplemma_code
from cltq.inference import FEW_DOCUMENTS
from cltq.model.scorer import near_chance
from cltq.model.words._clues import Mix
from cltq.text import tokenize

_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "ko": r"\p{Hangul}"}
# The thresholds of the warnings, as book/reference/limits.md lists them.
_OWN_LETTERS, _KANA_IN_CHINESE = 0.25, 0.2
_LISTED_IN_LARGE_LISTS, _LISTED, _LEAD_OF_ENGLISH = 0.65, 0.4, 0.1
_FEW_PIVOTS, _FEW_TARGET_DOCUMENTS, _LEAST_AGREEMENT = 60, 500, 0.3
_SENTENCE_WORDS, _FOREIGN_COMMON, _FOREIGN_DOCUMENTS = 10, 0.3, 0.1
_LEAST_KNOWN, _LEAST_KNOWN_OF_POOL = 0.6, 0.8
SURPRISING_ERRORS, _GIVEN_SLACK, _WORST_MISFIT, _ONE_CLASS = 3, 0.1, 4, 0.5


def about_language(texts: list[str], language: str, name: str) -> Iterator[str]:
    """Doubt texts whose letters or words are not those of the language."""
    sample = " ".join(text[:500] for text in texts[:: max(1, len(texts) // 200)])
    if language in _SCRIPTS:
        scripts = r"\p{L}", _SCRIPTS[language], _SCRIPTS["ja"]
        letters, own, kana = (len(regex.findall(script, sample)) for script in scripts)
        wrong = own < _OWN_LETTERS * letters
        wrong |= language == "zh" and kana > _KANA_IN_CHINESE * letters
    elif code := simplemma_code(language):
        words = Counter(filter(str.isalpha, tokenize(sample, language)))
        # Word lists differ in size, so a low rate counts only where another list does better.
        rates = {
            c: sum(n for w, n in words.items() if simplemma.is_known(w, c)) / max(words.total(), 1)
            for c in {code, "en"}
        }
        least = _LISTED_IN_LARGE_LISTS if code in ("en", "de", "fr", "es") else _LISTED
        wrong = rates[code] < least or rates["en"] > rates[code] + _LEAD_OF_ENGLISH
    else:
        return
    if wrong:
        yield f"The {name} do not seem to be in the stated language, {language!r}."


def about_fit(
    n_pivots: int, n_target: int, probabilities: np.ndarray, y: np.ndarray, agreement: float
) -> Iterator[str]:
    """Doubt a model that had little to learn from, or learnt little."""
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
    if doubts := near_chance(probabilities, y, probabilities.shape[1]):
        yield from doubts
    elif agreement < _LEAST_AGREEMENT:
        yield (
            "The dictionary and the projection disagree about the target documents (correlation "
            f"{agreement:.2f}), so little of what was learnt has crossed languages."
        )


def about_mix(mix: Mix, given: np.ndarray | None) -> Iterator[str]:
    """Doubt an estimate of the pool's mix, or the one that was given in its place."""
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
        """Doubt a collection whose words are unlike the pool's."""
        n, (words, known, common) = len(counts), counts.T
        if not known.any():
            raise ValueError(
                f"None of the documents has a word that the model knows. Are they in {language!r}?"
            )
        if blank := int((known == 0).sum()):
            yield f"{blank:,} of the {n:,} documents have no known word, and were not counted."
        # Any real sentence is full of its language's commonest words.
        lacking = (words >= _SENTENCE_WORDS) & (common < _FOREIGN_COMMON * self.common * words)
        if (foreign := lacking.mean()) > _FOREIGN_DOCUMENTS:
            yield f"{foreign:.0%} of the documents do not seem to be in the language {language!r}."
        known = Coverage.of(counts).known
        if known < max(_LEAST_KNOWN, _LEAST_KNOWN_OF_POOL * self.known):
            yield (
                f"Vocabulary coverage is poor: the model knows {known:.0%} of these documents' "
                "words. Fit it on more text of this kind."
            )
