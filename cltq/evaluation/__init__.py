"""Error measures, the sampling protocol, and comparisons of quantifiers."""

from cltq.evaluation.comparison import PaperTable, compare_methods, paper_table
from cltq.evaluation.measures import ae, interval_score, kld, rae
from cltq.quantifiers.protocol import Samples, draw_samples

__all__ = [
    "PaperTable",
    "Samples",
    "ae",
    "compare_methods",
    "draw_samples",
    "interval_score",
    "kld",
    "paper_table",
    "rae",
]
