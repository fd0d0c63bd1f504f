"""The bilingual dictionary, which the papers call the word oracle."""

import copy
import csv
import gzip
import os
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from cltq.support.checks import check_count, is_path
from cltq.support.delimited import (
    delimited,
    find_encoding,
    find_separator,
    read_lines,
    tab_separated,
)
from cltq.support.downloads import checksums, download, find

__all__ = ["Dictionary"]

_MAX_UNPACKED_BYTES = 200_000_000
# Grammar tags, usage notes, glosses and /readings/: none is part of a translation.
_DSL_NOTES = re.compile(r"\[p\].*?\[/p\]|\\\[.*?\\\]|\[.*?\]|\([^()]*\)|(?<!\w)/[^/]*/")
_LIST_SEPARATORS = re.compile(r"(?<=[^\W\d])\s*[,;]\s*(?=[^\W\d])")
_DSL_SEPARATORS = re.compile(r"[,;:/،、，]")
# Matthias Buchmeier's Wiktionary extracts (CC BY-SA 3.0 or GFDL).
_ADDRESS = (
    "https://raw.githubusercontent.com/open-dsl-dict/wiktionary-dict/"
    "74c2c11f3398606ef334dd6d0d3ecb9555a44faf/dsl/oneway/"
)
_FILE_CODES = {"ar": "arb", "zh": "cmn"}
_VARIETIES = {"bs": "sh", "hr": "sh", "sr": "sh", "nb": "no", "nn": "no"}
_SHA256 = checksums(Path(__file__).with_name("wiktionary.sha256"))


class Dictionary:
    """Translations of source words, with a count of the calls made.

    Parameters
    ----------
    entries : mapping
        From a source word to one translation or a list of them. A translation that is listed
        several times, once for each sense, counts as the more usual one.
    budget : int, optional
        The most words that may be looked up. Asking for a word again is free.

    Examples
    --------
    >>> oracle = Dictionary({"good": ["lecker", "gut", "gut"], "bad": "schlecht"}, budget=1)
    >>> oracle.translate("Good")
    ['lecker', 'gut', 'gut']
    >>> oracle.calls, oracle.exhausted
    (1, True)
    """

    def __init__(self, entries: Mapping[str, str | Iterable[str]], budget: int | None = None):
        self.budget = None if budget is None else check_count(budget, "budget")
        self.entries: dict[str, list[str]] = {}
        self.asked: set[str] = set()
        for word, value in entries.items():
            many = isinstance(value, Iterable) and not isinstance(value, str)
            translations = list(value) if many else [value]
            if not all(isinstance(item, str) for item in [word, *translations]):
                raise ValueError(f"A dictionary maps strings to strings, not {word!r}: {value!r}.")
            key = unicodedata.normalize("NFKC", word).strip().lower()
            self.entries.setdefault(key, []).extend(map(str, translations))
        if not self.entries:
            raise ValueError("The dictionary has no entries.")

    @classmethod
    def read(
        cls, path: str | os.PathLike[str], budget: int | None = None, language: str | None = None
    ) -> "Dictionary":
        """Read a Wiktionary ``.dsl.dz`` file, or two columns: source word, translation.

        Tabs, semicolons, commas or spaces may separate the columns, and further columns are
        ignored. The second may list several translations. `language` has no effect.
        """
        path = Path(path)
        if not path.is_file():
            raise ValueError(f"There is no dictionary file at {path}.")
        return cls._of(_dsl_pairs(path) if path.suffix == ".dz" else _column_pairs(path), budget)

    @classmethod
    def _of(cls, pairs: Iterable[tuple[str, str]], budget: int | None) -> "Dictionary":
        entries = defaultdict(list)
        for word, translation in pairs:
            entries[word].append(translation)
        return cls(entries, budget)

    @classmethod
    def wiktionary(
        cls, target_language: str, source_language: str = "en", budget: int | None = None
    ) -> "Dictionary":
        """Load Wiktionary's translations from or into English, downloading them once."""
        if source_language == "en":
            return cls.read(_wiktionary_file(target_language), budget)
        if target_language == "en":
            pairs = _dsl_pairs(_wiktionary_file(source_language))
            return cls._of(((word, english) for english, word in pairs), budget)
        raise ValueError(
            f"There is no built-in dictionary from {source_language!r} to {target_language!r}: "
            "one of the two must be English. Pass a dictionary of your own."
        )

    @property
    def calls(self) -> int:
        """The number of different words looked up so far."""
        return len(self.asked)

    @property
    def exhausted(self) -> bool:
        """Whether the budget is spent."""
        return self.budget is not None and self.calls >= self.budget

    def translate(self, word: str, lemma: str | None = None) -> list[str]:
        """Return the word's translations, or else its lemma's. This counts as one call."""
        word = word.lower()
        if self.exhausted and word not in self.asked:
            raise ValueError(f"The dictionary's budget of {self.budget} calls is spent.")
        self.asked.add(word)
        return list(self.entries.get(word) or self.entries.get(lemma or word, []))

    def fresh(self) -> "Dictionary":
        """Return the same dictionary with no calls counted."""
        other = copy.copy(self)
        other.asked = set()
        return other

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"Dictionary({len(self):,} words, budget={self.budget})"


