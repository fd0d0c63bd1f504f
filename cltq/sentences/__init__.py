"""Pretrained sentence encoders: loading one, reading documents with it, and keeping the vectors."""

from cltq.sentences._cache import Encoder
from cltq.sentences._documents import DocumentEncoder
from cltq.sentences._languages import NO_LANGUAGE, codes_of, detect, language_name
from cltq.sentences._networks import DEFAULT, MANY_LANGUAGES, SMALL, EncoderError

__all__ = ["DEFAULT", "SMALL", "DocumentEncoder", "Encoder", "EncoderError"]
