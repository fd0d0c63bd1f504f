"""The papers' kind of table: mean errors, with the best marked and paired tests against it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.stats import wilcoxon

from cltq.support.checks import check_name

_METHOD = ["projection", "quantifier"]
_KEYS = ["task", *_METHOD, "sample"]
_ONE_DAGGER, _TWO_DAGGERS = 0.05, 0.005  # The p-values above which the 2019 paper sets each.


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
