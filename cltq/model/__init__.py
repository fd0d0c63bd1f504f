"""The estimators that users meet."""

import os
from typing import Any

from cltq.model._base import Model
from cltq.model._multilingual import MultilingualQuantifier
from cltq.model._words import CrossLingualQuantifier
from cltq.storage import read_archive, restore_encoder, restore_words

__all__ = ["CrossLingualQuantifier", "MultilingualQuantifier", "load"]


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, of either kind. It gives identical estimates."""

    def build(record: dict[str, Any]) -> Model:
        if record["version"] == 1:
            parameters, words = restore_words(record)
            return CrossLingualQuantifier(**parameters)._adopt(words)
        parameters, scorer = restore_encoder(record)
        return MultilingualQuantifier(**parameters)._adopt(scorer)

    return read_archive(path, build)
