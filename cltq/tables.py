"""Reading tables as people save them, and writing a sample for people to check."""

from cltq.study import write_sample
from cltq.study.files import parse_dates, read_table

__all__ = ["parse_dates", "read_table", "write_sample"]
