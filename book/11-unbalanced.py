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
# [The authors' DCI](05-dci.ipynb) standardises over a test set that is exactly half positive. In practice
# you have only the collection that you want to measure, the *pool*, and do not know its mix. Can we
# still estimate the pool's positive share? This is the **field setting**.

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
    task = replace(task, dictionary=None)  # None selects Wiktionary's.
corpus, pool = task.corpus(), task.in_domain
own = paper_recipe(replace(task, test=pool), corpus, np.arange(len(pool))[None])[0, 1]
assert own < 0.6
print(f"The truth is 80%. DCI + PACC says {own:.0%}.")

# %% [markdown]
# Standardising moves the pool's mean score to zero, and the classifier takes zero to mean half positive.
# We cannot omit the step, because [each language's scores have an unknown offset](05-dci.ipynb).
#
# ## The pool's share, from its skewness
#
# The offset hides the pool's positive share $\pi$ from the mean, but not from the shape of the scores: a
# mostly positive pool has a long left tail. We assume that each class's target scores are distributed
# like its source scores, up to extra noise and a shared offset and scale.
#
# Let $z_1, \dots, z_m$ be the pool's standardised scores. The statistic
# $h = \frac1m \sum_i \tanh(1.5 z_i)$ measures skewness robustly: it is positive when most scores exceed the mean. Let $H(\pi)$ be the same
# statistic of the held-out source scores, re-weighted to the share $\pi$. We match the two, in a Bayesian method of moments:
#
# $$
# \begin{aligned}
# \pi &\sim \mathrm{Uniform}(0, 1), \\
# h \mid \pi &\sim \mathcal N\big(0.75\, H(\pi),\ 0.015^2\big), \\
# \hat\pi &= \mathrm E[\pi \mid h].
# \end{aligned}
# $$
#
# The extra noise flattens the skewness, which the factor 0.75 allows for. The factor and the deviation 0.015 are tuned constants.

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

# %% [markdown]
# `english` holds the held-out source scores, and `german` the pool's.


# %%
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
# ## Other collections
#
# Now assume that another collection differs from the pool only in its class shares (label shift).
# Its mean score $\bar s$ is then linear in its share, as in [PACC](07-adjustment.ipynb). The pool gives one point on that line, so we call the estimate *anchored*:
#
# $$
# \begin{aligned}
# \hat p &= \hat\pi + \frac{\bar s - \bar s_\text{pool}}{d}, \\
# d &= (\mu_+ - \mu_-)\, \frac{\sigma_\text{pool}}{\sigma_\text{source}}.
# \end{aligned}
# $$
#
# The slope $d$ is the distance between the source classes' mean scores $\mu_\pm$, on the target's scale. Here $\sigma_\text{pool}$ is the pool's standard deviation,
# and $\sigma_\text{source}$ is that of the source scores, re-weighted to the share $\hat\pi$.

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
# ## The library
#
# `CrossLingualQuantifier` is the *word method*: DCI with this anchoring. $H$ is near zero at 0, 50 and 100%, so $h$ alone
# cannot tell a balanced pool from a pool of one class. The library therefore matches
# [two more statistics](reference/method.md#the-pools-mix), from a second score that sums the weights of translated English words.
# They help on [pools of nearly one class](reference/method.md#what-each-part-is-for), and cost some accuracy on balanced ones.
# The optional *background* is text on any subject, which improves the word vectors.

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
# The table gives the mean absolute error (AE) over nine tasks, by the pool's positive share. It is not a blind test, since the constants were
# tuned on these tasks, among others. [The reference](reference/method.md#the-field-benchmark) has the overall figures and more rivals.

# %% tags=["hide-input"]
field = helpers.results("field")
names = {
    "paper recipe": "DCI + PACC",
    "lean alone": "word method, h alone",
    "no labels": "word method",
    "given prevalence": "word method, true π given",
}
table = field.pivot_table("AE", "method", "mix")
table = table.rename(columns={"random": "a random share"})
is_better = table.loc["paper recipe"] < table.loc["no labels"]
assert is_better.index[is_better].tolist() == ["50%"]
helpers.show(table.loc[list(names)].rename(index=names).rename_axis(None))

# %% [markdown]
# ## Recap
#
# Standardising hides a pool's share, and the skewness of its scores estimates it. The published method beats the word method only on a balanced pool.
# The word method needs long reviews on the subject of the labelled ones, and does [far worse on other text](13-wide.ipynb). [The next
# chapter](12-encoder.ipynb) replaces the word vectors.
#
# ## Exercise
#
# Standardising each collection would give all-positive and all-negative reviews the same answer.
# Check that this model does not, and that a review's score does not depend on the other reviews.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
texts = task.test["text"]
assert (model.score_documents(texts)[:5] == model.score_documents(texts[:5])).all()
texts.groupby(task.test["label"]).apply(lambda part: model.predict(part)[1]).round(1).to_dict()
