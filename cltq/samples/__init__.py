"""Samples for people to check, which last from one export to the next."""

from cltq.samples._drawing import draw
from cltq.samples._files import DOUBTS, Entry, read_entries
from cltq.samples._matching import Sample
from cltq.samples._sheet import check_replaceable, write_sheet
