"""Each cell's shares and their joint error, from the scores alone.

In small-area estimation these shares are called synthetic. book/reference/inference.md has the
equations, under "Without labels". Time and memory are linear in the cells.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cltq.inference._adjustment import distance
from cltq.inference._intervals import averaging, deviations, inverse_size, summing
from cltq.inference._layout import Layout
from cltq.inference._total import Total

_BORROWED_DOCUMENTS = 20  # A cell's variance leans on its language's, as on so many more documents.
_LEAST_NOISE = 0.1  # The part of that variance which is taken to be the scorer's, at least.


class Errors(NamedTuple):
    """One class's errors, as the effects on each cell of independent standard normal causes.

    So an error that two cells share cancels in their difference, and stays in their mean. This is
    the covariance matrix Σ of the cells, in factors, since the matrix itself would be too large.
    """

    shared: np.ndarray  # (cells, causes): those of a language, or of a subject.
    of_groups: sparse.csr_array  # (cells, causes): one for each group, in that group's cells.
    own: np.ndarray  # The variance that each cell has to itself.
    slope: np.ndarray  # (cells, causes): those that stretch a difference, but cannot make one.

    def variance(self, mixtures: sparse.csr_array) -> np.ndarray:
        """Return the variance of each row's weighted sum of the cells, the slope's aside."""
        shared = ((mixtures @ self.shared) ** 2).sum(axis=1)
        of_groups = (mixtures @ self.of_groups).power(2).sum(axis=1)
        return shared + of_groups + mixtures.power(2) @ self.own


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


def from_scores(total: Total, layout: Layout) -> tuple[np.ndarray, list[Errors]]:
    """Average each cell's documents, language by language. Also returns each class's errors.

    The shares are (cells, classes), and not yet cut to lie between 0 and 1.
    """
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

    synthetic, variance, common, group_variance = np.zeros((4, n_cells, n_classes))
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
        common += level * np.sqrt(total.adjustment.shared_by_languages)
        levels.append(level * np.sqrt(1 - total.adjustment.shared_by_languages))
        slope = part * (mean - mix.pivot) * mix.slope_deviation
        slopes.append(slope[:, None] * stretching)
        if mix.topics:
            sketches = _subjects(mix.topics(means), one_over_n.ravel(), size, layout)
            subjects.append((part * sketches, mix.topic_deviation))
        group_variance += (part * mix.group_deviation) ** 2
    # A cell with nothing to read gets the total's shares, and below a variance of 1.
    synthetic[read == 0], _, _ = total.unchecked
    share = synthetic.clip(0, 1)

    # The interval is to reach the case that the unreadable documents are all of one class.
    unreadable = 1 - read / np.bincount(cell, counts).clip(1e-300)
    worst_case = unreadable[:, None] * np.maximum(share, 1 - share)
    levels += [common, worst_case / deviations(total.confidence)]
    # Scores vary with the class and with the scorer's noise. Only the second is an error here.
    of_classes = share * (1 - share) * layout.one_over_n
    noise = np.maximum(variance - of_classes, _LEAST_NOISE * variance)
    noise[read == 0] += 1
    errors = _errors(np.dstack(levels), np.dstack(slopes), subjects, group_variance, noise, layout)
    return synthetic, list(errors)


def _errors(
    levels: np.ndarray,
    slopes: np.ndarray,
    subjects: list[tuple[np.ndarray, Any]],
    group_variance: np.ndarray,
    noise: np.ndarray,
    layout: Layout,
) -> Iterator[Errors]:
    """Yield each class's errors, from arrays that begin with the axes (cells, classes)."""
    for k, variance in enumerate(group_variance.T):
        of_subjects = [sketches * deviation[k] for sketches, deviation in subjects]
        shared = np.column_stack([levels[:, k], *of_subjects])
        effects = [summing(codes, np.sqrt(variance)) for codes in layout.groupings]
        of_groups = sparse.vstack([sparse.csr_array((1, len(noise))), *effects]).T
        yield Errors(shared, of_groups, noise[:, k] + 1e-9, slopes[:, k])
