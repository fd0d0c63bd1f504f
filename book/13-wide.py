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
# Both papers test on long product reviews in three languages. Your text may be shorter, on another
# subject, or in Turkish. This chapter asks your question on 27 tasks: fit on English, see one
# collection of undisclosed mix, and estimate its shares. It shows
#
# - how the encoder method compares with other quantifiers, and with the word method,
# - whether its intervals hold, and
# - where the 2019 approach still serves.
#
# The figures are read from `book/results/`, so the chapter needs no data and no model. All are in
# the field setting.
#
# ## The tasks
#
# | family | English labels | targets | classes |
# | --- | --- | --- | --- |
# | webis | reviews of books, DVDs and music | the same in German, French and Japanese | 2 |
# | restaurants | sentences from reviews | Spanish, French, Russian, Turkish | 2 |
# | feedback | customers' comments and complaints | French, Japanese | 2 |
# | topics | sentences on seven subjects | German, Japanese, Russian, Hindi, Thai | 7 |
# | tweets | negative, neutral and positive tweets | German, Spanish, French | 3 |
# | other | DVD reviews | other kinds of review in Bulgarian, Indonesian, Korean, Persian | 2 |
#
# [The reference](reference/data.md) credits each corpus. A task has up to 1,000 English documents of each
# class, and 600 in the target. Its *collections* are the largest parts of the target that are 5, 20,
# 50, 80 and 95% one class; with more classes, equal shares and then each class in turn at 60%. We
# average over a task's collections, and then over tasks. Where the word method finds too few pivots, as
# it does in Thai, we count equal shares, with the interval 0 to 1. `cltq.datasets.load_wide` returns a task.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

everything = helpers.wide()
wide = everything.query("family != 'domains'")

# %% [markdown]
# ## Errors
#
# The rivals are QuaPy's own [quantifiers](reference/bibliography.md#other-quantifiers), on the very scores that our inference gets: CC, PACC,
# EMQ, EMQ with bias-corrected calibration, KDEy, and Bayesian ACC. One more EMQ has its own classifier,
# with C chosen by cross-validation. The constant guess is equal shares. The table gives AE for each
# family, and then over the 24 tasks that are not tweets, with its standard error and its worst task.
#
# *cltq* is the encoder method, whose [constants](reference/encoder.md#constants) were tuned on these tasks' labels. In the row *family left out*, each task is
# estimated with constants that never saw its family. That is still not a blind test, since the
# method's form was chosen after seeing all six.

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
rivals = table.drop(["cltq", "cltq, family left out"])[wide["family"].unique()]
best = mean[rivals.index].idxmin()
lead, tweets = errors[best] - errors["cltq, family left out"], table["tweets"]
lost = [
    f"{f} ({rivals[f].idxmin()})"
    for f in rivals
    if rivals[f].min() < table[f]["cltq, family left out"]
]
assert abs(lead.mean()) < 0.005
assert abs(tweets["cltq, family left out"] - tweets["constant guess"]) < 0.02
helpers.say(f"""
On those 24 tasks the encoder method errs by {mean["cltq, family left out"]:.3f} with each family left out, and the best rival
({best}) by {mean[best]:.3f}. The rival's error less ours is {helpers.mean(lead)}, and ours is ahead on {(lead > 0).sum()} tasks. A rival wins on
{", ".join(lost)}. A tie is to be expected, since [cltq itself runs EMQ on calibrated scores](12-encoder.ipynb). What it adds is an
interval that allows for the shift.

**On tweets it is hardly better than a constant guess,** {tweets["cltq, family left out"]:.3f} against {tweets["constant guess"]:.3f}. "Neutral" is hard to tell from the
other two classes, and each language's tweets were labelled by another group, so the classes themselves
may differ. Only checked labels can mend that.
""")

# %% [markdown]
# ## Intervals
#
# *Coverage* is how often the 95% interval holds the truth. A wide interval covers cheaply, so its
# width stands beside it. In the last two rows, one class is milder than in training: the Webis
# reviews with 4 stars against those with 1, and with 5 against 2. *Warned* is the part of the collections
# that got any warning.

# %% tags=["hide-input"]
milder = helpers.results("milder").assign(family=lambda rows: rows["stars"] + " stars")
rows = pd.concat([wide.query("method == 'cltq, family left out'"), milder]).groupby(
    "family", sort=False
)
table = (
    rows[["width", "coverage", "warned"]]
    .mean()
    .assign(**{"worst coverage": rows["coverage"].min()})
)
assert table["coverage"].min() >= 0.93
assert table["worst coverage"].min() >= 0.8
helpers.show(table.rename_axis(None), 2)

