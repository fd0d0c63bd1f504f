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
# # A codebook, several labels, and "none of these"
#
# An analyst has comments on restaurants, no labelled examples, and a *codebook*: a list of themes with
# a line about each. A comment may touch several themes, or none. What share touches each? We
#
# - make a detector from each description, and estimate its share,
# - let 150 checked labels teach the detectors, without fooling ourselves, and
# - see how the package does on four corpora.
#
# The comments are real French ones from [SemEval-2016](reference/data.md), whose labels serve to score us. This is the field setting.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import cltq

# %%
comments, codebook = helpers.get_comments()
Y = np.array([[theme in own for theme in codebook] for own in comments["label"]], float)
codebook

# %% [markdown]
# ## One question for each theme
#
# "Does this comment touch prices?" is a yes-or-no question, so we answer it for each theme alone, and
# the shares need not sum to 1. Take the unit vector $v$ from an ordinary text's vector $b$ to the
# description's. A comment $x$ that lies far along it is probably on that theme:
#
# $$
# f(x) = \operatorname{sigmoid}\big(a\, ((x - b)^\top v - t)\big).
# $$
#
# This assumes that one slope $a$ and one threshold $t$ serve every theme, which is only roughly so. We
# use $a = 40$ and $t = 0.2$, found on English labels. For
# $b$ we take the mean of the sentiment preset. The estimate is the mean of $f$, which is [PCC](07-adjustment.ipynb).

# %%
encode = cltq.sentences.DocumentEncoder.pinned(name := helpers.get_encoder())
X = encode(comments["text"].tolist())
b = encode(cltq.presets.load_preset()["text"].tolist()).mean(axis=0)
V = encode(list(codebook.values())) - b
V /= np.linalg.norm(V, axis=1, keepdims=True)
F = expit(40 * ((X - b) @ V.T - 0.2))
columns = {"true": Y.mean(axis=0), "PCC": F.mean(axis=0), "AUC": roc_auc_score(Y, F, average=None)}
table = pd.DataFrame(columns, list(codebook))
assert table["AUC"].min() > 0.75
assert (table["PCC"] - table["true"]).abs().max() > 0.05
helpers.show(table, 2)

# %% [markdown]
# The descriptions rank the comments well. But where a theme ends is a matter of the analyst's
# judgement, which one line cannot convey, so some shares are far off.
#
# ## Checks that teach
#
# Someone labels $n = 150$ random comments. We regress their labels $y$ on $f$, with a small penalty, and fit a ridge regression $g$ to
# what is left, which gives $h = \lambda f + g$. Judged on the comments that taught it, $h$ would look better than it is. So we
# *cross-fit*: in each of ten folds $j$, $h_j$ learns from the other nine, and fold $j$ measures its bias.
#
# $$
# \hat p = \frac{1}{10} \sum_j \Big[ \operatorname{mean}_\text{all}\, h_j + \operatorname{mean}_{\text{fold } j} (y - h_j) \Big].
# $$
#
# Each bracket is nearly unbiased whatever $h_j$ is, if the sample is random and a small part of the
# collection. The variance is about that of the held-out residuals $y - h_j$, over $n$. This is
# *cross-prediction* ([Zrnic and Candès, 2024](reference/bibliography.md#related-work)).

# %%
kernel = (X - X.mean(axis=0)) @ (X - X.mean(axis=0)).T


def taught(rows):
    f, y = F[rows] - F[rows].mean(axis=0), Y[rows] - Y[rows].mean(axis=0)
    slope = (f * y).sum(axis=0) / ((f * f).sum(axis=0) + 1)
    weights = np.linalg.solve(kernel[np.ix_(rows, rows)] + np.eye(len(rows)), y - slope * f)
    return slope * F + kernel[:, rows] @ weights


def cross_predicted(rows):
    brackets = []
    for fold in rows.reshape(10, -1):
        H = taught(np.setdiff1d(rows, fold))
        brackets.append(H.mean(axis=0) + (Y - H)[fold].mean(axis=0))
    return np.mean(brackets, axis=0)


