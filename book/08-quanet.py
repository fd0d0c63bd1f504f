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
# # QuaNet
#
# The adjustments so far are formulas. QuaNet ([Esuli and others, 2018](reference/bibliography.md#esuli-2018)) is a neural network that learns
# an adjustment: it reads a whole sample, and returns its share. In this chapter we
#
# - see what the network is given,
# - train one, and
# - ask what its recurrent part adds.
#
# QuaNet needs the `quanet` extra. Everything here is in the paper setting.

# %% tags=["hide-input"]
import helpers
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import cltq
from cltq.evaluation.paper import PaperSetting
from cltq.quantifiers import QuaNet

# %% [markdown]
# ## What it reads
#
# Sort a sample's documents by their posterior. The place where the curve climbs then tells the
# share.

# %% mystnb={"image": {"alt": "Sorted posteriors of three samples. The more positive a sample, the earlier its curve climbs."}}
setting = PaperSetting.published(helpers.get_task("de", "books"), "DCI")
indices, true = setting.samples
posteriors = setting.scores["soft"][1][:, 1]
curves = pd.DataFrame(
    {f"{true[i, 1]:.0%} positive": np.sort(posteriors[indices[i]]) for i in (200, 1000, 1800)}
)
sns.lineplot(curves, dashes=False).set(
    xlabel="place in the sorted sample",
    ylabel="posterior",
    title="Three samples of German books, paper setting",
)
plt.show()

# %% [markdown]
# The network walks along that curve. The 2019 paper gives the layers' sizes; the rest of this table,
# and the training below, follow [the authors' code](reference/bibliography.md#authors).
#
# | stage | what it does |
# | --- | --- |
# | input | each document's posterior, hard label and vector, in sorted order |
# | LSTM | two bidirectional layers of 64 units; their last states sum up the sample |
# | 16 statistics | CC, ACC, PCC, PACC, hard and soft tpr and fpr, and one minus each |
# | head | joins both; ReLU layers of 1,024 and 512 units; one output, clipped to [0, 1] |
#
# ## How it learns
#
# One training example is one sample. There is no shortage of those: draw 200 English reviews at
# any share, and that share is the answer. The posteriors are the held-out ones, so the network
# sees the classifier err as it does on new text. A third of the reviews are kept back, and
# training stops when samples of those no longer improve.
#
# The authors' code takes 420 samples a step, for up to 10,000 steps, which is `schedule="paper"` and
# wants a GPU. The default takes 21 samples a step at ten times the learning rate, for up to 240
# steps. We stop at 100 here.

# %%
quanet = QuaNet(max_steps=100 if helpers.REAL else 30, device="cpu", random_state=0, progress=False)
network, formula = setting.errors(quanet), setting.errors("PACC")
assert network["AE"].mean() < setting.errors("PCC")["AE"].mean()

# %% mystnb={"image": {"alt": "Left, the training and validation errors fall quickly. Right, QuaNet's and PACC's estimates both lie near the diagonal."}} tags=["hide-input"]
_, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
sns.lineplot(np.sqrt(quanet.history_.set_index("step")), marker="o", dashes=False, ax=left)
left.set(ylabel="root mean squared error", title="Training, on English samples")
cltq.plots.diagonal(
    true,
    {"QuaNet": network["estimate"], "PACC": formula["estimate"]},
    right,
    "German books, paper setting",
)
plt.show()

# %% [markdown]
# Most of the learning is over within the first steps, and on German samples the network's line lies
# close to PACC's.
#
# ## What does the LSTM add?
#
# With `recurrent=False`, the network sees only the 16 statistics. The table gives the AE of both
# versions in the paper setting, trained on the default, short schedule. The German rows are means
# over three seeds, with their standard deviation; the published ones are over ten.

# %% tags=["hide-input"]
ours = helpers.results("quantification").query("measure == 'AE' and projection == 'DCI'")
published = helpers.results("published-2019").query(
    "measure == 'AE' and projection == 'DCI' and quantifier == 'QuaNet'"
)
rows = pd.concat([published.assign(quantifier="QuaNet, published"), ours])
columns = ["QuaNet, published", "QuaNet", "QuaNet without LSTM", "PACC"]
means = helpers.by_task(rows, "quantifier", "value")[columns]
spread = helpers.by_task(rows, "quantifier", "std", mean=False).reindex_like(means)
assert abs(means["QuaNet"]["mean"] - means["QuaNet without LSTM"]["mean"]) < 0.005
assert means["PACC"]["mean"] < means["QuaNet"]["mean"]
helpers.show(
    means.map("{:.3f}".format) + spread.map(lambda s: "" if np.isnan(s) else f" ± {s:.3f}")
)

# %% tags=["remove-input", "prose"]
helpers.say(f"""
Nothing that we can measure. Over the nine tasks, the mean and its standard error are
{helpers.mean(means["QuaNet"][:9])} with the LSTM, and {helpers.mean(means["QuaNet without LSTM"][:9])} without.
Plain PACC has {helpers.mean(means["PACC"][:9])}; it led in the paper too.
""")

# %% [markdown]
# That is no surprise. Beyond sampling noise, the error that PACC leaves comes from the difference
# between the languages, and a network that trains on English samples alone never sees that
# difference.
#
# ## Recap
#
# QuaNet learns the adjustment that the formulas already make, at far greater cost. We keep it
# because the paper has it, and do not use it in the field. We now have every part of the 2019
# paper, and [the next chapter](09-evaluation.ipynb) tests them on all nine tasks.
#
# ## Exercise
#
# Train the network without its LSTM. Does it do more than copy PACC, which is one of its inputs?

# %% mystnb={"code_prompt_show": "Show the solution"} tags=["hide-cell"]
plain = setting.errors(QuaNet(recurrent=False, device="cpu", progress=False))
correlation = plain["estimate"].corr(formula["estimate"])
assert correlation > 0.98
print("Hardly: over the 2,100 samples, their estimates correlate above 0.98.")
