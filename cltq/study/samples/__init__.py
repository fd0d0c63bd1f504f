"""Samples for people to check, which last from one export to the next."""

from cltq.study.samples._drawing import draw
from cltq.study.samples._files import UNSURE_WORDS, Entry, read_entries
from cltq.study.samples._matching import Sample, place_entries
from cltq.study.samples._sheet import check_replaceable, write_sheet
