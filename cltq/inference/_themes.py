"""The shares of themes without labels, where a document may mention any number of them.

book/reference/themes.md has the equations.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from cltq.inference._adjustment import Scores, worth
from cltq.inference._emq import ROUNDS
from cltq.inference._intervals import Ends
from cltq.inference._languages import ByLanguage

_SUREST = 1e-9
_DESCRIBED_SLOPE_DEVIATION = 1  # A description may show just a third of a change.


@dataclass(frozen=True)
class ThemePrior:
    """How the shares of themes tend to err on new text, as standard deviations."""

    misread: float  # Of any share that was learnt from examples.
    few: float  # From the luck of a single example.
    # A theme without examples has these two instead, since a description misses more than it adds.
    # They are for each unit of a document's deviation, which is √(p (1 − p)) at the share p.
    below: float
    above: float


@dataclass
class ThemeEMQ(ByLanguage):
    """The `Adjustment` of themes: damped EMQ for each theme against its absence.

    Each array has an entry for each class. A theme of no known skill keeps its probabilities.
    """

    examples: np.ndarray  # How many it had.
    skill: np.ndarray  # Youden's index on held-out examples, or 0 without any.
    trained_share: np.ndarray  # The share that the probabilities assume,
    trained_clauses: float  # in documents with so many clauses on average.
    usual_share: np.ndarray  # Damping draws the mix towards this.
    prior: ThemePrior
    themes: np.ndarray = field()
    other: int | None = None  # The position of the class that the themes leave.
    exclusive = False
    shared_by_languages = 1  # A theme that is misunderstood is so in every language.

    @property
    def slope_deviation(self) -> np.ndarray:
        return np.where(self.examples > 0, super().slope_deviation, _DESCRIBED_SLOPE_DEVIATION)

    def assess(
        self, scores: Scores, rows: np.ndarray, weights: np.ndarray, z: float
    ) -> tuple[np.ndarray, Ends]:
        given = scores.probabilities[rows].clip(_SUREST, 1 - _SUREST)
        # Longer documents mention more, which their probabilities have counted already.
        length = np.average(scores.columns["clauses"][rows], weights=weights)
        assumed = 1 - (1 - self.trained_share) ** (length / self.trained_clauses)
        evidence = logit(given) - logit(assumed.clip(max=1 - _SUREST))
        share = self.usual_share
        for _ in range(ROUNDS):
            mix = self.usual_share + self.skill * (share - self.usual_share)
            f = np.where(self.skill > 0, expit(evidence + logit(mix)), given)
            share = np.average(f, 0, weights)
        # A criticism keeps its part of the theme's probability.
        f = f[:, self.themes] * given / given[:, self.themes]
        if self.other is not None:
            f[:, self.other] = none_of(f, self.themes, self.other)

        _, texts = np.unique(scores.keys[rows], return_inverse=True)
        documents = worth(np.bincount(texts, weights))  # The copies of a text all err alike.
        return f, self.ends(np.average(f, 0, weights), documents, length, z)

    def ends(self, share: np.ndarray, documents: float, length: float, z: float) -> Ends:
        """Return the ends of each share's interval. `length` is the documents' mean, in clauses."""
        prior = self.prior
        variance = (share * (1 - share)).clip(0)
        learnt = prior.misread**2 + prior.few**2 / self.examples.clip(1)
        # A short document gives a description fewer chances to catch its theme.
        missed = prior.above * (1 + 1 / length)
        described = np.array([prior.below**2 * variance, missed**2 * variance])
        from_chance = variance / documents
        below, above = z * np.sqrt(np.where(self.examples > 0, learnt, described) + from_chance)
        return share - below, share + above


def none_of(f: np.ndarray, themes: np.ndarray, other: int) -> np.ndarray:
    """Return each document's probability of mentioning no theme."""
    return np.prod(1 - f[:, np.setdiff1d(themes, other)], axis=1)
