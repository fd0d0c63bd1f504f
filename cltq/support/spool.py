"""A collection's texts: which count as documents, and a store on disk that never holds them all."""

import hashlib
import tempfile
import unicodedata
import weakref
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import regex

from cltq.support.checks import text_chunks

CONTENT = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
LINK = regex.compile(r"https?://\S+")
_PLACEHOLDER = regex.compile(
    r"\W*(?:n\W?a|nan|null|none|nil|test|tbd|todo|x+|asdf\w*|deleted|removed|redacted|blank|empty"
    r"|placeholder|no (?:comments?|text|reviews?|answer|response|data)|lorem ipsum.*)[\W\d]*",
    regex.IGNORECASE | regex.DOTALL,
)
_CHARACTERS_READ = 4000


def has_content(text: str) -> bool:
    """Say whether a text has a letter or an emoji outside its links, and is no placeholder.

    >>> [has_content(text) for text in ("Gut", "👍", "[deleted]", "N/A", "-99")]
    [True, True, False, False, False]
    """
    text = text[:_CHARACTERS_READ]
    if "://" in text:
        text = LINK.sub("", text)
    return bool(CONTENT.search(text)) and not _PLACEHOLDER.fullmatch(text)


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
