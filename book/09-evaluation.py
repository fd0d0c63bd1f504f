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
# Do the two papers' results hold? This chapter sets our figures beside theirs, for all nine
# tasks:
#
# - the 2019 paper's Table 1, of quantification errors ([Esuli, Moreo and Sebastiani, 2019](reference/bibliography.md#the-two-papers)),
# - why PACC harms SCL, and why our SCL + ACC falls short of theirs,
# - the 2015 paper's Table 1, of accuracies, and its nearest words ([Esuli and Moreo, 2015](reference/bibliography.md#the-two-papers)), and
# - an attempt to beat the best published figure.
#
# Everything is in the **paper setting**, with our smaller [stand-in pools](03-corpus.ipynb). So a
# method may standardise over the balanced test set; in the authors' code, only the 2019 DCI does.
# One task runs live. The rest is read from `book/results/`, which `make results` recomputes. A figure
# after ± is the standard error over the tasks.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import stored_data
from scipy.stats import ttest_rel

import cltq
from cltq.evaluation.paper import PaperSetting

# %% [markdown]
# ## One task, live

# %% mystnb={"image": {"alt": "Estimated against true share, with SCL and with DCI. The adjusted lines follow the diagonal only with DCI."}}
task = helpers.get_task("de", "books")
corpus = task.corpus()
settings = {name: PaperSetting.published(task, name, corpus) for name in ["SCL", "DCI"]}
four = ["CC", "ACC", "PCC", "PACC"]
_, axes = plt.subplots(1, 2, figsize=(8.5, 4.2), layout="constrained")
for ax, (name, setting) in zip(axes, settings.items(), strict=True):
    estimates = {method: setting.errors(method)["estimate"] for method in four}
    cltq.plots.diagonal(
        setting.samples.shares, estimates, ax, f"{name}, German books, paper setting"
    )

# %% tags=["hide-input"]
ours, published = helpers.results("quantification"), helpers.results("published-2019")
for table in (ours, published):
    table["method"] = table["projection"] + " " + table["quantifier"]
errors = ours.query("measure == 'AE'")
if stored_data.is_here():
    stored = errors.set_index(["language", "domain", "method"])["value"]["de", "books", "DCI PACC"]
    assert np.isclose(settings["DCI"].errors("PACC")["AE"].mean(), stored, atol=0.002)

# %% [markdown]
# With DCI, the adjusted lines follow the diagonal. With SCL they run mostly above it, for a reason
# that we come to below.
#
# ## Table 1 of the 2019 paper
#
# Each cell is the mean AE over the same 2,100 samples, with the published figure in brackets under it.
# **Bold** marks our best in a row. Daggers mark those that a Wilcoxon signed-rank test can hardly
# tell from it, as in the paper's caption: † for p > 0.05, and †† for p > 0.005. QuaNet is the mean of three seeds in German
# and one seed elsewhere; [its chapter](08-quanet.ipynb) has the deviations.


# %% tags=["hide-input"]
def beside(measure, our_measure):
    rows = ours[(ours["measure"] == our_measure) & ours["p_published"].notna()]
    theirs = helpers.by_task(published[published["measure"] == measure], "method", "value")
    value, p = (
        helpers.by_task(rows, "method", c)[theirs.columns] for c in ("value", "p_published")
    )
    cells = value.map("{:.3f}".format)
    best = value.eq(value.min(axis=1), axis=0)
    daggers = p.map(lambda x: "†" if x > 0.05 else "††" if x > 0.005 else "")
    daggers.loc["mean"] = ""
    cells = ("<b>" + cells + "</b>").where(best, cells + daggers)
    cells += theirs.map("<br>({:.3f})".format)
    cells.columns = cells.columns.str.split(expand=True)
    return helpers.show(cells.rename(index=lambda name: name.replace(" ", "&nbsp;")), escape=False)


beside("AE", "AE")

# %% [markdown]
# RAE and KLD follow. To be comparable, they use the smoothing in the authors' code; the stored file also
# has the usual one.

# %% mystnb={"code_prompt_show": "Show the RAE table"} tags=["hide-cell"]
beside("RAE", "RAE paper")

# %% mystnb={"code_prompt_show": "Show the KLD table"} tags=["hide-cell"]
beside("KLD", "KLD paper")

# %% [markdown]
# The differences in AE are easier to see as colours. Red means that ours is worse.

