"""The field setting, in which fitting sees only a pool whose class mix is not disclosed."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.measures import aligned, interval_score
from cltq.evaluation.paper import PaperSetting
from cltq.inference import Checked, Scores, Total, wilson
from cltq.model import CrossLingualQuantifier, Model, learn_from_checks
from cltq.pivots import linked_pairs
from cltq.projections import DCI
from cltq.quantifiers import ACC, PACC
from cltq.text import presence


def fit_field(
    task: Task, target_prevalence: Any = None, **parameters: Any
) -> CrossLingualQuantifier:
    """Fit on the in-domain pool as ``target_texts``, with the other text as background."""
    parameters.setdefault("dictionary", task.dictionary)
    parameters.setdefault("source_language", task.source_language)
    return CrossLingualQuantifier(task.language, **parameters).fit(
        task.train["text"],
        task.train["label"],
        target_texts=task.in_domain["text"],
        target_prevalence=target_prevalence,
        source_background=task.source_pool["text"],
        target_background=task.background["text"] if len(task.background) else None,
    )


def paper_recipe(task: Task, corpus: Corpus, indices: np.ndarray) -> np.ndarray:
    """Return DCI + PACC's shares in test samples, standardised over the in-domain pool."""
    dci = DCI(drift_filter=False).fit(corpus)
    source = StandardScaler().fit_transform(dci.transform(task.train["text"], "source"))
    scaler = StandardScaler().fit(dci.transform(task.in_domain["text"], "target"))
    test = scaler.transform(dci.transform(task.test["text"], "target"))
    return PACC().fit(source, corpus.y).predict_samples(test, indices)


def scl_recipe(task: Task, corpus: Corpus, indices: np.ndarray) -> np.ndarray:
    """Return SCL + ACC's shares in test samples. As published, it never standardises over them."""
    setting = PaperSetting.published(task, "SCL", corpus)
    source, target = setting.scores["hard"]
    return ACC().fit_scores(source, setting.y).aggregate(target, indices)


def dictionary_only(task: Task, corpus: Corpus, indices: np.ndarray) -> np.ndarray:
    """Return PACC's shares from translated words alone, where their rates agree within 3×."""
    pairs = linked_pairs(corpus, support=0).query("agreement > 1 / 3")
    pairs = pairs.drop_duplicates("source").drop_duplicates("target")

    def features(counts: sparse.csr_matrix, side: str) -> sparse.csr_matrix:
        return normalize(presence(counts)[:, pairs[side].map(corpus.vocabulary[side].index)])

    test = features(corpus.vocabulary["target"].count(task.test["text"]), "target")
    return PACC().fit(features(corpus.labelled, "source"), corpus.y).predict_samples(test, indices)


def score_intervals(true: Any, share: Any, low: Any, high: Any) -> dict[str, float]:
    """Return the mean ``AE``, ``coverage``, ``width`` and interval ``score`` of 95% intervals."""
    share, low, high = (aligned(true, given, "the estimate") for given in (share, low, high))
    true, share, low, high = (np.asarray(values, float) for values in (true, share, low, high))
    return {
        "AE": float(np.abs(share - true).mean()),
        "coverage": float(np.mean((low <= true) & (true <= high))),
        "width": float(np.mean(high - low)),
        "score": float(interval_score(true, low, high).mean()),
    }


def estimate_samples(model: Model, texts: Any, indices: Any) -> np.ndarray:
    """Return the shares, the low ends and the high ends, each with a row for every sample."""
    scores = model.scores(texts)
    samples = (scores.take(rows) for rows in np.asarray(indices))
    intervals = [Total(model.scorer_.adjustment, sample).interval for sample in samples]
    return np.swapaxes(intervals, 0, 1)


def taught_total(model: Model, scores: Scores, checked: Checked | None) -> Total:
    """Return the total that `estimate` gives, for checked labels whose rows are known."""
    scoring = learn_from_checks(model.scorer_, scores, checked, model.classes_.tolist())
    return Total(scoring.adjustment, scoring.scores, checked=checked)


def own_share(
    model: CrossLingualQuantifier, reviews: pd.DataFrame, n_checked: int = 100, draws: int = 500
) -> pd.DataFrame:
    """Score ``estimate(checked=...)`` on random draws, beside counting the same labels alone."""
    scores, labels = model.scores(reviews["text"]), reviews["label"].to_numpy()
    y = np.searchsorted(model.classes_, labels)
    rng, ours, counted = np.random.default_rng(0), [], []
    for _ in range(draws):
        rows = rng.choice(len(y), n_checked, replace=False)
        result = model.estimate(scores, checked=scores.take(rows), checked_labels=labels[rows])
        ours.append(result.to_frame().to_numpy().T)
        share = np.bincount(y[rows], minlength=len(model.classes_)) / n_checked
        # With the finite-population correction, as the other side has it.
        counted.append([share, *wilson(share, n_checked / (1 - n_checked / len(y) + 1e-9), 0.95)])
    true = np.bincount(y, minlength=len(model.classes_)) / len(y)
    methods = {"prediction-powered": ours, "counting alone": counted}
    table = {name: score_intervals(true, *np.swapaxes(r, 0, 1)) for name, r in methods.items()}
    return pd.DataFrame(table).T.rename_axis("method")
