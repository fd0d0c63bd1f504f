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
# # The full evaluation
#
# Do the results of [the two papers](reference/bibliography.md#the-two-papers) hold? This chapter sets our figures beside
# theirs, for all nine tasks. [The reference](reference/reproduction.md) has further measures and the ablations.
#
# Everything is in the **paper setting**, with our smaller [stand-in pools](03-corpus.ipynb). So a
# method may standardise over the balanced test set; in the authors' code, only the 2019 DCI does.
# One task runs live, through `compare_methods`. The rest is read from `book/results/`, which `make results` recomputes. A figure
# after ± is the standard error over the tasks.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import stored_data
from scipy.stats import ttest_rel

import cltq
from cltq.evaluation import compare_methods, paper_table

# %% [markdown]
# ## One task, live

# %% mystnb={"image": {"alt": "Estimated against true share, with SCL and with DCI. ACC follows the diagonal with both, and PACC only with DCI."}}
task = helpers.get_task("de", "books")
four = ["CC", "ACC", "PCC", "PACC"]
live = compare_methods(task, four, projections=["SCL", "DCI"], progress=False)
_, axes = plt.subplots(1, 2, figsize=(8.5, 4.2), layout="constrained")
for ax, (name, rows) in zip(axes, live.groupby("projection", sort=False), strict=True):
    estimates = rows.pivot(index="sample", columns="quantifier", values="estimate")[four]
    true = rows.groupby("sample")["true"].first()
    cltq.plots.diagonal(true, estimates, ax, f"{name}, German books, paper setting")

# %% tags=["hide-input"]
ours, published = helpers.results("quantification"), helpers.results("published-2019")
for table in (ours, published):
    table["method"] = table["projection"] + " " + table["quantifier"]
errors = ours.query("measure == 'AE'")
if stored_data.is_here():
    stored = errors.set_index(["language", "domain", "method"])["value"]["de", "books", "DCI PACC"]
    assert np.isclose(paper_table(live).errors["DCI", "PACC"].item(), stored, atol=0.002)

# %% [markdown]
# ACC follows the diagonal with both projections. PACC does so only with DCI, for a reason that we
# come to below.
#
# ## Table 1 of the 2019 paper
#
# [RAE and KLD](reference/reproduction.md#other-measures) are in the reference. Here each cell is the mean AE over the same 2,100 samples, with the published figure in brackets under it.
# **Bold** marks our best in a row. Daggers mark those that a Wilcoxon signed-rank test can hardly
# tell from it, as in the paper's caption: † for p > 0.05, and †† for p > 0.005. QuaNet is the mean of three seeds in German
# and one seed elsewhere; [its chapter](08-quanet.ipynb) has the deviations.

# %% tags=["hide-input"]
theirs = helpers.by_task(published.query("measure == 'AE'"), "method", "value")
mine = helpers.by_task(errors, "method", "value")
mean = mine.loc["mean"]
assert mean[theirs.columns].idxmin() == "DCI PACC"
helpers.beside_the_paper("AE", "AE")

# %% tags=["remove-input", "prose"]
helpers.say(f"""
DCI + PACC has {helpers.mean(mine["DCI PACC"][:9])}, against the published {helpers.mean(theirs["DCI PACC"][:9])}.
German and French reproduce closely, at {mine["DCI PACC"][:6].mean():.3f} against {theirs["DCI PACC"][:6].mean():.3f}.
Japanese, at {mine["DCI PACC"][6:9].mean():.3f}, does not; there we have Wiktionary in place of the corpus's own
dictionary. SCL + ACC has {helpers.mean(mine["SCL ACC"][:9])}, against the published
{helpers.mean(theirs["SCL ACC"][:9])}. [A tuned SCL](reference/reproduction.md#departures-from-scl), which departs from the paper, has {mean["SCL tuned ACC"]:.3f}.
""")

# %% [markdown]
# ## Why does PACC harm SCL?
#
# In the paper, SCL + PACC has an AE of 0.254, against 0.054 for SCL + ACC, and is even worse than
# the unadjusted PCC. Here PACC also has twice the error of ACC, but it does not lose to PCC on
# average. The table gives the mean AE over the nine tasks. "SCL centred" standardises the target vectors
# over the test set, as the code for DCI does.

