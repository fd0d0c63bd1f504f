"""From a saved file to a fitted estimator."""

import os
from typing import Any

import numpy as np

from cltq.inference import Total
from cltq.model._base import Model
from cltq.model._cross_lingual import CrossLingualQuantifier
from cltq.model._multilingual import MultilingualQuantifier
from cltq.model._storage import Record, read_archive, restore_encoder, restore_words


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, of either kind. It gives identical estimates."""
    return read_archive(path, _restore)


def _restore(record: Record) -> Model:
    model: Model
    if record.get("scorer_kind", "words") == "words":
        parameters, word_scorer = restore_words(record)
        model = CrossLingualQuantifier(**parameters)._adopt(word_scorer)
    else:
        parameters, encoder_scorer = restore_encoder(record)
        model = MultilingualQuantifier(**parameters)._adopt(encoder_scorer)
    model.spellings_ = dict(record.get("spellings", {}))
    _try_out(model)
    return model


def _try_out(model: Model) -> None:
    """Make a file that was edited fail now, and not in the middle of an analysis."""
    model._check_parameters()
    with np.errstate(invalid="raise", divide="raise"):
        interval = np.array(Total(model.scorer_.adjustment, model.scorer_.trial()).interval)
    if not np.isfinite(interval).all() or interval.shape[1] != len(model.classes_):
        raise ValueError("its numbers give no shares")
    if not all(isinstance(text, str) for text in model.warnings_):
        raise ValueError("its warnings are not text")
