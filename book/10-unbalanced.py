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
# DCI's results so far had help. [The authors' code](05-dci.ipynb) standardises the target vectors over
# a test set that is exactly half positive, which tells it where 50% lies. You have no such set. You
# have the collection that you want to measure, and real reviews are mostly positive. This chapter
#
# - shows the recipe failing on such a collection,
# - explains why, and
# - mends it without a single target label, which gives cltq's *word method*.
#
# From here on we are in the **field setting**. The *pool* is now the unlabelled collection that
# you want to measure, passed as `target_texts`, and its mix is not disclosed. Unlabelled text on
# other topics is *background*, and serves only for word statistics.

# %% tags=["hide-input"]
from dataclasses import replace

import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler, scale

import cltq
from cltq.evaluation.field import paper_recipe

# %% [markdown]
# ## The failure
#
# We drop negative German reviews until 80% are positive. The book reviews are the pool, and the
# recipe standardises over them, since that is all it has. Then we ask it about those very reviews,
# and about the usual samples of the test set.

# %%
task = helpers.get_task("de", "books").with_mix(positive=0.8)
if helpers.REAL:
    task = replace(task, dictionary=None)  # Wiktionary's, which is what users get.
corpus, pool = task.corpus(), task.in_domain
own = paper_recipe(replace(task, test=pool), corpus, np.arange(len(pool))[None])[0, 1]
assert own < 0.6
print(f"The truth is 80%. The recipe says {own:.0%}.")

# %% mystnb={"image": {"alt": "Estimated against true share. The recipe's line lies far below the diagonal."}}
indices, true = cltq.evaluation.draw_samples(task.test["label"])
recipe = paper_recipe(task, corpus, indices)
cltq.plots.diagonal(
    true, {"the published recipe": recipe}, title="Field setting, pool 80% positive"
)
plt.show()

# %% [markdown]
# Of the pool it would have said about 50% whatever the truth, and nothing would have warned us.
# Every other sample is dragged down with it.
#
# ## Why
#
# Standardising moves the pool's average review to zero. The classifier learnt on English reviews
# that were half positive, so to it, zero means half positive. The answer is built in.
#
# Leaving the step out is no cure, because [the two languages do not lie on top of each
# other](05-dci.ipynb). DCI puts the German reviews in the right *order*, and does not know where
# zero is. What is missing is a single number, the pool's own mix. Given that, every other
# collection can be measured against the pool. Finding that mix and measuring from it, we call
# *anchoring*.
#
# ## Anchoring in numpy
#
# Moving scores does not change their *shape*. If most reviews are positive, the scores have their
# hump on the right and a tail on the left. If few are, it is the other way round. We score the
# English reviews, each by a classifier that did not train on it, and the German pool.

# %%
dci, y = cltq.projections.DCI().fit(corpus), corpus.y
X = scale(dci.transform(task.train["text"], "source").astype(float))
scaler = StandardScaler().fit(dci.transform(pool["text"], "target"))
classifier = LogisticRegression(C=0.001).fit(X, y)


def score(texts):
    return classifier.decision_function(scaler.transform(dci.transform(texts, "target")))


english = cross_val_predict(classifier, X, y, method="decision_function")
german = score(pool["text"])

# %% [markdown]
# One number for the shape is the *lean*: the mean of $\tanh(1.5z)$ over the standardised scores $z$.
# It is positive when the hump is on the right. The English labels tell us what lean to expect at any
# mix, since we can re-weight the English reviews to that mix. Scores are noisier in another language,
# so we expect only three quarters of it. The likely mixes are those whose lean is near the pool's.


# %%
def lean(scores, weights=None):
    centred = scores - np.average(scores, weights=weights)
    z = centred / np.sqrt(np.average(centred**2, weights=weights))
    return np.average(np.tanh(1.5 * z), weights=weights)


mixes = np.linspace(0.01, 0.99, 99)
expected = 0.75 * np.array([lean(english, np.where(y, p, 1 - p)) for p in mixes])
likelihood = np.exp(-(((lean(german) - expected) / 0.015) ** 2) / 2)
anchor = np.average(mixes, weights=likelihood)
assert 0.65 < anchor < 0.9
print(f"The pool is about {anchor:.0%} positive.")

# %% mystnb={"image": {"alt": "The expected lean against the mix: a wave that is zero at 0, 50 and 100%. The pool's lean is near its crest."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(5.5, 3.2))
ax.plot(mixes, expected, label="expected from English")
ax.axhline(lean(german), color="C1", linestyle="--", label="the German pool")
ax.set(xlabel="share positive", ylabel="lean")
ax.legend()
plt.show()

