"""The estimator for any language."""

import os
from collections.abc import Iterable
from typing import Any, Self

from cltq.model._base import Model
from cltq.scorers import EncoderScorer
from cltq.scorers.encoder import fit_encoder
from cltq.sentences import DEFAULT
from cltq.storage import encoder_record
from cltq.support.checks import check_count, warn


class MultilingualQuantifier(Model):
    """Estimates class shares in any mix of languages, from labelled documents in any.

    It needs the ``encoder`` extra, and no dictionary. Each language's scores may have shifted from
    the training text's, which it works out from the collection that it is asked about.

    Parameters
    ----------
    encoder : str or path
        A sentence-transformers model: its name on Hugging Face, or a folder.
    random_state : int, optional
    n_jobs : int, optional
        The joblib workers that encode. One process already uses every core of its machine.
    max_documents : int, optional
        Of a larger collection, a random part of this size is read, and more where groups need it.
        The intervals allow for that. None reads all.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, in the order of every result.
    warnings_ : list of str
        Reasons to doubt every estimate of this model.
    scorer_ : Scorer

    Examples
    --------
    >>> examples = cltq.presets.load_preset("sentiment")  # doctest: +SKIP
    >>> model = MultilingualQuantifier().fit(examples["text"], examples["label"])  # doctest: +SKIP
    >>> model.estimate(reviews).share  # doctest: +SKIP
    """

    scorer_: EncoderScorer

    def __init__(
        self,
        encoder: str | os.PathLike[str] = DEFAULT,
        *,
        random_state: int | None = 0,
        n_jobs: int | None = None,
        max_documents: int | None = 5000,
    ):
        self.encoder = encoder
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_documents = max_documents

    def fit(self, texts: Iterable[str], labels: Any) -> Self:
        """Learn from labelled documents: at least three of each of two or more classes."""
        self._check_parameters()
        self._adopt(fit_encoder(self.encoder, texts, labels, self.random_state))
        for message in self.warnings_:
            warn(message)
        return self

    def _limit(self) -> int | None:
        limit = self.max_documents
        return None if limit is None else check_count(limit, "max_documents", minimum=100)

    def _record(self) -> dict[str, Any]:
        return encoder_record(self.get_params(deep=False), self.scorer_)
