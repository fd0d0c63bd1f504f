# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Use it on your own data
#
# The shop of [chapter 13](13-intervals.ipynb) has English reviews with stars, and one export in
# German, French and Japanese with none. Its manager wants to know how many customers complain, in
# which market and about what, and whether that is changing. This chapter goes from two spreadsheets
# to a report:
#
# 1. export,
# 2. get a first answer,
# 3. check 150,
# 4. report.
#
# At the end we compare with the truth. To get the `cltq` command for yourself, run
# `pip install ".[encoder]"` in [the project's folder](reference/running.md).

# %% tags=["hide-input"]
import contextlib
import shlex
from pathlib import Path

import helpers
import matplotlib.pyplot as plt
from typer.testing import CliRunner

import cltq
from cltq.cli import app

folder, encoder = Path(helpers.SCRATCH.name), helpers.get_encoder()


def run(command):
    """Run a cltq command in the scratch folder, and show its result and warnings."""
    print(f"$ {command}\n")
    flags = shlex.split(command)[1:]
    if not helpers.REAL and "--train" in flags:
        flags += ["--encoder", encoder]
    with contextlib.chdir(folder):
        done = CliRunner().invoke(app, flags)
    assert done.exit_code == 0, done.stderr
    said = [
        line for line in done.stderr.splitlines() if line.startswith(("Warning", "Note", "Wrote"))
    ]
    print(*said, done.stdout, sep="\n", end="")


# %% [markdown]
# ## 1. Export
#
# The English file has a text and its stars. The export is as a German Excel would save it, with
# semicolons and the day first. It does not say which language a review is in.

# %%
english, reviews = helpers.get_shop()
english[["text", "rating"]].to_csv(folder / "en.csv", index=False)
export = reviews.drop(columns="label")
export.to_csv(folder / "all.csv", sep=";", date_format="%d.%m.%Y", index=False)
export.drop(columns="text").head(3)

# %% [markdown]
# ## 2. A first answer
#
# `--classes` turns stars into classes. With no English file, `--preset sentiment` would take the place
# of the first four flags. Each output begins with the line to type in a terminal.

# %%
fit = "--train en.csv --label rating --classes negative=1,2 --classes positive=4,5"
run(f"cltq estimate {fit} --data all.csv --by market --save shop.cltq")

# %% [markdown]
# Most customers are content, and Japan seems to complain most. But nobody has yet confirmed that the
# model reads these reviews as a person would.
#
# ## 3. Check 150
#
# `--by` gives each market an equal part of the sample, and `--model` favours the reviews in doubt.

# %%
run("cltq sample --data all.csv -n 150 --by market --model shop.cltq --out to-check.csv")
sample = cltq.tables.read_table(folder / "to-check.csv")
sample.drop(columns="text").head(3)

# %% [markdown]
# People who read those languages now fill in the `label` column, from the top, and leave `chance`
# as it is. They may stop early, but must not skip the hard ones. Here the reviewers' own stars stand
# in for them.

# %%
texts = cltq.tables.read_table(folder / "all.csv")["text"]
# In the sample, an apostrophe guards whatever a spreadsheet might take for a formula.
stars = dict(zip(texts.str.replace("'", ""), reviews["label"], strict=True))
sample["label"] = sample["text"].str.replace("'", "").map(stars)
sample.to_csv(folder / "to-check.csv", index=False)

# %% [markdown]
# ## 4. Report
#
# This line writes the report, one page that can be sent as it is:
#
# ```bash
# cltq estimate --model shop.cltq --data all.csv --checked to-check.csv --by market --by product --date date --focus negative --report out.html
# ```
#
# `cltq.analyse` does the same from Python, and in Jupyter its result shows as that report. Its opening
# sentences allow for having compared nine groups, so their ranges are wider than those further down.

# %%
found = cltq.analyse(
    folder / "all.csv",
    model=folder / "shop.cltq",
    checked=folder / "to-check.csv",
    by=["market", "product"],
    date="date",
    focus="negative",
)

# %% tags=["remove-input"]
from dataclasses import replace
from datetime import date

# With a fixed date, so that this page is the same on every run.
replace(found, date=date(2025, 5, 1))

# %% [markdown]
# ## The truth

# %% mystnb={"image": {"alt": "Nine panels of complaints by month, one for each market and product. Estimate and truth are flat in eight, and both rise in German music."}} tags=["hide-input"]
complaint = reviews["label"] == "negative"
truth = complaint.groupby([reviews["market"], reviews["product"], reviews["date"].dt.month]).mean()
cells = found.cells.query("`class` == 'negative'").set_index(truth.index).assign(truth=truth)
_, axes = plt.subplots(3, 3, figsize=(7, 6), sharex=True, sharey=True, layout="constrained")
for ax, (group, part) in zip(axes.flat, cells.groupby(level=[0, 1]), strict=True):
    months = ["Jan", "Feb", "Mar", "Apr"]
    ax.fill_between(months, part["low"], part["high"], alpha=0.2, label="95% interval")
    ax.plot(months, part["share"], marker="o", label="estimate")
    ax.plot(months, part["truth"], "X--", color="C4", label="truth")
    ax.set(title=" ".join(group), ylim=(0, 0.65))
axes[1, 0].set(ylabel="share of complaints")
axes[0, 0].legend(fontsize=8)
plt.show()

# %% tags=["remove-input", "prose"]
assert found.estimate.low["negative"] < complaint.mean() < found.estimate.high["negative"]
assert "Germany / music rose" in found._repr_html_()
assert sample["label"].notna().all()
helpers.say(f"""
The true share of complaints is {complaint.mean():.0%}, and the report said {found.estimate.share["negative"]:.0%}. Of the 36 cells'
intervals, {cells.eval("low <= truth <= high").sum()} hold the truth. The report names the one real change, in German music. A group's
months tend to err to the same side, so trust its course more than its level.
""")

# %% [markdown]
# ## Next month
#
# `--model shop.cltq` needs no English file, and streams an export of any size. Draw a new sample for
# it: last month's checked file says nothing about this month's reviews, and is refused.
#
# ## Recap
#
# - Start with `--preset sentiment`, or with thirty or more examples of each class.
# - Read the warnings, and the report's verdict.
# - If the answer matters, check 150.
#
# `--weight` takes survey weights, `--scores` writes each row's probabilities, and `--examples` quotes
# typical reviews in the report. The reference has [every flag](reference/command.md), [the file
# formats](reference/files.md) and [the limits](reference/limits.md).
#
# ## Exercise
#
# A colleague sends dates such as `03/04/2009`. What does cltq make of them?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
try:
    cltq.tables.parse_dates(["03/04/2009", "05/06/2009"])
except ValueError as error:
    print(error)
# One date that fits a single order settles the whole column.
cltq.tables.parse_dates(["03/04/2009", "25/06/2009"]).dt.month.tolist()
