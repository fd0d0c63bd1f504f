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
# # Quick start
#
# You have English reviews with labels, and German reviews without. What share of the German ones
# is positive? This chapter answers that in three steps: fit, estimate, and check a few.
#
# The reviews here are **synthetic**, made from a seed, so there is nothing to download. The last
# section shows how the same model does on real ones.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import pandas as pd

# %%
import cltq

task = cltq.datasets.make_reviews().with_mix(positive=0.8)
english, german = task.train, task.in_domain
for reviews in (english, german):
    print(f"{reviews['label'].iloc[0]}: {reviews['text'].iloc[0]}")

# %% [markdown]
# We made 80% of the German reviews positive. The model is not told so, and sees none of their
# labels.
#
# ## Fit
#
# It needs the English texts and labels, the German texts, and a dictionary. Leave `dictionary`
# out, and it takes Wiktionary's.

# %%
model = cltq.CrossLingualQuantifier(target_language="de", dictionary=task.dictionary)
model = model.fit(english["text"], english["label"], target_texts=german["text"])
# %% [markdown]
# ## Estimate

# %%
result = model.estimate(german["text"])
result

# %% tags=["hide-input"]
assert result.low["positive"] < 0.8 < result.high["positive"]

# %% [markdown]
# The interval holds the true 80%. It is wide, because nobody has confirmed that what the model
# learnt in English holds in German. [*Anchored*](10-unbalanced.ipynb) means that the model worked
# out the mix of the German reviews that it was fitted on, and measures from there.
#
# It is not tied to this one mix. Here it meets samples of new reviews that run from 1% to 99%
# positive, beside the obvious method of classifying each review and counting. Each line is the
# mean estimate, its band one standard deviation, and the dotted diagonal the truth.

# %%
indices, true = cltq.evaluation.draw_samples(task.test["label"])
counted = (model.score_documents(task.test["text"])[:, 1] > 0.5)[indices].mean(axis=1)
estimated = model.predict_samples(task.test["text"], indices)
cltq.plots.diagonal(
    true,
    {"cltq": estimated, "classify and count": counted},
    title="Synthetic reviews, field setting",
)
plt.show()

# %% [markdown]
# Counting leans towards the middle. [The next chapter](02-counting.ipynb) explains why.
#
# ## Check a few
#
# If someone can read German, have them label a random sample. The interval then rests on those
# labels, and holds even if the model is poor; the method is called
# [*prediction-powered*](11-intervals.ipynb). Here the known labels stand in for that person.

# %%
sample = german.sample(100, random_state=0)
model.estimate(german["text"], checked=sample["text"], checked_labels=sample["label"])

# %% [markdown]
# ## On real reviews
#
# The table gives the mean absolute error of the estimated share, on Amazon reviews in German,
# French and Japanese. An error of 0.05 means that a true 80% is typically reported as 75% or 85%.
#
# The *published recipe* is the best method of the 2019 paper that this book reproduces. In the
# **paper** setting it may centre its features on a test set that is exactly half positive. In the
# **field** setting a method sees only a collection whose mix is not disclosed, as you do. In the
# last row, `calibrate` has adjusted the model by 100 checked labels before it meets new reviews.

# %% tags=["hide-input"]
paper = helpers.results("quantification").query("measure == 'AE' and projection == 'DCI'")
field = helpers.results("field")
rows = {
    ("paper", "the published recipe, DCI + PACC"): paper.query("quantifier == 'PACC'").rename(
        columns={"value": "AE"}
    ),
    ("field", "the published recipe"): field.query("method == 'paper recipe'"),
    ("field", "cltq, no labels"): field.query("method == 'no labels'"),
    ("field", "cltq, calibrated on 100 labels"): field.query("method == 'calibrated'"),
}
errors = pd.DataFrame({name: t.groupby("language")["AE"].mean() for name, t in rows.items()}).T
helpers.show(errors.assign(mean=errors.mean(axis=1)))

# %% [markdown]
# To work on your own spreadsheets now, go to [](12-own-data.ipynb). To see why the published
# recipe fails in the field, go to [](10-unbalanced.ipynb).
#
# ## Exercise
#
# A second batch of reviews arrives, and only 60% are positive. Is the drop real, as far as the
# model can tell? Use `compare`.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
later = cltq.datasets.thin(task.test, positive=0.6)
# The interval leaves out zero, so the drop is real.
helpers.show(model.compare(german["text"], later["text"]), 2, index=False)
