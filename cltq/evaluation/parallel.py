"""The 2015 table's four methods that need parallel documents."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.paper import svm_accuracy, weighted, word_by_word
from cltq.projections import SSMC, ParallelProjection
from cltq.text import document_frequency, tfidf

__all__ = ["ParallelSetting"]

_PAIRS = 2000
# What SSMC gets: the 2015 paper's numbers of labels, and so many of each language's words.
_SOURCE_LABELS, _TARGET_LABELS, _COMPLETED_WORDS = 4000, 100, 2500


@dataclass
class ParallelSetting:
    """One task with its parallel documents, as tf-idf matrices. No test label is learnt from."""

    task: Task
    corpus: Corpus
    source: Any
    target: Any
    kind: str

    @classmethod
    def of(cls, task: Task, corpus: Corpus, translated: pd.Series | None = None) -> Self:
        """Pair the test set with its `translated` form, or else pool reviews word by word."""
        texts = task.in_domain["text"][:_PAIRS] if translated is None else task.test["text"]
        target = corpus.vocabulary["target"].count(texts)
        if translated is None:
            source, kind = word_by_word(corpus, target), "word by word"
        else:
            source, kind = corpus.vocabulary["source"].count(translated), "official translations"
        pair = tfidf(source, corpus.pool["source"]), tfidf(target, corpus.pool["target"])
        return cls(task, corpus, *pair, kind)

    def accuracy(self, method: ParallelProjection | SSMC) -> float:
        """Return a method's accuracy on the test set."""
        if isinstance(method, SSMC):
            return self.completion_accuracy(method)
        train = weighted(self.corpus, self.task.train, "source")
        test = weighted(self.corpus, self.task.test, "target")
        method.fit(self.source, self.target)
        train = normalize(method.transform(train, "source"))
        test = normalize(method.transform(test, "target"))
        return svm_accuracy(train, self.task.train, test, self.task)

    def completion_accuracy(self, method: SSMC, n_words: int = _COMPLETED_WORDS) -> float:
        """Return SSMC's accuracy, with the `n_words` commonest words of each language.

        SSMC alone learns from labels in the pools: of the source's, until it has 4,000, and of
        100 target documents. The pools hold no test document.
        """
        task = self.task
        if "label" not in task.source_pool or "label" not in task.target_pool:
            raise ValueError("SSMC learns from labels in both pools, so each needs that column.")
        in_pool = task.source_in_domain
        further = in_pool[~in_pool["text"].isin(task.train["text"])]
        source = pd.concat([task.train, further[: max(_SOURCE_LABELS - len(task.train), 0)]])
        target = task.in_domain.sample(min(_TARGET_LABELS, len(task.in_domain)), random_state=0)

        # The rows are the labelled source, the pairs, the labelled target, and the test set.
        source_rows = [weighted(self.corpus, source, "source"), self.source]
        target_rows = [self.target, weighted(self.corpus, pd.concat([target, task.test]), "target")]
        source_words = _commonest(sparse.vstack(source_rows), self.source, n_words)
        target_words = _commonest(sparse.vstack(target_rows), self.target, n_words)
        n_source_words = source_words.shape[1]
        n_rows = len(source) + len(target_words)
        words = np.full((n_rows, n_source_words + target_words.shape[1]), np.nan, np.float32)
        words[: len(source_words), :n_source_words] = source_words
        words[len(source) :, n_source_words:] = target_words

        labels = np.full(n_rows, np.nan)
        labels[: len(source)] = task.is_positive(source)
        labels[len(source_words) : len(source_words) + len(target)] = task.is_positive(target)
        predicted = method.fit(words, 2 * labels - 1).labels_[-len(task.test) :] > 0
        return float(np.mean(predicted == task.is_positive(task.test)))


def _commonest(weights: Any, paired: Any, n_words: int) -> np.ndarray:
    """Return the columns of the words that most `paired` documents hold, in rows of unit length."""
    columns = np.argsort(-document_frequency(paired), kind="stable")[:n_words]
    return normalize(weights.tocsr()[:, columns]).toarray()
