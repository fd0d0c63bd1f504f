"""Samples of any earlier exports, as one sample of today's: which rows, and what they stand for."""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from scipy.special import kolmogorov

from cltq.inference import Checked, locate, sample_of, worth
from cltq.study.files import Documents
from cltq.study.samples._files import Entry, column_codes, fingerprints, permanent_numbers, repeated
from cltq.support.messages import Note, some
from cltq.support.spool import text_keys

_LEAST_SIMILARITY = 0.9
_CHARACTERS_COMPARED = 300
_SIGNIFICANCE = 1e-3
_ROUNDING = 1e-6  # Allows for the rounding of the stored rates.


@dataclass(frozen=True)
class Sample:
    """The entries of some sample files, placed in a collection."""

    documents: Documents
    keys: np.ndarray  # The hash of each document's text.
    prints: np.ndarray  # Each document's fingerprint.
    weights: np.ndarray  # Each document's weight.
    seed: int | None  # That of the permanent numbers, if the files have any.
    columns: str  # The codes of the columns in the fingerprints.
    in_order: bool  # Whether most entries are still on the lines that they were drawn from.
    entries: list[Entry]
    rows: np.ndarray  # Each entry's position among the documents, or −1 if it is gone.
    filled: np.ndarray  # Whether it has anything written for a label.
    guessed: np.ndarray  # Whether its row was picked at random among copies of its text.
    rates: np.ndarray  # Its chance of being checked, or 0 if the checker did not reach it.
    uncovered: float = 0  # The part of the documents that the sample was not drawn from.

    @property
    def kept(self) -> np.ndarray:
        """The position of the first entry of each document, where that entry is filled in."""
        rows, first = np.unique(self.rows, return_index=True)
        return first[(rows >= 0) & self.filled[first]]

    def conflicts(self) -> list[str]:
        """Return a note on the rows that were labelled twice, and differently."""
        first_labels: dict[int, set[str]] = {}
        differing = []
        for row, entry in zip(self.rows, self.entries, strict=True):
            if row >= 0 and entry.labels is not None:
                labels = set(entry.labels)
                if first_labels.setdefault(row, labels) != labels:
                    differing.append(entry.where)
        note = Note(f"These rows differ from an earlier label, which is used: {some(differing)}.")
        return [note] if differing else []

    def checked(
        self, usable: np.ndarray, y: np.ndarray, outside: np.ndarray
    ) -> tuple[Checked, float]:
        """Return the `usable` entries' answers, and the part of the sample that was skipped.

        The entries that are `outside` the study's scope count for nothing.
        """
        lasting = self.seed is not None
        checked = sample_of(
            self.keys, self.rows[usable], self.guessed[usable], y, self.rates[usable], lasting
        )
        reached = (self.rows >= 0) & (self.rates > 0)
        is_skipped = reached & ~usable & ~outside & ~np.isin(self.rows, checked.rows)
        rows, first = np.unique(self.rows[is_skipped], return_index=True)
        # The weight of the documents that the rows stand for, by Horvitz and Thompson.
        skipped_weight = self.weights[rows] @ (1 / self.rates[is_skipped][first])
        checked_weight = self.weights[checked.rows] @ (1 / checked.chances)
        skipped = _part(skipped_weight, skipped_weight + checked_weight)
        known = (1 - skipped) * (1 - self.uncovered)
        return replace(checked, skipped=1 - known), skipped


def place_entries(entries: list[Entry], documents: Documents) -> Sample:
    """Find each entry by its fingerprint, else by its line if lines still hold, else by text."""
    # Of copies of one row, that with a label comes first, and so counts.
    entries = sorted(entries, key=lambda entry: entry.labels is None)
    designs = Counter((entry.draw.seed, entry.draw.columns) for entry in entries if entry.draw)
    all_columns = "".join(sorted(column_codes(documents)))
    seed, columns = max(designs, key=designs.__getitem__, default=(None, all_columns))

    keys = documents.texts.keys
    entry_keys = text_keys(entry.text for entry in entries)
    is_present = np.isin(entry_keys, keys)
    is_repeated = np.isin(entry_keys, keys[repeated(keys)])

    prints = fingerprints(documents, columns)
    entry_prints = np.array(
        [entry.draw.fingerprint if entry.draw else 0 for entry in entries], "u8"
    )
    by_print = pd.Index(prints).get_indexer(entry_prints)
    by_line = pd.Index(documents.rows).get_indexer(np.array([entry.row for entry in entries]))
    for i, row in enumerate(by_line):
        is_changed = row >= 0 and keys[row] != entry_keys[i]
        if is_changed and (is_present[i] or not _alike(entries[i].text, documents.texts[row])):
            by_line[i] = -1

    # Lines and fingerprints are trusted if they find most of the texts that stand only once.
    is_single = is_present & ~is_repeated
    evidence = is_single if is_single.any() else is_present
    in_order = (by_line[evidence] >= 0).sum() > evidence.sum() / 2
    prints_hold = (by_print[evidence] >= 0).sum() > evidence.sum() / 2
    if not in_order:
        by_line[is_present] = -1
    places = np.where(by_print >= 0, by_print, by_line)
    # If its own row is gone, an entry does not move to another copy of its text.
    is_gone = is_repeated & prints_hold & (entry_prints > 0) & (by_print < 0)
    places[is_gone] = -1

    sample = Sample(
        documents,
        keys,
        prints,
        np.ones(documents.size) if documents.weights is None else documents.weights,
        seed,
        columns,
        in_order,
        entries,
        rows=locate(keys, np.where(is_gone, 0, entry_keys), places),
        filled=np.array([entry.written != "" for entry in entries], bool),
        guessed=is_repeated & (places < 0) & ~is_gone,
        rates=np.array([entry.rate for entry in entries]),
    )
    return (
        _rated_by_places(sample) if seed is None else _rated_by_numbers(sample, seed, prints_hold)
    )


