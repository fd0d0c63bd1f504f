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
# # Why counting is biased
#
# To learn what share of some reviews is positive, why not classify each one and count? This
# chapter shows
#
# - that counting is wrong in a way that more data does not cure,
# - how one line of algebra corrects it, and
# - what the correction costs.
#
# One language is enough for all of this. The second comes in [the next chapter](03-corpus.ipynb).

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq

# %% [markdown]
# ## A small story
#
# A publisher has 1,000 reviews of a book, and 900 of them are positive. Its classifier is right
# 85% of the time, on either kind of review.
#
# Of the 900 positive reviews it calls 135 negative. Of the 100 negative ones it calls 15
# positive. So the publisher counts 220 complaints where there are 100. The two kinds of mistake
# would cancel only if there were equally many of each, and the larger class always supplies more.
#
# ## The algebra
#
# Let $p$ be the true share of positives, also called their *prevalence*; all the classes' shares
# together are a collection's *mix*. The classifier finds a share $\mathrm{tpr}$ of the positives,
# its *true positive rate*, and wrongly accepts a share $\mathrm{fpr}$ of the negatives. *Classify
# and count* (CC) then expects to report
#
# $$
# \hat p_\text{CC} = \mathrm{tpr}\, p + \mathrm{fpr}\,(1 - p).
# $$
#
# This is a straight line in $p$, but its slope is the *gap* $\mathrm{tpr} - \mathrm{fpr}$, which is
# less than 1. If we know the two rates, we can solve for $p$. That is *adjusted classify and count*
# (ACC) ([Forman, 2008](reference/bibliography.md#forman-2008)):
#
# $$
# \hat p_\text{ACC} = \frac{\hat p_\text{CC} - \mathrm{fpr}}{\mathrm{tpr} - \mathrm{fpr}}.
# $$
#
# The same in numpy, for samples of 200 reviews:

# %%
rng = np.random.default_rng(0)
tpr, fpr, size = 0.85, 0.15, 200
positives = np.repeat(np.arange(0, size + 1, 10), 100)
counted = (rng.binomial(positives, tpr) + rng.binomial(size - positives, fpr)) / size
adjusted = ((counted - fpr) / (tpr - fpr)).clip(0, 1)

# %% mystnb={"image": {"alt": "Estimated against true share. CC is too flat and crosses the diagonal at 50%; ACC follows the diagonal with a wider band."}}
cltq.plots.diagonal(positives / size, {"CC": counted, "ACC": adjusted}, title="Simulated")
plt.show()

# %% [markdown]
# CC is right only at 50%. ACC follows the diagonal, and pays with a wider band: dividing by
# $\mathrm{tpr} - \mathrm{fpr}$ magnifies the noise too.
#
# ## On real reviews
#
# In practice the rates come from cross-validation on the labelled documents. cltq's *quantifiers*,
# the methods that estimate shares, do that in `fit`, on any feature matrix. We train on English
# book reviews, and test on other English reviews of books.

# %%
task = helpers.get_task()
english = task.source_pool.query("domain == 'books'")
test = english[~english["text"].isin(task.train["text"])]
vocabulary, counts = cltq.text.Vocabulary.learn(task.train["text"], "en", min_documents=3)
X, X_test = (cltq.text.tfidf(c, counts) for c in (counts, vocabulary.count(test["text"])))

# %% [markdown]
# One test set has one prevalence, so it can test only one estimate. The remedy is the
# *artificial-prevalence protocol*: draw 100 samples of 200 documents at each of 21 prevalences,
# from 1% to 99%. Most evaluations in this book use such a set of 2,100 samples.

# %% mystnb={"image": {"alt": "The same picture on English reviews: CC is too flat, and ACC follows the diagonal."}}
indices, true = cltq.evaluation.draw_samples(test["label"])
methods = {"CC": cltq.quantifiers.CC(), "ACC": cltq.quantifiers.ACC()}
shares = {
    name: q.fit(X, task.train["label"]).predict_samples(X_test, indices)
    for name, q in methods.items()
}
cltq.plots.diagonal(true, shares, title="English to English")
plt.show()

# %% [markdown]
# ## Measuring the error
#
# Three measures are in use ([Sebastiani, 2020](reference/bibliography.md#sebastiani-2020)). Each compares the true shares $p_c$ with the
# estimates $\hat p_c$, over the classes $c$.
#
# | measure | formula | what it stresses |
# | --- | --- | --- |
# | absolute error, AE | mean of $\lvert \hat p_c - p_c \rvert$ | points of share, wherever they fall |
# | relative absolute error, RAE | mean of $\lvert \hat p_c - p_c \rvert / p_c$ | errors on a rare class |
# | Kullback–Leibler divergence, KLD | $\sum_c p_c \log (p_c / \hat p_c)$ | saying that a class is absent when it is not |
#
# RAE and KLD divide by a share, so both vectors are first smoothed by half a document. We mostly
# quote AE, which is the easiest to read.

# %%
measures = {"AE": cltq.evaluation.ae, "RAE": cltq.evaluation.rae, "KLD": cltq.evaluation.kld}
errors = pd.DataFrame(
    {m: {n: f(true, s).mean() for n, s in shares.items()} for m, f in measures.items()}
)
assert (errors.loc["ACC"] < errors.loc["CC"]).all()
helpers.show(errors, 2)

# %% [markdown]
# ## Recap
#
# A classifier's count is a flattened copy of the truth. Adjusting restores it, on one assumption:
# **the classifier errs on the new documents as it did in cross-validation.** Across languages it
# does not, and the rest of the book is about that.
#
# ## Exercises
#
# **1.** A classifier has $\mathrm{tpr} = 0.95$ and $\mathrm{fpr} = 0.20$. At which prevalence is
# counting unbiased?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
# Set the count equal to p and solve: p = fpr / (1 - tpr + fpr).
round(0.20 / (1 - 0.95 + 0.20), 2)

# %% [markdown]
# **2.** The true share is 90%. How do the errors of CC and ACC change as the collection grows?

# %% mystnb={"image": {"alt": "Error against collection size. That of CC stays near 0.12, while that of ACC falls towards zero."}, "code_prompt_show": "Show the solution"} tags=["hide-cell"]
rows = []
for n in [30, 100, 300, 1000, 3000, 10_000]:
    count = (rng.binomial(n * 9 // 10, tpr, 2000) + rng.binomial(n // 10, fpr, 2000)) / n
    for name, estimate in [("CC", count), ("ACC", ((count - fpr) / (tpr - fpr)).clip(0, 1))]:
        rows.append({"documents": n, "method": name, "AE": np.abs(estimate - 0.9).mean()})
sns.lineplot(pd.DataFrame(rows), x="documents", y="AE", hue="method", marker="o")
plt.xscale("log")
plt.title("Noise goes away with more data; bias stays")
plt.show()
