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
# cltq has two methods behind one interface. The **encoder method** is the more accurate, and reads
# any mix of some fifty languages. In [a copy of the project](reference/running.md), with a table that has a
# `text` column, this is all. The first run downloads a pretrained model of 1 GB.
#
# ```bash
# pip install .
# cltq estimate --data reviews.csv --preset sentiment
# ```
#
# The **word method** needs only a dictionary. We use it here, on **synthetic** reviews, so that every
# cell runs in a second with nothing to download.

# %%
import cltq

task = cltq.datasets.make_reviews().with_mix(positive=0.8)
english, german = task.train, task.in_domain
for reviews in (english, german):
    print(f"{reviews['label'].iloc[0]}: {reviews['text'].iloc[0]}")

# %% [markdown]
# We made 80% of the German reviews positive. This is the field setting: the model is not told so, and sees none of their
# labels.
#
# ## Fit
#
# It needs the English texts and labels, the German texts, and a dictionary. Leave `dictionary`
# out, and it takes Wiktionary's. For the encoder method, write
# `cltq.MultilingualQuantifier().fit(english["text"], english["label"])` here, and the rest of the
# chapter stays as it is.

# %%
model = cltq.CrossLingualQuantifier(target_language="de", dictionary=task.dictionary)
model = model.fit(english["text"], english["label"], target_texts=german["text"])

# %% [markdown]
# ## Estimate

# %%
result = model.estimate(german["text"])
result

# %% tags=["hide-input"]
import helpers  # noqa: F401 (It sets the figures' style.)

assert result.low["positive"] < 0.8 < result.high["positive"]

# %% [markdown]
# The interval holds the true 80%. It is wide, because nobody has confirmed that what the model
# learnt in English holds in German. [*Anchored*](11-unbalanced.ipynb) means that the model worked
# out the mix of the German reviews that it was fitted on, and measures from there.
#
# It is not tied to this one mix. Here it meets samples of new reviews that run from 1% to 99%
# positive, beside the obvious method of classifying each review and counting. Each line is the
# mean estimate, its band one standard deviation, and the dotted diagonal the truth.

# %% mystnb={"image": {"alt": "Estimated against true share. cltq's line runs near the diagonal, and counting's is flatter."}}
import matplotlib.pyplot as plt

indices, true = cltq.evaluation.draw_samples(task.test["label"])
counted = (model.score_documents(task.test["text"])[:, 1] > 0.5)[indices].mean(axis=1)
estimated = model.predict_samples(task.test["text"], indices)
cltq.plots.diagonal(true, {"cltq": estimated, "classify and count": counted})
plt.show()

# %% [markdown]
# Counting leans towards the middle. [The next chapter](02-counting.ipynb) explains why.
#
# ## Check a few
#
# If someone can read German, have them label a random sample. The interval then rests on those
# labels, and holds even if the model is poor; the method is called
# [*prediction-powered*](15-intervals.ipynb). Here the known labels stand in for that person.

# %%
sample = german.sample(100, random_state=0)
model.estimate(german["text"], checked=sample["text"], checked_labels=sample["label"])

# %% [markdown]
# ## On real text
#
# [The wide benchmark](13-wide.ipynb) measures both methods on real reviews, feedback, news and tweets.
# To work on your own spreadsheets now, go to [the last chapter](16-own-data.ipynb).
#
# ## Exercise
#
# A second batch of reviews arrives, and only 60% are positive. Is the drop real, as far as the
# model can tell? Use `compare`.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
later = cltq.datasets.thin(task.test, positive=0.6)
change = model.compare(german["text"], later["text"])
# The interval leaves out zero, so the drop is real.
assert change["high"].iloc[1] < 0
change.round(2)
