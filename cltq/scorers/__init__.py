"""Scorers turn documents into class scores, and know their own bias. They make no intervals."""

from cltq.scorers._base import Scorer, text_keys
from cltq.scorers._given import given_scores
from cltq.scorers._part import Part
from cltq.scorers.encoder import EncoderScorer
from cltq.scorers.words import WordScorer
