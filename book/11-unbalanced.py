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
# # When the target is not balanced
#
# [The authors' DCI](05-dci.ipynb) standardises over a test set that is exactly half positive. What if
# you have only the collection that you want to measure, the *pool*, and do not know its mix? That is
# the **field setting**.

# %% tags=["hide-input"]
from dataclasses import replace

import helpers
import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler, scale

import cltq
from experiments.field import paper_recipe

# %% [markdown]
# ## The failure
#
# We drop negative German reviews until 80% are positive.

# %%
task = helpers.get_task("de", "books").with_mix(positive=0.8)
if helpers.REAL:
    task = replace(task, dictionary=None)  # Wiktionary's, which users get.
corpus, pool = task.corpus(), task.in_domain
own = paper_recipe(replace(task, test=pool), corpus, np.arange(len(pool))[None])[0, 1]
assert own < 0.6
print(f"The truth is 80%. DCI + PACC says {own:.0%}.")

# %% [markdown]
# Standardising moves the pool's mean to zero, which to a classifier trained on balanced data means
# half positive. Omitting it is no cure, since [the languages' scores are offset](05-dci.ipynb).
#
# ## The fix
#
# The mean cannot tell us the pool's positive share $\pi$, but the skewness can: a mostly positive pool has
# a long left tail. The *word method* assumes that
#
# 1. within each class, target scores are distributed like source scores, up to extra noise and a
#    shift and scale that both classes share; and
# 2. any other collection differs from the pool only in its class shares (label shift).
#
# Let $z_1, \dots, z_m$ be the pool's standardised scores. A robust measure of their skewness, with its sign reversed, is
# $h = \frac1m \sum_i \tanh(1.5 z_i)$. Let $H(\pi)$ be the same statistic of the held-out source scores,
# re-weighted to share $\pi$. We match the two, in a Bayesian method of moments:
#
# $$
# \begin{aligned}
# \pi &\sim \mathrm{Uniform}(0, 1), \\
# h \mid \pi &\sim \mathcal N\big(0.75\, H(\pi),\ 0.015^2\big), \\
# \hat\pi &= \mathrm E[\pi \mid h].
# \end{aligned}
# $$
#
# The factor 0.75 allows for attenuation by the extra noise.

# %%
dci, y = cltq.projections.DCI().fit(corpus), corpus.y
X = scale(dci.transform(task.train["text"], "source").astype(float))
scaler = StandardScaler().fit(dci.transform(pool["text"], "target"))
classifier = LogisticRegression(C=0.001).fit(X, y)
english = cross_val_predict(classifier, X, y, method="decision_function")
german, test = (
    classifier.decision_function(scaler.transform(dci.transform(part["text"], "target")))
    for part in (pool, task.test)
)


def h(scores, weights=None):
    centred = scores - np.average(scores, weights=weights)
    z = centred / np.sqrt(np.average(centred**2, weights=weights))
    return np.average(np.tanh(1.5 * z), weights=weights)


grid = np.linspace(0.01, 0.99, 99)
H = np.array([h(english, np.where(y, p, 1 - p)) for p in grid])  # The source is balanced.
pi = np.average(grid, weights=np.exp(-(((h(german) - 0.75 * H) / 0.015) ** 2) / 2))
assert 0.65 < pi < 0.9
print(f"The pool is about {pi:.0%} positive.")

# %% [markdown]
# A collection with mean score $\bar s$ then gets an [adjusted count](07-adjustment.ipynb), *anchored* at the pool
# and clipped to $[0, 1]$:
#
# $$
# \begin{aligned}
# \hat p &= \hat\pi + \frac{\bar s - \bar s_\text{pool}}{d}, \\
# d &= (\mu_+ - \mu_-)\, \frac{\sigma_\text{pool}}{\sigma(\hat\pi)}.
# \end{aligned}
# $$
#
# Here $\mu_\pm$ are the source classes' mean scores, $\sigma_\text{pool}$ is the pool's standard deviation,
# and $\sigma(\hat\pi)$ is the source's at share $\hat\pi$. The extra noise makes $d$ a little too large, which pulls
# estimates towards $\hat\pi$; [the library allows for that](reference/method.md#shares-and-intervals).

# %%
indices, true = cltq.evaluation.draw_samples(task.test["label"])
sigma = np.sqrt(np.cov(english, aweights=np.where(y, pi, 1 - pi)))
d = (english[y == 1].mean() - english[y == 0].mean()) * german.std() / sigma
ours = (pi + (test[indices].mean(axis=1) - german.mean()) / d).clip(0, 1)
published = paper_recipe(task, corpus, indices)[:, 1]
errors = [np.abs(shares - true[:, 1]).mean() for shares in (published, ours)]
assert errors[1] < errors[0] / 2
print("AE of DCI + PACC: {:.2f}. Anchored: {:.2f}.".format(*errors))

# %% [markdown]
# ## In the library
#
# $H$ is near zero at 0, 50 and 100%, so $h$ cannot tell a balanced pool from one of a single class.
# `CrossLingualQuantifier` therefore adds a dictionary-based score, and matches two more statistics. It also uses
# Student's t errors, and averages probabilities in place of scores. [The reference](reference/method.md) has its formulas.
# *Background* text serves only for word statistics.

# %% mystnb={"image": {"alt": "Estimated against true share. The word method runs near the diagonal, and the published DCI + PACC far below it."}}
model = cltq.CrossLingualQuantifier("de", dictionary=task.dictionary)
model.fit(
    task.train["text"],
    task.train["label"],
    target_texts=pool["text"],
    source_background=task.source_pool["text"],
    target_background=task.background["text"],
)
library = model.predict_samples(task.test["text"], indices)
estimates = {"DCI + PACC": published, "word method": library}
cltq.plots.diagonal(true, estimates, title="Field setting, pool 80% positive")
plt.show()

# %% [markdown]
# Here is the AE over nine tasks, by the pool's positive share. It is not a blind test: the constants were
# [tuned on these tasks and the wide benchmark's](reference/method.md#where-the-constants-come-from).

# %% tags=["hide-input"]
field = helpers.results("field")
names = {
    "paper recipe": "DCI + PACC",
    "lean alone": "word method, h alone",
    "no labels": "word method",
    "given prevalence": "word method, π given",
}
table = field.pivot_table("AE", "method", "mix", margins=True, margins_name="all")
error = table["all"]
assert abs(error["lean alone"] - error["no labels"]) < 0.005
assert table["50%"]["paper recipe"] < table["50%"]["no labels"]
helpers.show(table.loc[list(names)].rename(index=names).rename_axis(None))

# %% tags=["remove-input", "prose"]
helpers.say(f"""
The error falls from {error["paper recipe"]:.3f} to {error["no labels"]:.3f}, and $h$ alone gives {error["lean alone"]:.3f}.
Only on a balanced pool does the published method do better. [The full results](reference/method.md#the-field-benchmark) have intervals and more baselines.
""")

# %% [markdown]
# Assumption 1 fails when the labelled reviews are of another product. The library then
# [assumes more attenuation](reference/method.md#another-subject), and its intervals still hold, but they are wide.
#
# The method works on long reviews, and [far less well on other text](13-wide.ipynb). [The next
# chapter](12-encoder.ipynb) has a better scorer.
#
# ## Exercise
#
# Centring on each collection would give all-positive and all-negative reviews the same answer.
# Check that this model does not, and that a review's score ignores its neighbours.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
texts = task.test["text"]
assert (model.score_documents(texts)[:5] == model.score_documents(texts[:5])).all()
texts.groupby(task.test["label"]).apply(lambda part: model.predict(part)[1]).round(1).to_dict()
