"""Everything that fitting may see, counted once: two pools, the labels and the dictionary."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from cltq.dictionary import DictionaryLike, as_dictionary
from cltq.dictionary.lexicon import link_words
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
        Unlabelled text. The labelled documents always join the source's.
    target_language, source_language : str
        ISO 639-1 codes.
    dictionary : Dictionary, mapping or path, optional
        None takes Wiktionary's. Words are looked up from the most informative down.

    Attributes
    ----------
    classes, y : ndarray
        The sorted classes, and each label's position among them.
    vocabulary, pool : dict
        Under ``"source"`` and ``"target"``, the `Vocabulary` and the pool's word counts.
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
    ):
        check_language(source_language, "source_language")
        check_language(target_language, "target_language")
        texts = check_texts(texts)
        self.classes, self.y = encode_labels(labels, len(texts))
        self.dictionary = as_dictionary(dictionary, source_language, target_language)
        labelled = set(texts)
        more = [] if source_pool is None else check_texts(source_pool, "source_pool")
        source_texts = texts + [text for text in more if text not in labelled]
        self.vocabulary: dict[str, Vocabulary] = {}
        self.pool: dict[str, sparse.csr_matrix] = {}
        for side, pool, language in [
            ("source", source_texts, source_language),
            ("target", check_texts(target_pool, "target_pool"), target_language),
        ]:
            self.vocabulary[side], self.pool[side] = Vocabulary.learn(pool, language, 2)
            if not len(self.vocabulary[side]):
                raise ValueError(
                    f"No word stands in two of the {len(pool):,} {side} documents. "
                    "Pass more of them, and check that they hold text."
                )
        self.labelled = self.pool["source"][: len(texts)]
        self.information = mutual_information(self.labelled, self.y)
        order = np.argsort(-self.information, kind="stable")
        asked = order[document_frequency(self.labelled)[order] > 0].tolist()
        source, target = self.vocabulary["source"], self.vocabulary["target"]
        frequency = document_frequency(self.pool["target"])
        self.links = link_words(source, target, frequency, self.dictionary, asked)


def mutual_information(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Return the mutual information, in bits, between each word's presence and the label."""
    classes, sizes = np.unique(y, return_counts=True)
    present = np.array([document_frequency(counts[y == k]) for k in classes])
    joint = np.array([present, sizes[:, None] - present]) / len(y)
    independent = joint.sum(axis=1, keepdims=True) * (sizes / len(y))[:, None]
    nats = (xlogy(joint, joint) - xlogy(joint, independent)).sum(axis=(0, 1))
    # Rounded, so that ties between words stay ties whatever the order of the classes.
    return (nats / np.log(2)).round(12)
