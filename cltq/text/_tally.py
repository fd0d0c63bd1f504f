"""Counts the words of many texts at once, with no Python object for each running word."""

from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse

from cltq.text._tokens import END, TWO_WORDS, cut, finish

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


def _joined(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the bytes of some pieces, each with the zero byte that follows it."""
    spans = sizes + 1
    shifts = np.repeat(starts - (np.cumsum(spans) - spans), spans)
    return np.frombuffer(data, np.uint8)[shifts + np.arange(len(shifts))]


def _spell(
    data: bytes, starts: np.ndarray, sizes: np.ndarray, language: str
) -> tuple[list[str], np.ndarray]:
    """Return the words in some pieces, and the piece that each word is from."""
    letters, ends = _joined(data, starts, sizes), np.cumsum(sizes + 1)
    plain = np.ndarray(len(data) - 7, "S7", data, strides=(1,))[starts] != TWO_WORDS
    others = np.flatnonzero((letters != 0) & ((letters < ord("a")) | (letters > ord("z"))))
    plain[np.searchsorted(ends, others, "right")] = False
    in_plain = np.repeat(plain, sizes + 1)
    words = letters[in_plain].tobytes().decode().split(END)[:-1]
    rest = np.array(finish(letters[~in_plain].tobytes(), language), object)
    is_end = rest == np.array(END, object)
    owners = np.flatnonzero(~plain)[np.cumsum(is_end)[~is_end]]
    return words + rest[~is_end].tolist(), np.r_[np.flatnonzero(plain), owners]


def count_words(
    texts: list[str], language: str, columns: dict[str, int], add: bool = False
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Return texts × columns counts, with rows in no order, and each text's number of words.

    A word that has no column is passed over, unless `add` gives it the next one.
    """
    parts = [cut(text, language) for text in texts]
    data = b"\0".join([b"", *parts, bytes(8)])
    inside = np.frombuffer(data, np.uint8) != 0
    edges = np.flatnonzero(inside[1:] != inside[:-1])
    starts, sizes = edges[::2] + 1, edges[1::2] - edges[::2]
    numbers, examples = _identify(data, starts, sizes)
    rows = np.searchsorted(starts, np.cumsum([0] + [len(part) + 1 for part in parts]))
    uses = sparse.csr_matrix(
        (np.ones(len(numbers), np.float32), numbers, rows), shape=(len(texts), len(examples))
    )

    words, owners = _spell(data, starts[examples], sizes[examples], language)
    if add:
        found = np.array([columns.setdefault(word, len(columns)) for word in words], int)
    else:
        found = np.fromiter(map(columns.get, words, repeat(-1)), int, len(words))
    known = found >= 0
    spelling = sparse.csr_matrix(
        (np.ones(known.sum(), np.float32), (owners[known], found[known])),
        shape=(len(examples), len(columns)),
    )
    lengths = uses @ np.bincount(owners, minlength=len(examples)).astype(np.float32)
    return uses @ spelling, lengths.astype(int)
