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
# We use 350 whole reviews from [SemEval-2016](reference/data.md), whose labels serve to score us. Every figure in this chapter is in the field setting.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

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
# Here $c^*_{jk}$ is the clause's nearness to the nearest *other* theme. This term makes the themes compete, so
# that a clause which is near to all of them counts for none. A review mentions a theme if any of its
# clauses does. If the clauses are independent, that has the probability
#
# $$
# f_k = 1 - \prod_j (1 - p_{jk}),
# $$
#
# which is called the *noisy-or*. The estimate is the mean of $f_k$, as in [PCC](07-adjustment.ipynb). It assumes that
# the same four constants serve every theme, which is only roughly so. Reviews give opinions and not
# definitions, so we also blend into $v_k$ the vectors of two opinions, such as "The food was great".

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
# The mean error falls, mostly through the location, but some shares are still far off. Where a theme ends is a matter of the
# analyst's judgement, which one line cannot convey.
#
# ## Checks that teach
#
# Someone labels 150 random reviews. A label says that a review mentions a theme, but not in which clause.
# Learning from such labels is *multiple-instance learning*. We add a term $x^\top w_k$ to each clause's logit,
# and choose the weights that make the labels $y$ likeliest, under a normal prior with deviation 3:
#
# $$
# \begin{aligned}
# \max_w\; & \sum_i \big[\, y_i \log f_i + (1 - y_i) \log (1 - f_i) \,\big] \\
# & - \lVert w \rVert^2 / (2 \cdot 3^2).
# \end{aligned}
# $$
#
# The gradient with respect to a clause's logit is $p_j\, (y_i - f_i) / f_i$, so a review's error goes to its likeliest
# clauses. We climb that gradient, and judge the result on the reviews that were not checked.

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
    "labels − described": Y - noisy_or(expit(logits)),
    "labels − taught": Y - F,
}
deviations = pd.DataFrame({k: v[~is_checked].std(axis=0) for k, v in unchecked.items()})
assert deviations["labels − taught"].mean() < deviations["labels − described"].mean()
helpers.show(deviations.set_axis(list(codebook)).rename_axis("deviation of"), 2)

# %% [markdown]
# [The next chapter](15-intervals.ipynb) shows that an interval's width follows this deviation. Judged on the
# reviews that taught it, the model would look better than it is. So the library *cross-fits*: each checked
# review is scored by weights that were learnt without it ([Zrnic and Candès, 2024](reference/bibliography.md#zrnic-2024b)).
#
# ## Tone
#
# A review criticises a theme if one clause both mentions it and is negative. With $q_j$ as the clause's
# probability of being negative, which a classifier of built-in sentiment examples gives, that has the probability
#
# $$
# g_k = 1 - \prod_j (1 - p_{jk}\, q_j).
# $$
#
# So $g_k$ never exceeds $f_k$, and a complaint about the bill does not count against the food.
#
# ## The library
#
# `tone=True` gives each theme a second class, such as `service (negative)`. A checked label of that kind
# implies its theme. [The reference](reference/themes.md) has the remaining equations.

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
places = np.arange(len(true))
_, ax = plt.subplots(figsize=(6, 4.6))
for step, label, result in [(-0.18, "the codebook alone", alone), (0.18, "150 checks", checked)]:
    reach = [result.share - result.low, result.high - result.share]
    ax.errorbar(result.share, places + step, xerr=reach, fmt="o", label=label)
ax.plot(true, places, "X", color="C4", label="truth")
ax.set_yticks(places, true.index)
ax.set(xlabel="share of reviews", xlim=(0, 1), ylim=(len(true) - 0.5, -0.5))
ax.legend(loc="upper right", fontsize="small")
plt.show()
assert (checked.high - checked.low).mean() < 0.5 * (alone.high - alone.low).mean()

# %% [markdown]
# ## The benchmark of whole reviews
#
# Seven tasks from [five corpora](reference/data.md#sources-and-licences) each have a model-written codebook of four to seven themes.
#
# | reviews of | languages | the texts are |
# | --- | --- | --- |
# | restaurants | English, Chinese | whole reviews, as they were written |
# | phones | French, Turkish | whole reviews, **translated** from one source |
# | hotels | German, Japanese | **made up** of runs of 1 to 8 **translated** sentences |
# | courses | Spanish | made up and translated likewise |
#
# Each task gets the constants that were tuned without its corpus. The simple rival counts the reviews that have
# a clause within some cosine of the description. The constant guess is 30%, or 10% for a criticism.
# For the rows "absent", we add two unrelated themes to each codebook, whose true share is 0. The rows "negative of mentions" are for the
# part of a theme's mentions that criticise it. AE is the absolute error of a share. First come the figures without checks.

