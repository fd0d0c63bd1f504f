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
# # DCI: two languages in one space
#
# *Distributional Correspondence Indexing* ([Esuli and Moreo, 2015](reference/bibliography.md#esuli-2015); [Moreo and others, 2016](reference/bibliography.md#moreo-2016)) rests on an old idea: a
# word is known by the company it keeps. If *tedious* tends to stand near *boring*, and *zäh* near
# *langweilig*, then the two are alike, whether or not a dictionary says so. In this chapter we
#
# - describe each word by its company among the pivots,
# - see both languages in one space, and
# - train a classifier in English that reads German.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize

from cltq.projections import DCI

# %% [markdown]
# ## A word's profile
#
# The 2015 paper asks how much more likely a word $f$ is in the documents that hold pivot $p$ than
# in those that do not:
#
# $$
# \eta(f, p) = P(f \mid p) - P(f \mid \neg p).
# $$
#
# A word's *profile* lists $\eta$ for each of the $m$ pivots. English words are measured against
# the pivots' English halves in the English pool, and German words against the German halves.
# Position $i$ means the same in both, and that is the whole trick.
#
# Here it is on four tiny documents a language, with two pivots.


# %%
def profile(word, pivots, documents):
    def rate(pivot, present):
        return np.mean([word in d.split() for d in documents if (pivot in d.split()) == present])

    return [float(rate(pivot, True) - rate(pivot, False)) for pivot in pivots]


english = ["great gripping plot", "great gripping end", "boring tedious plot", "boring end"]
german = ["toll packend Ende", "toll packend Plot", "langweilig zäh Ende", "langweilig Plot"]
{word: profile(word, ["great", "boring"], english) for word in ["gripping", "tedious"]} | {
    word: profile(word, ["toll", "langweilig"], german) for word in ["packend", "zäh"]
}

# %% [markdown]
# *Tedious* and *zäh* have the same profile, though nobody translated them.
#
# The 2019 paper takes another function: the cosine between the two words' columns of tf-idf
# weights, less what chance would give them,
#
# $$
# \eta(f, p) = \cos(\mathbf w_f, \mathbf w_p) - \sqrt{P(f)\,P(p)},
# $$
#
# and [its authors' code](reference/bibliography.md#authors) then standardises each dimension
# over the words. In both versions, profiles get unit
# length, and the two halves of a pivot are *unified*: they share their mean profile. The 2015
# paper also unifies words that the languages spell alike, such as names. `DCI(function="linear",
# unify_shared=True)` is the first version, and the default is the second.
#
# ## Real words

# %%
task = helpers.get_task("de", "books")
corpus = task.corpus()
dci = DCI(n_pivots=450, drift_filter=False).fit(corpus)

# %%
words = ["boring", "disappointing", "beautiful", "author"]
pd.DataFrame({word: dci.neighbours(word, n=6).index for word in words})

# %% [markdown]
# Each column lists the German words whose profiles are nearest to the English one. The first is
# usually the pivot's other half. The others are seldom translations. They are words from the same
# kind of review, and for classifying, that is enough.
#
# To see the space, we take the common words of each language and keep two directions: the one
# that an English classifier finds, and the widest one that remains.

# %%
source = dci.transform(task.train["text"], "source")
target = dci.transform(task.test["text"], "target")
direction = normalize([source[corpus.y == 1].mean(axis=0) - source[corpus.y == 0].mean(axis=0)])[0]


# %% mystnb={"image": {"alt": "English and German words as two overlapping clouds, with words of blame on the left and of praise on the right."}} tags=["hide-input"]
def flatten(vectors):
    along = vectors @ direction
    across = PCA(1, random_state=0).fit_transform(vectors - np.outer(along, direction))[:, 0]
    return pd.DataFrame({"negative ← → positive": along, "widest other direction": across})


tables, vectors = [], []
for side, language in [("source", "English"), ("target", "German")]:
    rows = np.flatnonzero(
        (corpus.pool[side].getnnz(axis=0) > 60) & dci.word_vectors_[side].any(axis=1)
    )
    vectors.append(dci.word_vectors_[side][rows])
    tables.append(
        pd.DataFrame({"word": np.array(corpus.vocabulary[side].words)[rows], "language": language})
    )
