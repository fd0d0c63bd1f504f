"""Samples for people to check, which last from one export to the next."""

from cltq.study.samples._design import Design, draw, work_out_design
from cltq.study.samples._files import (
    OWN_COLUMNS,
    UNSURE_WORDS,
    Draw,
    Entry,
    code_of,
    file_code,
    read_entries,
)
from cltq.study.samples._matching import Matched, match
from cltq.study.samples._sheet import write_sheet
