"""What an analysis found, as tables, CSV, JSON and a page."""

from cltq.report._findings import Findings
from cltq.report._page import render
