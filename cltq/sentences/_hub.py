"""Which encoders there are, and loading one."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

DEFAULT = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    DEFAULT: "8f49ab94166f41af64f5490ac798695eebcbac27",
    SMALL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_WORD_VECTORS = "embeddings.word_embeddings.weight"
_ALTERNATIVE = "The word method needs no model: give --language, or use CrossLingualQuantifier."


class EncoderError(ImportError, ValueError):
    """The sentence encoder cannot be had: its library is not installed, or its files are absent."""


@lru_cache(maxsize=1)
def load_network(name: str, revision: str | None = None, precision: str = "float32") -> Any:
    """Return a sentence-transformers model, on a GPU if there is one."""
    # torch keeps a kernel for each shape of batch. A thousand of them pin half a gigabyte of heap.
    for variable in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")
    try:
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError as error:
        raise missing_extra() from error
    disable_progress_bar()
    try:
        network = SentenceTransformer(name, revision=revision, model_kwargs={"dtype": "float32"})
    except Exception as error:  # The hub, the network and each kind of file have their own.
        cause = str(error).partition("\n")[0]
        raise EncoderError(
            f"The sentence encoder {name!r} could not be loaded ({cause:.150}). Go online once to "
            f"download it, or name a folder that holds it as the encoder. {_ALTERNATIVE}"
        ) from error
    if network.device.type == "cpu" and (file := model_file(name, revision, "model.safetensors")):
        _leave_word_vectors(network, file)
    return network.to(getattr(torch, precision)).eval()


def _leave_word_vectors(network: Any, file: Path) -> None:
    """Look word vectors up in their file. They are two thirds of the model, and few are needed."""
    from safetensors import safe_open

    if _WORD_VECTORS not in safe_open(file, "pt").keys():  # noqa: SIM118
        return
    table = network.transformers_model.get_input_embeddings()
    table.weight.data = table.weight[:0].clone()
    # The file is mapped anew for each batch, so that its pages leave our memory again.
    table.forward = lambda ids: (
        safe_open(file, "pt").get_tensor(_WORD_VECTORS)[ids].to(table.weight)
    )


def model_file(name: str, revision: str | None, file: str) -> Path | None:
    """Return a file of an encoder that has been loaded, if it has that file."""
    from huggingface_hub import try_to_load_from_cache

    if os.path.isdir(name):
        return Path(name, file) if Path(name, file).is_file() else None
    path = try_to_load_from_cache(name, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def missing_extra() -> EncoderError:
    """Return the error for an installation without the encoder's libraries."""
    return EncoderError(
        "The sentence encoder needs cltq's 'encoder' extra: run pip install \".[encoder]\" in "
        f"cltq's folder. {_ALTERNATIVE}"
    )


def fastest_precision() -> str:
    """Return bfloat16 where the processor has it, and there is no GPU; else float32."""
    try:
        import torch
    except ImportError as error:
        raise missing_extra() from error
    gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    return "bfloat16" if not gpu and torch.cpu._is_avx512_bf16_supported() else "float32"
