"""Each cell's shares and their joint error, from the scores alone.

In small-area estimation these shares are called synthetic. book/reference/inference.md has the
equations, under "Cells". Time and memory are linear in the cells.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cltq.inference._adjustment import distance
from cltq.inference._intervals import deviations
from cltq.inference._layout import Layout, averaging, inverse_size, summing
from cltq.inference._total import SHARED_BY_LANGUAGES, Total

_BORROWED_DOCUMENTS = 20  # A cell's variance leans on its language's, as on so many more documents.
_LEAST_NOISE = 0.1  # The part of that variance which is taken to be the scorer's, at least.
_MOST_LEVELS = 200  # With more, a column's effects count as its crossed groups' or its cells' own.


class Errors(NamedTuple):
    """One class's errors, as the effects on each cell of independent standard normal causes.

    So an error that two cells share cancels in their difference, and stays in their mean. This is
    the covariance matrix Σ of the cells, in factors, since the matrix itself would be too large.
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


class Prior(NamedTuple):
    """What the scores say of each cell. Arrays begin with the axes (cells, classes)."""

    synthetic: np.ndarray  # The shares, not yet cut to lie between 0 and 1.
    noise: np.ndarray  # The variance that noisy scores give.
    level: np.ndarray  # The effects of causes that a language's cells all share.
    slope: np.ndarray  # The effects of misjudged slopes.
    subjects: list[tuple[np.ndarray, Any]]  # A language's sketches, and their deviations.
    group_variance: np.ndarray  # How far the scorer expects to err in any group,
    period_variance: np.ndarray  # and in any period.

    def errors(
        self, k: int, layout: Layout, of_groupings: list[np.ndarray], of_period: np.ndarray
    ) -> Errors:
        """Return class k's errors, given the variance of each grouping's and a period's effect."""
        shared = [self.level[:, k]]
        shared += [sketches * deviation[k] for sketches, deviation in self.subjects]
        of_group = np.zeros_like(of_period)
        own = self.noise[:, k] + 1e-9
        for codes, variance in zip(layout.groupings, of_groupings, strict=True):
            is_crossed = codes is layout.groupings[-1]
            if is_crossed or codes.max() >= _MOST_LEVELS:
                of_group += variance
            else:
                shared.append(_effects(codes, variance))
        if layout.dated and of_period.any():
            if layout.period.max() >= _MOST_LEVELS:
                own += of_period
            else:
                shared.append(_effects(layout.period, of_period))
            if layout.by:  # Each group may also move through the periods in its own way.
                own += self.period_variance[:, k]
        return Errors(
            np.column_stack(shared), layout.group, np.sqrt(of_group), own, self.slope[:, k]
        )


def _effects(codes: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return the effects of one cause for each code, which reaches that code's cells alone."""
    return summing(codes, np.sqrt(variance)).toarray().T


def _subjects(
    sketches: np.ndarray, chance: np.ndarray, sizes: np.ndarray, layout: Layout
) -> np.ndarray:
    """Return each cell's mean sketch, without the part that is chance.

    A small cell's own says little, so it takes that of its language, its groups and its period,
    and then of itself, each as far as it differs beyond chance from what came before.
    """
    divisions = [np.zeros_like(layout.group), *layout.groupings]
    if layout.dated:
        divisions += [layout.period, np.arange(len(sizes))]
    found = np.zeros_like(sketches)
    for codes in divisions:
        means = averaging(codes, sizes)
        offset = means @ sketches
        real_part = distance(offset, means.power(2) @ chance) / (distance(offset, 0) + 1e-12)
        found += (offset * real_part[:, None])[codes]
        sketches = sketches - offset[codes]
    return found


def from_scores(total: Total, layout: Layout) -> Prior:
    """Average each cell's documents, language by language."""
    cell = layout.cell
    counts = total.cell_counts
    n_cells = len(layout.weights)
    n_classes = len(total.share)
    sizes = [np.bincount(cell[mix.rows], counts[mix.rows], n_cells) for mix in total.mixes]
    read = np.sum(sizes, axis=0)
    # A wrong slope stretches a class's own distance from the pivot. With more than two classes
    # that exclude each other, half as much may leak in from each of the others.
    leak = 0.5 if total.exclusive and n_classes > 2 else 0
    stretching = np.where(np.eye(n_classes), 1, leak)

    synthetic, variance, common, group_variance, period_variance = np.zeros((5, n_cells, n_classes))
    levels, slopes, subjects = [], [], []
    for mix, size in zip(total.mixes, sizes, strict=True):
        part = (size / read.clip(1e-300))[:, None]  # The language's part in each cell.
        means = averaging(cell[mix.rows], counts[mix.rows], n_cells)
        mean = means @ mix.values
        one_over_n = inverse_size(means)
        borrowed = _BORROWED_DOCUMENTS * one_over_n
        squares = means @ mix.values**2 - mean**2 + borrowed * mix.values.var(axis=0)
        synthetic += part * mean
        variance += part**2 * one_over_n * squares / (1 - one_over_n + borrowed)
        level = part * mix.level_deviation
        common += level * np.sqrt(SHARED_BY_LANGUAGES)
        levels.append(level * np.sqrt(1 - SHARED_BY_LANGUAGES))
        slope = part * (mean - mix.pivot) * mix.slope_deviation
        slopes.append(slope[:, None] * stretching)
        if mix.topics:
            sketches = _subjects(mix.topics(means), one_over_n.ravel(), size, layout)
            subjects.append((part * sketches, mix.topic_deviation))
        group_variance += (part * mix.group_deviation) ** 2
        period_variance += (part * mix.period_deviation) ** 2
    # A cell with nothing to read gets the total's shares, and below a variance of 1.
    synthetic[read == 0], _, _ = total.unchecked
    share = synthetic.clip(0, 1)

    # The interval is to reach the case that the unreadable documents are all of one class.
    unreadable = 1 - read / np.bincount(cell, counts).clip(1e-300)
    worst_case = unreadable[:, None] * np.maximum(share, 1 - share)
    levels += [common, worst_case / deviations(total.confidence)]
    if total.checked:  # Then the overall level is left to the labels.
        levels.append(np.ones_like(share))
    # Scores vary with the class and with the scorer's noise. Only the second is an error here.
    of_classes = share * (1 - share) * layout.one_over_n
    noise = np.maximum(variance - of_classes, _LEAST_NOISE * variance)
    noise[read == 0] += 1
    return Prior(
        synthetic,
        noise,
        np.dstack(levels),
        np.dstack(slopes),
        subjects,
        group_variance,
        period_variance,
    )
