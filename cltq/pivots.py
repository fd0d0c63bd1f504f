"""Pivots: pairs of words that mean the same, predict the class, and are common in both pools."""

import numpy as np
import pandas as pd

from cltq.corpus import Corpus
from cltq.support.checks import check_count, warn
from cltq.text import document_frequency

__all__ = ["select_pivots"]

_FEWEST = 10
_COMMONEST = 500


def linked_pairs(corpus: Corpus, support: int) -> pd.DataFrame:
    """Return the dictionary's pairs above the support: the best fitting first."""
    links = corpus.links.tocoo()
    pairs = pd.DataFrame({"information": corpus.information[links.row]})
    common = np.ones(len(pairs), bool)
    for side, columns in [("source", links.row), ("target", links.col)]:
        documents = document_frequency(corpus.pool[side])[columns]
        pairs[side] = np.array(corpus.vocabulary[side].words, object)[columns]
        pairs[f"{side}_rate"] = documents / corpus.pool[side].shape[0]
        common &= documents > support
    rates = pairs[["source_rate", "target_rate"]]
    pairs["agreement"] = rates.min(axis=1) / rates.max(axis=1)
    pairs["fit"] = pairs["agreement"] * links.data
    return pairs[common].sort_values("fit", ascending=False, kind="stable")


def select_pivots(
    corpus: Corpus, n_pivots: int = 450, support: int = 30, drift_filter: bool = True
) -> pd.DataFrame:
    """Return the best pivot pairs, best first.

    Of a word's translations and their inflected forms, the one is taken that has the most senses
    and the most similar document rate. No word stands in two pairs. The columns are ``source,
    target, information, source_rate, target_rate``, ``agreement`` (the smaller rate over the
    larger) and ``score``.

    Parameters
    ----------
    n_pivots : int
        How many pairs are wanted. If fewer qualify, those are returned with a warning.
    support : int
        Each word must stand in more than this many documents of its pool.
    drift_filter : bool
        Whether to multiply the mutual information by the agreement of the two document rates.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> pivots = select_pivots(make_reviews().corpus(), n_pivots=20)
    >>> len(pivots), pivots["score"].is_monotonic_decreasing
    (20, True)
    """
    check_count(n_pivots, "n_pivots")
    check_count(support, "support", minimum=0)
    pairs = linked_pairs(corpus, support)
    pairs["score"] = pairs["information"] * (pairs["agreement"] if drift_filter else 1)
    pivots = (
        pairs.drop_duplicates("source")
        .sort_values("score", ascending=False, kind="stable")
        .drop_duplicates("target")
    )
    # Names and loanwords match even through the wrong dictionary, so they prove nothing.
    alike = corpus.vocabulary["source"].language == corpus.vocabulary["target"].language
    proven = len(pivots) if alike else (pivots["source"] != pivots["target"]).sum()
    if proven < min(_FEWEST, n_pivots / 2):
        cause = _likely_cause(corpus, support)
        raise ValueError(f"Only {proven} pivot pairs qualify, too few to work with. {cause}")
    if len(pivots) < n_pivots:
        warn(
            f"Only {len(pivots)} of the {n_pivots} pivot pairs wanted qualify, and those are used. "
            + (dictionary_warning(corpus) or "More text or a larger dictionary would give more.")
        )
    columns = ["source", "target", "information", "source_rate", "target_rate", "agreement"]
    return pivots[[*columns, "score"]].head(n_pivots).reset_index(drop=True)


def dictionary_warning(corpus: Corpus) -> str | None:
    """Warn of a dictionary that is reversed, or for another language.

    Loanwords and false friends let such a one yield a hundred pivots or more.
    """
    (source, target), dictionary = corpus.vocabulary.values(), corpus.dictionary
    source_rate, target_rate = (document_frequency(p) / p.nnz for p in corpus.pool.values())

    def listed(words: list[str], rate: np.ndarray) -> list[int]:
        commonest = np.argsort(-rate, kind="stable")[:_COMMONEST]
        return [i for i in commonest if words[i] in dictionary.entries]

    source_listed = listed(source.words, source_rate)
    target_listed = listed(target.words, target_rate)
    if len(target_listed) > 2 * max(len(source_listed), _FEWEST):
        way = f"from {source.language!r} to {target.language!r}"
        return f"The dictionary seems to be reversed: it must go {way}."
    asked = [i for i in source_listed if source.words[i] in dictionary.asked]
    # Common words have common translations: over three quarters do, in a fitting dictionary.
    found = (corpus.links[asked] > 0) @ target_rate > source_rate[asked] / 10
    if len(asked) > 2 * _FEWEST and found.mean() < 0.3:
        return (
            "The dictionary seems to be for another language: the translations of common words "
            f"seldom stand in the {target.language!r} documents."
        )
    return None


def _likely_cause(corpus: Corpus, support: int) -> str:
    for side, pool in corpus.pool.items():
        if (common := (document_frequency(pool) > support).sum()) < 3 * _FEWEST:
            return (
                f"There is too little {side} text: just {common} words stand in more than "
                f"{support} of its {pool.shape[0]:,} documents."
            )
    if corpus.dictionary.exhausted:
        return f"The dictionary's budget of {corpus.dictionary.budget} calls is too small."
    source, target = (vocabulary.language for vocabulary in corpus.vocabulary.values())
    return (
        f"The dictionary hardly matches the documents. Check that they are in {source!r} and "
        f"{target!r}, and that it translates in that direction."
    )