# %% [markdown]
# Now we measure from that anchor. PACC needs the two classes' mean scores in German. Their
# distance we take from English, and we place them so that the pool comes out at its own mix.

# %%
means = np.array([english[y == k].mean() for k in (0, 1)])
# In units of the scores' deviation at the pool's mix, which standardising has set.
deviation = np.sqrt(np.cov(english, aweights=np.where(y, anchor, 1 - anchor)))
gap = (means[1] - means[0]) / deviation * german.std()
anchored = (anchor + (score(task.test["text"])[indices].mean(axis=1) - german.mean()) / gap).clip(
    0, 1
)
errors = [np.abs(shares - true[:, 1]).mean() for shares in (recipe[:, 1], anchored)]
assert errors[1] < errors[0] / 2
print("AE of the recipe: {:.2f}. Anchored: {:.2f}.".format(*errors))

# %% [markdown]
# ## The word method
#
# The curve above shows the lean's flaw. It returns to zero at both ends: a pool of one class has a
# single hump, as symmetric as a balanced pool's two. So `CrossLingualQuantifier` adds a second score,
# the English words' weights translated through the dictionary, and takes two more clues from it.
#
# | clue | what it asks | its flaw |
# | --- | --- | --- |
# | lean | On which side is the hump? | It cannot tell a balanced pool from one of a single class. |
# | level | Does the pool hold more words of praise, or of blame? | No two languages use a pair of words equally often. |
# | agreement | Do a review's words agree with each other? They do only where reviews differ in class. | It cannot say which class is the common one. |
#
# It also scores each pool document with word vectors that were built without it, so that the pool and
# new documents share one scale. [The reference](reference/method.md) has the details. Here is each
# clue's estimate of the pool. A fourth statistic, the scores' skewness, is shown but not used.

# %%
model = cltq.CrossLingualQuantifier("de", dictionary=task.dictionary)
model.fit(
    task.train["text"],
    task.train["label"],
    target_texts=pool["text"],
    source_background=task.source_pool["text"],
    target_background=task.background["text"],
)
helpers.show(pd.concat([model.pool_clues_, model.pool_share_.to_frame("together").T]), 2)

# %% [markdown]
# If you know more, say so. `target_prevalence` gives the pool's mix outright. `calibrate` takes a
# few checked documents, and weighs them against the clues. (It moves the anchor, and has nothing to
# do with calibrating probabilities.)

# %% mystnb={"image": {"alt": "Estimated against true share. The word method runs near the diagonal, with labels and without; the recipe lies far below."}}
estimates = {"the published recipe": recipe}
estimates["no labels"] = model.predict_samples(task.test["text"], indices)

checked = pool.sample(100, random_state=0)
model.calibrate(checked["text"], checked["label"])
estimates["calibrated on 100"] = model.predict_samples(task.test["text"], indices)
cltq.plots.diagonal(true, estimates, title="Field setting, pool 80% positive")
plt.show()

# %% [markdown]
# ## All 36 runs
#
# The field benchmark has nine tasks, each with its pool at 20%, 50% and 80% positive and at one
# random mix. Every method uses Wiktionary. SCL + ACC never sees the balanced test set, so it needs no
# change here; it is our SCL, which is [worse than the paper's](09-evaluation.ipynb). "Dictionary only" is
# PACC on translated words whose rates agree within a factor of three. The table gives AE by mix and by
# language, then over all nine tasks with its standard error, and in the worst run.
#
# This is not a blind test: the clues' constants were [chosen on these tasks and the wide benchmark's](reference/method.md#where-the-constants-come-from).

# %% tags=["hide-input"]
field = helpers.results("field")
names = {
    "paper recipe": "DCI + PACC, the published recipe",
    "SCL + ACC": "SCL + ACC",
    "dictionary only": "dictionary only",
    "level alone": "level alone",
    "lean alone": "lean alone",
    "no labels": "word method",
    "calibrated": "word method, calibrated on 100",
    "given prevalence": "word method, mix given",
}
table = pd.concat([field.pivot_table("AE", "method", by) for by in ("mix", "language")], axis=1)
tasks = helpers.by_task(field, "method", "AE", mean=False)
table["all"], table["worst"] = tasks.apply(helpers.mean), field.groupby("method")["AE"].max()
error = tasks.mean()
assert error["no labels"] < error[["paper recipe", "SCL + ACC", "dictionary only"]].min()
assert table["50%"]["paper recipe"] < table["50%"]["no labels"]
helpers.show(table.loc[list(names)].rename(index=names).rename_axis(None))

