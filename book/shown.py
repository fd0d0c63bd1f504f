"""The stored results, and tidy ways to show them. It loads at once."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display

_RESULTS = Path(__file__).parent / "results"


def results(name):
    """Return a table that `make results` stored. These always come from the real corpora."""
    return pd.read_csv(_RESULTS / f"{name}.csv", comment="#")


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


def accuracies():
    """Return each task's accuracy in percent, for the methods of the 2015 paper."""
    scl = results("rates").query("projection == 'SCL' and searched and classifier == 'hard'")
    runs = pd.concat([results("accuracy"), results("parallel"), scl.assign(method="SCL")])
    table = 100 * by_task(runs, "method", "accuracy")
    return table.assign(translation=table.get("MT", table["word by word"]))


def scored(runs):
    """Add the error, coverage and width to rows that have ``true, share, low, high``."""
    return runs.assign(
        AE=abs(runs["share"] - runs["true"]),
        coverage=runs["true"].between(runs["low"], runs["high"]),
        width=runs["high"] - runs["low"],
    )


def summary(groups, *more):
    """Return each group's mean error, coverage and width, and its worst row's figures."""
    table = groups[[*more, "AE", "coverage", "width"]].mean()
    table["worst AE"] = groups["AE"].max()
    if groups.obj["coverage"].dtype != bool:  # One interval alone has the coverage 0 or 1.
        table["worst coverage"] = groups["coverage"].min()
    return table


def beside_the_paper(measure, published_measure):
    """Display the 2019 paper's table with our errors and tests, and its own errors in brackets."""
    from cltq.evaluation import PaperTable

    methods = ["projection", "quantifier"]
    published = results("published-2019").query("measure == @published_measure")
    theirs = by_task(published, methods, "value")
    theirs = theirs[sorted(theirs, key=lambda method: method[0] == "DCI")]
    ours = results("quantification").query("measure == @measure")
    errors, tests = (by_task(ours, methods, c, mean=False) for c in ("value", "p_published"))
    cells = PaperTable(errors[theirs.columns], tests[theirs.columns]).to_frame(best="<b>{}</b>")
    cells += theirs.map("<br>({:.3f})".format)
    return show(cells.rename(index=lambda name: name.replace(" ", "&nbsp;")), escape=False)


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


def timings(name):
    """Display a table of times, and what they were measured on."""
    table = results(name).drop(columns="seed", errors="ignore")
    table = table.rename(columns=lambda column: column.replace("_", " "))
    numbers = table.select_dtypes("number").map(lambda x: f"{x:,.0f}" if x >= 100 else f"{x:.3g}")
    html = table.assign(**numbers.replace("nan", "")).to_html(index=False, border=0, na_rep="")
    display(HTML(f'<div tabindex="0" style="overflow-x: auto">{html}</div>'))
    source = (_RESULTS / f"{name}.csv").read_text("utf-8").splitlines()[0]
    say(f"*Measured on {source.removeprefix('# data: ')}.*")


def say(text):
    """Display a paragraph whose numbers come from the code, so that it cannot go stale."""
    display(Markdown(textwrap.dedent(text).strip()))
