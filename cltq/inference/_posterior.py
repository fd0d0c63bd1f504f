"""The cells' final shares: small-area estimation from checked labels, and benchmarking.

`fit_cells` starts from the synthetic shares that the scores give. Each cell's own labels give a
direct estimate, which is noisy but does not trust the scorer. `_smoothed` weighs the two, and
`_benchmarked` makes the cells add up to the total. book/reference/inference.md has the equations,
under "The shares of groups and periods".
"""

from typing import NamedTuple

import numpy as np

from cltq.inference._direct import DirectEstimator
from cltq.inference._intervals import averaging, inverse_size
from cltq.inference._layout import Layout
from cltq.inference._prior import Errors, from_scores
from cltq.inference._total import Total

_USUAL_BIAS = 0.04  # How far a scorer's error usually differs between groups, or between periods.
_HALVINGS = 60
_MOST_ROUNDS = 200


class Fit(NamedTuple):
    """The cells' shares. Arrays are (cells, classes)."""

    shares: np.ndarray  # The best guess, which lies between 0 and 1 and adds up to the total.
    synthetic: np.ndarray  # What the scores alone say,
    errors: list[Errors]  # and for each class how that errs, unless the scorer drifts.


def fit_cells(total: Total, layout: Layout) -> Fit:
    """Estimate all cells together."""
    synthetic, errors = from_scores(total, layout)
    smoothed = synthetic
    counted = np.zeros_like(synthetic)  # The part of a cell's weight that is labelled as a class,
    unchecked = np.ones_like(layout.one_over_n)  # and the part that has no label.
    if total.direct:
        smoothed, residuals = _smoothed(synthetic, total, total.direct, layout)
        over_checked = averaging(layout.cell, total.weights)[:, total.direct.checked.rows]
        smoothed += over_checked @ residuals  # The checked documents count as themselves.
        counted = over_checked @ total.direct.imputed
        unchecked = (1 - over_checked.sum(axis=1)[:, None]).round(12)
    shares = _benchmarked(smoothed, counted, unchecked, total, layout)
    of_themes = shares[:, total.themes]
    if (shares > of_themes).any():  # What a criticism has too much in one cell goes to the others.
        everything = np.zeros(len(shares), int)
        shares = _moved(shares, layout.weights, everything, total.share[None], of_themes)
    return Fit(shares, synthetic, errors)


def _smoothed(
    synthetic: np.ndarray, total: Total, direct: DirectEstimator, layout: Layout
) -> tuple[np.ndarray, np.ndarray]:
    """Correct the synthetic shares by each group's bias, and then by each period's.

    A bias is shrunk as Fay and Herriot (1979) do: by its variance between the groups, against the
    variance of its measurement. The function also returns each label's residual.
    """
    cell = layout.cell[direct.checked.rows]
    # A label stands for others besides itself, and one that was sure to be drawn for hardly any.
    weights = direct.weights * (1 - direct.rates).clip(0.01) * (direct.checked.unknown < 1)
    # By one label alone, its cell's share is the slope times the mean probability, plus a residual.
    by_one_label = total.slope * layout.probabilities[cell] + total.residuals
    label_variance = total.residuals.var(axis=0) + 1 / len(cell)
    shares = synthetic
    for codes in [*layout.groupings, layout.period]:
        gaps = by_one_label - shares[cell]
        means = averaging(codes[cell], weights, codes.max() + 1)
        bias = means @ (gaps - np.average(gaps, 0, weights))
        one_over_labels = inverse_size(means)
        sampling = label_variance * one_over_labels
        # The variance between the groups is the usual one, or as much more as the labels show: in
        # all groups, by the method of moments, or in this one beyond two standard errors.
        n_labels = (one_over_labels > 0) / one_over_labels.clip(1e-12)
        shown = np.sum(n_labels * (bias**2 - sampling), axis=0) / n_labels.sum()
        between = np.maximum(shown.clip(_USUAL_BIAS**2), bias**2 - 4 * sampling)
        shares = shares + (bias * between / (between + sampling))[codes]
    return shares, by_one_label - shares[cell]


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
    shares: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    targets: np.ndarray,
    ceiling: np.ndarray | float = 1,
) -> np.ndarray:
    """Move each code's shares by one step, up to the `ceiling`, until their mean is its target."""
    means = averaging(codes, weights)
    high = np.full_like(targets, 1e3)  # The step is found by bisection, between these bounds.
    low = -high
    for _ in range(_HALVINGS):
        step = (low + high) / 2
        moved = (shares + step[codes]).clip(0, ceiling)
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
