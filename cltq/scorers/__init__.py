"""Scorers turn documents into class scores, and know their own bias. They make no intervals."""

from cltq.scorers._base import Scorer
from cltq.scorers.words import WordScorer
