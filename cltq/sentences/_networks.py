"""Finds an encoder's files, and runs any encoder in torch."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from http import HTTPStatus
from http.client import responses
from pathlib import Path
from typing import Any

import huggingface_hub as hub  # Its parts load on first use.
import numpy as np
from tokenizers import Tokenizer

DEFAULT = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MANY_LANGUAGES = "sentence-transformers/LaBSE"
REVISIONS = {
    DEFAULT: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    SMALL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
PASSAGE_PIECES = 64  # Saved models score by this, so a change needs a new format.
Passage = tuple[int, ...]  # The numbers of its word pieces.
_ALTERNATIVE = "The word method needs no model: --scorer words, or CrossLingualQuantifier."


class EncoderError(ImportError, ValueError):
    """The sentence encoder cannot be had: its library is not installed, or its files are absent."""


def _cause(error: BaseException) -> str:
    """Say why an encoder did not load. The libraries wrap the cause in errors of their own."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    chain = [error]
    while earlier := chain[-1].__cause__:
        chain.append(earlier)
    for link in chain:
        if (response := getattr(link, "response", None)) is not None:
            status = response.status_code
            answer = f"Hugging Face answered {status} {responses.get(status, 'Error')}."
            if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                return f"{answer} Try again later."
            return f"{answer} Check the name, your token (HF_TOKEN) and any proxy."
        if isinstance(link, OSError) and link.errno in (errno.ENOSPC, errno.EDQUOT):
            return "The disk is full. Make room, or set HF_HOME and CLTQ_CACHE to other folders."
    if not any(isinstance(link, LocalEntryNotFoundError) for link in chain):
        return str(error).partition("\n")[0].rstrip(". ") + "."
    if hub.constants.HF_HUB_OFFLINE:
        return "It is not on this machine, and offline mode is on. Unset HF_HUB_OFFLINE once."
    return "Hugging Face cannot be reached. Go online once to download it."


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn any failure to load an encoder into one error that says what to do."""
    try:
        yield
    except EncoderError:
        raise
    except ImportError as error:
        raise EncoderError(
            f"The sentence encoder {name!r} needs cltq's 'encoder' extra: run pip install "
            f'".[encoder]" in cltq\'s folder. {_ALTERNATIVE}'
        ) from error
    except Exception as error:  # The hub, the network and each kind of file have their own.
        raise EncoderError(
            f"The sentence encoder {name!r} could not be loaded. {_cause(error)} You can also "
            f"name a folder that holds a sentence-transformers model. {_ALTERNATIVE}"
        ) from error


def model_file(name: str, revision: str | None, file: str) -> Path | None:
    """Return a file of an encoder, if it is on this machine."""
    if os.path.isdir(name):
        return Path(name, file) if Path(name, file).is_file() else None
    path = hub.try_to_load_from_cache(name, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetched(name: str, revision: str | None, file: str) -> Path:
    """Return a file of an encoder. The network is used only if it is not on this machine."""
    path = model_file(name, revision, file) or hub.hf_hub_download(name, file, revision=revision)
    return Path(path)


@lru_cache(maxsize=1)
def load_network(name: str, revision: str | None = None) -> Any:
    """Return a sentence-transformers model. One that is on this machine needs no network."""
    # torch keeps a kernel for each shape of batch. A thousand of them pin half a gigabyte of heap.
    for variable in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")
    with loading(name):
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        # The pooling settings are fetched after the weights, so a download that has them is whole.
        here = model_file(name, revision, "1_Pooling/config.json") is not None
        return SentenceTransformer(
            name, revision=revision, local_files_only=here, model_kwargs={"dtype": "float32"}
        ).eval()


class TorchNetwork:
    """Turns passages into vectors, as the model's own ``encode`` would."""

    tokenizer: Any = None  # Stays so for a model that has no word pieces.
    prompt: Passage = ()

    def __init__(self, name: str, revision: str | None, prompted: bool):
        self.model = model = load_network(name, revision)
        self.dimensions = model.get_embedding_dimension()
        tokenizer: Any = getattr(model, "tokenizer", None)
        if getattr(tokenizer, "is_fast", False):
            self.tokenizer = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
            self.longest = model.max_seq_length or PASSAGE_PIECES
            if prompted and (prompt := model.prompts.get(model.default_prompt_name)):
                encoded = self.tokenizer.encode(prompt.strip(), add_special_tokens=False)
                self.prompt = tuple(encoded.ids)

    def __call__(self, batches: list[list[Passage]]) -> Iterator[np.ndarray]:
        import torch

        for batch in batches:
            ids = torch.tensor(batch, device=self.model.device)
            features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            if self.prompt:  # Some models leave it, and the opening mark, out of their mean.
                features["prompt_length"] = len(self.prompt) + 1
            with torch.inference_mode():
                yield self.model(features)["sentence_embedding"].float().cpu().numpy()
