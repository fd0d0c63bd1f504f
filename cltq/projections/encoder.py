"""A pretrained multilingual sentence encoder, with its vectors kept on disk."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from tqdm import tqdm

from cltq.support.checks import check_texts
from cltq.support.downloads import cache_folder

_BATCH = 128


class Encoder(TransformerMixin, BaseEstimator):
    """Turns text in any of a model's languages into vectors. Needs the ``encoder`` extra.

    Vectors are cached, so each text is encoded once.

    Parameters
    ----------
    model : str
        A sentence-transformers model: its name on Hugging Face, or a folder.

    Examples
    --------
    >>> Encoder().model
    'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'
    """

    def __init__(self, model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"):
        self.model = model

    def fit(self, texts: Sequence[str], labels: Any = None) -> Self:
        """Do nothing: the model is already trained."""
        return self

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        """Return one vector a text."""
        return _encode(check_texts(texts), str(self.model))


@lru_cache(maxsize=1)
def _model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise ImportError(
            "projection='encoder' needs sentence-transformers: install cltq's 'encoder' extra."
        ) from error
    try:
        return SentenceTransformer(name)
    except OSError as error:
        raise ValueError(f"The sentence encoder {name!r} could not be loaded: {error}") from error


def _encode(texts: Sequence[str], name: str) -> np.ndarray:
    """Return one vector a text. The cache holds hashes and vectors, never the texts."""
    keys = [hashlib.sha256(f"{name}\0{t}".encode(errors="replace")).digest() for t in texts]
    cache_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder() / "vectors.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        query = "SELECT key, vector FROM vectors WHERE key = ?"
        known = dict(row for key in keys for row in cache.execute(query, (key,)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        # Texts of like length share a batch, so little of it is padding.
        todo = sorted(missing, key=lambda key: len(missing[key]))
        with tqdm(total=len(todo), desc="Encoding", unit="doc", disable=not todo) as bar:
            for start in range(0, len(todo), _BATCH):
                batch = todo[start : start + _BATCH]
                vectors = _model(name).encode([missing[k] for k in batch], show_progress_bar=False)
                rows = [(k, v.astype("<f4").tobytes()) for k, v in zip(batch, vectors, strict=True)]
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                known.update(rows)
                bar.update(len(batch))
    return np.stack([np.frombuffer(known[key], "<f4") for key in keys])
