"""One vector a document: the mean of those of its passages, which are read from both ends."""

import os
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Self

import huggingface_hub as hub
import numpy as np
import regex
from emoji import replace_emoji
from sklearn.preprocessing import normalize

from cltq.sentences._cache import cached
from cltq.sentences._ctranslate import CTranslateNetwork
from cltq.sentences._networks import (
    PASSAGE_PIECES,
    REVISIONS,
    Passage,
    TorchNetwork,
    loading,
    model_file,
)
from cltq.sentences._splitting import readable_part, split_sentences
from cltq.support.checks import listed

# Saved models score by these, so a change to one needs a new format.
_DOCUMENT_PIECES = 160
_END_CHARACTERS = 2000  # More than the pieces that are read from either end.
_MOST_SENTENCES = 40
_FEWEST_PASSAGES = 2  # So that a long opening cannot hide the end.
_PICTURE = regex.compile(r"\p{Extended_Pictographic}")
_RUN = regex.compile(r"(\p{Extended_Pictographic}\X??)(?:\s*\1)+")
_SKIN_TONE = regex.compile(r"_[a-z-]+_skin_tone")
_BATCH_DOCUMENTS = 500
_BATCH_PIECES = 512


def _from_both_ends(items: list[Any]) -> list[Any]:
    pairs = zip(items, reversed(items), strict=True)
    return list(chain(*pairs))[: len(items)]


def _emoji_name(picture: str, facts: dict[str, Any]) -> str:
    name = _SKIN_TONE.sub("", facts["en"].strip(":"))
    return f" {name.replace('_', ' ')} "


def sentences(text: str) -> list[str]:
    """Return a document's sentences: the first, the last, the second, and so on.

    Links are dropped. An emoji becomes its English name, since the encoders do not know them.
    """
    text = readable_part(text, 2 * _END_CHARACTERS)
    if _PICTURE.search(text):
        text = replace_emoji(_RUN.sub(r"\1", text), _emoji_name)
    return _from_both_ends(split_sentences(text))[:_MOST_SENTENCES]


def _windows(sentence: str, network: Any) -> list[Passage]:
    """Cut a sentence into passages, each with the model's own marks around it.

    Some releases of tokenizers lose the overflow of a text that they truncate, so we cut it here.
    """
    encoded = network.tokenizer.encode(sentence)
    inner = [i for i, special in enumerate(encoded.special_tokens_mask) if not special]
    if not inner:
        return []
    ids = tuple(encoded.ids)
    opening = ids[: inner[0]] + network.prompt
    pieces = ids[inner[0] : inner[-1] + 1]
    closing = ids[inner[-1] + 1 :]
    longest = min(PASSAGE_PIECES + len(network.prompt), network.longest)
    size = longest - len(opening) - len(closing)
    return [opening + pieces[at : at + size] + closing for at in range(0, len(pieces), size)]


def _passages(text: str, network: Any) -> list[Passage]:
    """Return the word pieces that are read of a document, a tuple for each passage."""
    found: list[Passage] = []
    left = _DOCUMENT_PIECES
    for sentence in sentences(text):
        for pieces in _from_both_ends(_windows(sentence, network)):
            left -= len(pieces) - len(network.prompt)
            if left < 0 and len(found) >= _FEWEST_PASSAGES:
                return found
            found.append(pieces)
    return found


@cache
def _torch_has_gpu() -> bool:
    from ctranslate2 import get_cuda_device_count

    # Asked first, since importing torch takes seconds.
    if not get_cuda_device_count() or not find_spec("sentence_transformers"):
        return False
    import torch

    return torch.cuda.is_available()


def _runs_in_ctranslate(name: str) -> bool:
    return name in REVISIONS and not _torch_has_gpu()


@lru_cache(maxsize=1)
def _network(encoder: "DocumentEncoder") -> Any:
    with loading(encoder.name):
        if _runs_in_ctranslate(encoder.name):
            network: Any = CTranslateNetwork(encoder.name, encoder.revision, encoder.precision)
        else:
            network = TorchNetwork(encoder.name, encoder.revision, encoder.prompted)
    if network.tokenizer:
        network.tokenizer.no_truncation()
        network.tokenizer.no_padding()
    return network


def _batches(distinct: set[Passage]) -> list[list[Passage]]:
    """Put passages of one length together, so that nothing is padding."""
    batches = []
    for length, alike in groupby(sorted(distinct, key=len), len):
        group = list(alike)
        size = _BATCH_PIECES // length
        batches += [group[start : start + size] for start in range(0, len(group), size)]
    return batches


@dataclass(frozen=True)
class DocumentEncoder:
    """Turns documents into unit vectors. One with no letter and no emoji becomes zeros.

    Attributes
    ----------
    name : str
        A sentence-transformers model: its name on Hugging Face, or a folder.
    revision : str, optional
    precision : {"float32", "int8"}
        For the pinned encoders on a processor. All else runs in float32.
    prompted : bool
        Whether the model's default prompt, if it has one, opens each passage.
    """

    name: str
    revision: str | None = None
    precision: str = "float32"
    prompted: bool = True

    @classmethod
    def pinned(cls, name: str | os.PathLike[str]) -> Self:
        """Return the encoder at the revision that cltq was measured with, or else at its newest."""
        name = os.path.expanduser(name)
        if os.path.isdir(name):
            return cls(os.path.abspath(name))
        if name in REVISIONS:
            return cls(name, REVISIONS[name], "int8")
        _network(cls(name))  # Downloads it, into a folder that is named after the revision.
        config = model_file(name, None, "config.json")
        return cls(name, config.parent.name if config else None)

    def languages(self) -> list[str]:
        """Return the codes of the languages that the encoder's model card lists, if it has one."""
        if not model_file(self.name, self.revision, "README.md"):
            _network(self)  # Downloads the card too.
        card = model_file(self.name, self.revision, "README.md")
        facts = (card and hub.metadata_load(card)) or {}
        codes = chain(*(listed(facts.get(key) or []) for key in ("language", "language_bcp47")))
        return sorted({str(code).partition("-")[0] for code in codes} - {"multilingual"})

    def __call__(self, texts: list[str]) -> np.ndarray:
        """Return the vectors, from the cache where it has them."""
        precision = self.precision if _runs_in_ctranslate(self.name) else "float32"
        name = f"documents/{self.name}@{self._version}/{precision}/{self.prompted}"
        return cached(texts, name, self.encode, _BATCH_DOCUMENTS)

    @cached_property
    def _version(self) -> str | list[int]:
        files = sorted(Path(self.name).rglob("*")) if os.path.isdir(self.name) else []
        return self.revision or [file.stat().st_mtime_ns for file in files]

    def encode(self, texts: list[str]) -> np.ndarray:
        """Return the vectors, computed afresh."""
        network = _network(self)
        zero = np.zeros(network.dimensions, np.float32)
        if network.tokenizer is None:
            # Static word vectors, for one, have no pieces to count, and cost next to nothing.
            vectors = (
                network.model.encode(sentences(text), normalize_embeddings=True) for text in texts
            )
        else:
            documents = [_passages(text, network) for text in texts]
            batches = _batches(set(chain(*documents)))
            known: dict[Passage, np.ndarray] = {}
            for batch, means in zip(batches, network(batches), strict=True):
                known.update(zip(batch, normalize(means), strict=True))
            vectors = (map(known.get, passages) for passages in documents)
        return normalize([sum(of_document, zero) for of_document in vectors])
