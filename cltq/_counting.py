"""Counts the words of many texts at once, with no Python object for each running word."""

from itertools import chain, compress, repeat

import numpy as np
import pandas as pd
from scipy import sparse

from cltq._tokens import cut, normalised, words_of

_LONGEST_COMPARED = 48
_MASKS = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)


def _number(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the same number for equal keys, and how many numbers there are."""
    # An odd factor keeps keys distinct, and spreads them over pandas' hash table.
    numbers, distinct = pd.factorize(
        keys * np.uint64(0x9E3779B97F4A7C15), size_hint=len(keys) // 16
    )
    return numbers, len(distinct)


def _identify(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a number for each piece, and a piece that has each number.

    Pieces are compared exactly, eight bytes at a time. Very long ones each get their own number.
    """
    windows = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    numbers, n = _number(windows[starts] & _MASKS.take(sizes, mode="clip"))
    rows = np.flatnonzero(sizes > 8)
    for offset in range(8, _LONGEST_COMPARED, 8):
        left = sizes[rows] - offset
        tails, n_tails = _number(windows[starts[rows] + offset] & _MASKS.take(left, mode="clip"))
        pairs, n_pairs = _number((numbers[rows] * n_tails + tails).astype(np.uint64))
        numbers[rows], n = n + pairs, n + n_pairs
        rows = rows[left > 8]
    numbers[rows] = n + np.arange(len(rows))
    examples = np.full(n + len(rows), -1)
    examples[numbers] = np.arange(len(numbers))
    used = examples >= 0
    return (np.cumsum(used, dtype=np.int32) - 1)[numbers], examples[used]


def _rows(columns: np.ndarray, ends: np.ndarray, width: int) -> sparse.csr_matrix:
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_matrix((ones, columns, np.r_[0, ends]), shape=(len(ends), width))


def _count_pieces(texts: list[str], language: str) -> tuple[list[str], sparse.csr_matrix]:
    """Return the distinct pieces, and a texts × pieces matrix with an entry for each use."""
    parts = [cut(text, language) for text in texts]
    data = b"\0".join([b"", *parts, bytes(8)])
    letters = np.frombuffer(data, np.uint8)
    inside = letters != 0
    edges = np.flatnonzero(inside[1:] != inside[:-1])
    starts, sizes = edges[::2] + 1, edges[1::2] - edges[::2]
    numbers, examples = _identify(data, starts, sizes)
    # Each example is copied with the zero byte that follows it.
    spans = sizes[examples] + 1
    shifts = np.repeat(starts[examples] - (np.cumsum(spans) - spans), spans)
    pieces = normalised(letters[shifts + np.arange(len(shifts))].tobytes(), language)[:-1]
    ends = np.searchsorted(starts, np.cumsum([len(part) + 1 for part in parts]))
    return pieces, _rows(numbers, ends, len(pieces))


def count_words(
    texts: list[str], language: str, columns: dict[str, int], add: bool = False
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return texts × columns counts, with rows in no order, and each text's number of words.

    A word that has no column is passed over, unless `add` gives it the next one.
    """
    pieces, uses = _count_pieces(texts, language)
    plain = np.fromiter(map(str.isalpha, pieces), bool, len(pieces))
    rest = np.flatnonzero(~plain)
    split = [words_of(pieces[piece]) for piece in rest.tolist()]
    words = [*compress(pieces, plain.tolist()), *chain.from_iterable(split)]
    owners = np.r_[np.flatnonzero(plain), np.repeat(rest, np.fromiter(map(len, split), int))]
    if add:
        found = np.array([columns.setdefault(word, len(columns)) for word in words], int)
    else:
        found = np.fromiter(map(columns.get, words, repeat(-1)), int, len(words))
    known = found >= 0
    spelling = sparse.csr_matrix(
        (np.ones(known.sum(), np.float32), (owners[known], found[known])),
        shape=(len(pieces), len(columns)),
    )
    lengths = uses @ np.bincount(owners, minlength=len(pieces)).astype(np.float32)
    return uses @ spelling, lengths.astype(int)
