"""Scorers turn documents into class scores, and know their own bias. They make no intervals."""

from cltq.scorers._reading import Reading
from cltq.scorers.encoder import OTHER, EncoderScorer
from cltq.scorers.words import WordScorer
