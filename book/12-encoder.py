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
# # Any language: the encoder method
#
# A *multilingual sentence encoder* is a network that was trained to give a sentence and its
# translation the same vector ([Reimers and Gurevych, 2020](reference/bibliography.md#crossing-languages)). It does the work
# of pivots and DCI beforehand, for some fifty languages at once. In this chapter we
#
# - train a classifier on its vectors,
# - see that the scores still shift, and that EMQ takes the shift for a change of share, and
# - allow for the shift with a Bayesian mixture, in a dozen lines of numpy.
#
# This is the field setting. The chapter downloads a model of 1 GB, and encodes for a few minutes the
# first time.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import cltq
from cltq.datasets import thin

# %% [markdown]
# ## One space, ready made
#
# `DocumentEncoder` splits a document into sentences, reads them from both ends inwards, and takes the
# mean of their vectors. So a verdict in the last line counts. Here are the cosines of some sentences
# of our own:

# %%
name = helpers.get_encoder()
encode = cltq.sentences.DocumentEncoder.pinned(name)
left = ["The novel is wonderful.", "The novel is boring."]
right = ["Der Roman ist wunderbar.", "この小説は退屈です。"]
helpers.show(pd.DataFrame(encode(left) @ encode(right).T, left, right), 2)

# %% [markdown]
# ## The scores shift
#
# We train on English DVD reviews, and score French ones, where the shift is easy to see. The unit is
# the scores' spread within a class in English, and zero lies midway between the two English classes.

# %%
task = helpers.get_task("fr", "dvd")
train, test = task.train.groupby("label").head(250), task.test.groupby("label").head(300)
X, y = encode(train["text"].tolist()), (train["label"] == "positive").to_numpy()
classifier = LogisticRegression().fit(X, y)
held_out = cross_val_predict(classifier, X, y, method="decision_function")
logits = classifier.decision_function(encode(test["text"].tolist()))

low, high = held_out[~y].mean(), held_out[y].mean()
spread = np.sqrt((held_out[~y].var() + held_out[y].var()) / 2)
english, french = ((z - (low + high) / 2) / spread for z in (held_out, logits))
separation = (high - low) / spread
assert not helpers.REAL or french.mean() > 0.2

# %% mystnb={"image": {"alt": "The scores of negative and positive reviews, as two humps. In French, their midpoint has moved to the right."}} tags=["hide-input"]
_, axes = plt.subplots(2, sharex=True, figsize=(6, 4), layout="constrained")
for ax, title, scores, reviews in zip(
    axes, ["English, held out", "French"], [english, french], [train, test], strict=True
):
    labels = reviews["label"].to_numpy()
    sns.kdeplot(
        x=scores, hue=labels, hue_order=sorted(set(labels)), fill=True, legend=ax is axes[0], ax=ax
    )
    ax.axvline(pd.Series(scores).groupby(labels).mean().mean(), color="0.3", linestyle=":")
    ax.set(title=title, xlabel="score", yticks=[], ylabel="")

# %% [markdown]
# The two humps survive, but they have moved. Often they also overlap more. Every method of [chapter
# 7](07-adjustment.ipynb) assumes that neither happens. To them, a shift to the right is more positive
# reviews.
#
# ## A Bayesian mixture
#
# Without labels, only the scores' shape tells a shift from a change of share, and that is weak evidence.
# So we assume that the shift is usually small, and that the two humps
# keep their shape. The unknowns are the share $p$, the *separation* $d$ of the humps, and the shift $m$
# of their midpoint. On a scale where each hump has spread 1, the **likelihood** of a score $u$ is
#
# $$
# g(u) = (1 - p)\, \varphi\!\left(u - m + \tfrac d2\right) + p\, \varphi\!\left(u - m - \tfrac d2\right),
# $$
#
# with $\varphi$ the normal density. This mixture has the standard deviation $w = \sqrt{1 + d^2\, p\, (1 - p)}$, so we
# stretch the observed scores $x$ to $u = w\, x / \operatorname{sd}(x)$. Matching its mean as well leaves
# no freedom in the shift, if we ignore that mean's sampling error:
#
# $$
# m = \bar u - d \left(p - \tfrac12\right).
# $$
#
# The **prior** is uniform in $p$. It is Student's $t$ with 5 degrees of freedom in $m / \sigma_m$ and in
# $\log(d / d_0) / \sigma_d$, where $d_0$ is a little under the English separation, and $\sigma_m$ and $\sigma_d$ are
# `usual_shift` and `usual_change` below. So a large shift is
# unlikely, but possible. No new text has quite the English shape, so the likelihood is *tempered*: $N$
# documents count as at most 100. The **posterior** is
#
# $$
# P(p, \log d \mid x) \propto t_5\!\left(\frac{m}{\sigma_m}\right) t_5\!\left(\frac{\log(d / d_0)}{\sigma_d}\right)
# \prod_{i=1}^N \big(w\, g(u_i)\big)^{100 / (100 + N)},
# $$
#
# where the factor $w$ accounts for the stretch. We evaluate it on a grid, and sum over $d$. A small
# floor under the density keeps an outlier from deciding.

# %%
p = np.linspace(0.0025, 0.9975, 200)[:, None]
steps = np.linspace(-3.5, 3.5, 15)


