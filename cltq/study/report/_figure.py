"""The shares as a matplotlib figure. This needs the ``plot`` extra."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.ticker import PercentFormatter

from cltq.study.files import NO_DATE
from cltq.study.report._summary import (
    Analysis,
    first_day,
    group_name,
    is_uncorrected,
    named_findings,
    overall,
)

with plt.rc_context():
    import matplotlib_fontja  # noqa: F401  Registers a font that has Japanese.

_MOST_PANELS, _MOST_TICKS = 6, 6


def _literal(name: str) -> str:
    return name.replace("$", r"\$")  # Or matplotlib would read a formula.


def _dots(table: pd.DataFrame, names: list[str], **style: Any) -> Any:
    n = table["group"].nunique()
    dots = {"kind": "point", "linestyle": "none", "dodge": 0.6 * (n > 1), "linewidth": 1.5}
    grid = sns.catplot(table, x="share", y="class", order=names, **dots, **style)
    grid.set(xlim=(0, None), ylabel="").ax.xaxis.set_major_formatter(PercentFormatter(1))
    grid.figure.set_size_inches(7, 1.2 + 0.15 * len(names) * (1 + n))
    return grid


def _lines(table: pd.DataFrame, names: list[str], **style: Any) -> Any:
    days = {period: first_day(period) for period in sorted(set(table["period"]))}
    lines = {"kind": "line", "marker": "o", "row": "class", "facet_kws": {"sharey": False}}
    table = table.assign(day=table["period"].map(days))
    grid = sns.relplot(table, x="day", y="share", row_order=names, **lines, **style)
    ticks = list(days)[:: 1 + len(days) // _MOST_TICKS]
    for ax in grid.set(ylim=(0, None), xlabel="").set_titles("{row_name}").axes.flat:
        ax.set_xticks([days[period] for period in ticks], ticks)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    grid.figure.set_size_inches(8, 1.8 + 1.6 * len(names))
    return grid


def plot(found: Analysis) -> Any:
    """Draw each group's shares with their ranges: over time, if there are several periods."""
    dated = found.cells[found.cells["period"] != NO_DATE]
    in_time = dated["period"].nunique() > 1
    table = (dated if in_time else found.crossed).copy()
    table["group"] = table["by"].map(group_name).map(_literal)
    table["class"] = table["class"].map(found.spelt).map(_literal)
    # Seaborn is given the low end, the share and the high end: it draws their median and range.
    ends = ["share"] if is_uncorrected(found) else ["low", "share", "high"]
    table = pd.concat([table.assign(share=table[end]) for end in ends], ignore_index=True)
    classes, n = [row["class"] for row in overall(found)], table["group"].nunique()
    if in_time:  # The class in focus comes first, and then those of which something was found.
        first = [found.focus, *(row["class"] for row in named_findings(found))]
        n_panels = 1 if len(classes) == 2 and not found.several else _MOST_PANELS
        classes = list(dict.fromkeys(first + classes))[:n_panels]
    names = [_literal(found.spelt(name)) for name in classes]
    style = {"estimator": "median", "errorbar": ("pi", 100), "hue": "group", "legend": n > 1}
    style["palette"] = "colorblind" if n <= 10 else "husl"
    with plt.rc_context({"font.family": [*plt.rcParams["font.family"], "IPAexGothic"]}):
        grid = (_lines if in_time else _dots)(table, names, **style)
        if is_uncorrected(found):
            grid.figure.suptitle("Predictions, counted as they are", fontsize="medium")
        plt.close(grid.figure)  # Or a notebook would show it twice.
        return grid.tight_layout().figure
