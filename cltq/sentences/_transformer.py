"""A pretrained multilingual sentence encoder, with its vectors kept on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from cltq.sentences._cache import cached
from cltq.sentences._networks import SMALL, load_network
from cltq.support.checks import check_texts

_BATCH = 128


@dataclass(repr=False, eq=False)
class Encoder(TransformerMixin, BaseEstimator):
    """Turns text in any of a model's languages into vectors. Needs the ``encoder`` extra.

    `model` is a sentence-transformers model: its name on Hugging Face, or a folder. Vectors are
    cached, so each text is encoded once.
    """

    model: str = SMALL

    def fit(self, texts: Sequence[str], labels: Any = None) -> Self:
        """Do nothing: the model is already trained."""
        return self

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        """Return one vector a text."""
        return cached(check_texts(texts), str(self.model), self._encode, _BATCH)

    def _encode(self, texts: list[str]) -> np.ndarray:
        # The start of the whole text, in float32, since saved word models score by that.
        return load_network(str(self.model)).encode(texts, show_progress_bar=False)