# %% tags=["hide-input"]
table = errors.pivot_table("value", "projection", "quantifier")
table = table.loc[["SCL", "SCL centred", "DCI"], four]
table.loc["SCL, published"] = theirs.loc["mean", ["SCL " + q for q in four]].to_numpy()
assert table["ACC"]["SCL"] < table["PACC"]["SCL"] < table["PCC"]["SCL"]
helpers.show(table)

# %% [markdown]
# The authors suspected poor posteriors. But PACC does not need exact posteriors, only rates
# that carry over. They can fail to in two ways. Both rates can move together, which we call the
# *shift*. And the *gap* between them, $\mathrm{tpr} - \mathrm{fpr}$, can shrink. At a true share
# $p$, the estimate is then off by
#
# $$
# \frac{\text{shift}}{\text{gap}} - (1 - \text{share of the gap kept}) \left(p - \tfrac12\right).
# $$
#
# With the test labels, we can measure both. ACC uses the hard classifier, and PACC the soft one.

# %%
rates = helpers.results("rates").set_index(["projection", "classifier"])
source, target = (rates[[f"{s}_fpr", f"{s}_tpr"]].to_numpy().T for s in ("source", "target"))
gap, shift = source[1] - source[0], (target - source).mean(axis=0)
kept = (target[1] - target[0]) / gap
p = np.unique(live["true"])[:, None]
estimate = (p + shift / gap - (1 - kept) * (p - 0.5)).clip(0, 1)
predicted = np.abs(estimate - p).mean(axis=0)

# %% tags=["hide-input"]
terms = {"gap": gap, "|shift| / gap": abs(shift) / gap, "gap kept": kept, "predicted AE": predicted}
rates = rates.assign(**terms, AE=rates["adjusted_AE"])
searched = rates.query("searched")[[*terms, "AE"]]
causes = searched.groupby(level=[0, 1], sort=False).mean()
assert searched["AE"].corr(searched["predicted AE"]) > 0.95
assert causes["gap kept"]["SCL", "soft"] < causes["gap kept"]["SCL", "hard"] - 0.1
shifts = causes["|shift| / gap"]
assert shifts["SCL", "soft"] > 2 * shifts["SCL", "hard"] > 4 * shifts["SCL centred", "soft"]
fixed = rates.query("not searched and classifier == 'soft'").groupby(["projection", "C"])["AE"]
assert all(fixed.mean()[name].min() > causes["AE"][name, "hard"] for name in ["SCL", "SCL centred"])
helpers.show(causes.drop(index="SCL tuned"), 2)

# %% [markdown]
# The formula predicts the measured error, and shows two causes.
#
# 1. **SCL's soft classifier is not centred on the target language.** [SCL's standardiser](06-scl.ipynb#standardising) centres
#    only a classifier that has no intercept. The hard one has none, but logistic regression does, so its
#    shift is over twice as large. Standardising over the test set removes that shift.
# 2. **SCL's soft classifier keeps less of its gap than the hard one.** So PACC stays worse than
#    ACC even when it is centred. A likely reason is that a hard label depends only on a
#    score's sign, while a posterior also fades when the score gets smaller. Fixing $C$ at 0.01, 1
#    or 100 does not mend it.
#
# The authors ran a changed, unpublished copy of SCL's program, so we cannot say that these two causes
# explain all of their 0.254.
#
# ## Learning from parallel documents
#
# The 2015 paper compares DCI with four older methods. They need no pivots, but *parallel documents*:
# the same texts in both languages. Write the two versions of a text side by side, as one long row.
# Words that mean the same then stand in the same rows, and any method that finds a matrix's main
# directions will put them together. That is latent semantic indexing (LSI). In this toy case, the
# English and the German words get the same coordinates:

# %%
# Three texts. Columns: good, bad, book; and Buch, gut, schlecht.
english, german = (
    np.array([[2, 0, 1], [0, 1, 1], [1, 0, 0]]),
    np.array([[1, 2, 0], [1, 0, 1], [0, 1, 0]]),
)
directions = np.linalg.svd(np.hstack([english, german]))[2][:2].T
assert np.allclose(directions[[0, 1, 2]], directions[[4, 5, 3]])
lsi = cltq.projections.LSI(n_components=2).fit(english, german)
assert np.allclose(np.abs(lsi.word_vectors_["target"]), np.abs(directions[3:]))

