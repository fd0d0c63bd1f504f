"""Samples of any earlier exports, as one sample of today's: which rows, and what they stand for."""

from collections import Counter
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from scipy.special import kolmogorov

from cltq.inference import Checked, locate, sample_of, worth
from cltq.study.files import Documents
from cltq.study.samples._files import Entry, column_codes, fingerprints, permanent_numbers, repeated
from cltq.support.messages import Note, some
from cltq.support.spool import text_keys

_ALIKE, _COMPARED = 0.9, 300
_UNLIKELY = 1e-3


def _alike(a: str, b: str) -> bool:
    """Say whether two texts differ only as a trip through a spreadsheet makes them."""
    a, b = ("".join(text.split())[:_COMPARED] for text in (a, b))
    if len(a) == len(b):  # An old code page turns the letters that it lacks into "?".
        a = "".join(y if x == "?" else x for x, y in zip(a, b, strict=True))
    digits = [[c for c in text if c.isdigit()] for text in (a, b)]
    return digits[0] == digits[1] and SequenceMatcher(None, a, b, autojunk=False).ratio() > _ALIKE


def _uncovered(places: np.ndarray, weights: np.ndarray) -> float:
    """Return the part of an export that a sample's places, from 0 to 1, clearly fail to cover.

    It is Kolmogorov's distance from an even spread, or the gap at either end.
    """
    order, n = np.argsort(places), worth(weights)
    passed = np.r_[0, weights[order].cumsum()] / weights.sum()
    distance = max((passed[1:] - places[order]).max(), (places[order] - passed[:-1]).max())
    gap, fewest = max(places.min(), 1 - places.max()), weights.sum() / weights.max()
    clear = kolmogorov(distance * np.sqrt(n)) < _UNLIKELY or 2 * (1 - gap) ** fewest < _UNLIKELY
    return min(distance, 1) if clear else 0


