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
# # SCL: learning to predict the pivots
#
# *Structural Correspondence Learning* ([Blitzer and others, 2006](reference/bibliography.md#blitzer-2006); [Prettenhofer and Stein, 2011](reference/bibliography.md#prettenhofer-2011)) is the older way to
# use pivots. Where DCI counts a word's company, SCL learns it. In this chapter we
#
# - set the guessing game that SCL plays,
# - solve all 450 of its problems at once,
# - see why it matters which documents the vectors are standardised over, and
# - compare the result with DCI's.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from cltq.evaluation.paper import PaperSetting
from cltq.projections import SCL

# %% [markdown]
# ## A guessing game
#
# Hide *boring* and *langweilig* in every review of both pools. From the remaining words, guess
# which reviews held one of them. The game needs no labels, because the text holds the answers. A
# linear model that plays it well gives weight to the words of either language that go with
# boredom.
#
# Here is the German half of one such game, with ridge regression as the player.

# %%
task = helpers.get_task("de", "books")
corpus = task.corpus()
german, pool = corpus.vocabulary["target"], corpus.pool["target"]
X, hidden = normalize(pool).astype(float), german.index["langweilig"]
y = 2.0 * (pool[:, hidden].toarray().ravel() > 0)
X.data[X.indices == hidden] = 0
weights = Ridge(alpha=1, fit_intercept=False, solver="lsqr").fit(X, y - y.mean()).coef_

# %% mystnb={"image": {"alt": "Bars of the twelve German words that best predict a hidden \"langweilig\"."}}
best = pd.Series(weights, german.words).nlargest(12)
sns.barplot(x=best, y=best.index)
plt.gca().set(xlabel="weight", ylabel="", title="What gives away a hidden “langweilig”")
plt.show()

# %% [markdown]
# ## From 450 games to one space
#
# Play the game for each of $m = 450$ pivots, and stack the weights as the columns of a matrix
# $W$, with one row for each word of either language. Many pivots mean nearly the same, so $W$ is
# close to a matrix of low rank. Its top $k = 100$ left singular vectors,
#
# $$
# W \approx \theta\, \Sigma\, V^\top,
# $$
#
# give every word $k$ coordinates, its row of $\theta$. A document $\mathbf x$, as word counts of
# unit length, becomes $\mathbf z = \theta^\top \mathbf x$.
#
# ## Solving the games together
#
# The original fits each predictor by stochastic gradient descent, with the modified Huber loss
# and an elastic net, one after another. **We use the squared error in its place.** Let $X$ hold
# the pool's word counts, $\mathbf y$ mark the documents that have pivot $j$, and $\lambda$ be the
# ridge penalty. All predictors then share the matrix $P = (X^\top X + \lambda I)^{-1}$, and hiding
# word $j$ is only the constraint that its weight be zero:
#
# $$
# \mathbf w = P X^\top \mathbf y - P_{:,j}\, \frac{(P X^\top \mathbf y)_j}{P_{jj}}.
# $$
#
# One inverse serves every pivot. On the 300 commonest words, the formula and a fit of its own
# agree:

# %%
common = np.union1d(np.argsort(-pool.getnnz(axis=0), kind="stable")[:300], [hidden])
A, j = normalize(pool)[:, common].toarray().astype(float), np.searchsorted(common, hidden)
P = np.linalg.inv(A.T @ A + np.eye(len(common)))
free = P @ A.T @ (y - y.mean())
masked = free - P[:, j] * free[j] / P[j, j]

A[:, j] = 0
assert np.allclose(masked, Ridge(alpha=1, fit_intercept=False).fit(A, y - y.mean()).coef_)

# %% [markdown]
# `SCL` solves for the pivots and the commonest words in this way. Rarer words seldom occur
# together, so each one's weight is fitted alone, on the residual. The elastic net's L1 part then
# shrinks all weights, and sets the smallest to zero.
#
# Two settings differ from the original's, and were chosen on the German tasks. The penalty is ten
# times as strong, and the common words' weights are halved, since they would drown the rest.

# %%
scl = SCL(n_pivots=450, support=30, n_components=100, l2_share=0.85).fit(corpus)
scl.word_vectors_["target"].shape

# %% [markdown]
# On German books, the joint solution classifies as well as the original loop, and is [far
# faster](reference/speed.md).

# %% tags=["hide-input"]
solvers = helpers.results("predictors").set_index("solver")
assert solvers["accuracy"]["joint"] > solvers["accuracy"]["loop"] - 0.01
helpers.show(solvers.set_axis(["accuracy, paper setting"], axis=1))

