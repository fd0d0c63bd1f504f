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
# # Themes in whole reviews
#
# An analyst has reviews of restaurants, no labelled examples, and a *codebook*: a list of themes with
# a line about each. One sentence of a review may praise the food, and the next complain of the bill.
# What share of the reviews mentions each theme, and what share criticises it?
#
# We use 350 English reviews from [SemEval-2016](reference/data.md), whose labels give the true shares. The chapter is in the field setting.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import cltq
from cltq.sentences import DocumentEncoder, split_clauses, split_sentences

# %%
reviews, codebook = helpers.get_whole_reviews()
Y = np.array([[theme in own for theme in codebook] for own in reviews["label"]], float)
codebook

# %% [markdown]
# ## Why the mean of the sentences fails
#
# Let $b$ be the mean vector of ordinary text, and $v_k$ the unit vector from $b$ to the description of
# theme $k$. The *nearness* of a vector $x$ to the theme is
#
# $$
# c_k(x) = (x - b)^\top v_k.
# $$
#
# [Chapter 12](12-encoder.ipynb) read a review as the mean of its sentences. Let us do the same, and count the
# reviews whose nearness is over 0.2, a threshold that suits single sentences.

# %%
encode = DocumentEncoder.pinned(name := helpers.get_encoder())
b = encode(helpers.ordinary_sentences()).mean(axis=0)
V = encode([f"{theme}: {line}" for theme, line in codebook.items()]) - b
V /= np.linalg.norm(V, axis=1, keepdims=True)

of_means = (encode(reviews["text"].tolist()) - b) @ V.T
shares = pd.DataFrame({"true": Y.mean(axis=0), "by the mean": np.mean(of_means > 0.2, axis=0)})
helpers.show(shares.set_axis(list(codebook)), 2)

# %% [markdown]
# The mean keeps what all of a review's sentences share, which is that they are about a restaurant. So a
# description that names the restaurant, as that of the location does, fits nearly every review. A theme
# that fills one sentence in ten is averaged away.
#
# ## Score each clause
#
# We cut each review into sentences, and a long sentence into clauses at its commas. Clause $j$ mentions
# theme $k$ with the probability
#
# $$
# p_{jk} = \operatorname{sigmoid}\big(a + s\, c_{jk} - r \max(c^*_{jk} - t,\, 0)\big).
# $$
#
# Here $c^*_{jk}$ is the clause's nearness to the nearest *other* theme, so a clause that is near to all themes counts for none. The constants $a$, $s$, $r$ and $t$ are tuned, to about −5, 12, 10 and 0.2, and we assume that they serve every theme.
# A review mentions a theme if any of its clauses does. If the clauses are independent, that has the probability
#
# $$
# f_k = 1 - \prod_j (1 - p_{jk}),
# $$
#
# which is called the *noisy-or*. The estimated share is the mean of $f_k$, as in [PCC](07-adjustment.ipynb). Reviews give opinions and not
# definitions, so we also add to $v_k$ the mean vector of two opinions, such as "The food was great".

# %%
clauses = reviews["text"].map(split_sentences).explode().map(split_clauses).explode().dropna()
X = encode(clauses.tolist())
review = clauses.index.to_numpy()  # The review that each clause is from.

for form in ("The {} was great.", "The {} was terrible."):
    V += (encode([form.format(theme) for theme in codebook]) - b) / 2
V /= np.linalg.norm(V, axis=1, keepdims=True)

nearness = (X - b) @ V.T
rival = np.transpose([np.delete(nearness, k, axis=1).max(axis=1) for k in range(len(V))])
logits = -5 + 12 * nearness - 10 * (rival - 0.2).clip(0)


def noisy_or(p):
    return 1 - pd.DataFrame(1 - p).groupby(review).prod().to_numpy()


shares["by clauses"] = noisy_or(expit(logits)).mean(axis=0)
errors = shares.sub(shares["true"], axis=0).abs().mean()
assert errors["by clauses"] < errors["by the mean"]
helpers.show(shares.set_axis(list(codebook)), 2)

