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
# # The wide benchmark
#
# Both papers test on long product reviews in three languages. Do the methods work on text that is shorter, on another
# subject, or in Turkish? This chapter reads the stored results of 27 tasks, all in the field setting.
#
# ## The tasks
#
# | family | English labels | targets | classes |
# | --- | --- | --- | --- |
# | webis | reviews of books, DVDs and music | German, French, Japanese | 2 |
# | restaurants | sentences from reviews | Spanish, French, Russian, Turkish | 2 |
# | feedback | comments and complaints | French, Japanese | 2 |
# | topics | sentences on seven subjects | German, Japanese, Russian, Hindi, Thai | 7 |
# | tweets | negative, neutral and positive tweets | German, Spanish, French | 3 |
# | other | DVD reviews | other reviews in Bulgarian, Indonesian, Korean, Persian | 2 |
#
# A task has up to 1,000 English and 600 target documents of each class, from [these corpora](reference/data.md#sources-and-licences).
# `cltq.datasets.load_wide` returns one.
#
# ## The measures
#
# A task's target documents are thinned into $M$ *collections*, whose true shares $p_j$ are 5, 20, 50, 80 and 95%. With more classes, one collection is balanced, and each of the others gives one class 60%.
# A method sees one collection at a time. Its absolute error, and the *coverage* of its intervals $[l_j, u_j]$, are
#
# $$
# \begin{aligned}
# \mathrm{AE} &= \frac1M \sum_j \lvert \hat p_j - p_j \rvert, \\
# \text{coverage} &= \frac1M \sum_j [\, l_j \le p_j \le u_j \,].
# \end{aligned}
# $$
#
# We average both over the classes, and then over the tasks. A constant guess of equal shares sets the error to beat:

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

everything = helpers.wide()
wide = everything.query("family != 'domains'")

# %%
true = np.array([0.05, 0.2, 0.5, 0.8, 0.95])
print(f"With two classes, a constant guess has an AE of {np.abs(0.5 - true).mean():.2f}.")

# %% [markdown]
# ## Errors
#
# *cltq* is [the encoder method](12-encoder.ipynb) at its default settings, so it may [stop reading early](reference/encoder.md#how-much-is-read). Its [constants](reference/encoder.md#constants) were tuned on these tasks. The row *family left out*
# uses constants that never saw the task's family, though the formulas were chosen with all six seen.
#
# The rivals are QuaPy's quantifiers, on our classifier's scores of every document; "own classifier" is a tuned logistic regression. Where the word method finds too few pivots, as in Thai, it
# counts as the constant guess. The table gives AE for each family, and then the mean, its standard error and the worst of the 24 tasks that are not tweets.

# %% tags=["hide-input"]
table = wide.pivot_table("AE", "method", "family", sort=False)
errors = wide.query("family != 'tweets'").pivot(index="task", columns="method", values="AE")
table["no tweets"], table["worst"] = errors.apply(helpers.mean), errors.max()
mean = errors.mean().sort_values()
helpers.show(table.loc[mean.index].rename_axis(None))

# %% mystnb={"image": {"alt": "The error on each of the 27 tasks. cltq's and calibrated EMQ's are small on all but the tweets, and the word method's are several times as large."}} tags=["hide-input"]
shown = wide[wide["method"].isin(["cltq", "EMQ, calibrated", "word method"])]
_, ax = plt.subplots(figsize=(6, 7))
sns.scatterplot(shown, x="AE", y="task", hue="method", style="method", s=45, ax=ax)
ax.set(ylabel="", xlim=(0, None), ylim=(26.7, -0.7))
plt.show()

# %% tags=["remove-input", "prose"]
ours = "cltq, family left out"
best = mean.drop(["cltq", ours]).idxmin()
lead = errors[best] - errors[ours]
assert abs(lead.mean()) < 0.005
assert abs(table["tweets"][ours] - table["tweets"]["constant guess"]) < 0.02
helpers.say(f"""
The encoder method ties the best rival ({best}), and is ahead on {(lead > 0).sum()} of the 24 tasks. A tie is to be expected, since cltq
itself runs EMQ on calibrated scores. cltq adds an interval, and damps EMQ where the classifier is weak, as on tweets.

**On tweets, cltq is hardly better than a constant guess.** "Neutral" is hard to tell from the
other classes, and a different group labelled each language's tweets. Only checked labels can correct that.
""")

# %% [markdown]
# ## Intervals
#
# A wide interval covers easily, so the table gives the 95% intervals' width too. In the last two rows, one class has milder ratings than in training: the
# collection has only reviews with 4 and 1 stars, or with 5 and 2. *Warned* is the part of the collections that got [any warning](reference/limits.md#warnings), and it does not single out the hard tasks.

