"""A fitted model as one file. book/reference/files.md describes the format."""

from cltq.storage._archive import read_archive, write_archive
from cltq.storage._encoder import encoder_record, restore_encoder
from cltq.storage._words import restore_words, words_record
