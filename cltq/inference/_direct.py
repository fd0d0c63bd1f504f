"""Direct estimates: the shares in any part of a collection, from that part's own checked labels.

These estimates are valid whatever errors the scorer makes. book/reference/inference.md has the
equations, under "With checked labels".
"""

from typing import NamedTuple

import numpy as np

from cltq.inference._checked import Checked, imputed, rectify_domains, summing_to_one
from cltq.inference._intervals import Ends, averaging, summing, wilson

Column = np.ndarray | float


class Domains(NamedTuple):
    """Parts of a collection, such as its groups. They may overlap."""

    # Each pair of entries says that a label lies in a domain.
    domain: np.ndarray
    label: np.ndarray
    # The others have a row for each domain.
    weight: Column  # The sum of its survey weights.
    one_over_n: Column  # One over its effective size.
    unscored: Column  # What is added to that if only a random part of it was scored.
    mean: np.ndarray  # Its mean probabilities.


class Direct(NamedTuple):
    """Some domains' direct estimates. Arrays are (domains, classes)."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray
    size: np.ndarray  # How many counted random labels would be as precise.
    slope: np.ndarray  # Of the labels on the probabilities.


class DirectEstimator:
    """A collection's checked labels, beside its documents' probabilities and survey weights."""

    def __init__(
        self,
        checked: Checked,
        probabilities: np.ndarray,
        weights: np.ndarray,
        counts: np.ndarray,
        exclusive: bool,
    ):
        self.checked = checked
        self.exclusive = exclusive
        self.survey_weights = weights[checked.rows]
        self.weights = self.survey_weights / checked.chances  # What each label stands for.
        if not self.weights.any():
            raise ValueError("Every checked document has a weight of 0.")
        # Each label's true chance of being in the sample, which `chances` has up to a factor.
        self.rates = (checked.chances * np.sum(1 / checked.chances) / len(weights)).clip(max=1)
        self.mean = np.average(probabilities, 0, counts)
        self.variance = np.average((probabilities - self.mean) ** 2, 0, counts)
        self.predicted = probabilities[checked.rows]
        self.answers = checked.answers(len(self.mean))
        self.imputed = imputed(self.answers, self.predicted, exclusive)

    def bounds(
        self, domains: Domains, confidence: float, finite: bool = True
    ) -> tuple[Direct, Direct]:
        """Return the estimates if each unknown answer is no, and if it is yes: Manski's bounds."""
        lowest = self.estimate(domains, np.nan_to_num(self.answers, nan=0), confidence, finite)
        if not self.checked.unknown.any():
            return lowest, lowest
        highest = self.estimate(domains, np.nan_to_num(self.answers, nan=1), confidence, finite)
        return lowest, highest

    def difference(self, before: Domains, after: Domains, confidence: float) -> Ends:
        """Return the interval of each change from one domain to another, by Newcombe's method."""
        least_before, most_before = self.bounds(before, confidence, finite=False)
        least_after, most_after = self.bounds(after, confidence, finite=False)
        below = np.hypot(least_after.share - least_after.low, most_before.high - most_before.share)
        above = np.hypot(most_after.high - most_after.share, least_before.share - least_before.low)
        smallest = least_after.share - most_before.share
        largest = most_after.share - least_before.share
        return smallest - below, largest + above

    def estimate(
        self, domains: Domains, answers: np.ndarray, confidence: float, finite: bool = True
    ) -> Direct:
        """Return `rectify`'s estimate and Wilson's interval in each domain.

        A `finite` interval is about these very documents. Otherwise they are a sample of all that
        might have been written.
        """
        domain = domains.domain
        truth = answers[domains.label]
        weights = self.weights[domains.label]
        share, size, slope = rectify_domains(
            self.predicted[domains.label], truth, weights, domain, domains.mean, self.variance
        )
        sum_to_one = self.exclusive and np.allclose(answers.sum(axis=1), 1)
        if sum_to_one:
            share = summing_to_one(share)
        size += 1e-9  # Without a label, the interval is 0 to 1.
        n_domains = len(share)
        if not finite:
            n_labels = np.bincount(domain, minlength=n_domains)[:, None]
            # The part of a document's variance that the probabilities explain is sampled too.
            explained = (1 - n_labels / size).clip(0) * domains.one_over_n
            one_over_size = 1 / size + explained + domains.unscored
            return Direct(share, *wilson(share, 1 / one_over_size, confidence), size, slope)

        # The checked documents count as themselves, so a share lies between `counted` and
        # `counted + rest`. Both are parts of the domain's weight.
        over_checked = summing(domain, self.survey_weights[domains.label], n_domains)
        counted = over_checked @ truth / domains.weight
        rest = (1 - over_checked.sum(axis=1)[:, None] / domains.weight).clip(0)
        in_rest = (share - counted).clip(0, rest)
        if sum_to_one:
            in_rest = rest * summing_to_one(in_rest)
        share = counted + in_rest

        # Only the rest is uncertain, too: the finite-population correction.
        sampling_fraction = (
            averaging(domain, weights**2, n_domains) @ self.rates[domains.label, None]
        )
        one_over_size = (1 - sampling_fraction) / size + domains.unscored + 1e-12
        low, high = np.clip(wilson(share, 1 / one_over_size, confidence), counted, counted + rest)
        return Direct(share, low, high, size, slope)
