"""Compares methods on several tasks in the paper setting, and makes a table of their errors."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from scipy.stats import wilcoxon
from tqdm import tqdm

from cltq.corpus import Corpus
from cltq.datasets import Task
from cltq.evaluation.paper import PROJECTIONS, PaperSetting, as_quantifier
from cltq.projections import DCI
from cltq.quantifiers import QuaNet
from cltq.support.checks import QuantificationWarning, check_name, warn

_METHOD = ["projection", "quantifier"]
_KEYS = ["task", *_METHOD, "sample"]
_ONE_DAGGER, _TWO_DAGGERS = 0.05, 0.005  # The p-values above which the 2019 paper sets each.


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
        Names or objects, as `PaperSetting.errors` takes them.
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


@dataclass(frozen=True, eq=False)
class PaperTable:
    """A row for each task and one for their mean, and a column for each method.

    The lowest error in a row is marked as the best. Wilcoxon's signed-rank test compares the others
    with it: † marks p > 0.05, and †† marks 0.005 < p ≤ 0.05.

    Attributes
    ----------
    errors : DataFrame
        Each method's mean error on each task.
    p_values : DataFrame
        Each method's test against the task's best, paired by sample. The best has 1.
    """

    errors: pd.DataFrame
    p_values: pd.DataFrame

    def to_frame(self, best: str = "*{}*", dagger: str = "†", digits: int = 3) -> pd.DataFrame:
        """Return the cells as text. The best error of each row is put into the pattern `best`."""
        errors = pd.concat([self.errors, self.errors.mean(skipna=False).to_frame("mean").T])
        p_values = self.p_values.reindex_like(errors)
        numbers = errors.map(lambda error: f"{error:.{digits}f}")
        cells = numbers.mask(p_values > _TWO_DAGGERS, numbers + 2 * dagger)
        cells = cells.mask(p_values > _ONE_DAGGER, numbers + dagger)
        is_best = errors.eq(errors.min(axis=1), axis=0)
        cells = cells.mask(is_best, numbers.map(best.format))
        return cells.mask(errors.isna(), "").rename_axis(index=None, columns=[None, None])

    def to_latex(self, buf: Any = None, *, digits: int = 3, **options: Any) -> str | None:
        """Write a LaTeX table to a file, or return it. The table needs ``booktabs``.

        Further options go to pandas's ``Styler.to_latex``.
        """
        cells = self.to_frame(r"\textbf{{{}}}", r"$^\dagger$", digits)
        style = self._style(cells, "latex")
        # Without braces, LaTeX takes a name such as "[new]" for the length of the line break.
        style.format_index("{{{}}}", escape="latex")
        defaults = {"hrules": True, "multicol_align": "c"}
        return style.to_latex(buf, **defaults | options)

    def _repr_html_(self) -> str:
        table = self._style(self.to_frame("<b>{}</b>"), "html").to_html(exclude_styles=True)
        return f'<div class="scrolls" tabindex="0" style="overflow-x: auto">{table}</div>'

    def __repr__(self) -> str:
        return self.to_frame().to_string()

    @staticmethod
    def _style(cells: pd.DataFrame, language: str) -> Any:
        """Return a pandas Styler that escapes the names of the tasks and the methods."""
        style = cells.style.set_uuid("")
        return style.format_index(escape=language, axis=0).format_index(escape=language, axis=1)


def paper_table(results: pd.DataFrame, measure: str = "AE") -> PaperTable:
    """Summarise what `compare_methods` returned, by one of its measures.

    Rows that repeat a method and a sample, such as those of several seeds, are averaged first.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> from cltq.evaluation import compare_methods
    >>> from cltq.projections import DCI
    >>> results = compare_methods(make_reviews(), ["CC", "PACC"], DCI(50), progress=False)
    >>> bool(paper_table(results).p_values.loc["de books", ("DCI", "CC")] < 0.001)
    True
    """
    if not isinstance(results, pd.DataFrame) or results.empty or not set(_KEYS) <= set(results):
        raise ValueError(f"results must have rows with the columns {_KEYS}, as compare_methods's.")
    measures = results.columns.difference([*_KEYS, "true", "estimate"])
    measure = check_name(measure, measures, "measure")
    methods = pd.MultiIndex.from_frame(results[_METHOD].drop_duplicates())
    errors = {}
    p_values = {}
    for task, rows in results.groupby("task", sort=False):
        by_sample = rows.pivot_table(measure, "sample", _METHOD)
        other_shares = "true" in rows and rows.groupby("sample")["true"].nunique().max() > 1
        if other_shares or by_sample.isna().any(axis=None):
            raise ValueError(f"The methods on {task!r} did not all get the same samples.")
        errors[task] = by_sample.mean()
        best = by_sample[errors[task].idxmin()]
        p_values[task] = by_sample.sub(best, axis=0).apply(_p_value)
    return PaperTable(*(pd.DataFrame(found).reindex(methods).T for found in (errors, p_values)))


def _p_value(differences: pd.Series) -> float:
    """Return the two-sided p-value of Wilcoxon's signed-rank test."""
    return wilcoxon(differences).pvalue if differences.any() else 1.0
