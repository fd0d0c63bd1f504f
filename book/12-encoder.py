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
# translation the same vector ([Reimers and Gurevych, 2020](reference/bibliography.md#reimers-2020)). It does the work
# of pivots and DCI beforehand, for some fifty languages at once. In this chapter we
#
# - train a classifier on its vectors,
# - see that the scores still shift, and that EMQ takes the shift for a change of share, and
# - give EMQ an interval that allows for the shift, in a dozen lines of numpy.
#
# This is the field setting. The chapter downloads a model of 1 GB, and encodes for a few minutes the
# first time.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.special import expit, logit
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
# We train on English DVD reviews, and score French ones, where the shift is easy to see. A
# score is the log-odds of "positive", and both sets of reviews are half positive.

# %%
task = helpers.get_task("fr", "dvd")
train, test = task.train.groupby("label").head(250), task.test.groupby("label").head(300)
X, y = encode(train["text"].tolist()), (train["label"] == "positive").to_numpy()
classifier = LogisticRegression(C=3).fit(X, y)
held_out = cross_val_predict(classifier, X, y, method="decision_function")
logits = classifier.decision_function(encode(test["text"].tolist()))

# The penalty shrinks the log-odds. One factor, fitted on held-out reviews, calibrates them.
factor = LogisticRegression(fit_intercept=False).fit(held_out[:, None], y).coef_.item()
held_out, logits = factor * held_out, factor * logits
assert not helpers.REAL or logits.mean() > held_out.mean() + 0.2

# %% mystnb={"image": {"alt": "The scores of negative and positive reviews, as two humps. In French, their midpoint has moved to the right."}} tags=["hide-input"]
_, axes = plt.subplots(2, sharex=True, figsize=(6, 4), layout="constrained")
for ax, title, scores, reviews in zip(
    axes, ["English, held out", "French"], [held_out, logits], [train, test], strict=True
):
    labels = reviews["label"].to_numpy()
    sns.kdeplot(
        x=scores, hue=labels, hue_order=sorted(set(labels)), fill=True, legend=ax is axes[0], ax=ax
    )
    ax.axvline(pd.Series(scores).groupby(labels).mean().mean(), color="0.3", linestyle=":")
    ax.set(title=title, xlabel="log-odds", yticks=[], ylabel="")

# %% [markdown]
# The two humps survive, but they have moved. Often they also overlap more. Every method of [chapter
# 7](07-adjustment.ipynb) assumes that neither happens. To them, a shift to the right is more positive
# reviews.
#
# ## EMQ, and what a shift does to it
#
# [EMQ](07-adjustment.ipynb) looks for the share $p$ that equals the mean probability at that share. For the log-odds $z$
# of a classifier that was trained on balanced classes, it repeats
#
# $$
# f_i = \operatorname{sigmoid}\big(z_i + \operatorname{logit} p\big),
# $$
#
# $$
# p = \operatorname{mean}_i f_i.
# $$
#
# Without labels we cannot tell a shift from a change of share. But we can ask how far a shift of the usual
# size $\sigma$ would move the answer. The sigmoid's slope is $f (1 - f)$, so the mean of $f$ moves by about
# $\sigma V$, where $V$ is the mean of $f (1 - f)$. Only the documents in doubt move. EMQ then feeds that move back
# and enlarges it, so we take the geometric mean of $V$ and its largest possible value $p\,(1 - p)$.
#
# Other documents are misread with certainty, such as a sarcastic review, and no $f$ shows that. There are more
# of them where the classifier's *skill* $J$ is low, which is its true positive rate less its false
# positive rate on held-out English reviews. A floor $m$ keeps the interval open where $p$ is 0 or 1. The errors add in squares:
#
# $$
# \begin{aligned}
# \operatorname{Var}(p) = {} & \big(\sigma^2\, V + c^2\, (1 - J)^2\big) \\
# & \times p\,(1 - p) + m^2.
# \end{aligned}
# $$
#
# The constants $\sigma$, $c$ and $m$ have to be measured on tasks whose labels are known. We take round values.

