"""Run chapters from their scripts, and store the outputs in the paired notebooks."""

import sys
from pathlib import Path

import jupytext
import nbformat
import stored_data
from joblib import Parallel, delayed
from nbclient import NotebookClient


def store(script):
    notebook = jupytext.read(script)
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=script.parent)
    # Numbered ids and no version stamps keep the differences between runs small.
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if cell.metadata.get("tags"):  # Every tag hides the code on the site. So in Jupyter too.
            cell.metadata.jupyter = {"source_hidden": True}
        # Progress bars.
        if "outputs" in cell:
            cell.outputs = [o for o in cell.outputs if not o.get("text", "").startswith("\r")]
    notebook.metadata.pop("language_info", None)
    nbformat.write(notebook, script.with_suffix(".ipynb"))
    print(f"Stored {script.stem}")


if __name__ == "__main__":
    Parallel(n_jobs=2)(delayed(store)(Path(name)) for name in sys.argv[1:])
    stored_data.record()
