"""The base class of the two estimators, with every method that follows fitting."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from cltq.inference import Checked, Scores, Total, about_missing, crossed, infer, locate
from cltq.model._estimate import Estimate, conclude
from cltq.model._reading import Reader, ReadingLimit, read_enough
from cltq.model._storage import write_archive
from cltq.model._teaching import learn_from_checks, unknown_labels
from cltq.model.encoder import answers_to
from cltq.quantifiers.protocol import validation_samples
from cltq.support import checks
from cltq.support.spool import Spool, checked_spool

Documents = Iterable[str] | Scores


# As a classifier, it gets stratified folds from scikit-learn's searches.
class Model(ClassifierMixin, BaseEstimator):
    """A scorer, and the inference that follows it.

    Texts may be any sequence of strings. The methods that estimate also take an iterator, and
    read it once, in chunks; or the result of `scores`, and then score nothing again.
    """

    scorer_: Any
    spellings_: dict[str, str]  # The classes' names as the user's tables had them.
    random_state: int | None
    n_jobs: int | None
    _record: Callable[..., dict[str, Any]]  # Makes what `save` writes.
    _fixed_classes = True  # Whether checked labels can add none.

    def scores(self, texts: Documents, name: str = "texts") -> Scores:
        """Score every text once, for any number of later calls. Error messages call them `name`."""
        check_is_fitted(self)
        if not isinstance(texts, Scores):
            return self.scorer_.score(texts, name, self.n_jobs)
        if texts.scorer != self.scorer_.checksum:
            raise ValueError(f"{name} was scored by another model; score the texts with this one.")
        return texts

    def predict(self, texts: Documents) -> np.ndarray:
        """Return the class shares, shape (n_classes,)."""
        # Where every text is read, and only once, none needs holding.
        held = self._held(texts, "texts") if self._reading_limit() else self.scores(texts)
        scores = score_collection(self, held)
        return self.predict_samples(scores, np.arange(len(scores))[None])[0]

    def predict_samples(self, texts: Documents, indices: Any) -> np.ndarray:
        """Return the shares in each sample, shape (n_samples, n_classes).

        Each row of `indices` holds one sample's positions in `texts`, which are scored once. A
        sample's shares do not depend on the other texts.
        """
        scores = self.scores(texts)
        checks.warn(*self.scorer_.diagnose(scores))
        return self.scorer_.adjustment.shares(scores, checks.check_indices(indices, len(scores)))

    def score(self, texts: Documents, labels: Any) -> float:
        """Return minus the mean absolute error, on samples of labelled texts with varied shares.

        Higher is better, so ``GridSearchCV`` searches by quantification error.
        """
        scores = self.scores(texts)
        indices, true = validation_samples(labels, len(scores), self.classes_)
        return -float(np.abs(self.scorer_.adjustment.shares(scores, indices) - true).mean())

    def score_documents(self, texts: Documents) -> np.ndarray:
        """Return each document's class probabilities, which depend on no other document.

        Classes that exclude each other are taken to be equally common.
        """
        return self.scores(texts).probabilities

    def estimate(
        self,
        texts: Documents,
        confidence: float = 0.95,
        *,
        checked: Documents | None = None,
        checked_labels: Any = None,
        checked_chances: Any = None,
        weights: Any = None,
        languages: Any = None,
    ) -> Estimate:
        """Return the collection's class shares with intervals.

        For groups and periods, pass the model to `cltq.analyse`.

        Parameters
        ----------
        checked, checked_labels : sequence, optional
            A random sample of these very texts, with its true labels. The interval then rests on
            the labels, and holds even where the model is poor.
        checked_chances : sequence of float, optional
            Each checked document's chance of being drawn, if they were not all alike.
        weights : sequence of float, optional
            Survey weights, one for each text.
        languages : sequence, optional
            Each text's language or market, for the encoder. Without it, they are detected.
        """
        checks.check_fraction(confidence, "confidence")
        if (checked is None) != (checked_labels is None):
            raise ValueError("checked and checked_labels go together; pass both or neither.")
        held = self._held(texts, "texts")
        weights = None if weights is None else checks.check_weights(weights, len(held))
        classes = self.classes_.tolist()
        sample = None
        notes: list[str] = []
        if checked is not None:
            classes, sample, notes = self._placed(
                held.keys, checked, checked_labels, checked_chances
            )
        scores = score_collection(self, held, weights=weights, languages=languages, checked=sample)
        scoring = learn_from_checks(self.scorer_, scores, sample, classes)
        total = Total(scoring.adjustment, scoring.scores, confidence, weights, sample)
        warnings = scoring.warnings + notes
        checks.warn(*(message for message in warnings if message not in self.warnings_))
        return conclude(total, classes, scoring.method, warnings)

    def compare(
        self, before: Documents, after: Documents, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return how the shares changed between two collections: ``class, change, low, high``.

        The model is assumed to make the same errors in both collections, so those errors cancel.
        The interval includes the sampling error of both collections.
        """
        checks.check_fraction(confidence, "confidence")
        first, second = self._held(before, "before"), self._held(after, "after")
        periods = np.repeat([0, 1], [len(first), len(second)])
        if isinstance(first, Spool) and isinstance(second, Spool):
            scores = score_collection(self, Spool(chain(first, second)), periods=periods)
        else:
            scores = self.scores(first).joined(self.scores(second))
        checks.warn(*self.scorer_.diagnose(scores, periods))
        adjustment, classes = self.scorer_.adjustment, self.classes_.tolist()
        changes = infer(
            adjustment, scores, classes, confidence=confidence, periods=periods
        ).changes()
        if changes.empty:
            raise ValueError("None of the documents on one side can be read.")
        return changes[["class", "change", "low", "high"]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `cltq.load` reads. It holds no document."""
        check_is_fitted(self)
        record = self._record(self.get_params(deep=False), self.scorer_)
        write_archive(record | {"spellings": getattr(self, "spellings_", {})}, path)

    def _check_parameters(self) -> None:
        if self.random_state is not None:
            checks.check_count(self.random_state, "random_state", minimum=0)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(f"n_jobs must be a whole number other than 0, not {self.n_jobs!r}.")

    def _reading_limit(self) -> ReadingLimit | None:
        """Return how much of a large collection is read, or None for all of it."""
        return None

    def _adopt(self, scorer: Any) -> Self:
        """Become the fitted model that has this scorer."""
        self.scorer_ = scorer
        self.classes_ = scorer.classes
        _, self.warnings_ = scorer.describe()
        return self

    def _held(self, texts: Documents, name: str) -> Spool | Scores:
        """Return the documents in a form that can be read again."""
        check_is_fitted(self)
        return self.scores(texts, name) if isinstance(texts, Scores) else checked_spool(texts, name)

    def _placed(
        self, keys: np.ndarray, checked: Documents, labels: Any, chances: Any
    ) -> tuple[list[Any], Checked, list[str]]:
        """Return the classes, the checked labels at their rows among the `keys`, and notes."""
        wanted = self._held(checked, "checked").keys
        n = len(wanted)
        classes, y, notes = self._answers(labels, n)
        rows = locate(keys, wanted, places=np.full(n, -1))
        notes += about_missing(rows)
        found = rows >= 0
        if repeats := found.sum() - len(set(rows[found])):
            notes.append(f"{repeats:,} checked rows repeat another. A dispute counts as unknown.")
        return (
            classes,
            Checked.merged(rows[found], y[found], self._chances(chances, n)[found]),
            notes,
        )

    def _answers(self, labels: Any, n: int) -> tuple[list[Any], np.ndarray, list[str]]:
        """Return the classes, with any that only the checked labels have; their answers; notes."""
        classes = self.classes_.tolist()
        exclusive = self.scorer_.adjustment.exclusive
        lists = checks.check_label_lists(labels, n, not exclusive, "checked_labels")
        tone = getattr(self, "tone", False)
        unknown = unknown_labels(lists, classes, tone)
        refused = list(unknown.typos)
        if self._fixed_classes or unknown.foreign:
            refused += unknown.new
        if refused:
            raise ValueError(f"checked_labels holds {refused[0]!r}; the classes are {classes}.")
        classes += unknown.new
        return classes, answers_to(lists, classes, tone), unknown.notes

    def _chances(self, given: Any, n: int) -> np.ndarray:
        chances = np.ones(n) if given is None else checks.check_weights(given, n, "checked_chances")
        if not chances.all():
            raise ValueError("checked_chances holds a 0, but each of them was drawn.")
        return chances


def with_scorer(model: Model, scorer: Any) -> Model:
    """Return a copy of a model that has another scorer."""
    return copy.copy(model)._adopt(scorer)


def score_collection(
    model: Model,
    held: Spool | Scores,
    *,
    by: Mapping[str, np.ndarray] | None = None,
    periods: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    languages: Any = None,
    checked: Checked | None = None,
    everything: bool = False,
    progress: bool = False,
) -> Scores:
    """Score as many documents as the total and each cell need, and all that were checked."""
    n = len(held)
    stated = {}
    if languages is not None:
        stated = model.scorer_.stated(checks.check_values(languages, n, "languages"))
    limit = model._reading_limit()
    if isinstance(held, Scores):
        return held.noting(**stated)
    if limit is None or everything:
        texts = tqdm(held, "Scoring", unit="doc", disable=not progress, leave=False)
        return model.scores(texts).noting(**stated)
    columns = [*(by or {}).values(), np.zeros(n) if periods is None else periods]
    return read_enough(
        Reader(model.scorer_, held, stated, model.n_jobs, progress),
        limit,
        weights=np.ones(n) if weights is None else weights,
        cells=crossed([pd.factorize(column)[0] for column in columns]),
        dated=periods is not None,
        checked_rows=np.empty(0, int) if checked is None else checked.rows,
    )