def posterior(x, usual_shift=0.2, usual_change=0.2):
    d = 0.95 * separation * np.exp(usual_change * steps)
    w = np.sqrt(1 + d**2 * p * (1 - p))
    m = w * x.mean() / x.std() - d * (p - 0.5)
    # Each score as seen from the negative hump, for every p and d.
    places = stats.zscore(x)[:, None, None] * w + d * p
    density = w * ((1 - p) * stats.norm.pdf(places) + p * stats.norm.pdf(places - d))
    shape = np.log(density + 1e-4).mean(axis=0) / (1 / len(x) + 1 / 100)
    belief = np.exp(shape - shape.max()) * stats.t.pdf(m / usual_shift, 5) * stats.t.pdf(steps, 5)
    return belief.sum(axis=1) / belief.sum()


# %% [markdown]
# The posterior's mean is the estimate, and its middle 95% is the interval. We try it on five
# collections of French reviews, beside counting, EMQ and `MultilingualQuantifier`.

# %%
model = cltq.MultilingualQuantifier(name).fit(train["text"], train["label"])
emq = cltq.quantifiers.EMQ().fit_scores(expit(np.c_[-held_out, held_out]), y)
scored, rows, beliefs = test.assign(x=french, logit=logits), {}, {}
for share in (0.05, 0.2, 0.5, 0.8, 0.95):
    reviews = thin(scored, share)
    beliefs[share] = posterior(reviews["x"].to_numpy())
    result = model.estimate(reviews["text"])
    rows[f"{share:.0%} positive"] = {
        "counted": (reviews["logit"] > 0).mean(),
        "EMQ": emq.aggregate(expit(np.outer(reviews["logit"], [-1, 1])))[1],
        "numpy": beliefs[share] @ p[:, 0],
        **result.to_frame().loc["positive"].rename({"share": "cltq"}),
    }
table = pd.DataFrame(rows).T
errors = table.sub(list(beliefs), axis=0).abs()
agree, worst = np.isclose(table["numpy"], table["cltq"], atol=0.06), errors.max()
assert (agree | (errors["cltq"] < errors["numpy"])).all()
assert not helpers.REAL or worst["cltq"] < worst["EMQ"]
helpers.show(table, 2)

# %% mystnb={"image": {"alt": "Five posteriors of the share, one for each collection. Each covers its true share."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(7, 2.8))
for share, belief in beliefs.items():
    (line,) = ax.plot(p, belief)
    ax.axvline(share, color=line.get_color(), linestyle=":")
ax.set(
    xlabel="share positive", ylabel="posterior", yticks=[], title="Dotted lines are the true shares"
)
plt.show()
assert ((table["low"] < list(beliefs)) & (list(beliefs) < table["high"])).all()

# %% [markdown]
# The mixture does not undo the whole shift. But it is pulled less far than EMQ at worst, and here cltq's
# intervals hold the truth.
#
# ## What `MultilingualQuantifier` adds
#
# It is this, with [some refinements](reference/encoder.md#up-to-five-classes).
#
# - The humps have the shape of the held-out English scores, and need not be normal.
# - The usual shift is not a guess. It was measured on many tasks. It grows with the distance between
#   the collection's mean vector and the training text's, where there are few examples, and where the
#   humps lie closer than expected, as when one class is milder.
# - Each language in a collection gets a shift of its own.
# - With up to five classes, each is weighed against the rest, and the least certain shares move until
#   all sum to 1. With more, cltq uses [another estimator](14-codebook.ipynb).
#
# ## With no training set
#
# The vectors already know praise from blame, so a few examples go far. The `sentiment` *preset* is 150
# English sentences on many subjects, which a language model wrote and labelled. Three examples of a
# class give a poor answer, with a wide interval. The truth here is 0.80.

# %%
reviews = thin(test, 0.8)["text"]
trainings = {
    "500 reviews": train,
    "the preset": cltq.presets.load_preset("sentiment"),
    "3 reviews a class": train.groupby("label").head(3),
}
results = {
    what: cltq.MultilingualQuantifier(name).fit(t["text"], t["label"]).estimate(reviews)
    for what, t in trainings.items()
}
table = pd.DataFrame({what: r.to_frame().loc["positive"] for what, r in results.items()}).T
assert not helpers.REAL or (table["high"] - table["low"]).idxmax() == "3 reviews a class"
helpers.show(table, 2)

# %% [markdown]
# ## Recap
#
# An encoder puts every language into one space, but a new language or subject still shifts the
# scores. Weighing each share by the shift that it would need gives both an estimate and an
# interval. One task proves little, so [the next chapter](13-wide.ipynb) has 27.
#
# ## Exercise
#
# Tell `posterior` that shifts are tiny, and then that they are huge. What happens to the interval?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
x = thin(scored, 0.8)["x"].to_numpy()
ends = {s: np.interp([0.025, 0.975], posterior(x, s).cumsum(), p[:, 0]) for s in (0.01, 0.2, 5)}
# With no shift allowed, it is as sure as PACC, and misses 0.80. With any, only the shape counts.
assert np.ptp(ends[0.01]) < np.ptp(ends[5])
assert not helpers.REAL or ends[0.01][0] > 0.8
helpers.show(pd.DataFrame(ends, ["low", "high"]).T.rename_axis("usual shift"), 2)
