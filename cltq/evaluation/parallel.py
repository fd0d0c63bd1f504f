"""The 2015 table's four methods that need parallel documents."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.paper import positive, svm_accuracy, weighted, word_by_word
from cltq.projections import SSMC, ParallelProjection
from cltq.text import document_frequency, tfidf

__all__ = ["ParallelSetting"]

_PAIRS, _TARGET_LABELS, _COMPLETED_WORDS = 2000, 100, 1000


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
        train = weighted(self.corpus, self.task.train, "source")
        test = weighted(self.corpus, self.task.test, "target")
        if isinstance(method, SSMC):
            return self._completed(method, train, test)
        method.fit(self.source, self.target)
        train = normalize(method.transform(train, "source"))
        test = normalize(method.transform(test, "target"))
        return svm_accuracy(train, self.corpus.y, test, self.task)

    def _completed(self, method: SSMC, train: Any, test: Any) -> float:
        # The pool holds no test review, so neither do the 100 target labels.
        some = self.task.in_domain.sample(_TARGET_LABELS, random_state=0)
        checked = weighted(self.corpus, some, "target")
        blocks: Any = [(train, None), (self.source, self.target), (None, checked), (None, test)]
        sides = []
        for side, paired in enumerate((self.source, self.target)):
            common = np.argsort(-document_frequency(paired), kind="stable")[:_COMPLETED_WORDS]
            parts = [
                np.full((pair[1 - side].shape[0], len(common)), np.nan, "f4")
                if pair[side] is None
                else normalize(pair[side][:, common]).toarray()
                for pair in blocks
            ]
            sides.append(np.vstack(parts))
        unknown = [np.full(X.shape[0], np.nan) for X in (self.source, test)]
        labels = 2 * np.r_[self.corpus.y, unknown[0], positive(some), unknown[1]] - 1
        predicted = method.fit(np.hstack(sides), labels).labels_[-test.shape[0] :] > 0
        return float(np.mean(predicted == positive(self.task.test)))
