"""The estimators that users meet."""

import os
from typing import Any

import numpy as np

from cltq.inference import Whole
from cltq.model._base import Model
from cltq.model._multilingual import MultilingualQuantifier
from cltq.model._question import Labels, Question, answers_to
from cltq.model._words import CrossLingualQuantifier
from cltq.storage import read_archive, restore_encoder, restore_words

__all__ = ["CrossLingualQuantifier", "MultilingualQuantifier", "load"]


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, of either kind. It gives identical estimates."""

    def build(record: dict[str, Any]) -> Model:
        words = record.get("scorer_kind", "words") == "words"
        parameters, scorer = restore_words(record) if words else restore_encoder(record)
        model: Any = (CrossLingualQuantifier if words else MultilingualQuantifier)(**parameters)
        model._adopt(scorer)._check_parameters()
        model.spellings_ = dict(record.get("spellings", {}))
        # A file that was edited should fail here, and not in the middle of an analysis.
        with np.errstate(invalid="raise", divide="raise"):
            whole = Whole(scorer.adjustment, scorer.trial())
        if not np.isfinite(whole.interval).all() or whole.interval[0].shape != model.classes_.shape:
            raise ValueError("its numbers give no shares")
        if not all(isinstance(text, str) for text in model.warnings_):
            raise ValueError("its warnings are not text")
        return model

    return read_archive(path, build)
