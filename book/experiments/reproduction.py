"""The experiments of the two papers, as cells for the runner."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

import pandas as pd

from cltq.corpus import Corpus
from cltq.datasets import DOMAINS, LANGUAGES, Task, has_webis, load_reviews, load_task
from cltq.evaluation import compare_methods, paper_table
from cltq.evaluation.paper import (
    PaperSetting,
    accuracy_2015,
    translation_accuracy,
    upper_accuracy,
)
from cltq.evaluation.parallel import ParallelSetting
from cltq.projections import DCI, KCCA, LSI, OPCA, SCL, SSMC
from cltq.quantifiers import QuaNet
from experiments.baselines import LoopSCL
from experiments.runner import Experiment

TASKS = [{"language": language, "domain": d} for language in LANGUAGES for d in DOMAINS]
MEASURES = ["AE", "RAE", "KLD", "RAE paper", "KLD paper"]
_TASK = ["language", "domain"]
_METHOD = ["projection", "quantifier"]
_PROJECTIONS = ("SCL", "SCL tuned", "SCL centred", "DCI")
_CLASSICAL = ["CC", "ACC", "PCC", "PACC", "EMQ", "DyS", "KDEy"]
_PUBLISHED = "projection in ['SCL', 'DCI'] and quantifier in ['CC', 'ACC', 'PCC', 'PACC', 'QuaNet']"
_CAUSES = ("in-domain rows", "whole pools", "pool 30% positive", "pool 70% positive", "intercept")
# The departures from the papers are chosen on these tasks alone.
_GERMAN = [task for task in TASKS if task["language"] == "de"]
_SCL_DEPARTURES = [
    {"support": support, "drift_filter": drift_filter, "l2_share": l2_share}
    for support, drift_filter, l2_share in product((30, 6), (False, True), (0.85, 1))
]
_SCL_DEPARTURES += [
    _SCL_DEPARTURES[-1] | {name: value}
    for name, values in {
        "support": (3, 12),
        "n_pivots": (200, 900),
        "n_components": (50, 200),
        "penalty": (3e-5, 3e-4),
    }.items()
    for value in values
]
# The words of each language, the penalty, and the most singular values.
_SSMC_SETTINGS = [(1000, 3, 150), (2500, 3, 150), (2500, 2, 300), (2500, 4, 150), (5000, 3, 150)]


@lru_cache(maxsize=1)
def counted(language: str, domain: str) -> tuple[Task, Corpus]:
    """Return a task with its corpus; neighbouring cells share them."""
    task = load_task(language, domain)
    return task, task.corpus()


def _setting(language: str, domain: str, projection: str) -> PaperSetting:
    task, corpus = counted(language, domain)
    return PaperSetting.published(task, projection, corpus)


def _quantify(language: str, domain: str, space: str, group: str, seed: int) -> pd.DataFrame:
    network = QuaNet(recurrent=group == "QuaNet", random_state=seed)
    quantifiers = _CLASSICAL if group == "classical" else {group: network}
    return compare_methods(load_task(language, domain), quantifiers, space, progress=False)


def _table_2019(rows: pd.DataFrame) -> pd.DataFrame:
    """Average over samples and seeds, and test the published table's ten methods."""
    keys, tables = ["task", *_METHOD], {}
    for measure in MEASURES:
        by_seed = rows.groupby([*_TASK, *keys, "seed"])[measure].mean()
        table = by_seed.groupby([*_TASK, *keys]).agg(value="mean", std="std", seeds="size")
        tests = paper_table(rows.query(_PUBLISHED), measure).p_values.rename_axis("task")
        tests = tests.stack(_METHOD).rename("p_published")
        tables[measure] = table.reset_index().join(tests, on=keys).set_index("task")
    return pd.concat(tables, names=["measure"]).reset_index().drop(columns="task")