# %% mystnb={"image": {"alt": "Each run's estimated pool mix against its true one. Most lie near the diagonal, and Japanese strays furthest."}} tags=["hide-input"]
ours = field.query("method == 'no labels'")
_, ax = plt.subplots(figsize=(4.6, 4.6))
ax.axline((0, 0), slope=1, color="0.3", linestyle=":")
sns.scatterplot(ours, x="pool_positive", y="anchor", hue="language", style="language", s=50, ax=ax)
ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="the pool's true mix", ylabel="its estimate without labels")
plt.show()

# %% tags=["remove-input", "prose"]
off = 100 * (ours["anchor"] - ours["pool_positive"]).abs().set_axis(ours["language"])
helpers.say(f"""
The error falls from {error["paper recipe"]:.3f} to {error["no labels"]:.3f}, and knowing the mix would give
{error["given prevalence"]:.3f}. Only where the pool happens to be half positive is the recipe's assumption true,
and there it does better. The anchor is off by {off["de"].mean():.0f} points on average in German, {off["fr"].mean():.0f} in French
and {off["ja"].mean():.0f} in Japanese; at worst by {off["de"].max():.0f}, {off["fr"].max():.0f} and {off["ja"].max():.0f}. The 95% intervals hold the truth in
{ours["coverage"].mean():.0%} of the samples, and are {100 * ours["width"].mean():.0f} points wide.
""")

# %% [markdown]
# ## Harder conditions
#
# The table gives AE without labels. *Coverage* is how often the 95% interval held the truth. A
# *silent miss* is a pool whose own share lies outside its interval, with no warning. The last two rows
# use the same runs, and can be compared. Each other row has runs of its own.

# %% tags=["hide-input"]
variants = helpers.results("field-variants")
extreme = variants["variant"] == "extreme mix"
variants.loc[extreme, "variant"] = "pool " + variants["mix"] + " positive"
variants["silent misses"] = ~(variants["pool_covered"] | variants["pool_warned"])
assert not variants["silent misses"][extreme].any()
variants = pd.concat([variants, ours.query("domain == 'books'").assign(variant="dci")])
order = ["no background", "long documents", "pool 5% positive", "pool 95% positive", "scl", "dci"]
table, runs = variants.pivot_table("AE", "variant", "language"), variants.groupby("variant")
table["worst"], table["coverage"] = runs["AE"].max(), runs["coverage"].mean()
table["silent misses"] = runs["silent misses"].agg(
    lambda s: f"{s.sum()} of {len(s)}" if s.notna().all() else ""
)
helpers.show(table.loc[order].rename(index={"dci": "books, with DCI", "scl": "books, with SCL"}))

# %% [markdown]
# "No background" has at most 1,500 target reviews and the labelled English ones, and nothing else.
# "Long documents" is the same with 1,500 of the longer reviews from all three domains, tested on
# books alone, so the topic shifts too.
#
# ## More than two classes
#
# Nothing in the method is particular to sentiment. Each class is weighed against the rest, and
# the shares are made to sum to one. Here the classes are the three kinds of product, and the
# German pool is 70% books.

# %%
whole = helpers.get_task("de", "books")
english = whole.source_pool.groupby("domain").head(1000)
parts = {"books": 1400, "dvd": 400, "music": 200}
german = pd.concat(whole.target_pool.query("domain == @d").head(n) for d, n in parts.items())
topics = cltq.CrossLingualQuantifier("de", dictionary=task.dictionary)
topics.fit(english["text"], english["domain"], german["text"]).estimate(german["text"])

# %% [markdown]
# Here are the error, and the intervals' coverage and width, in the field setting: three random pool
# mixes in each language, and samples at 21 random mixes.

# %% tags=["hide-input"]
helpers.show(
    helpers.results("three-classes").groupby("language")[["AE", "coverage", "width"]].mean()
)

# %% [markdown]
# ## Recap
#
# Centring on the collection assumes the answer. The shape of the scores and the dictionary's
# level recover the pool's mix instead, with no pretrained model. That works on long reviews, and
# [far less well on other text](12-wide.ipynb). [The next chapter](11-encoder.ipynb) takes the same idea
# to a better scorer.
#
# ## Exercise
#
# A method that centres on the collection in hand gives the same answer for all-positive and
# all-negative reviews. Check that this one does not, and that a review's score does not depend on
# its neighbours.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
texts = task.test["text"]
assert (model.score_documents(texts)[:5] == model.score_documents(texts[:5])).all()
{
    label: round(float(model.predict(part)[1]), 1)
    for label, part in texts.groupby(task.test["label"])
}