# %% [markdown]
# The [other three](reference/bibliography.md#crossing-languages) ask for something more particular. All are in `cltq.projections`.
#
# | method | what it looks for |
# | --- | --- |
# | KCCA, kernel canonical correlation analysis | a direction in each language, such that the pairs correlate most along them |
# | OPCA, oriented principal component analysis | directions in which documents differ most, and translations least |
# | SSMC, semi-supervised matrix completion | a low-rank matrix that fills in each document's missing language, and its label |
#
# `ParallelSetting` runs them, with two caveats.
#
# - **With the corpus's official translations, the parallel corpus is the test set,** without its labels.
#   Lacking those, it pairs 2,000 pool reviews with their word-by-word translations, which know no more than the dictionary.
# - **SSMC gets more labels than the others,** as in the 2015 paper: 4,000 in the source language, and 100
#   in the target language, from the pool. It [is simplified](reference/reproduction.md#the-2015-paper).
#
# ## Table 1 of the 2015 paper
#
# The earlier paper reports accuracy, with the linear function and no standardising at all, so this
# DCI is weaker than the 2019 one above. DCI20 has 20 pivots, and so on. *Upper* is an SVM trained
# in the target language. The published figures are in brackets.

# %% tags=["hide-input"]
accuracy = helpers.accuracies()
print("Translation, LSI, KCCA, OPCA and SSMC use:", *set(helpers.results("parallel")["pairs"]))
earlier = helpers.by_task(helpers.results("published-2015"), "method", "accuracy_percent").rename(
    columns={"MT": "translation"}
)
cells = accuracy[earlier.columns].map("{:.1f}".format) + earlier.map("<br>({:.1f})".format)
helpers.show(cells.rename(index=lambda name: name.replace(" ", "&nbsp;")), escape=False)

# %% [markdown]
# ## Which claims held
#
# | claim | here |
# | --- | --- |
# | Adjusting beats counting (2019) | **Held**, on average, for both projections. |
# | DCI + PACC is the best of the ten (2019) | **Held.** EMQ, which the paper did not try, is better still, and [a tuned variant](reference/reproduction.md#further-configurations) ties the paper's best. |
# | DCI quantifies better than SCL (2019) | **Held,** narrowly with ACC and clearly with PACC. |
# | SCL + ACC errs by 0.054 (2019) | **Nearly,** on a fifth of the unlabelled text. |
# | PACC harms SCL (2019) | **In part.** It is far worse than ACC, but not worse than PCC. |
# | QuaNet has the lowest KLD (2019) | **Not here**, where it trains on a far shorter schedule. PACC's is lower. |
# | DCI is level with SCL at a fraction of the cost (2015) | **Held** for accuracy, against our SCL. Solved jointly, SCL costs little more. |
# | DCI beats LSI, KCCA and OPCA (2015) | **Not shown**; see [the t-tests](reference/reproduction.md#the-2015-paper). Our pools and parallel documents are not the papers'. |
# | 100 pivots beat 450, and 20 do well (2015) | **Did not hold.** With our pools, [more pivots](reference/reproduction.md#the-2015-paper) make the 2015 DCI more accurate. |
# | Profiles find related words (2015) | **For common words**, as in [the DCI chapter](05-dci.ipynb). For rare ones, our pools are too small. |

# %% tags=["hide-input"]
kld = ours.query("measure == 'KLD paper'").groupby("method")["value"].mean()
assert kld["DCI PACC"] < kld["DCI QuaNet"]
assert mean["DCI EMQ"] < mean["DCI PACC"] < mean["DCI ACC"] < mean["DCI CC"]
assert mean["DCI ACC"] < mean["SCL ACC"] < 0.068 < mean["SCL CC"]
assert ttest_rel(accuracy["DCI450"][:9], accuracy["OPCA"][:9]).pvalue > 0.05

# %% [markdown]
# So the 2019 paper largely reproduces. [The next chapter](10-own-method.ipynb) puts a method of your own into
# the same table.
#
# ## Exercise
#
# With EMQ, DyS and KDEy in the race too, how often does each method win a task?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
mine[:9].idxmin(axis=1).value_counts().to_frame("tasks won")
