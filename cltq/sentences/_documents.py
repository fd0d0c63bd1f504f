"""One vector a document: the mean of its sentences' vectors, taken from both of its ends."""

import os
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import regex
from sklearn.preprocessing import normalize

from cltq.sentences._cache import cached
from cltq.sentences._hub import (
    REVISIONS,
    fastest_precision,
    load_network,
    missing_extra,
    model_file,
)

# Saved models score by these, so a change to one needs a new format.
PASSAGE_PIECES, DOCUMENT_PIECES = 64, 160
_END_CHARACTERS = 2000  # More than the pieces that are read from either end.
_MOST_SENTENCES = 40
# A full stop ends a sentence only before a space, and not after a number or an initial.
_BREAK = regex.compile(
    r"\s*\n\s*|(?<=[.!?…])(?<!\b(?:\d+|\p{L})\.)\s+(?![.!?…])"
    r"|(?<=[\p{Sentence_Terminal}--[.!?]])\s*(?![\p{Sentence_Terminal}\p{Pe}\p{Pf}])",
    regex.V1,
)
_LINK = regex.compile(r"https?://\S+")
_PICTURE = regex.compile(r"\p{Extended_Pictographic}")
_RUN = regex.compile(r"(\p{Extended_Pictographic}\X??)(?:\s*\1)+")
_LETTER = regex.compile(r"\p{L}")
_BATCH_DOCUMENTS, _BATCH_PIECES = 500, 1024


def _from_both_ends(items: list[Any]) -> list[Any]:
    return [item for pair in zip(items, reversed(items), strict=True) for item in pair][
        : len(items)
    ]


def _named(picture: str, facts: dict[str, Any]) -> str:
    name = regex.sub(r"_[a-z-]+_skin_tone", "", facts["en"].strip(":"))
    return f" {name.replace('_', ' ')} "


def sentences(text: str) -> list[str]:
    """Return a document's sentences: the first, the last, the second, and so on.

    Links are dropped. An emoji becomes its English name, since the encoders do not know them.

    Examples
    --------
    >>> sentences("Am 3. Mai gekauft. Geht so! Nie wieder 👎👎")
    ['Am 3. Mai gekauft.', 'Nie wieder thumbs down', 'Geht so!']
    """
    try:
        from emoji import replace_emoji
    except ImportError as error:
        raise missing_extra() from error
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    text = _LINK.sub(" ", text.encode(errors="replace").decode())
    if _PICTURE.search(text):
        text = replace_emoji(_RUN.sub(r"\1", text), _named)
    parts = [" ".join(part.split()) for part in _BREAK.split(text) if _LETTER.search(part)]
    return _from_both_ends(parts)[:_MOST_SENTENCES]


def _passages(texts: list[str], tokenizer: Any, longest: int) -> list[list[list[int]]]:
    """Return the word pieces that are read of each document, a list for each passage."""
    split = [sentences(text) for text in texts]
    owners = [row for row, parts in enumerate(split) for _ in parts]
    found: list[list[list[int]]] = [[] for _ in texts]
    if not owners:
        return found
    cut = tokenizer(
        [part for parts in split for part in parts],
        max_length=min(PASSAGE_PIECES, longest),
        truncation=True,
        return_overflowing_tokens=True,
        return_attention_mask=False,
    )
    left = [DOCUMENT_PIECES] * len(texts)
    pairs = zip(cut["overflow_to_sample_mapping"], cut["input_ids"], strict=True)
    for sentence, windows in groupby(pairs, lambda pair: pair[0]):
        row = owners[sentence]
        for pieces in _from_both_ends([pieces for _, pieces in windows]):
            left[row] -= len(pieces)
            # The first two are always read, so that a long opening cannot hide the end.
            if pieces and (left[row] >= 0 or len(found[row]) < 2):
                found[row].append(pieces)
    return found


@dataclass(frozen=True)
class DocumentEncoder:
    """Turns documents into unit vectors. One with no letter and no emoji becomes zeros.

    Attributes
    ----------
    name : str
        A sentence-transformers model: its name on Hugging Face, or a folder.
    revision : str, optional
    """

    name: str
    revision: str | None = None

    @classmethod
    def pinned(cls, name: str | os.PathLike[str]) -> Self:
        """Return the encoder at the revision that cltq was measured with, or else at its newest."""
        name = os.path.expanduser(name)
        if os.path.isdir(name):
            return cls(os.path.abspath(name))
        load_network(name, revision := REVISIONS.get(name), fastest_precision())
        config = model_file(name, revision, "config.json")
        return cls(name, revision or (config.parent.name if config else None))

    def languages(self) -> list[str]:
        """Return the codes of the languages that the encoder's model card lists, if it has one."""
        from huggingface_hub import metadata_load

        card = model_file(self.name, self.revision, "README.md")
        facts = (card and metadata_load(card)) or {}
        listed = np.hstack([facts.get(key) or [] for key in ("language", "language_bcp47")])
        return sorted({str(code).partition("-")[0] for code in listed} - {"multilingual"})

    def __call__(self, texts: list[str]) -> np.ndarray:
        """Return the vectors, from the cache where it has them."""
        return cached(texts, self._cache_name, self.encode, _BATCH_DOCUMENTS)

    @cached_property
    def _cache_name(self) -> str:
        files = sorted(Path(self.name).rglob("*")) if os.path.isdir(self.name) else []
        version = self.revision or [file.stat().st_mtime_ns for file in files]
        return f"documents/{self.name}@{version}/{fastest_precision()}"

    def encode(self, texts: list[str]) -> np.ndarray:
        """Return the vectors, computed afresh."""
        network = load_network(self.name, self.revision, fastest_precision())
        import torch

        zero = np.zeros(network.get_embedding_dimension(), np.float32)
        if not getattr(getattr(network, "tokenizer", None), "is_fast", False):
            # Static word vectors, for one, have no pieces to count, and cost next to nothing.
            encode = partial(network.encode, normalize_embeddings=True, show_progress_bar=False)
            return normalize([sum(encode(sentences(text)), zero) for text in texts])
        found = _passages(texts, network.tokenizer, network.max_seq_length or PASSAGE_PIECES)
        # Passages of one length share a batch. So nothing is padding.
        distinct = sorted({tuple(p) for document in found for p in document}, key=len)
        vectors: dict[tuple[int, ...], np.ndarray] = {}
        for length, alike in groupby(distinct, len):
            group, size = list(alike), _BATCH_PIECES // length
            for batch in (group[start : start + size] for start in range(0, len(group), size)):
                ids = torch.tensor(batch, device=network.device)
                with torch.inference_mode():
                    output = network({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
                rows = normalize(output["sentence_embedding"].float().cpu().numpy())
                vectors.update(zip(batch, rows, strict=True))
        return normalize([sum((vectors[tuple(p)] for p in document), zero) for document in found])
