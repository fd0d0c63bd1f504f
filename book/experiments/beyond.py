"""The experiments that go past the papers, as cells for the runner."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from cltq import analyse
from cltq.datasets import DOMAINS, LANGUAGES, Task, load_reviews, load_task, thin
from cltq.evaluation import Samples, draw_samples
from cltq.evaluation.measures import ae
from cltq.evaluation.paper import PaperSetting
from cltq.inference import Anchored
from cltq.model import CrossLingualQuantifier
from cltq.projections import DCI
from experiments.field import (
    dictionary_only,
    estimate_samples,
    fit_field,
    paper_recipe,
    scl_recipe,
    score_intervals,
)
from experiments.reproduction import TASKS, counted
from experiments.runner import Experiment
from experiments.words import field_task, wiktionary

_MIXES = ("20%", "50%", "80%", "random")


def _field_task(language: str, domain: str, mix: str) -> Task:
    drawn = np.random.default_rng(0).uniform(0.1, 0.9, len(TASKS))
    position = TASKS.index({"language": language, "domain": domain})
    positive = drawn[position] if mix == "random" else int(mix.rstrip("%")) / 100
    return field_task(language, domain, positive)


def _protocol(
    name: str, model: CrossLingualQuantifier, test: pd.DataFrame, samples: Samples
) -> list[dict[str, Any]]:
    """Score the model's estimates and intervals on the samples."""
    share, low, high = estimate_samples(model, test["text"], samples.indices)
    row = {"method": name, "anchor": model.pool_share_.iloc[-1]}
    return [row | score_intervals(samples.shares, share, low, high)]


def _averaged(rows: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows).groupby(keys, sort=False).mean().reset_index()


def _field(language: str, domain: str, mix: str) -> pd.DataFrame:
    task = _field_task(language, domain, mix)
    pool, test, samples = task.in_domain, task.test, draw_samples(task.test["label"])
    model, corpus = fit_field(task), task.corpus()
    rows = _protocol("no labels", model, test, samples)
    scores = model.scores(test["text"])
    for statistic, mix_alone in model.pool_clues_.iterrows():
        shares = _reanchored(model, share=mix_alone.to_numpy()).shares(scores, samples.indices)
        error = ae(samples.shares, shares).mean()
        rows.append({"method": f"{statistic} alone", "AE": error, "anchor": mix_alone.iloc[-1]})
    baselines = {"paper recipe": paper_recipe, "SCL + ACC": scl_recipe}
    for name, baseline in (baselines | {"dictionary only": dictionary_only}).items():
        shares = baseline(task, corpus, samples.indices)
        rows.append({"method": name, "AE": ae(samples.shares, shares).mean()})
    for seed in range(5):
        checked = pool.sample(100, random_state=seed)
        model.calibrate(checked["text"], checked["label"])
        rows += [r | {"checked": 100} for r in _protocol("calibrated", model, test, samples)]
    known = pool["label"].value_counts(normalize=True)
    rows += _protocol("given prevalence", fit_field(task, known), test, samples)
    table = _averaged([{"checked": 0} | row for row in rows], ["method", "checked"])
    return table.assign(pool_positive=known["positive"])


def _reanchored(model: CrossLingualQuantifier, **changes: np.ndarray) -> Anchored:
    adjustment = model.scorer_.adjustment
    return replace(adjustment, anchor=replace(adjustment.anchor, **changes))  # type: ignore[arg-type]


def _variant(language: str, domain: str, mix: str, variant: str) -> pd.DataFrame:
    task = _field_task(language, domain, mix)
    if variant == "no background":
        pool = task.in_domain.sample(min(1500, len(task.in_domain)), random_state=0)
        task = replace(task, source_pool=task.train, target_pool=pool)
    elif variant == "long documents":
        # The longest half of all three domains, since one domain has too few long reviews.
        whole = load_task(language, domain)
        cut = whole.target_pool["text"].str.len().median()
        pool, test = (t[t["text"].str.len() > cut] for t in (whole.target_pool, whole.test))
        pool = thin(pool, int(mix.rstrip("%")) / 100).sample(1500, random_state=0)
        task = replace(
            task, source_pool=task.train, target_pool=pool.assign(domain=domain), test=test
        )
    model = fit_field(task, projection="scl" if variant == "scl" else "dci")
    rows = pd.DataFrame(_protocol("no labels", model, task.test, draw_samples(task.test["label"])))
    own = model.estimate(task.in_domain["text"])
    true = (task.in_domain["label"] == "positive").mean()
    covered = own.low["positive"] <= true <= own.high["positive"]
    return rows.assign(pool_covered=covered, pool_warned=bool(own.warnings))


