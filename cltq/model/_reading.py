"""Early stopping: which documents a slow scorer reads, and when it has read enough.

book/reference/encoder.md states the rule.
"""

from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from cltq.inference import Scores, Total, deviations, ranks, worth
from cltq.model.scorer import Scorer
from cltq.support.checks import warn
from cltq.support.messages import printable
from cltq.support.spool import Spool

_CELL_DIVISOR = 10  # A cell gets up to a tenth of the limit,
_ALL_CELLS_FACTOR = 4  # within four times the limit for all cells,
_FEWEST_IN_CELL = 25  # but at least so many.
_FIRST_ROUND = 50
_ROUND = 100
_FEWEST = 500
_FOR_EACH_LABEL = 16
_VARIANCE_LEFT = 0.11  # The part of the total's variance that may be sampling error.
_WIDER = 1.08  # The intervals may stay so much wider than at the limit.


@dataclass(frozen=True)
class ReadingLimit:
    """How many documents to read for the total at most, and whether fewer may do."""

    documents: int
    early_stopping: bool
    seed: int | None


class Reader:
    """Scores a collection's documents on demand, each once, behind a progress bar."""

    def __init__(
        self,
        scorer: Scorer,
        texts: Spool,
        stated: dict[str, np.ndarray],
        n_jobs: int | None,
        progress: bool,
    ):
        self.scorer = scorer
        self.texts = texts
        self.stated = stated
        self.n_jobs = n_jobs
        self.progress = progress
        self.bar = tqdm(desc="Reading", unit="doc", disable=not progress, leave=False)
        self._batches: list[Scores] = []
        self._places = np.full(len(texts), -1)  # Each document's row among the batches' scores.

    @property
    def is_read(self) -> np.ndarray:
        """Whether each document has been scored."""
        return self._places >= 0

    def read(self, rows: np.ndarray) -> None:
        """Score those of these documents that have no score yet."""
        rows = rows[~self.is_read[rows]]
        step = 2 * _ROUND if self.n_jobs in (None, 1) else max(len(rows), 1)
        self.bar.total = self.bar.n + len(rows)
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            n_before = sum(map(len, self._batches))
            texts = [self.texts[row] for row in batch]
            self._batches.append(self.scorer.score(texts, n_jobs=self.n_jobs))
            self._places[batch] = n_before + np.arange(len(batch))
            self.bar.update(len(batch))

    def scores(self, rows: np.ndarray) -> Scores:
        """Return some documents' scores. One that was not read is marked as unreadable."""
        scores = Scores.joined(*self._batches).take(self._places[rows])
        scores = replace(scores, readable=scores.readable & self.is_read[rows])
        stated = {name: column[rows] for name, column in self.stated.items()}
        return scores.noting(key=self.texts.keys[rows], **stated)


def read_enough(
    reader: Reader,
    limit: ReadingLimit,
    weights: np.ndarray,
    cells: np.ndarray,
    dated: bool,
    checked_rows: np.ndarray,
) -> Scores:
    """Read in random order: first for the total, and then for the cells that need more.

    So the total never depends on the cells. The result has a row for every document. The checked
    ones are always read, but count only if they are drawn. Beside a progress bar, Ctrl-C ends it.
    """
    n = len(reader.texts)
    priorities = np.random.default_rng(limit.seed).random(n)
    order = np.argsort(priorities)[: limit.documents]
    rank_in_cell = ranks(cells, priorities)
    cell_sizes = np.bincount(cells)
    in_quota = rank_in_cell < _cell_quota(limit.documents, len(cell_sizes), dated)
    fewest = max(_FEWEST, _FOR_EACH_LABEL * len(checked_rows))
    n_for_total = 0
    with reader.bar:
        reader.read(checked_rows)
        try:
            for size in _rounds(len(order), limit.early_stopping, reader.progress):
                reader.read(order[:size])
                n_for_total = size
                # Stopping has to save half of the work.
                may_stop = limit.early_stopping and fewest <= size <= len(order) / 2
                if not (may_stop or reader.progress):
                    continue
                so_far = _running_total(reader, order[:size], weights)
                if may_stop and so_far and _is_enough(so_far, len(order)):
                    break
            reader.read(np.argsort(rank_in_cell, kind="stable")[: in_quota.sum()])
        except KeyboardInterrupt:
            if not (reader.progress and n_for_total):
                raise
            warn("Interrupted. The answer rests on the documents that were read so far.")
    for_total = np.isin(np.arange(n), order[:n_for_total])
    for_cell = for_total | (in_quota & reader.is_read)
    expansion_in_cell = cell_sizes / np.bincount(cells, for_cell).clip(1)
    return reader.scores(np.arange(n)).noting(
        stands_for=for_total * n / n_for_total,
        stands_in_cell=for_cell * expansion_in_cell[cells],
    )


def _cell_quota(limit: int, n_cells: int, dated: bool) -> int:
    """Return how many documents to read of each cell. Dated cells get an equal part at least."""
    if n_cells == 1:
        return 0
    quota = min(limit // _CELL_DIVISOR, _ALL_CELLS_FACTOR * limit // n_cells)
    equal_part = limit // n_cells if dated else 0
    return max(quota, equal_part, _FEWEST_IN_CELL)


def _rounds(most: int, early_stopping: bool, progress: bool) -> list[int]:
    """Return how many documents have been read at the end of each round."""
    last_pause = most - 1 if progress else most / 2 if early_stopping else 0
    sizes = []
    size = _FIRST_ROUND
    while size <= last_pause:
        sizes.append(size)
        size += _FIRST_ROUND if size < _ROUND else max(_ROUND, size // 10)
    return [*sizes, most]


def _running_total(reader: Reader, rows: np.ndarray, weights: np.ndarray) -> Total | None:
    """Estimate the total from the documents read so far, and show it beside the progress bar."""
    expansion = np.full(len(rows), len(reader.texts) / len(rows))
    scores = reader.scores(rows).noting(stands_for=expansion)
    if not weights[rows][scores.readable].any():
        return None
    total = Total(reader.scorer.adjustment, scores, weights=weights[rows])
    share, low, high = total.interval
    shown = len(share) - 1 if total.questions == 1 else share.argmax()
    figure = f"{share[shown]:.0%} ({low[shown]:.0%} to {high[shown]:.0%})"
    reader.bar.set_postfix_str(printable(f"{reader.scorer.classes[shown]} {figure}"))
    return total


def _is_enough(total: Total, most: int) -> bool:
    """Say whether reading the `most` documents would barely narrow the total's intervals."""
    n_read = len(total.scores)
    _, low, high = total.interval
    widths = high - low
    variance = np.sum((widths / (2 * deviations(total.confidence))) ** 2)
    document_variance = np.vstack([mix.values for mix in total.mixes]).var(axis=0).sum()
    sampling_variance = document_variance / worth(total.weights) * (1 - n_read / most)
    if sampling_variance >= _VARIANCE_LEFT * variance:
        return False
    # The scores that were read stand in for those that might still be.
    again = np.resize(np.arange(n_read), most)
    more = total.scores.take(again).noting(key=np.arange(most), stands_for=np.ones(most))
    _, final_low, final_high = Total(total.adjustment, more, weights=total.weights[again]).interval
    return bool(widths.sum() < _WIDER * np.sum(final_high - final_low))
