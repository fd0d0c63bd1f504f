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
# # Try your own method
#
# How would a method of yours do in the table of [the last chapter](09-evaluation.ipynb)? This chapter writes a
# quantifier and a correspondence function, runs them beside the published methods, and makes a table
# for a paper. It is in the paper setting.

# %% tags=["hide-input"]
from dataclasses import dataclass

import helpers
import numpy as np
import quapy
from sklearn.linear_model import LogisticRegression

import cltq
from cltq.evaluation import compare_methods, paper_table
from cltq.projections import DCI
from cltq.quantifiers import Quantifier

# %% [markdown]
# ## A quantifier
#
# ACC counts the scores above one threshold, but any threshold $t$ would
# do. Let $c_t$ be the share of a sample's posteriors that lie above $t$. The *median sweep* ([Forman,
# 2008](reference/bibliography.md#forman-2008)) adjusts the count at many thresholds, and takes the median:
#
# $$
# \hat p = \operatorname*{median}_t \frac{c_t - \mathrm{fpr}_t}{\mathrm{tpr}_t - \mathrm{fpr}_t}.
# $$
#
# Like ACC, it assumes that the rates are the same in the sample as in training. Our thresholds are quantiles of the training posteriors.
#
# A quantifier in cltq has two methods. `fit_scores` gets the training documents' held-out posteriors,
# with a column for each class, and their labels as 0 and 1. `aggregate` gets one sample's
# posteriors, and returns its class shares. The base class trains the classifier. A parameter is a
# dataclass field, so that scikit-learn's searches can set it.


# %%
@dataclass(repr=False, eq=False)
class MedianSweep(Quantifier):
    n_thresholds: int = 13

    def fit_scores(self, scores, y):
        self.thresholds_ = np.quantile(scores[:, 1], np.linspace(0.2, 0.8, self.n_thresholds))
        above = scores[:, [1]] > self.thresholds_
        self.fpr_ = above[y == 0].mean(axis=0)
        self.tpr_ = above[y == 1].mean(axis=0)
        return self

    def aggregate(self, scores):
        counts = (scores[:, [1]] > self.thresholds_).mean(axis=0)
        adjusted = (counts - self.fpr_) / (self.tpr_ - self.fpr_)
        share = np.median(adjusted).clip(0, 1)
        return [1 - share, share]


# %% [markdown]
# ## A correspondence function
#
# [DCI](05-dci.ipynb) describes a word $f$ by how it corresponds to each pivot $p$. *Pointwise mutual information*
# compares the number of documents that hold both, $n_{fp}$, with what chance would give if $n_f$ and $n_p$ of $N$
# documents hold each. We add 1 to both counts, so that a pair that never meets has a finite value:
#
# $$
# \eta(f, p) = \log \frac{n_{fp} + 1}{n_f\, n_p / N + 1}.
# $$
#
# The function gets two sparse matrices of tf-idf weights, documents × words and documents ×
# pivots. It returns an array of words × pivots.


# %%
def pmi(words, pivots):
    together = (words.sign().T @ pivots.sign()).toarray()
    by_chance = np.outer(words.getnnz(axis=0), pivots.getnnz(axis=0)) / words.shape[0]
    return np.log((together + 1) / (by_chance + 1))


# %% [markdown]
# ## The tasks
#
# One task crosses languages. The other stays in English and crosses domains, from books to music,
# so it needs no dictionary.

# %%
across_languages = helpers.get_task("de", "books")
if helpers.REAL:
    across_domains = cltq.datasets.load_task("en", "music", source_domain="books")
else:
    across_domains = helpers.synthetic_domains()

# %% [markdown]
# A corpus of your own becomes a `Task` from four DataFrames: training, unlabelled source, unlabelled target and test documents.
# Each has a column `text`, and the training and test sets have `label`. Any two labels will do, and `positive_label` says whose share is reported.