# %% tags=["remove-input", "prose"]
words = wide.query("method == 'word method'")
helpers.say(f"""
The 95% intervals hold {table["coverage"].min():.0%} of the time or more in every row, and are widest where the method errs most. They are far
wider than the usual error needs. The scores do not show that a class is milder, so every interval has to allow for it, and
the worst such task is off by {milder["AE"].max():.2f}. The word method's are
{words["width"].mean():.2f} wide on average, and hold {words["coverage"].mean():.0%} of the time, or {words["coverage"].min():.0%} on its worst task.
""")

# %% [markdown]
# ## With less to learn from
#
# Here the same targets get other training sets. *Four ratings* asks for the Webis reviews' stars. The
# last three rows cover the 17 two-class sentiment tasks. *Another kind* trains on restaurant sentences for
# reviews, and on DVD reviews for restaurants. All use the constants that left the
# task's family out.

# %% tags=["hide-input"]
runs = helpers.results("trainings").query("left_out")
sentiment = runs["task"].isin(runs.query("training == 'the preset'")["task"])
same = runs[sentiment].query("training == 'its own'").assign(training="its own, sentiment")
trainings = pd.concat([runs, same]).groupby("training")
table = trainings.agg(
    AE=("AE", helpers.mean),
    worst=("AE", "max"),
    coverage=("coverage", "mean"),
    worst_coverage=("coverage", "min"),
    width=("width", "mean"),
)
order = ["its own", *(f"{n} examples" for n in (100, 30, 10, 3)), "four ratings"]
order += ["its own, sentiment", "the preset", "another kind"]
assert trainings["AE"].mean()[order[-3:]].is_monotonic_increasing
assert table["coverage"].min() >= 0.88
helpers.show(
    table.loc[order]
    .rename(index=lambda s: s.replace("examples", "of each class"))
    .rename_axis(None)
)

# %% [markdown]
# The preset is behind a task's own labels, and well ahead of a large training set of the wrong
# kind. Ten examples of a class or fewer give intervals that hold only by being very wide. Write thirty
# varied examples of each class, or check a sample.
#
# ## From one domain to another
#
# The 2019 paper ends by asking for a cross-domain study. Here is AE over the six pairs of English Webis
# domains. A change of subject shifts the scores much as a change of language does.

# %% tags=["hide-input"]
domains = everything.query("family == 'domains'").groupby("method")["AE"]
helpers.show(domains.agg(AE=helpers.mean, worst="max").sort_values("AE").rename_axis(None))

# %% [markdown]
# ## Where the 2019 approach still serves
#
# The last table returns to the paper's own protocol: samples of 200 reviews at 21 mixes, on each of the
# nine tasks. The encoder method estimates 420 samples of the wide benchmark's reviews, each from itself alone.

# %% tags=["hide-input"]
alone = helpers.results("alone")
published = helpers.results("published-2019").query(
    "measure == 'AE' and projection == 'DCI' and quantifier == 'PACC'"
)
field = helpers.results("field").groupby(["method", "language", "domain"])["AE"].mean()
errors = {
    ("the balanced test set", "DCI + PACC, as published"): published["value"],
    ("a pool of undisclosed mix", "DCI + PACC"): field["paper recipe"],
    ("a pool of undisclosed mix", "word method"): field["no labels"],
    ("the sample alone", "encoder method"): alone.query("not left_out")["AE"],
    ("the sample alone", "encoder method, Webis left out"): alone.query("left_out")["AE"],
}
rows = {name: {"AE": helpers.mean(e), "worst task": e.max()} for name, e in errors.items()}
helpers.show(pd.DataFrame.from_dict(rows, "index").rename_axis(["what it sees of the target", ""]))

# %% tags=["remove-input", "prose"]
assert (
    abs(alone.query("left_out")["AE"].mean() - published["value"].mean())
    < alone.query("left_out")["AE"].sem()
)
assert mean["word method"] > mean["CC"]
speed = helpers.results("speed")
work = speed["work"].str.extract(r"^(Scoring|Encoding) ([\d,]+)")
rate = (work[1].str.replace(",", "").astype(float) / speed["seconds"]).groupby(work[0]).max()
helpers.say(f"""
So the encoder comes within a standard error of the paper's figure, without its balanced test set.

**Pivots and a dictionary still serve** where no pretrained model may be used, where the encoder does
not know the language but you have a word list, or where every one of millions of documents needs a
score. The word method scores {rate["Scoring"]:,.0f} reviews a second, where [the encoder reads](reference/speed.md) {rate["Encoding"]:.0f}. It also
shows the words behind its answer. It wants thousands of long documents, in one language.

**They do not serve** for mixed languages, short texts or small collections. On this benchmark, whose
collections have at most 600 documents of each class, the word method errs several times as much as the encoder, and more than simply counting the encoder's labels.
""")

# %% [markdown]
# ## Recap
#
# Use the encoder method unless you cannot. Its error is a few points on reviews, feedback and topics,
# and much more where the classes are vague. Whatever the method, its interval rests on tasks that are
# not yours. [The next chapter](14-codebook.ipynb) rests it on your own documents, and needs no training set.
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
