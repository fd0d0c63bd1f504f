"""Reasons to doubt the encoder's estimate, in plain words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
import regex

from cltq.inference import DampedEMQ, Scores
from cltq.model.encoder import tuning
from cltq.sentences import LONGEST_DOCUMENT, MANY_LANGUAGES, NO_LANGUAGE, detect, language_name
from cltq.support.messages import counted, graded, some

# The thresholds of the warnings, as book/reference/limits.md lists them.
_FEW_EXAMPLES = 10
_ONE_UNKNOWN = 0.1
_ALL_UNKNOWN = 0.3
_MOST_COPIES = 0.5
_MOST_OF_ONE = 0.3
_FEWEST_COPIES = 10
_FARTHEST = 1
_JUMP = 0.05
_JUMP_DEVIATIONS = 4
_FEWEST_IN_PERIOD = 20
_MOST_DETECTED = 500  # So many examples are enough to tell their languages.
_NOT_WORDING = regex.compile(r"[\d\p{P}\s]+")


def wording(text: str) -> str:
    """Return what is left of a form letter without its numbers, punctuation and case."""
    return _NOT_WORDING.sub("", text[:1000].casefold())


def unknown(codes: np.ndarray, languages: list[str]) -> np.ndarray:
    """Mark the documents in a language that the encoder does not list, if it lists any."""
    return ~np.isin(codes, np.array([*languages, NO_LANGUAGE], "S3")) & bool(languages)


def _about_languages(codes: np.ndarray, is_unknown: np.ndarray, name: str) -> Iterator[str]:
    counts = Counter(codes[is_unknown].tolist()).most_common(3)
    if not counts:
        return
    _, largest = counts[0]
    # A detector scatters short texts over rare languages, so a few of each mean nothing.
    if largest > _ONE_UNKNOWN * len(codes) or is_unknown.mean() > _ALL_UNKNOWN:
        names = [language_name(code.decode()) for code, n in counts if n >= largest / 4]
        yield (
            f"{is_unknown.mean():.0%} of the {name} seem to be in a language that the encoder does "
            f"not know ({', '.join(names)}). Check a sample of them. For --encoder, there is also "
            f"{MANY_LANGUAGES}, which lists twice as many."
        )


def about_sizes(names: np.ndarray, sizes: np.ndarray) -> list[str]:
    """Warn of classes that have examples, but few."""
    few = [
        f"{name!r} has only {counted(size, 'example')}"
        for name, size in zip(names.tolist(), sizes, strict=True)
        if 0 < size < _FEW_EXAMPLES
    ]
    warning = (
        f"The model had little to learn from: the class {some(few, 3)}. It may misread such a "
        "class, and the range allows for that only roughly."
    )
    return [warning] if few else []


def about_length(scores: Scores) -> Iterator[str]:
    """Tell of documents that are too long to be read whole."""
    if n_long := round(scores.stands_for @ scores.columns["too_long"]):
        message = (
            f"{n_long:,} of the documents have over {LONGEST_DOCUMENT:,} characters. Only their "
            "two ends were read, so a theme in the middle was missed."
        )
        yield graded(message, n_long / len(scores))


def about_examples(texts: list[str], languages: list[str]) -> Iterator[str]:
    """Warn of labelled texts in a language that the encoder lacks."""
    if len(texts) >= 2 * _FEW_EXAMPLES:
        step = 1 + len(texts) // _MOST_DETECTED
        codes = detect(texts[::step])
        yield from _about_languages(codes, unknown(codes, languages), "labelled documents")


def about_distance(scores: Scores, adjustment: DampedEMQ) -> Iterator[str]:
    """Warn of documents whose subject lies far from the examples'."""
    rows = np.flatnonzero(scores.readable)
    if adjustment.distance(scores, rows, scores.stands_for[rows]) > _FARTHEST:
        yield (
            "These documents are very unlike the labelled ones, so the classes may not apply to "
            "them. Label examples of their own kind, or check a sample."
        )


def about_unseen(scores: Scores, periods: np.ndarray | None) -> Iterator[str]:
    """Warn of a collection of which much fits no class, or a period in which that part jumps."""
    advice = "If they are of other kinds, they inflate the shares: --other estimates them."
    share = np.average(scores.columns["unlike"], weights=scores.stands_for * scores.readable)
    if share > tuning.UNLIKE:
        yield f"{share:.0%} of the documents look unlike every class. {advice}"
    if periods is None:
        return
    unlike = pd.Series(scores.columns["unlike"][scores.readable])
    languages = scores.columns["language"][scores.readable]
    # A period that merely has more of some language is no reason.
    excess = unlike - unlike.groupby(languages).transform("mean")
    by_period = excess.groupby(periods[scores.readable])
    n_inside = by_period.size()
    n_outside = (len(excess) - n_inside).clip(1)
    jump = by_period.mean() * len(excess) / n_outside  # Over the mean of all other periods.
    chance = excess.std() * np.sqrt(1 / n_inside + 1 / n_outside)
    jumps = (jump > _JUMP) & (jump > _JUMP_DEVIATIONS * chance) & (n_inside >= _FEWEST_IN_PERIOD)
    if jumps.any():
        names = some(jump.index[jumps])
        yield f"More documents than usual look unlike every class in {names}. {advice}"


def about_collection(scores: Scores) -> Iterator[str]:
    """Warn of documents that are blank, foreign or copies. Refuses a collection of blank ones."""
    read = scores.readable & (scores.stands_for > 0)
    if not read.any():
        raise ValueError("None of the documents holds any text to read, beyond placeholders.")
    if blank := round(scores.stands_for[~scores.readable].sum()):
        count = f"{blank:,} of the {len(scores):,} documents are empty or placeholders"
        yield graded(f"{count}, and were not counted.", blank / len(scores))
    columns = scores.columns
    yield from _about_languages(columns["language"][read], columns["unknown"][read], "documents")
    _, sizes = np.unique(columns["wording"][read], return_counts=True)
    copies = 1 - len(sizes) / read.sum()
    commonest = sizes.max() / read.sum()
    if read.sum() >= _FEWEST_COPIES and (copies > _MOST_COPIES or commonest > _MOST_OF_ONE):
        yield (
            f"{copies:.0%} of the documents are copies of another, and the commonest text makes up "
            f"{commonest:.0%}. Leave out placeholders and form letters."
        )
