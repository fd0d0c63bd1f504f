"""The stored results, and tidy ways to show them. This needs no cltq, and so loads at once."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display


def results(name):
    """Return a table that `make results` stored. These always come from the real corpora."""
    return pd.read_csv(Path(__file__).parent / "results" / f"{name}.csv", comment="#")


def wide():
    """Return every method's results on the wide benchmark, one row a task."""
    words = results("wide-words").groupby("task", as_index=False).mean()
    table = pd.concat([results("wide"), results("wide-rivals"), words.assign(method="word method")])
    return table.assign(family=table["task"].str.partition("/")[0]).reset_index(drop=True)


def by_task(table, columns, values, mean=True):
    """Return one row a task, and one for their mean."""
    wide = table.pivot_table(values, ["language", "domain"], columns, sort=False)
    wide.index = [" ".join(task) for task in wide.index]
    return pd.concat([wide, wide.mean().to_frame("mean").T]) if mean else wide


def mean(values):
    """Return the mean over some tasks, with its standard error."""
    return f"{np.mean(values):.3f} ± {pd.Series(values).sem():.3f}"


def show(table, digits=3, **options):
    """Display a table with a fixed number of decimals."""
    number = f"{{:.{digits}f}}".format
    # A name on the columns' axis would be printed over the row labels.
    table = table.rename_axis(columns=[None] * table.columns.nlevels)
    html = table.to_html(float_format=number, na_rep="", border=0, **options)
    return HTML(f'<div class="scrolls" tabindex="0" style="overflow-x: auto">{html}</div>')


def say(text):
    """Display a paragraph whose numbers come from the code, so that it cannot go stale."""
    display(Markdown(textwrap.dedent(text).strip()))
