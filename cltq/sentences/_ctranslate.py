"""Runs a pinned encoder in CTranslate2, which needs no torch."""

import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from safetensors import safe_open
from tokenizers import Tokenizer

from cltq.sentences._networks import PASSAGE_PIECES, Passage, fetched
from cltq.support.downloads import cache_folder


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
