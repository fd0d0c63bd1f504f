"""A fitted model as one file. book/reference/files.md describes the format."""

from cltq.storage._archive import read_archive, write_archive
from cltq.storage._schema import restore_words, words_record
