"""What the encoder's two scorers share: they read texts into vectors, and keep no document."""

import zlib
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import Scores
from cltq.model.encoder import _diagnostics
from cltq.model.encoder._clauses import Clauses
from cltq.model.encoder._detectors import linear
from cltq.model.scorer import Scorer
from cltq.sentences import DocumentEncoder, EncoderError, codes_of, detect
from cltq.support.spool import has_content, text_keys

PROBE = "This is a good book. Das Ende ist schlecht."
FEWEST_TO_TEACH = 30
_SAME_ENCODER = 0.98  # The least cosine between the probe's vectors; rounding moves it a little.
_MOST_SEEN = 0.05  # The part of the checked texts that may have taught the weights already.


@dataclass(frozen=True)
class Untaught:
    """The classifier as it was before any checked label taught it."""

    weights: np.ndarray
    adjustment: Any
    taught_by: np.ndarray  # The keys of the texts whose labels the present weights have seen.


@dataclass(kw_only=True)
class EncoderScorer(Scorer):
    """A scorer of `MultilingualQuantifier`.

    The encoder turns text into vectors, and linear maps read those. The `adjustment` then takes a
    collection's scores to its shares.
    """

    classes: np.ndarray
    encoder: DocumentEncoder
    languages: list[str]  # Those that the encoder knows. Empty, if it does not say.
    probe: np.ndarray  # A fixed text's vector, which tells whether the encoder is still the same.
    weights: np.ndarray  # They give each class's logit.
    sketch: np.ndarray  # It gives the text's subject, in a few dimensions.
    adjustment: Any
    warnings: list[str]
    descriptions: dict[str, list[str]]
    untaught: Untaught | None = None
    task_documents = 500

    def __post_init__(self) -> None:
        self.checksum = zlib.crc32(self.weights.tobytes())

    @abstractmethod
    def scored(self, clauses: Clauses, readable: np.ndarray) -> Scores:
        """Return the scores of some documents, with the columns that only this scorer has."""

    def split(self, text: str) -> list[str]:
        """Return the parts of a document that each get a vector."""
        return [text]

    @property
    def is_first_guess(self) -> bool:
        is_described = [bool(self.descriptions.get(str(name))) for name in self.classes]
        return self.untaught is None and any(is_described & (self.adjustment.examples == 0))

    def describe(self) -> tuple[str, list[str]]:
        return "Sentence encoder, allowing for a shift in each language.", list(self.warnings)

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        return list(_diagnostics.about_collection(scores))

    def stated(self, languages: np.ndarray) -> dict[str, np.ndarray]:
        stated, names = pd.factorize(languages)
        codes = codes_of(names.tolist())[stated]
        return self._language_columns(codes) | {"stated": stated}

    def _language_columns(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        return {"language": codes, "unknown": _diagnostics.unknown(codes, self.languages)}

    def score_chunk(self, texts: list[str]) -> Scores:
        probe = self.encoder([PROBE])[0]
        if probe.shape != self.probe.shape or probe @ self.probe < _SAME_ENCODER:
            raise EncoderError(
                f"{self.encoder.name} is no longer the encoder that this model was fitted with. "
                "Put that one back, or fit again."
            )
        clauses = Clauses.encoded(self.encoder, map(self.split, texts))
        return self._scores(texts, clauses, detect(texts))

    def trial(self) -> Scores:
        if not all(isinstance(x, str) for x in (self.encoder.name, self.encoder.revision or "")):
            raise ValueError("its encoder has no name")
        clauses = Clauses(np.array([self.probe, -self.probe]), np.ones(2, int))
        scores = self._scores([PROBE, PROBE], clauses, np.array([b"en", b"en"]))
        return scores.noting(key=np.arange(2))

    def _scores(self, texts: list[str], clauses: Clauses, languages: np.ndarray) -> Scores:
        means = clauses.means()
        readable = means.any(axis=1) & np.array([has_content(text) for text in texts])
        scores = replace(self.scored(clauses, readable), vectors=clauses.vectors.astype("f2"))
        return scores.noting(
            topic=(readable[:, None] * linear(means, self.sketch)).astype("f2"),
            **self._language_columns(languages),
            wording=text_keys(map(_diagnostics.wording, texts)),
            vector=clauses.starts,
            clauses=clauses.sizes,
        )

    def unaware_of(self, keys: np.ndarray) -> tuple[Any, Untaught]:
        """Return this scorer, with its original weights if it has learnt from these texts.

        A scorer must not be tested on labels that it has learnt from. The second result is the
        record of those original weights.
        """
        untaught = self.untaught or Untaught(self.weights, self.adjustment, keys[:0])
        if np.isin(keys, untaught.taught_by).mean() <= _MOST_SEEN:
            return self, replace(untaught, taught_by=np.union1d(untaught.taught_by, keys))
        classes = self.classes[: untaught.weights.shape[1]]
        earlier = replace(
            self, classes=classes, weights=untaught.weights, adjustment=untaught.adjustment
        )
        return earlier, replace(untaught, taught_by=np.unique(keys))
