"""The papers' recipes in plain scikit-learn, for the benchmark to measure against."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import normalize, scale
from sklearn.svm import LinearSVC

from cltq.corpus import Corpus, mutual_information
from cltq.datasets import Task
from cltq.dictionary import Dictionary
from cltq.projections import SCL


class PlainDCI:
    """From raw text to DCI with ACC's and PACC's classifiers and rates."""

    def __init__(self, task: Task, dictionary: Dictionary, n_jobs: int):
        y = (task.train["label"] == "positive").to_numpy(int)
        words = r"\w+|[!?]"
        labelled = TfidfVectorizer(token_pattern=words).fit(task.train["text"]).vocabulary_
        source = TfidfVectorizer(token_pattern=words, sublinear_tf=True, vocabulary=labelled)
        self.vectorizer = TfidfVectorizer(token_pattern=words, sublinear_tf=True, min_df=3)
        pools = (
            source.fit_transform(task.source_pool["text"]),
            self.vectorizer.fit_transform(task.target_pool["text"]),
        )
        X, names = source.transform(task.train["text"]), source.get_feature_names_out()
        documents = [pool.getnnz(axis=0) for pool in pools]
        pairs: dict[int, int] = {}
        for i in np.argsort(-mutual_information(X, y)):
            translation = next(iter(dictionary.translate(names[i])), "").lower()
            j = self.vectorizer.vocabulary_.get(translation)
            if j is not None and min(documents[0][i], documents[1][j]) > 30 and len(pairs) < 450:
                pairs.setdefault(j, i)
        pivots = list(pairs.values()), list(pairs)
        profiles = []
        for pool, counts, columns in zip(pools, documents, pivots, strict=True):
            unit, roots = normalize(pool, axis=0), np.sqrt(counts / pool.shape[0])
            cosines = (unit.T @ unit[:, columns]).toarray() - np.outer(roots, roots[columns])
            profiles.append(normalize(scale(cosines)))
        unified = (profiles[0][pivots[0]] + profiles[1][pivots[1]]) / 2
        profiles[0][pivots[0]] = profiles[1][pivots[1]] = unified
        self.profiles = profiles[1]

        Z = scale(normalize(X @ profiles[0]))
        self.classifiers, self.rates = [], []
        for model, method in [(LinearSVC(), "predict"), (LogisticRegression(), "predict_proba")]:
            search = GridSearchCV(model, {"C": np.logspace(-5, 5, 11)}, cv=5, n_jobs=n_jobs)
            best = search.fit(Z, y).best_estimator_
            scores = cross_val_predict(best, Z, y, cv=10, method=method, n_jobs=n_jobs)
            scores = scores.reshape(len(y), -1)[:, -1]
            self.classifiers.append(best)
            self.rates.append((scores[y == 0].mean(), scores[y == 1].mean()))

    def posteriors(self, texts: Any) -> np.ndarray:
        """Vectorise, project and classify."""
        Z = scale(normalize(self.vectorizer.transform(texts) @ self.profiles))
        return self.classifiers[1].predict_proba(Z)[:, 1]

    def pacc(self, texts: Any, indices: np.ndarray) -> np.ndarray:
        """Return each sample's positive share."""
        fpr, tpr = self.rates[1]
        return ((self.posteriors(texts)[indices].mean(axis=1) - fpr) / (tpr - fpr)).clip(0, 1)


class LoopSCL(SCL):
    """SCL with its predictors as published: one SGDClassifier after another."""

    def predictors(self, corpus: Corpus) -> dict[str, np.ndarray]:
        counts = sparse.block_diag(list(corpus.pool.values()), "csr")
        X, n_source = normalize(counts).astype(float), len(corpus.vocabulary["source"])
        classifier = SGDClassifier(
            "modified_huber",
            penalty="elasticnet",
            alpha=1e-5,
            l1_ratio=1 - self.l2_share,
            fit_intercept=False,
            max_iter=-(-(10**6) // X.shape[0]),
            tol=None,
            random_state=0,
        )
        columns = []
        for pair in zip(
            self.pivot_columns_["source"], self.pivot_columns_["target"] + n_source, strict=True
        ):
            masked = X.copy()
            masked.data[np.isin(masked.indices, pair)] = 0
            columns.append(classifier.fit(masked, counts[:, pair].getnnz(axis=1) > 0).coef_[0])
        weights = np.array(columns, np.float32).T
        return {"source": weights[:n_source], "target": weights[n_source:]}