# %%
tables = (
    across_languages.train[["text", "label"]],
    across_languages.source_in_domain[["text"]],
    across_languages.in_domain[["text"]],
    across_languages.test[["text", "label"]],
)
mine = cltq.datasets.Task("my corpus", "de", "books", *tables, positive_label="negative")

# %% [markdown]
# ## The comparison
#
# `compare_methods` runs each quantifier with each projection on each task, on the same 2,100 samples.
# A name stands for a built-in method. Any object whose `predict` returns class shares can take part,
# such as QuaPy's MAX, which adjusts the count at the threshold where tpr − fpr is largest.
#
# Methods that read posteriors share one logistic regression, and CC and ACC share one linear SVM.
# A method that brings its own classifier, as MAX does, is trained on the same vectors.

# %%
from_quapy = quapy.method.aggregative.MAX(LogisticRegression(C=0.01))
results = compare_methods(
    [across_languages, across_domains],
    quantifiers={"CC": "CC", "PACC": "PACC", "MAX": from_quapy, "sweep": MedianSweep()},
    # The published DCI has no drift filter either.
    projections={"DCI": "DCI", "DCI with PMI": DCI(drift_filter=False, function=pmi)},
    progress=False,
)
helpers.show(results[["task", "projection", "quantifier", "true", "estimate", "AE"]].head(3))

# %% [markdown]
# The result has a row for each sample.

# %% mystnb={"image": {"alt": "Estimated against true share on German books. The median sweep follows the diagonal, and CC is too flat."}}
german = results.query("task == 'de books' and projection == 'DCI'")
estimates = german.pivot(index="sample", columns="quantifier", values="estimate")
true = german.groupby("sample")["true"].first()
ax = cltq.plots.diagonal(true, estimates[["CC", "sweep"]], title="DCI, German books, paper setting")

# %% [markdown]
# ## The table and its tests
#
# `paper_table` gives each method's mean error, and sets the best of a row in bold. It tests every
# other method against the best by Wilcoxon's signed-rank test, paired by sample. A dagger marks a
# method that the test can hardly tell from the best: † for p > 0.05, and †† for 0.005 < p ≤ 0.05.

# %%
table = paper_table(results, measure="AE")
assert (table.errors["DCI", "sweep"] < table.errors["DCI", "CC"]).all()
if helpers.REAL:
    assert np.allclose(table.errors["DCI", "sweep"], table.errors["DCI", "PACC"], atol=0.01)
    assert (table.errors["DCI with PMI"] > table.errors["DCI"]).all(axis=None)
table

# %% [markdown]
# The sweep beats CC and is about level with PACC, and PMI does not improve DCI.
# `table.p_values` has the tests' p-values, with 1 for the best method.
# A task's samples come from one test set, so a small p-value holds only for that set.

# %%
helpers.show(table.p_values)

# %% [markdown]
# `to_latex` writes the same table for a paper.

# %%
print(table.to_latex(caption="Mean absolute error.", label="tab:ae"))

# %% [markdown]
# ## Recap
#
# A quantifier defines `fit_scores` and `aggregate`, and a correspondence function maps two
# matrices to one. `compare_methods` puts both through the papers' protocol. That protocol needs a
# test set with the training set's mix, and [the next chapter](11-unbalanced.ipynb) does without it.
#
# ## Exercise
#
# A quantifier's `score` is minus its mean absolute error on samples with varied
# shares. Use `GridSearchCV` to choose the classifier's $C$, from the English labels alone.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
from sklearn.model_selection import GridSearchCV

from cltq.evaluation.paper import PaperSetting

setting = PaperSetting.published(across_languages, "DCI")
sweep = MedianSweep(LogisticRegression(max_iter=1000), folds=5)
search = GridSearchCV(sweep, {"classifier__C": [0.0001, 0.01, 1]}, cv=3)
search.fit(setting.vectors[0], setting.y).best_params_
