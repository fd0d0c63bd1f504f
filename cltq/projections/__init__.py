"""Documents of two languages in one vector space."""

from cltq.projections._base import WordProjection
from cltq.projections.dci import DCI
from cltq.projections.parallel import KCCA, LSI, OPCA, SSMC, ParallelProjection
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
