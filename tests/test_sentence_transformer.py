import sys
import zlib

import numpy as np
import pytest

import cltq
from cltq.sentences import Encoder
from cltq.sentences import _cache as encoder
from cltq.text import tokenize


@pytest.fixture
def encoded(no_data, task, monkeypatch):
    """Stand in for a pretrained model, and return the list of texts that it is given."""
    seen, english = [], {german.lower(): word for word, german in task.dictionary.items()}

    class Model:
        def encode(self, texts, show_progress_bar):
            seen.extend(texts)
            words = [[english.get(word, word) for word in tokenize(text, "de")] for text in texts]
            ids = [
                [zlib.crc32(w.encode()) % 256 for w in ws if w in task.dictionary] for ws in words
            ]
            return np.array([np.bincount(row, minlength=256) for row in ids], float)

    monkeypatch.setattr(encoder, "load_network", lambda name: Model())
    return seen


def test_each_text_is_encoded_once_for_each_model(encoded):
    first = Encoder().transform(["gut", "schlecht", "gut"])
    np.testing.assert_array_equal(Encoder().transform(["schlecht", "gut"]), first[1:])
    Encoder("another").transform(["gut"])
    assert encoded == ["gut", "schlecht", "gut"]


def test_fit_save_and_load(encoded, fit, task, tmp_path):
    model = fit(projection="encoder")
    assert model.predict(task.test["text"])[1] == pytest.approx(0.5, abs=0.1)
    model.save(tmp_path / "m.cltq")
    loaded = cltq.load(tmp_path / "m.cltq")
    assert (loaded.predict(task.test["text"]) == model.predict(task.test["text"])).all()


def test_missing_extra_is_named(no_data, monkeypatch):
    encoder.load_network.cache_clear()
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match="'encoder' extra"):
        Encoder().transform(["not yet in the cache"])
