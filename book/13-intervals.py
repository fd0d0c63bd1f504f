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
# A shop sells books, DVDs and music in Germany, France and Japan. Its manager asks what share of the
# reviews are complaints, where, and whether that is changing. This chapter shows
#
# - why the usual interval is too narrow, and how groups and changes get intervals that hold,
# - how 150 checked labels correct the answer, whatever the model does, and
# - how often all that comes out right.
#
# The reviews are real. We dealt them out over four months, so we know the truth: complaints about
# German music rise from 5% to 40%, and nothing else changes. This is the field setting, and the chapter
# needs the `encoder` extra.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq

# %%
english, export = helpers.get_shop()
model = cltq.MultilingualQuantifier(helpers.get_encoder()).fit(english["text"], english["label"])
scores = model.scores(export["text"])  # Read once, for all that follows.
y = (export["label"] == "negative").to_numpy(float)
print(f"{len(export):,} reviews, of which {y.mean():.1%} are complaints.")
model.estimate(scores)

# %% [markdown]
# ## The usual interval
#
# The textbook way is to resample the documents, estimate each time, and take the middle 95%.

# %%
rng = np.random.default_rng(0)
resamples = rng.integers(len(export), size=(200, len(export)))
low, high = np.quantile(model.predict_samples(scores, resamples)[:, 0], [0.025, 0.975])
print(f"Bootstrap: {low:.0%} to {high:.0%}.")

# %% [markdown]
# Here it happens to hold the truth. But it would shrink to nothing on a million reviews. It counts only the luck of the
# draw. The largest error, [the shift](11-encoder.ipynb), is the same in every resample.
#
# ## Cells
#
# A *cell* is one market, one product and one month. cltq estimates all cells together, and keeps
# track of which errors they share.
#
# | error | shared by | with more documents |
# | --- | --- | --- |
# | the language's shift | all cells of that language | stays |
# | the subject's shift: music is not praised in the words of books | all months of that group | stays |
# | the classes' separation is misjudged | all cells, by how far each lies from its language's mix | stays |
# | each document's score is noisy | none | shrinks |
#
# A total, a group and a change are all weighted sums of the same cells, so they cannot contradict
# each other. And an error that two cells share cancels in their difference. That is why a change can
# be clear while the two months' intervals overlap. Here is each group's change in complaints,
# from January to April.

# %%
first = cltq.analyse(export, model=model, by=["market", "product"], date="date")
trends = first.trends.query("`class` == 'negative'").drop(columns=["class", "before", "after"])
trends.index = [" ".join(by.values()) or "all" for by in trends.pop("by")]
assert trends["low"]["Germany music"] > 0
helpers.show(trends, 2)

# %% [markdown]
# The intervals answer two different questions. That of a **share** describes these very documents. That
# of a **change** or a difference also allows for the luck of who wrote: two months differ a little
# even when the customers feel the same, and a claim of change has to exceed that.
#
# ## Resting on checked labels
#
# Suppose that someone labels $n$ random documents. Counting their labels $y$ is unbiased, but
# noisy. The model's probability $f$ is known for every document, so we can see whether the sample
# happened to hold more complaints than the collection, and correct for it:
#
# $$
# \hat p = \bar y_\text{sample} + \lambda \left(\bar f_\text{collection} - \bar f_\text{sample}\right).
# $$
#
# This is *prediction-powered inference* ([Angelopoulos and others, 2023](reference/bibliography.md#checked-labels)). The
# correction averages zero whatever $f$ is, so a bad model adds no bias. With $\lambda$ the slope of
# $y$ on $f$, a useless model gets $\lambda = 0$, and we are back at counting.
#
# We can often do better still by checking the documents that the model is unsure of
# ([Zrnic and Candès, 2024](reference/bibliography.md#checked-labels)). Each label then counts by one over its chance of
# being drawn, which keeps the estimate unbiased.

# %%
f = scores.probabilities[:, 0]
doubt = np.sqrt(f * (1 - f)) + 0.08


def powered(rows, weights):
    slope = np.polyfit(f[rows], y[rows], 1, w=np.sqrt(weights))[0]
    return np.average(y[rows] - slope * f[rows], weights=weights) + slope * f.mean()


draws = []
for _ in range(2000):
    rows, chosen = rng.choice(len(y), 150), rng.choice(len(y), 150, p=doubt / doubt.sum())
    draws.append([y[rows].mean(), powered(rows, np.ones(150)), powered(chosen, 1 / doubt[chosen])])
draws = pd.DataFrame(draws, columns=["counted", "prediction-powered", "and chosen by doubt"])
assert draws.std().idxmax() == "counted"
assert np.allclose(draws.mean(), y.mean(), atol=0.005)

# %% mystnb={"image": {"alt": "Three distributions of the estimate, all centred on the truth. Counting's is the widest."}} tags=["hide-input"]
ax = sns.kdeplot(draws, bw_adjust=1.5, common_norm=False)
ax.axvline(y.mean(), color="0.3", linestyle=":")
ax.set(xlabel="estimated share of complaints, over 2,000 draws of 150 labels", yticks=[])
plt.show()

# %% [markdown]
# `estimate` does this when it is given `checked`. The result can say how many more to check.

# %%
sample = export.sample(150, random_state=0)
result = model.estimate(scores, checked=sample["text"], checked_labels=sample["label"])
print(f"For a width of 5 points, check about {round(result.labels_needed(0.05), -1)} more.")
result

# %% [markdown]
# The labels reach the cells too. Each cell's few labels give a noisy estimate of its error. Since
# cells share errors, they inform each other, and each is corrected as far as the labels can show. A
# group with no labels keeps the doubt about its own subject.
#
# ## Does it hold?
#
# `make results` draws many such exports, with 150 reviews in each of the 36 cells and a mix that drifts
# at random. The encoder gets the three languages together; the word method gets each as a collection
# of its own, with its own 150 labels. A *group* is one product in one market.
# The Webis reviews are among those that both methods' constants were tuned on.

