"""Finds the rows of sample files among today's documents, whichever export they were drawn from."""

from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from cltq.inference import locate
from cltq.study.files import Documents
from cltq.study.samples._files import Entry, column_codes, fingerprints, permanent_numbers, repeated
from cltq.support.spool import text_keys

_LEAST_SIMILARITY = 0.9
_CHARACTERS_COMPARED = 300
_ROUNDING = 1.001  # Allows for the rounding of the stored rates.


@dataclass(frozen=True)
class Matched:
    """The entries of some sample files, placed in a collection."""

    documents: Documents
    entries: list[Entry]
    rows: np.ndarray  # Each entry's position among the documents, or −1 if it is gone.
    guessed: np.ndarray  # Whether its row was picked at random among copies of its text.
    seed: int | None  # That of the permanent numbers, if the files have any.
    columns: str  # The codes of the columns in the fingerprints.
    prints: np.ndarray  # Each document's fingerprint.
    prints_hold: bool  # Whether most entries' rows have not changed in any of those columns.
    lines_hold: bool  # Whether most entries are still on the lines that they were drawn from.


def match(entries: list[Entry], documents: Documents) -> Matched:
    """Find each entry by its fingerprint, else by its line if lines still hold, else by text."""
    designs = Counter((entry.draw.seed, entry.draw.columns) for entry in entries if entry.draw)
    all_columns = "".join(sorted(column_codes(documents)))
    by_name = sorted(designs, key=str)  # So that the order of the files settles no tie.
    seed, columns = max(by_name, key=designs.__getitem__, default=(None, all_columns))

    keys = documents.texts.keys
    entry_keys = text_keys(entry.text for entry in entries)
    is_present = np.isin(entry_keys, keys)
    is_repeated = np.isin(entry_keys, keys[repeated(keys)])
    prints = fingerprints(documents, columns)
    entry_prints = np.array([e.draw.fingerprint if e.draw else 0 for e in entries], "u8")
    by_print = pd.Index(prints).get_indexer(entry_prints)

    # Draws that were not sorted along with the texts belong to other rows, and are set aside.
    is_astray = is_present & (by_print >= 0) & (keys[by_print] != entry_keys)
    if seed is not None:
        numbers = permanent_numbers(entry_keys, entry_keys, seed)
        rates = [e.draw.rate if e.draw and e.draw.seed == seed else 1 for e in entries]
        is_astray |= is_present & ~is_repeated & (numbers > _ROUNDING * np.array(rates))
    if is_astray.sum() > len(entries) / 20:
        return match([replace(entry, draw=None, rate=np.nan) for entry in entries], documents)
    by_print[is_astray] = -1

    lines = np.array([entry.row for entry in entries])
    by_line = pd.Index(documents.rows).get_indexer(lines)
    for i, row in enumerate(by_line):
        is_changed = row >= 0 and keys[row] != entry_keys[i]
        if is_changed and (is_present[i] or not _alike(entries[i].text, documents.texts[row])):
            by_line[i] = -1

    # Lines and fingerprints are trusted if they find most of the texts that stand only once.
    is_single = is_present & ~is_repeated
    evidence = is_single if is_single.any() else is_present
    lines_hold = (by_line[evidence] >= 0).sum() > evidence.sum() / 2
    prints_hold = (by_print[evidence] >= 0).sum() > evidence.sum() / 2
    if not lines_hold:
        by_line[is_present] = -1
    places = np.where(by_print >= 0, by_print, by_line)
    # If its own row is gone, an entry does not move to another copy of its text.
    is_gone = is_repeated & prints_hold & (entry_prints > 0) & (by_print < 0)
    places[is_gone] = -1

    # Each line of an export is placed once, in an order that does not depend on the files'.
    names = [
        str((entry.text, entry.row, entry.where if np.isnan(entry.row) else ""))
        for entry in entries
    ]
    _, first, of_entry = np.unique(text_keys(names), return_index=True, return_inverse=True)
    rows = locate(keys, np.where(is_gone, 0, entry_keys)[first], places[first])[of_entry]
    rows = np.where(places >= 0, places, rows)
    guessed = is_repeated & (places < 0) & (rows >= 0)
    return Matched(
        documents, entries, rows, guessed, seed, columns, prints, prints_hold, lines_hold
    )


def _alike(text: str, original: str) -> bool:
    """Say whether two texts differ only as a trip through a spreadsheet makes them."""
    a, b = ("".join(each.split())[:_CHARACTERS_COMPARED] for each in (text, original))
    if len(a) == len(b):  # An old code page turns the letters that it lacks into "?".
        a = "".join(y if x == "?" else x for x, y in zip(a, b, strict=True))
    same_digits = list(filter(str.isdigit, a)) == list(filter(str.isdigit, b))
    return same_digits and SequenceMatcher(None, a, b, autojunk=False).ratio() > _LEAST_SIMILARITY
