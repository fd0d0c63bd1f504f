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
# # How sure are we?
#
# A share without an interval invites more trust than it has earned. An interval that is too
# narrow is worse. This chapter shows
#
# - why the usual interval fails across languages, and what ours counts,
# - how a few checked labels give an interval that holds whatever the model does, and
# - how many labels are worth checking.
#
# Everything is in the field setting.

# %% tags=["hide-input"]
from dataclasses import replace

import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq
from cltq.evaluation.field import fit_field

# %%
task = helpers.get_task("de", "books").with_mix(positive=0.8)
if helpers.REAL:
    task = replace(task, dictionary=None)  # Wiktionary's, which is what users get.
model, reviews = fit_field(task), task.in_domain

# %% [markdown]
# ## The usual interval
#
# The textbook way is to resample the documents, estimate each time, and take the middle 95%.

# %%
rng = np.random.default_rng(0)
resamples = rng.integers(len(reviews), size=(1000, len(reviews)))
low, high = np.quantile(model.predict_samples(reviews["text"], resamples)[:, 1], [0.025, 0.975])
print(f"Bootstrap: {low:.0%} to {high:.0%}. The truth is 80%.")

# %% [markdown]
# It is narrow, and it would shrink to nothing on a million reviews. It counts only the luck of
# the draw, while the largest error, in where zero lies, is the same for every resample.
# `estimate` adds up five sources:
#
# | source | does it shrink with more documents? |
# | --- | --- |
# | each document's score is noisy | yes |
# | the rates are estimated, and the gap $\mathrm{tpr} - \mathrm{fpr}$ narrows across languages | no; it grows with the distance from the pool's mix |
# | the pool's mix is estimated from clues | hardly |
# | the collection may be on another topic than the pool | no |
# | some documents have no known word | no |
#
# [The reference](reference/method.md) gives each term. Their sizes were set on the German tasks,
# though French and Japanese are [not a blind test](10-unbalanced.ipynb).

# %%
model.estimate(reviews["text"])

# %% [markdown]
# ## Does it hold?
#
# *Coverage* is the share of the protocol's samples whose truth lies in the 95% interval. A wide
# interval covers cheaply, so we also give the *interval score* {cite:p}`gneiting2007`: the width,
# plus 40 times the distance of any miss. Lower is better. Beside ours stands a fixed ±0.25 around
# the same estimates. The figures are means over the last chapter's 36 runs.

# %% tags=["hide-input"]
field = helpers.results("field")
rows = field[field["method"].isin(["no labels", "calibrated", "given prevalence"])]
rows = pd.concat([rows, rows.assign(language="all")])
measures = ["coverage", "width", "score"]
table = rows.groupby(["method", "language"])[measures + [f"fixed_{m}" for m in measures]].mean()
table = table.loc[["no labels", "calibrated", "given prevalence"], ["de", "fr", "ja", "all"], :]
table.columns = pd.MultiIndex.from_product([["cltq", "fixed ±0.25"], measures])
overall = table.xs("all", level="language")
assert (overall["cltq", "coverage"] > 0.93).all()
assert (overall["cltq", "score"] < overall["fixed ±0.25", "score"]).all()
helpers.quote(
    width_without=overall["cltq", "width"]["no labels"],
    width_with=overall["cltq", "width"]["calibrated"],
)
helpers.show(
    table.rename(index={"calibrated": "calibrated on 100", "given prevalence": "mix given"}), 2
)

# %% [markdown]
# The intervals hold. Without labels they are cautious, and at a width of
# {glue:text}`width_without:.2f` not much narrower than the fixed rule, though they score better. We
# leave them so, since they have to serve languages that we could not test. After `calibrate` on 100
# labels, the width is {glue:text}`width_with:.2f`. One weak spot: given the pool's mix, Japanese
# intervals are too narrow, because its gap shrinks more than German's.
#
# ## Resting on checked labels
#
# Suppose that someone labels $n$ random documents. Counting their labels $y$ is unbiased, but
# noisy. The model's probability $f$ is known for every document, so we can see whether the sample
# happened to be more positive than the collection, and correct for it:
#
# $$
# \hat p = \bar y_\text{sample} + \lambda \left(\bar f_\text{collection} - \bar f_\text{sample}\right).
# $$
#
# This is *prediction-powered inference* {cite:p}`angelopoulos2023`. The correction averages zero
# whatever $f$ is, so a bad model adds no bias. With $\lambda$ the slope of $y$ on $f$, a useless
# model gets $\lambda = 0$, and we are back at counting.

# %%
f = model.score_documents(reviews["text"])[:, 1]
y = (reviews["label"] == "positive").to_numpy(float)
counted, powered = [], []
for _ in range(2000):
    rows = rng.choice(len(y), 100, replace=False)
    slope = np.polyfit(f[rows], y[rows], 1)[0]
    counted.append(y[rows].mean())
    powered.append(y[rows].mean() + slope * (f.mean() - f[rows].mean()))
assert np.std(powered) < np.std(counted)

# %% tags=["hide-input"]
ax = sns.kdeplot(
    pd.DataFrame({"counting 100 labels": counted, "prediction-powered": powered}),
    bw_adjust=1.5,
    common_norm=False,
)
ax.axvline(y.mean(), color="0.3", linestyle=":")
ax.set(
    xlabel="estimated share, over 2,000 draws of the sample",
    title="Both are centred on the truth, field setting",
)
plt.show()