# %% tags=["hide-input"]
cells = helpers.results("cells")
table = cells.groupby(["scorer", "checked", "level"]).agg(
    AE=("AE", "mean"),
    width=("width", "mean"),
    coverage=("coverage", "mean"),
    **{"in the worst language": ("coverage", "min")},
)
assert cells["coverage"].min() >= 0.9
assert cells["off_total"].max() < 0.005
helpers.show(table)

# %% [markdown]
# Both methods' intervals hold, and all are wide: 150 labels say little about any one group.
#
# The report also names the groups that differ from the rest. The next table scores the interval of that
# difference, on 100 smaller exports with 50 reviews in a cell.

# %% tags=["hide-input"]
differences = helpers.results("differences").replace({"domain": "product", "language": "market"})
table = differences.groupby(["scorer", "checked", "by"]).agg(
    AE=("AE", "mean"),
    width=("width", "mean"),
    coverage=("coverage", "mean"),
    **{"at worst": ("coverage", "min")},
)
short = differences.query("coverage < 0.9")[["scorer", "language", "checked"]]
assert short.to_numpy().tolist() == [["words", "ja", 0]]
helpers.show(table)

# %% [markdown]
# One falls short: the word method's in Japanese, without labels. There a product shifts the scores
# [further than in any other language](reference/method.md#where-the-constants-come-from), and every export repeats that same shift.
# Check a sample before you rank groups with the word method.
#
# When the dates are shuffled, every claim of a change is false, and 95% intervals should make such
# claims 5% of the time. The figures for a group come from the larger exports, in the worst language, and
# the others from the smaller ones. For the word method, a market is the whole collection.

# %% tags=["hide-input"]
shuffled = pd.concat([cells.dropna().assign(level="group"), helpers.results("shuffles")])
table = shuffled.pivot_table("false_changes", ["scorer", "checked"], "level", "max", sort=False)
assert table.max(axis=None) <= 0.06
helpers.show(table.rename(columns={"language": "market"}))

# %% [markdown]
# Real changes are found. Here one product's complaints rise from 3% to 15%, and the table gives how
# often `compare` finds the rise. The model was fitted on all three products.

# %% tags=["hide-input"]
rise = helpers.results("rise").rename(columns={"documents": "a month"})
table = rise.pivot_table("found", ["scorer", "a month"], "language")
table["worst product"] = rise.groupby(["scorer", "a month"])["found"].min()
assert table["worst product"]["encoder", 600] >= 0.9
helpers.show(table, 2)

# %% [markdown]
# What are 100 checked labels worth? These are means over the 19 two-class tasks of [the wide
# benchmark](12-wide.ipynb). Counting gets the same finite-population correction as the other two.
# *Random* is prediction-powered on a random sample, and *chosen* draws by doubt.

# %% tags=["hide-input"]
labels = helpers.results("labels")
errors = labels.pivot(index="task", columns="method", values="AE")
table = labels.groupby("method")[["AE", "width", "coverage"]].mean()
table["error over counting's"] = errors.mean() / errors["counted"].mean()
table["on the worst task"] = errors.div(errors["counted"], axis=0).max()
table["worth in labels"] = (100 / table["error over counting's"] ** 2).round(-1).astype(int)
assert table["coverage"].min() >= 0.93
helpers.show(table.loc[["counted", "random", "chosen"]].rename_axis(None))

# %% [markdown]
# ## Any model's predictions
#
# Nothing in the correction needs our model. If you already have labels from a language model or a
# vendor, name their column as `predictions`. Here a vendor is too quick to see a complaint. Without
# checks, cltq can only count, and says so.

# %%
vendor = export.assign(vendor=np.where(f > 0.3, "negative", "positive"))
plain, corrected = (
    cltq.analyse(vendor, predictions="vendor", checked=checked).estimate
    for checked in (None, sample)
)
assert corrected.low["negative"] < y.mean() < corrected.high["negative"] < plain.share["negative"]
print(plain, corrected, sep="\n\n")

# %% [markdown]
# Over 2,000 draws of 150 labels, the interval holds for any predictions, with survey weights or
# without. Worthless ones cost hardly any width beside counting alone. *Good* is the encoder's
# probability, *biased* its label at a threshold of 0.2, and *noise* random numbers.

# %% tags=["hide-input"]
table = helpers.results("predictions").set_index(["kind", "weighted"])
table["width over counting's"] = table["width"] / table["counted_width"]
assert table["coverage"].min() >= 0.93
assert table["width over counting's"].max() <= 1.05
table = table.rename(columns={"group_coverage": "coverage by market"})
helpers.show(table[["AE", "coverage", "coverage by market", "width", "width over counting's"]])

# %% [markdown]
# ## Recap
#
# Without labels, an interval rests on how far scores shifted on other tasks. With 150 checked labels,
# the total no longer depends on the model being right. A change is free of its group's bias, so its
# interval shrinks with more documents, where a level's does not. [The last chapter](14-own-data.ipynb) does all this from two spreadsheets.
#
# ## Exercise
#
# Spoil the model: train it on shuffled labels. Does the interval with checked labels still hold?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
spoilt = cltq.MultilingualQuantifier(model.encoder)
spoilt.fit(english["text"], rng.permutation(english["label"].to_numpy()))
result = spoilt.estimate(export["text"], checked=sample["text"], checked_labels=sample["label"])
# It does, and is now as wide as counting's.
assert result.low["negative"] < y.mean() < result.high["negative"]
helpers.show(result.to_frame(), 2)
