"""Pretrained sentence encoders: loading one, reading documents with it, and keeping the vectors."""

from cltq.sentences._cache import cached
from cltq.sentences._documents import DocumentEncoder
from cltq.sentences._hub import DEFAULT, SMALL, EncoderError, fastest_precision, load_network
from cltq.sentences._languages import NO_LANGUAGE, detect, language_name

__all__ = ["DEFAULT", "SMALL", "DocumentEncoder", "EncoderError"]
