"""Times our code beside its baselines in one run, and checks that both give the same answers."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from cltq.corpus import Corpus
from cltq.datasets import DOMAINS, Task, load_reviews, load_task
from cltq.dictionary import Dictionary
from cltq.evaluation import draw_samples
from cltq.evaluation.measures import ae
from cltq.evaluation.paper import PaperSetting
from cltq.projections import DCI, SCL
from cltq.quantifiers import ACC, EMQ, PACC, DyS, Quantifier
from experiments import encoding
from experiments.baselines import LoopSCL, PlainDCI
from experiments.field import fit_field
from experiments.timing import Row, timed

_TIMED_PREDICTORS = 20


def _fitted(task: Task) -> tuple[DCI, ACC, PACC]:
    corpus = task.corpus()
    dci = DCI(drift_filter=False).fit(corpus)
    X = StandardScaler().fit_transform(dci.project(corpus.labelled, "source"))
    return dci, ACC().fit(X, corpus.y), PACC().fit(X, corpus.y)


def _fitting(task: Task, dictionary: Dictionary) -> tuple[list[Row], PlainDCI]:
    """Time each side's first fit, which pays for loading, and then the best of two more."""
    rows, indices = [], draw_samples(task.test["label"]).indices
    for work, repeats in [("first in a process", 1), ("word lists loaded", 2)]:
        fast, (dci, _, pacc) = timed(_fitted, task, repeats=repeats)
        slow, plain = timed(PlainDCI, task, dictionary, cpu_count(), repeats=repeats)
        test = StandardScaler().fit_transform(dci.transform(task.test["text"], "target"))
        gaps = pacc.predict_samples(test, indices)[:, 1] - plain.pacc(task.test["text"], indices)
        work, gap = f"Raw text to DCI with ACC and PACC, {work}", np.abs(gaps).mean()
        rows.append(Row(work, "plain scikit-learn", slow, fast, "PACC's shares", gap, 0.03))
    return rows, plain


def _median_cut(scores: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """Return the median held-out posterior, and how often each class lies above it."""
    cut = np.median(scores[:, 1])
    return cut, np.mean(scores[y == 0, 1] > cut), np.mean(scores[y == 1, 1] > cut)


def _adjusted_count(scores: np.ndarray, cut: float, fpr: float, tpr: float) -> np.ndarray:
    count = np.count_nonzero(scores[:, 1] > cut) / len(scores)
    share = min(max((count - fpr) / (tpr - fpr), 0), 1)
    return np.array([1 - share, share])


class _MedianCut(Quantifier):
    """A user's own method, which estimates one sample at a time."""

    def fit_scores(self, scores: np.ndarray, y: np.ndarray) -> Self:
        self.learnt_ = _median_cut(scores, y)
        return self

    def aggregate(self, scores: np.ndarray) -> np.ndarray:
        return _adjusted_count(scores, *self.learnt_)


def _median_cut_for_quapy(classifier: Any) -> Any:
    """Return the same method, written as QuaPy's manual says."""
    from quapy.method.aggregative import AggregativeSoftQuantifier

    class MedianCut(AggregativeSoftQuantifier):
        def aggregation_fit(self, scores: np.ndarray, y: np.ndarray) -> None:
            self.learnt_ = _median_cut(scores, y)

        def aggregate(self, scores: np.ndarray) -> np.ndarray:
            return _adjusted_count(scores, *self.learnt_)

    return MedianCut(classifier, val_split=10)


def _quantifiers(setting: PaperSetting) -> Iterator[Row]:
    import quapy
    from quapy.method import aggregative

    (source, target), (indices, true) = setting.vectors, setting.samples
    test = quapy.data.LabelledCollection(target, (setting.task.test["label"] == "positive") * 1)
    protocol = quapy.protocol.ProtocolFromIndex(test, list(indices))
    soft = setting.classifiers["soft"]
    pairs = {
        "PACC": (PACC(soft), aggregative.PACC(clone(soft), val_split=10)),
        "EMQ": (EMQ(soft), aggregative.EMQ(clone(soft))),
        "DyS": (DyS(soft), aggregative.DyS(clone(soft), val_split=10)),
        "A user's one-sample method": (_MedianCut(soft), _median_cut_for_quapy(clone(soft))),
    }
    for name, (ours, theirs) in pairs.items():
        theirs.fit(source, setting.y)
        ours.fit(source, setting.y)
        slow, their_error = timed(quapy.evaluation.evaluate, theirs, protocol, "mae", repeats=2)
        fast, shares = timed(ours.predict_samples, target, indices, repeats=5)
        gap = abs(their_error - ae(true, shares).mean())
        yield Row(f"{name} on 2,100 samples", "QuaPy's evaluate", slow, fast, "mean AE", gap, 0.005)


def _scl(corpus: Corpus) -> Row:
    fast, whole = timed(SCL().fit, corpus)
    slow, loop = timed(LoopSCL(_TIMED_PREDICTORS).fit, corpus)
    slow *= len(whole.pivots_) / _TIMED_PREDICTORS
    # The singular vectors are only defined up to a rotation, so compare what they let one predict.
    scores = []
    for scl in (loop, SCL(_TIMED_PREDICTORS).fit(corpus)):
        X = scl.project(corpus.labelled, "source")
        scores.append(LogisticRegression().fit(X, corpus.y).decision_function(X))
    apart = 1 - np.corrcoef(*scores)[0, 1]
    baseline = f"a loop of SGDClassifier, scaled up from {_TIMED_PREDICTORS}"
    return Row("SCL's 450 predictors", baseline, slow, fast, "1 − correlation", apart, 0.2)


def _scoring(task: Task, plain: PlainDCI) -> Row:
    texts = pd.concat(load_reviews("de", domain, "test") for domain in DOMAINS)["text"].tolist()
    sides = plain.posteriors, fit_field(task).score_documents
    # In turns, so that a busy moment of the machine slows both sides.
    turns = [[timed(side, texts) for side in sides] for _ in range(7)]
    slow, fast = np.min([[seconds for seconds, _ in turn] for turn in turns], axis=0)
    (_, theirs), (_, ours) = turns[0]
    apart = 1 - np.corrcoef(theirs, ours[:, 1])[0, 1]
    work, baseline = f"Scoring {len(texts):,} documents", "transform, project, classify"
    return Row(work, baseline, slow, fast, "1 − correlation", apart, 0.2)


def speed() -> pd.DataFrame:
    """Return one row for each kind of work. Raises if two answers differ."""
    task = load_task("de", "books")
    dictionary = Dictionary.read(str(task.dictionary))
    task = replace(task, dictionary=dictionary)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The baseline's search does not converge at large C.
        rows, plain = _fitting(task, dictionary)
        corpus = task.corpus()
        rows += [*_quantifiers(PaperSetting.published(task, "DCI", corpus)), _scl(corpus)]
    table = pd.DataFrame([*rows, _scoring(task, plain), *encoding.rows()])
    if not (table["difference"] <= table["tolerance"]).all():
        raise RuntimeError(f"The two sides' answers differ:\n{table.to_string()}")
    return table.assign(ratio=table["baseline_seconds"] / table["seconds"])
