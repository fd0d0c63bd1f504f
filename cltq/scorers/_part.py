"""A share does not need every document: which ones a slow scorer reads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from cltq.inference import Scores

# Each cell gets up to a tenth of the limit, within four times the limit for all, but at least 25.
_CELL_PART, _ALL_CELLS, _FEWEST = 10, 4, 25


def reservoir(
    chunks: Iterable[list[str]], limit: int, seed: int | None
) -> tuple[list[str], np.ndarray, int]:
    """Return a random `limit` of the texts without holding more, their positions, and the total."""
    rng, total = np.random.default_rng(seed), 0
    kept: list[str] = []
    draws, rows = np.empty(0), np.empty(0, int)
    for chunk in chunks:
        kept, draws = kept + chunk, np.r_[draws, rng.random(len(chunk))]
        rows, total = np.r_[rows, total + np.arange(len(chunk))], total + len(chunk)
        if len(kept) > limit:
            best = np.sort(np.argpartition(draws, limit)[:limit])
            kept, draws, rows = [kept[i] for i in best], draws[best], rows[best]
    return kept, rows, total


@dataclass
class Part:
    """A random part of one collection: `limit` documents, and enough in each of any `cells`.

    Documents whose key is in `wanted` are read as well, and count for nothing unless drawn.
    """

    limit: int
    seed: int | None
    cells: np.ndarray | None = None
    wanted: np.ndarray = field(default_factory=lambda: np.empty(0, "<u8"))

    def draw(self, chunks: Iterable[tuple[list[str], np.ndarray]]) -> Iterator[str]:
        """Yield the texts to read, from chunks of texts with their keys."""
        self._rows: list[int] = []
        if self.cells is not None:
            self._stands_for = self._by_cell(self.cells)
        extra: dict[int, str] = {}

        def passing() -> Iterator[tuple[list[str], np.ndarray]]:
            start = 0
            for texts, keys in chunks:
                wanted = np.flatnonzero(np.isin(keys, self.wanted)).tolist()
                extra.update((start + i, texts[i]) for i in wanted)
                yield texts, start + np.arange(len(texts))
                start += len(texts)

        if self.cells is None:
            kept, rows, total = reservoir((texts for texts, _ in passing()), self.limit, self.seed)
            self._stands_for = np.bincount(rows, minlength=total) * total / len(rows)
            self._rows += rows.tolist()
            yield from kept
        else:
            # These are known beforehand, so the texts need not be held.
            for texts, rows in passing():
                if rows[-1] >= len(self.cells):
                    raise ValueError(
                        f"There are more documents than the {len(self.cells):,} groups."
                    )
                self._rows += rows[self._stands_for[rows] > 0].tolist()
                yield from compress(texts, self._stands_for[rows])
        for row, text in extra.items():
            if not self._stands_for[row]:
                self._rows.append(row)
                yield text

    def _by_cell(self, cells: np.ndarray) -> np.ndarray:
        draws, sizes = np.random.default_rng(self.seed).random(len(cells)), np.bincount(cells)
        quota = max(min(self.limit // _CELL_PART, _ALL_CELLS * self.limit // len(sizes)), _FEWEST)
        order, rank = np.lexsort([draws, cells]), np.empty(len(cells), int)
        rank[order] = np.arange(len(cells)) - (sizes.cumsum() - sizes)[cells[order]]
        drawn = (rank < quota) | (draws <= np.sort(draws)[: self.limit][-1])
        return drawn * (sizes / np.bincount(cells, drawn))[cells]

    def spread(self, scores: Scores) -> Scores:
        """Return a row for every document, given the scores of those that `draw` yielded."""
        source, read = np.zeros(len(self._stands_for), int), np.zeros(len(self._stands_for), bool)
        source[self._rows], read[self._rows] = np.arange(len(scores)), True
        scores = scores.take(source)
        columns = scores.columns | {"stands_for": self._stands_for}
        return replace(scores, readable=scores.readable & read, columns=columns)
