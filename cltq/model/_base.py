"""All that the two estimators share: everything after fitting."""

import os
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cltq.estimate import Estimate, conclude
from cltq.inference import Cells, Scores, Whole, locate
from cltq.scorers import Part, text_keys
from cltq.storage import write_archive
from cltq.support.checks import (
    check_count,
    check_fraction,
    check_indices,
    check_labels,
    check_texts,
    check_values,
    check_weights,
    warn,
)

Documents = Iterable[str] | Scores


class Model(BaseEstimator):
    """A scorer, and the inference that follows it.

    Texts may be any sequence of strings. The methods that estimate also take an iterator, and
    read it once, in chunks; or the result of `scores`, and then score nothing again.
    """

    scorer_: Any
    random_state: int | None
    n_jobs: int | None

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
        check_is_fitted(self)
        if isinstance(texts, Scores) or (limit := self._limit()) is None:
            scores = self.scores(texts, name)
        else:
            part = Part(
                limit, self.random_state, cells, np.empty(0, "<u8") if wanted is None else wanted
            )
            scores = self.scorer_.score(texts, name, self.n_jobs, part)
        if languages is None:
            return scores
        if "language" not in scores.columns:
            raise ValueError("The word method reads one language; languages are for the encoder.")
        stated = pd.factorize(check_values(languages, len(scores), "languages"))[0]
        return replace(scores, columns=scores.columns | {"stated": stated})

    def predict(self, texts: Documents) -> np.ndarray:
        """Return the class shares, shape (n_classes,)."""
        scores = self._doubted(self.read(texts))
        return self.scorer_.adjustment.shares(scores, np.arange(len(scores))[None])[0]

    def predict_samples(self, texts: Documents, indices: Any) -> np.ndarray:
        """Return the shares in each sample, shape (n_samples, n_classes).

        Each row of `indices` holds one sample's positions in `texts`, which are scored once. A
        sample's shares do not depend on the other texts.
        """
        scores = self._doubted(self.scores(texts))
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
        checked_chances: Any = None,
        weights: Any = None,
        languages: Any = None,
    ) -> Estimate:
        """Return the collection's class shares with intervals.

        Parameters
        ----------
        texts : sequence of str
        confidence : float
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
        sample = checked, checked_labels, checked_chances
        whole, doubts = self._whole(texts, confidence, sample, weights, languages)
        method, warnings = self.scorer_.describe()
        return conclude(whole, self.classes_.tolist(), method, warnings + doubts)

    def estimate_samples(
        self, texts: Documents, indices: Any, confidence: float = 0.95
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what `predict_samples` does, then the low and the high ends of the intervals."""
        check_fraction(confidence, "confidence")
        scores, adjustment = self._doubted(self.scores(texts)), self.scorer_.adjustment
        samples = map(scores.take, check_indices(indices, len(scores)))
        intervals = [Whole(adjustment, sample, confidence).interval for sample in samples]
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
        groups = check_values(groups, None, "groups")
        sample, codes = (checked, checked_labels, checked_chances), pd.factorize(groups)[0]
        whole, _ = self._whole(texts, confidence, sample, weights, languages, codes)
        cells = Cells(whole, self.classes_.tolist(), {"group": groups})
        for message in cells.small(["group"]) + cells.doubts():
            warn(message)
        table = cells.shares(["group"]).drop(columns="period").rename(columns={"by": "group"})
        return table.assign(group=[by["group"] for by in table["group"]])

    def compare(
        self, before: Documents, after: Documents, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Return how the shares changed between two collections: ``class, change, low, high``.

        An error that both have cancels. The interval allows for the luck of who wrote.
        """
        check_fraction(confidence, "confidence")
        parts = [self._doubted(self.read(*side)) for side in [(before, "before"), (after, "after")]]
        parts = [replace(p, columns=p.columns | {"stands_for": p.stands_for}) for p in parts]
        whole = Whole(self.scorer_.adjustment, Scores.joined(*parts), confidence)
        periods = np.repeat([0, 1], list(map(len, parts)))
        return Cells(whole, self.classes_.tolist(), None, periods).changes().iloc[:, 3:]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `cltq.load` reads. It holds no document."""
        check_is_fitted(self)
        write_archive(self._record(), path)

    def _record(self) -> dict[str, Any]:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        if self.random_state is not None:
            check_count(self.random_state, "random_state", minimum=0)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(f"n_jobs must be a whole number other than 0, not {self.n_jobs!r}.")
        self._limit()

    def _limit(self) -> int | None:
        """Return how many documents of a collection to read, or None for all."""
        return None

    def _adopt(self, scorer: Any) -> Self:
        self.scorer_, self.classes_, self.warnings_ = scorer, scorer.classes, scorer.describe()[1]
        return self

    def _whole(
        self,
        texts: Documents,
        confidence: float,
        sample: tuple[Documents | None, Any, Any],
        weights: Any,
        languages: Any,
        cells: np.ndarray | None = None,
    ) -> tuple[Whole, list[str]]:
        check_fraction(confidence, "confidence")
        check_is_fitted(self)
        documents, labels, chances = sample
        if (documents is None) != (labels is None):
            raise ValueError("checked and checked_labels go together; pass both or neither.")
        keys = checked = None
        if documents is not None:
            if isinstance(documents, Scores):
                keys = documents.columns["key"]
            else:
                keys = text_keys(check_texts(documents, "checked"))
            y, chances = self._positions(labels, len(keys)), self._chances(chances, len(keys))
        scores = self.read(texts, cells=cells, wanted=keys, languages=languages)
        if cells is not None:
            check_values(cells, len(scores), "groups")
        doubts = self.scorer_.doubts(scores)
        if keys is not None:
            checked = locate(scores.columns["key"], keys, y, chances)
            doubts += checked.notes
        for message in doubts:
            warn(message)
        weights = None if weights is None else check_weights(weights, len(scores))
        return Whole(self.scorer_.adjustment, scores, confidence, weights, checked), doubts

    def _doubted(self, scores: Scores) -> Scores:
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

    def _chances(self, chances: Any, n: int) -> np.ndarray:
        chances = np.ones(n) if chances is None else check_weights(chances, n, "checked_chances")
        if not chances.all():
            raise ValueError("checked_chances holds a 0, but each of them was drawn.")
        return chances
