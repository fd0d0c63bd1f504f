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
# - the 2019 paper's table of quantification errors {cite:p}`esuli2019`,
# - the puzzle that it left open, why PACC harms SCL,
# - the 2015 paper's accuracies and nearest words {cite:p}`esuli2015`, and
# - an attempt to beat the best published figure.
#
# Everything is in the **paper setting**, with our smaller [stand-in pools](03-corpus.ipynb). So a
# method may standardise over the balanced test set; as published, only the 2019 DCI does. One task
# runs live. The rest is read from `book/results/`, which `make results` recomputes.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.stats import ttest_rel

import cltq
from cltq.evaluation.paper import PaperSetting

# %% [markdown]
# ## One task, live

# %%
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
if helpers.REAL:
    stored = errors.set_index(["language", "domain", "method"])["value"]["de", "books", "DCI PACC"]
    assert np.isclose(settings["DCI"].errors("PACC")["AE"].mean(), stored, atol=0.002)

# %% [markdown]
# With DCI, the adjusted lines follow the diagonal. With SCL they run mostly above it, for a reason
# that we come to below.
#
# ## The 2019 table
#
# Each cell is the mean AE over the same 2,100 samples, with the published figure under it in grey.
# **Bold** marks our best in a row. Daggers mark those that a Wilcoxon signed-rank test can hardly
# tell from it: †† for p > 0.05, and † for p > 0.005. QuaNet is the mean of three seeds in German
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
    daggers = p.map(lambda x: "††" if x > 0.05 else "†" if x > 0.005 else "")
    daggers.loc["mean"] = ""
    cells = ("<b>" + cells + "</b>").where(best, cells + daggers)
    cells += theirs.map('<br><span style="color: grey">{:.3f}</span>'.format)
    cells.columns = cells.columns.str.split(expand=True)
    return helpers.show(cells.rename(index=lambda name: name.replace(" ", "&nbsp;")), escape=False)


beside("AE", "AE")

# %% [markdown]
# RAE and KLD follow. To be comparable, they use the authors' own smoothing; the stored file also
# has the usual one.

# %% mystnb={"code_prompt_show": "Show the RAE table"} tags=["hide-cell"]
beside("RAE", "RAE paper")

# %% mystnb={"code_prompt_show": "Show the KLD table"} tags=["hide-cell"]
beside("KLD", "KLD paper")

# %% [markdown]
# The differences in AE are easier to see as colours. Red means that ours is worse.

# %% tags=["hide-input"]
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
helpers.quote(
    dci_pacc=mean["DCI PACC"],
    dci_pacc_west=mine["DCI PACC"][:6].mean(),
    dci_pacc_west_published=theirs["DCI PACC"][:6].mean(),
    dci_pacc_ja=mine["DCI PACC"][6:9].mean(),
)
assert mean[theirs.columns].idxmin() == "DCI PACC"

# %% [markdown]
# DCI reproduces closely in German and French, where DCI + PACC has {glue:text}`dci_pacc_west:.3f`
# against the published {glue:text}`dci_pacc_west_published:.3f`. Japanese, at
# {glue:text}`dci_pacc_ja:.3f`, does not. There we have Wiktionary in place of the corpus's own
# dictionary. SCL's errors differ widely from the published ones, in both directions, and the next
# section shows why they are so erratic.
#
# Averaged over the tasks, every method is biased towards the middle. Adjusting removes most of
# that for DCI, and less for SCL.

# %% tags=["hide-input"]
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

# %% tags=["hide-input"]
_, ax = plt.subplots(figsize=(5, 4))
ax.axline((0, 0), slope=1, color="0.3", linestyle=":")
sns.scatterplot(searched, x="predicted AE", y="AE", hue="projection", style="classifier", ax=ax)
ax.set(title="Shift and gap explain the error, paper setting", ylabel="measured AE")
sns.move_legend(ax, "center left", bbox_to_anchor=(1, 0.5))
assert searched["AE"].corr(searched["predicted AE"]) > 0.95

# %% [markdown]
# Two causes add up.
#
# 1. **SCL is never centred on the target language.** DCI's recipe standardises over the balanced
#    test set, which removes the shift. SCL's does not, so its shift is whatever chance leaves.
#    Centre SCL the same way, and most of the shift goes. Much of DCI's lead as a quantifier comes
#    from this step, not from the projection.
# 2. **SCL's soft classifier keeps less of its gap than the hard one.** This is what makes PACC
#    worse than ACC, centred or not. A likely reason is that a hard label depends only on a
#    score's sign, while a posterior also fades when the score gets smaller. Fixing $C$ at 0.01, 1
#    or 100 does not mend it.
#
# We cannot run the authors' own program, so we cannot say that this explains all of their 0.254.
#
# ## Can the table be beaten?
#
# The paper's best is 0.033. Of the further configurations below, we chose the one with the lowest
# error on the German tasks. French and Japanese then test that choice, though not blindly: we
# lengthened the list once after seeing its results. The table gives the AE.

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
helpers.quote(best_paper=more["mean"][chosen])
print("Chosen on German:", " + ".join(chosen))
helpers.show(more.rename(index={"auto": "cltq's default"}))

