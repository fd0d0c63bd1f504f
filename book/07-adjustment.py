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
# # The adjustment methods
#
# We now have a classifier that reads German. This chapter turns its outputs into a share, in
# seven ways that fall into three families:
#
# - **counting**: CC and PCC,
# - **adjusted counting**: ACC and PACC, and
# - methods that use the scores' **whole distribution**: EMQ, DyS and KDEy.
#
# Each is a few lines of numpy. Everything here is in the paper setting, on DCI vectors.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq
from cltq.evaluation.paper import PaperSetting
from cltq.quantifiers import ACC, CC, EMQ, PACC, PCC, DyS, KDEy

# %% [markdown]
# ## Scores
#
# There are two classifiers. A linear SVM gives *hard* labels, and logistic regression gives
# *soft* ones: posterior probabilities $s(\mathbf x)$. Each has its $C$ chosen by 5-fold
# cross-validation. Another 10 folds give every English review a score from a classifier that did
# not train on it.

# %%
setting = PaperSetting.published(helpers.get_task("de", "books"), "DCI")
y, (english, german) = setting.y, setting.scores["soft"]

# %% mystnb={"image": {"alt": "Histograms of the posteriors by class. In English and in German, negative reviews pile up near 0 and positive ones near 1."}} tags=["hide-input"]
task = setting.task
_, axes = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
for ax, scores, reviews, title in zip(
    axes,
    [english, german],
    [task.train, task.test],
    ["English, held out", "German, paper setting"],
    strict=True,
):
    sns.histplot(
        x=scores[:, 1],
        hue=reviews["label"].to_numpy(),
        hue_order=["negative", "positive"],
        bins=20,
        element="step",
        legend=ax is axes[0],
        ax=ax,
    )
    ax.set(title=title, xlabel="posterior of positive", ylabel="reviews")

# %% [markdown]
# Every method assumes that each class's scores look in German as they do in English, so that only
# the mix differs. That is nearly true here. We follow one German sample that is 20% positive.

# %%
indices, true = setting.samples
sample = german[indices[400]]
print(f"true share: {true[400, 1]:.2f}")

# %% [markdown]
# ## Soft counting
#
# *Probabilistic classify and count* (PCC) averages the posteriors ([Bella and others, 2010](reference/bibliography.md#bella-2010)). It is
# biased as CC is, only more so. PACC adjusts it as ACC adjusts CC, with each class's mean
# posterior in place of $\mathrm{tpr}$ and $\mathrm{fpr}$:
#
# $$
# \hat p_\text{PACC} = \frac{\bar s - \bar s_-}{\bar s_+ - \bar s_-}.
# $$

# %%
pcc = sample[:, 1].mean()
low, high = english[y == 0, 1].mean(), english[y == 1, 1].mean()
pacc = (pcc - low) / (high - low)
assert np.isclose(pacc, PACC().fit_scores(english, y).aggregate(sample)[1])
print(f"PCC {pcc:.2f}, PACC {pacc:.2f}")

# %% [markdown]
# With more classes, the two means become a matrix $M$ whose column $k$ is class $k$'s mean score,
# and we solve $M \mathbf p = \bar{\mathbf s}$ among valid shares.
#
# ## Maximum likelihood
#
# The posteriors assume the training mix $\pi$. If the true mix is $\mathbf p$, Bayes' rule says
# to multiply them by $p_k / \pi_k$ and normalise. EMQ alternates between doing so and taking the
# mean as the new $\mathbf p$ ([Saerens and others, 2002](reference/bibliography.md#saerens-2002)). It ends at the shares under which the sample
# is most likely.

# %%
shares = prior = np.bincount(y) / len(y)
for _ in range(500):
    posteriors = sample * shares / prior
    shares = (posteriors / posteriors.sum(axis=1, keepdims=True)).mean(axis=0)
assert np.allclose(shares, EMQ().fit_scores(english, y).aggregate(sample), atol=1e-4)
print(f"EMQ {shares[1]:.2f}")

