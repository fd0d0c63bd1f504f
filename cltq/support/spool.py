"""Texts on disk, so that a large collection is read once and never held."""

import hashlib
import tempfile
import unicodedata
import weakref
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cltq.support.checks import text_chunks


def text_keys(texts: Iterable[str]) -> np.ndarray:
    """Return a number for each text, which equal texts share, whatever their Unicode form."""
    plain = (unicodedata.normalize("NFKC", text).strip().replace("\r", "") for text in texts)
    digests = (hashlib.sha256(text.encode(errors="replace")).digest()[:8] for text in plain)
    return np.frombuffer(b"".join(digests), "<u8")


class Spool(Sequence[str]):
    """A list of strings in a temporary file that has no name."""

    def __init__(self, texts: Iterable[str]):
        self._file, self._ends = tempfile.TemporaryFile(), array("q", [0])  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for text in texts:
            written = self._file.write(text.encode(errors="surrogatepass"))
            self._ends.append(self._ends[-1] + written)

    @cached_property
    def keys(self) -> np.ndarray:
        """Each text's `text_keys`."""
        return text_keys(self)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, position: Any) -> Any:
        if position < 0:
            position = range(len(self))[position]
        start, end = self._ends[position], self._ends[position + 1]
        self._file.seek(start)
        return self._file.read(end - start).decode(errors="surrogatepass")


def checked_spool(texts: Iterable[str], name: str) -> Spool:
    """Return a caller's texts as a `Spool`. Errors call them `name`."""
    checked = (text for chunk in text_chunks(texts, name) for text in chunk)
    return texts if isinstance(texts, Spool) else Spool(checked)
