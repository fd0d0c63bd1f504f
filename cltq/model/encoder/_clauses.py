"""Documents as runs of clause vectors, and multiple-instance learning from their labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cltq.inference import Scores
from cltq.model.encoder import tuning
from cltq.model.encoder._detectors import INTERCEPT_DEVIATION, SCALE_DEVIATION, linear
from cltq.sentences import DocumentEncoder

_SUREST = 1e-7  # No clause's probability is taken to be nearer to 0 or 1 than this.


@dataclass(frozen=True)
class Clauses:
    """The vectors of some documents' clauses, one document after another."""

    vectors: np.ndarray
    sizes: np.ndarray  # How many clauses each document has, which is at least one.

    @classmethod
    def encoded(cls, encoder: DocumentEncoder, documents: Iterable[list[str]]) -> Self:
        """Encode each document's clauses. One that has none gets a vector of zeros."""
        documents = [clauses or [""] for clauses in documents]
        return cls(encoder(list(chain(*documents))), np.array(list(map(len, documents))))

    @classmethod
    def of(cls, scores: Scores, rows: np.ndarray) -> Self:
        """Return the clauses of some documents that an encoder has scored."""
        assert scores.vectors is not None
        starts = scores.columns["vector"][rows]
        sizes = scores.columns["clauses"][rows]
        positions = np.concatenate(list(map(np.arange, starts, starts + sizes)))
        return cls(scores.vectors[positions], sizes)

    @property
    def starts(self) -> np.ndarray:
        """The position of each document's first clause."""
        return np.cumsum(self.sizes) - self.sizes

    def take(self, is_kept: np.ndarray) -> Self:
        """Return the clauses of the marked documents."""
        return type(self)(self.vectors[np.repeat(is_kept, self.sizes)], self.sizes[is_kept])

    def joined(self, later: Self) -> Self:
        """Return these documents followed by others."""
        return type(self)(np.vstack([self.vectors, later.vectors]), np.r_[self.sizes, later.sizes])

    def means(self) -> np.ndarray:
        """Return each document's mean vector."""
        return np.add.reduceat(self.vectors, self.starts, dtype=float) / self.sizes[:, None]

    def any(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the probability that any of a document's clauses is in a class: the noisy-or."""
        return 1 - np.multiply.reduceat(1 - probabilities, self.starts)


def fit_noisy_or(
    clauses: Clauses,
    weights: np.ndarray,
    answers: np.ndarray,
    offsets: np.ndarray | float = 0,
    gates: np.ndarray | float = 1,
) -> np.ndarray:
    """Return the most probable weights, given these earlier ones and the documents' answers.

    A clause's probability is its gate times the sigmoid of its logit, to which its offset is
    added. An answer of NaN teaches nothing.
    """
    X = clauses.vectors.astype("f4")
    centre = X.mean(axis=0)
    logits = linear(X, weights)
    # Every parameter has a standard normal prior, so each feature carries its deviation.
    intercept = np.full(len(X), INTERCEPT_DEVIATION, "f4")
    features = np.column_stack([tuning.THEME_CORRECTION * (X - centre), intercept])
    stretch = SCALE_DEVIATION * logits
    shape = 1 + features.shape[1], weights.shape[1]
    is_yes = answers == 1
    is_no = answers == 0

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scales, coefficients = np.vsplit(parameters.reshape(shape).astype("f4"), [1])
        sigmoid = expit(offsets + logits + scales * stretch + features @ coefficients)
        p = (gates * sigmoid).clip(_SUREST, 1 - _SUREST)
        log_no = np.add.reduceat(np.log1p(-p), clauses.starts)
        yes = -np.expm1(log_no)
        misfit = -np.sum(is_yes * np.log(yes) + is_no * log_no)
        # The chain rule: from each document's −log_no to its clauses' logits, and on from there.
        by_document = is_no - is_yes * (1 - yes) / yes
        by_logit = np.repeat(by_document, clauses.sizes, axis=0) * p * (1 - sigmoid) / (1 - p)
        if weights.shape[1] == 1:  # One column of weights may serve every class.
            by_logit = by_logit.sum(axis=1, keepdims=True)
        gradient = np.vstack([np.sum(by_logit * stretch, 0), features.T @ by_logit.astype("f4")])
        return misfit + parameters @ parameters / 2, gradient.ravel() + parameters

    start = np.zeros(np.prod(shape))
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    scales, coefficients, intercepts = np.vsplit(fitted.x.reshape(shape), [1, -1])
    slopes = tuning.THEME_CORRECTION * coefficients
    added = np.vstack([slopes, INTERCEPT_DEVIATION * intercepts - centre @ slopes])
    return (1 + SCALE_DEVIATION * scales) * weights + added
