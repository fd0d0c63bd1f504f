"""From scores to shares, intervals and changes. It sees arrays, and nothing of text."""

from cltq.inference._adjustment import Adjustment, Anchored
from cltq.inference._anchor import Anchor, Topics
from cltq.inference._checked import checked_interval, rectify
from cltq.inference._groups import by_group, changes, small_groups
from cltq.inference._intervals import wilson
from cltq.inference._scores import FEW_DOCUMENTS, Scores

__all__ = ["Adjustment", "Scores", "by_group", "changes", "rectify", "wilson"]
