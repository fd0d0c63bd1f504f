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
# Every result so far had help. The recipe standardises the target vectors over a test set that is
# exactly half positive, which tells it where 50% lies. You have no such set. You have the
# collection that you want to measure, and real reviews are mostly positive. This chapter
#
# - shows the recipe failing on such a collection,
# - explains why, and
# - mends it, without a single target label.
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
from scipy.stats import skew

import cltq
from cltq.evaluation.field import fit_field, paper_recipe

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

# %%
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
# ## Clues to the mix
#
# We score each review twice. The *projection score* comes from DCI. The *dictionary score* adds up
# the English words' weights, translated through the dictionary. The model classifies by their sum,
# and they give three clues.
#
# **The shape of the scores.** Moving scores does not change their shape. If most reviews are
# positive, the scores have their hump on the right and a tail on the left. If few are, it is the
# other way round. In numpy:

# %%
rng = np.random.default_rng(0)
humps = {f"{p:.0%} positive": rng.normal(2.2 * (rng.random(50_000) < p)) for p in (0.2, 0.5, 0.8)}
standardised = pd.DataFrame(
    {f"{name}, skewness {skew(z):+.1f}": (z - z.mean()) / z.std() for name, z in humps.items()}
)
sns.kdeplot(standardised, common_norm=False).set(
    xlabel="standardised score",
    xlim=(-4, 7),
    title="Simulated: the same mean and spread, but not the same shape",
)
plt.show()

# %% [markdown]
# We measure shape in two ways. One is the *skewness* of the dictionary score, which the tails
# decide. The other is the *lean*, the mean of $\tanh(1.5z)$ for the standardised sum $z$, which the
# middle decides. Shape needs no agreement between the languages about how common a word is. But it
# is ambiguous: a pool of one class has a single hump, as symmetric as a balanced pool's two.
#
# **The level of the dictionary.** Leave the dictionary score uncentred, and weigh the pool's
# evidence for *positive* against that for *negative*. This *level* is absolute, and never
# ambiguous. But it is biased, because no two languages use a pair of words equally often.
#
# The English labels tell us what to expect of each clue: re-weight the English reviews to any
# mix, and measure. The mixes at which all three clues match the pool's are the likely ones. The
# clues err for different reasons, so on German, together they beat any one. [The
# reference](reference/method.md) has the details.
#
# ## The mend
#
# Once we have the pool's mix, we shift PACC's two rates together until it returns that mix for the
# pool. Any other collection is then adjusted with those rates. So that the pool and new documents
# share one scale, each pool document is scored with word vectors that were built without it.
#
# This is what `CrossLingualQuantifier` does by default. Here is each clue's estimate of the pool,
# which is in truth 80% positive.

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

# %%
estimates = {
    "the published recipe": recipe,
    "no labels": model.predict_samples(task.test["text"], indices),
}

checked = pool.sample(100, random_state=0)
model.calibrate(checked["text"], checked["label"])
estimates["calibrated on 100"] = model.predict_samples(task.test["text"], indices)

told = fit_field(task, target_prevalence={"negative": 0.2, "positive": 0.8})
estimates["mix given"] = told.predict_samples(task.test["text"], indices)
cltq.plots.diagonal(true, estimates, title="Field setting, pool 80% positive")
plt.show()

# %% [markdown]
# ## All 36 runs
#
# The field benchmark has nine tasks, each with its pool at 20%, 50% and 80% positive and at one
# random mix. Every method uses Wiktionary. "Dictionary only" is PACC on translated words whose
# rates agree within a factor of three. The table gives AE in the field setting, by mix and by
# language.
#
# Every constant was chosen on German. French and Japanese are not a blind test all the same,
# because we saw their results before the design was final.

