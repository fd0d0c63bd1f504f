"""A fitted encoder scorer."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from cltq.inference import Scores, Shifted, against_the_rest
from cltq.scorers._base import Scorer, text_keys
from cltq.scorers.encoder import _doubts
from cltq.sentences import DocumentEncoder, EncoderError, detect

PROBE = "This is a good book. Das Ende ist schlecht."
_SAME_ENCODER = 0.98  # The least cosine between the probe's vectors; bfloat16 moves it a little.


@dataclass
class EncoderScorer(Scorer):
    """The scorer of `MultilingualQuantifier`. It holds numbers, and no document."""

    classes: np.ndarray
    encoder: DocumentEncoder
    languages: list[str]  # Those that the encoder knows. Empty, if it does not say.
    probe: np.ndarray  # A fixed text's vector, which tells whether the encoder is still the same.
    weights: np.ndarray  # (dimensions + 1, classes)
    sketch: np.ndarray  # (dimensions + 1, a few)
    shifted: Shifted
    fit_warnings: list[str]
    task_documents = 500

    @property
    def adjustment(self) -> Shifted:
        return self.shifted

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(self.weights.tobytes())

    def describe(self) -> tuple[str, list[str]]:
        return "Sentence encoder, allowing for a shift in each language.", list(self.fit_warnings)

    def doubts(self, scores: Scores) -> list[str]:
        doubts, rows = list(_doubts.about_collection(scores)), np.flatnonzero(scores.readable)
        if self.shifted.distance(scores, rows, scores.stands_for[rows]) > _doubts.FARTHEST:
            doubts.append(
                "These documents are very unlike the labelled ones, so the classes may not apply "
                "to them. Label examples of their own kind, or check a sample."
            )
        return doubts

    def score_chunk(self, texts: list[str]) -> Scores:
        probe = self.encoder([PROBE])[0]
        if probe.shape != self.probe.shape or probe @ self.probe < _SAME_ENCODER:
            raise EncoderError(
                f"{self.encoder.name} is no longer the encoder that this model was fitted with. "
                "Put that one back, or fit again."
            )
        return self._scores(texts, self.encoder(texts), detect(texts))

    def trial(self) -> Scores:
        if not isinstance(self.encoder.name, str) or not isinstance(
            self.encoder.revision, str | None
        ):
            raise ValueError("its encoder has no name")
        scores = self._scores(
            [PROBE] * 2, np.array([self.probe, -self.probe]), np.array([b"en"] * 2)
        )
        return replace(scores, columns=scores.columns | {"key": np.arange(2)})

    def _scores(self, texts: list[str], vectors: np.ndarray, languages: np.ndarray) -> Scores:
        readable = vectors.any(axis=1) & np.array([_doubts.has_content(text) for text in texts])
        # Row by row, since the last bits of one product would depend on how many rows it has.
        both = np.hstack([self.weights, self.sketch])
        mapped = np.array([vector.astype(float) @ both[:-1] for vector in vectors]) + both[-1]
        logits, topic = np.hsplit(mapped * readable[:, None], [len(self.classes)])
        columns = {
            "z": against_the_rest(logits),
            "topic": topic.astype("f2"),
            "language": languages,
            "unknown": _doubts.unknown(languages, self.languages),
            "wording": text_keys(map(_doubts.wording, texts)),
        }
        return Scores(softmax(logits, axis=1), readable, columns, self.checksum)