points = pd.concat(tables, ignore_index=True).join(flatten(np.vstack(vectors)))
x, y = points.columns[2:]
_, ax = plt.subplots(figsize=(8, 5.5))
sns.scatterplot(points, x=x, y=y, hue="language", s=9, alpha=0.2, linewidth=0, ax=ax)
# Label the outermost words, leaving out any that would touch another label.
placed, room = [], np.array([0.14 * np.ptp(points[x]), 0.045 * np.ptp(points[y])])
colours = {"English": "#004c77", "German": "#8a5f00"}
extremity = (
    points[x]
    .groupby(points["language"])
    .transform(lambda v: (v - v.mean()).abs().rank(ascending=False))
)
for word, language, *place in points.loc[extremity.nsmallest(200).index].to_numpy():
    if all((np.abs(np.subtract(place, other)) > room).any() for other in placed):
        placed.append(place)
        ax.text(*place, word, color=colours[language], size=9, ha="center")
for handle in ax.get_legend().legend_handles:
    handle.set(alpha=1, markersize=6)
ax.set(title="Common words of both languages, in one space")
plt.show()

# %% [markdown]
# The two clouds overlap. Disappointment lies on the left in both languages, with *worst* and
# *wenigstens* (at least), and praise on the right, with *wonderful* and *beste*. Many neutral words
# lie far out too, because a profile records only the company that a word keeps.
#
# ## Documents
#
# A document is the sum of its words' profiles, weighted by tf-idf and scaled to unit length. In
# that space, the two languages do not yet lie on top of each other: each has its own average
# document. The authors' code therefore standardises every dimension, over the English training
# set on one side and **over the German test set** on the other. The 2019 paper does not mention this
# step. It is `post='normal'` in `src/generate_dci_vectors.py` of
# [cl-quant](https://github.com/AlexMoreo/cl-quant), and `_dom_transform` in
# [pydci](https://github.com/AlexMoreo/pydci). By *the published recipe* we mean the paper with its code.

# %%
source_z, target_z = (StandardScaler().fit_transform(X.astype(float)) for X in (source, target))

# %% mystnb={"image": {"alt": "Reviews in two dimensions. As projected, the languages form separate clouds. Standardised, they coincide, with negative reviews to the left."}} tags=["hide-input"]
labels = pd.concat([task.train["label"], task.test["label"]], ignore_index=True)
languages = np.repeat(["English", "German"], [len(source), len(target)])
_, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for ax, title, pair in zip(
    axes,
    ["As projected", "Standardised, paper setting"],
    [(source, target), (source_z, target_z)],
    strict=True,
):
    documents = flatten(np.vstack(pair)).assign(language=languages, label=labels)
    sns.scatterplot(
        documents.sample(1200, random_state=0),
        x=x,
        y=y,
        hue="language",
        hue_order=["English", "German"],
        style="label",
        markers={"negative": "X", "positive": "o"},
        size="label",
        sizes={"negative": 22, "positive": 8},
        linewidth=0,
        legend=ax is axes[1],
        ax=ax,
    )
    ax.set(title=title)
sns.move_legend(axes[1], "center left", bbox_to_anchor=(1, 0.5), markerscale=1.5)
plt.show()

# %% [markdown]
# Now a classifier that has seen only English labels can read German.

# %%
classifier = LogisticRegression(C=0.01, max_iter=1000).fit(source_z, task.train["label"])
accuracy = classifier.score(target_z, task.test["label"])
assert accuracy > 0.75
print(f"Accuracy on German, paper setting: {accuracy:.0%}")

# %% [markdown]
# ## Recap
#
# DCI needs no training beyond counting which words occur together, and it takes about a second.
# It ranks German reviews well, but cannot tell where zero lies: the boundary between negative and
# positive. Standardising puts it at the test set's mean, which is right only because that set is
# half positive. We call that the **paper setting**, and [give it up later](11-unbalanced.ipynb).
#
# ## Exercises
#
# **1.** How few pivots will do?


# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
def accuracy_with(n_pivots):
    fitted = DCI(n_pivots, drift_filter=False).fit(corpus)
    train, test = (
        StandardScaler().fit_transform(fitted.transform(reviews["text"], side).astype(float))
        for reviews, side in [(task.train, "source"), (task.test, "target")]
    )
    return classifier.fit(train, task.train["label"]).score(test, task.test["label"])


# Twenty words, which a learner of German could translate, already go most of the way.
{n: round(accuracy_with(n), 2) for n in (10, 20, 100)}

# %% [markdown]
# **2.** Neighbours work in both directions. Which English words are nearest to *langweilig*?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
dci.neighbours("langweilig", side="target").index.tolist()