def _all_domains(language: str, split: str) -> pd.DataFrame:
    return pd.concat([load_reviews(language, d, split) for d in DOMAINS], ignore_index=True)


def _groups(language: str, seed: int) -> pd.DataFrame:
    """Fit on 3,000 reviews whose categories have mixes of their own, and estimate each."""
    rng = np.random.default_rng(seed)
    reviews = pd.concat([_all_domains(language, s) for s in ("train", "test")], ignore_index=True)
    reviews = pd.concat(
        thin(part, rng.uniform(0.2, 0.9), seed).sample(1000, random_state=seed)
        for _, part in reviews.drop_duplicates("text").groupby("domain")
    )
    english, texts = _all_domains("en", "train"), reviews["text"]
    true = (reviews["label"] == "positive").groupby(reviews["domain"]).mean().to_numpy()
    checked, known = reviews.sample(100, random_state=seed), reviews["label"].value_counts(True)
    labels = {"checked": checked["text"], "checked_labels": checked["label"]}
    model = CrossLingualQuantifier(language, dictionary=wiktionary(language))

    def table(method: str, n: int, sample: pd.DataFrame | None = None) -> pd.DataFrame:
        groups = analyse(reviews, model=model, by="domain", checked=sample).groups
        found = groups.query("`class` == 'positive'")
        return found[["group", "share", "low", "high"]].assign(true=true, checked=n, method=method)

    model.fit(english["text"], english["label"], texts)
    tables = [table("no labels", 0), table("checked", len(checked), checked[["text", "label"]])]
    model.calibrate(**labels)
    tables.append(table("calibrated", len(checked)))
    model.fit(english["text"], english["label"], texts, target_prevalence=known)
    return pd.concat([*tables, table("given prevalence", 0)], ignore_index=True)


def _candidates(language: str, domain: str) -> pd.DataFrame:
    """Score further configurations in the paper setting."""
    task, corpus = counted(language, domain)
    errors: dict[tuple[str, str], float] = {}
    for n_pivots in (100, 200, 450):
        setting = PaperSetting(task, DCI(n_pivots).fit(corpus), centre=True)
        for name in ("PACC", "EMQ", "KDEy"):
            errors[f"DCI, drift filter, {n_pivots} pivots", name] = setting.errors(name)[
                "AE"
            ].mean()
    indices, true = setting.samples
    for name in ("auto", "emq"):
        model = fit_field(task, {"negative": 0.5, "positive": 0.5}, quantifier=name)
        scores = model.scores(task.test["text"])
        # The paper's privilege: the whole test set is standardised, and stands for 50%.
        z = scale(scores.columns["z"])
        scores = replace(scores, probabilities=model.scorer_.softmax(z), columns={"z": z})
        shares = _reanchored(model, mean=scores.probabilities.mean(axis=0)).shares(scores, indices)
        errors["DCI and dictionary", name.replace("emq", "EMQ")] = ae(true, shares).mean()
    return pd.Series(errors, name="AE").rename_axis(["projection", "quantifier"]).reset_index()


def experiments() -> list[Experiment]:
    """Return the experiments."""
    runs = [task | {"mix": mix} for task in TASKS for mix in _MIXES]
    books = [run for run in runs if run["domain"] == "books"]
    variants = [run | {"variant": "no background"} for run in runs]
    variants += [r | {"variant": "long documents"} for r in books if r["mix"] != "random"]
    variants += [run | {"variant": "scl"} for run in books]
    variants += [t | {"mix": mix, "variant": "extreme mix"} for t in TASKS for mix in ("5%", "95%")]
    return [
        Experiment("field", _field, runs),
        Experiment("candidates", _candidates, TASKS),
        Experiment("field-variants", _variant, variants),
        Experiment(
            "groups",
            _groups,
            [{"language": x, "seed": s} for x in LANGUAGES for s in range(20)],
        ),
    ]
