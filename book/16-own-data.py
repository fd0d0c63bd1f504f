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
# An online shop exports its German, French and Spanish reviews at the end of each month. Its analyst asks which themes
# customers criticise, in which market, and whether that is changing. We follow this study through March and April, in the field setting.
#
# The shop is invented, and its reviews are put together from model-written sentences. To follow along, type the commands in
# [a copy of the project](reference/running.md). The first estimate downloads a sentence encoder of 1.1 GB.
#
# ```bash
# pip install .
# cd book/example
# ```

# %% tags=["remove-cell"]
import shutil

import helpers
import matplotlib.pyplot as plt
from terminal import Terminal

import cltq

# The hidden cells run each command in a copy of the folder.
study = Terminal("example")

# %% [markdown]
# ## The study
#
# A study has three kinds of file. The **export** `exports/2025-03.csv` has a row for each review. It may be [any usual kind of table](reference/files.md).
# If your reviews' column is not called `text`, name it in the study file, as in `text = "Comment"`.

# %% tags=["remove-input"]
study.show_rows("exports/2025-03.csv", "id", "text")

# %% [markdown]
# The **codebook** `codes.csv` describes each theme in a line.

# %% tags=["remove-input"]
study.show("codes.csv", "text")

# %% [markdown]
# The **study file** `study.toml` holds [the command's flags](reference/command.md), so that you type them only once. `several` stands for `--several`, and
# lets a review mention any number of themes. `tone` stands for `--tone`, and also estimates how many reviews criticise each theme.

# %% tags=["remove-input"]
study.show("study.toml", "toml")

# %% [markdown]
# ## March: a first guess
#
# ```bash
# cltq estimate --study study.toml
# ```

# %% tags=["remove-input"]
study.run("cltq estimate --study study.toml")
guess = study.analyse()

# %% [markdown]
# Do not act on this answer. It rests on four lines of description, which [can miss most of a theme](14-codebook.ipynb#the-benchmark-of-whole-reviews).
#
# ## March: check 150 reviews
#
# ```bash
# cltq sample --study study.toml -n 150
# ```

# %% tags=["remove-input"]
study.run("cltq sample --study study.toml -n 150")

# %% [markdown]
# People who read the three languages now fill in this workbook, from the top, and save it under the same name.
# Under each theme they choose `mentioned` or `criticised`, or leave the cell empty. They tick `none` if no theme fits. Stopping early is safe, but widens the ranges.
# In this example, a script enters the known, model-labelled answers in their place.
#
# ```bash
# python fill_in.py check-1.xlsx
# ```

# %% tags=["remove-input"]
study.run("python fill_in.py check-1.xlsx")
study.show_rows("check-1.xlsx", "text", "none")

# %% [markdown]
# The study file's pattern `check-*.xlsx` finds the sheet, so the same command now uses the labels.
#
# ```bash
# cltq estimate --study study.toml
# ```

# %% tags=["remove-input"]
study.run("cltq estimate --study study.toml")
checked = study.analyse()

# %% [markdown]
# ## April: the next export
#
# Put the new export beside the old one. March's labels say nothing about April, so draw the sample again.
# Without `-n`, the command draws about the same share of the new reviews. The new sheet holds the old labels, and blank rows for April.
#
# ```bash
# cp later/2025-04.csv exports/
# cltq sample --study study.toml
# ```

# %% tags=["remove-input"]
shutil.copy(study.folder / "later/2025-04.csv", study.folder / "exports")
study.run("cltq sample --study study.toml")

# %% [markdown]
# Have the blank rows filled in, and estimate again.
#
# ```bash
# python fill_in.py check-2.xlsx
# cltq estimate --study study.toml
# ```

# %% tags=["remove-input"]
study.run("python fill_in.py check-2.xlsx")
study.run("cltq estimate --study study.toml")

# %% [markdown]
# ## The report
#
# Each estimate also writes `report.html`, a single page that you can send on. In Python, [`cltq.analyse`](reference/command.md#from-python) takes the same
# flags as arguments, and Jupyter shows its result as that report.

# %% tags=["remove-input"]
found = study.analyse()
found

# %% [markdown]
# ## Were the answers right?
#
# We know every label of this example. The figure sets March's two answers beside the truth.

# %% mystnb={"image": {"alt": "Each theme's share in March, from the codebook alone and with 150 checks, beside the truth. The first guesses are too low, and the checked estimates lie near the truth."}} tags=["remove-input"]
true = study.true_shares("exports/2025-03.csv")
helpers.plot_intervals({"the codebook alone": guess.estimate, "150 checks": checked.estimate}, true)
plt.show()

# %% tags=["remove-input", "prose"]
guessed, corrected = (x.estimate.to_frame().assign(true=true) for x in (guess, checked))
held = [table.eval("low <= true <= high").sum() for table in (guessed, corrected)]
assert (guessed["share"] < true).all()
assert found.findings[["by", "class"]].iloc[0].tolist() == [
    {"market": "Spain"},
    "delivery (negative)",
]
helpers.say(f"""
Every first guess was too low, by up to {100 * (true - guessed["share"]).max():.0f} points, and {held[0]} of their {len(true)} intervals held the truth. With checks, the largest error was
{100 * (true - corrected["share"]).abs().max():.0f} points, and {held[1]} intervals held. April's report found the one change that we built in, which is the criticism of deliveries in Spain.
These reviews repeat their sentences, so the model learns them easily. Expect [wider intervals](14-codebook.ipynb#the-benchmark-of-whole-reviews) on real reviews.
""")

# %% [markdown]
# ## Recap
#
# Write a codebook and a study file once, and check 150 reviews. Then, each month:
#
# 1. Put the new export into `exports`.
# 2. Run `cltq sample --study study.toml`, and have the sheet that it names filled in.
# 3. Run `cltq estimate --study study.toml`, read its warnings, and send the report.
#
# With labelled examples, write `train = "examples.csv"` in the study file. For overall sentiment, replace `codebook`, `several` and `tone` by `preset = "sentiment"`.
#
# ## Exercise
#
# A colleague's export has dates such as `03/04/2009`. How does cltq read them?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
try:
    cltq.tables.parse_dates(["03/04/2009", "05/06/2009"])
except ValueError as error:
    print(error)
# One date that fits a single order settles the whole column.
cltq.tables.parse_dates(["03/04/2009", "25/06/2009"]).dt.month.tolist()