def _alike(text: str, original: str) -> bool:
    """Say whether two texts differ only as a trip through a spreadsheet makes them."""
    a, b = ("".join(each.split())[:_CHARACTERS_COMPARED] for each in (text, original))
    if len(a) == len(b):  # An old code page turns the letters that it lacks into "?".
        a = "".join(y if x == "?" else x for x, y in zip(a, b, strict=True))
    same_digits = list(filter(str.isdigit, a)) == list(filter(str.isdigit, b))
    return same_digits and SequenceMatcher(None, a, b, autojunk=False).ratio() > _LEAST_SIMILARITY


def _part(weight: float, total: float) -> float:
    return weight / total if total else 0


def _rated_by_numbers(sample: Sample, seed: int, prints_hold: bool) -> Sample:
    """Cut the rates to the depth that was checked, and see which documents below it are missing.

    A sheet is sorted by depth, which is a row's number over its rate. An entry that was not drawn
    with this seed stands for itself alone.
    """
    entries = sample.entries
    draws = [entry.draw if entry.draw and entry.draw.seed == seed else None for entry in entries]
    is_drawn = np.array([draw is not None for draw in draws])
    numbers = pd.Series([draw.number if draw else 0 for draw in draws])
    # Entries of one document share its highest rate. Those that are gone share nothing.
    document = np.where(sample.rows < 0, -1 - np.arange(len(entries)), sample.rows)
    rates = pd.Series(sample.rates).where(is_drawn).groupby(document).transform("max").fillna(1)
    filled = pd.Series(sample.filled).groupby(document).transform("any")

    # Each language may have been filled in to another depth.
    depth = (numbers / rates).clip(0, 1)
    filled_depth = depth.where(filled & is_drawn)
    languages = np.array([entry.language for entry in entries])
    last_filled = filled_depth.groupby(languages).transform("max")
    next_blank = depth.where(depth > last_filled).groupby(languages).transform("min")
    reach = np.fmin(next_blank.fillna(1), filled_depth.max())
    rates *= reach

    lowest_rate = rates[is_drawn].min() * (1 - _ROUNDING)
    expected = permanent_numbers(sample.keys, sample.prints, seed) < lowest_rate
    if not prints_hold:  # Then repeated texts have new numbers, which tell nothing.
        expected &= ~repeated(sample.keys)
    missing = np.setdiff1d(np.flatnonzero(expected), sample.rows)
    return replace(
        sample,
        rates=np.where(is_drawn, rates.where(filled | (depth < reach), 0), sample.filled),
        uncovered=_part(sample.weights[missing].sum(), sample.weights[expected].sum()),
    )


def _rated_by_places(sample: Sample) -> Sample:
    """Take the rates as given or as equal, and test whether the rows are spread evenly."""
    documents, kept = sample.documents, sample.kept
    equal_rate = len(set(sample.rows) - {-1}) / documents.size
    rates = np.nan_to_num(sample.rates, nan=equal_rate)
    if not len(kept):
        return replace(sample, rates=rates)
    uncovered = _unevenness((sample.rows[kept] + 0.5) / documents.size, 1 / rates[kept])
    # In a re-sorted export, the old lines still tell whether it was shorter.
    lines = np.array([sample.entries[i].row for i in kept])
    old_length = lines.max() / documents.rows[-1]  # NaN, if a line is unknown.
    if not sample.in_order and old_length ** len(lines) < _SIGNIFICANCE:
        uncovered = max(uncovered, 1 - old_length)
    return replace(sample, rates=rates, uncovered=uncovered)


def _unevenness(places: np.ndarray, weights: np.ndarray) -> float:
    """Return Kolmogorov's distance of places in 0 to 1 from an even spread, if it is significant.

    It also is so if the gap at either end is too long for chance.
    """
    order = np.argsort(places)
    places = places[order]
    cumulative = np.r_[0, weights[order].cumsum()] / weights.sum()
    distance = max((cumulative[1:] - places).max(), (places - cumulative[:-1]).max())
    p_of_distance = kolmogorov(distance * np.sqrt(worth(weights)))
    gap = max(places[0], 1 - places[-1])
    p_of_gap = 2 * (1 - gap) ** (weights.sum() / weights.max())
    return distance if min(p_of_distance, p_of_gap) < _SIGNIFICANCE else 0