# %% [markdown]
# `estimate` does this when it is given `checked`.

# %%
sample = reviews.sample(100, random_state=0)
result = model.estimate(reviews["text"], checked=sample["text"], checked_labels=sample["label"])
result

# %% [markdown]
# Over the 36 runs, with 500 draws of 100 labels in each, and beside Wilson's interval on the
# labels alone:

# %% tags=["hide-input"]
rows = field[field["method"].isin(["prediction-powered", "counting alone"])]
table = (
    pd.concat([rows, rows.assign(language="all")])
    .groupby(["method", "language"])[["AE", *measures]]
    .mean()
)
ours, alone = (table.loc[name, "all"] for name in ("prediction-powered", "counting alone"))
assert ours["coverage"] > 0.93
assert ours["width"] < alone["width"]
helpers.quote(
    width_own=ours["width"],
    ppi_ratio=ours["AE"] / alone["AE"],
    ppi_worth=100 * (alone["AE"] / ours["AE"]) ** 2,
)
helpers.show(table.loc[:, ["de", "fr", "ja", "all"], :].sort_index(level=0, sort_remaining=False))

# %% [markdown]
# The error is {glue:text}`ppi_ratio:.2f` times that of counting. So 100 labels with the model are
# worth about {glue:text}`ppi_worth:.0f` without it.
#
# ## How many labels?
#
# For one collection, the result can say how many more to check for the width that you want.

# %%
print(f"For a width of 10 points, check about {round(result.labels_needed(0.10), -1)} more.")

# %% [markdown]
# Checked labels thus have two uses, and their figures are not to be confused.
#
# | call | what it measures | width with 100 labels |
# | --- | --- | --- |
# | `estimate(checked=...)` | the very collection that the sample was drawn from | {glue:text}`width_own:.2f` |
# | `calibrate`, then `estimate` | later collections; here 200 documents at any mix | {glue:text}`width_with:.2f` |
#
# The second is the harder task, and the one in the headline table. Its error falls like this:

# %% tags=["hide-input"]
curve = field[field["method"].isin(["no labels", "learning curve"])]
means = curve.groupby("checked")["AE"].mean()
assert means.max() < means[0] + 0.001
japanese = curve.query("language == 'ja'").groupby("checked")["AE"].mean()
assert japanese[5] < 0.8 * japanese[0]
ax = sns.lineplot(curve, x="checked", y="AE", hue="language", marker="o", errorbar=None)
ax.set_xscale("symlog", linthresh=5, linscale=0.4)
ax.set_xticks(means.index, means.index)
ax.set(
    xlim=(-0.5, 480),
    ylim=(0, None),
    xlabel="checked labels",
    title="Error on new samples after calibrate, field setting",
)
plt.show()

# %% [markdown]
# In German and French a handful of labels changes little. In Japanese, where the clues are weak,
# five already help. Most of the gain has come by 100.
#
# ## Groups and changes
#
# Scores shift with the topic: music reviews do not praise in the words of book reviews. A model
# that is right about a mixed collection can therefore be wrong about each category in it. So a
# group's interval grows with the distance between its words and the pool's. We tested that on
# 3,000 reviews from three categories, each with a random mix of its own, drawn 20 times in German
# and 5 times in the other languages.

# %% tags=["hide-input"]
groups = helpers.results("groups")
groups = groups.assign(
    AE=(groups["share"] - groups["true"]).abs(),
    coverage=groups.eval("low <= true <= high"),
    width=groups["high"] - groups["low"],
)
table = groups.groupby(["checked", "language"])[["AE", "coverage", "width"]].mean()
assert table["coverage"].xs("de", level="language").min() >= 0.9
assert table["coverage"][100, "ja"] < 0.8
helpers.show(table, 2)

# %% [markdown]
# In German and French they hold, and they are wide. **In Japanese they do not hold:** its topics
# shift the scores about twice as far as the rule from German allows, and calibrating, which
# narrows the rest of the interval, lays that bare. If one category matters to you, fit on it
# alone, or check a sample of it.
#
# A change over time is easier. The error in the pool's mix is the same before and after, and it
# cancels, so `compare` is much sharper than two intervals side by side. Here the positive share
# truly rises by about 0.15.

# %%
before = task.test.iloc[::2]
after = cltq.datasets.thin(task.test.iloc[1::2], positive=0.65)
helpers.show(model.compare(before["text"], after["text"]), 2, index=False)

# %% [markdown]
# ## Recap
#
# Without labels, expect an interval of 15 to 20 points either way, and 25 in Japanese. A hundred
# checked labels give their own collection one of about 7, which no longer depends on the model
# being right. [The last chapter](12-own-data.ipynb) does all this from two spreadsheets.
#
# ## Exercise
#
# Spoil the model: tell it that the pool is 30% positive. Does the interval with checked labels
# still hold the true 80%?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
spoilt = fit_field(task, target_prevalence={"negative": 0.7, "positive": 0.3})
result = spoilt.estimate(reviews["text"], checked=sample["text"], checked_labels=sample["label"])
assert result.low["positive"] < 0.8 < result.high["positive"]
helpers.show(result.to_frame(), 2)
