"""The cells' final shares: small-area estimation from checked labels, and benchmarking.

`fit_cells` starts from the synthetic shares that the scores give. Each cell's own labels give a
direct estimate, which is noisy but does not trust the scorer. `fay_herriot` weighs the two, and
`_benchmarked` makes the cells add up to the total. book/reference/inference.md has the equations,
under "Cells".
"""

from typing import NamedTuple

import numpy as np

from cltq.inference._direct import DirectEstimator
from cltq.inference._intervals import averaging, inverse_size, summing
from cltq.inference._layout import Layout
from cltq.inference._prior import Errors, Prior, from_scores
from cltq.inference._total import Total

_HALVINGS = 60
_MOST_ROUNDS = 200


class Fit(NamedTuple):
    """The cells' shares. Arrays are (cells, classes)."""

    shares: np.ndarray  # The best guess, which lies between 0 and 1 and adds up to the total.
    synthetic: np.ndarray  # What the scores alone say,
    errors: list[Errors]  # and for each class how that errs, unless the scorer drifts.


def fit_cells(total: Total, layout: Layout) -> Fit:
    """Estimate all cells together, one class at a time."""
    prior = from_scores(total, layout)
    no_drift = np.zeros(len(layout.weights))
    errors = [
        prior.errors(k, layout, [variance] * len(layout.groupings), no_drift)
        for k, variance in enumerate(prior.group_variance.T)
    ]
    smoothed = prior.synthetic
    counted = np.zeros_like(smoothed)  # The part of a cell's weight that is labelled as each class,
    unchecked = np.ones_like(layout.one_over_n)  # and the part that has no label.
    if total.direct:
        smoothed = _smoothed(prior, total, total.direct, layout)
        over_checked = averaging(layout.cell, total.weights)[:, total.direct.checked.rows]
        counted = over_checked @ total.direct.imputed
        unchecked = (1 - over_checked.sum(axis=1)[:, None]).round(12)
    return Fit(_benchmarked(smoothed, counted, unchecked, total, layout), prior.synthetic, errors)


def _smoothed(prior: Prior, total: Total, direct: DirectEstimator, layout: Layout) -> np.ndarray:
    """Return the synthetic shares, moved towards what each cell's own labels say."""
    checked = direct.checked
    weights = direct.weights * (checked.unknown < 1)
    over_sample = averaging(layout.cell[checked.rows], weights, len(layout.weights))
    one_over_labels = inverse_size(over_sample).ravel()
    # An answer is the slope times a probability, plus a residual.
    gaps = total.slope * layout.probabilities + over_sample @ total.residuals - prior.synthetic
    # One more label that is wholly misread, since a few may all be right by chance.
    residual_variance = total.residuals.var(axis=0) + 1 / len(weights)

    smoothed = prior.synthetic.copy()
    for k, gap in enumerate(gaps.T):
        variance = np.where(one_over_labels > 0, residual_variance[k] * one_over_labels, np.inf)
        precision = 1 / (prior.noise[:, k] + variance)
        # A group's and a period's bias vary as the scorer expects, or as the labels show.
        of_groupings = [
            np.maximum(prior.group_variance[:, k], _shown_variance(codes, gap, precision))
            for codes in layout.groupings
        ]
        shown = _shown_variance(layout.period, gap, precision)
        of_period = np.maximum(prior.period_variance[:, k], shown)
        errors = prior.errors(k, layout, of_groupings, of_period)
        smoothed[:, k] += fay_herriot(errors, gap, variance)
    return smoothed


