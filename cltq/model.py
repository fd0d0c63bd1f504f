"""The estimator that users meet."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cltq import _fitting
from cltq._anchoring import CLUES
from cltq._checks import (
    check_count,
    check_fraction,
    check_indices,
    check_labels,
    check_texts,
    text_chunks,
    warn,
)
from cltq._estimating import Estimator
from cltq._scoring import Scores
from cltq.corpus import DictionaryLike
from cltq.estimate import Estimate

__all__ = ["CrossLingualQuantifier"]


class CrossLingualQuantifier(BaseEstimator):
    """Estimates class shares in one language from labelled documents in another.

    Texts may be any sequence of strings. The methods that estimate also take an iterator, and
    read it once, in chunks. A document's score never depends on the others passed with it.

    Parameters
    ----------
    target_language, source_language : str
        ISO 639-1 codes.
    dictionary : path, mapping or Dictionary, optional
        From source to target words. None takes Wiktionary's.
    projection : {"dci", "scl", "encoder"} or estimator
        An estimator is a `DCI`, `SCL` or `Encoder` with settings of your own, or any scikit-learn
        transformer that maps texts of both languages into one space.
    quantifier : str or estimator
        ``"auto"`` is PACC with rates corrected for the target language. The others are ``"cc"``,
        ``"acc"``, ``"pcc"``, ``"pacc"``, ``"emq"``, ``"dys"``, ``"kdey"`` and ``"quanet"``. They
        and an estimator work on the documents' anchored scores, one feature a class.
    random_state : int, optional
    n_jobs : int, optional
        The joblib workers that score chunks of a large collection. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, in the order of every result.
    pool_share_ : Series
        The class mix of ``target_texts`` that the model is anchored on.
    pool_clues_ : DataFrame
        What each of the three label-free clues says about that mix, taken alone.
    pivots_ : DataFrame
        The word pairs that tie the languages together.
    warnings_ : list of str
        Reasons to doubt every estimate of this model.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> task = make_reviews().with_mix(positive=0.8)
    >>> german = task.in_domain["text"]
    >>> model = CrossLingualQuantifier("de", dictionary=task.dictionary)
    >>> model = model.fit(task.train["text"], task.train["label"], target_texts=german)
    >>> result = model.estimate(german)
    >>> bool(result.low["positive"] < 0.8 < result.high["positive"])
    True
    """

    def __init__(
        self,
        target_language: str = "de",
        *,
        source_language: str = "en",
        dictionary: DictionaryLike = None,
        projection: Any = "dci",
        quantifier: Any = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ):
        self.target_language = target_language
        self.source_language = source_language
        self.dictionary = dictionary
        self.projection = projection
        self.quantifier = quantifier
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        texts: Iterable[str],
        labels: Any,
        target_texts: Iterable[str],
        *,
        target_prevalence: Any = None,
        source_background: Iterable[str] | None = None,
        target_background: Iterable[str] | None = None,
    ) -> Self:
        """Learn from labelled source documents and unlabelled target ones.

        Parameters
        ----------
        texts, labels : sequence
            The source documents, and two or more classes: strings, integers or booleans.
        target_texts : sequence of str
            Unlabelled, and of the kind to be estimated. Their class mix may be anything.
        target_prevalence : mapping, optional
            Each class's share of `target_texts`, if you know it.
        source_background, target_background : sequence of str, optional
            More unlabelled text on any topic, for word statistics only.
        """
        if self.random_state is not None:
            check_count(self.random_state, "random_state", minimum=0)
        more = {"source_background": source_background, "target_background": target_background}
        fitted = _fitting.fit(self, texts, labels, target_texts, target_prevalence, more)
        self._adopt(Estimator(fitted, fitted.anchor))
        for message in fitted.warnings:
            warn(message)
        return self

    def calibrate(self, checked: Iterable[str], checked_labels: Any) -> Self:
        """Adjust the model by a labelled random sample of ``target_texts``.

        The labels and the estimate made without them each count by their precision, so even a
        few help. A later call replaces an earlier one.
        """
        scores, y = self._checked(checked, checked_labels)
        self._estimator.readable(scores)
        self._adopt(self._estimator.calibrated(scores, y))
        for message in self._estimator.calibration_warnings:
            warn(message)
        return self

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        """Return the class shares, shape (n_classes,)."""
        scores = self._score(texts)
        return self._estimator.shares(scores)

    def predict_samples(self, texts: Iterable[str], indices: Any) -> np.ndarray:
        """Return the shares in each sample, shape (n_samples, n_classes).

        Each row of `indices` holds one sample's positions in `texts`, which are scored once.
        """
        scores = self._score(texts)
        return self._estimator.shares(scores, check_indices(indices, len(scores.z)))

    def score_documents(self, texts: Iterable[str]) -> np.ndarray:
        """Return each document's class probabilities, as if all classes were equally common."""
        scores = self._score(texts, quiet=True)
        return self._estimator.probabilities(scores)

    def estimate(
        self,
        texts: Iterable[str],
        confidence: float = 0.95,
        *,
        checked: Iterable[str] | None = None,
        checked_labels: Any = None,
    ) -> Estimate:
        """Return the collection's class shares with intervals.

        Parameters
        ----------
        texts : sequence of str
        confidence : float
        checked, checked_labels : sequence, optional
            A random sample of these very texts, with its true labels. The interval then rests on
            the labels, and holds even where the model is poor.
        """
        return self._estimate(texts, confidence, checked, checked_labels)[0]

    def estimate_samples(
        self, texts: Iterable[str], indices: Any, confidence: float = 0.95
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what `predict_samples` does, then the low and the high ends of the intervals."""
        check_fraction(confidence, "confidence")
        scores = self._score(texts)
        samples = map(scores.take, check_indices(indices, len(scores.z)))
        intervals = [self._estimator.interval(sample, confidence) for sample in samples]
        share, low, high = np.array(intervals).swapaxes(0, 1)
        return share, low, high

    def estimate_by(
        self, texts: Iterable[str], groups: Any, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return each group's shares: ``group, class, documents, share, low, high``.

        A group whose words differ from the pool's gets a wider interval, since scores shift with
        the topic. Small groups raise a warning.
        """
        check_fraction(confidence, "confidence")
        scores = self._score(texts)
        table, doubts = self._estimator.by_group(scores, groups, confidence)
        for message in doubts:
            warn(message)
        return table

    def compare(
        self, before: Iterable[str], after: Iterable[str], confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return how the shares changed between two collections: ``class, change, low, high``."""
        check_fraction(confidence, "confidence")
        scores = self._score(before, "before"), self._score(after, "after")
        change, low, high = self._estimator.change(*scores, confidence)
        return pd.DataFrame({"class": self.classes_, "change": change, "low": low, "high": high})

    def top_words(self, texts: Iterable[str], n: int = 10) -> pd.DataFrame:
        """Return the words that speak most for each class: ``class, word, documents, weight``.

        A word's place follows from its weight and from how many of the texts hold it.
        """
        check_is_fitted(self)
        words = self._estimator.fitted.scorer.top_words(texts, check_count(n, "n"))
        return words.assign(**{"class": self.classes_[words["class"]]})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `cltq.load` reads. It holds no document."""
        from cltq._storage import save

        check_is_fitted(self)
        save(self, path)

    def _adopt(self, estimator: Estimator) -> None:
        self._estimator, fitted = estimator, estimator.fitted
        index = pd.Index(fitted.classes.tolist(), name="class")
        self.classes_ = fitted.classes
        self.pool_share_ = pd.Series(estimator.anchor.share, index, name="share")
        self.pool_clues_ = pd.DataFrame(fitted.by_clue, list(CLUES), index)
        self.pivots_ = fitted.pivots
        self.warnings_ = estimator.warnings

    def _score(self, texts: Iterable[str], name: str = "texts", quiet: bool = False) -> Scores:
        check_is_fitted(self)
        scores = self._estimator.fitted.scorer.score(texts, name, self.n_jobs)
        for message in [] if quiet else self._estimator.doubts(scores):
            warn(message)
        return scores

    def _checked(self, texts: Iterable[str], labels: Any) -> tuple[Scores, np.ndarray]:
        scores = self._score(texts, "checked", quiet=True)
        values = check_labels(labels, len(scores.z), "checked_labels").tolist()
        position = {name: k for k, name in enumerate(self.classes_.tolist())}
        if unknown := [value for value in values if value not in position]:
            raise ValueError(
                f"checked_labels holds {unknown[0]!r}; the classes are {list(position)}."
            )
        return scores, np.array([position[value] for value in values])

    def _estimate(
        self, texts: Iterable[str], confidence: float, checked: Iterable[str] | None, labels: Any
    ) -> tuple[Estimate, Scores]:
        check_fraction(confidence, "confidence")
        if (checked is None) != (labels is None):
            raise ValueError("checked and checked_labels go together; pass both or neither.")
        sample, unseen = None, set()
        if checked is not None:
            checked = check_texts(checked, "checked")
            sample, unseen = self._checked(checked, labels), {text.strip() for text in checked}
            texts = _ticking_off(texts, unseen)
        scores = self._score(texts)
        return self._estimator.estimate(scores, confidence, sample, len(unseen)), scores


def _ticking_off(texts: Iterable[str], unseen: set[str]) -> Iterator[str]:
    for chunk in text_chunks(texts):
        unseen.difference_update(map(str.strip, chunk))
        yield from chunk
