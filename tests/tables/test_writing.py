import csv
import errno
import io
import os

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cltq
from cltq.study.files import defuse
from cltq.tables import write_sample


@given(st.text("a1;,\t=+-@ '\"\n", max_size=8))
def test_no_cell_is_a_formula_under_any_separator(text):
    csv.writer(buffer := io.StringIO()).writerow(["x", defuse(text)])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(buffer.getvalue()), delimiter=separator)
        assert not any(cell.lstrip(' "')[:1] in tuple("=+-@") for row in rows for cell in row)


def test_permissions_and_links_are_kept(model, tmp_path):
    (real := tmp_path / "real.cltq").touch(0o640)
    (link := tmp_path / "link.cltq").symlink_to(real)
    model.save(link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, cltq.load(real).classes_[1]) == (0o640, "positive")


def test_a_sample_with_an_added_sheet_is_kept(task, tmp_path):
    for _ in range(2):
        write_sample(task.test, path := tmp_path / "s.xlsx", 5)
    book = openpyxl.load_workbook(path)
    book.create_sheet("Notes").append(["mine"])
    book.save(path)
    with pytest.raises(ValueError, match="may hold your work"):
        write_sample(task.test, path, 5)


@pytest.mark.parametrize("output", ["report", "save", "scores"])
def test_outputs_are_tried_first_and_a_full_disk_is_named(
    output, model, task, tmp_path, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / ("out.csv" if output == "scores" else "out")
    with pytest.raises(ValueError, match=r"Cannot write.*no folder"):
        cltq.analyse("never read.csv", model=model, **{output: tmp_path / "no" / path.name})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"Cannot write {path}: No space left"):
        cltq.analyse(task.test, model=model, **{output: path})
    assert not list(tmp_path.iterdir())
