"""The cells' final shares: small-area estimation from checked labels, and benchmarking.

`fit_cells` starts from the synthetic shares that the scores give. Each cell's own labels give a
`_direct` estimate, which is noisy but does not trust the scorer. `fay_herriot` weighs the two, and
`_benchmarked` makes the cells add up to the total. book/reference/inference.md has the equations,
under "Cells".
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.stats import chi2

from cltq.inference._checked import rectify
from cltq.inference._layout import Layout, averaging, inverse_size, summing
from cltq.inference._prior import Errors, from_scores
from cltq.inference._total import Correction, Total

ENOUGH_LABELS = 20  # The interval of a group with so many rests on them alone.
_FREE = 0.5**2  # The variance of an effect that is left to the labels.
_BORROWED_LABELS = 5  # A group's variance of a label leans on the usual one, as on so many more.
_LEAST_UNCERTAINTY = 0.02  # Added to f(1 − f), since a scorer that is sure may still be wrong.
_LEAST_OTHERS = 0.01  # Keeps a mean residual in a cell whose labels were all sure to be drawn.
_NOISE_OVER_BIAS = 10  # A label's variance, over that of the bias from leaving out its weight.
# How often chance alone may pass for drift.
_FALSE_TREND = 0.04
_FALSE_JUMP = 0.01
_HALVINGS = 60
_MOST_ROUNDS = 200


class Fit(NamedTuple):
    """The cells' shares and all that is known of their errors. Arrays are (cells, classes)."""

    shares: np.ndarray  # `smoothed`, benchmarked to the total. Only these lie between 0 and 1.
    smoothed: np.ndarray  # The best guess, in which all groups borrow.
    centres: np.ndarray  # The intervals' centres, in which a group with labels enough does not.
    errors: list[Errors]  # Those of the centres, for each class.
    counted: np.ndarray  # The part of each cell's weight that is labelled as each class,
    unchecked: np.ndarray  # and, as one column, the part that has no label.
    drifts: bool  # Whether the labels show that the scorer errs otherwise in some periods.


def fit_cells(total: Total, layout: Layout) -> Fit:
    """Estimate all cells together, one class at a time."""
    prior = from_scores(total, layout)
    smoothed = prior.synthetic.copy()
    centres = prior.synthetic.copy()
    counted = np.zeros_like(smoothed)
    unchecked = np.ones_like(layout.one_over_n)
    if correction := total.correction:
        over_checked = averaging(layout.cell, total.weights)[:, correction.checked.rows]
        counted = over_checked @ correction.checked.answers(len(total.share))
        unchecked = (1 - over_checked.sum(axis=1)[:, None]).round(12)
        direct, variances = _direct(total, correction, layout, over_checked, unchecked)
    errors = []
    drifts = False
    for k, synthetic in enumerate(prior.synthetic.T):
        # The variances of a group's and a period's bias are first those that the scorer expects.
        of_groupings = [prior.group_variance[:, k] for _ in layout.groupings]
        of_period = prior.period_variance[:, k]
        if not correction:
            errors.append(prior.errors(k, layout, of_groupings, of_period))
            continue

        # The labels may show that they are larger.
        gap = direct[:, k] - synthetic
        variance = variances[:, k]
        precision = 1 / (prior.noise[:, k] + variance + 1e-9)
        for i, codes in enumerate(layout.groupings):
            of_groupings[i] = np.maximum(of_groupings[i], _shown_variance(codes, gap, precision))
        if _drifts(layout.period, gap, precision, total.questions):
            drifts = True
            of_period = of_period + _FREE

        # For the shares, every group borrows from the others.
        shift, _ = fay_herriot(prior.errors(k, layout, of_groupings, of_period), gap, variance)
        smoothed[:, k] += shift

        # For the intervals, the bias of a group with labels enough is left to those labels.
        for i, codes in enumerate(layout.groupings):
            has_enough = np.bincount(codes, layout.labels) >= ENOUGH_LABELS
            of_groupings[i][has_enough[codes]] += _FREE
        shift, left = fay_herriot(prior.errors(k, layout, of_groupings, of_period), gap, variance)
        centres[:, k] += shift
        errors.append(left)
    shares = _benchmarked(smoothed, counted, unchecked, total, layout)
    return Fit(shares, smoothed, centres, errors, counted, unchecked, drifts)


