"""Loads an encoder: a pinned one in CTranslate2, which needs no torch, or else any in torch."""

import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import huggingface_hub as hub  # Its parts load on first use.
import numpy as np
from joblib import cpu_count
from safetensors import safe_open
from tokenizers import Tokenizer

from cltq.support.downloads import cache_folder

DEFAULT = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MANY_LANGUAGES = "sentence-transformers/LaBSE"
REVISIONS = {
    DEFAULT: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    SMALL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
PASSAGE_PIECES = 64  # Saved models score by this, so a change needs a new format.
Passage = tuple[int, ...]  # The numbers of its word pieces.
_ALTERNATIVE = "The word method needs no model: give --language, or use CrossLingualQuantifier."


class EncoderError(ImportError, ValueError):
    """The sentence encoder cannot be had: its library is not installed, or its files are absent."""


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
        cause = str(error).partition("\n")[0]
        raise EncoderError(
            f"The sentence encoder {name!r} could not be loaded ({cause:.150}). Go online once to "
            f"download it, or name a folder that holds it as the encoder. {_ALTERNATIVE}"
        ) from error


def model_file(name: str, revision: str | None, file: str) -> Path | None:
    """Return a file of an encoder, if it is on this machine."""
    if os.path.isdir(name):
        return Path(name, file) if Path(name, file).is_file() else None
    path = hub.try_to_load_from_cache(name, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetched(name: str, revision: str | None, file: str) -> Path:
    """Return a file of an encoder. The network is used only if it is not on this machine."""
    return model_file(name, revision, file) or Path(
        hub.hf_hub_download(name, file, revision=revision)
    )


def _specification(config: dict[str, Any], tensors: Any) -> Any:
    """Describe a BERT or XLM-RoBERTa network to CTranslate2, from its safetensors file."""
    from ctranslate2 import specs

    def linear(part: Any, *names: str) -> None:
        part.weight = np.vstack([tensors.get_tensor(f"{name}.weight") for name in names])
        part.bias = np.hstack([tensors.get_tensor(f"{name}.bias") for name in names])

    def norm(part: Any, name: str) -> None:
        part.gamma = tensors.get_tensor(f"{name}.LayerNorm.weight")
        part.beta = tensors.get_tensor(f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    words = tensors.get_tensor("embeddings.word_embeddings.weight")
    types = tensors.get_tensor("embeddings.token_type_embeddings.weight")
    positions = tensors.get_tensor("embeddings.position_embeddings.weight")
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words
    # Every piece is of the first type, so that vector can be added along with its position's.
    encoder.position_encodings.encodings = positions[first_position:] + types[0]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        attention, name = layer.self_attention, f"encoder.layer.{number}"
        projections = (f"{name}.attention.self.{kind}" for kind in ("query", "key", "value"))
        linear(attention.linear[0], *projections)
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # It is given the pieces' numbers, and never their spelling.
    model.register_vocabulary([str(number) for number in range(len(words))])
    return model


def _converted(name: str, revision: str | None, config: dict[str, Any], precision: str) -> Path:
    """Return the folder of the network in CTranslate2's format. It is made on first use."""
    commit = fetched(name, revision, "config.json").parent.name  # Also where no revision is given.
    folder = cache_folder() / "encoders" / f"{commit}-{precision}"
    if not folder.exists():
        weights = safe_open(fetched(name, revision, "model.safetensors"), "numpy")
        model = _specification(config, weights)
        model.validate()
        model.optimize(precision)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            model.save(scratch)
            if not folder.exists():  # Another process may have been quicker.
                os.rename(scratch, folder)
    return folder


class CTranslateNetwork:
    """Turns passages into the means of their pieces' vectors."""

    longest = PASSAGE_PIECES
    prompt: Passage = ()

    def __init__(self, name: str, revision: str | None, precision: str):
        import ctranslate2

        fetched(name, revision, "README.md")  # It lists the languages.
        config = json.loads(fetched(name, revision, "config.json").read_bytes())
        self.dimensions = config["hidden_size"]
        self.tokenizer = Tokenizer.from_file(str(fetched(name, revision, "tokenizer.json")))
        # A batch for each core is faster than all cores on one batch.
        self._workers = int(os.getenv("OMP_NUM_THREADS") or cpu_count(only_physical_cores=True))
        folder = str(_converted(name, revision, config, precision))
        self._encoder = ctranslate2.Encoder(folder, inter_threads=self._workers, intra_threads=1)

    def __call__(self, batches: list[list[Passage]]) -> Iterator[np.ndarray]:
        def mean(batch: list[Passage]) -> np.ndarray:
            output = self._encoder.forward_batch(list(map(list, batch)))
            return np.asarray(output.last_hidden_state).mean(axis=1)

        with ThreadPoolExecutor(self._workers) as pool:
            yield from pool.map(mean, batches)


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
        settings = {"revision": revision, "model_kwargs": {"dtype": "float32"}}
        return SentenceTransformer(name, local_files_only=here, **settings).eval()


class TorchNetwork:
    """Turns passages into vectors, as the model's own ``encode`` would."""

    def __init__(self, name: str, revision: str | None, prompted: bool):
        self.model = model = load_network(name, revision)
        self.dimensions = model.get_embedding_dimension()
        self.tokenizer: Any = None
        self.prompt: Passage = ()
        if getattr(getattr(model, "tokenizer", None), "is_fast", False):
            self.tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
            self.longest = model.max_seq_length or PASSAGE_PIECES
            if prompted and (prompt := model.prompts.get(model.default_prompt_name)):
                self.prompt = tuple(self.tokenizer.encode(prompt.strip(), None, False, False).ids)

    def __call__(self, batches: list[list[Passage]]) -> Iterator[np.ndarray]:
        import torch

        for batch in batches:
            ids = torch.tensor(batch, device=self.model.device)
            features = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            if self.prompt:  # Some models leave it, and the opening mark, out of their mean.
                features["prompt_length"] = len(self.prompt) + 1
            with torch.inference_mode():
                yield self.model(features)["sentence_embedding"].float().cpu().numpy()