# %% [markdown]
# The error falls, mostly for the location. The other shares are still too low. One line of description cannot say where the analyst would draw a theme's boundary.
#
# ## Learning from checked labels
#
# Someone labels 150 random reviews. A label says that a review mentions a theme, but not in which clause.
# Learning from such labels is *multiple-instance learning*. For each theme, we add a term $x^\top w$ to each clause's logit,
# and choose the weights that make the reviews' labels $y_i$ likeliest, under a normal prior with deviation 3:
#
# $$
# \begin{aligned}
# \max_w\; & \sum_i \big[\, y_i \log f_i + (1 - y_i) \log (1 - f_i) \,\big] \\
# & - \lVert w \rVert^2 / (2 \cdot 3^2).
# \end{aligned}
# $$
#
# The gradient for a clause's logit is $p_j\, (y_i - f_i) / f_i$. We climb that gradient, and measure the standard deviation of the residuals $y - f$ on the unchecked reviews.

# %%
is_checked = np.random.default_rng(0).permutation(len(Y)) < 150
features = np.column_stack([X - X.mean(axis=0), np.full(len(X), 0.5)])
W = np.zeros((features.shape[1], len(V)))
for _ in range(300):
    p = expit(logits + features @ W)
    F = noisy_or(p)
    by_logit = p * (is_checked[:, None] * (Y - F) / F)[review]
    W += 0.05 * (features.T @ by_logit - W / 3**2)

unchecked = {
    "labels": Y,
    "residuals before": Y - noisy_or(expit(logits)),
    "residuals after": Y - F,
}
deviations = pd.DataFrame({k: v[~is_checked].std(axis=0) for k, v in unchecked.items()})
assert deviations["residuals after"].mean() < deviations["residuals before"].mean()
helpers.show(deviations.set_axis(list(codebook)).rename_axis("deviation of"), 2)

# %% [markdown]
# Smaller residuals give [narrower intervals](15-intervals.ipynb#checked-labels). On the reviews that the model learnt from, the residuals would be too small. So the library *cross-fits*: it scores each checked
# review with weights that were learnt without it ([Zrnic and Candès, 2024](reference/bibliography.md#zrnic-2024b)).
#
# ## Tone
#
# A review criticises a theme if one clause both mentions it and is negative. Let $q_j$ be the probability that clause $j$
# is negative, from a classifier of the sentiment preset. If tone and theme are independent within a clause, the review criticises theme $k$ with the probability
#
# $$
# g_k = 1 - \prod_j (1 - p_{jk}\, q_j).
# $$
#
# So a complaint about the bill does not count against the food.

# %%
preset = cltq.presets.load_preset("sentiment")
tone = LogisticRegression(C=10).fit(encode(preset["text"].tolist()), preset["label"] == "negative")
q = tone.predict_proba(X)[:, [1]]
true = [np.mean([theme in own for own in reviews["criticised"]]) for theme in codebook]
helpers.show(pd.DataFrame({"true": true, "mean of g": noisy_or(p * q).mean(axis=0)}, codebook), 2)

# %% [markdown]
# ## The library
#
# `several=True` scores clauses, and `tone=True` gives each theme a second class, such as `service (negative)`.
# [The reference](reference/themes.md) has the remaining equations.

# %%
model = cltq.MultilingualQuantifier(name, several=True, tone=True).fit_codebook(codebook)
criticisms = reviews["criticised"].map(lambda own: [f"{theme} (negative)" for theme in own])
labels = reviews["label"] + criticisms
alone = model.estimate(reviews["text"])
checked = model.estimate(
    reviews["text"], checked=reviews["text"][is_checked], checked_labels=labels[is_checked]
)
checked

# %% mystnb={"image": {"alt": "Each theme's share and its criticised share, with intervals, from the codebook alone and with 150 checks, beside the truth. The checked intervals are much narrower."}} tags=["hide-input"]
true = labels.explode().value_counts().reindex(model.classes_, fill_value=0) / len(labels)
helpers.plot_intervals({"the codebook alone": alone, "150 checks": checked}, true)
plt.show()
assert (checked.high - checked.low).mean() < 0.5 * (alone.high - alone.low).mean()

# %% [markdown]
# ## The benchmark of whole reviews
#
# Seven tasks from [five corpora](reference/data.md#sources-and-licences) each have a model-written codebook of four to seven themes.
# The English and Chinese restaurant reviews are as people wrote them. The French and Turkish phone reviews are **translated**. The German and Japanese
# hotel reviews and the Spanish course reviews are **put together from translated sentences**.
#
# Each task gets constants that were tuned without its corpus. The simple rival counts the reviews that have
# a clause near the description. The constant guess is 30%, or 10% for a criticism.
# The rows "absent" are for two added themes that no review mentions. The first table has no checks.

