"""Vectors on disk, so that a text is encoded once. The file holds hashes, and never a text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cltq.support.downloads import cache_folder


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
    texts: Sequence[str], name: str, encode: Callable[[list[str]], np.ndarray], batch: int
) -> np.ndarray:
    """Return one vector a text. `encode` is given, in batches, those not yet kept under `name`."""
    keys = [hashlib.sha256(f"{name}\0{t}".encode(errors="replace")).digest() for t in texts]
    with _opened(cache_folder() / "vectors.sqlite") as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        query = "SELECT key, vector FROM vectors WHERE key = ?"
        known = dict(row for key in keys for row in cache.execute(query, (key,)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        # Texts of like length share a batch, so little of it is padding.
        todo = sorted(missing, key=lambda key: len(missing[key]))
        parts = [todo[start : start + batch] for start in range(0, len(todo), batch)]
        for part in tqdm(parts, "Encoding", delay=2, leave=False, disable=not parts[1:]):
            vectors = encode([missing[key] for key in part])
            rows = [(k, v.astype("<f4").tobytes()) for k, v in zip(part, vectors, strict=True)]
            with cache:
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            known.update(rows)
    return np.stack([np.frombuffer(known[key], "<f4") for key in keys])
