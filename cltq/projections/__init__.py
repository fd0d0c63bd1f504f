"""Documents of two languages in one vector space."""

from cltq.projections._base import WordProjection
from cltq.projections.completion import SSMC
from cltq.projections.dci import DCI
from cltq.projections.parallel import KCCA, LSI, OPCA, ParallelProjection
from cltq.projections.scl import SCL

__all__ = [
    "DCI",
    "KCCA",
    "LSI",
    "OPCA",
    "SCL",
    "SSMC",
    "ParallelProjection",
    "WordProjection",
]
