"""Each cell's shares and their joint error, from the scores alone.

book/reference/inference.md has the equations. Time and memory are linear in the cells.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular

from cltq.inference._adjustment import distance
from cltq.inference._intervals import deviations
from cltq.inference._total import SHARED_BY_LANGUAGES, Total

_BORROWED_DOCUMENTS = 20  # A cell's variance leans on its language's, as on so many more documents.
_LEAST_NOISE = 0.1  # The part of that variance which is taken to be the scorer's, at least.
_MOST_LEVELS = 200  # With more, a column's effects count as its crossed groups' or its cells' own.


def summing(codes: np.ndarray, weights: np.ndarray, n: int = 0) -> sparse.csr_array:
    """Return the matrix that takes a weighted sum over each code."""
    shape = max(n, codes.max(initial=0) + 1), len(codes)
    return sparse.csr_array((weights, (codes, np.arange(len(codes)))), shape)


def averaging(codes: np.ndarray, weights: np.ndarray, n: int = 0) -> sparse.csr_array:
    """Return the matrix that takes a weighted mean over each code. An empty one gets zeros."""
    return summing(codes, weights / np.bincount(codes, weights).clip(1e-300)[codes], n)


@dataclass(frozen=True)
class Errors:
    """One class's errors, as the effects on each cell of independent standard normal causes.

    So an error that two cells share cancels in their difference, and stays in their mean.
    """

    shared: np.ndarray  # (cells, causes): those that reach across groups.
    group: np.ndarray  # Each cell's group, which has one cause to itself,
    of_group: np.ndarray  # and the effect of that cause.
    own: np.ndarray  # The variance that each cell has to itself.
    slope: np.ndarray  # (cells, causes): those that stretch a difference, but cannot make one.

    def variance(self, mixtures: sparse.csr_array) -> np.ndarray:
        """Return the variance of each row's weighted sum of the cells, the slope's aside."""
        shared = ((mixtures @ self.shared) ** 2).sum(axis=1)
        of_groups = (mixtures @ summing(self.group, self.of_group).T).power(2).sum(axis=1)
        return shared + of_groups + mixtures.power(2) @ self.own

    def given(self, surprises: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, Self]:
        """Condition on noisy measurements of the cells' errors, as in Fay and Herriot's model.

        A cell without labels has an infinite variance. Returns every cell's correction, and the
        errors that are left.
        """
        precision = 1 / (self.own + variances)
        # The groups' causes are solved for first, each by itself.
        to_groups = summing(self.group, precision * self.of_group)
        group_precision = (1 + to_groups @ self.of_group)[self.group]
        reach = self.of_group / group_precision
        by_groups = reach * (to_groups @ surprises)[self.group]
        beyond = self.shared - reach[:, None] * (to_groups @ self.shared)[self.group]
        # Then the shared ones, from what the groups' leave unexplained.
        weighted = precision[:, None] * beyond
        root = cholesky(np.eye(beyond.shape[1]) + weighted.T @ self.shared, lower=True)
        shared = solve_triangular(root, beyond.T, lower=True).T
        fitted = by_groups + shared @ solve_triangular(root, weighted.T @ surprises, lower=True)
        kept = 1 - self.own * precision
        left = type(self)(
            shared=kept[:, None] * shared,
            group=self.group,
            of_group=kept * self.of_group / np.sqrt(group_precision),
            own=kept * self.own,
            slope=kept[:, None] * self.slope,
        )
        return kept * fitted + (1 - kept) * surprises, left


class Layout(NamedTuple):
    """How documents fall into cells, and cells into groups and periods."""

    cell: np.ndarray  # Each document's.
    groupings: list[np.ndarray]  # Each cell's value in each column, and last its crossed group.
    group: np.ndarray  # Each cell's crossed group, which is 0 for all if there is no column.
    period: np.ndarray | None
    weights: np.ndarray  # Each cell's total weight,
    one_over_n: np.ndarray  # one over its effective number of documents,
    labels: np.ndarray  # and its number of checked labels.


@dataclass
class Prior:
    """What the scores say of each cell. Arrays begin with the axes (cells, classes)."""

    values: np.ndarray  # The shares, not yet cut to lie between 0 and 1.
    noise: np.ndarray  # The variance that noisy scores give.
    level: np.ndarray  # The effects of causes that a language's cells all share.
    slope: np.ndarray
    subjects: list[tuple[np.ndarray, Any]]  # A language's sketches, and their deviations.
    group_variance: np.ndarray
    period_variance: np.ndarray

    def errors(
        self, k: int, layout: Layout, of_groups: list[np.ndarray], of_period: np.ndarray
    ) -> Errors:
        """Return class k's errors, given the variance of each grouping's and a period's effect."""
        shared = [self.level[:, k], *(sketch * deviation[k] for sketch, deviation in self.subjects)]
        of_group = of_groups[-1] if of_groups else 0 * of_period
        own = self.noise[:, k] + 1e-9
        for codes, variance in zip(layout.groupings[:-1], of_groups, strict=False):
            if codes.max() < _MOST_LEVELS:
                shared.append(np.eye(codes.max() + 1)[codes] * np.sqrt(variance)[:, None])
            else:
                of_group = of_group + variance
        if (period := layout.period) is not None and of_period.any():
            if period.max() < _MOST_LEVELS:
                shared.append(np.eye(period.max() + 1)[period] * np.sqrt(of_period)[:, None])
            else:
                own = own + of_period
            own = own + self.period_variance[:, k] * bool(layout.groupings)
        return Errors(
            np.column_stack(shared), layout.group, np.sqrt(of_group), own, self.slope[:, k]
        )


