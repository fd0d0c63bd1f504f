"""All that the two estimators share: everything after fitting."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from cltq.estimate import Estimate, conclude
from cltq.inference import Cells, Scores, Whole, locate, sample_of
from cltq.model._question import Labels, Question, answers_to
from cltq.quantifiers.protocol import validation_samples
from cltq.scorers import OTHER
from cltq.storage import write_archive
from cltq.support import checks
from cltq.support.spool import Spool, checked_spool

Documents = Iterable[str] | Scores
_UNUSED = "No checked label is {!r}, which the model does find. Were the checkers asked?"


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
        """Score every text once, for any number of later calls. Errors call them `name`."""
        check_is_fitted(self)
        if not isinstance(texts, Scores):
            return self.scorer_.score(texts, name, self.n_jobs)
        if texts.scorer != self.scorer_.checksum:
            raise ValueError(f"{name} was scored by another model; score the texts with this one.")
        return texts

    def read(
        self,
        texts: Documents,
        name: str = "texts",
        *,
        cells: np.ndarray | None = None,
        wanted: np.ndarray | None = None,
        languages: Any = None,
    ) -> Scores:
        """Score as many of the texts as a share needs.

        `cells` numbers each text's group, and `wanted` has the keys of texts that must be read.
        """
        if languages is None and getattr(self, "max_documents", None) is None:
            return self.scores(texts, name)  # Each is read once, so none needs holding.
        held = self._held(texts, name)
        by = {} if cells is None else {"cell": checks.check_values(cells, len(held), "groups")}
        rows = np.flatnonzero([] if wanted is None else np.isin(held.keys, wanted))
        return self._read(held, Question(languages=languages, by=by), rows)

    def infer(self, texts: Documents, question: Question) -> tuple[Cells, Scores, list[str]]:
        """Answer a question about a collection. All other estimates are read from this one.

        Returns the cells, the scores before checked labels taught anything, and the doubts.
        """
        held, checked = self._held(texts, "texts"), question.checked
        wanted = np.empty(0, int) if checked is None else checked.rows
        scores = self._read(held, question, wanted)
        classes = question.classes or self.classes_.tolist()
        # Documents that are unlike every class do no harm where "other" is estimated.
        doubted = scores.noting(unlike=np.zeros(len(held), bool)) if OTHER in classes else scores
        doubts = self.scorer_.doubts(doubted, question.periods)
        given = self.scorer_.adjustment, scores
        if checked is not None:
            given = self.scorer_.taught(scores, checked, len(classes))
            unused = ~checked.answers(len(classes))[:, : len(self.classes_)].any(axis=0)
            if unused.any():
                lowest = Whole(self.scorer_.adjustment, scores).interval[1]
                found = self.classes_[unused & (lowest > 3 / len(checked.rows))]
                doubts += map(_UNUSED.format, found.tolist())
        cells = question.answer(*given, classes)
        return cells, scores, doubts + cells.doubts()

    def predict(self, texts: Documents) -> np.ndarray:
        """Return the class shares, shape (n_classes,)."""
        scores = self.read(texts)
        everything = np.arange(len(scores))[None]
        return self.scorer_.adjustment.shares(*self._sampled(scores, everything))[0]

    def predict_samples(self, texts: Documents, indices: Any) -> np.ndarray:
        """Return the shares in each sample, shape (n_samples, n_classes).

        Each row of `indices` holds one sample's positions in `texts`, which are scored once. A
        sample's shares do not depend on the other texts.
        """
        return self.scorer_.adjustment.shares(*self._sampled(texts, indices))

    def score(self, texts: Documents, labels: Any) -> float:
        """Return minus the mean absolute error, on samples of labelled texts with varied shares.

        Higher is better, so ``GridSearchCV`` searches by quantification error.
        """
        scores = self.scores(texts)
        indices, true = validation_samples(labels, len(scores), self.classes_)
        return -float(np.abs(self.scorer_.adjustment.shares(scores, indices) - true).mean())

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
        checked_chances: Any = None,
        weights: Any = None,
        languages: Any = None,
    ) -> Estimate:
        """Return the collection's class shares with intervals.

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
        question = Question(confidence, weights, languages)
        cells, doubts = self._asked(texts, question, checked, checked_labels, checked_chances)
        method, warnings = self.scorer_.describe()
        return conclude(cells.whole, cells.classes, method, warnings + doubts)

    def estimate_samples(
        self, texts: Documents, indices: Any, confidence: float = 0.95
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what `predict_samples` does, then the low and the high ends of the intervals."""
        checks.check_fraction(confidence, "confidence")
        scores, indices = self._sampled(texts, indices)
        samples = map(scores.take, indices)
        intervals = [Whole(self.scorer_.adjustment, s, confidence).interval for s in samples]
        share, low, high = np.array(intervals).swapaxes(0, 1)
        return share, low, high

    def estimate_by(
        self,
        texts: Documents,
        groups: Any,
        confidence: float = 0.95,
        *,
        checked: Documents | None = None,
        checked_labels: Any = None,
        checked_chances: Any = None,
        weights: Any = None,
        languages: Any = None,
    ) -> pd.DataFrame:
        """Return each group's shares: ``group, class, documents, share, low, high``.

        They add up to the whole's. A group on another topic than the rest gets a wider interval,
        and small groups raise a warning. See `estimate` for the other parameters, and
        `cltq.analyse` for crossed groups and periods.
        """
        held = self._held(texts, "texts")
        by = {"group": checks.check_values(groups, len(held), "groups")}
        question = Question(confidence, weights, languages, by)
        cells, _ = self._asked(held, question, checked, checked_labels, checked_chances)
        checks.warn(*cells.small(["group"]))
        table = cells.shares(["group"]).drop(columns="period").rename(columns={"by": "group"})
        return table.assign(group=[by["group"] for by in table["group"]])

    def compare(
        self, before: Documents, after: Documents, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return how the shares changed between two collections: ``class, change, low, high``.

        An error that both have cancels, so the model is assumed not to drift between them. The
        interval allows for each being a sample of all that might have been written.
        """
        sides = [self._held(*side) for side in [(before, "before"), (after, "after")]]
        both: Documents = Spool(chain(*(side for side in sides if isinstance(side, Spool))))
        if any(isinstance(side, Scores) for side in sides):
            read = map(self.read, sides)
            noted = (
                s.noting(stands_for=s.stands_for, stands_in_cell=s.stands_in_cell) for s in read
            )
            both = Scores.joined(*noted)
        question = Question(confidence, periods=np.repeat([0, 1], list(map(len, sides))))
        changes = self._asked(both, question)[0].changes()
        if changes.empty:
            raise ValueError("None of the documents on one side can be read.")
        return changes.iloc[:, 3:]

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

    def _adopt(self, scorer: Any) -> Self:
        self.scorer_, self.classes_, self.warnings_ = scorer, scorer.classes, scorer.describe()[1]
        return self

    def _held(self, texts: Documents, name: str) -> Spool | Scores:
        """Return the documents in a form that can be read again."""
        check_is_fitted(self)
        return self.scores(texts, name) if isinstance(texts, Scores) else checked_spool(texts, name)

    def _read(self, held: Spool | Scores, question: Question, wanted: np.ndarray) -> Scores:
        """Score every document. A slow scorer's model reads fewer, but always those `wanted`."""
        if isinstance(held, Spool):
            shown = tqdm(held, "Scoring", unit="doc", disable=not question.progress, leave=False)
            held = self.scores(shown)
        return held.noting(**self._stated(question, len(held)))

    def _sampled(self, texts: Documents, indices: Any) -> tuple[Scores, np.ndarray]:
        scores = self.scores(texts)
        checks.warn(*self.scorer_.doubts(scores))
        return scores, checks.check_indices(indices, len(scores))

    def _stated(self, question: Question, n: int) -> dict[str, np.ndarray]:
        if question.languages is None:
            return {}
        return self.scorer_.stated(checks.check_values(question.languages, n, "languages"))

    def _asked(
        self,
        texts: Documents,
        question: Question,
        checked: Any = None,
        labels: Any = None,
        chances: Any = None,
    ) -> tuple[Cells, list[str]]:
        """Place any checked documents, infer, and warn of the doubts."""
        if (checked is None) != (labels is None):
            raise ValueError("checked and checked_labels go together; pass both or neither.")
        held, notes = self._held(texts, "texts"), list[str]()
        if checked is not None:
            keys, wanted = held.keys, self._held(checked, "checked").keys
            classes, y, notes = self._answers(labels, len(wanted))
            rows, guessed = locate(keys, wanted, np.full(len(y), -1)), np.ones(len(y), bool)
            sample = sample_of(keys, rows, guessed, y, self._chances(chances, len(y)))
            question = replace(question, checked=sample, classes=classes)
            notes = notes + sample.notes
        cells, _, doubts = self.infer(held, question)
        checks.warn(*doubts, *notes)
        return cells, doubts + notes

    def _answers(self, labels: Any, n: int) -> tuple[list[Any], np.ndarray, list[Any]]:
        """Return the classes, with any that only the checked labels have; their answers; notes."""
        classes, exclusive = self.classes_.tolist(), self.scorer_.adjustment.exclusive
        lists = checks.check_label_lists(labels, n, not exclusive, "checked_labels")
        found = Labels(lists, classes)
        closed = self._fixed_classes or found.foreign
        if wrong := [*found.typos, *(found.new if closed else ())]:
            raise ValueError(f"checked_labels holds {wrong[0]!r}; the classes are {classes}.")
        classes += found.new
        return classes, answers_to(lists, classes, exclusive), found.notes

    def _chances(self, given: Any, n: int) -> np.ndarray:
        chances = np.ones(n) if given is None else checks.check_weights(given, n, "checked_chances")
        if not chances.all():
            raise ValueError("checked_chances holds a 0, but each of them was drawn.")
        return chances
