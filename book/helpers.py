"""What every chapter needs besides cltq: its data, the stored results, and tidy output."""

import sys
import warnings
from pathlib import Path

import myst_nb
import pandas as pd
from IPython.display import HTML

from cltq import QuantificationWarning, datasets, plots

REAL = datasets.has_webis()
_PLACE = {"language": ["de", "fr", "ja"], "domain": list(datasets.DOMAINS)}


def _show_warning(message, category, *place):
    # Without the file's path, which differs from one machine to the next.
    stream = sys.stdout if category is QuantificationWarning else sys.stderr
    print(f"{category.__name__}: {message}", file=stream)


warnings.showwarning = _show_warning
plots.use_style()


def get_task(language="de", domain="books"):
    """Return a task of Webis-CLS-10, or a synthetic one where the corpus is absent."""
    if REAL:
        return datasets.load_task(language, domain)
    print("Webis-CLS-10 is absent, so these reviews are SYNTHETIC German ones.")
    print("To fetch it, run cltq.datasets.load_task() once and restart the kernel.")
    return datasets.make_reviews(domain)


def results(name):
    """Return a table that `make results` stored. These always come from the real corpus."""
    return pd.read_csv(Path(__file__).parent / "results" / f"{name}.csv", comment="#")


def by_task(table, columns, values, mean=True):
    """Return one row a task, and one for their mean."""
    wide = table.pivot_table(values, list(_PLACE), columns, sort=False)
    wide.index = [" ".join(task) for task in wide.index]
    return pd.concat([wide, wide.mean().to_frame("mean").T]) if mean else wide


def show(table, digits=3, **options):
    """Display a table with a fixed number of decimals."""
    number = f"{{:.{digits}f}}".format
    # A name on the columns' axis would be printed over the row labels.
    table = table.rename_axis(columns=[None] * table.columns.nlevels)
    html = table.to_html(float_format=number, na_rep="", border=0, **options)
    return HTML(f'<div style="overflow-x: auto">{html}</div>')


def quote(**numbers):
    """Make numbers available to the prose, so that it cannot go stale."""
    for name, value in numbers.items():
        myst_nb.glue(name, round(float(value), 4), display=False)
