"""Times the encoder method beside ``SentenceTransformer.encode`` as it comes."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from time import perf_counter
from unittest.mock import patch

import numpy as np
import pandas as pd

from cltq.datasets import DOMAINS, LANGUAGES, load_reviews
from cltq.inference import Total
from cltq.model import MultilingualQuantifier, score_collection
from cltq.presets import load_preset
from cltq.sentences import DEFAULT, DocumentEncoder, _cache, _documents
from cltq.support.downloads import cache_folder
from cltq.support.spool import Spool
from experiments.timing import Row, timed, varied

_ENCODED, _COLLECTION, _USUAL_LIMIT = 300, 200_000, 5000
_PLAIN_RUN = """
import sys, pandas
from sentence_transformers import SentenceTransformer
name, path, n = sys.argv[1:]
SentenceTransformer(name).encode(pandas.read_csv(path)["text"][: int(n)].tolist())
print("encoded", flush=True)
"""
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
    with (
        tempfile.TemporaryDirectory() as empty,
        patch.object(_cache, "cache_folder", lambda: Path(empty)),
    ):
        fast, result = timed(model.estimate, texts)
        scores = score_collection(model, Spool(texts))
    # Reading 5,000 would take minutes, so the scores that were read stand in for the rest.
    more = scores.take(np.resize(np.flatnonzero(scores.stands_for), _USUAL_LIMIT))
    more = more.noting(key=np.arange(_USUAL_LIMIT), stands_for=np.ones(_USUAL_LIMIT))
    _, low, high = Total(model.scorer_.adjustment, more).interval
    wider = (result.high - result.low).iloc[1] / (high - low)[1] - 1
    work, baseline = f"A share for {_COLLECTION:,} reviews", f"the same, scaled up from {_ENCODED}"
    return Row(work, baseline, seconds_each * _COLLECTION, fast, "added width", wider, 0.12)


def _until(pattern: bytes, *arguments: str) -> float:
    """Return how long a fresh Python takes to print something. No vector is known beforehand."""
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, "encoders").symlink_to(cache_folder() / "encoders")
        settings = {"stdout": PIPE, "stderr": STDOUT, "env": os.environ | {"CLTQ_CACHE": empty}}
        start, said = perf_counter(), b""
        with Popen([sys.executable, "-c", *arguments], **settings) as process:
            while not re.search(pattern, said):
                if not (more := process.stdout.read1()):
                    raise RuntimeError(said.decode(errors="replace")[-500:])
                said += more
            process.kill()
            return perf_counter() - start


def _first_figure(reviews: pd.Series) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        reviews[:_USUAL_LIMIT].to_csv(path := f"{folder}/reviews.csv", index=False)
        flags = "estimate", "--preset", "sentiment", "--data", path
        fast = _until(rb"positive \d+%", "from cltq.cli import main; main()", *flags)
        for n in (_ENCODED, 100):
            slow = _until(b"encoded", _PLAIN_RUN, DEFAULT, path, str(n))
            baseline = f"loading, and encoding {n}"
            yield Row("From the start to a first figure", baseline, slow, fast, "none", 0, 0)


def rows() -> Iterator[Row]:
    """Yield a row for each runtime, one for a large collection, and those of the first figure."""
    from sentence_transformers import SentenceTransformer

    reviews, encoder = target_reviews(), DocumentEncoder.pinned(DEFAULT)
    texts = reviews[:_ENCODED].tolist()
    plain = SentenceTransformer(DEFAULT, revision=encoder.revision)
    plain.encode(texts[:8])
    slow, _ = timed(plain.encode, texts)
    exact = replace(encoder, precision="float32")
    torch = patch.object(_documents, "REVISIONS", {})
    runtimes = [("torch", replace(exact, prompted=False), torch)]
    runtimes += [("CTranslate2", one, nullcontext()) for one in (exact, encoder)]
    reference = None
    for name, one, context in runtimes:
        with context:
            one.encode(texts[:8])
            fast, ours = timed(one.encode, texts)
        reference = ours if reference is None else reference
        work = f"Encoding {_ENCODED} reviews, {name} {one.precision}"
        apart = 1 - (ours * reference).sum(axis=1)
        yield Row(work, _BASELINE, slow, fast, "1 − cosine to the first", apart.max(), 0.01)
    yield _share(reviews, slow / _ENCODED)
    yield from _first_figure(reviews)