# %% tags=["hide-input"]
runs = helpers.results("themes").query("method in ['cltq', 'simple rival', 'constant guess']")
runs, keys = helpers.scored(runs), ["kind", "method"]
tasks = runs.groupby([*keys, "task"], sort=False)[["AE", "coverage", "width"]].mean()
table = tasks.groupby(keys, sort=False).mean()
table["coverage"] = table["coverage"].where(table["width"].notna())
table["worst task's AE"] = tasks["AE"].groupby(keys).max()
table["worst theme's AE"] = runs.groupby(keys)["AE"].max()
assert table["AE"]["mentioned"].idxmin() == "cltq"
helpers.show(table.loc[["mentioned", "criticised", "absent"]].rename_axis([None, None]))

# %% [markdown]
# The worst theme is far off, and on the worst task a constant guess of criticism does better. So do not act on a codebook without checks. The next table has 150 checks, in 12 draws.
# The *ratio* divides a method's root mean squared error by that of counting the checked labels. The simple
# rival now corrects that count by a regression on each review's highest cosine. "Negative of mentions" is the part of a theme's mentions that criticise it.

# %% tags=["hide-input"]
runs = helpers.results("theme-checks").query("method != 'untaught'")
groups = runs.groupby(keys)
table = groups[["ratio", "coverage", "width"]].mean()
table["worst task's ratio"] = groups["ratio"].max()
table["worst theme's ratio"] = groups["worst_theme"].max()
assert table["ratio"]["mentioned"].idxmin() == table["ratio"]["criticised"].idxmin() == "cltq"
helpers.show(
    table.loc[["mentioned", "criticised", "negative of mentions"]].rename_axis([None, None]), 2
)

# %% [markdown]
# ## The open benchmark
#
# A second benchmark has short texts in eight languages: requests to a voice assistant, news topics, restaurant themes and emotions.
# Where its classes exclude each other, cltq [scores each text whole](reference/encoder.md#scores).
#
# | kind | the method gets | the simple rival counts |
# | --- | --- | --- |
# | many | English labels of 13 classes | a logistic regression's labels |
# | unseen | labels of two thirds of the classes; `other=True` adds a class for the rest | a binary classifier for each class |
# | several | English labels, several for a text | the same classifiers |
# | described | one model-written line for each class | the nearest description |
#
# The error is half the sum of the classes' absolute errors, or AE where a text has several labels.
# The last two rows train on only 3 and 10 examples a class. On the worst tasks, the intervals hold too seldom.

# %% tags=["hide-input"]
runs = helpers.results("open").replace(
    {"cltq": "cltq, tuned on all", "cltq, family left out": "cltq"}
)
table = runs.pivot_table("error", "kind", "method", sort=False)
table = table[["cltq", "simple rival", "EMQ", "PCC", "constant guess"]]
ours = runs.query("method == 'cltq'").groupby("kind")
table = table.assign(**{"worst task": ours["error"].max(), "coverage": ours["coverage"].mean()})
table = table.assign(**{"worst coverage": ours["coverage"].min(), "width": ours["width"].mean()})
assert (table["cltq"] <= table["simple rival"])[:4].all()
helpers.show(table.rename_axis(None), 2)

# %% tags=["remove-input", "prose"]
warned = helpers.results("unseen").groupby("unseen")["warned"].mean()
checks = helpers.results("checked").query("scores == 'descriptions' and method == 'taught'")
helpers.say(f"""
Without `other=True`, cltq warns of unseen classes in {warned[0.5]:.0%} of the collections
where they make up half, in {warned[0.2]:.0%} where they make up a fifth, and in {warned[0]:.0%} where there are none.
With descriptions and 150 checks, the ratio is {checks["ratio"].mean():.2f}, or {checks["ratio"].max():.2f} on the worst of four tasks, and the coverage is {checks["coverage"].mean():.0%}.
""")

# %% [markdown]
# ## Recap
#
# A review mentions a theme if any of its clauses does, and criticises it if that clause is negative. A codebook alone
# gives only a first guess. Checked labels improve the model, and [the next chapter](15-intervals.ipynb) shows how they give valid intervals.
#
# ## Exercise
#
# Compare the residuals on the 150 checked reviews with those on the others. What would
# the difference do to an interval without cross-fitting?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
seen, unseen = ((Y - F)[rows].std(axis=0).mean() for rows in (is_checked, ~is_checked))
print(f"The residuals' deviation is {seen:.2f} on the checked reviews, and {unseen:.2f} elsewhere.")
print("Where the first is smaller, an interval without cross-fitting is too narrow.")
if helpers.REAL:
    assert seen < unseen
