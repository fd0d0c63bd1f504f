"""A fitted word scorer: the linear model, a softmax, and the anchor."""

import zlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.preprocessing import normalize

from cltq.inference import Anchor, Anchored, Scores
from cltq.model.scorer import Scorer
from cltq.model.words._diagnostics import SURPRISING_ERRORS, Coverage
from cltq.model.words._linear import ALL, COMMON, KNOWN, LinearWords
from cltq.model.words._moments import reweigh

_TRIAL_TEXTS = 5
_TRIAL_WORDS = 200


@dataclass
class Softmax:
    """Turns standardised scores into probabilities, as if all classes were equally common."""

    coefficients: np.ndarray  # (classes, classes)
    intercept: np.ndarray  # (classes,)

    def __call__(self, z: np.ndarray) -> np.ndarray:
        # Not a matrix product, whose last bits would depend on how many rows it is given.
        logits = sum(z[:, [k]] * row for k, row in enumerate(self.coefficients))
        return softmax(logits + self.intercept, axis=1)


@dataclass
class WordScorer(Scorer):
    """The scorer of `CrossLingualQuantifier`. It holds words and numbers, and no document."""

    classes: np.ndarray
    linear: LinearWords
    softmax: Softmax
    fitted: Anchored  # As it was before any checked label.
    coverage: Coverage
    pool: np.ndarray  # The probabilities of the pool's documents, or of a part of them.
    pivots: pd.DataFrame
    by_clue: np.ndarray  # `PoolMix.by_statistic`, under its key in saved models.
    mix_given: bool
    warnings: list[str]  # Those of fitting.
    anchor: Anchor  # The one in force.
    n_calibration: int = 0
    calibration_warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.adjustment = replace(self.fitted, anchor=self.anchor)
        self.checksum = zlib.crc32(self.linear.weights.tobytes())

    def describe(self) -> tuple[str, list[str]]:
        quantifier = self.fitted.quantifier
        name = "Adjusted count" if quantifier is None else type(quantifier).__name__
        if self.n_calibration:
            basis = f"calibrated on {self.n_calibration:,} checked documents"
        elif self.mix_given:
            basis = "anchored on the given prevalence"
        else:
            basis = "anchored without target labels"
        return f"{name}, {basis}.", self.warnings + self.calibration_warnings

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        return list(self.coverage.about(scores.columns["words"], self.linear.vocabulary.language))

    def score_chunk(self, texts: list[str]) -> Scores:
        columns = self.linear.columns(texts)
        words = columns["words"]
        readable = words[:, KNOWN] > 0
        probabilities = np.where(readable[:, None], self.softmax(columns["z"]), self.anchor.mean)
        # A thumb is no sample of words, to be judged by its length: it is typical of its class.
        rows, classes = self.linear.emoji_classes(texts)
        class_means, _ = self.fitted.source_moments
        mean, deviation = self.fitted.source_scale
        columns["z"][rows] = (class_means[classes] - mean) / deviation
        probabilities[rows] = normalize(self.fitted.anchor.rates.T.clip(1e-3), "l1")[classes]
        words[rows, KNOWN] = words[rows, ALL]
        readable[rows] = True
        return Scores(probabilities, readable, {}, self.checksum).noting(**columns)

    def trial(self) -> Scores:
        words = self.linear.vocabulary.words
        step = 1 + len(words) // _TRIAL_WORDS
        texts = [" ".join(words[start::step]) for start in range(_TRIAL_TEXTS)]
        without_encoder = replace(self.linear, encoder_weights=None)
        scores = replace(self, linear=without_encoder).score_chunk(texts)
        return replace(scores, readable=np.ones(len(texts), bool))

    def anchored_on(self, labelled: Scores, y: np.ndarray) -> tuple[Self, Scores]:
        """Let labelled documents stand for the pool. Returns the scorer, and their new scores."""
        weights = reweigh(y, self.anchor.share)
        z = labelled.columns["z"] - weights @ labelled.columns["z"]
        z /= np.sqrt(weights @ z**2 + 1e-12)
        scores = replace(labelled, probabilities=self.softmax(z)).noting(z=z)
        anchor = replace(self.anchor, mean=weights @ scores.probabilities)
        return replace(self, anchor=anchor), scores

    def calibrated(self, checked: Scores, y: np.ndarray, weights: np.ndarray) -> Self:
        """Return the scorer after a labelled random sample of the pool."""
        self.diagnose(checked)
        anchor, surprise = self.fitted.anchor.updated(checked.probabilities, y, weights, self.pool)
        before = "the given prevalence" if self.mix_given else "the estimate without labels"
        warning = f"The checked labels disagree with {before}. Are they a random sample?"
        warnings = [warning] if surprise > SURPRISING_ERRORS else []
        return replace(self, anchor=anchor, n_calibration=len(y), calibration_warnings=warnings)


def common_words(scores: Scores) -> int:
    """Return how often the documents use the target language's commonest words."""
    return int(scores.columns["words"][:, COMMON].sum())
