"""The paper setting, in which fitting may see the whole balanced test set for standardising."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.measures import ae, kld, rae
from cltq.evaluation.protocol import Samples, draw_samples
from cltq.projections import DCI, SCL, WordProjection
from cltq.quantifiers import CLASSICAL, QuaNet, classifiers, tune
from cltq.support.checks import check_choice
from cltq.text import tfidf

__all__ = ["PaperSetting", "accuracy_2015", "translation_accuracy", "upper_accuracy"]


@dataclass
class PaperSetting:
    """One task, projected and classified as in the 2019 paper.

    Parameters
    ----------
    projection : DCI or SCL, fitted
    centre : bool
        Whether to standardise the target vectors over the test set. The authors' code does for
        DCI, and does not for SCL.
    C : float, optional
        Replaces the search for the classifiers' C.
    """

    task: Task
    projection: WordProjection
    centre: bool
    C: float | None = None

    @classmethod
    def published(cls, task: Task, name: str, corpus: Corpus | None = None) -> "PaperSetting":
        """Return ``"DCI"`` or ``"SCL"`` as published, or ``"SCL centred"``: SCL the DCI way."""
        check_choice(name, ("DCI", "SCL", "SCL centred"), "name")
        projection = DCI(drift_filter=False) if name == "DCI" else SCL()
        return cls(task, projection.fit(corpus or task.corpus()), centre=name != "SCL")

    @cached_property
    def y(self) -> np.ndarray:
        """The training labels: 1 for positive."""
        return positive(self.task.train)

    @cached_property
    def vectors(self) -> tuple[np.ndarray, np.ndarray]:
        """The training and the test documents' vectors."""
        source = self.projection.transform(self.task.train["text"], "source").astype(float)
        target = self.projection.transform(self.task.test["text"], "target").astype(float)
        if not self.centre:
            return source, target
        # SCL's vectors keep their mean length of 1, which its classifier's penalty assumes.
        scale = np.sqrt(source.shape[1]) if isinstance(self.projection, SCL) else 1
        source, target = (StandardScaler().fit_transform(X) / scale for X in (source, target))
        return source, target

    @cached_property
    def classifiers(self) -> dict[str, Any]:
        """The ``"hard"`` and the ``"soft"`` classifier, tuned and not fitted."""

        def tuned(soft: bool) -> Any:
            model = classifiers.default_classifier(soft)
            return model.set_params(C=self.C) if self.C else tune(model, self.vectors[0], self.y)

        if not isinstance(self.projection, SCL):
            return {"hard": tuned(False), "soft": tuned(True)}
        hard = SGDClassifier("modified_huber", fit_intercept=False, max_iter=50, tol=None)
        net = {"penalty": "elasticnet", "alpha": 0.01, "l1_ratio": 1 - self.projection.l2_share}
        return {"hard": hard.set_params(random_state=0, **net), "soft": tuned(True)}

    @cached_property
    def scores(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For each classifier, its held-out training scores and its test scores."""
        (source, target), found = self.vectors, {}
        folds = classifiers.stratified_folds(self.y, 10, 0)
        for kind, model in self.classifiers.items():
            held_out = classifiers.held_out_scores(model, kind == "soft", source, self.y, folds)
            fitted = classifiers.trained(model, source, self.y)
            found[kind] = held_out, classifiers.scores_of(fitted, kind == "soft", target)
        return found

    @cached_property
    def samples(self) -> Samples:
        """The protocol's 2,100 samples, the same for every method."""
        return draw_samples(self.task.test["label"])

    def rates(self) -> pd.DataFrame:
        """Return each classifier's target accuracy, and its rates in both languages."""
        truth, rows = positive(self.task.test), []
        for kind, (source, target) in self.scores.items():
            row = {"classifier": kind, "C": getattr(self.classifiers[kind], "C", np.nan)}
            row["accuracy"] = np.mean(target.argmax(axis=1) == truth)
            for side, scores, y in [("source", source, self.y), ("target", target, truth)]:
                row[f"{side}_fpr"], row[f"{side}_tpr"] = (scores[y == k, 1].mean() for k in (0, 1))
            rows.append(row)
        return pd.DataFrame(rows)

    def errors(self, quantifier: str | QuaNet) -> pd.DataFrame:
        """Return, for each sample, the true and the estimated positive share, and the errors.

        `quantifier` is CC, ACC, PCC, PACC, EMQ, DyS or KDEy by name, or a QuaNet to train.
        ``RAE paper`` and ``KLD paper`` follow the formulas behind the published table.
        """
        indices, true = self.samples
        if isinstance(quantifier, QuaNet):
            hard, soft = self.classifiers["hard"], self.classifiers["soft"]
            network = quantifier.set_params(classifier=soft, hard_classifier=hard)
            shares = network.fit(self.vectors[0], self.y).predict_samples(self.vectors[1], indices)
        else:
            method = CLASSICAL[check_choice(quantifier, CLASSICAL, "quantifier")]()
            source, target = self.scores["soft" if method.soft else "hard"]
            shares = method.fit_scores(source, self.y).aggregate(target, indices)
        columns = {"true": true[:, 1], "estimate": shares[:, 1], "AE": ae(true, shares)}
        for name, measure in [("RAE", rae), ("KLD", kld)]:
            columns[name] = measure(true, shares)
            columns[f"{name} paper"] = measure(true, shares, as_paper=True)
        return pd.DataFrame(columns)


def positive(reviews: pd.DataFrame) -> np.ndarray:
    """Return 1 for each positive review."""
    return (reviews["label"] == "positive").to_numpy(int)


def weighted(corpus: Corpus, reviews: pd.DataFrame, side: str) -> Any:
    """Return the reviews' tf-idf rows."""
    return tfidf(corpus.vocabulary[side].count(reviews["text"]), corpus.pool[side])


def svm_accuracy(X: Any, y: np.ndarray, X_test: Any, task: Task) -> float:
    """Return a linear SVM's accuracy on the task's test set."""
    # For documents of unit length, C = 1 is SVMlight's default, which the 2015 paper keeps.
    svm = LinearSVC(loss="hinge", max_iter=10_000, random_state=0)
    return svm.fit(X, y).score(X_test, positive(task.test))


def accuracy_2015(task: Task, corpus: Corpus, n_pivots: int) -> float:
    """Return the accuracy of DCI as the 2015 paper defines it, with no standardising."""
    dci = DCI(n_pivots, drift_filter=False, function="linear", unify_shared=True).fit(corpus)
    source = dci.project(corpus.labelled, "source")
    return svm_accuracy(source, corpus.y, dci.transform(task.test["text"], "target"), task)


def upper_accuracy(task: Task, corpus: Corpus, target_train: pd.DataFrame) -> float:
    """Return the accuracy of an SVM trained on labelled reviews in the target language."""
    train, test = (weighted(corpus, reviews, "target") for reviews in (target_train, task.test))
    return svm_accuracy(train, positive(target_train), test, task)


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
    return svm_accuracy(tfidf(corpus.labelled, pool), corpus.y, tfidf(counts, pool), task)
