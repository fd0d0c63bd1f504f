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
# The shop of [chapter 15](15-intervals.ipynb) exports its reviews at the end of each month: all of them so
# far, in German, French and Japanese. Its manager wants to know how many customers complain, where,
# and whether that is changing. We follow two months, in the field setting.
#
# | month | steps |
# | --- | --- |
# | March | get a first answer, check 150, report |
# | April | check the few new rows that are needed, report |
#
# To get the `cltq` command, run `pip install .` in [the project's folder](reference/running.md).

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
# ## March: a first answer
#
# The English file has a text and its stars. The export is as a German Excel would save it, with
# semicolons and the day first. It does not say which language a review is in.

# %%
english, reviews = helpers.get_shop()
english[["text", "rating"]].to_csv(folder / "en.csv", index=False)


def export(rows):
    rows.drop(columns="label").to_csv(
        folder / "all.csv", sep=";", date_format="%d.%m.%Y", index=False
    )


export(march := reviews[reviews["date"] < "2025-04"])

# %% [markdown]
# `--classes` turns stars into classes. With no English file, `--codebook codes.csv` or `--preset sentiment`
# would take the place of the first four flags. Each output begins with the line to type in a terminal.

# %%
fit = "--train en.csv --label rating --classes negative=1,2 --classes positive=4,5"
run(f"cltq estimate {fit} --data all.csv --by market --focus negative --save shop.cltq")

# %% [markdown]
# ## March: check 150
#
# Nobody has yet confirmed that the model reads these reviews as a person would. `--by` gives each market an
# equal part of the sample. With a name that ends in `.xlsx`, it comes with instructions and a dropdown.

# %%
shop = "--data all.csv --model shop.cltq --by market"
run(f"cltq sample {shop} -n 150 --out march.csv")

# %% [markdown]
# People who read those languages now fill in the `label` column, from the top. They may stop when time
# runs out, but should not skip the hard ones. Here the reviewers' own stars stand in for them.


# %%
def fill_in(name):
    sample = cltq.tables.read_table(folder / name)
    # In the sample, an apostrophe guards whatever a spreadsheet might take for a formula.
    texts = cltq.tables.read_table(folder / "all.csv")["text"].str.replace("'", "")
    stars = dict(zip(texts, exported["label"], strict=True))
    sample["label"] = sample["text"].str.replace("'", "").map(stars)
    sample.to_csv(folder / name, index=False)


exported = march
fill_in("march.csv")
question = f"{shop} --by product --date date --focus negative"
run(f"cltq estimate {question} --checked march.csv")

# %% [markdown]
# ## April: top up
#
# The export has grown by a third, and is sorted otherwise. March's labels say nothing of the new rows.
# cltq notices, widens its intervals, and gives the command to run.

# %%
export(exported := reviews.sort_values("product", kind="stable"))
run(f"cltq estimate {shop} --focus negative --checked march.csv")

# %% [markdown]
# That command keeps every label, and adds just the rows that are still needed. It can tell which, because
# [each text has a permanent random number](reference/inference.md#samples-that-last).

# %%
run(f"cltq sample {shop} --checked march.csv --out april.csv")
fill_in("april.csv")

# %% [markdown]
# ## April: a change to confirm
#
# The model sees more complaints about German music. It might only have begun to misread those reviews,
# so cltq names no change until the checks bear it out, and this sample has few rows of German music.

# %%
run(f"cltq estimate {question} --checked april.csv")

# %% [markdown]
# To check more of one group, top the sample up on an export of that group alone. The new file
# keeps all other labels.

# %%
export(exported.query("market == 'Germany' and product == 'music'"))
run(f"cltq sample {shop} --checked april.csv -n 120 --out music.csv")
export(exported)
fill_in("music.csv")

# %% [markdown]
# ## April: the report
#
# `--report out.html` writes one page that can be sent as it is. `cltq.analyse` does the same from
# Python, and in Jupyter its result shows as that report.

# %%
with contextlib.chdir(folder):
    flags = {"by": ["market", "product"], "date": "date", "focus": "negative"}
    found = cltq.analyse("all.csv", model="shop.cltq", checked="music.csv", **flags)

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
cells = found.table().query("`class` == 'negative'").set_index(truth.index).assign(truth=truth)
_, axes = plt.subplots(3, 3, figsize=(7, 6), sharex=True, sharey=True, layout="constrained")
for ax, (group, part) in zip(axes.flat, cells.groupby(level=[0, 1]), strict=True):
    months = ["Jan", "Feb", "Mar", "Apr"]
    ax.fill_between(months, part["low"], part["high"], alpha=0.2, label="95% interval")
    ax.plot(months, part["share"], marker="o", label="estimate")
    ax.plot(months, part["truth"], "X--", color="C4", label="truth")
    ax.set(title=" ".join(group), ylim=(0, 1))
axes[1, 0].set(ylabel="share of complaints")
axes[0, 0].legend(fontsize=8)
plt.show()

# %% tags=["remove-input", "prose"]
assert found.estimate.low["negative"] < complaint.mean() < found.estimate.high["negative"]
assert found.findings["by"][0] == {"market": "Germany", "product": "music"}
helpers.say(f"""
The true share of complaints is {complaint.mean():.0%}, and the report said {found.estimate.share["negative"]:.0%}. Of the 36 cells'
intervals, {cells.eval("low <= truth <= high").sum()} hold the truth. The report opens with the one real change, in German music. A cell's
interval rests on its own few labels, so it is wide wherever we did not check more.
""")

# %% [markdown]
# ## Recap
#
# - Start with a codebook, `--preset sentiment`, or thirty examples of each class.
# - Read the warnings, and what stands under "Can you trust it?"
# - If the answer matters, check 150 once, and top up each month.
#
# The reference has [every flag](reference/command.md), [the file formats](reference/files.md) and [the limits](reference/limits.md).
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
