"""What an analysis found, as sentences, tables, CSV, JSON, a figure and a page."""

from cltq.study.report._analysis import Analysis
from cltq.study.report._wording import WEAK_MATCHES, group_name