# %% tags=["hide-input"]
milder = helpers.results("milder").assign(family=lambda rows: rows["stars"] + " stars")
rows = pd.concat([wide.query("method == @ours"), milder])
table = helpers.summary(rows.groupby("family", sort=False), "warned").drop(columns="AE")
assert table["coverage"].min() >= 0.93
assert table["worst coverage"].min() >= 0.8
helpers.show(table.rename_axis(None), 2)

# %% tags=["remove-input", "prose"]
words = wide.query("method == 'word method'")
helpers.say(f"""
The intervals are far wider than the usual error needs. The scores do not show when a class is milder, so every interval has to allow for that case.
The word method's intervals are {words["width"].mean():.2f} wide, and cover {words["coverage"].mean():.0%} of the time, or {words["coverage"].min():.0%} on its worst task.
""")

# %% [markdown]
# ## Smaller training sets
#
# Here the same targets get other training sets, with each family left out of the tuning. *Four ratings* makes each Webis rating a class. The
# last three rows cover the 17 sentiment tasks with two classes. *Another kind* trains on restaurants for
# product reviews, and the reverse.

# %% tags=["hide-input"]
runs = helpers.results("trainings").query("left_out")
sentiment = runs["task"].isin(runs.query("training == 'the preset'")["task"])
table = helpers.summary(runs[sentiment | (runs["training"] != "its own")].groupby("training"))
order = [f"{n} examples" for n in (100, 30, 10, 3)]
order += ["four ratings", "its own", "the preset", "another kind"]
own, preset, unlike = table["AE"][order[-3:]]
assert abs(preset - own) < 0.005 and unlike > 2 * own
assert table["coverage"].min() >= 0.88
names = {name: name.replace("examples", "of each class") for name in order}
names["its own"] = "the task's own labels"
helpers.show(table.loc[order].rename(index=names).rename_axis(None))

# %% [markdown]
# The preset is nearly as good as a task's own labels. Labels of another kind double the error, and the interval does not show it. Ten examples of a class give very wide intervals, so write thirty or check a sample.
#
# ## From one domain to another
#
# The 2019 paper ends by asking for a cross-domain study. The table gives AE over the six pairs of English Webis domains.

# %% tags=["hide-input"]
domains = everything.query("family == 'domains'").groupby("method")["AE"]
helpers.show(domains.agg(AE=helpers.mean, worst="max").sort_values("AE").rename_axis(None))

# %% [markdown]
# ## Beside the papers' methods
#
# The last table returns to the paper's protocol, with samples of 200 reviews at 21 mixes on nine tasks. The published figure is in the paper setting, and the encoder gets 420 samples a task.
# [The word method's figures](reference/method.md#the-field-benchmark) follow the same protocol.

# %% tags=["hide-input"]
alone = helpers.results("alone")
published = helpers.results("published-2019").query(
    "measure == 'AE' and projection == 'DCI' and quantifier == 'PACC'"
)
errors = {
    ("the balanced test set", "DCI + PACC, as published"): published["value"],
    ("the sample alone", "encoder method"): alone.query("not left_out")["AE"],
    ("the sample alone", "encoder method, Webis left out"): alone.query("left_out")["AE"],
}
rows = {name: {"AE": helpers.mean(e), "worst task": e.max()} for name, e in errors.items()}
left_out = alone.query("left_out")["AE"]
assert abs(left_out.mean() - published["value"].mean()) < left_out.sem()
assert mean["word method"] > 3 * mean["cltq"]
helpers.show(pd.DataFrame.from_dict(rows, "index").rename_axis(["what it sees of the target", ""]))

# %% [markdown]
# The encoder comes within a standard error of the paper's figure, without a balanced test set.
# On the wide benchmark's small collections, the word method errs over three times as much as the encoder.
# Use the word method only on thousands of long documents in one language, and only if the encoder lacks that language, is not allowed, or is [too slow](reference/speed.md).
#
# ## Recap
#
# The encoder method errs by a few points on reviews, feedback and topics,
# and by much more where the classes are vague. Its intervals assume that your text shifts no further than these tasks do.
# [The next chapter](14-codebook.ipynb) needs no training set, and adds checked labels.
#
# ## Exercise
#
# Does the interval's width tell you which tasks are hard, before you know any label?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
ours = wide.query("method == 'cltq, family left out'")
hardest, widest = (set(ours.nlargest(3, column)["family"]) for column in ("AE", "width"))
assert hardest == widest == {"tweets"}
rest = ours.query("family != 'tweets'")
correlation = rest["width"].corr(rest["AE"], "spearman")
print("It singles out the tweets, which are the hardest. Among the other tasks,")
print(f"width and error have a rank correlation of {correlation:.2f}.")
