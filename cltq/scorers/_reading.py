"""A share does not need every document: which ones a slow scorer reads, and when it stops."""

from dataclasses import dataclass, replace

import numpy as np
from tqdm import tqdm

from cltq.inference import Scores, Whole, deviations, ranks, worth
from cltq.scorers._base import Scorer
from cltq.support.checks import warn
from cltq.support.spool import Spool

# Each cell gets up to a tenth of the limit, within four times the limit for all, but at least 25.
_CELL_PART, _ALL_CELLS, _FEWEST_IN_CELL = 10, 4, 25
_FIRST_ROUND, _ROUND, _FEWEST = 50, 100, 500
_VARIANCE_LEFT = 0.11  # The part of the total's variance that may be sampling error.
_WIDER = 1.08  # The intervals may stay so much wider than at the limit.
_FOR_EACH_LABEL = 16


@dataclass
class Reading:
    """Reads a collection in random order: for its total, and then for the cells that need more.

    So the total never depends on the cells. Ctrl-C ends it early, if it shows its `progress`.
    """

    scorer: Scorer
    texts: Spool
    limit: int
    seed: int | None
    early: bool
    n_jobs: int | None
    progress: bool
    weights: np.ndarray | None
    stated: dict[str, np.ndarray]

    def scores(self, cells: np.ndarray, dated: bool, wanted: np.ndarray) -> Scores:
        """Return a row for every document. Those `wanted` are read, but count only if drawn."""
        n = len(self.texts)
        priorities = np.random.default_rng(self.seed).random(n)
        order = np.argsort(priorities)
        self._parts: list[Scores] = []
        self._source, self._for_total = np.full(n, -1), 0
        self._bar = tqdm(desc="Reading", unit="doc", disable=not self.progress, leave=False)
        rank, sizes = ranks(cells, priorities), np.bincount(cells)
        quota = min(self.limit // _CELL_PART, _ALL_CELLS * self.limit // len(sizes))
        quota = max(quota, dated * self.limit // len(sizes), _FEWEST_IN_CELL) * (len(sizes) > 1)
        with self._bar:
            self._read(wanted)
            try:
                self._total(order[: self.limit], _FOR_EACH_LABEL * len(wanted))
                self._read(np.argsort(rank, kind="stable")[: (rank < quota).sum()])
            except KeyboardInterrupt:
                if not (self.progress and self._for_total):
                    raise
                warn("Interrupted. The answer rests on the documents that were read so far.")
        drawn = np.isin(np.arange(n), order[: self._for_total])
        for_cell = drawn | ((rank < quota) & (self._source >= 0))
        scores = self._of(np.arange(n))
        return replace(scores, readable=scores.readable & (self._source >= 0)).noting(
            stands_for=drawn * n / drawn.sum(),
            stands_in_cell=for_cell * (sizes / np.bincount(cells, for_cell).clip(1))[cells],
        )

    def _read(self, rows: np.ndarray) -> None:
        rows = rows[self._source[rows] < 0]
        step = 2 * _ROUND if self.n_jobs in (None, 1) else self.limit
        self._bar.total = self._bar.n + len(rows)
        for part in (rows[start : start + step] for start in range(0, len(rows), step)):
            done = sum(map(len, self._parts))
            self._parts.append(self.scorer.score([self.texts[i] for i in part], n_jobs=self.n_jobs))
            self._source[part] = done + np.arange(len(part))
            self._bar.update(len(part))

    def _of(self, rows: np.ndarray) -> Scores:
        known = {name: column[rows] for name, column in self.stated.items()}
        scores = Scores.joined(*self._parts).take(self._source[rows])
        return scores.noting(key=self.texts.keys[rows], **known)

    def _total(self, order: np.ndarray, fewest: int) -> None:
        """Read on until the limit, or until the rest would barely narrow the intervals."""
        while (n := self._for_total) < len(order):
            n += max(_ROUND, n // 10) if n >= _ROUND else _FIRST_ROUND
            # Stopping has to save half of the work.
            may_stop = self.early and max(_FEWEST, fewest) <= n <= len(order) / 2
            if not (self.progress or (self.early and n <= len(order) / 2)):
                n = len(order)
            self._read(order[:n])
            self._for_total = min(n, len(order))
            if (may_stop or self.progress) and self._is_enough(order[:n], len(order)) and may_stop:
                return

    def _is_enough(self, rows: np.ndarray, most: int) -> bool:
        """Show the running figure, and say whether the `most` documents would barely narrow it."""
        scores = self._of(rows).noting(stands_for=np.full(len(rows), len(self.texts) / len(rows)))
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        if not weights[scores.readable].any():
            return False
        whole = Whole(self.scorer.adjustment, scores, weights=weights)
        share, low, high = whole.interval
        k = -1 if whole.questions == 1 else share.argmax()
        name = self.scorer.classes[k]
        self._bar.set_postfix_str(f"{name} {share[k]:.0%} ({low[k]:.0%} to {high[k]:.0%})")
        spread = np.vstack([mix.values for mix in whole.mixes]).var(axis=0)
        chance = spread.sum() / worth(weights) * (1 - len(rows) / most)
        if chance >= _VARIANCE_LEFT * (((high - low) / (2 * deviations(0.95))) ** 2).sum():
            return False
        # The scores that were read stand in for those that might still be.
        again = np.resize(np.arange(len(rows)), most)
        more = scores.take(again).noting(key=np.arange(most), stands_for=np.ones(most))
        _, *ends = Whole(self.scorer.adjustment, more, weights=weights[again]).interval
        return bool((high - low).sum() < _WIDER * np.ptp(ends, axis=0).sum())