def _by_prevalence(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows[rows["seed"] == 0].groupby([*_METHOD, "true"])["estimate"]
    return groups.agg(["mean", "std"]).reset_index()


def _rates(language: str, domain: str, projection: str) -> pd.DataFrame:
    """Follow the classifiers across languages, at the searched C and at fixed ones."""
    searched, tables = _setting(language, domain, projection), []
    for C in [None, 0.01, 1, 100] if projection in ("SCL", "SCL centred") else [None]:
        setting = replace(searched, C=C)
        adjusted = [setting.errors(name)["AE"].mean() for name in ("ACC", "PACC")]
        tables.append(setting.rates().assign(searched=C is None, adjusted_AE=adjusted))
    return pd.concat(tables, ignore_index=True)


def _accuracy(language: str, domain: str) -> pd.DataFrame:
    task, corpus = counted(language, domain)
    accuracy = {
        "Upper": upper_accuracy(task, corpus, load_reviews(language, domain)),
        "word by word": translation_accuracy(task, corpus),
    }
    if has_webis("translated"):
        translated = load_reviews(language, domain, "translated")["text"]
        accuracy["MT"] = translation_accuracy(task, corpus, translated)
    for m in (15, 20, 30, 50, 75, 100, 150, 200, 300, 450, 500):
        accuracy[f"DCI{m}"] = accuracy_2015(task, corpus, m)
    return pd.DataFrame(accuracy.items(), columns=["method", "accuracy"])


def _parallel_setting(language: str, domain: str) -> ParallelSetting:
    task, corpus = counted(language, domain)
    official = (
        load_reviews(language, domain, "translated")["text"] if has_webis("translated") else None
    )
    return ParallelSetting.of(task, corpus, official)


def _parallel(language: str, domain: str) -> pd.DataFrame:
    setting = _parallel_setting(language, domain)
    rows = [(type(m).__name__, setting.accuracy(m)) for m in (LSI(), KCCA(), OPCA(), SSMC())]
    return pd.DataFrame(rows, columns=["method", "accuracy"]).assign(pairs=setting.kind)


def _ssmc_settings(language: str, domain: str) -> pd.DataFrame:
    setting = _parallel_setting(language, domain)
    table = pd.DataFrame(_SSMC_SETTINGS, columns=["words", "penalty", "max_rank"])
    table["accuracy"] = [
        setting.completion_accuracy(SSMC(penalty, max_rank=max_rank), words)
        for words, penalty, max_rank in _SSMC_SETTINGS
    ]
    return table


def _with_acc(setting: PaperSetting) -> dict[str, float]:
    """Return ACC's error, and how its classifier does in the target language."""
    rates = setting.rates().iloc[0]
    source, target = (rates[[f"{side}_tpr", f"{side}_fpr"]] for side in ("source", "target"))
    error = setting.errors("ACC")["AE"].mean()
    return {"AE": error, "accuracy": rates["accuracy"], "shift": target.mean() - source.mean()}


def _scl_causes(language: str, domain: str, variant: str) -> pd.DataFrame:
    """Change the rows that SCL's standardiser sees, or give its classifier an intercept."""
    task = load_task(language, domain)
    if variant == "whole pools":  # A pool that names no domains is all in the task's.
        source, target = (pool[["text"]] for pool in (task.source_pool, task.target_pool))
        task = replace(task, source_pool=source, target_pool=target)
    elif variant.startswith("pool"):
        task = task.with_mix(0.3 if "30%" in variant else 0.7)
    setting = replace(PaperSetting.published(task, "SCL"), C=1)  # The soft classifier is not used.
    setting.classifiers["hard"].set_params(fit_intercept=variant == "intercept")
    return pd.DataFrame([_with_acc(setting)])


def _scl_departures(language: str, domain: str) -> pd.DataFrame:
    task, corpus = counted(language, domain)
    rows = []
    for departures in _SCL_DEPARTURES:
        scl = SCL(**departures).fit(corpus)
        rows.append(scl.get_params() | _with_acc(PaperSetting(task, scl, centre=False, C=1)))
    return pd.DataFrame(rows)


def _neighbours(language: str, domain: str, word: str) -> pd.DataFrame:
    dci = DCI(drift_filter=False, function="linear", unify_shared=True)
    nearest = dci.fit(counted(language, domain)[1]).neighbours(word)
    return pd.DataFrame({"neighbour": nearest.index, "cosine": nearest.to_numpy()})


def _pool_size(language: str, domain: str, fraction: float) -> pd.DataFrame:
    task = load_task(language, domain)
    source, target = (
        pool.sample(frac=fraction, random_state=0) for pool in (task.source_pool, task.target_pool)
    )
    setting = PaperSetting.published(replace(task, source_pool=source, target_pool=target), "DCI")
    row = {"documents": len(target), "pivots": len(setting.projection.pivots_)}
    row["accuracy"] = setting.rates()["accuracy"][0]
    return pd.DataFrame(
        [row | {name: setting.errors(name)["AE"].mean() for name in ("PACC", "EMQ")}]
    )


def _predictors(solver: str) -> pd.DataFrame:
    task, corpus = counted("de", "books")
    scl = {"joint": SCL, "loop": LoopSCL}[solver]().fit(corpus)
    return PaperSetting(task, scl, centre=False).rates()[["accuracy"]].head(1)


def experiments(seeds: int | None = None) -> list[Experiment]:
    """Return the experiments. By default QuaNet has three seeds in German and one elsewhere."""
    cells = []
    for task in TASKS:
        n_seeds = seeds or (3 if task["language"] == "de" else 1)
        runs = [(projection, "classical", 0) for projection in _PROJECTIONS]
        runs += [(p, "QuaNet", seed) for p in ("SCL", "DCI") for seed in range(n_seeds)]
        runs += [("DCI", "QuaNet without LSTM", seed) for seed in range(n_seeds)]
        cells += [task | {"space": p, "group": g, "seed": seed} for p, g, seed in runs]
    words = [
        ("de", "books", "beautifully"),
        ("fr", "music", "classical"),
        ("ja", "dvd", "delightful"),
    ]
    torch = ("torch",)
    return [
        Experiment("rates", _rates, [t | {"projection": p} for t in TASKS for p in _PROJECTIONS]),
        Experiment("predictors", _predictors, [{"solver": "joint"}, {"solver": "loop"}]),
        Experiment("accuracy", _accuracy, TASKS),
        Experiment("parallel", _parallel, TASKS),
        Experiment("scl-causes", _scl_causes, [t | {"variant": v} for t in TASKS for v in _CAUSES]),
        Experiment("scl-departures", _scl_departures, _GERMAN),
        Experiment("ssmc-settings", _ssmc_settings, _GERMAN),
        Experiment(
            "neighbours", _neighbours, [dict(zip([*_TASK, "word"], w, strict=True)) for w in words]
        ),
        Experiment(
            "pool-size",
            _pool_size,
            [t | {"fraction": f} for t in TASKS for f in (0.125, 0.25, 0.5, 1.0)],
        ),
        Experiment("quantification", _quantify, cells, _table_2019, packages=torch),
        Experiment("by-prevalence", _quantify, cells, _by_prevalence, packages=torch),
    ]