# %% mystnb={"image": {"alt": "A heat map of our error minus the published one. The DCI columns are near zero, and the SCL columns differ both ways."}} tags=["hide-input"]
theirs = helpers.by_task(published.query("measure == 'AE'"), "method", "value")
mine = helpers.by_task(errors, "method", "value")
_, ax = plt.subplots(figsize=(8.5, 4.4))
sns.heatmap(
    mine[theirs.columns] - theirs,
    annot=True,
    fmt="+.2f",
    cmap="vlag",
    center=0,
    vmin=-0.15,
    vmax=0.15,
    cbar=False,
    ax=ax,
)
ax.set(title="Our AE minus the published AE, paper setting", xlabel="")
mean = mine.loc["mean"]
assert mean[theirs.columns].idxmin() == "DCI PACC"

# %% tags=["remove-input", "prose"]
helpers.say(f"""
DCI + PACC has {helpers.mean(mine["DCI PACC"][:9])}, against the published {helpers.mean(theirs["DCI PACC"][:9])}.
German and French reproduce closely, at {mine["DCI PACC"][:6].mean():.3f} against {theirs["DCI PACC"][:6].mean():.3f}.
Japanese, at {mine["DCI PACC"][6:9].mean():.3f}, does not; there we have Wiktionary in place of the corpus's own
dictionary. **SCL + ACC does not reproduce:** {helpers.mean(mine["SCL ACC"][:9])} against
{helpers.mean(theirs["SCL ACC"][:9])}. So what follows about SCL holds for our SCL, on our pools.
""")

# %% [markdown]
# Averaged over the tasks, every method is biased towards the middle. Adjusting removes most of
# that for DCI, and less for SCL.

# %% mystnb={"image": {"alt": "Bias against true share. All methods are too high at low shares and too low at high ones, the adjusted DCI least so."}} tags=["hide-input"]
bias = helpers.results("by-prevalence").query("quantifier in @four or quantifier == 'QuaNet'")
bias = bias.assign(bias=bias["mean"] - bias["true"])
grid = sns.relplot(
    bias,
    x="true",
    y="bias",
    hue="quantifier",
    hue_order=[*four, "QuaNet"],
    col="projection",
    col_order=["SCL", "DCI"],
    kind="line",
    height=3.2,
    aspect=1.15,
)
grid.refline(y=0).set_axis_labels("true share", "estimate − truth")
grid.set_titles("{col_name}, paper setting")
plt.show()

# %% [markdown]
# ## Why does PACC harm SCL?
#
# In the paper, SCL + PACC has an AE of 0.254, against 0.054 for SCL + ACC, and is even worse than
# the unadjusted PCC. Here it is also worse than ACC, though by far less, and it does not lose to
# PCC on average. The table gives the mean AE over the nine tasks.

# %% tags=["hide-input"]
quantifiers = ["CC", "ACC", "PCC", "PACC"]
table = errors.pivot_table("value", "projection", "quantifier").loc[
    ["SCL", "SCL centred", "DCI"], quantifiers
]
table.loc["SCL, published"] = theirs.loc["mean", ["SCL " + q for q in quantifiers]].to_numpy()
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

# %% tags=["hide-input"]
rates = helpers.results("rates")
gap = rates["source_tpr"] - rates["source_fpr"]
shift = (rates["target_tpr"] + rates["target_fpr"] - rates["source_tpr"] - rates["source_fpr"]) / 2
kept = (rates["target_tpr"] - rates["target_fpr"]) / gap
p = np.unique(bias["true"])[:, None]
foreseen = np.abs(
    (0.5 + (shift / gap).to_numpy() + kept.to_numpy() * (p - 0.5)).clip(0, 1) - p
).mean(axis=0)
rates = rates.assign(
    **{
        "gap": gap,
        "|shift| / gap": shift.abs() / gap,
        "gap kept": kept,
        "predicted AE": foreseen,
        "AE": rates["adjusted_AE"],
    }
)
searched = rates.query("searched")
causes = searched.groupby(["projection", "classifier"], sort=False)[list(rates.columns[-5:])].mean()
assert causes["gap kept"]["SCL", "soft"] < causes["gap kept"]["SCL", "hard"] - 0.1
assert causes["|shift| / gap"]["SCL centred"].max() < causes["|shift| / gap"]["SCL"].min() / 3
fixed = (
    rates.query("not searched and classifier == 'soft'").groupby(["projection", "C"])["AE"].mean()
)
assert all(fixed[name].min() > causes["AE"][name, "hard"] for name in ["SCL", "SCL centred"])
helpers.show(causes, 2)

