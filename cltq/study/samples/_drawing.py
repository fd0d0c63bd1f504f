"""Which rows a sample needs, besides those that it has already.

This is priority sampling. A document's priority is its number divided by its size, and it is drawn
if that is below its group's threshold. Its rate is thus the threshold times its size.
"""

import numpy as np

from cltq.inference import allocate
from cltq.study.samples._design import Design, lowest_by_group, sizes_of
from cltq.study.samples._files import Draw
from cltq.study.samples._matching import Matched


def draw(sheet: Matched, old: Design, n: int | None, groups: np.ndarray) -> dict[int, Draw]:
    """Return how each row of the new sample was drawn, in order of depth.

    It has every row of the `old` one, and at least `n` rows, with an equal part in each group.
    """
    sizes = sizes_of(sheet.documents.weights, len(groups))
    numbers = old.numbers.copy()
    with np.errstate(divide="ignore"):
        priorities = numbers / sizes

    # A group's threshold is the lowest that its rows show. A new group gets the usual one.
    rows = np.flatnonzero((old.rates > 0) & (old.rates < 1) & (sizes > 0))
    thresholds = lowest_by_group(old.rates[rows] / sizes[rows], rows, groups)
    thresholds = np.nan_to_num(thresholds, nan=np.nanmedian(thresholds) if len(rows) else 0)
    if n and n > np.count_nonzero(old.rates):
        thresholds = np.maximum(thresholds, allocate(n, groups, priorities)[1])
    # A group that is taken whole has an infinite threshold, which a size of 0 would make NaN.
    rates = np.maximum(thresholds[groups].clip(max=1e12) * sizes, old.rates).clip(max=1)

    # The rows go by number over rate, so that the first of them are a sample too.
    rows = np.flatnonzero((priorities < thresholds[groups]) | (old.rates > 0))
    depths = (numbers[rows] / rates[rows]).clip(max=1)
    rows = rows[np.argsort(depths)]
    if not old.rates.any() and (rates[rows] < 1).all():
        # The groups take turns, so that a larger sample begins with the same rows.
        rows, _ = allocate(len(rows), groups, priorities)
    numbers[rows] = np.sort(depths) * rates[rows]
    return {
        row: Draw(old.seed, rates[row], numbers[row], int(sheet.prints[row]), sheet.columns)
        for row in rows.tolist()
    }
