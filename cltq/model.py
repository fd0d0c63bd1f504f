"""The estimator that users meet."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cltq.dictionary import DictionaryLike
from cltq.estimate import Estimate
from cltq.inference import FEW_DOCUMENTS, Scores, by_group, checked_interval, rectify, small_groups
from cltq.scorers import WordScorer
from cltq.scorers.words import fit_words, tuning
from cltq.storage import read_archive, restore_words, words_record, write_archive
from cltq.support.checks import (
    check_count,
    check_fraction,
    check_indices,
    check_labels,
    check_values,
    warn,
)

__all__ = ["CrossLingualQuantifier", "load"]

Documents = Iterable[str] | Scores
# The error that is left in a document's share when labels are merely planned for.
_PLANNING_NOISE = 0.05


class CrossLingualQuantifier(BaseEstimator):
    """Estimates class shares in one language from labelled documents in another.

    Texts may be any sequence of strings. The methods that estimate also take an iterator, and
    read it once, in chunks; or the result of `scores`, and then score nothing again. A document's
    score never depends on the others passed with it.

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
    scorer_ : Scorer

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
        self._adopt(fit_words(self, texts, labels, target_texts, target_prevalence, more))
        for message in self.warnings_:
            warn(message)
        return self

    def calibrate(self, checked: Documents, checked_labels: Any) -> Self:
        """Adjust the model by a labelled random sample of ``target_texts``.

        The labels and the estimate made without them each count by their precision, so even a
        few help. A later call replaces an earlier one.
        """
        scores = self.scores(checked, "checked")
        self._adopt(self.scorer_.calibrated(scores, self._positions(checked_labels, len(scores))))
        for message in self.scorer_.calibration_warnings:
            warn(message)
        return self

    def scores(self, texts: Documents, name: str = "texts") -> Scores:
        """Score the texts once, for any number of later calls. Errors call them `name`."""
        check_is_fitted(self)
        if not isinstance(texts, Scores):
            return self.scorer_.score(texts, name, self.n_jobs)
        if texts.scorer != self.scorer_.checksum:
            raise ValueError(f"{name} was scored by another model; score the texts with this one.")
        return texts

    def predict(self, texts: Documents) -> np.ndarray:
        """Return the class shares, shape (n_classes,)."""
        scores = self._doubted(texts)
        return self.scorer_.adjustment.shares(scores)

    def predict_samples(self, texts: Documents, indices: Any) -> np.ndarray:
        """Return the shares in each sample, shape (n_samples, n_classes).

        Each row of `indices` holds one sample's positions in `texts`, which are scored once.
        """
        scores = self._doubted(texts)
        return self.scorer_.adjustment.shares(scores, check_indices(indices, len(scores)))

    def score_documents(self, texts: Documents) -> np.ndarray:
        """Return each document's class probabilities, as if all classes were equally common."""
        return self.scores(texts).probabilities

    def estimate(
        self,
        texts: Documents,
        confidence: float = 0.95,
        *,
        checked: Documents | None = None,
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
        check_fraction(confidence, "confidence")
        if (checked is None) != (checked_labels is None):
            raise ValueError("checked and checked_labels go together; pass both or neither.")
        sample = None if checked is None else self.scores(checked, "checked")
        y = np.empty(0) if sample is None else self._positions(checked_labels, len(sample))
        scores = self._doubted(texts)
        n, doubts, (method, warnings) = (
            len(scores),
            self.scorer_.doubts(scores),
            self.scorer_.describe(),
        )
        ends = share, low, high = self.scorer_.adjustment.interval(scores, confidence)
        if sample is None:
            worth = 1 + (share * (1 - share)) / (self.scorer_.anchor.noise + _PLANNING_NOISE)
            if n < FEW_DOCUMENTS:
                doubts.append(f"There are only {n} documents, too few for a precise share.")
        else:
            if len(y) > n:
                raise ValueError(f"{len(y):,} checked documents cannot be a sample of {n:,}.")
            outside = len(np.setdiff1d(sample.columns["key"], scores.columns["key"]))
            counted, size = rectify(sample.probabilities, y, scores.probabilities, share)
            ends = checked_interval(counted, size, 0 if outside else len(y) / n, confidence)
            if ((ends[1] > high) | (ends[2] < low)).any():
                doubts.append(
                    "The checked labels disagree with the model's own estimate. The labels are "
                    "trusted, which is right if they are a random sample."
                )
            if outside:
                doubts.append(f"{outside:,} of the checked documents are not in the collection.")
            worth = size / len(y)
            method = f"Prediction-powered: the interval rests on {len(y):,} checked documents."
        table = pd.DataFrame(np.transpose(ends), self.pool_share_.index, ["share", "low", "high"])
        columns = table["share"], table["low"], table["high"]
        return Estimate(*columns, confidence, n, len(y), method, warnings + doubts, worth)

    def estimate_samples(
        self, texts: Documents, indices: Any, confidence: float = 0.95
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what `predict_samples` does, then the low and the high ends of the intervals."""
        check_fraction(confidence, "confidence")
        scores = self._doubted(texts)
        samples = map(scores.take, check_indices(indices, len(scores)))
        intervals = [self.scorer_.adjustment.interval(sample, confidence) for sample in samples]
        share, low, high = np.array(intervals).swapaxes(0, 1)
        return share, low, high

    def estimate_by(self, texts: Documents, groups: Any, confidence: float = 0.95) -> pd.DataFrame:
        """Return each group's shares: ``group, class, documents, share, low, high``.

        A group whose words differ from the pool's gets a wider interval, since scores shift with
        the topic. Small groups raise a warning.
        """
        check_fraction(confidence, "confidence")
        scores = self._doubted(texts)
        groups = check_values(groups, len(scores), "groups")
        for message in small_groups(scores, groups):
            warn(message)
        return by_group(self.scorer_.adjustment, scores, groups, self.classes_.tolist(), confidence)

    def compare(
        self, before: Documents, after: Documents, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return how the shares changed between two collections: ``class, change, low, high``."""
        check_fraction(confidence, "confidence")
        scores = self._doubted(before, "before"), self._doubted(after, "after")
        change, low, high = self.scorer_.adjustment.change(*scores, confidence)
        return pd.DataFrame({"class": self.classes_, "change": change, "low": low, "high": high})

    def top_words(self, texts: Iterable[str], n: int = 10) -> pd.DataFrame:
        """Return the words that speak most for each class: ``class, word, documents, weight``.

        A word's place follows from its weight and from how many of the texts hold it.
        """
        check_is_fitted(self)
        words = self.scorer_.linear.top_words(texts, check_count(n, "n"))
        return words.assign(**{"class": self.classes_[words["class"]]})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `cltq.load` reads. It holds no document."""
        check_is_fitted(self)
        write_archive(words_record(self.get_params(deep=False), self.scorer_), path)

    def _adopt(self, scorer: WordScorer) -> Self:
        index = pd.Index(scorer.classes.tolist(), name="class")
        self.scorer_, self.classes_, self.pivots_ = scorer, scorer.classes, scorer.pivots
        self.pool_share_ = pd.Series(scorer.anchor.share, index, name="share")
        self.pool_clues_ = pd.DataFrame(scorer.by_clue, list(tuning.CLUES), index)
        self.warnings_ = scorer.describe()[1]
        return self

    def _doubted(self, texts: Documents, name: str = "texts") -> Scores:
        scores = self.scores(texts, name)
        for message in self.scorer_.doubts(scores):
            warn(message)
        return scores

    def _positions(self, labels: Any, n: int) -> np.ndarray:
        values = check_labels(labels, n, "checked_labels").tolist()
        position = {name: k for k, name in enumerate(self.classes_.tolist())}
        if unknown := [value for value in values if value not in position]:
            raise ValueError(
                f"checked_labels holds {unknown[0]!r}; the classes are {list(position)}."
            )
        return np.array([position[value] for value in values])


def load(path: str | os.PathLike[str]) -> CrossLingualQuantifier:
    """Read a model that `save` wrote. It gives identical estimates."""

    def build(record: dict[str, Any]) -> CrossLingualQuantifier:
        parameters, scorer = restore_words(record)
        return CrossLingualQuantifier(**parameters)._adopt(scorer)

    return read_archive(path, build)