DictionaryLike = Dictionary | Mapping[str, str | Iterable[str]] | str | os.PathLike[str] | None


def as_dictionary(dictionary: DictionaryLike, source: str, target: str) -> Dictionary:
    """Return the dictionary that an argument stands for, with no calls counted."""
    if dictionary is None:
        return Dictionary.wiktionary(target, source)
    if isinstance(dictionary, Dictionary):
        return dictionary.fresh()
    if isinstance(dictionary, Mapping):
        return Dictionary(dictionary)
    if is_path(dictionary):
        return Dictionary.read(dictionary)
    raise ValueError(f"dictionary must be a path or a mapping, not {type(dictionary).__name__}.")


def _dsl_pairs(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with gzip.open(path) as file:
            data = file.read(_MAX_UNPACKED_BYTES + 1)
        if len(data) > _MAX_UNPACKED_BYTES:
            raise ValueError(f"{path} unpacks to more than {_MAX_UNPACKED_BYTES:,} bytes.")
        lines = data.decode("utf-16-le").splitlines()
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise ValueError(f"{path} is not a whole Wiktionary .dsl.dz file: {error}") from None
    headword = ""
    for line in lines:
        if not line.startswith("\t"):
            headword = line.strip() or headword
        elif line.startswith("\t[m1]"):
            for translation in _DSL_SEPARATORS.split(_DSL_NOTES.sub(" ", line)):
                if translation := " ".join(translation.split()):
                    yield headword, translation


def _column_pairs(path: Path) -> Iterator[tuple[str, str]]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"{path} is a workbook; save the dictionary as CSV or tab-separated text.")
    if path.stat().st_size > _MAX_UNPACKED_BYTES:
        raise ValueError(f"{path} has more than {_MAX_UNPACKED_BYTES:,} bytes.")
    encoding = find_encoding(path)
    separator = find_separator(path, encoding)[0]
    lines = list(filter(str.strip, read_lines(path, encoding)))
    separator = separator if 2 * sum(separator in line for line in lines) > len(lines) else " "
    found = False
    # The Webis files are tab-separated and have entries for quotation marks.
    rows = delimited(path, encoding, separator, strict=False)
    for _, row in tab_separated(path, encoding) if separator == "\t" else rows:
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(cells) > 1:
            found = True
            listed = " ".join(cells[1:]) if separator == " " else cells[1]
            for translation in _LIST_SEPARATORS.split(listed.strip('"')):
                yield cells[0].strip('"') or cells[0], translation
    if not found:
        raise ValueError(f"{path} should have two columns: a source word and its translation.")


def _wiktionary_file(language: str) -> Path:
    """Return the file for English to `language`, downloading it if it is absent."""
    code = _VARIETIES.get(language, language)
    if code not in _SHA256:
        raise ValueError(
            f"There is no built-in dictionary for {language!r}; pass one of your own. "
            f"Built in are: {', '.join(_SHA256)}."
        )
    name = f"en-{_FILE_CODES.get(code, code)}-enwiktionary.dsl.dz"
    path = f"wiktionary/{name}"
    return find(path) or download(_ADDRESS + name, path, _SHA256[code])