# %% mystnb={"image": {"alt": "Measured against predicted error. The points lie along the diagonal."}} tags=["hide-input"]
_, ax = plt.subplots(figsize=(5, 4))
ax.axline((0, 0), slope=1, color="0.3", linestyle=":")
sns.scatterplot(searched, x="predicted AE", y="AE", hue="projection", style="classifier", ax=ax)
ax.set(title="Shift and gap explain the error, paper setting", ylabel="measured AE")
sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5))
assert searched["AE"].corr(searched["predicted AE"]) > 0.95

# %% [markdown]
# Two causes add up.
#
# 1. **SCL is never centred on the target language.** The code for DCI standardises over the balanced
#    test set, which removes the shift. SCL's does not, so its shift is whatever chance leaves.
#    Centre SCL the same way, and most of the shift goes. Much of DCI's lead over our SCL comes
#    from this step, not from the projection.
# 2. **SCL's soft classifier keeps less of its gap than the hard one.** This is what makes PACC
#    worse than ACC, centred or not. A likely reason is that a hard label depends only on a
#    score's sign, while a posterior also fades when the score gets smaller. Fixing $C$ at 0.01, 1
#    or 100 does not mend it.
#
# We cannot run the authors' own program, so we cannot say that this explains all of their 0.254.
#
# ## Why does SCL + ACC not reproduce?
#
# Our pools are smaller than the paper's and mostly on other topics, and [our solver](06-scl.ipynb)
# uses another loss. The table changes one thing at a time. *Published loss* minimises the original's
# modified Huber loss and penalty, though by FISTA and not by SGD. The *small pools* have about 2,000
# target reviews, either all in the task's domain or drawn from all three.

# %% tags=["hide-input"]
changed = helpers.results("scl-causes")
changed = changed.assign(**{"|shift|": changed["shift"].abs()}).groupby("variant", sort=False)
cause = changed["AE"].mean()
table = changed["AE"].agg(**{"AE of SCL + ACC": helpers.mean, "worst task": "max"})
helpers.show(table.join(changed[["accuracy", "|shift|"]].mean()).rename_axis(None))

# %% tags=["remove-input", "prose"]
each = helpers.results("scl-causes").pivot(index=["language", "domain"], columns="variant")["AE"]
size, topic = (each["small pools, mixed"] - each[v] for v in each.filter(regex="table|topic"))
solver = each["published loss"] - each["as in the table"]
assert min(size.mean(), topic.mean(), solver.mean()) > 0
assert cause.idxmin() == "centred on the pool"
helpers.say(f"""
**The published loss does not help:** the error rises by {helpers.mean(solver)}, so our solver is an unlikely cause.
**The pools matter.** Five times the text lowers the error by {helpers.mean(size)}, and text on the task's topic by
{helpers.mean(topic)}. The paper's pools are larger again and all on topic. Either step is about as large as
our gap to the paper, but we have no such pools to show that they close it.

The error goes with the shift. Centring on the task's pool removes most of that, and gives {cause["centred on the pool"]:.3f}.
But that pool is half positive, so this is the help that DCI gets, and no longer the published SCL.
""")

# %% [markdown]
# ## Can the table be beaten?
#
# The paper's best is 0.033. Of the further configurations below, we chose the one with the lowest
# error on the German tasks. French and Japanese are not a blind test of that choice, since their
# results were seen before the list was final. The table gives the AE.

# %% tags=["hide-input"]
more = pd.concat(
    [
        errors.query("projection == 'DCI' and quantifier in ['PACC', 'EMQ', 'DyS', 'KDEy']").rename(
            columns={"value": "AE"}
        ),
        helpers.results("candidates"),
    ]
)
more = more.pivot_table(
    "AE", ["projection", "quantifier"], "language", sort=False, margins=True, margins_name="mean"
)[:-1]
chosen = more["de"].idxmin()
assert chosen == ("DCI, drift filter, 200 pivots", "EMQ")
assert 0.033 <= more["mean"][chosen] < 0.0335
print("Chosen on German:", " + ".join(chosen))
helpers.show(more.rename(index={"auto": "anchored PACC"}))

