"""Predictions from elsewhere, of which nothing is known but what checked labels show."""

from dataclasses import dataclass

import numpy as np

from cltq.inference._adjustment import Mix, worth
from cltq.inference._checked import Checked
from cltq.inference._scores import Scores

_GROUP_BIAS = 0.05  # How far a predictor's bias may differ in a group. Labels can show more.
_BLIND_DEVIATION = 0.25  # How far a share may lie from the total where predictions say nothing.
_WEAKEST_GAP = 0.15  # A smaller gap between the classes' predictions is hardly magnified.
_SLOPE_DEVIATION = 0.1


@dataclass(frozen=True)
class Supplied:
    """The `Adjustment` of another model's predictions. Without labels, its intervals are 0 to 1."""

    checked: Checked | None = None
    linear = True

    def shares(self, scores: Scores, indices: np.ndarray) -> np.ndarray:
        """Return the plain count in each sample."""
        return scores.probabilities[indices].mean(axis=1)

    def mixes(self, scores: Scores, weights: np.ndarray, confidence: float) -> list[Mix]:
        """Return one `Mix`, with differences between groups magnified as ACC would."""
        rows = np.flatnonzero(scores.readable)
        f = scores.probabilities[rows]
        share = np.average(f, 0, weights[rows])
        ones = np.ones(len(share))
        scale, slope, blind = ones, 0 * ones, 10 * ones
        if self.checked is not None:
            gap, error = _gap(scores, self.checked)
            scale = gap / (gap**2 + error**2 + _WEAKEST_GAP**2)
            slope = np.hypot(_SLOPE_DEVIATION, error * scale)
            blind = _BLIND_DEVIATION * (1 - scale * gap)
        mix = Mix(
            rows,
            interval=(share, 0 * ones, ones),
            probabilities=f,
            values=share + scale * (f - share),
            level_deviation=ones,
            pivot=share,
            slope_deviation=slope,
            topics=np.zeros((len(rows), 1), "f4"),
            topic_deviation=0 * ones,
            group_deviation=np.hypot(_GROUP_BIAS, blind),
            period_deviation=blind,
        )
        return [mix]


def _gap(scores: Scores, checked: Checked) -> tuple[np.ndarray, np.ndarray]:
    """Return how much more each class's own documents are predicted to be it, with the error."""
    found = []
    for k, f in enumerate(scores.probabilities[checked.rows].T):
        sides = [(f[side], 1 / checked.chances[side]) for side in (checked.y == k, checked.y != k)]
        if not all(len(values) for values, _ in sides):
            found.append((0.0, 1.0))
            continue
        means = [np.average(values, weights=w) for values, w in sides]
        # One more document of the largest variance, since a few may agree by chance.
        variance = sum((v.var() + 0.25 / len(v)) / worth(w) for v, w in sides)
        found.append((max(means[0] - means[1], 0), np.sqrt(variance)))
    gap, error = np.array(found).T
    return gap, error