class Sample:
    """The entries of some sample files, placed in a documents.

    `rows` has each one's position, or −1, and `rates` its chance of being checked, or 0 if it was
    not reached. `seed` is that of the permanent numbers, or −1 if the files have none. `uncovered`
    is the part of the documents that the sample was not drawn from.
    """

    def __init__(self, entries: list[Entry], documents: Documents):
        # Of copies of one row, that with a label comes first, and so counts.
        self.entries = entries = sorted(entries, key=lambda entry: entry.labels is None)
        self.documents, self.keys = documents, documents.texts.keys
        given = documents.weights
        self.weights = np.ones(documents.size) if given is None else given
        self.filled = np.array([bool(entry.written) for entry in entries], bool)
        draws = Counter((e.draw.seed, e.draw.columns) for e in entries if e.draw)
        usual = -1, "".join(sorted(column_codes(documents)))
        self.seed, self.columns = max(draws, key=draws.__getitem__, default=usual)
        self.prints, self.uncovered = fingerprints(documents, self.columns), 0.0
        self._place()
        if self.seed >= 0:
            self._by_numbers()
        else:
            self._by_places()

    def _place(self) -> None:
        """Find each entry by its hash, else by its line if lines still hold, else by its text."""
        entries, documents = self.entries, self.documents
        wanted = text_keys(e.text for e in entries)
        lines = np.array([e.row for e in entries])
        prints = np.array([e.draw.fingerprint if e.draw else 0 for e in entries], np.uint64)
        by_print = pd.Index(self.prints).get_indexer(prints)
        by_line = pd.Index(documents.rows).get_indexer(lines)
        there = np.isin(wanted, self.keys)
        copied = np.isin(wanted, self.keys[repeated(self.keys)])
        for i, row in enumerate(by_line):
            same = row >= 0 and self.keys[row] == wanted[i]
            garbled = row >= 0 and not there[i] and _alike(entries[i].text, documents.texts[row])
            if not (same or garbled):
                by_line[i] = -1

        def trusted(found: np.ndarray) -> bool:  # Texts that stand once show whether they hold.
            proof = there & ~copied if (there & ~copied).any() else there
            return 2 * (found[proof] >= 0).sum() > proof.sum()

        self.in_order, self.intact = trusted(by_line), trusted(by_print)
        places = np.where(by_print >= 0, by_print, np.where(self.in_order | ~there, by_line, -1))
        gone = copied & self.intact & (prints > 0) & (by_print < 0)  # Other copies remain.
        self.guessed = copied & (places < 0) & ~gone
        self.rows = locate(self.keys, np.where(gone, 0, wanted), np.where(gone, -1, places))

    def _by_numbers(self) -> None:
        """Find the rates of a sample by permanent numbers, and the rows that it still owes."""
        own = np.array([bool(e.draw and e.draw.seed == self.seed) for e in self.entries])
        draws = [e.draw[1:3] if e.draw and own[i] else (1, 0) for i, e in enumerate(self.entries)]
        table = pd.DataFrame(draws, columns=["rate", "number"])
        rows = np.where(self.rows < 0, -1 - np.arange(len(own)), self.rows)
        rate = table["rate"].where(own).groupby(rows).transform("max").fillna(1)
        filled = pd.Series(self.filled).groupby(rows).transform("any")
        # A sheet is sorted by this. Each language may have been filled in to another depth.
        depth = (table["number"] / rate).clip(0, 1)
        languages = np.array([e.language for e in self.entries])
        last = depth.where(filled & own).groupby(languages).transform("max")
        stop = depth.where(depth > last).groupby(languages).transform("min")
        reach = np.fmin(stop.fillna(1), depth[filled & own].max())
        self.rates = np.where(own, rate * reach * (filled | (depth < reach)), self.filled)
        cut = (rate * reach)[own].min() * (1 - 1e-6)
        below = permanent_numbers(self.keys, self.prints, self.seed) < cut
        if not self.intact:  # Then repeated texts have new numbers, which tell nothing.
            below &= ~repeated(self.keys)
        missing = below & ~np.isin(np.arange(len(below)), self.rows)
        self.uncovered = self.weights[missing].sum() / max(self.weights[below].sum(), 1e-300)

    def _by_places(self) -> None:
        """Take the rates as given or as equal, and test whether the rows are spread evenly."""
        found, size = self.rows >= 0, self.documents.size
        rates = np.array([entry.rate for entry in self.entries])
        self.rates = np.nan_to_num(rates, nan=len(set(self.rows[found].tolist())) / size)
        once = np.unique(self.rows, return_index=True)[1]
        if not len(once := once[(found & self.filled)[once]]):
            return
        lines = np.array([entry.row for entry in self.entries])[once]
        # In a re-sorted export, the old lines still tell whether it was shorter.
        if not self.in_order and np.isfinite(lines).all():
            end = lines.max() / self.documents.rows[-1]
            self.uncovered = 1 - end if end ** len(lines) < _UNLIKELY else 0
        self.uncovered = max(
            self.uncovered, _uncovered((self.rows[once] + 0.5) / size, 1 / self.rates[once])
        )

    def conflicts(self) -> list[str]:
        """Return a note on the rows that were labelled twice, and differently."""
        pairs = zip(self.rows.tolist(), self.entries, strict=True)
        labelled = [(row, {*e.labels}, e.where) for row, e in pairs if e.labels is not None]
        first = {row: labels for row, labels, _ in reversed(labelled) if row >= 0}
        differing = some(where for row, own, where in labelled if own != first.get(row, own))
        note = f"These rows differ from an earlier label, which is used: {differing}."
        return [Note(note)] if differing else []

    def checked(
        self, usable: np.ndarray, y: np.ndarray, outside: np.ndarray
    ) -> tuple[Checked, float]:
        """Return the `usable` entries' answers, and the part of the sample that was skipped.

        The entries that are `outside` the study's scope count for nothing.
        """
        parts = self.rows[usable], self.guessed[usable], y, self.rates[usable]
        checked = sample_of(self.keys, *parts, lasting=self.seed >= 0)
        reached = (self.rows >= 0) & (self.rates > 0)
        open_ = reached & ~usable & ~outside & ~np.isin(self.rows, checked.rows)
        rows, first = np.unique(self.rows[open_], return_index=True)
        blank = self.weights[rows] @ (1 / self.rates[open_][first])
        filled = self.weights[checked.rows] @ (1 / checked.chances)
        skipped = blank / max(blank + filled, 1e-300)
        return replace(checked, skipped=1 - (1 - skipped) * (1 - self.uncovered)), skipped
