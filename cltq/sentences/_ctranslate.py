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
from sklearn.utils import gen_batches
from tokenizers import Tokenizer

from cltq.sentences._networks import PASSAGE_PIECES, Passage, fetched
from cltq.support.downloads import cache_folder

_BLOCK_ROWS = 10_000
_INT8_MAX = 127


def _tensor(path: Path, name: str, rows: slice = slice(None)) -> np.ndarray:
    # What has been read of the file stays in memory until it is closed.
    with safe_open(path, "numpy") as file:
        return file.get_slice(name)[rows]


def _quantised(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix in int8, and the factor by which each of its rows was scaled."""
    largest = np.abs(matrix).max(axis=1)
    scales = _INT8_MAX / np.where(largest > 0, largest, _INT8_MAX)
    return np.rint(matrix * scales[:, None]).astype(np.int8), scales


def _specification(config: dict[str, Any], path: Path, precision: str) -> Any:
    """Describe a BERT or XLM-RoBERTa network to CTranslate2, from its safetensors file.

    Matrices are quantised here, a block of rows at a time. CTranslate2's ``optimize`` gives the
    same numbers, but holds the whole network in float32, and its largest matrix three times.
    """
    from ctranslate2 import specs

    def set_weight(part: Any, blocks: Iterator[np.ndarray]) -> None:
        if precision == "int8":
            weights, scales = zip(*map(_quantised, blocks), strict=True)
            part.weight = np.vstack(weights)
            part.weight_scale = np.hstack(scales)
        else:
            part.weight = np.vstack(list(blocks))

    def set_linear(part: Any, *names: str) -> None:
        set_weight(part, (_tensor(path, f"{name}.weight") for name in names))
        part.bias = np.hstack([_tensor(path, f"{name}.bias") for name in names])

    def set_norm(part: Any, name: str) -> None:
        part.gamma = _tensor(path, f"{name}.LayerNorm.weight")
        part.beta = _tensor(path, f"{name}.LayerNorm.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    n_pieces = config["vocab_size"]
    blocks = (
        _tensor(path, "embeddings.word_embeddings.weight", rows)
        for rows in gen_batches(n_pieces, _BLOCK_ROWS)
    )
    set_weight(encoder.embeddings[0], blocks)
    types = _tensor(path, "embeddings.token_type_embeddings.weight")
    positions = _tensor(path, "embeddings.position_embeddings.weight")
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    # Every piece is of the first type, so that vector can be added along with its position's.
    encoder.position_encodings.encodings = positions[first_position:] + types[0]
    set_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        inward, outward = layer.self_attention.linear
        set_linear(inward, *(f"{name}.attention.self.{kind}" for kind in ("query", "key", "value")))
        set_linear(outward, f"{name}.attention.output.dense")
        set_norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        set_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{name}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # It is given the pieces' numbers, and never their spelling.
    model.register_vocabulary([str(number) for number in range(n_pieces)])
    model.validate()
    return model


def _converted(name: str, revision: str | None, config: dict[str, Any], precision: str) -> Path:
    """Return the folder of the network in CTranslate2's format. It is made on first use."""
    commit = fetched(name, revision, "config.json").parent.name  # Also where no revision is given.
    folder = cache_folder() / "encoders" / f"{commit}-{precision}"
    if not folder.exists():
        model = _specification(config, fetched(name, revision, "model.safetensors"), precision)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            # Only its owner can enter a temporary folder. One made inside it has the usual mode.
            draft = Path(scratch, "model")
            draft.mkdir()
            model.save(str(draft))
            if not folder.exists():  # Another process may have been quicker.
                draft.rename(folder)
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
