"""Reasons to doubt the encoder's estimate, in plain words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import regex

from cltq.inference import Scores
from cltq.sentences import NO_LANGUAGE, detect, language_name

# The thresholds of the warnings, as book/reference/limits.md lists them.
_FEW_EXAMPLES, _LEAST_GAIN = 10, 0.2
_ONE_UNKNOWN, _ALL_UNKNOWN = 0.1, 0.3
_MOST_COPIES, _MOST_OF_ONE, _FEWEST_COPIES = 0.5, 0.3, 10
FARTHEST = 1.0
_CONTENT = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
_LINK = regex.compile(r"https?://\S+")
_PLACEHOLDER = regex.compile(
    r"\W*(?:n\W?a|nan|null|none|nil|test|tbd|todo|x+|asdf\w*|deleted|removed|redacted|blank|empty"
    r"|placeholder|no (?:comments?|text|reviews?|answer|response|data)|lorem ipsum.*)[\W\d]*",
    regex.IGNORECASE | regex.DOTALL,
)
_NOT_WORDING = regex.compile(r"[\d\p{P}\s]+")


def has_content(text: str) -> bool:
    """Say whether a text has a letter or an emoji, and is no placeholder such as "N/A"."""
    text = _LINK.sub("", text[:4000])
    return bool(_CONTENT.search(text)) and not _PLACEHOLDER.fullmatch(text)


def wording(text: str) -> str:
    """Return what is left of a form letter without its numbers, punctuation and case."""
    return _NOT_WORDING.sub("", text[:1000].casefold())


def unknown(codes: np.ndarray, languages: list[str]) -> np.ndarray:
    """Mark the documents in a language that the encoder does not list, if it lists any."""
    return ~np.isin(codes, np.array([*languages, NO_LANGUAGE], "S3")) & bool(languages)


def _about_languages(codes: np.ndarray, marked: np.ndarray, name: str) -> Iterator[str]:
    counts = Counter(codes[marked].tolist()).most_common(3)
    # A detector scatters short texts over rare languages, so a few of each mean nothing.
    if counts and (counts[0][1] > _ONE_UNKNOWN * len(codes) or marked.mean() > _ALL_UNKNOWN):
        names = [language_name(code.decode()) for code, n in counts if 4 * n >= counts[0][1]]
        yield (
            f"{marked.mean():.0%} of the {name} seem to be in a language that the encoder does not "
            f"know ({', '.join(names)}). Check a sample of them."
        )


def about_fit(
    texts: list[str], logits: np.ndarray, y: np.ndarray, classes: np.ndarray, languages: list[str]
) -> Iterator[str]:
    """Doubt a model that had little to learn from, or learnt little."""
    sizes, chance = np.bincount(y), 1 / len(classes)
    accuracy = np.mean(np.bincount(y, logits.argmax(axis=1) == y) / sizes)
    if sizes.min() < _FEW_EXAMPLES:
        yield (
            f"Class {classes[sizes.argmin()].item()!r} has only {sizes.min()} examples, so the "
            "intervals are wide. Thirty of each class would narrow them a good deal."
        )
    elif accuracy < chance + _LEAST_GAIN * (1 - chance):
        yield (
            f"The classifier is near chance: it gets {accuracy:.0%} of the labelled documents "
            f"right, where guessing gets {chance:.0%}. Check the labels."
        )
    codes = detect(texts[:: 1 + len(texts) // 500])
    if sizes.min() >= _FEW_EXAMPLES:
        yield from _about_languages(codes, unknown(codes, languages), "labelled documents")


def about_collection(scores: Scores) -> Iterator[str]:
    """Doubt documents that are blank, foreign or copies. Refuses a collection with none to read."""
    read = scores.readable & (scores.stands_for > 0)
    if not read.any():
        raise ValueError("None of the documents holds any text to read, beyond placeholders.")
    if blank := round(scores.stands_for[~scores.readable].sum()):
        yield (
            f"{blank:,} of the {len(scores):,} documents are empty or placeholders, and were not "
            "counted."
        )
    columns = {name: scores.columns[name][read] for name in ("language", "unknown", "wording")}
    yield from _about_languages(columns["language"], columns["unknown"], "documents")
    sizes = np.unique(columns["wording"], return_counts=True)[1]
    copies = 1 - len(sizes) / read.sum()
    if read.sum() >= _FEWEST_COPIES and (
        copies > _MOST_COPIES or sizes.max() > _MOST_OF_ONE * read.sum()
    ):
        yield (
            f"{copies:.0%} of the documents are copies of another, and the commonest text makes up "
            f"{sizes.max() / read.sum():.0%}. Leave out placeholders and form letters."
        )