# %% tags=["hide-input"]
field = helpers.results("field")
methods = [
    "paper recipe",
    "dictionary only",
    "level alone",
    "skewness alone",
    "lean alone",
    "no labels",
    "calibrated",
    "given prevalence",
]
table = pd.concat(
    [field.pivot_table("AE", "method", by) for by in ("mix", "language")], axis=1
).loc[methods]
table["all"] = field.groupby("method")["AE"].mean()
helpers.quote(
    field_recipe=table["all"]["paper recipe"],
    field_ours=table["all"]["no labels"],
    field_given=table["all"]["given prevalence"],
)
assert table["de"][:6].idxmin() == table["fr"][:6].idxmin() == "no labels"
assert table["ja"][:6].idxmin() == table["all"][:6].idxmin() == "lean alone"
assert table["50%"]["paper recipe"] < table["50%"]["no labels"]
names = {
    "paper recipe": "the published recipe",
    "no labels": "cltq, no labels",
    "calibrated": "cltq, calibrated on 100",
    "given prevalence": "cltq, mix given",
}
helpers.show(table.rename(index=names).rename_axis(None))

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(4.6, 4.6))
ax.axline((0, 0), slope=1, color="0.3", linestyle=":")
sns.scatterplot(
    field.query("method == 'no labels'"),
    x="pool_positive",
    y="anchor",
    hue="language",
    style="language",
    s=50,
    ax=ax,
)
ax.set(
    xlim=(0, 1),
    ylim=(0, 1),
    xlabel="the pool's true mix",
    ylabel="its estimate without labels",
    title="Field setting, 36 runs",
)
plt.show()

# %% [markdown]
# The error falls from {glue:text}`field_recipe:.3f` to {glue:text}`field_ours:.3f`. Knowing the
# mix would give {glue:text}`field_given:.3f`, so most of what could be won is won. Only where the
# pool happens to be half positive is the recipe's assumption true, and there it does better.
#
# **Japanese is the weak spot.** Wiktionary carries less of the sentiment there, so the level
# and the skewness mislead. The lean alone does so much better there that it also wins the mean. We
# keep all three clues, which is what German chose, and do not tune on the languages that test us.
# For Japanese, check a sample.
#
# Other ideas did worse on German and are not in the package: naive Bayes with EM on the pool,
# regressing words' rates on their weights, matching the scores of the documents that hold each
# pivot, and self-training, which also spoilt the ranking.
#
# ## Harder conditions, and other projections
#
# The table gives AE in the field setting, without labels. *Coverage* is how often the 95% interval
# held the truth. The last three rows share their runs; the others differ, and do not compare.

# %% tags=["hide-input"]
variants = helpers.results("field-variants")
variants.loc[variants["variant"] == "extreme mix", "variant"] = (
    "pool " + variants["mix"] + " positive"
)
books = field.query("method == 'no labels' and domain == 'books'").assign(variant="dci")
variants = pd.concat([variants, books])
order = [
    "no background",
    "long documents",
    "pool 5% positive",
    "pool 95% positive",
    "dci",
    "scl",
    "encoder",
]
table = variants.pivot_table("AE", "variant", "language").loc[order]
table[["all", "coverage"]] = variants.groupby("variant")[["AE", "coverage"]].mean()
helpers.show(
    table.rename(index=lambda name: f"books, projection={name}" if name in order[4:] else name)
)

# %% [markdown]
# "No background" has at most 1,500 target reviews and the labelled English ones, and nothing else.
# "Long documents" is the same with 1,500 of the longer reviews from all three domains, tested on
# books alone, so the topic shifts too. A pool that is nearly all one class is harder than a mixed
# one, since its shape says little.
#
# The last rows compare projections. `projection="encoder"` puts a pretrained multilingual sentence
# encoder in DCI's place, and is anchored in the same way. It is hundreds of times slower, which is
# why it ran on books only, and why the default needs no pretrained model.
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
# level recover the pool's mix instead, to within several points in German and French. [The next
# chapter](11-intervals.ipynb) puts honest bounds on that.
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
