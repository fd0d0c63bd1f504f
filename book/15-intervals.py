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
# reviews are complaints, in which market, and whether that is changing. Each answer needs an interval.
#
# The reviews are real. We dealt them out over four months, so we know the truth: complaints about
# German music rise from 5% to 40%, and nothing else changes. This is the field setting.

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
# ## Why the bootstrap is too narrow
#
# The bootstrap resamples the documents, estimates each time, and takes the middle
# 95%. We try it on each product in each market, beside cltq's interval.

# %%
rng, rows = np.random.default_rng(0), {}
for group, part in export.groupby(["market", "product"]):
    resamples = rng.choice(part.index, size=(100, len(part)))
    low, high = np.quantile(model.predict_samples(scores, resamples)[:, 0], [0.025, 0.975])
    ours = model.estimate(scores.take(part.index))
    rows[" ".join(group)] = y[part.index].mean(), low, high, ours.low.iloc[0], ours.high.iloc[0]
table = pd.DataFrame(rows, ["true", "boot_low", "boot_high", "cltq_low", "cltq_high"]).T
usual, ours = (table.eval(f"{x}low <= true <= {x}high").sum() for x in ("boot_", "cltq_"))
assert not helpers.REAL or usual < 8 <= ours
print(f"Of nine intervals, {usual} of the bootstrap's hold, and {ours} of cltq's.")
helpers.show(table, 2)

# %% [markdown]
# The bootstrap measures only sampling error. It cannot see [the shift of the scores](12-encoder.ipynb), which is the same in every resample.
#
# ## Changes
#
# A *group* is one product in one market, and a *cell* is one group in one month. Write the estimate for month $t$ as $\hat p_t = p_t + b + e_t$, where $b$ is the group's bias and $e_t$ is the sampling
# error of the cell's $N_t$ reviews. We assume *no drift*: the bias is the same in every month. It then cancels in a change, whose variance is
#
# $$
# \operatorname{Var}(\hat p_2 - \hat p_1) = \sum_{t=1}^2 \frac{\hat p_t\,(1 - \hat p_t)}{N_t}.
# $$
#
# So a change can be clear while the two months' own intervals overlap.

# %%
music = export.query("market == 'Germany' and product == 'music'")
months = [music.index[music["date"].dt.month == month] for month in (1, 4)]
p = np.array([model.predict(scores.take(rows))[0] for rows in months])
N = np.array([len(rows) for rows in months])
margin = 1.96 * np.sqrt(np.sum(p * (1 - p) / N))
print(f"From January to April, German music changes by {p[1] - p[0]:+.2f} ± {margin:.2f}.")

# %% [markdown]
# `cltq.analyse` does this for every group, and [adds further errors](reference/inference.md#without-labels) that do not cancel.

# %%
first = cltq.analyse(export, model=model, by=["market", "product"], date="date")
trends = first.trends.query("`class` == 'negative'").drop(columns=["class", "before", "after"])
trends.index = [" ".join(by.values()) or "all" for by in trends.pop("by")]
assert trends["low"]["Germany music"] > 0
helpers.show(trends, 2)

# %% [markdown]
# ## Checked labels
#
# Suppose that someone labels $n$ random documents out of $N$, and makes no mistakes. The mean of their labels $y$ is unbiased, but
# noisy. We know the model's probability $f$ for every document, so we can see whether the sample
# happened to hold too many complaints, and correct for it:
#
# $$
# \hat p = \bar y_\text{sample} + \lambda \left(\bar f_\text{collection} - \bar f_\text{sample}\right).
# $$
#
# This is *prediction-powered inference* ([Angelopoulos and others, 2023](reference/bibliography.md#angelopoulos-2023)). The
# correction averages zero whatever $f$ is, so the estimate assumes nothing about the model. Its variance is $\operatorname{Var}(y - \lambda f)\,(1/n - 1/N)$,
# which is least if $\lambda$ is the slope of $y$ on $f$. A useless model gets $\lambda = 0$, which is plain counting.


# %%
f = scores.probabilities[:, 0]


def powered(rows):
    slope = np.polyfit(f[rows], y[rows], 1)[0]
    return y[rows].mean() + slope * (f.mean() - f[rows].mean())


samples = (rng.permutation(len(y))[:150] for _ in range(2000))
draws = [{"counted": y[rows].mean(), "prediction-powered": powered(rows)} for rows in samples]
draws = pd.DataFrame(draws)
assert np.allclose(draws.mean(), y.mean(), atol=0.005)
counted, helped = 2 * 1.96 * draws.std()
print(f"A 95% interval is {100 * helped:.0f} points wide, where counting's is {100 * counted:.0f}.")
print(f"So 150 labels are worth about {round(150 * (counted / helped) ** 2, -1):.0f}.")

