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
# # The corpus
#
# Both papers, and this book, work on Webis-CLS-10 ([Prettenhofer and Stein, 2010](reference/bibliography.md#prettenhofer-2010)): Amazon reviews of
# books, DVDs and music in English, German, French and Japanese. This chapter shows
#
# - what a *task* consists of,
# - how text becomes words and weights, and
# - why an English classifier is blind in German.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq

# %% [markdown]
# ## Nine tasks
#
# A task pairs one target language with one domain, such as German books. English is always the
# *source*. Labels are the reviewers' own stars: 1 and 2 are negative, 4 and 5 positive, and
# reviews with 3 stars were left out.
#
# `cltq.datasets.load_task("de", "books")` returns a task, and downloads the corpus on first use.

# %%
task = helpers.get_task("de", "books")
parts = ["train", "source_pool", "target_pool", "test"]
pd.Series({part: len(getattr(task, part)) for part in parts}, name="reviews").to_frame()

# %% [markdown]
# | part | language | its use |
# | --- | --- | --- |
# | `train` | English | the only labels that a method may see |
# | `source_pool` | English | unlabelled text, for word statistics |
# | `target_pool` | German | the same; `in_domain` is its book reviews, and `background` the rest |
# | `test` | German | to draw samples from, and to score |
#
# The papers' pools hold up to 50,000 reviews of the task's domain. Ours are *stand-in pools*: every
# other review that the labelled files have in that language, from all three domains, less any text
# that is in the test set. They are a fifth of the size, and only a third of the English pool and a fifth of the
# German one are in the task's domain. [The evaluation](09-evaluation.ipynb) measures what that costs.
# `load_task(pools="official")` gives the papers' pools.
#
# The book's outputs come from [public copies](reference/data.md#the-copies-behind-the-outputs) of the
# reviews and dictionaries. They differ slightly from the official archives, and so may your figures.

# %% mystnb={"image": {"alt": "Bars of the test reviews by stars. Those with 1 or 2 add up to as many as those with 4 or 5."}}
stars = task.test.astype({"rating": int})
sns.countplot(stars, x="rating", hue="label", hue_order=["negative", "positive"])
plt.gca().set(xlabel="stars", ylabel="reviews", title="The test set is exactly half positive")
plt.show()

# %% [markdown]
# Keep that balance in mind. It was made by the corpus's authors, real collections do not have it,
# and [the authors' code for DCI leans on it](11-unbalanced.ipynb).
#
# ## Words
#
# `tokenize` normalises Unicode, lowers the case and keeps `!` and `?`, which carry sentiment in
# every language. Japanese has no spaces, so a segmenter cuts it and gives each word its
# dictionary form. These sentences are our own:

# %%
examples = {
    "en": "It wasn't worth the money!",
    "de": "Leider ein langweiliges Buch.",
    "fr": "L'histoire m'a déçue.",
    "ja": "とても面白かったです！",
}
for language, text in examples.items():
    print(language, cltq.text.tokenize(text, language))

# %% [markdown]
# A typical review has about a hundred words, but lengths vary tenfold either way. The weights
# below have to even that out.

# %% mystnb={"image": {"alt": "Review lengths on a log scale. Each language has one broad hump near a hundred words."}} tags=["hide-input"]
lengths = []
for language in ["de", "fr", "ja"] if helpers.REAL else ["de"]:
    texts = (
        cltq.datasets.load_reviews(language, "books")["text"] if helpers.REAL else task.test["text"]
    )
    lengths += [(language, len(cltq.text.tokenize(text, language))) for text in texts]
lengths = pd.DataFrame(lengths, columns=["language", "words in a book review"])
sns.kdeplot(lengths, x="words in a book review", hue="language", log_scale=True)
plt.show()

# %% [markdown]
# ## Weights
#
# A document becomes a vector with one entry for each word. A word that occurs $\mathrm{tf}$ times
# in it, and stands in $\mathrm{df}$ of the pool's $N$ documents, weighs
#
# $$
# (1 + \ln \mathrm{tf}) \left(1 + \ln \frac{1 + N}{1 + \mathrm{df}}\right),
# $$
#
# and the vector is scaled to unit length. This is *sublinear tf-idf*: repeating a word adds less
# and less, and rare words count for more. A `Corpus` counts all of a task's words once, and
# `tfidf` weighs them.

# %%
corpus = task.corpus()
german, pool = corpus.vocabulary["target"], corpus.pool["target"]
row = cltq.text.tfidf(german.count(["Das Buch ist langweilig, sehr langweilig."]), pool)
helpers.show(pd.DataFrame([row.data], ["weight"], [german.words[i] for i in row.indices]), 2)

# %% [markdown]
# ## Two vocabularies
#
# A classifier learns one weight for each English word. Which of the 100 most telling English
# words also occur in the German text, at a tenth of their English rate or more?

# %%
english = corpus.vocabulary["source"]
rate = {
    side: pd.Series(
        cltq.text.document_frequency(counts) / counts.shape[0], corpus.vocabulary[side].words
    )
    for side, counts in corpus.pool.items()
}
telling = [english.words[i] for i in np.argsort(-corpus.information, kind="stable")[:100]]
[word for word in telling if rate["target"].get(word, 0) > rate["source"][word] / 10]

# %% [markdown]
# Almost none, and some of those are false friends. The classifier has nothing to read. We need a
# bridge between the vocabularies, and [pivots](04-pivots.ipynb) are its piers.
#
# ## Exercise
#
# Are negative reviews longer than positive ones? If they were much longer, a method could mistake
# length for sentiment.

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
words = task.train["text"].str.split().str.len()
# The medians are close. The model of chapter 11 takes length out of its scores all the same.
words.groupby(task.train["label"]).median().to_frame("median words")
