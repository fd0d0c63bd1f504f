"""QuaNet (Esuli et al., 2018): a network that reads a whole sample and corrects its counts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from cltq.quantifiers._base import Quantifier, class_means
from cltq.quantifiers.classifiers import scores_of
from cltq.support.checks import check_choice, check_count


@dataclass(repr=False, eq=False)
class QuaNet(Quantifier):
    """A bidirectional LSTM over a sample's documents, sorted by posterior, joined by 16 statistics.

    It takes two classes only, and needs the ``quanet`` extra. It learns on samples of
    `sample_size` documents; a larger collection is dealt into such samples, and their estimates
    are averaged. `classify` returns each document's posterior, hard label and vector.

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
    _binary_only = True

    def fit_scores(self, scores: Any, y: Any) -> Self:
        """Refuse: QuaNet also reads the documents' vectors, so it has to be fitted with `fit`."""
        raise ValueError("QuaNet reads the documents' vectors as well as their scores; use fit.")

    def _learn(self, X: Any, y: np.ndarray) -> None:
        try:
            from cltq.quantifiers import _network
        except ImportError as error:
            raise ImportError("QuaNet needs torch: install cltq's 'quanet' extra.") from error
        schedule = _network.SCHEDULES[check_choice(self.schedule, _network.SCHEDULES, "schedule")]
        if self.max_steps is not None:
            schedule = schedule._replace(steps=check_count(self.max_steps, "max_steps"))
        check_count(self.sample_size, "sample_size", minimum=2)
        device = _network.choose_device(self.device)
        self.classifier_, soft = self._trained(self.classifier, True, X, y)
        self.hard_classifier_, hard = self._trained(self.hard_classifier, False, X, y)
        self.rates_ = np.array([class_means(scores, y)[1] for scores in (soft, hard)])
        inputs = _inputs(soft, hard, X)
        self.weights_, self.history_ = _network.train(self, inputs, y, schedule, device)

    def _classify(self, X: Any) -> np.ndarray:
        hard = scores_of(self.hard_classifier_, False, X)
        return _inputs(scores_of(self.classifier_, True, X), hard, X)

    def _check_scores(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] != self.n_features_in_ + 2:
            raise ValueError("QuaNet aggregates what its own classify returns.")
        return scores

    def _aggregate(self, scores: np.ndarray, indices: np.ndarray) -> np.ndarray:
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
