"""The paper setting, in which fitting may see the whole balanced test set for standardising."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.measures import ae, kld, rae
from cltq.projections import DCI, SCL
from cltq.quantifiers import (
    QUANTIFIERS,
    QuaNet,
    Quantifier,
    aggregate_samples,
    classifiers,
    predict_samples,
    tune,
)
from cltq.quantifiers.protocol import Samples, draw_samples
from cltq.support.checks import check_name, warn
from cltq.text import tfidf

__all__ = ["PaperSetting", "accuracy_2015", "translation_accuracy", "upper_accuracy"]

# Each named projection, and whether its target vectors are standardised over the test set.
PROJECTIONS = {
    "DCI": (DCI(drift_filter=False), True),
    "SCL": (SCL(), False),
    "SCL centred": (SCL(), True),
    "SCL tuned": (SCL(support=6, drift_filter=True, l2_share=1), False),
}
# The hard classifier that goes with SCL: that of its author's program, with the 2019 penalty.
_ELASTIC_NET = SGDClassifier(
    "modified_huber",
    penalty="elasticnet",
    alpha=0.01,
    l1_ratio=0.15,
    fit_intercept=False,
    max_iter=50,
    tol=None,
    random_state=0,
)
_FOLDS, _SEED = 10, 0
_FLAT = 0.6  # Posteriors say too little if that of the likelier class has a lower mean.
_SAME_MIX = 0.05  # How far the test set's positive share may lie from the training set's.


@dataclass
class PaperSetting:
    """One task with two classes, projected and classified as in the 2019 paper.

    Parameters
    ----------
    projection : DCI or SCL, fitted
        Anything else with ``transform(texts, side)`` gets the classifiers that DCI has.
    centre : bool
        Whether to standardise the target vectors over the test set. The authors' code does for
        DCI, and does not for SCL.
    C : float, optional
        Replaces the search for the classifiers' C. SCL's hard classifier has none.
    """

    task: Task
    projection: Any
    centre: bool
    C: float | None = None

    @classmethod
    def published(cls, task: Task, name: str, corpus: Corpus | None = None) -> Self:
        """Return ``"DCI"`` or ``"SCL"`` as published, or one of two departures from the paper.

        ``"SCL centred"`` is standardised over the test set, as DCI is. ``"SCL tuned"`` has rarer
        pivots, the drift filter, and no L1 term in its predictors.
        """
        projection, centre = PROJECTIONS[check_name(name, PROJECTIONS, "projection")]
        return cls(task, clone(projection).fit(corpus or task.corpus()), centre)

    @cached_property
    def y(self) -> np.ndarray:
        """The training labels: 1 for the task's positive class."""
        return self.task.is_positive(self.task.train)

    @cached_property
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """The training and the test documents' vectors."""
        source = self.projection.transform(self.task.train["text"], "source").astype(float)
        target = self.projection.transform(self.task.test["text"], "target").astype(float)
        if not self.centre:
            return source, target
        trained, tested = self.y.mean(), self.task.is_positive(self.task.test).mean()
        if abs(tested - trained) > _SAME_MIX:
            warn(
                f"The test set is {tested:.0%} positive, and the training set {trained:.0%}. "
                "Standardising assumes one mix; cltq.datasets.thin gives a table another."
            )
        # SCL's vectors keep their mean length of 1, which its classifier's penalty assumes.
        scale = np.sqrt(source.shape[1]) if isinstance(self.projection, SCL) else 1
        source, target = (StandardScaler().fit_transform(X) / scale for X in (source, target))
        return source, target

    @cached_property
    def classifiers(self) -> dict[str, Any]:
        """The ``"hard"`` and the ``"soft"`` classifier, tuned and not fitted.

        Both are tuned by accuracy, as in the paper. Where that leaves every posterior near one
        half, which no method that reads their values can use, the soft one is tuned by likelihood.
        """
        hard = clone(_ELASTIC_NET) if isinstance(self.projection, SCL) else self._tuned(soft=False)
        soft = self._tuned(soft=True)
        source = self.vectors[0]
        posteriors = classifiers.trained(soft, source, self.y).predict_proba(source)
        if posteriors.max(axis=1).mean() < _FLAT:
            soft = self._tuned(soft=True, by="likelihood")
        return {"hard": hard, "soft": soft}

    def _tuned(self, soft: bool, by: str = "accuracy") -> Any:
        model = classifiers.default_classifier(soft)
        if self.C:
            return model.set_params(C=self.C)
        return tune(model, self.vectors[0], self.y, by=by)

    @cached_property
    def scores(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each classifier, its held-out training scores and its test scores."""
        source, target = self.vectors
        found = {}
        folds = classifiers.stratified_folds(self.y, _FOLDS, _SEED)
        for kind, model in self.classifiers.items():
            held_out = classifiers.held_out_scores(model, kind == "soft", source, self.y, folds)
            fitted = classifiers.trained(model, source, self.y)
            found[kind] = held_out, classifiers.scores_of(fitted, kind == "soft", target)
        return found

    @cached_property
    def samples(self) -> Samples:
        """The protocol's 2,100 samples, the same for every method, by rising positive share."""
        y = self.task.is_positive(self.task.test)
        if np.ptp(y) == 0:
            raise ValueError("The test set holds one class, and samples are drawn from both.")
        # The first document's class is drawn first, so that the classes' names change no sample.
        indices = draw_samples(y != y[0]).indices
        share = y[indices].mean(axis=1)
        order = np.argsort(share, kind="stable")
        return Samples(indices[order], np.column_stack([1 - share, share])[order])

    def rates(self) -> pd.DataFrame:
        """Return each classifier's target accuracy, and its rates in both languages."""
        truth = self.task.is_positive(self.task.test)
        rows = []
        for kind, (source, target) in self.scores.items():
            row = {"classifier": kind, "C": getattr(self.classifiers[kind], "C", np.nan)}
            row["accuracy"] = np.mean(target.argmax(axis=1) == truth)
            for side, scores, y in [("source", source, self.y), ("target", target, truth)]:
                row[f"{side}_fpr"], row[f"{side}_tpr"] = (scores[y == k, 1].mean() for k in (0, 1))
            rows.append(row)
        return pd.DataFrame(rows)

    def errors(self, quantifier: Any) -> pd.DataFrame:
        """Return, for each sample, the true and the estimated positive share, and the errors.

        `quantifier` is a built-in method's name in any letter case, a `Quantifier`, or anything
        with ``fit(X, y)`` and a ``predict(X)`` that returns class shares, as QuaPy's methods have.
        A `Quantifier` without a classifier of its own gets this setting's. A copy is trained,
        except of a `QuaNet`, which keeps its ``history_``.

        ``RAE paper`` and ``KLD paper`` follow the formulas behind the published table.
        """
        true = self.samples.shares
        shares = self._estimates(as_quantifier(quantifier))
        columns = {"true": true[:, 1], "estimate": shares[:, 1], "AE": ae(true, shares)}
        for name, measure in [("RAE", rae), ("KLD", kld)]:
            columns[name] = measure(true, shares)
            columns[f"{name} paper"] = measure(true, shares, as_paper=True)
        return pd.DataFrame(columns)

    def _estimates(self, given: Any) -> np.ndarray:
        """Return a quantifier's shares in every sample."""
        method = deepcopy(given)
        indices = self.samples.indices
        if isinstance(method, Quantifier) and method.classifier is None:
            kind = "soft" if method.soft else "hard"
            if _needs_only_scores(method):
                held_out, test = deepcopy(self.scores[kind])
                method.classes_ = np.arange(2)
                method.fit_scores(held_out, self.y.copy())
                return aggregate_samples(method, test, indices)
            method.classifier = self.classifiers[kind]
        if isinstance(method, QuaNet) and method.hard_classifier is None:
            method.hard_classifier = self.classifiers["hard"]
        source, target = deepcopy(self.vectors)
        method.fit(source, self.y.copy())
        if isinstance(given, QuaNet):
            given.__dict__.update(vars(method) | given.get_params(deep=False))
        return predict_samples(method, target, indices, n_classes=2)


def as_quantifier(given: Any) -> Any:
    """Return the quantifier that a name stands for, or one that is given, once it is checked."""
    if isinstance(given, str):
        return QUANTIFIERS[check_name(given, QUANTIFIERS, "quantifier")]()
    if isinstance(given, type):
        raise ValueError(f"{given.__name__} is a class; pass an instance, as {given.__name__}().")
    if not (hasattr(given, "fit") and hasattr(given, "predict")):
        raise ValueError(f"{given!r:.60} is no quantifier: it needs fit(X, y) and predict(X).")
    return given


def _needs_only_scores(method: Quantifier) -> bool:
    """Say whether a quantifier would classify just as the setting has done already."""
    steps = ("fit", "classify", "predict", "predict_samples")
    inherited = all(getattr(type(method), step) is getattr(Quantifier, step) for step in steps)
    return inherited and (method.folds, method.random_state) == (_FOLDS, _SEED)


def weighted(corpus: Corpus, reviews: pd.DataFrame, side: str) -> Any:
    """Return the reviews' tf-idf rows."""
    return tfidf(corpus.vocabulary[side].count(reviews["text"]), corpus.pool[side])


def svm_accuracy(X: Any, train: pd.DataFrame, X_test: Any, task: Task) -> float:
    """Return a linear SVM's accuracy on the task's test set."""
    # For documents of unit length, C = 1 is SVMlight's default, which the 2015 paper keeps.
    svm = LinearSVC(loss="hinge", max_iter=10_000, random_state=0)
    return svm.fit(X, task.is_positive(train)).score(X_test, task.is_positive(task.test))


def accuracy_2015(task: Task, corpus: Corpus, n_pivots: int) -> float:
    """Return the accuracy of DCI as the 2015 paper defines it, with no standardising."""
    dci = DCI(n_pivots, drift_filter=False, function="linear", unify_shared=True).fit(corpus)
    source = dci.project(corpus.labelled, "source")
    return svm_accuracy(source, task.train, dci.transform(task.test["text"], "target"), task)


def upper_accuracy(task: Task, corpus: Corpus, target_train: pd.DataFrame) -> float:
    """Return the accuracy of an SVM trained on labelled reviews in the target language."""
    train, test = (weighted(corpus, reviews, "target") for reviews in (target_train, task.test))
    return svm_accuracy(train, target_train, test, task)


def word_by_word(corpus: Corpus, counts: Any) -> Any:
    """Translate target word counts: each word becomes its source word with most senses and uses."""
    uses = corpus.pool["source"].getnnz(axis=0)
    weights = corpus.links.multiply(uses[:, None]).T.tocsr()
    best, linked = np.asarray(weights.argmax(axis=1)).ravel(), weights.getnnz(1) > 0
    pairs = np.flatnonzero(linked), best[linked]
    return counts @ type(weights)((np.ones(linked.sum()), pairs), shape=weights.shape)


def translation_accuracy(task: Task, corpus: Corpus, translated: pd.Series | None = None) -> float:
    """Return an English SVM's accuracy on the `translated` test set, or else word by word."""
    if translated is not None:
        counts = corpus.vocabulary["source"].count(translated)
    else:
        counts = word_by_word(corpus, corpus.vocabulary["target"].count(task.test["text"]))
    pool = corpus.pool["source"]
    return svm_accuracy(tfidf(corpus.labelled, pool), task.train, tfidf(counts, pool), task)