# %% tags=["remove-input", "prose"]
helpers.say(f"""
The winner has fewer pivots, the drift filter and EMQ. Its AE is {more["mean"][chosen]:.4f}:
level with the paper's best, though not below it, on a fifth of the unlabelled text. Japanese
holds it back. "DCI and dictionary" is the model of [the next chapter](10-unbalanced.ipynb), given
the balanced test set.
""")

# %% [markdown]
# ## What the small pools cost

# %% mystnb={"image": {"alt": "DCI's accuracy and PACC's error against the size of the pool, a line for each language."}} tags=["hide-input"]
sizes = (
    helpers.results("pool-size")
    .groupby(["language", "fraction"], as_index=False)
    .mean(numeric_only=True)
)
figure, axes = plt.subplots(1, 2, figsize=(8.5, 3.4), layout="constrained")
figure.suptitle("Means over the three domains, paper setting")
for ax, column, label in zip(
    axes, ["accuracy", "PACC"], ["accuracy of DCI", "AE of DCI + PACC"], strict=True
):
    sns.lineplot(
        sizes, x="documents", y=column, hue="language", marker="o", legend=ax is axes[1], ax=ax
    )
    ax.set(xlabel="documents in the target pool", ylabel=label, xlim=(0, None))

# %% tags=["remove-input", "prose"]
by_size = helpers.results("pool-size").pivot(index=["language", "domain"], columns="fraction")
steps, error = by_size["accuracy"].diff(axis=1), by_size["PACC"].diff(axis=1)[1.0]
before, gain = steps[0.5], steps[1.0]
helpers.say(f"""
Both pools were cut to a half, a quarter and an eighth. The last doubling adds
{100 * gain.mean():.1f} ± {100 * gain.sem():.1f} points of accuracy, after {100 * before.mean():.1f} ± {100 * before.sem():.1f} for the one
before, and changes PACC's error by {helpers.mean(error)}.
So the gains shrink, and the last is hard to tell from noise. But the papers' pools are five times
as large and all on topic, which is too far to extrapolate.
""")

# %% [markdown]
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
# `ParallelSetting` runs them. It takes the corpus's official translations where they are present.
# Otherwise it pairs 2,000 unlabelled reviews with their word-by-word translations, which know no more
# than the dictionary does. SSMC also gets 100 target labels, from the pool and never from the test
# set. Ours completes the 1,000 commonest words of each language and has no L1 term, and its settings
# were chosen on German pool reviews.
#
# ## Table 1 of the 2015 paper
#
# The earlier paper reports accuracy, with the linear function and no standardising at all, so this
# DCI is weaker than the 2019 one above. DCI20 has 20 pivots, and so on. *Upper* is an SVM trained
# in the target language. The published figures are in brackets.

# %% tags=["hide-input"]
accuracy = 100 * helpers.by_task(helpers.results("accuracy"), "method", "accuracy")
scl = helpers.results("rates").query("searched and classifier == 'hard'")
accuracy["SCL"] = 100 * helpers.by_task(scl, "projection", "accuracy")["SCL"]
parallel = helpers.results("parallel")
accuracy = accuracy.join(100 * helpers.by_task(parallel, "method", "accuracy"))
print("Translation, LSI, KCCA, OPCA and SSMC use:", *set(parallel["pairs"]))
accuracy["translation"] = accuracy.get("MT", accuracy["word by word"])
earlier = helpers.by_task(helpers.results("published-2015"), "method", "accuracy_percent").rename(
    columns={"MT": "translation"}
)
cells = accuracy[earlier.columns].map("{:.1f}".format) + earlier.map("<br>({:.1f})".format)
helpers.show(cells.rename(index=lambda name: name.replace(" ", "&nbsp;")), escape=False)

# %% [markdown]
# The paper tests its claims by paired t-tests over the nine tasks. Here are the same tests on
# our figures, as the mean lead of DCI in points with its $p$-value.

# %% tags=["hide-input"]
rivals = accuracy[["translation", "SCL", "LSI", "KCCA", "OPCA", "SSMC"]]


def lead(a, b):
    return f"{a['mean'] - b['mean']:+.1f} (p = {ttest_rel(a[:9], b[:9]).pvalue:.3f})"


helpers.show(
    pd.DataFrame(
        {
            m: {name: lead(accuracy[m], b) for name, b in rivals.items()}
            for m in ["DCI20", "DCI100", "DCI450"]
        }
    )
)

