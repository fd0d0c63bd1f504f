"""Reasons to doubt an estimate, in plain words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
import simplemma

from cltq._lexicon import simplemma_code
from cltq._scoring import Scores
from cltq.text import tokenize

_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}", "ko": r"\p{Hangul}"}
FEW_DOCUMENTS = 50


def about_language(texts: list[str], language: str, name: str) -> Iterator[str]:
    """Doubt texts whose letters or words are not those of the language."""
    sample = " ".join(text[:500] for text in texts[:: max(1, len(texts) // 200)])
    if language in _SCRIPTS:
        letters, own, kana = (
            len(regex.findall(p, sample)) for p in (r"\p{L}", _SCRIPTS[language], _SCRIPTS["ja"])
        )
        wrong = own < 0.25 * letters or (language == "zh" and kana > 0.2 * letters)
    elif code := simplemma_code(language):
        words = Counter(filter(str.isalpha, tokenize(sample, language)))
        # Word lists differ in size, so a low rate counts only where another list does better.
        rates = {
            c: sum(n for w, n in words.items() if simplemma.is_known(w, c)) / max(words.total(), 1)
            for c in {code, "en"}
        }
        wrong = rates[code] < (0.65 if code in ("en", "de", "fr", "es") else 0.4)
        wrong |= rates["en"] > rates[code] + 0.1
    else:
        wrong = False
    if wrong:
        yield f"The {name} do not seem to be in the stated language, {language!r}."


def about_fit(
    n_pivots: int, n_target: int, probabilities: np.ndarray, y: np.ndarray, agreement: float
) -> Iterator[str]:
    """Doubt a model that had little to learn from, or learnt little."""
    if n_pivots < 60:
        yield (
            f"Only {n_pivots} pivot pairs tie the two languages together. More text or a larger "
            "dictionary would help."
        )
    if n_target < 500:
        yield (
            f"There are only {n_target} target documents to learn the language from; estimates "
            "are rough below 500."
        )
    if (fewest := np.bincount(y).min()) < 50:
        yield f"The smallest class has only {fewest} labelled documents; a few hundred are better."
    chance = 1 / probabilities.shape[1]
    accuracy = np.mean([np.mean(probabilities[y == k].argmax(axis=1) == k) for k in np.unique(y)])
    if accuracy < chance + 0.2 * (1 - chance):
        yield (
            f"The classifier is near chance: it gets {accuracy:.0%} of the labelled documents "
            f"right, where guessing gets {chance:.0%}. Check the labels."
        )
    elif agreement < 0.3:
        yield (
            "The dictionary and the projection disagree about the target documents (correlation "
            f"{agreement:.2f}), so little of what was learnt has crossed languages."
        )


@dataclass(frozen=True)
class Coverage:
    """The shares of the pool's words that are known, and that are among the commonest."""

    known: float
    common: float

    @classmethod
    def of(cls, scores: Scores) -> "Coverage":
        """Measure some documents."""
        words, known, common = scores.words.sum(axis=0, dtype=float)
        return cls(known / max(words, 1), common / max(words, 1))

    def about(self, scores: Scores, language: str) -> Iterator[str]:
        """Doubt a collection whose words are unlike the pool's."""
        n, (words, _, common) = len(scores.z), scores.words.T
        if blank := n - int(scores.readable.sum()):
            yield f"{blank:,} of the {n:,} documents have no known word, and were not counted."
        # Any real sentence is full of its language's commonest words.
        foreign = np.mean((words >= 10) & (common < 0.3 * self.common * words))
        if foreign > 0.1:
            yield f"{foreign:.0%} of the documents do not seem to be in the language {language!r}."
        if (known := Coverage.of(scores).known) < max(0.6, 0.8 * self.known):
            yield (
                f"Vocabulary coverage is poor: the model knows {known:.0%} of these documents' "
                "words. Fit it on more text of this kind."
            )
