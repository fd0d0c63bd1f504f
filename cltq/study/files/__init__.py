"""Tables as people save them, to columns and back."""

from cltq.study.files._dates import parse_dates
from cltq.study.files._documents import NO_DATE, Columns, Documents, read_documents
from cltq.study.files._labels import (
    CRITICISED,
    MENTIONED,
    MISSING,
    NONE,
    UNSURE,
    Classes,
    LabelColumns,
    Rule,
    holds_ticks,
    looks_several,
    plain_label,
)
from cltq.study.files._mail import own_words
from cltq.study.files._numbers import read_numbers
from cltq.study.files._patterns import expanded, fits, is_pattern
from cltq.study.files._predictions import MOST_CLASSES, Predictions, parse_predictions
from cltq.study.files._table import Source, Sources, Table, read_table
from cltq.study.files._writing import defuse, restore, write_csv
