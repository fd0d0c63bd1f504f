"""From a fitted model and documents' scores to shares, intervals and changes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cltq._checks import check_shares, check_values
from cltq._diagnostics import FEW_DOCUMENTS
from cltq._fitting import Fitted
from cltq._intervals import Anchor, normal, rectify, wilson
from cltq._scoring import Scores
from cltq.estimate import Estimate
from cltq.quantifiers import Quantifier
from cltq.quantifiers._base import sample_means
from cltq.quantifiers.counting import unmix

Interval = tuple[np.ndarray, np.ndarray, np.ndarray]
_NO_WORDS = "None of the documents has a word that the model knows. Are they in {!r}?"


@dataclass
class Estimator:
    """A fitted model with the anchor in force: the fitted one, or the calibrated one."""

    fitted: Fitted
    anchor: Anchor
    n_calibration: int = 0
    calibration_warnings: list[str] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        """The doubts that hold for every estimate."""
        return self.fitted.warnings + self.calibration_warnings

    def readable(self, scores: Scores) -> Scores:
        """Return the documents that have a known word. There must be one."""
        if not scores.readable.any():
            raise ValueError(_NO_WORDS.format(self.fitted.scorer.vocabulary.language))
        return scores if scores.readable.all() else scores.take(scores.readable)

    def probabilities(self, scores: Scores) -> np.ndarray:
        """Return each document's probabilities; one with no known word gets the pool's mean."""
        return np.where(scores.readable[:, None], self.fitted.link(scores.z), self.anchor.mean)

    def calibrated(self, checked: Scores, y: np.ndarray) -> "Estimator":
        """Return the estimator after a labelled random sample of the pool."""
        anchor, surprise = self.fitted.anchor.updated(
            self.probabilities(checked), y, self.fitted.pool
        )
        before = "the given prevalence" if self.fitted.mix_given else "the estimate without labels"
        doubt = f"The checked labels disagree with {before}. Are they a random sample?"
        return Estimator(self.fitted, anchor, len(y), [doubt] if surprise > 3 else [])

    def shares(self, scores: Scores, indices: np.ndarray | None = None) -> np.ndarray:
        """Return the shares among all documents, or in each sample."""
        if indices is None:
            scores = self.readable(scores)
            return self.shares(scores, np.arange(len(scores.z))[None])[0]
        quantifier = self.fitted.quantifier
        if quantifier is None:
            shares = unmix(self.anchor.rates, sample_means(self.fitted.link(scores.z), indices))
        else:
            X = self.fitted.on_source_scale(scores.z, self.anchor.share)
            if isinstance(quantifier, Quantifier):
                shares = quantifier.predict_samples(X, indices)
            else:
                shares = np.array([quantifier.predict(X[sample]) for sample in indices])
                if shares.shape != (len(indices), X.shape[1]):
                    raise ValueError("The quantifier's predict must return one share a class.")
                shares = check_shares(shares, "the quantifier's answer")
        for row in np.flatnonzero(~scores.readable[indices].all(axis=1)):
            shares[row] = self.shares(scores.take(indices[row]))
        return shares

    def _summary(self, scores: Scores) -> tuple[np.ndarray, np.ndarray, int, float]:
        """Return the anchored shares, the topic offset, the size, and what blanks leave open."""
        read = self.readable(scores)
        mean, n = self.fitted.link(read.z).mean(axis=0), len(read.z)
        offset = self.fitted.topics.offset(read.topic.mean(axis=0, dtype=float), mean)
        return (
            unmix(self.anchor.rates, mean[None])[0],
            offset,
            n,
            ((1 - n / len(scores.z)) / 3) ** 2,
        )

    def interval(self, scores: Scores, confidence: float) -> Interval:
        """Return the shares with their low and high ends."""
        anchored, offset, n, blanks = self._summary(scores)
        distance = self.fitted.topics.distance(offset, n, self.anchor.n_documents)
        variance = self.anchor.share_variance(anchored, n, distance) + blanks
        share = anchored if self.fitted.quantifier is None else self.shares(scores)
        return _around(share, *normal(anchored, variance, confidence))

    def by_group(
        self, scores: Scores, groups: Any, confidence: float
    ) -> tuple[pd.DataFrame, list[str]]:
        """Return each group's shares, and a doubt about the small groups."""
        values = pd.Series(check_values(groups, len(scores.z), "groups"))
        rows, small = [], []
        for group, members in values.groupby(values):
            part = scores.take(members.index)
            # Of a group with no known word, nothing is known.
            ends = self.anchor.share, *np.outer([0, 1], np.ones(len(self.fitted.classes)))
            if part.readable.any():
                ends = self.interval(part, confidence)
            by_class = zip(self.fitted.classes.tolist(), *ends, strict=True)
            rows += [(group, name, len(members), *numbers) for name, *numbers in by_class]
            if part.readable.sum() < FEW_DOCUMENTS:
                small.append(str(group))
        table = pd.DataFrame(rows, columns=["group", "class", "documents", "share", "low", "high"])
        names = ", ".join(small[:8]) + (f" and {len(small) - 8:,} more" if len(small) > 8 else "")
        doubt = f"Small groups, with fewer than {FEW_DOCUMENTS} documents to go on: {names}."
        return table, [doubt] if small else []

    def change(self, before: Scores, after: Scores, confidence: float) -> Interval:
        """Return the change in shares with its interval. The error in the pool's mix cancels."""
        (p, offset_p, n, blanks_p), (q, offset_q, m, blanks_q) = map(self._summary, (before, after))
        distance = self.fitted.topics.distance(offset_q - offset_p, n, m)
        variance = self.anchor.noise * (1 / n + 1 / m) + self.anchor.drift(q - p, distance)
        ends = normal(q - p, variance + blanks_p + blanks_q, confidence, lowest=-1)
        return _around(self.shares(after) - self.shares(before), *ends)

    def doubts(self, scores: Scores) -> list[str]:
        """Return the doubts that these documents raise."""
        self.readable(scores)
        return list(self.fitted.coverage.about(scores, self.fitted.scorer.vocabulary.language))

    def estimate(
        self,
        scores: Scores,
        confidence: float,
        checked: tuple[Scores, np.ndarray] | None = None,
        outside: int = 0,
    ) -> Estimate:
        """Return the full result. `outside` of the checked documents are not in the collection."""
        n, doubts = len(scores.z), self.doubts(scores)
        share, low, high = self.interval(scores, confidence)
        if checked is None:
            n_checked, method = 0, self._method()
            worth = 1 + (share * (1 - share)) / (self.anchor.noise + 0.05)
            if n < FEW_DOCUMENTS:
                doubts.append(f"There are only {n} documents, too few for a precise share.")
        else:
            n_checked, everything = len(checked[1]), self.probabilities(scores)
            if n_checked > n:
                raise ValueError(f"{n_checked:,} checked documents cannot be a sample of {n:,}.")
            counted = rectify(self.probabilities(checked[0]), checked[1], everything, share)
            # A sample that is much of the collection leaves little of it unknown.
            unseen = 1 if outside else max(1 - n_checked / n, 1e-9)
            ends = wilson(counted.share, counted.size / unseen, confidence)
            if ((ends[0] > high) | (ends[1] < low)).any():
                doubts.append(
                    "The checked labels disagree with the model's own estimate. The labels are "
                    "trusted, which is right if they are a random sample."
                )
            if outside:
                doubts.append(f"{outside:,} of the checked documents are not in the collection.")
            (low, high), share, worth = ends, counted.share, counted.size / n_checked
            method = f"Prediction-powered: the interval rests on {n_checked:,} checked documents."
        index = pd.Index(self.fitted.classes.tolist(), name="class")
        return Estimate(
            pd.Series(share, index, name="share"),
            pd.Series(low, index, name="low"),
            pd.Series(high, index, name="high"),
            confidence,
            n,
            n_checked,
            method,
            self.warnings + doubts,
            worth,
        )

    def _method(self) -> str:
        quantifier = self.fitted.quantifier
        name = "Adjusted count" if quantifier is None else type(quantifier).__name__
        if self.n_calibration:
            return f"{name}, calibrated on {self.n_calibration:,} checked documents."
        basis = "on the given prevalence" if self.fitted.mix_given else "without target labels"
        return f"{name}, anchored {basis}."


def _around(point: np.ndarray, low: np.ndarray, high: np.ndarray) -> Interval:
    """Stretch the anchored interval to hold another quantifier's answer too."""
    return point, np.minimum(low, point), np.maximum(high, point)
