"""Cross-lingual text quantification: class shares in one language from labels in another."""

from cltq import (
    corpus,
    datasets,
    evaluation,
    inference,
    pivots,
    plots,
    presets,
    projections,
    quantifiers,
    sentences,
    tables,
    text,
)
from cltq.dictionary import Dictionary
from cltq.model import CrossLingualQuantifier, Estimate, MultilingualQuantifier, load
from cltq.study import Analysis, analyse
from cltq.support import __version__
from cltq.support.checks import QuantificationWarning
from cltq.support.downloads import DownloadError

__all__ = [
    "Analysis",
    "CrossLingualQuantifier",
    "Dictionary",
    "DownloadError",
    "Estimate",
    "MultilingualQuantifier",
    "QuantificationWarning",
    "analyse",
    "load",
]
