"""Pretrained sentence encoders: loading one, reading documents with it, and keeping the vectors."""

from cltq.sentences._cache import Encoder
from cltq.sentences._documents import DocumentEncoder
from cltq.sentences._languages import NO_LANGUAGE, codes_of, detect, language_name
from cltq.sentences._networks import DEFAULT, MANY_LANGUAGES, SMALL, EncoderError
from cltq.sentences._splitting import (
    LONGEST_DOCUMENT,
    readable_part,
    split_clauses,
    split_sentences,
)

__all__ = [
    "DEFAULT",
    "SMALL",
    "DocumentEncoder",
    "Encoder",
    "EncoderError",
    "split_clauses",
    "split_sentences",
]