# %% mystnb={"image": {"alt": "Two distributions of the estimate, both centred on the truth. Counting's is the wider."}} tags=["hide-input"]
ax = sns.kdeplot(draws, bw_adjust=1.5, common_norm=False)
ax.axvline(y.mean(), color="0.3", linestyle=":")
ax.set(xlabel="estimated share of complaints, over 2,000 draws of 150 labels", yticks=[])
plt.show()

# %% [markdown]
# `estimate` does this when it is given `checked`, after it has [learnt from those labels](14-codebook.ipynb#learning-from-checked-labels).

# %%
sample = export.sample(150, random_state=0)
result = model.estimate(scores, checked=sample["text"], checked_labels=sample["label"])
print(f"For a width of 5 points, check about {round(result.labels_needed(0.05), -1)} more.")
result

# %% [markdown]
# ## Unknown answers
#
# Checkers skip rows, write "unsure" and disagree. Leaving those rows out would be
# safe only if they were like the others. So the interval's low end counts every unknown answer as no, and its high end counts
# every one as yes ([Manski's bounds](reference/bibliography.md#manski)). If a part $u$ of the sample is unknown,
# and the rest has the share $p_\text{known}$, then the whole sample's share $p$ obeys
#
# $$
# (1 - u)\, p_\text{known} \le p \le (1 - u)\, p_\text{known} + u.
# $$
#
# Here the German checker is unsure of every complaint.

# %%
is_unsure = (sample["market"] == "Germany") & (sample["label"] == "negative")
u, p_known = is_unsure.mean(), y[sample.index[~is_unsure]].mean()
print(f"The sample's share is {(1 - u) * p_known:.0%} to {(1 - u) * p_known + u:.0%}.")

# %% [markdown]
# In the library, only Germany's interval widens.

# %%
sheets = {"answered": sample["label"], "unsure": sample["label"].mask(is_unsure, "unsure")}
markets = {}
for name, labels in sheets.items():
    sheet = sample[["text"]].assign(label=labels)
    groups = cltq.analyse(export, model=model, by="market", checked=sheet).groups
    markets[name] = groups.query("`class` == 'negative'").set_index("group")[["low", "high"]]
true = pd.Series(y).groupby(export["market"].to_numpy()).mean()
assert markets["unsure"]["low"]["Germany"] < true["Germany"] < markets["unsure"]["high"]["Germany"]
markets["true"] = true.to_frame("share")
helpers.show(pd.concat(markets, axis=1).rename_axis(None), 2)

# %% [markdown]
# ## Groups with few labels
#
# A model may misread one market or one month, and only that group's own labels can show it.
# So with labels, each group's interval comes from the prediction-powered estimate on its own labels. This *direct* estimate $\hat p_L$ has a large variance $v$ where labels are few.
#
# The scores alone give a steadier estimate $\hat p_S$. Assume that its bias varies between groups, with mean 0 and variance $\tau^2$. *Small-area estimation* weighs the two:
#
# $$
# \hat p = \hat p_S + \gamma\,(\hat p_L - \hat p_S), \qquad \gamma = \frac{\tau^2}{\tau^2 + v}.
# $$

# %%
from_scores, tau, from_labels, v = 0.30, 0.05, 0.45, 0.1**2
gamma = tau**2 / (tau**2 + v)
print(f"The weighted estimate is {from_scores + gamma * (from_labels - from_scores):.0%}.")

# %% [markdown]
# With `checked` and `by`, `cltq.analyse` reports this $\hat p$ with the direct interval. It [estimates $\tau$ from the labels](reference/inference.md#the-shares-of-groups-and-periods).
#
# ## Do the intervals hold?
#
# The table comes from many such shops, with random mixes. The word method takes each language
# by itself, and so gets three times the labels. Both methods' constants were tuned on these reviews, among others.

# %% tags=["hide-input"]
cells = helpers.results("cells")
table = helpers.summary(cells.groupby(["scorer", "checked", "level"]))
assert cells["coverage"].min() >= 0.9
assert table["width"]["encoder", 150, "group"] < table["width"]["encoder", 0, "group"] * 0.6
assert table["AE"]["encoder", 0, "group"] < 0.05
helpers.show(table)

# %% [markdown]
# The intervals hold at least nine times in ten, even in the worst language. For the encoder, checks narrow a group's interval, but are too few for a cell's.
# [The reference](reference/inference.md#measured) has further measurements.
#
# ## Recap
#
# Without labels, an interval assumes a shift of the usual size, and a change assumes no drift. With checked labels,
# the intervals assume only a random sample and correct labels. [The last chapter](16-own-data.ipynb) turns this into a monthly job.
#
# ## Exercise
#
# Train the model on shuffled labels. Does the interval with checked labels still hold?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
spoilt = cltq.MultilingualQuantifier(model.encoder)
spoilt.fit(english["text"], rng.permutation(english["label"].to_numpy()))
result = spoilt.estimate(export["text"], checked=sample["text"], checked_labels=sample["label"])
# It does, because it rests on the checked labels.
assert result.low["negative"] < y.mean() < result.high["negative"]
helpers.show(result.to_frame(), 2)
