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
# ## The usual interval
#
# The textbook way is the bootstrap: resample the documents, estimate each time, and take the middle
# 95%. We try it on each product in each market, beside cltq's interval.

# %%
rng, rows = np.random.default_rng(0), {}
for group, part in export.groupby(["market", "product"]):
    resamples = rng.choice(part.index, size=(100, len(part)))
    low, high = np.quantile(model.predict_samples(scores, resamples)[:, 0], [0.025, 0.975])
    ours = model.estimate(scores.take(part.index))
    rows[" ".join(group)] = y[part.index].mean(), low, high, ours.low.iloc[0], ours.high.iloc[0]
table = pd.DataFrame(rows, ["true", "low", "high", "cltq_low", "cltq_high"]).T
usual, ours = (table.eval(f"{x}low <= true <= {x}high").sum() for x in ("", "cltq_"))
assert not helpers.REAL or usual < 8 <= ours
print(f"Of nine intervals, {usual} of the bootstrap's hold, and {ours} of cltq's.")
helpers.show(table, 2)

# %% [markdown]
# The bootstrap counts only sampling error, and would shrink to nothing on a million reviews. The
# largest error, [the shift](12-encoder.ipynb), is the same in every resample.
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
# be clear while the two months' intervals overlap. For two months of one group, with $N_t$ documents and
# the estimates $\hat p_t$, the change is $\hat\Delta = \hat p_2 - \hat p_1$, and
#
# $$
# \operatorname{var} \hat\Delta = \sum_t \frac{\hat p_t\,(1 - \hat p_t) + \nu}{N_t} + (\kappa\, \hat\Delta)^2.
# $$
#
# Here $\nu$ is the variance of a score's noise, and $\kappa$ the relative error of the separation, a tenth or
# so. The two shifts have cancelled. Here is each group's change in complaints,
# from January to April.

# %%
first = cltq.analyse(export, model=model, by=["market", "product"], date="date")
trends = first.trends.query("`class` == 'negative'").drop(columns=["class", "before", "after"])
trends.index = [" ".join(by.values()) or "all" for by in trends.pop("by")]
assert trends["low"]["Germany music"] > 0
helpers.show(trends, 2)

# %% [markdown]
# The intervals answer two different questions. That of a **share** describes these very documents, which
# is *finite-population* inference: read all 100 reviews of a cell, find 20 complaints, and the share is
# exactly 20%. That of a **change** is about the customers who might have written, which is *superpopulation*
# inference. There, that 20% still has a standard error of $\sqrt{0.2 \cdot 0.8 / 100} = 4$ points, so two such
# months must differ by 11. Without labels, a change also assumes no *drift*: that the model errs alike in both months.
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
# This is *prediction-powered inference* ([Angelopoulos and others, 2023](reference/bibliography.md#angelopoulos-2023)). The
# correction averages zero whatever $f$ is, so a bad model adds next to no bias. With $\lambda$ the slope of
# $y$ on $f$, a useless model gets $\lambda = 0$, and we are back at counting.
#
# The variance is $\operatorname{var}(y - \lambda f)\,(1/n - 1/N)$, for $N$ documents in all. Where documents had
# unequal chances of being drawn, each label is weighted by one over its chance.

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
# `estimate` does this when it is given `checked`, after the labels have [taught the model](14-codebook.ipynb). It
# can say how many more to check. Nothing here needs our model: `predictions=` takes any other's.

# %%
sample = export.sample(150, random_state=0)
result = model.estimate(scores, checked=sample["text"], checked_labels=sample["label"])
print(f"For a width of 5 points, check about {round(result.labels_needed(0.05), -1)} more.")
result

# %% [markdown]
# ## Answers that are unknown
#
# Checkers skip rows, write "unsure" and disagree, and an export grows after its sample was drawn. cltq has one rule
# for all of these: **a check is yes, no or unknown, for each document and class.** Leaving the unknown rows out would be
# safe only if they were like the others. So the interval's low end counts them all as no, and its high end counts
# them all as yes ([Manski's bounds](reference/bibliography.md#manski)). With a part $u$ of the sample unknown,
# and a share $p_\text{known}$ in the rest, the sample's own share $p$ obeys
#
# $$
# (1 - u)\, p_\text{known} \le p \le (1 - u)\, p_\text{known} + u.
# $$
#
# Here the German checker is unsure of every complaint. Only Germany's interval pays for that.

# %%
is_unsure = (sample["market"] == "Germany") & (sample["label"] == "negative")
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
# ## Groups and periods
#
# A model may misread one market, or start to misread in one month, and only that group's own labels can show it.
# So once there are labels, the interval of every group, period and change comes from its own labels, by the
# prediction-powered formula. That is the *direct* estimate $\hat p_L$. It is wide where labels are few. A change that the
# scores show and the labels do not bear out is reported as unconfirmed, and is no finding.
#
# The share inside that interval can be better than $\hat p_L$, whose variance is $v$. The scores give an estimate
# $\hat p_S$, and we take its bias to vary between groups with mean 0 and variance $\tau^2$. *Small-area estimation* weighs the two:
#
# $$
# \hat p = \hat p_S + \gamma\,(\hat p_L - \hat p_S), \qquad \gamma = \frac{\tau^2}{\tau^2 + v}.
# $$
#
# Say that the scores give 30% with $\tau = 0.05$, and that 9 labels give 45% with $\sqrt v = 0.1$. Then
# $\gamma = 0.2$, and the estimate is 33%. cltq [estimates $\tau$ from the labels](reference/inference.md#the-shares-of-groups-and-periods).
#
# ## Does it hold?
#
# `make results` draws many such exports, with 150 reviews in each of the 36 cells and a mix that varies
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
assert table["width"]["encoder", 150, "group"] < table["width"]["encoder", 0, "group"] * 0.6
assert table["AE"]["encoder", 0, "group"] < 0.05
helpers.show(table)

# %% [markdown]
# Both methods' intervals hold at least nine times in ten, and all are wide: 150 labels say little about any one group.
# The encoder reads these reviews well even without labels, but only the labels can show that it does. They nearly halve its groups' intervals.
# [The reference](reference/inference.md#measured) measures differences, drift, survey weights and what happens to sheets.
#
# ## Recap
#
# Without labels, an interval rests on how far scores shifted on other tasks. With 150 checked labels,
# no interval depends on the model being right. That takes a random sample, and right labels. An answer that is unknown
# widens the intervals of the groups that it lies in. [The last chapter](16-own-data.ipynb) makes a monthly routine of it.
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