samples = [np.random.default_rng(seed).permutation(len(Y))[:150] for seed in range(100)]
draws = {"counted": [Y[rows].mean(axis=0) for rows in samples]}
draws["cross-predicted"] = list(map(cross_predicted, samples))
errors = {k: np.sqrt(np.mean((v - Y.mean(axis=0)) ** 2, axis=0)) for k, v in draws.items()}
assert errors["cross-predicted"].mean() < errors["counted"].mean()
helpers.show(pd.DataFrame(errors, list(codebook)).rename_axis("RMSE"))

# %% [markdown]
# ## The package
#
# `fit_codebook` makes such detectors, or calibrated classifiers where there are examples. Their shares and
# intervals come from the damped EMQ of [chapter 12](12-encoder.ipynb), with a larger usual shift for a class that has only a
# description. `other=True` adds the comments
# that no detector claims, by the product of all $1 - f$. Checked labels are cross-fitted with a logistic regression.
# [The reference](reference/encoder.md#scores) has the equations.

# %%
model = cltq.MultilingualQuantifier(name, several=True, other=True).fit_codebook(codebook)
sample = comments.iloc[samples[0]]
alone = model.estimate(comments["text"])
checked = model.estimate(comments["text"], checked=sample["text"], checked_labels=sample["label"])
checked

# %% mystnb={"image": {"alt": "Each theme's share with its interval, from the codebook alone and with 150 checks, beside the truth. The checked intervals are much narrower."}} tags=["hide-input"]
true = pd.Series([*Y.mean(axis=0), np.mean(~Y.any(axis=1))], [*codebook, "other"])
true, places = true[checked.share.index], np.arange(len(true))
_, ax = plt.subplots(figsize=(6, 3.4))
for step, label, result in [(-0.15, "the codebook alone", alone), (0.15, "150 checks", checked)]:
    reach = [result.share - result.low, result.high - result.share]
    ax.errorbar(result.share, places + step, xerr=reach, fmt="o", label=label)
sns.scatterplot(x=true.to_numpy(), y=places, marker="X", s=70, color="C4", label="truth", ax=ax)
ax.set_yticks(places, true.index)
ax.set(xlabel="share of comments", xlim=(0, 1), ylim=(len(true) - 0.5, -0.5))
plt.show()
assert (checked.high - checked.low).mean() < 0.5 * (alone.high - alone.low).mean()

# %% [markdown]
# ## The open benchmark
#
# This asks harder questions, of requests to a voice assistant, news topics, restaurant themes and emotions, in eight languages.
#
# | kind | the method gets | simple rival, on the same vectors |
# | --- | --- | --- |
# | many | English labels of 13 classes | logistic regression, counted |
# | unseen | labels of two thirds of the classes; 0, 20 or 50% of a collection is of the rest | a detector for each class; "other" if none fires |
# | several | English labels, several for a text | a detector for each, counted |
# | described | one model-written line for each class | the nearest description, or any that is unusually near |
#
# The error is *total variation*, half the sum of the absolute errors; with several labels, it is one label's AE.
# Our constants leave out the corpus that is scored. QuaPy's EMQ, and PCC, get our scores.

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
cltq has the least error in {(best == "cltq").sum()} of these {len(best)} rows. Its intervals hold by being wide: without checks,
no method is sharp here. Without `other=True`, it warns of unseen kinds in {warned[0.5]:.0%} of the collections that are
half of such kinds, in {warned[0.2]:.0%} of those with a fifth, and in {warned[0]:.0%} of those with none.

With the descriptions and 150 checks, its error is {checks["ratio"].mean():.2f} times that of counting the labels, and
{checks["ratio"].max():.2f} times on the worst of four tasks. Its intervals hold {checks["coverage"].mean():.0%} of the time. In a large collection,
counting would need {checks["worth"].mean():.0f} labels to be as narrow.
""")

# %% [markdown]
# ## Recap
#
# A codebook gives a first, rough answer at once. Random checks then set each theme's threshold, teach
# the detectors, and give intervals that hold. [The next chapter](15-intervals.ipynb) extends those to
# groups and months.
#
# ## Exercise
#
# Leave out the cross-fitting: fit $h$ on all 150 comments. How do its residuals there compare with
# those on the other comments, and what would that do to an interval?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
residuals = Y - taught(rows := samples[0])
seen, unseen = (r.std(axis=0).mean() for r in (residuals[rows], np.delete(residuals, rows, axis=0)))
assert seen < unseen
print(f"{seen:.2f} against {unseen:.2f}, so the interval would be too narrow by that ratio.")