def _subjects(
    sketches: np.ndarray, chance: np.ndarray, sizes: np.ndarray, layout: Layout
) -> np.ndarray:
    """Return each cell's mean sketch, without the part that is chance.

    A small cell's own says little, so it takes that of its language, its groups and its period,
    and then of itself, each as far as it differs beyond chance from what came before.
    """
    left = sketches.copy()
    found = np.zeros_like(left)
    in_time = [] if layout.period is None else [layout.period, np.arange(len(sizes))]
    for codes in [np.zeros(len(sizes), int), *layout.groupings, *in_time]:
        over = averaging(codes, sizes)
        offset = over @ left
        real = distance(offset, over.power(2) @ chance) / (distance(offset, 0) + 1e-12)
        found += (offset * real[:, None])[codes]
        left -= offset[codes]
    return found


def from_scores(whole: Total, layout: Layout) -> Prior:
    """Average each cell's documents, language by language."""
    cell, counts, n = layout.cell, whole.cell_counts, len(layout.weights)
    sizes = np.array([np.bincount(cell[mix.rows], counts[mix.rows], n) for mix in whole.mixes])
    read = sizes.sum(axis=0)
    values = np.outer(read == 0, whole.unchecked[0])
    spread, common, group_variance, period_variance = np.zeros((4, *values.shape))
    levels, slopes, subjects = [], [], []
    for mix, size in zip(whole.mixes, sizes, strict=True):
        part = (size / read.clip(1e-300))[:, None]
        means = averaging(cell[mix.rows], counts[mix.rows], n)
        mean, one_over_n = means @ mix.values, means.power(2).sum(axis=1)[:, None]
        borrowed = _BORROWED_DOCUMENTS * one_over_n
        squares = means @ mix.values**2 - mean**2 + borrowed * mix.values.var(axis=0)
        values += part * mean
        spread += part**2 * one_over_n * squares / (1 - one_over_n + borrowed)
        common += part * mix.level_deviation * np.sqrt(SHARED_BY_LANGUAGES)
        levels.append(part * mix.level_deviation * np.sqrt(1 - SHARED_BY_LANGUAGES))
        # A wrong slope stretches a class's own distance from the pivot. With more than two
        # classes that exclude each other, half as much may leak in from each of the others.
        leak = 0.5 * (whole.exclusive and values.shape[1] > 2)
        away = part * (mean - mix.pivot) * mix.slope_deviation
        slopes.append(away[:, None] * np.where(np.eye(values.shape[1]), 1, leak))
        if mix.topics is not None:
            sketches = _subjects(mix.topics(means), one_over_n[:, 0], size, layout)
            subjects.append((part * sketches, mix.topic_deviation))
        group_variance += (part * mix.group_deviation) ** 2
        period_variance += (part * mix.period_deviation) ** 2
    share = values.clip(0, 1)
    # The interval is to reach the case that the unreadable documents are all of one class.
    blank = 1 - read / np.bincount(cell, counts, n).clip(1e-300)
    levels += [common, blank[:, None] * np.maximum(share, 1 - share) / deviations(whole.confidence)]
    if whole.checked is not None:  # Then the overall level is left to the labels.
        levels.append(np.ones_like(share))
    one_over_n = layout.one_over_n[:, None]
    # Scores vary with the class and with the scorer's noise. Only the second is an error here.
    noise = np.maximum(spread - share * (1 - share) * one_over_n, _LEAST_NOISE * spread)
    noise[read == 0] += 1
    causes = np.dstack(levels), np.dstack(slopes), subjects
    return Prior(values, noise, *causes, group_variance, period_variance)