# %% [markdown]
# ## Standardising
#
# Prettenhofer and Stein's program never sees the test set. It standardises each dimension of $\mathbf z$ over
# both languages together. Let $S$ be the source reviews in the task's domain, labelled or not, and $T$ the
# target pool's reviews in that domain. Each language has an equal say:
#
# $$
# \mu = \tfrac12 (\bar z_S + \bar z_T),
# $$
#
# $$
# \sigma^2 = \tfrac12 \big(\overline{(z - \mu)^2}_S + \overline{(z - \mu)^2}_T\big).
# $$
#
# Let $\delta$ be the mean English vector after this step. The mean German vector is then $-\delta$.
# The hard classifier is an elastic net with weights $\mathbf w$ and *no intercept*, so the mean English score is
# $\mathbf w \cdot \delta$. Half of the English reviews are positive, so their scores must straddle zero, and the
# classifier learns $\mathbf w \cdot \delta \approx 0$. The mean German score, $-\mathbf w \cdot \delta$, is then near zero too.

# %%
setting = PaperSetting(task, scl, centre=False)
classifier = clone(setting.classifiers["hard"]).fit(setting.vectors[0], setting.y)
german_pool = task.target_pool
scores = classifier.decision_function(scl.transform(german_pool["text"], "target"))
means = pd.Series(scores / scores.std()).groupby(german_pool["domain"].to_numpy()).mean()
assert not helpers.REAL or abs(means["books"]) < 0.05 < abs(means["music"])
helpers.show(means.to_frame("mean German score, in standard deviations"), 2)

# %% [markdown]
# Books, the task's own domain, are centred. Music is not, although it is half positive too. The papers' pools
# lie wholly in the task's domain. Most of [our stand-in pools](03-corpus.ipynb) do not, so `SCL` learns $\theta$
# from all of their rows, and standardises over the in-domain rows alone.
#
# The table shows what that step is worth, over all nine tasks. Each row changes one thing. The
# *shift* is the target's tpr minus the source's, averaged with the same difference in fpr. ACC assumes that it is zero.

# %% tags=["hide-input"]
runs = helpers.results("scl-causes").assign(size=lambda table: table["shift"].abs())
variants = runs.groupby("variant", sort=False)
table = variants["AE"].agg(**{"AE of ACC": helpers.mean, "worst task": "max"})
table["size of the shift"] = variants["size"].mean()
errors = variants["AE"].mean()
assert errors.drop("in-domain rows").min() > 1.5 * errors["in-domain rows"]
names = {
    "in-domain rows": "SCL, standardised over the in-domain rows",
    "whole pools": "standardised over the whole pools",
    "intercept": "with an intercept in the classifier",
    "pool 30% positive": "with a target pool that is 30% positive",
    "pool 70% positive": "with a target pool that is 70% positive",
}
helpers.show(table.loc[list(names)].rename(index=names).rename_axis(None))

# %% [markdown]
# Standardising over the whole pools centres the other domains' reviews too, so the task's own are off
# centre, and the error nearly doubles. On average an intercept does as much harm, since the classifier then has
# no need for $\mathbf w \cdot \delta \approx 0$.
#
# The last two rows show what the step assumes. It puts the boundary between the classes at the mean of
# the target pool, which is right only if that pool is half positive. **So SCL leans on a balanced pool,
# as DCI leans on its balanced test set.**
#
# ## Accuracy
#
# Here is the hard classifier's accuracy in percent, in the paper setting. "SCL tuned" departs from the
# paper in [three settings](reference/reproduction.md#departures-from-scl), which were chosen on the German tasks.

# %% tags=["hide-input"]
ours = helpers.results("rates").query("searched and classifier == 'hard'")
table = helpers.by_task(ours, "projection", "accuracy")[["SCL", "SCL tuned", "DCI"]]
published = helpers.results("published-2015").query("method == 'SCL'")
table.insert(
    0, "SCL, published", helpers.by_task(published, "method", "accuracy_percent")["SCL"] / 100
)
assert table["SCL"]["mean"] < table["SCL tuned"]["mean"] < table["DCI"]["mean"]
helpers.show(100 * table, 1)

# %% [markdown]
# Our SCL is less accurate than the published one, which had five times the text, all of it in the
# task's domain. DCI gets more out of our small pools.
#
# ## Recap
#
# SCL gets its word vectors by predicting the pivots, followed by a singular value decomposition.
# Its standardiser centres the target language, provided that the pool is in the task's domain and
# half positive. DCI does better here, so [the next chapter](07-adjustment.ipynb) goes on with it.
#
# ## Exercise
#
# How much does the number of dimensions $k$ matter?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
# Too few dimensions hold the topics, but not yet the sentiment.
settings = {
    k: PaperSetting(task, SCL(n_components=k).fit(corpus), centre=False, C=1) for k in (5, 25, 200)
}
{k: round(float(setting.rates()["accuracy"][0]), 2) for k, setting in settings.items()}
