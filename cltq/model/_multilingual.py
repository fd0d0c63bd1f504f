"""The estimator for any language."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from cltq.model._base import Model
from cltq.model._reading import ReadingLimit
from cltq.model._storage import encoder_record
from cltq.model.encoder import Examples, fit_encoder
from cltq.sentences import DEFAULT
from cltq.support.checks import check_count, warn
from cltq.support.messages import wording_errors

_USUAL_LIMIT = 5000


@dataclass(repr=False, eq=False)
class MultilingualQuantifier(Model):
    """Estimates class shares in any mix of languages, from examples or descriptions in any.

    This is the encoder method, which needs no dictionary. Its intervals allow for a shift of the
    scores in each language.

    Parameters
    ----------
    encoder : str or path
        A sentence-transformers model: its name on Hugging Face, or a folder. All but the two
        pinned ones need the ``encoder`` extra.
    several : bool
        Whether a document may be in any number of classes, or themes. It mentions one if any of its
        sentences does, and shares need not sum to 1.
    other : bool
        Whether to add the class ``"other"``, for documents that are in none of the rest.
    tone : bool
        With `several`, whether each class gains one such as ``"service (negative)"``, for the
        documents that criticise it. Such a label implies its theme.
    n_jobs : int, optional
        The joblib workers that encode. One process already uses every core of its machine.
    max_documents : int, optional
        Of a larger collection, a random part of this size is read, and more where groups need it.
        The intervals allow for that. None reads all.
    early_stopping : bool, optional
        Whether to stop reading documents and examples once more would barely help. By default the
        model stops early, unless `max_documents` is changed.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, then any "other", in the order of every result.
    warnings_ : list of str
        Reasons to doubt every estimate of this model.

    Examples
    --------
    >>> examples = cltq.presets.load_preset("sentiment")  # doctest: +SKIP
    >>> model = MultilingualQuantifier().fit(examples["text"], examples["label"])  # doctest: +SKIP
    >>> model.estimate(reviews).share  # doctest: +SKIP
    """

    encoder: str | os.PathLike[str] = DEFAULT
    _: KW_ONLY
    random_state: int | None = 0
    n_jobs: int | None = None
    max_documents: int | None = _USUAL_LIMIT
    several: bool = False
    other: bool = False
    tone: bool = False
    early_stopping: bool | None = None

    _record = staticmethod(encoder_record)
    _fixed_classes = False

    @wording_errors()
    def fit(
        self, texts: Iterable[str] | None, labels: Any, codebook: Mapping[Any, Any] | None = None
    ) -> Self:
        """Learn from labelled documents, and from any `codebook` beside them.

        With `several`, each label is a list of classes, which may be empty.
        """
        self._check_parameters()
        codebook = {} if codebook is None else codebook
        examples = Examples.of(texts, labels, codebook, self.several, self.other, self.tone)
        examples = examples.enough(self.random_state) if self._stops_early() else examples
        self._adopt(fit_encoder(self.encoder, examples, self.random_state))
        warn(*self.warnings_)
        return self

    def fit_codebook(self, codebook: Mapping[Any, Any]) -> Self:
        """Learn from a description of each class, or a list of them, in any language."""
        return self.fit(None, None, codebook)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.tone and not self.several:
            raise ValueError("tone=True is for themes, and needs several=True.")
        if self.max_documents is not None:
            check_count(self.max_documents, "max_documents", minimum=100)

    def _stops_early(self) -> bool:
        usual = self.max_documents == _USUAL_LIMIT
        return usual if self.early_stopping is None else self.early_stopping

    def _reading_limit(self) -> ReadingLimit | None:
        self._check_parameters()  # They may have been set after fitting.
        if self.max_documents is None:
            return None
        return ReadingLimit(self.max_documents, self._stops_early(), self.random_state)
