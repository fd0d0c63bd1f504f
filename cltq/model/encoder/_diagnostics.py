"""Reasons to doubt the encoder's estimate, in plain words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
import regex

from cltq.inference import Scores
from cltq.model.encoder import tuning
from cltq.model.scorer import near_chance
from cltq.sentences import MANY_LANGUAGES, NO_LANGUAGE, detect, language_name
from cltq.support.messages import counted, graded, some

# The thresholds of the warnings, as book/reference/limits.md lists them.
_FEW = 10
_ONE_UNKNOWN, _ALL_UNKNOWN = 0.1, 0.3
_MOST_COPIES, _MOST_OF_ONE, _FEWEST_COPIES = 0.5, 0.3, 10
_JUMP, _JUMP_DEVIATIONS = 0.05, 4
_NOT_WORDING = regex.compile(r"[\d\p{P}\s]+")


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
            f"know ({', '.join(names)}). Check a sample of them. For --encoder, there is also "
            f"{MANY_LANGUAGES}, which lists twice as many."
        )


def about_classes(
    named: np.ndarray, logits: np.ndarray, answers: np.ndarray, exclusive: bool
) -> list[str]:
    """Doubt a model that had little to learn from, or learnt little."""
    sizes = answers.sum(axis=0)[: len(named)]
    pairs = zip(named.tolist(), sizes, strict=True)
    if few := [f"{k!r} has only {counted(n, 'example')}" for k, n in pairs if 0 < n < _FEW]:
        return [
            f"Class {some(few, 3)}. The model may misread such a class, and its range allows for "
            "that only roughly. Add examples, or check a sample."
        ]
    if not (sizes.all() and exclusive):
        return []
    return near_chance(logits, answers.argmax(axis=1), len(named))


def about_examples(texts: list[str], languages: list[str]) -> list[str]:
    """Doubt labelled texts in a language that the encoder lacks."""
    codes = detect(texts[:: 1 + len(texts) // 500] if len(texts) >= 2 * _FEW else [])
    return list(_about_languages(codes, unknown(codes, languages), "labelled documents"))


def about_unseen(scores: Scores, periods: np.ndarray | None) -> Iterator[str]:
    """Doubt a collection of which much fits no class, or a period in which that part jumps."""
    advice = "If they are of other kinds, they inflate the shares: --other estimates them."
    share = np.average(scores.columns["unlike"], weights=scores.stands_for * scores.readable)
    if share > tuning.UNLIKE:
        yield f"{share:.0%} of the documents look unlike every class. {advice}"
    if periods is None:
        return
    rows = pd.DataFrame({name: scores.columns[name] for name in ("unlike", "language")})
    rows = rows.assign(period=periods)[scores.readable]
    # A period that merely has more of some language is no reason.
    excess = rows["unlike"] - rows.groupby("language")["unlike"].transform("mean")
    means, sizes = excess.groupby(rows["period"]).mean(), rows.groupby("period").size()
    jumps = means * len(rows) / (len(rows) - sizes).clip(1)
    chance = excess.std() * np.sqrt(1 / sizes + 1 / (len(rows) - sizes).clip(1))
    if len(found := jumps[(jumps > _JUMP) & (jumps > _JUMP_DEVIATIONS * chance) & (sizes >= 20)]):
        yield f"More documents than usual look unlike every class in {some(found.index)}. {advice}"


def about_collection(scores: Scores) -> Iterator[str]:
    """Doubt documents that are blank, foreign or copies. Refuses a collection with none to read."""
    read = scores.readable & (scores.stands_for > 0)
    if not read.any():
        raise ValueError("None of the documents holds any text to read, beyond placeholders.")
    if blank := round(scores.stands_for[~scores.readable].sum()):
        doubt = f"{blank:,} of the {len(scores):,} documents are empty or placeholders"
        yield graded(f"{doubt}, and were not counted.", blank / len(scores))
    columns = {name: scores.columns[name][read] for name in ("language", "unknown", "wording")}
    yield from _about_languages(columns["language"], columns["unknown"], "documents")
    sizes = np.unique(columns["wording"], return_counts=True)[1]
    copies = 1 - len(sizes) / read.sum()
    commonest = sizes.max() / read.sum()
    if read.sum() >= _FEWEST_COPIES and (copies > _MOST_COPIES or commonest > _MOST_OF_ONE):
        yield (
            f"{copies:.0%} of the documents are copies of another, and the commonest text makes up "
            f"{commonest:.0%}. Leave out placeholders and form letters."
        )
