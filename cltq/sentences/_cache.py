"""Encoding each text once. The vectors are kept on disk under hashes, and never beside a text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from tqdm import tqdm

from cltq.sentences._networks import SMALL, load_network
from cltq.support.checks import check_texts
from cltq.support.downloads import cache_folder

_STORED_TYPE = "<f4"
_BATCH = 128


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            yield connection
    except (sqlite3.Error, PermissionError, NotADirectoryError, FileExistsError) as error:
        raise OSError(
            f"The vectors cannot be kept in {path}: {error}. Delete that file, make room, or set "
            "CLTQ_CACHE to another folder."
        ) from error


def cached(
    texts: Sequence[str], name: str, encode: Callable[[list[str]], np.ndarray], batch_size: int
) -> np.ndarray:
    """Return one vector a text. `encode` is given, in batches, those not yet kept under `name`."""
    keys = [hashlib.sha256(f"{name}\0{text}".encode(errors="replace")).digest() for text in texts]
    with _opened(cache_folder() / "vectors.sqlite") as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        known: dict[bytes, bytes] = {}
        for key in keys:
            known.update(cache.execute("SELECT key, vector FROM vectors WHERE key = ?", (key,)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        # Texts of like length share a batch, so little of it is padding.
        by_length = sorted(missing, key=lambda key: len(missing[key]))
        starts = range(0, len(missing), batch_size)
        for start in tqdm(starts, "Encoding", delay=2, leave=False, disable=len(starts) < 2):
            batch = by_length[start : start + batch_size]
            vectors = encode([missing[key] for key in batch]).astype(_STORED_TYPE)
            rows = dict(zip(batch, map(np.ndarray.tobytes, vectors), strict=True))
            with cache:
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows.items())
            known |= rows
    return np.stack([np.frombuffer(known[key], _STORED_TYPE) for key in keys])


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