# %% mystnb={"image": {"alt": "Accuracy against the number of pivots, for each task. Ours rises with more pivots."}} tags=["hide-input"]
curve = helpers.results("accuracy").query("method.str.startswith('DCI')")
curve = curve.assign(pivots=curve["method"].str[3:].astype(int))
grid = sns.relplot(
    curve,
    x="pivots",
    y="accuracy",
    hue="domain",
    col="language",
    kind="line",
    marker="o",
    height=2.8,
    aspect=0.95,
)
for domain, colour in zip(cltq.datasets.DOMAINS, sns.color_palette(), strict=False):
    for language, ax in grid.axes_dict.items():
        points = earlier.loc[f"{language} {domain}", ["DCI20", "DCI100", "DCI450"]] / 100
        ax.scatter([20, 100, 450], points, color=colour, marker="x")
grid.set(xscale="log", xticks=[20, 100, 450], xticklabels=["20", "100", "450"])
plt.minorticks_off()
grid.figure.suptitle(
    "The 2015 DCI gains from more pivots, paper setting; crosses are published", y=1.04
)
assert accuracy["DCI20"]["mean"] < accuracy["DCI100"]["mean"] < accuracy["DCI450"]["mean"]

# %% [markdown]
# Last, the paper's three examples of nearest words: *beautifully* in German, *classical* in French
# and *delightful* in Japanese. A cosine of 1 marks the word's own pivot partner. Past that, ours
# are weaker than the published ones, probably because these words are rare in our pools.

# %% tags=["hide-input"]
nearest = helpers.results("neighbours")
nearest["cell"] = nearest["neighbour"] + nearest["cosine"].map(" {:.2f}".format)
quoted = {
    "beautifully": ["schöne", "liebevoll", "sehnsucht", "ungewöhnlich", "phantastisch"],
    "classical": ["adagio", "Martenot", "Charles-Marie", "violoncelle", "soliste"],
    "delightful": ["魅力", "描き出さ", "風景", "繊細", "味わえる"],
}
columns = {}
for word, rows in nearest.groupby("word"):
    columns[word, "ours"], columns[word, "published"] = rows["cell"].tolist(), quoted[word]
helpers.show(pd.DataFrame(columns), index=False)

# %% [markdown]
# ## Which claims held
#
# | claim | here |
# | --- | --- |
# | Adjusting beats counting (2019) | **Held**, on average, for both projections. |
# | DCI + PACC is the best of the ten (2019) | **Held.** EMQ, which the paper did not try, is better still. |
# | DCI quantifies better than SCL (2019) | **Held** against our SCL, which is worse than theirs; in large part because only DCI is centred on the test set. |
# | SCL + ACC errs by 0.054 (2019) | **Not reproduced** on our pools. |
# | PACC harms SCL (2019) | **In part.** It is worse than ACC, but not worse than PCC. |
# | QuaNet has the lowest KLD (2019) | **Not here**, where it trains on a far shorter schedule. PACC's is lower. |
# | DCI is level with SCL at a fraction of the cost (2015) | **Held** for accuracy, against our SCL. Solved jointly, SCL costs little more. |
# | DCI beats LSI, KCCA and OPCA (2015) | **Not shown**; see the tests above. Our pools and parallel documents are not the papers'. |
# | 100 pivots beat 450, and 20 do well (2015) | **Did not hold.** With our pools, more pivots make the 2015 DCI more accurate. |
# | Profiles find related words (2015) | **For common words**, as in [the DCI chapter](05-dci.ipynb). For rare ones, our pools are too small. |

# %% tags=["hide-input"]
kld = ours.query("measure == 'KLD paper'").groupby("method")["value"].mean()
assert kld["DCI PACC"] < kld["DCI QuaNet"]
assert mean["DCI EMQ"] < mean["DCI PACC"] < mean["DCI ACC"] < mean["DCI CC"]
assert mean["SCL ACC"] < mean["SCL CC"]
assert ttest_rel(accuracy["DCI450"][:9], accuracy["OPCA"][:9]).pvalue > 0.05

# %% [markdown]
# So the 2019 DCI largely reproduces. But it owes much to the balanced test set, and [the next
# chapter](10-unbalanced.ipynb) takes that away.
#
# ## Exercise
#
# With EMQ, DyS and KDEy in the race too, how often does each method win a task?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
mine[:9].idxmin(axis=1).value_counts().to_frame("tasks won")
