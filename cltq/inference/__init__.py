"""From scores to shares, intervals and changes. It sees arrays, and nothing of text."""

from cltq.inference._adjustment import Adjustment, worth
from cltq.inference._anchor import Anchor, Anchored
from cltq.inference._cells import Cells, crossed
from cltq.inference._checked import Checked, locate, rectify
from cltq.inference._design import choose, inclusion
from cltq.inference._intervals import wilson
from cltq.inference._scores import FEW_DOCUMENTS, Scores
from cltq.inference._shift import Contrast, ShiftPrior, student
from cltq.inference._shifted import Shifted, against_the_rest
from cltq.inference._supplied import Supplied
from cltq.inference._topics import Topics, distance
from cltq.inference._whole import Whole

__all__ = ["Cells", "Checked", "Scores", "Supplied", "Whole", "choose", "rectify", "wilson"]
