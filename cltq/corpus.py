"""The word counts of the labelled documents and both pools, with the dictionary's links."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from cltq.dictionary import Dictionary, DictionaryLike, as_dictionary
from cltq.dictionary.lexicon import link_same_words, link_words
from cltq.support.checks import check_language, check_texts, encode_labels
from cltq.text import Vocabulary, document_frequency

__all__ = ["Corpus"]


class Corpus:
    """Labelled source documents, unlabelled text in both languages, and links between words.

    Parameters
    ----------
    texts, labels : sequence
        The labelled source documents.
    target_pool, source_pool : sequence of str
        Unlabelled text in the task's domain. The labelled documents always join the source's.
    target_background, source_background : sequence of str, optional
        More unlabelled text, on any topic. This text joins the pools, but SCL does not standardise
        by it.
    target_language, source_language : str
        ISO 639-1 codes.
    dictionary : Dictionary, mapping or path, optional
        The default is Wiktionary's. Within one language, each word translates as itself. Words are
        looked up from the most informative down.

    Attributes
    ----------
    classes, y : ndarray
        The sorted classes, and each label's position among them.
    vocabulary, pool : dict
        Under ``"source"`` and ``"target"``, the `Vocabulary` and the pool's word counts.
    n_in_domain : dict of int
        How many of each pool's first rows are in the task's domain. The background follows them.
    labelled : sparse matrix
        The labelled documents' word counts.
    information : ndarray
        Each source word's mutual information with the label, in bits.
    links : sparse matrix
        Source words × target words; positive where the dictionary joins the two.
    dictionary : Dictionary
        Its ``calls`` says how many words were looked up.

    Examples
    --------
    >>> corpus = Corpus(["good", "good", "bad", "bad"], [1, 1, 0, 0], ["gute", "gute"],
    ...                 target_language="de", dictionary={"good": "gut"})
    >>> corpus.vocabulary["source"].words, corpus.links.toarray().ravel().tolist()
    (['bad', 'good'], [0.0, 1.0])
    """

    def __init__(
        self,
        texts: Sequence[str],
        labels: Any,
        target_pool: Sequence[str],
        source_pool: Sequence[str] | None = None,
        *,
        target_language: str,
        source_language: str = "en",
        dictionary: DictionaryLike = None,
        target_background: Sequence[str] | None = None,
        source_background: Sequence[str] | None = None,
    ):
        check_language(source_language, "source_language")
        check_language(target_language, "target_language")
        texts = check_texts(texts)
        self.classes, self.y = encode_labels(labels, len(texts))
        monolingual = dictionary is None and source_language == target_language
        if not monolingual:
            self.dictionary = as_dictionary(dictionary, source_language, target_language)

        source_texts = texts + _further(source_pool, "source_pool", texts)
        target_texts = check_texts(target_pool, "target_pool")
        self.n_in_domain = {"source": len(source_texts), "target": len(target_texts)}
        source_texts += _further(source_background, "source_background", texts)
        target_texts += _further(target_background, "target_background")
        source, source_counts = _counted(source_texts, source_language, "source")
        target, target_counts = _counted(target_texts, target_language, "target")
        self.vocabulary = {"source": source, "target": target}
        self.pool = {"source": source_counts, "target": target_counts}

        self.labelled = source_counts[: len(texts)]
        self.information = mutual_information(self.labelled, self.y)
        order = np.argsort(-self.information, kind="stable")
        asked = order[document_frequency(self.labelled)[order] > 0].tolist()
        if monolingual:
            self.dictionary = Dictionary({word: word for word in source.words})
            self.links = link_same_words(source, target, asked)
        else:
            frequency = document_frequency(target_counts)
            self.links = link_words(source, target, frequency, self.dictionary, asked)


def _further(texts: Sequence[str] | None, name: str, labelled: Iterable[str] = ()) -> list[str]:
    """Return the texts of an optional pool, without those that are `labelled`."""
    if texts is None or (hasattr(texts, "__len__") and len(texts) == 0):
        return []
    known = set(labelled)
    return [text for text in check_texts(texts, name) if text not in known]


def _counted(texts: list[str], language: str, side: str) -> tuple[Vocabulary, sparse.csr_matrix]:
    vocabulary, counts = Vocabulary.learn(texts, language, min_documents=2)
    if not len(vocabulary):
        raise ValueError(
            f"No word stands in two of the {len(texts):,} {side} documents. "
            "Pass more of them, and check that they hold text."
        )
    return vocabulary, counts


def mutual_information(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Return the mutual information, in bits, between each word's presence and the label."""
    classes, sizes = np.unique(y, return_counts=True)
    present = np.array([document_frequency(counts[y == k]) for k in classes])
    joint = np.array([present, sizes[:, None] - present]) / len(y)
    independent = joint.sum(axis=1, keepdims=True) * (sizes / len(y))[:, None]
    nats = (xlogy(joint, joint) - xlogy(joint, independent)).sum(axis=(0, 1))
    # Rounded, so that ties between words stay ties whatever the order of the classes.
    return (nats / np.log(2)).round(12)