def fay_herriot(prior: Errors, gap: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return the cells' expected errors, given their direct estimates (Fay and Herriot, 1979).

    `gap` is each cell's direct less its synthetic share, which measures the synthetic share's error
    with the sampling `variance`. The result is Σ (Σ + diag(variance))⁻¹ gap. This never forms the
    covariance Σ, but solves for one kind of cause at a time.
    """
    # A gap shows the wider causes through two noises: the cell's own error, and its sample's.
    precision = 1 / (prior.own + variance)

    # First each group's cause, by itself: its prior precision of 1, plus what its cells add.
    over_group = summing(prior.group, precision * prior.of_group)
    group_precision = (1 + over_group @ prior.of_group)[prior.group]
    group_gain = prior.of_group / group_precision
    by_group = group_gain * (over_group @ gap)[prior.group]

    # Then the shared causes, from the part of their effects that no group's cause can mimic. This
    # is a ridge regression of the gaps on those parts.
    distinct = prior.shared - group_gain[:, None] * (over_group @ prior.shared)[prior.group]
    weighted = distinct.T * precision
    causes = np.linalg.solve(np.eye(len(weighted)) + weighted @ prior.shared, weighted @ gap)
    by_shared = distinct @ causes

    # Last each cell's own error, which takes its part of the gap that those causes leave.
    own_gain = prior.own * precision
    return own_gain * gap + (1 - own_gain) * (by_group + by_shared)


def _shown_variance(codes: np.ndarray, gap: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Return the variance that the labels ask for in the bias of each cell's group or period.

    It is that between all groups, by DerSimonian and Laird's moments, or the group's own excess.
    """
    bias = averaging(codes, precision) @ (gap - np.average(gap, weights=precision))
    weight = np.bincount(codes, precision)
    cochran_q = weight @ bias**2
    freedom = np.count_nonzero(weight) - 1
    between = (cochran_q - freedom) / max(weight.sum() - weight @ weight / weight.sum(), 1)
    own_excess = bias**2 - 1 / weight.clip(1e-9)
    return np.maximum(between, own_excess)[codes]


def _benchmarked(
    smoothed: np.ndarray, counted: np.ndarray, unchecked: np.ndarray, total: Total, layout: Layout
) -> np.ndarray:
    """Return the cells' shares. Checked documents are `counted`, and only the rest can move.

    The groups are fitted to the total, and then their cells to them, since those share a bias.
    """
    # From here on, weights and shares are those of the unchecked documents.
    free = unchecked.clip(1e-12)
    weights = layout.weights * free.ravel()
    shares = ((smoothed - counted) / free).clip(-100, 100)
    target = (layout.weights @ (total.share - counted) / weights.sum()).clip(0, 1)

    of_groups = averaging(layout.group, weights) @ shares
    sizes = np.bincount(layout.group, weights)
    of_groups = _moved(of_groups, sizes, np.zeros(len(sizes), int), target[None])
    shares = _moved(shares, weights, layout.group, of_groups) + 1e-10

    # This is the one step at which the cells of classes that exclude each other meet: raking.
    if total.exclusive:
        for _ in range(_MOST_ROUNDS):
            shares /= shares.sum(axis=1, keepdims=True)
            factors = (target + 1e-10) / np.average(shares, 0, weights)
            if abs((factors - 1) * target).max() < 1e-8:
                break
            shares *= factors
        shares /= shares.sum(axis=1, keepdims=True)
    return (counted + unchecked * shares).round(9).clip(0, 1)


def _moved(
    shares: np.ndarray, weights: np.ndarray, codes: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Move each code's shares by one step, within 0 and 1, so that their mean is its target."""
    means = averaging(codes, weights)
    high = np.full_like(targets, 1e3)  # The step is found by bisection, between these bounds.
    low = -high
    for _ in range(_HALVINGS):
        step = (low + high) / 2
        moved = (shares + step[codes]).clip(0, 1)
        falls_short = means @ moved < targets
        low = np.where(falls_short, step, low)
        high = np.where(falls_short, high, step)
    return moved


def matched(total: Total, cell: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the probabilities with each cell's odds changed so that their mean is its share."""
    means = averaging(cell, total.cell_counts + 1e-12)
    p = total.probabilities.clip(1e-9, 1 - 1e-9)
    for _ in range(_MOST_ROUNDS):
        miss = shares - means @ p
        if abs(miss).max() < 1e-5:
            break
        # Half of Newton's step, in the log odds.
        step = miss / (2 * means @ (p * (1 - p)) + 1e-12)
        tilted = p * np.exp(step.clip(-1, 1))[cell]
        p = tilted / (tilted.sum(axis=1, keepdims=True) if total.exclusive else tilted + 1 - p)
    return p