# %% [markdown]
# The winner has fewer pivots, the drift filter and EMQ. Its AE is {glue:text}`best_paper:.4f`:
# level with the paper's best, though not below it, on a fifth of the unlabelled text. Japanese
# holds it back. "DCI and dictionary" is the model of [the next chapter](10-unbalanced.ipynb), given
# the paper's privilege of the balanced test set.
#
# ## What the small pools cost

# %% tags=["hide-input"]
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

# %% [markdown]
# Both pools were cut to a half, a quarter and an eighth. The curves are flattening at our size,
# so the papers' 50,000 documents would help, but probably not by much.
#
# ## The 2015 table
#
# The earlier paper reports accuracy, with the linear function and no standardising at all, so this
# DCI is weaker than the 2019 one above. DCI20 has 20 pivots, and so on. *Upper* is an SVM trained
# in the target language. The published translation baseline used machine translation; ours
# translates **word by word** through the dictionary. Ours stands above, and the published figure
# below in grey. Four older projections are only quoted: latent semantic indexing (LSI), kernel
# canonical correlation analysis (KCCA), oriented principal component analysis (OPCA) and
# semi-supervised matrix completion (SSMC).

# %% tags=["hide-input"]
accuracy = 100 * helpers.by_task(helpers.results("accuracy"), "method", "accuracy")
scl = helpers.results("rates").query("searched and classifier == 'hard'")
accuracy["SCL"] = 100 * helpers.by_task(scl, "projection", "accuracy")["SCL"]
accuracy["translation"] = accuracy.get("MT", accuracy["word by word"])
earlier = helpers.by_task(helpers.results("published-2015"), "method", "accuracy_percent").rename(
    columns={"MT": "translation"}
)
cells = accuracy.reindex_like(earlier).map(lambda x: "" if np.isnan(x) else f"{x:.1f}")
helpers.show(
    cells + earlier.map('<br><span style="color: grey">{:.1f}</span>'.format), escape=False
)

# %% [markdown]
# The paper tests its claims by paired t-tests over the nine tasks. Here are the same tests for
# our DCI, as the mean lead in points with its $p$-value.

# %% tags=["hide-input"]
rivals = {f"{name}, ours": accuracy[name] for name in ["translation", "SCL"]}
rivals |= {f"{name}, published": earlier[name] for name in ["LSI", "KCCA", "OPCA", "SCL", "SSMC"]}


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

# %% tags=["hide-input"]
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
# | DCI quantifies better than SCL (2019) | **Held**, in large part because only DCI is centred on the test set. |
# | PACC harms SCL (2019) | **In part.** It is worse than ACC, but not worse than PCC. |
# | QuaNet has the lowest KLD (2019) | **Not here**, where it trains on a far shorter schedule. PACC's is lower. |
# | DCI is level with SCL at a fraction of the cost (2015) | **Held** for accuracy, against our SCL. Solved jointly, SCL costs little more. |
# | DCI beats LSI, KCCA and OPCA (2015) | **Not shown**; see the tests above. Their figures come from other pools. |
# | 100 pivots beat 450, and 20 do well (2015) | **Did not hold.** With our pools, more pivots make the 2015 DCI more accurate. |
# | Profiles find related words (2015) | **For common words**, as in [the DCI chapter](05-dci.ipynb). For rare ones, our pools are too small. |

# %% tags=["hide-input"]
kld = ours.query("measure == 'KLD paper'").groupby("method")["value"].mean()
assert kld["DCI PACC"] < kld["DCI QuaNet"]
assert mean["DCI EMQ"] < mean["DCI PACC"] < mean["DCI ACC"] < mean["DCI CC"]
assert mean["SCL ACC"] < mean["SCL CC"]
assert ttest_rel(accuracy["DCI450"][:9], earlier["LSI"][:9]).pvalue > 0.05

# %% [markdown]
# So the 2019 recipe largely reproduces. But it owes much to the balanced test set, and [the next
# chapter](10-unbalanced.ipynb) takes that away.
#
# ## Exercise
#
# With EMQ, DyS and KDEy in the race too, how often does each method win a task?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
mine[:9].idxmin(axis=1).value_counts().to_frame("tasks won")
