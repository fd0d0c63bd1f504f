"""From text to words, from words to counts, and from counts to weights."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat

import numpy as np
import pyarrow
import pyarrow.compute
from scipy import sparse
from sklearn.preprocessing import normalize

from cltq.support.checks import text_chunks
from cltq.text._tokens import END, bare, cut, finish, is_emoji, simplified, words_in

__all__ = ["Vocabulary", "bare", "document_frequency", "tfidf", "tokenize"]


def tokenize(text: str, language: str) -> list[str]:
    """Split a text into lower-case words, numbers, emoji, ``!`` and ``?``.

    Japanese and Chinese are segmented, and Japanese words take their dictionary form.

    Examples
    --------
    >>> tokenize("Ｉ didn't like it. 2 stars!", "en")
    ['i', 'did', 'not', 'like', 'it', '2', 'stars', '!']
    >>> tokenize("面白かった本", "ja")
    ['面白い', 'た', '本']
    """
    return [word for word in finish(cut(text, language), language) if word != END]


class Vocabulary:
    """The words of one language, each with its column in a matrix of counts.

    Examples
    --------
    >>> vocabulary, counts = Vocabulary.learn(["Gut, sehr gut", "nicht gut"], "de")
    >>> vocabulary.words
    ['gut', 'nicht', 'sehr']
    >>> vocabulary.count(["gut gut schlecht"]).toarray()
    array([[2., 0., 0.]], dtype=float32)
    """

    def __init__(self, words: Iterable[str], language: str, simplify: bool = False):
        self.words = list(words)
        self.simplify = simplify  # Whether traditional Chinese is read as simplified.
        self.language = language
        self.index = {word: i for i, word in enumerate(self.words)}

    @classmethod
    def learn(
        cls, texts: Sequence[str], language: str, min_documents: int = 1
    ) -> tuple["Vocabulary", sparse.csr_matrix]:
        """Return the words that stand in enough of the texts, and their counts."""
        seen = cls([], language, simplify=language == "zh")
        parts = [seen._count(chunk, add=True)[0] for chunk in text_chunks(texts)]
        for part in parts:
            part.resize(part.shape[0], len(seen.index))
        counts = sparse.vstack(parts, "csr")
        often = document_frequency(counts) >= min_documents
        words = sorted(compress(seen.index, often.tolist()))
        columns = [seen.index[word] for word in words]
        return cls(words, language, seen.simplify), counts.tocsc()[:, columns].tocsr()

    def count(self, texts: Iterable[str]) -> sparse.csr_matrix:
        """Return a documents × words matrix of counts. Unknown words are passed over."""
        return sparse.vstack([self.count_chunk(chunk)[0] for chunk in text_chunks(texts)], "csr")

    def count_chunk(self, chunk: list[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Return the counts, and each text's length with its unknown words."""
        counts, lengths = self._count(chunk)
        # Transposing twice orders every row in linear time, which beats sorting.
        return counts.tocsc().tocsr(), lengths

    def _count(self, texts: list[str], add: bool = False) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Return texts × columns counts, with rows in no order, and each text's number of words.

        A word that has no column is passed over, unless `add` gives it the next one.
        """
        texts = list(map(simplified, texts)) if self.simplify else texts
        # Arrow numbers the pieces, so that only the distinct ones become Python objects.
        parts = pyarrow.array([cut(text, self.language) for text in texts], pyarrow.large_binary())
        split = pyarrow.compute.split_pattern(parts, END)
        pieces = split.flatten().dictionary_encode()
        ones = np.ones(len(pieces), np.float32)
        shape = len(texts), len(pieces.dictionary)
        uses = sparse.csr_matrix((ones, pieces.indices, split.offsets), shape)

        words, owners = words_in(pieces.dictionary.to_pylist(), self.language)
        if add:
            for word in words:
                self.index.setdefault(word, len(self.index))
        found = np.fromiter(map(self.index.get, words, repeat(-1)), int, len(words))
        pairs = owners[found >= 0], found[found >= 0]
        shape = uses.shape[1], len(self.index)
        spelling = sparse.csr_matrix((np.ones(len(pairs[0]), np.float32), pairs), shape)
        return uses @ spelling, (uses @ np.bincount(owners, minlength=uses.shape[1])).astype(int)

    def __len__(self) -> int:
        return len(self.words)


def document_frequency(counts: sparse.csr_matrix) -> np.ndarray:
    """Return the number of documents that hold each word."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def idf(pool: sparse.csr_matrix) -> np.ndarray:
    """Return each word's inverse document frequency."""
    return (1 + np.log((1 + pool.shape[0]) / (1 + document_frequency(pool)))).astype(np.float32)


def presence(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return 1 wherever there is a count."""
    ones = np.ones_like(counts.data)
    return sparse.csr_matrix((ones, counts.indices.copy(), counts.indptr), shape=counts.shape)


def weigh(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """Return sublinear tf-idf rows of unit length."""
    weights = presence(counts)
    weights.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return normalize(weights, copy=False)


def tfidf(counts: sparse.csr_matrix, pool: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return sublinear tf-idf rows of unit length, with the idf of the `pool`'s counts."""
    return weigh(counts, idf(pool))