# %% [markdown]
# EMQ uses no error rates. It trusts the posteriors to be calibrated instead.
#
# ## Distribution matching
#
# A mean throws most of the scores' shape away. DyS keeps a histogram ([Maletzke and others, 2019](reference/bibliography.md#maletzke-2019)): it
# mixes the two classes' histograms in the proportion that comes nearest to the sample's, by
# Hellinger distance.


# %%
def histogram(scores):
    return np.histogram(scores[:, 1], bins=8, range=(0, 1))[0] / len(scores)


grid = np.linspace(0, 1, 1001)[:, None]
mixtures = grid * histogram(english[y == 1]) + (1 - grid) * histogram(english[y == 0])
distances = np.linalg.norm(np.sqrt(mixtures) - np.sqrt(histogram(sample)), axis=1)
dys = grid[distances.argmin(), 0]
assert np.isclose(dys, DyS().fit_scores(english, y).aggregate(sample)[1], atol=1e-3)

# %% mystnb={"image": {"alt": "Hellinger distance against the candidate share. Its minimum lies near the true share."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(5, 2.8))
sns.lineplot(x=grid[:, 0], y=distances, ax=ax)
ax.axvline(true[400, 1], color="0.3", linestyle=":")
ax.set(
    xlabel="candidate share",
    ylabel="Hellinger distance",
    title=f"Paper setting: DyS says {dys:.2f}; the dotted line is the truth",
)
plt.show()

# %% [markdown]
# KDEy replaces the histograms by kernel density estimates, and maximises the sample's likelihood
# under their mixture ([Moreo and others, 2025](reference/bibliography.md#moreo-2025)). Unlike DyS, it takes any number of classes.
#
# ## All seven
#
# In cltq, classifying is separate from aggregating. Each document is scored once, and a sample is
# only a row of indices into the scores. (`fit(X, y)` and `predict(X)` do both steps, on any
# feature matrix.)

# %%
estimates = {}
for method in (CC, PCC, ACC, PACC, EMQ, DyS, KDEy):
    held_out, test = setting.scores["hard" if method in (CC, ACC) else "soft"]
    estimates[method.__name__] = method().fit_scores(held_out, y).aggregate(test, indices)

# %% mystnb={"image": {"alt": "Estimated against true share for seven methods. CC and PCC are too flat, and the other five lie near the diagonal."}} tags=["hide-input"]
figure, axes = plt.subplots(1, 3, figsize=(10, 3.8), layout="constrained")
figure.suptitle("German books, paper setting")
families = {
    "Counting": ["CC", "PCC"],
    "Adjusted counting": ["ACC", "PACC"],
    "Whole distribution": ["EMQ", "DyS", "KDEy"],
}
for ax, (title, names) in zip(axes, families.items(), strict=True):
    cltq.plots.diagonal(true, {name: estimates[name] for name in names}, ax, title)

# %%
errors = pd.Series(
    {name: cltq.evaluation.ae(true, shares).mean() for name, shares in estimates.items()}
)
assert errors["PACC"] < errors["PCC"] / 2
helpers.show(errors.to_frame("AE, paper setting").T)

# %% [markdown]
# ## Recap
#
# Any adjustment beats none, by far. The adjusted lines are still a little too flat, because the
# classifier separates German reviews less well than English ones, and the methods cannot know
# that. [The next chapter](08-quanet.ipynb) asks whether a neural network can do better.
#
# ## Exercises
#
# **1.** How good would PACC be if it knew the classifier's true rates in German?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
# This uses the test labels, so it is a floor and not a method. What is left is sampling noise.
oracle = PACC().fit_scores(german, task.test["label"]).aggregate(german, indices)
round(float(cltq.evaluation.ae(true, oracle).mean()), 3)

# %% [markdown]
# **2.** Squash all posteriors halfway towards 0.5. Which suffers, PACC or EMQ?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
# PACC's rates are squashed too, so nothing changes. EMQ takes the posteriors at their word.
for method in (PACC, EMQ):
    squashed = method().fit_scores(english / 2 + 0.25, y).aggregate(german / 2 + 0.25, indices)
    print(method.__name__, f"{cltq.evaluation.ae(true, squashed).mean():.2f}")
