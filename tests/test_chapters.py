"""Every chapter runs for a reader who has no corpus, on synthetic reviews and the toy encoder."""

import multiprocessing
import os
import re
import shutil
from pathlib import Path

import pytest
from nbformat import read, write
from nbformat.v4 import new_code_cell, new_notebook

BOOK = Path(__file__).parents[1] / "book"
# Each chapter gets a process of its own, which is forked from one that has the libraries loaded.
FORKED = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
FORKED.set_forkserver_preload(["preloaded"])
AS_IN_JUPYTER = """
import os, sys
import matplotlib, nbformat
from IPython import InteractiveShell
from matplotlib_inline.backend_inline import configure_inline_support

os.chdir(path.parent)
os.environ.update(CLTQ_DATA="", CLTQ_CACHE=cache)
sys.stdout = sys.stderr = open(log, "w", encoding="utf-8", buffering=1)
shell = InteractiveShell.instance()
matplotlib.use("inline")
matplotlib.interactive(True)
configure_inline_support(shell, "inline")
for cell in nbformat.read(path, 4).cells:
    if cell.cell_type == "code":
        shell.run_cell(cell.source).raise_error()
"""


@pytest.fixture(autouse=True)
def _preloaded_is_found(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))


def run(path, folder):
    """Return whether a notebook ran to its end, and what it printed."""
    names = {"path": path, "cache": str(folder), "log": folder / "log"}
    process = FORKED.Process(target=exec, args=(AS_IN_JUPYTER, names))
    process.start()
    process.join()
    return process.exitcode == 0, names["log"].read_text("utf-8")


@pytest.mark.parametrize("path", sorted(BOOK.glob("[0-9]*.ipynb")), ids=lambda path: path.stem)
def test_a_chapter_runs_without_data(path, tmp_path, request):
    if path.stem.endswith("own-data"):  # It needs no corpus, but a real encoder.
        path = Path(shutil.copy(path, request.getfixturevalue("example").parent))
    finished, printed = run(path, tmp_path)
    assert finished, printed
    assert "<Figure size" in printed
    assert "Traceback" not in printed  # As where a result cannot be displayed.


def test_the_quick_starts_visible_cells_run_when_copied(tmp_path):
    cells = read(BOOK / "01-quick-start.ipynb", 4).cells
    shown = [cell for cell in cells if cell.cell_type == "code" and not cell.metadata.get("tags")]
    write(new_notebook(cells=[*shown, new_code_cell("print(result)")]), tmp_path / "copy.ipynb")
    finished, printed = run(tmp_path / "copy.ipynb", tmp_path)
    assert finished, printed
    assert re.search(r"positive +[78]\d\.\d%", printed)


def test_a_failing_cell_is_noticed(tmp_path):
    notebook = new_notebook(cells=[new_code_cell("assert 1 < 0, 'a false claim'")])
    write(notebook, tmp_path / "false.ipynb")
    finished, printed = run(tmp_path / "false.ipynb", tmp_path)
    assert not finished
    assert "a false claim" in printed
