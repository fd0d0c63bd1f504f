"""A toy encoder of the synthetic reviews, for the tests and for readers who have no corpus."""

import os
from pathlib import Path

from cltq.datasets import DOMAINS
from cltq.datasets.synthetic import PAIRS

_LEANS = {"positive": 1.0, "negative": -1.0, "neutral": 0.0}
_DIMENSIONS = 32


def make_encoder(folder: str | os.PathLike[str]) -> str:
    """Write a toy encoder that reads `make_reviews`' words and no others, and return its folder.

    Pass that as ``encoder``. It needs the ``encoder`` extra, and no download.
    """
    import torch
    from sentence_transformers import SentenceTransformer
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    folder, rng = os.fspath(folder), torch.Generator().manual_seed(0)
    pairs = [(pair, _LEANS.get(kind, 0.0)) for kind in (*_LEANS, *DOMAINS) for pair in PAIRS[kind]]
    index, vectors = {"[UNK]": 0}, [torch.zeros(_DIMENSIONS)]
    # The last two are for the emoji of a thumb.
    for pair, lean in [*pairs, (["up"], 1.0), (["down"], -1.0)]:
        meaning = torch.randn(_DIMENSIONS, generator=rng) * (0.3 if lean else 1)
        meaning[0] += 6 * lean
        for word in sorted({phrase.split()[-1].lower() for phrase in pair} - set(index)):
            index[word] = len(index)
            vectors.append(meaning + 0.1 * torch.randn(_DIMENSIONS, generator=rng))
    tokenizer = Tokenizer(models.WordLevel(index, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[UNK]").save_pretrained(folder)

    # A transformer whose layer does nothing, so that a text is the mean of its words.
    sizes = {"hidden_size": _DIMENSIONS, "num_attention_heads": 1, "intermediate_size": 8}
    network = BertModel(BertConfig(vocab_size=len(index), num_hidden_layers=1, **sizes))
    for name, weights in network.named_parameters():
        weights.data *= "LayerNorm" in name
    network.embeddings.word_embeddings.weight.data = torch.stack(vectors)
    network.save_pretrained(folder)
    SentenceTransformer(folder, device="cpu").save(folder, create_model_card=False)
    Path(folder, "README.md").write_text("---\nlanguage: [en, de]\n---\n")
    return folder