def _direct(
    total: Total,
    correction: Correction,
    layout: Layout,
    over_checked: sparse.csr_array,
    unchecked: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's prediction-powered share from its own labels, and its variance: d and v.

    `over_checked` has each checked document's part in its cell's weight. Like the other matrices
    named ``over_``, it has a row for each cell. A cell without labels gets an infinite variance.
    """
    checked = correction.checked
    residuals = correction.residuals
    f = total.probabilities
    label_cell = layout.cell[checked.rows]
    # A label stands for others besides itself, and one that was sure to be drawn for hardly any.
    chances = checked.chances * np.sum(1 / checked.chances) / len(f)
    for_others = correction.weights * (1 - chances).clip(_LEAST_OTHERS)
    over_sample, one_over_labels = _shrunk(label_cell, for_others, len(unchecked))
    over_all = averaging(layout.cell, total.cell_counts)

    # An answer is the slope times a probability, plus a residual. The checked documents have
    # their own residuals, and the unchecked ones are given the mean of the cell's sample.
    predicted = correction.slope * (over_all @ f)
    direct = predicted + over_checked @ residuals + unchecked * (over_sample @ residuals)

    # A residual's variance is the overall one, unweighted, scaled by the uncertainty in its cell,
    n = len(label_cell)
    rarest = 2 / (n + 4)  # No share counts as rarer than if four more labels were half of each.
    share = total.share.clip(rarest, 1 - rarest)
    _, size, _ = rectify(f[checked.rows], checked.y, f, None, total.counts)
    overall = share * (1 - share) * n / size
    uncertainty = over_all @ (f * (1 - f)) + _LEAST_UNCERTAINTY
    usual = overall * uncertainty / np.average(uncertainty, 0, layout.weights)
    # or more, where its group's labels show more.
    group_means, _ = _shrunk(layout.group[label_cell], for_others, layout.group.max() + 1)
    shown = (group_means @ (residuals - residuals.mean(axis=0)) ** 2)[layout.group]
    borrowed = _BORROWED_LABELS * inverse_size(group_means)[layout.group]
    residual_variance = np.maximum(usual, (shown + borrowed * usual) / (1 + borrowed))

    # The error is the difference of two mean residuals: the sample's and the unchecked documents'.
    unchecked_weights = total.weights.copy()
    unchecked_weights[checked.rows] = 0
    one_over_unchecked = inverse_size(averaging(layout.cell, unchecked_weights))
    variance = unchecked**2 * residual_variance * (one_over_labels + one_over_unchecked)
    return direct, np.where(one_over_labels > 0, variance, np.inf)


def _shrunk(codes: np.ndarray, weights: np.ndarray, n: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the matrix that averages each code's labels, and one over what they are worth.

    Weights that would leave a cell to a few of its labels are shrunk towards equal ones. The worth
    allows for the bias that this may bring.
    """
    weighted = averaging(codes, weights, n)
    equal = averaging(codes, np.sign(weights), n)
    excess = inverse_size(weighted) - inverse_size(equal)  # e: what the weights add to a variance.
    kept = 1 / (1 + _NOISE_OVER_BIAS * excess)  # γ
    means = equal + sparse.diags_array(kept.ravel()) @ (weighted - equal)
    return means, inverse_size(equal) + kept * excess


def fay_herriot(prior: Errors, gap: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, Errors]:
    """Condition the cells' errors on their direct estimates, as Fay and Herriot (1979) do.

    `gap` is each cell's direct less its synthetic share, which measures the synthetic share's error
    with the sampling `variance`. With the gain K = Σ (Σ + diag(variance))⁻¹, this returns the shift
    K gap to add to the synthetic shares, and the errors Σ − K Σ that are left. It never forms Σ,
    but solves for one kind of cause at a time.
    """
    # A gap shows the wider causes through two noises: the cell's own error, and its sample's.
    precision = 1 / (prior.own + variance)

    # First each group's cause, by itself: its prior precision of 1, plus what its cells add.
    over_group = summing(prior.group, precision * prior.of_group)
    group_precision = (1 + over_group @ prior.of_group)[prior.group]
    group_gain = prior.of_group / group_precision
    by_group = group_gain * (over_group @ gap)[prior.group]

    # Then the shared causes, from the part of their effects that no group's cause can mimic. This
    # is a ridge regression of the gaps on those parts, and `root` factors its posterior precision.
    distinct = prior.shared - group_gain[:, None] * (over_group @ prior.shared)[prior.group]
    weighted = distinct.T * precision
    root = cholesky(np.eye(len(weighted)) + weighted @ prior.shared, lower=True)
    shared = solve_triangular(root, distinct.T, lower=True).T
    by_shared = shared @ solve_triangular(root, weighted @ gap, lower=True)

    # Last each cell's own error, which takes its part of the gap that those causes leave.
    own_gain = prior.own * precision
    kept = 1 - own_gain
    shift = own_gain * gap + kept * (by_group + by_shared)
    of_group = kept * prior.of_group / np.sqrt(group_precision)
    return shift, Errors(
        kept[:, None] * shared, prior.group, of_group, kept * prior.own, kept[:, None] * prior.slope
    )


def _pooled(
    codes: np.ndarray, gap: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far each code's mean gap lies from the mean of all, and its precision."""
    centred = gap - np.average(gap, weights=precision)
    return averaging(codes, precision) @ centred, np.bincount(codes, precision)


def _shown_variance(codes: np.ndarray, gap: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Return the variance that the labels ask for in the bias of each cell's group.

    It is that between all groups, by DerSimonian and Laird's moments, or the group's own excess.
    """
    bias, weight = _pooled(codes, gap, precision)
    cochran_q = weight @ bias**2
    freedom = np.count_nonzero(weight) - 1
    between = (cochran_q - freedom) / max(weight.sum() - weight @ weight / weight.sum(), 1)
    own_excess = bias**2 - 1 / weight.clip(1e-9)
    return np.maximum(between, own_excess)[codes]


def _drifts(period: np.ndarray, gap: np.ndarray, precision: np.ndarray, n_tests: int) -> bool:
    """Say whether the gaps have a trend, or differ between periods, beyond chance."""
    bias, weight = _pooled(period, gap, precision)
    freedom = np.count_nonzero(weight) - 1
    if freedom < 1:
        return False
    time = np.arange(len(weight))
    time = time - np.average(time, weights=weight)
    p_trend = chi2.sf((weight @ (time * bias)) ** 2 / (weight @ time**2), 1)
    p_jump = chi2.sf(weight @ bias**2, freedom)
    return n_tests * p_trend < _FALSE_TREND or n_tests * p_jump < _FALSE_JUMP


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
