"""The cells' final shares: small-area estimation from checked labels, and benchmarking."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import chi2

from cltq.inference._checked import rectify
from cltq.inference._prior import Errors, Layout, averaging, from_scores
from cltq.inference._total import Total

ENOUGH_LABELS = 20  # The interval of a group with so many rests on them alone.
_FREE = 0.5**2  # The variance of an effect that is left to the labels.
_BORROWED_LABELS, _LEAST_DOUBT = 5, 0.02
_DOCUMENTS_OF_TOTAL = 4
_LEAST_OTHERS = 0.01  # Keeps a mean residual in a cell whose labels were all sure to be drawn.
_NOISE_OVER_BIAS = 10  # A label's variance, over that of the bias from leaving out its weight.
_FALSE_TREND, _FALSE_JUMP = 0.04, 0.01  # How often chance alone may pass for drift.
_HALVINGS, _ROUNDS = 60, 200


class Fit(NamedTuple):
    """The cells' shares and all that is known of their errors. Only `shares` are clipped."""

    shares: np.ndarray  # (cells, classes). `smoothed`, benchmarked to the total.
    smoothed: np.ndarray  # The best guess, in which all groups borrow.
    values: np.ndarray  # The intervals' centres, in which a group with labels enough does not.
    errors: list[Errors]
    sampling: np.ndarray
    counted: np.ndarray  # The part of each cell's weight that is labelled as each class,
    unchecked: np.ndarray  # and the part that has no label.
    drifts: bool  # Whether the labels show that the scorer errs otherwise in some periods.