# %% tags=["hide-input"]
runs = helpers.results("themes").query("method in ['cltq', 'simple rival', 'constant guess']")
runs = runs.query("kind != 'negative of mentions'").assign(AE=lambda t: abs(t["share"] - t["true"]))
runs["coverage"] = runs.eval("low <= true <= high").where(runs["low"].notna()).astype(float)
runs["width"] = runs["high"] - runs["low"]
keys = ["kind", "method"]
tasks = runs.groupby([*keys, "task"], sort=False)[["AE", "coverage", "width"]].mean()
table = tasks.groupby(keys, sort=False).mean()
table["worst task"] = tasks["AE"].groupby(keys).max()
table["worst theme"] = runs.groupby(keys)["AE"].max()
assert table["AE"]["mentioned"].idxmin() == "cltq"
helpers.show(table.loc[["mentioned", "criticised", "absent"]].rename_axis([None, None]))

# %% [markdown]
# The worst theme is far off, so the command tells you not to trust a codebook until some reviews are checked. The next table has 150 checks.
# It divides each method's root mean squared error by that of the share among the checked reviews, in 12 draws. The simple
# rival now adjusts that share by a regression on each review's highest cosine.

# %% tags=["hide-input"]
runs = helpers.results("theme-checks").query("method != 'untaught'")
groups = runs.groupby(keys)
table = groups[["ratio", "coverage", "width"]].mean()
table = table.assign(
    **{"worst task": groups["ratio"].max(), "worst theme": groups["worst_theme"].max()}
)
assert table["ratio"]["mentioned"].idxmin() == table["ratio"]["criticised"].idxmin() == "cltq"
helpers.show(
    table.loc[["mentioned", "criticised", "negative of mentions"]].rename_axis([None, None]), 2
)

# %% [markdown]
# ## The open benchmark
#
# A second benchmark has short texts in eight languages: requests to a voice assistant, news topics, restaurant themes and emotions.
# Most of its classes exclude each other. For those, cltq [scores each text whole](reference/encoder.md#scores), and not clause by clause.
#
# | kind | the method gets | simple rival, on the same vectors |
# | --- | --- | --- |
# | many | English labels of 13 classes | logistic regression, counted |
# | unseen | labels of two thirds of the classes; 0, 20 or 50% of a collection is of the rest | a detector for each class; "other" if none fires |
# | several | English labels, several for a text | a detector for each, counted |
# | described | one model-written line for each class | the nearest description, or any that is unusually near |
#
# The error is *total variation*, half the sum of the absolute errors; with several labels, it is one label's AE.
# Each corpus is scored with constants that were tuned on the others. QuaPy's EMQ and PCC start from our probabilities.
# The rows of 3 and 10 examples have only so many labelled texts of each class.

# %% tags=["hide-input"]
runs = helpers.results("open").replace(
    {"cltq": "cltq, tuned on all", "cltq, family left out": "cltq"}
)
table = runs.pivot_table("error", "kind", "method", sort=False)
table = table[["cltq", "simple rival", "EMQ", "PCC", "constant guess"]]
ours = runs.query("method == 'cltq'").groupby("kind")
table = table.assign(worst=ours["error"].max(), coverage=ours["coverage"].mean())
table = table.assign(**{"worst coverage": ours["coverage"].min(), "width": ours["width"].mean()})
assert (table["cltq"] <= table["simple rival"])[:4].all()
helpers.show(table.rename_axis(None), 2)

# %% tags=["remove-input", "prose"]
warned = helpers.results("unseen").groupby("unseen")["warned"].mean()
checks = helpers.results("checked").query("scores == 'descriptions' and method == 'taught'")
best = table[["cltq", "simple rival", "EMQ", "PCC"]].idxmin(axis=1)
helpers.say(f"""
cltq has the least error in {(best == "cltq").sum()} of these {len(best)} rows. Some of those leads are within 0.01, and on the worst task of a row its intervals hold only {table["worst coverage"].min():.0%} of the time.
The argument `other=True` estimates the share of texts that fit no class. Without it, cltq warns of such texts in {warned[0.5]:.0%} of the collections
where they are half, in {warned[0.2]:.0%} of those where they are a fifth, and in {warned[0]:.0%} of those that have none.

With the descriptions and 150 checks, its error is {checks["ratio"].mean():.2f} times that of counting the labels, and
{checks["ratio"].max():.2f} times on the worst of four tasks. Its intervals hold {checks["coverage"].mean():.0%} of the time. In a large collection,
counting would need {checks["worth"].mean():.0f} labels to be as narrow.
""")

# %% [markdown]
# ## Recap
#
# A review mentions a theme if any of its clauses does, and criticises it if that clause is negative. A codebook
# gives a first guess at once. Random checks then teach the model, and give intervals that hold.
# [The next chapter](15-intervals.ipynb) extends those intervals to groups and months.
#
# ## Exercise
#
# How do the taught model's residuals on the 150 checked reviews compare with those on the others? What would
# that do to an interval without cross-fitting?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
seen, unseen = ((Y - F)[rows].std(axis=0).mean() for rows in (is_checked, ~is_checked))
print(f"The residuals' deviation is {seen:.2f} on the checked reviews, and {unseen:.2f} elsewhere.")
print("Where the first is smaller, an interval without cross-fitting is too narrow.")
if helpers.REAL:
    assert seen < unseen
