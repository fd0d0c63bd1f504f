"""Several methods on several tasks, in the paper setting."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from inspect import signature
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.paper import PROJECTIONS, PaperSetting, as_quantifier
from cltq.projections import DCI
from cltq.quantifiers import QuaNet
from cltq.support.checks import QuantificationWarning, check_name, warn


def compare_methods(
    tasks: Any,
    quantifiers: Any = ("CC", "ACC", "PCC", "PACC"),
    projections: Any = ("SCL", "DCI"),
    *,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Run each quantifier with each projection on each task, and return one row a sample.

    The columns are ``task, projection, quantifier, sample``, and those of `PaperSetting.errors`.
    Each of the first three arguments is one item, a list, or a mapping from names to items.

    Parameters
    ----------
    tasks : Task
    quantifiers
        Whatever `PaperSetting.errors` takes.
    projections
        Names that `PaperSetting.published` takes, or unfitted projections. Of those, only a `DCI`
        is standardised over the test set. Any other needs ``fit(corpus)`` and
        ``transform(texts, side)``. ``DCI()`` has the drift filter, which ``"DCI"`` has not.
    n_jobs : int, optional
        The joblib workers, which share out the tasks and projections. The default uses every core.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> results = compare_methods(make_reviews(), ["CC", "PACC"], DCI(50), progress=False)
    >>> results.groupby("quantifier")["AE"].mean().idxmin()
    'PACC'
    """
    tasks = _named(tasks, "tasks", _task_name)
    quantifiers = _named(quantifiers, "quantifiers", _quantifier_name)
    projections = _named(projections, "projections", _projection_name)
    # A worker counts a task's words once for all projections, unless that would leave one idle.
    batches = [projections]
    if len(tasks) < effective_n_jobs(n_jobs):
        batches = [{name: projection} for name, projection in projections.items()]
    jobs = [
        delayed(_run)(name, task, batch, quantifiers)
        for name, task in tasks.items()
        for batch in batches
    ]
    finished = Parallel(n_jobs if len(jobs) > 1 else 1, return_as="generator")(jobs)
    tables = {}
    for errors, messages in tqdm(finished, "Comparing", len(jobs), disable=not progress):
        tables.update(errors)
        warn(*messages)
    return pd.concat(tables, names=["task", "projection", "quantifier", "sample"]).reset_index()


def _run(
    name: str, task: Task, projections: dict[str, Any], quantifiers: dict[str, Any]
) -> tuple[dict[tuple[str, str, str], pd.DataFrame], list[str]]:
    """Return each method's errors on one task, and the warnings that a worker would swallow."""
    corpus = task.corpus()
    errors = {}
    messages = []
    for projection_name, projection in projections.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", QuantificationWarning)
            setting = _setting(task, corpus, projection)
            for quantifier_name, given in quantifiers.items():
                quantifier = deepcopy(as_quantifier(given))
                if isinstance(quantifier, QuaNet):
                    quantifier.progress = False
                try:
                    errors[name, projection_name, quantifier_name] = setting.errors(quantifier)
                except Exception as error:
                    error.add_note(f"This was {projection_name} {quantifier_name}, on {name}.")
                    raise
        messages += [f"{projection_name} on {name}: {warning.message}" for warning in caught]
    return errors, list(dict.fromkeys(messages))


def _setting(task: Task, corpus: Corpus, projection: Any) -> PaperSetting:
    if isinstance(projection, str):
        return PaperSetting.published(task, projection, corpus)
    fitted = deepcopy(projection)
    fitted.fit(corpus)
    return PaperSetting(task, fitted, centre=isinstance(projection, DCI))


def _named(given: Any, argument: str, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """Return the items of an argument under their names. `name_of` refuses a wrong item."""
    if isinstance(given, Mapping):
        items = list(given.values())
    elif isinstance(given, Iterable) and not isinstance(given, str):
        items = list(given)
    else:
        items = [given]
    if not items:
        raise ValueError(f"{argument} is empty.")
    names = [name_of(item) for item in items]
    if isinstance(given, Mapping):
        names = [str(name) for name in given]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"Several {argument} are called {name!r}; pass a mapping that names each.")
    return dict(zip(names, items, strict=True))


def _task_name(task: Any) -> str:
    if not isinstance(task, Task):
        raise ValueError(f"{task!r:.60} is no Task; cltq.datasets.load_task returns one.")
    return task.name


def _quantifier_name(quantifier: Any) -> str:
    return type(as_quantifier(quantifier)).__name__


def _projection_name(projection: Any) -> str:
    if isinstance(projection, str):
        return check_name(projection, PROJECTIONS, "projection")
    try:
        signature(projection.fit).bind("corpus")
        signature(projection.transform).bind("texts", "side")
    except (AttributeError, TypeError):
        needs = "pass an instance with fit(corpus) and transform(texts, side)"
        raise ValueError(f"{projection!r:.60} is no projection: {needs}.") from None
    return type(projection).__name__
