"""Cross-lingual Structural Correspondence Learning (Prettenhofer and Stein, 2011)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import StandardScaler, normalize

from cltq.corpus import Corpus
from cltq.projections._base import SIDES, WordProjection
from cltq.support.checks import check_count
from cltq.text import document_frequency, presence

_DENSE_WORDS = 300
# At full weight the commonest words drown the rest of a document. Chosen on the German tasks.
_DENSE_WEIGHT = 0.5


@dataclass(repr=False, eq=False)
class SCL(WordProjection):
    """Learns to predict each pivot from the other words, and keeps what the predictors share.

    The predictors minimise the squared error where the paper has the modified Huber loss. That
    lets them all share one factorisation, so they are solved together. Document vectors are
    standardised over the in-domain part of both pools, and never over the test set.

    Parameters
    ----------
    n_pivots, support, drift_filter
        See `select_pivots`.
    n_components : int
        The number of singular vectors kept, the paper's k.
    penalty : float
        The strength of the predictors' elastic net. The paper's λ is 10⁻⁵, on five times the text.
    l2_share : float
        The weight of the elastic net's L2 term, the paper's α.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> scl = SCL(n_pivots=50, n_components=10).fit(make_reviews().corpus())
    >>> scl.transform(["Ein wunderbares Buch"], "target").shape
    (1, 10)
    """

    drift_filter: bool = False
    n_components: int = 100
    penalty: float = 1e-4
    l2_share: float = 0.85

    def _fit(self, corpus: Corpus) -> None:
        check_count(self.n_components, "n_components")
        if not (self.penalty > 0 and 0 < self.l2_share <= 1):
            raise ValueError(f"penalty must be positive and l2_share in (0, 1], unlike in {self}.")
        self.n_documents_ = sum(pool.shape[0] for pool in corpus.pool.values())
        weights = self.predictors(corpus)
        # The left singular vectors of a tall W are W V / σ, with V and σ² from the small WᵀW.
        gram = np.sum([w.T @ w for w in weights.values()], axis=0)
        squares, right = linalg.eigh(gram.astype(float))
        top = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1][: self.n_components]
        self._basis = (right[:, top] / np.sqrt(squares[top])).astype(np.float32)
        self.word_vectors_ = {side: weights[side] @ self._basis for side in SIDES}
        source, target = (self._in_domain(corpus, side) for side in SIDES)
        # The two languages weigh the same, whatever the sizes of their pools.
        weight = np.repeat([len(target), len(source)], [len(source), len(target)])
        self._scaler = StandardScaler().fit(np.vstack([source, target]), sample_weight=weight)
        labelled = self._scaler.transform(source[: len(corpus.y)])
        self._scale = float(np.linalg.norm(labelled, axis=1).mean())

    def _in_domain(self, corpus: Corpus, side: str) -> np.ndarray:
        """Return the raw vectors of the pool's documents that are in the task's domain."""
        counts = corpus.pool[side][: corpus.n_in_domain[side]]
        return normalize(counts) @ self.word_vectors_[side]

    def predictors(self, corpus: Corpus) -> dict[str, np.ndarray]:
        """Return each language's words × pivots weights."""
        # With no intercept and no word in common, the two languages are separate problems.
        return {side: self._solve(corpus.pool[side], self.pivot_columns_[side]) for side in SIDES}

    def _solve(self, pool: sparse.csr_matrix, pivots: np.ndarray) -> np.ndarray:
        """Return words × pivots weights; each pivot's own word is masked."""
        l2 = self.n_documents_ * self.penalty * self.l2_share / 2
        l1 = self.n_documents_ * self.penalty * (1 - self.l2_share) / 2
        X = normalize(pool).tocsc()
        Y = 2 * presence(pool)[:, pivots].toarray()
        Y -= Y.mean(axis=0)
        commonest = np.argsort(-document_frequency(pool), kind="stable")[:_DENSE_WORDS]
        dense = np.union1d(commonest, pivots)
        own = np.searchsorted(dense, pivots), np.arange(len(pivots))

        # Common words are correlated, so they are solved for jointly. Masking word j is the
        # constraint w_j = 0, which one column of the shared inverse enforces exactly.
        common = X[:, dense].toarray()
        inverse = linalg.inv(common.T @ common + l2 * np.eye(len(dense), dtype=np.float32))
        joint = inverse @ (common.T @ Y)
        joint -= inverse[:, own[0]] * (joint[own] / inverse[own[0], own[0]])
        joint[own] = 0

        # The other words seldom meet, so each takes one coordinate step on what is left.
        squares = np.asarray(X.multiply(X).sum(axis=0)).T
        weights = X.T @ (Y - common @ joint)
        weights[dense] = (squares[dense] + l2) * joint
        weights -= np.clip(weights, -l1, l1)
        weights /= squares + l2
        weights[dense] *= _DENSE_WEIGHT
        return weights

    def target_vectors(self, pool: sparse.csr_matrix) -> np.ndarray:
        return self._solve(pool, self.pivot_columns_["target"]) @ self._basis

    def project(self, counts: sparse.csr_matrix, side: str) -> np.ndarray:
        return self._scaler.transform(normalize(counts) @ self.word_vectors_[side]) / self._scale