def _shrunk(cell: np.ndarray, weights: np.ndarray, n: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the matrix that averages each cell's labels, and one over what they are worth.

    Weights that would leave a cell to a few of its labels are shrunk towards equal ones.
    """
    weighted, equal = averaging(cell, weights, n), averaging(cell, 1.0 * (weights > 0), n)
    least = equal.power(2).sum(axis=1)
    cost = weighted.power(2).sum(axis=1) - least
    kept = 1 / (1 + _NOISE_OVER_BIAS * cost)
    return equal + sparse.diags_array(kept) @ (weighted - equal), least + kept * cost


def _direct(
    whole: Total, layout: Layout, parts: sparse.csr_array, unchecked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's prediction-powered share from its own labels, and its variance.

    `parts` has each checked document's part in its cell's weight.
    """
    assert whole.checked is not None
    cell, rows, f, n = layout.cell, whole.checked.rows, whole.probabilities, len(unchecked)
    over_all = averaging(cell, whole.cell_counts)
    # A label stands for others besides itself, and one that was sure to be drawn for hardly any.
    chances = whole.checked.chances * np.sum(1 / whole.checked.chances) / len(f)
    for_others = whole.label_weights * (1 - chances).clip(_LEAST_OTHERS)
    over_labels, one_over_labels = _shrunk(cell[rows], for_others, n)
    # Checked documents count as themselves, and their mean residual stands for the others'.
    known = parts @ whole.residuals
    share = whole.slope * (over_all @ f) + known
    share += unchecked[:, None] * (over_labels @ whole.residuals)

    # A label's variance is the overall one, scaled by the doubt in its cell,
    total = whole.interval[0].clip(2 / (len(rows) + 4), 1 - 2 / (len(rows) + 4))
    doubt = over_all @ (f * (1 - f)) + _LEAST_DOUBT
    unweighted_size = rectify(f[rows], whole.checked.y, f, None, whole.counts)[1]
    usual = total * (1 - total) * len(rows) / unweighted_size
    usual = usual * doubt / np.average(doubt, 0, layout.weights)
    # or more, where its group's labels show more.
    group = layout.group
    over_group = _shrunk(group[cell[rows]], for_others, group.max() + 1)[0]
    shown = over_group @ (whole.residuals - whole.residuals.mean(axis=0)) ** 2
    borrowed = _BORROWED_LABELS * over_group.power(2).sum(axis=1)[group, None]
    of_label = np.maximum(usual, (shown[group] + borrowed * usual) / (1 + borrowed))

    others = whole.weights.copy()
    others[rows] = 0
    one_over_others = averaging(cell, others).power(2).sum(axis=1)
    variance = of_label * (unchecked**2 * (one_over_labels + one_over_others))[:, None]
    return share, np.where(one_over_labels[:, None] > 0, variance, np.inf)


def _pooled(
    codes: np.ndarray, surprises: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each code's surprise lies from the mean of all, and its precision."""
    centred = surprises - np.average(surprises, weights=precision)
    return averaging(codes, precision) @ centred, np.bincount(codes, precision)


def _shown_variance(codes: np.ndarray, surprises: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Return the variance that the labels ask for in the effect of each cell's group.

    It is that between all groups, by DerSimonian and Laird's moments, or the group's own excess.
    """
    away, weight = _pooled(codes, surprises, precision)
    excess = weight @ away**2 - (np.count_nonzero(weight) - 1)
    between = excess / max(weight.sum() - weight @ weight / weight.sum(), 1)
    return np.maximum(between, away**2 - 1 / weight.clip(1e-9))[codes]


def _drift(period: np.ndarray, surprises: np.ndarray, precision: np.ndarray, tests: int) -> bool:
    """Say whether the surprises have a trend, or differ between periods, beyond chance."""
    away, weight = _pooled(period, surprises, precision)
    if (freedom := np.count_nonzero(weight) - 1) < 1:
        return False
    time = np.arange(len(weight)) - np.average(np.arange(len(weight)), weights=weight)
    trend = (weight @ (time * away)) ** 2 / (weight @ time**2)
    chance = min(chi2.sf(trend, 1) / _FALSE_TREND, chi2.sf(weight @ away**2, freedom) / _FALSE_JUMP)
    return bool(chance * tests < 1)


def _sampling(shares: np.ndarray, whole: Total, layout: Layout) -> np.ndarray:
    """Return each cell's variance as a sample of all that might have been written."""
    one_over_n = layout.one_over_n[:, None]
    # Where a few heavy documents make a cell look pure, its variance is not near 0.
    borrowed = _DOCUMENTS_OF_TOTAL * one_over_n
    shares = (shares.clip(0, 1) + borrowed * whole.interval[0]) / (1 + borrowed)
    return shares * (1 - shares) * one_over_n


def fit_cells(whole: Total, layout: Layout) -> Fit:
    """Estimate all cells together."""
    prior = from_scores(whole, layout)
    if whole.checked is None:
        known = 0 * prior.values, np.ones(len(prior.values))
        errors = [
            prior.errors(k, layout, [of_group] * len(layout.groupings), prior.period_variance[:, k])
            for k, of_group in enumerate(prior.group_variance.T)
        ]
        shares = _benchmarked(prior.values, *known, whole, layout)
        sampling = _sampling(prior.values, whole, layout)
        return Fit(shares, prior.values, prior.values, errors, sampling, *known, False)
    cell, rows = layout.cell, whole.checked.rows
    parts = averaging(cell, whole.weights)[:, rows]
    counted = parts @ whole.checked.answers(prior.values.shape[1])
    unchecked = (1 - parts.sum(axis=1)).round(12)
    direct, variances = _direct(whole, layout, parts, unchecked)
    labels = layout.labels
    enough = [(np.bincount(codes, labels) >= ENOUGH_LABELS)[codes] for codes in layout.groupings]
    smoothed = prior.values.copy()
    values = prior.values.copy()
    errors, drifts = [], []
    for k, (surprises, variance) in enumerate(zip((direct - values).T, variances.T, strict=True)):
        precision = 1 / (prior.noise[:, k] + variance + 1e-9)
        shown = [_shown_variance(codes, surprises, precision) for codes in layout.groupings]
        of_groups = [np.maximum(prior.group_variance[:, k], own) for own in shown]
        period = layout.period
        drifts.append(period is not None and _drift(period, surprises, precision, whole.questions))
        of_period = prior.period_variance[:, k] + _FREE * drifts[k]
        borrowing = prior.errors(k, layout, of_groups, of_period)
        smoothed[:, k] += borrowing.given(surprises, variance)[0]
        freed = [own + _FREE * alone for own, alone in zip(of_groups, enough, strict=True)]
        correction, left = prior.errors(k, layout, freed, of_period).given(surprises, variance)
        values[:, k] += correction
        errors.append(left)
    shares = _benchmarked(smoothed, counted, unchecked, whole, layout)
    sampling = _sampling(shares, whole, layout)
    return Fit(shares, smoothed, values, errors, sampling, counted, unchecked, any(drifts))


def _moved(
    values: np.ndarray, weights: np.ndarray, codes: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Move each code's values together, within 0 and 1, until they have its mean."""
    over = averaging(codes, weights)
    low, high = np.full_like(means, -1e3), np.full_like(means, 1e3)
    for _ in range(_HALVINGS):
        step = (low + high) / 2
        moved = (values + step[codes]).clip(0, 1)
        short = over @ moved < means
        low, high = np.where(short, step, low), np.where(short, high, step)
    return moved


def _benchmarked(
    values: np.ndarray, counted: np.ndarray, unchecked: np.ndarray, whole: Total, layout: Layout
) -> np.ndarray:
    """Return the cells' shares. Checked documents are `counted`, and only the rest can move.

    The groups are fitted to the total, and then their cells to them, since those share a bias.
    """
    free = unchecked.clip(1e-12)
    weights = layout.weights * free
    rest = ((values - counted) / free[:, None]).clip(-100, 100)
    total = (layout.weights @ (whole.interval[0] - counted) / weights.sum()).clip(0, 1)
    sizes = np.bincount(layout.group, weights)
    everything = np.zeros(len(sizes), int)
    groups = _moved(averaging(layout.group, weights) @ rest, sizes, everything, total[None])
    rest = _moved(rest, weights, layout.group, groups) + 1e-10
    # This is the one step at which the cells of classes that exclude each other meet: raking.
    for _ in range(_ROUNDS if whole.exclusive else 0):
        rest /= rest.sum(axis=1, keepdims=True)
        factors = (total + 1e-10) / np.average(rest, 0, weights)
        if np.abs((factors - 1) * total).max() < 1e-8:
            break
        rest *= factors
    rest /= rest.sum(axis=1, keepdims=True) if whole.exclusive else 1
    return (counted + unchecked[:, None] * rest).round(9).clip(0, 1)


def matched(whole: Total, cell: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the probabilities with each cell's odds changed so that their mean is its share."""
    over = averaging(cell, whole.cell_counts + 1e-12)
    p = whole.probabilities.clip(1e-9, 1 - 1e-9)
    for _ in range(_ROUNDS):
        if np.abs(miss := shares - over @ p).max() < 1e-5:
            break
        tilted = p * np.exp((miss / (2 * over @ (p * (1 - p)) + 1e-12)).clip(-1, 1))[cell]
        p = tilted / (tilted.sum(axis=1, keepdims=True) if whole.exclusive else tilted + 1 - p)
    return p
