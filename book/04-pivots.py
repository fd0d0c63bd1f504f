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
# # Pivot selection
#
# The road to a German share has four stages. Pivots tie the two vocabularies together. A
# *projection* uses them to put the documents of both languages into one space: DCI in [chapter
# 5](05-dci.ipynb), or SCL in [chapter 6](06-scl.ipynb). A classifier is trained there on the
# English labels. Last, [a quantifier](07-adjustment.ipynb) turns its outputs into a share. The 2015
# paper ([Esuli and Moreo, 2015](reference/bibliography.md#esuli-2015)) introduced DCI, and the 2019 paper ([Esuli, Moreo and Sebastiani, 2019](reference/bibliography.md#esuli-2019)) joined the four
# stages.
#
# A *pivot* is a pair of words, one in each language, that we trust to play the same part:
# *boring* and *langweilig*, say. A few hundred of them will tie two whole vocabularies together.
# A good pivot
#
# 1. says something about the class,
# 2. is common enough in both pools to have reliable statistics, and
# 3. is used about as often in one language as in the other.
#
# This chapter takes the three in turn.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from cltq.pivots import select_pivots

# %%
task = helpers.get_task("de", "books")
corpus = task.corpus()

# %% [markdown]
# ## Telling words
#
# *Mutual information* says how many bits the presence $x$ of a word reveals about the label $y$:
#
# $$
# I(x; y) = \sum_{x, y} P(x, y) \log_2 \frac{P(x, y)}{P(x)\,P(y)}.
# $$
#
# For one word, that is a two-by-two table and a sum.

# %%
column = corpus.vocabulary["source"].index["boring"]
present = corpus.labelled[:, column].toarray().ravel() > 0
joint = pd.crosstab(present, corpus.y, normalize=True).to_numpy()
bits = (joint * np.log2(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum()
assert np.isclose(bits, corpus.information[column])
print(f"{bits:.3f} bits")

# %% [markdown]
# No single word says much. It takes hundreds together.
#
# ## The oracle
#
# The most telling words are looked up in a dictionary. The papers call it an *oracle*, and count
# its calls, since it might be a person. `cltq.Dictionary(entries, budget=500)` sets such a limit.
# Up to chapter 9, German and French use the dictionaries that come with the corpus. Japanese uses
# Wiktionary, and so does every language from chapter 11 on.
#
# A dictionary lists lemmas and several senses, while text holds inflected forms. So each
# translation is linked to all of its forms in the pool. Of those, the pivot takes the one that is
# listed for the most senses and has the most similar rate of use. Both words must stand in more
# than $\varphi = 30$ documents of their pool, their *support*. The papers keep the best 450 pairs.

# %%
pivots = select_pivots(corpus, n_pivots=450, support=30, drift_filter=False)
helpers.show(pivots.head(12).drop(columns="score"))

# %% [markdown]
# ## Drift
#
# The rates are the shares of each pool's documents that hold the word. If one word of a pair is
# far more common than the other, the two are probably not used alike. The *drift filter*
# multiplies a pair's information by its `agreement`, the smaller rate over the larger.

# %% mystnb={"image": {"alt": "Each pivot's rate in German against its rate in English, on log scales. Most lie near the diagonal."}}
_, ax = plt.subplots(figsize=(6, 5))
sns.scatterplot(
    pivots,
    x="source_rate",
    y="target_rate",
    hue="agreement",
    size="information",
    palette="crest",
    ax=ax,
)
for row in pivots.head(4).itertuples():
    ax.annotate(f" {row.source} / {row.target}", (row.source_rate, row.target_rate), size=8)
ax.set(xscale="log", yscale="log", xlabel="rate in English", ylabel="rate in German")
sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5))
plt.show()

# %% [markdown]
# The filter only re-ranks, so a very telling pair survives a poor agreement. These are the best
# pairs that it pushes out of the 450:

# %%
filtered = select_pivots(corpus, n_pivots=450, drift_filter=True)
dropped = pivots[~pivots["source"].isin(filtered["source"])]
helpers.show(dropped[["source", "target", "source_rate", "target_rate", "agreement"]].head(6))

# %% [markdown]
# The 2019 paper describes the filter, but [its authors' code](reference/bibliography.md#authors)
# has it off for DCI. We leave it off where we reproduce them, and on everywhere else.
#
# ## Japanese
#
# Wiktionary's Japanese entries are often phrases, such as 退屈な for *boring*;
# a short phrase with one content word stands for that word.

# %% mystnb={"image": {"alt": "Bars of the 15 best English and Japanese word pairs, by score."}}
japanese = select_pivots(helpers.get_task("ja", "books").corpus(), n_pivots=15)
sns.barplot(x=japanese["score"], y=japanese["source"] + "  " + japanese["target"])
plt.gca().set(
    xlabel="information × agreement", ylabel="", title="The best pivots for Japanese books"
)
plt.show()

# %% [markdown]
# ## Recap
#
# Pivots are chosen from the English labels, two unlabelled pools and a dictionary. No target
# label is used. They are only a few hundred words, though, and most of a review lies outside
# them. The next two chapters use them to place every other word.
#
# ## Exercises
#
# **1.** Your oracle is a colleague who will translate 100 words. How many pivots do you get?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
from dataclasses import replace

colleague = corpus.dictionary.fresh()
colleague.budget = 100
# Some words have no entry, and some translations lack support.
len(select_pivots(replace(task, dictionary=colleague).corpus()))

# %% [markdown]
# **2.** What happens if the dictionary is the wrong way round?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
backwards = dict(zip(pivots["target"], pivots["source"], strict=True))
# Loanwords and false friends, such as "was" and "war", still find partners,
# and you are warned. Where not even they do, it is an error.
try:
    print(len(select_pivots(replace(task, dictionary=backwards).corpus())), "pairs")
except ValueError as error:
    print(error)
