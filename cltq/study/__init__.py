"""The command's side: from a user's tables to an answer, or to a sample for people to check."""

from cltq.study._analyse import analyse
from cltq.study._command import StudyFile, next_sheet
from cltq.study._sample import write_sample
from cltq.study._study_file import read_study
from cltq.study.report import Analysis

__all__ = ["Analysis", "analyse", "write_sample"]
