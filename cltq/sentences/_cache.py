"""Vectors on disk, so that a text is encoded once. The file holds hashes, and never a text."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from tqdm import tqdm

from cltq.support.downloads import cache_folder


def cached(
    texts: Sequence[str], name: str, encode: Callable[[list[str]], np.ndarray], batch: int
) -> np.ndarray:
    """Return one vector a text. `encode` is given, in batches, those not yet kept under `name`."""
    keys = [hashlib.sha256(f"{name}\0{t}".encode(errors="replace")).digest() for t in texts]
    cache_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder() / "vectors.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        query = "SELECT key, vector FROM vectors WHERE key = ?"
        known = dict(row for key in keys for row in cache.execute(query, (key,)))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
        # Texts of like length share a batch, so little of it is padding.
        todo = sorted(missing, key=lambda key: len(missing[key]))
        with tqdm(total=len(todo), desc="Encoding", unit="doc", delay=2, leave=False) as bar:
            for start in range(0, len(todo), batch):
                part = todo[start : start + batch]
                vectors = encode([missing[key] for key in part])
                rows = [(k, v.astype("<f4").tobytes()) for k, v in zip(part, vectors, strict=True)]
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                known.update(rows)
                bar.update(len(part))
    return np.stack([np.frombuffer(known[key], "<f4") for key in keys])
