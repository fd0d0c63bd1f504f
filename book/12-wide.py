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
# - how the encoder method compares with the usual recipes, and with the word method,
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
# average over a task's collections, and then over tasks. Where the word method refuses a collection, as
# it does in Thai, we count equal shares, with the interval 0 to 1. `cltq.datasets.load_wide` returns a task.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

words = helpers.results("wide-words")
by_words = words.groupby("task", as_index=False).mean().assign(method="word method")
everything = pd.concat([helpers.results("wide"), by_words], ignore_index=True)
everything["family"] = everything["task"].str.partition("/")[0]
wide = everything.query("family != 'domains'")

# %% [markdown]
# ## Errors
#
# The recipes are QuaPy's CC, PACC, EMQ and KDEy, on logistic regression with its C chosen by
# cross-validation. They get the very vectors that our method gets, so only the inference differs. The
# table gives AE for each family, over all tasks with its standard error, and on the worst task.
#
# Our constants were tuned on these tasks' labels. In the row *family left out*, each task is
# estimated with constants that never saw its family. That is still not a blind test, since the
# method's form was chosen after seeing all six.

# %% tags=["hide-input"]
table = wide.pivot_table("AE", "method", "family", sort=False)
errors = wide.pivot(index="task", columns="method", values="AE")
table["all"], table["worst task"] = errors.apply(helpers.mean), errors.max()
mean = errors.mean()
rivals = mean.filter(regex="^encoder|^word")
assert rivals.idxmin() == "encoder + EMQ"
assert mean["cltq, family left out"] < rivals.min()
helpers.show(table.rename_axis(None))

# %% mystnb={"image": {"alt": "The error on each of the 27 tasks. cltq's is below 0.08 on all but the tweets, EMQ's is mostly a little larger, and the word method's several times as large."}} tags=["hide-input"]
shown = ["cltq", "encoder + EMQ", "word method"]
_, ax = plt.subplots(figsize=(6, 7))
sns.scatterplot(
    wide[wide["method"].isin(shown)], x="AE", y="task", hue="method", style="method", s=45, ax=ax
)
ax.set(ylabel="", xlim=(0, None), ylim=(26.7, -0.7))
plt.show()

# %% tags=["remove-input", "prose"]
lead = errors["encoder + EMQ"] - errors["cltq"]
assert table["topics"]["encoder + EMQ"] < table["topics"]["cltq"]
assert errors["cltq"].idxmax().startswith("tweets")
helpers.say(f"""
The encoder method errs by {mean["cltq"]:.3f}, or {mean["cltq, family left out"]:.3f} with each family left out. The best recipe, EMQ,
has {mean["encoder + EMQ"]:.3f}. Ours is ahead on {(lead > 0).sum()} of the 27 tasks, by {helpers.mean(lead)} on average. Much of that
is the tweets: on the other 24 tasks the lead is {helpers.mean(lead[~lead.index.str.startswith("tweets")])}. On topics, where little shifts, EMQ
is better.

**Tweets are the encoder's weak spot,** whatever the inference. "Neutral" is hard to tell from the other two classes,
and each language's tweets were labelled by another group, so the classes themselves may differ.
Only checked labels can mend that. The small encoder does a quarter of the arithmetic, and is less accurate.
""")

# %% [markdown]
# ## Intervals
#
# *Coverage* is how often the 95% interval holds the truth. A wide interval covers cheaply, so its
# width stands beside it.

# %% tags=["hide-input"]
rows = wide[wide["method"].isin(["cltq", "cltq, family left out", "word method"])]
rows = pd.concat([rows, rows.assign(family="all")])
table = rows.pivot_table(["coverage", "width"], "family", "method", sort=False)
table.loc["worst task"] = pd.concat(
    {
        "coverage": rows.groupby("method")["coverage"].min(),
        "width": rows.groupby("method")["width"].max(),
    }
)
assert table["coverage"].drop(columns="word method")[:7].min(axis=None) > 0.95
helpers.show(table.rename_axis(None), 2)

# %% tags=["remove-input", "prose"]
silent = words.query("coverage < 1 and not warned")
assert table["width"]["word method"]["all"] > 2 * table["width"]["cltq"]["all"]
helpers.say(f"""
The encoder's intervals hold in every family, and are widest where it errs most. The word method's are
over twice as wide, and hold less often. It missed without a warning in {len(silent)} of its {len(words)} collections.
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
    width=("width", "mean"),
)
order = ["its own", *(f"{n} examples" for n in (100, 30, 10, 3)), "four ratings"]
order += ["its own, sentiment", "the preset", "another kind"]
assert trainings["AE"].mean()[order[-3:]].is_monotonic_increasing
assert table["coverage"][["10 examples", "another kind"]].max() < 0.9
helpers.show(
    table.loc[order]
    .rename(index=lambda s: s.replace("examples", "of each class"))
    .rename_axis(None)
)

# %% [markdown]
# The preset is behind a task's own labels, and well ahead of a large training set of the wrong
# kind. With ten examples of a class or fewer, or with training text of another kind, the
# intervals are too narrow. Write thirty varied examples of each class, or check a sample.
#
# ## From one domain to another
#
# The 2019 paper ends by asking for a cross-domain study. Here are the six pairs of English Webis
# domains, as AE.

# %% tags=["hide-input"]
domains = everything.query("family == 'domains' and method != 'cltq, small encoder'")
table = domains.pivot_table("AE", "method", "task", sort=False)
table.columns = table.columns.str.removeprefix("domains/").str.replace("-", " → ")
assert table.mean(axis=1)["cltq"] < table.mean(axis=1).filter(like="encoder").min()
helpers.show(table.assign(all=table.apply(helpers.mean, axis=1)).rename_axis(None))

# %% [markdown]
# A change of subject shifts the scores much as a change of language does, and the same allowance helps.
#
# ## Where the 2019 approach still serves
#
# The last table returns to the paper's own protocol: 2,100 samples of 200 reviews on each of the nine
# tasks. The encoder method estimates each sample from itself alone.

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
assert abs(alone["AE"].mean() - published["value"].mean()) < alone.query("left_out")["AE"].sem()
assert mean["word method"] > mean["encoder + CC"]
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
collections have 600 documents at most, the word method errs several times as much as the encoder, and more than simply counting the encoder's labels.
""")

# %% [markdown]
# ## Recap
#
# Use the encoder method unless you cannot. Its error is a few points on reviews, feedback and topics,
# and much more where the classes are vague. Whatever the method, its interval rests on tasks that are
# not yours. [The next chapter](13-intervals.ipynb) rests it on your own documents.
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
assert correlation < 0.5
print("It singles out the tweets, which are the hardest. Among the other tasks it says little:")
print(f"there, width and error have a rank correlation of {correlation:.2f}.")
