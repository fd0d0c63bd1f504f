"""Tables as people save them: reading them, and writing a sample to check."""

from cltq.tables._checked import Sample, read_checked
from cltq.tables._collection import NO_DATE, Collection
from cltq.tables._dates import parse_dates
from cltq.tables._labels import Classes, class_rule, labelled, plain_label
from cltq.tables._predictions import Predictions
from cltq.tables._sample import write_sample
from cltq.tables._table import Source, Sources, Table, listed, read_table
from cltq.tables._writing import defuse, write_csv

__all__ = ["parse_dates", "read_table", "write_sample"]
