"""Another model's predictions, as scores."""

import numpy as np

from cltq.inference import Scores


def given_scores(probabilities: np.ndarray, keys: np.ndarray) -> Scores:
    """Return the scores of documents with these keys. A row of NaN has no prediction."""
    readable = ~np.isnan(probabilities).any(axis=1)
    usual = probabilities[readable].mean(axis=0)
    return Scores(np.where(readable[:, None], probabilities, usual), readable, {"key": keys}, 0)
