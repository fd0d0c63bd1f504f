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
# A *multilingual sentence encoder* is a network that gives a sentence and its
# translation nearly the same vector ([Reimers and Gurevych, 2020](reference/bibliography.md#reimers-2020)). It replaces
# pivots and DCI, for some fifty languages at once. How well can we estimate a share from its vectors, and how far may that estimate be off?
#
# This chapter is in the field setting. It downloads a model of 1.1 GB.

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
# ## One space for all languages
#
# `DocumentEncoder` returns the mean of a document's sentence vectors, at unit length. The table has some cosines.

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
# The two classes are still apart in French, but both have moved to the right. Every method of [chapter
# 7](07-adjustment.ipynb) assumes that a class keeps its scores, and so mistakes this shift for a larger positive share.
#
# ## The share
#
# We estimate the share $p$ by [EMQ](07-adjustment.ipynb). It assumes label shift, and calibrated log-odds $z_i$ from a classifier that was trained on balanced classes. EMQ starts at $p = 1/2$, and updates each review's posterior $f_i$ and the share in turn:
#
# $$
# \begin{aligned}
# f_i &= \operatorname{sigmoid}\big(z_i + \operatorname{logit} p\big), \\
# p &= \operatorname{mean}_i f_i.
# \end{aligned}
# $$


# %%
def emq(z):
    p = 0.5
    for _ in range(30):
        f = expit(z + logit(p))
        p = f.mean()
    return p, f


print(f"The French reviews are 50% positive, and EMQ says {emq(logits)[0]:.0%}.")

# %% [markdown]
# ## The interval
#
# Without labels, we cannot tell a shift from a change of share. So we treat the shift as a random error, with a standard
# deviation $\sigma$ that was measured on other tasks. The variance of the estimate has three terms:
#
# $$
# \begin{aligned}
# \operatorname{Var}(p) = {} & \sigma^2\, V\, p\,(1 - p) \\
# & + c^2\, (1 - J)^2\, p\,(1 - p) + m^2.
# \end{aligned}
# $$
#
# 1. A shift of $\sigma$ moves the mean of $f$ by about $\sigma V$, where $V$ is the mean of the sigmoid's slope
#    $f (1 - f)$. That gives the variance $\sigma^2 V^2$. EMQ enlarges the move, so we replace one $V$ by its upper bound $p\,(1 - p)$.
# 2. The second term is for documents that the classifier confidently misreads, such as sarcastic reviews. A weak classifier
#    has more of them. $J$ is the gap tpr − fpr on held-out English reviews, also called *Youden's index*, and $c$ scales the term.
# 3. The floor $m$ keeps the interval open where $p$ is 0 or 1.
#
# This formula is an empirical rule. We take round values for its constants $\sigma$, $c$ and $m$, and a 95% interval.

# %%
youden = np.mean(held_out[y] > 0) - np.mean(held_out[~y] > 0)


def estimate(z, sigma=0.6, c=0.6, m=0.05):
    p, f = emq(z)
    from_shift = sigma**2 * np.mean(f * (1 - f)) * p * (1 - p)
    from_misreading = c**2 * (1 - youden) ** 2 * p * (1 - p)
    margin = 1.96 * np.sqrt(from_shift + from_misreading + m**2)
    return pd.Series({"share": p, "low": p - margin, "high": p + margin}).clip(0, 1)


# %% [markdown]
# ## The library
#
# `MultilingualQuantifier` is the *encoder method*. It does the same for any number of classes, and for each language of a collection by itself.
# It also [allows for](reference/encoder.md#shares) a weak classifier, few examples, and an unfamiliar subject. The table compares it with our
# code and with counting, on French reviews that `thin` cuts to five shares.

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
# Counting is biased towards one half, and EMQ removes that bias. But EMQ enlarges the shift's error, so counting is closer at some shares. The intervals are much wider than
# this task needs, because [other tasks](13-wide.ipynb) shift further.
#
# ## With few labels
#
# Short sentences can replace labelled reviews. The `sentiment` *preset* is 150
# English sentences that a language model wrote and labelled. Three examples of each
# class are too few. The true share below is 0.80.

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
# scores. EMQ does not correct that shift, so the interval allows for a shift of the
# usual size. [The next chapter](13-wide.ipynb) tests the method on 27 tasks.
#
# ## Exercise
#
# Add 0.5 to every French review's log-odds, as a stronger shift would. How far does EMQ move at each mix? Compare that with the
# mean of $f$ at a fixed $p$.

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
