"""Times the encoder method beside ``SentenceTransformer.encode`` as it comes."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.datasets import DOMAINS, LANGUAGES, load_reviews
from cltq.experiments.timing import Row, timed, varied
from cltq.inference import Whole
from cltq.model import MultilingualQuantifier
from cltq.presets import load_preset
from cltq.sentences import DEFAULT, DocumentEncoder, fastest_precision

_ENCODED, _COLLECTION = 300, 200_000
_BASELINE = "SentenceTransformer.encode"


def target_reviews() -> pd.Series:
    """Return every German, French and Japanese review, shuffled."""
    parts = (load_reviews(x, d, s) for x in LANGUAGES for d in DOMAINS for s in ("train", "test"))
    return pd.concat(parts)["text"].drop_duplicates().sample(frac=1, random_state=0)


def preset_model() -> MultilingualQuantifier:
    """Return the default encoder, fitted on the sentiment preset."""
    examples = load_preset("sentiment")
    return MultilingualQuantifier().fit(examples["text"], examples["label"])


def _share(reviews: pd.Series, seconds_each: float) -> Row:
    model, texts = preset_model(), list(varied(reviews, _COLLECTION))
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, CLTQ_CACHE=empty):
        fast, result = timed(model.estimate, texts)
        scores = model.read(texts)
    # Reading everything would take hours, so the scores that were read stand in for the rest.
    every = scores.take(np.resize(np.flatnonzero(scores.stands_for), _COLLECTION))
    fresh = {"key": np.arange(_COLLECTION), "stands_for": np.ones(_COLLECTION)}
    every = replace(every, columns=every.columns | fresh)
    _, low, high = Whole(model.scorer_.adjustment, every).interval
    wider = (result.high - result.low).iloc[1] / (high - low)[1] - 1
    work, baseline = f"A share for {_COLLECTION:,} reviews", f"the same, scaled up from {_ENCODED}"
    return Row(work, baseline, seconds_each * _COLLECTION, fast, "added width", wider, 0.1)


def rows() -> Iterator[Row]:
    """Yield a row for each precision that this processor has, and one for a large collection."""
    from sentence_transformers import SentenceTransformer

    reviews, encoder = target_reviews(), DocumentEncoder.pinned(DEFAULT)
    texts, plain = reviews[:_ENCODED].tolist(), SentenceTransformer(DEFAULT)
    plain.encode(texts[:8])
    slow, theirs = timed(plain.encode, texts)
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    for precision in dict.fromkeys(["float32", fastest_precision()]):
        with patch("cltq.sentences._documents.fastest_precision", return_value=precision):
            encoder.encode(texts[:8])
            fast, ours = timed(encoder.encode, texts)
        work, apart = f"Encoding {_ENCODED} reviews in {precision}", 1 - (ours * theirs).sum(axis=1)
        yield Row(work, _BASELINE, slow, fast, "1 − cosine", apart.mean(), 0.3)
    yield _share(reviews, slow / _ENCODED)
