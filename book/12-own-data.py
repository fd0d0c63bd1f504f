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
# A shop has English reviews with stars, and a German export with none. A manager wants to know
# how many German customers are happy, in which category, and whether that is changing. This
# chapter goes from two spreadsheets to a report:
#
# 1. export,
# 2. estimate,
# 3. check 100,
# 4. estimate again, and report.
#
# We play the shop with real reviews, thinned to 80% positive, so that at the end we can compare
# with the truth. This is the field setting. To get the `cltq` command for yourself, run
# `pip install .` in a clone of the repository.

# %% tags=["hide-input"]
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import helpers
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

import cltq

task = helpers.get_task("de", "books")
scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)


def run(command):
    """Run a cltq command in the scratch folder, and show what it prints."""
    print(f"$ {command}\n")
    program, *flags = shlex.split(command)
    if not helpers.REAL and "--train" in flags:
        pd.Series(task.dictionary).to_csv(folder / "words.csv", header=False)
        flags += ["--dictionary", "words.csv"]
    path = Path(sys.executable).parent / program
    done = subprocess.run([path, *flags], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    print(done.stdout, end="")


# %% [markdown]
# ## 1. Export
#
# The English file has a text and its stars. The German one is as a German Excel would save it:
# semicolons, an old code page, and dates with the month's name.

# %%
english = task.source_pool.groupby("domain").head(2000)
english[["text", "rating"]].to_csv(folder / "en.csv", index=False)

reviews = cltq.datasets.thin(task.target_pool, positive=0.8)
reviews = reviews.sample(min(3000, len(reviews)), random_state=0).reset_index(drop=True)
export = reviews[["text", "domain", "date"]].set_axis(["Text", "Kategorie", "Datum"], axis=1)
export.to_csv(folder / "de.csv", sep=";", encoding="cp1252", errors="replace", index=False)
export[["Kategorie", "Datum"]].head(3)

# %% [markdown]
# ## 2. Estimate
#
# `--classes` turns stars into classes. The separator, the encoding and the dates need no flags.
# Each output begins with the line to type in a terminal.

# %%
fit = "--train en.csv --label rating --classes negative=1,2 --classes positive=4,5"
run(f"cltq estimate {fit} --data de.csv --language de --by Kategorie")

# %% [markdown]
# Most customers are happy, then. The interval is too wide to say much more.
#
# ## 3. Check 100

# %%
run("cltq sample --data de.csv -n 100 --out to-check.csv")
sample = cltq.tables.read_table(folder / "to-check.csv")
sample.columns.tolist()

# %% [markdown]
# Someone who reads German now fills in the `label` column, from the top. They may stop early, but
# must not skip the hard ones. Here the reviewers' own stars stand in for that person.

# %%
texts = cltq.tables.read_table(folder / "de.csv")["Text"]
sample["label"] = sample["text"].map(dict(zip(texts, reviews["label"], strict=True)))
sample.to_csv(folder / "to-check.csv", index=False)

# %% [markdown]
# ## 4. Estimate again, and report

# %%
run(
    f"cltq estimate {fit} --data de.csv --language de --checked to-check.csv --report out.html --save de.cltq"
)

# %% [markdown]
# `out.html` is one page that can be sent as it is. All of this is there from Python too, where
# the result shows as that same report. This time we add the categories and the years.

# %%
found = cltq.analyse(
    folder / "de.csv",
    model=folder / "de.cltq",
    checked=sample,
    by="Kategorie",
    date="Datum",
    per="year",
)
found

# %% [markdown]
# ## The truth

# %% tags=["hide-input"]
years = cltq.tables.parse_dates(reviews["date"], "de").dt.year.astype(str)
positive = reviews["label"] == "positive"
truth = pd.concat(
    [
        pd.Series({"all": positive.mean()}),
        positive.groupby(reviews["domain"]).mean(),
        positive.groupby(years).mean(),
    ]
)
table = found.to_frame().query("`class` == 'positive' and documents >= 100")
table = table.assign(truth=table["group"].map(truth))
_, ax = plt.subplots(figsize=(8, 3.4))
ax.vlines(table["group"], table["low"], table["high"], linewidth=7, alpha=0.3)
sns.scatterplot(table, x="group", y="share", label="estimate, with its 95% interval", ax=ax)
sns.scatterplot(table, x="group", y="truth", label="truth", marker="X", s=60, ax=ax)
ax.set(
    xlabel="",
    ylabel="share positive",
    ylim=(0.3, 1.02),
    title="Groups of 100 reviews or more, field setting",
)
ax.legend(loc="lower left")
held = table.eval("low <= truth <= high")
assert held.iloc[0]
if helpers.REAL:
    lead = table.set_index("group")[["share", "truth"]].T.eval("music - dvd")
    assert lead["share"] > 0.05 > abs(lead["truth"])
print(f"{held.sum()} of {len(held)} intervals hold the truth.")

# %% [markdown]
# The groups were all calibrated on the same 100 reviews, so they share that sample's luck, and
# tend to err to the same side. Topics add [errors of their own](11-intervals.ipynb): music looks
# happier than DVDs, and is not. Do not rank groups whose intervals overlap this much.
#
# ## Next month
#
# The saved model needs neither the English file nor the dictionary, and streams a file of any
# size.

# %%
task.test[["text"]].to_csv(folder / "more.csv", index=False)
run("cltq estimate --model de.cltq --data more.csv")

# %% [markdown]
# This batch is in fact half positive, and the model follows it there. The interval is wide again:
# the batch holds only books, its mix is far from the pool's, and the 100 labels were not drawn from
# it.
#
# ## Recap
#
# - Fit on the documents that you want to measure, or on others of the same kind.
# - Read the warnings, and the words in the report.
# - If the answer matters, check 100.
#
# The reference has [every flag](reference/command.md), [the file formats](reference/files.md) and
# [the limits](reference/limits.md).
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
