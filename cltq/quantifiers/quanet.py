"""QuaNet (Esuli et al., 2018): a network that reads a whole sample and corrects its counts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, validate_data

from cltq.quantifiers import classifiers
from cltq.quantifiers._base import Quantifier, vectorised
from cltq.quantifiers.counting import class_means, warn_near_chance
from cltq.support.checks import check_choice, check_count, encode_labels


@dataclass(repr=False, eq=False)
class QuaNet(Quantifier):
    """A bidirectional LSTM over a sample's documents, sorted by posterior, joined by 16 statistics.

    It takes two classes only, and needs the ``quanet`` extra. It learns on samples of
    `sample_size` documents; a larger collection is dealt into such samples, and their estimates
    are averaged.

    Parameters
    ----------
    classifier, folds, random_state
        See `Quantifier`. This classifier gives the posteriors.
    hard_classifier : estimator, optional
        Gives the hard labels. The default is a tuned linear SVM.
    schedule : {"quick", "paper"}
        ``"quick"`` takes at most 240 steps of 21 samples, at a rate of 10⁻³. ``"paper"`` takes at
        most 10,000 steps of 420 samples, at 10⁻⁴. Both stop early on a held-out third.
    max_steps : int, optional
        Replaces the schedule's limit.
    recurrent : bool
        False removes the LSTM, so that the network sees the statistics alone.
    device : str, optional
        A torch device. The default is CUDA where there is one. Fitted weights stay on the CPU.
    progress : bool
        Whether to show a progress bar.

    Attributes
    ----------
    history_ : DataFrame
        ``step``, and the mean squared error in ``training`` and ``validation``.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, random_state=0)
    >>> QuaNet(max_steps=10, sample_size=20, progress=False).fit(X, y).predict(X).shape
    (2,)
    """

    hard_classifier: Any = None
    schedule: str = "quick"
    max_steps: int | None = None
    recurrent: bool = True
    sample_size: int = 200
    device: str | None = None
    progress: bool = True

    def fit_scores(self, scores: Any, y: Any) -> Self:
        """Refuse: QuaNet also reads the documents' vectors, so it has to be fitted with `fit`."""
        raise ValueError("QuaNet reads the documents' vectors as well as their scores; use fit.")

    def fit(self, X: Any, y: Any) -> Self:
        """Train both classifiers, and then the network on their held-out scores."""
        try:
            from cltq.quantifiers import _network
        except ImportError as error:
            raise ImportError("QuaNet needs torch: install cltq's 'quanet' extra.") from error
        schedule = _network.SCHEDULES[check_choice(self.schedule, _network.SCHEDULES, "schedule")]
        if self.max_steps is not None:
            schedule = schedule._replace(steps=check_count(self.max_steps, "max_steps"))
        check_count(self.sample_size, "sample_size", minimum=2)
        device = _network.choose_device(self.device)
        X = validate_data(self, X, accept_sparse="csr")
        self.classes_, y = encode_labels(y, X.shape[0], check_count(self.folds, "folds", minimum=2))
        if len(self.classes_) > 2:
            raise ValueError(f"QuaNet takes two classes, not {len(self.classes_)}.")
        self.classifier_, soft = self._train(self.classifier, True, X, y)
        self.hard_classifier_, hard = self._train(self.hard_classifier, False, X, y)
        self.rates_ = np.array([class_means(scores, y)[1] for scores in (soft, hard)])
        warn_near_chance(soft, y)
        inputs = _inputs(soft, hard, X)
        self.weights_, self.history_ = _network.train(self, inputs, y, schedule, device)
        return self

    def _train(self, given: Any, soft: bool, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """Return one of the two classifiers, fitted, and its held-out scores."""
        tuned = classifiers.chosen(given, soft, self.tuned_by, X, y, self.random_state)
        folds = classifiers.stratified_folds(y, self.folds, self.random_state)
        held_out = classifiers.held_out_scores(tuned, soft, X, y, folds)
        return classifiers.trained(tuned, X, y), held_out

    def classify(self, X: Any) -> np.ndarray:
        """Return each document's posterior, hard label and vector."""
        soft = super().classify(X)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return _inputs(soft, classifiers.scores_of(self.hard_classifier_, False, X), X)

    def check_scores(self, scores: Any, y: Any = None) -> np.ndarray:
        scores = check_array(scores)
        if scores.shape[1] != self.n_features_in_ + 2:
            raise ValueError("QuaNet aggregates what its own classify returns.")
        return scores

    @vectorised
    def aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
        from cltq.quantifiers import _network

        # Dealing the sorted documents out in turn makes each part a likeness of the whole sample.
        ranked = np.take_along_axis(indices, scores[indices, 0].argsort(1, kind="stable"), 1)
        size = indices.shape[1]
        n_parts = -(-size // self.sample_size)
        slots = n_parts * self.sample_size
        stretched = ranked[:, ((np.arange(slots) + 0.5) * size / slots).astype(int)]
        parts = stretched.reshape(len(indices), -1, n_parts).mT.reshape(-1, self.sample_size)
        share = _network.predict(self, scores, parts).reshape(-1, n_parts).mean(axis=1).clip(0, 1)
        return np.column_stack([1 - share, share])


def _inputs(soft: np.ndarray, hard: np.ndarray, X: Any) -> np.ndarray:
    vectors = X.toarray() if sparse.issparse(X) else X
    return np.column_stack([soft[:, 1], hard[:, 1], vectors]).astype(np.float32)