# %%
skill = np.mean(held_out[y] > 0) - np.mean(held_out[~y] > 0)


def estimate(z, usual_shift=0.6, confusion=0.6, floor=0.05):
    p = 0.5
    for _ in range(30):
        f = expit(z + logit(p))
        p = f.mean()
    from_shift = usual_shift**2 * np.mean(f * (1 - f))
    from_misreading = (confusion * (1 - skill)) ** 2
    reach = 1.96 * np.sqrt((from_shift + from_misreading) * p * (1 - p) + floor**2)
    return pd.Series({"share": p, "low": p - reach, "high": p + reach}).clip(0, 1)


# %% [markdown]
# We try it on five collections of French reviews, beside counting and `MultilingualQuantifier`.

# %%
model = cltq.MultilingualQuantifier(name).fit(train["text"], train["label"])
scored, shares, rows = test.assign(logit=logits), [0.05, 0.2, 0.5, 0.8, 0.95], {}
for share in shares:
    reviews = thin(scored, share)
    answers = {
        "counted": pd.Series({"share": (reviews["logit"] > 0).mean()}),
        "numpy": estimate(reviews["logit"]),
        "cltq": model.estimate(reviews["text"]).to_frame().loc["positive"],
    }
    rows[f"{share:.0%} positive"] = pd.concat(answers)
table = pd.DataFrame(rows).T
errors = table.xs("share", axis=1, level=1).sub(shares, axis=0).abs().mean()
assert not helpers.REAL or errors["cltq"] < errors["counted"]
assert np.allclose(table["numpy", "share"], table["cltq", "share"], atol=0.08)
helpers.show(table, 2)

# %% mystnb={"image": {"alt": "Estimated against true share for five collections. Each of cltq's intervals crosses the diagonal."}} tags=["hide-input"]
ours = table["cltq"]
_, ax = plt.subplots(figsize=(4.5, 4))
ax.plot([0, 1], [0, 1], color="0.3", linestyle=":")
ax.plot(shares, table["counted", "share"], "s", label="counted")
reach = [ours["share"] - ours["low"], ours["high"] - ours["share"]]
ax.errorbar(shares, ours["share"], reach, fmt="o", label="cltq")
ax.set(xlabel="true share positive", ylabel="estimated share")
ax.legend()
plt.show()
assert ((ours["low"] < shares) & (shares < ours["high"])).all()

# %% [markdown]
# EMQ mends the pull of counting towards one half, but it keeps the shift as an error. The package's intervals hold the
# truth with room to spare, since [some tasks](13-wide.ipynb) shift much further than this one.
#
# ## What `MultilingualQuantifier` adds
#
# The package does the same for any number of classes, with [some refinements](reference/encoder.md#shares).
#
# - It calibrates the log-odds on held-out examples, and softens them on text that lies far from the examples.
# - It *damps* EMQ: the lower the skill, the less the prior follows the estimate.
# - Its constants were measured on many tasks. The usual shift grows with the distance from the
#   examples, and the interval widens where those are few.
# - Each language in a collection gets a share and an error of its own.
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
# scores. EMQ corrects for the mix and not for that shift, so its interval has to allow for a shift of the
# usual size. One task proves little, so [the next chapter](13-wide.ipynb) has 27.
#
# ## Exercise
#
# Add 0.5 to every French review's log-odds, as a stronger shift would. How far does EMQ move at each mix, beside the
# mean of $f$ at a fixed $p$?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
moves = {}
for share in shares:
    z = thin(scored, share)["logit"]
    p = estimate(z)["share"]
    fixed = expit(z + 0.5 + logit(p)).mean()
    moves[f"{share:.0%} positive"] = estimate(z + 0.5)["share"] - p, fixed - p
moves = pd.DataFrame(moves, ["EMQ", "at a fixed p"]).T
# EMQ feeds the move back, and so enlarges it.
assert moves["EMQ"].mean() > moves["at a fixed p"].mean()
helpers.show(moves, 2)
