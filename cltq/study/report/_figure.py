"""The shares as a matplotlib figure. This needs the ``plot`` extra."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.ticker import PercentFormatter

from cltq.study.files import NO_DATE
from cltq.study.report._wording import (
    Analysis,
    first_day,
    group_name,
    is_binary,
    is_uncorrected,
    listed_classes,
)

with plt.rc_context():
    import matplotlib_fontja  # noqa: F401  Registers a font that has Japanese.

_MOST_PANELS = 6
_MOST_TICKS = 6
_PALETTE_SIZE = 10


def _literal(name: str) -> str:
    return name.replace("$", r"\$")  # Or matplotlib would read a formula.


def _dots(table: pd.DataFrame, names: list[str], **style: Any) -> Any:
    n_groups = table["group"].nunique()
    grid = sns.catplot(
        table,
        x="share",
        y="class",
        order=names,
        kind="point",
        linestyle="none",
        linewidth=1.5,
        dodge=0.6 if n_groups > 1 else False,
        **style,
    )
    grid.set(xlim=(0, None), ylabel="")
    grid.ax.xaxis.set_major_formatter(PercentFormatter(1))
    grid.figure.set_size_inches(7, 1.2 + 0.15 * len(names) * (1 + n_groups))
    return grid


def _lines(table: pd.DataFrame, names: list[str], **style: Any) -> Any:
    days = {period: first_day(period).toordinal() for period in sorted(set(table["period"]))}
    grid = sns.relplot(
        table.assign(day=table["period"].map(days)),
        x="day",
        y="share",
        row="class",
        row_order=names,
        kind="line",
        marker="o",
        facet_kws={"sharey": False},
        **style,
    )
    grid.set(ylim=(0, None), xlabel="").set_titles("{row_name}")
    ticks = list(days)[:: 1 + len(days) // _MOST_TICKS]
    for ax in grid.axes.flat:
        ax.set_xticks([days[period] for period in ticks], ticks)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    grid.figure.set_size_inches(8, 1.8 + 1.6 * len(names))
    return grid


def plot(found: Analysis) -> Any:
    """Draw each group's shares with their ranges: over time, if there are several periods."""
    classes = [row["class"] for row in listed_classes(found)]
    table = found.cells[found.cells["period"] != NO_DATE].copy()
    if table["period"].nunique() > 1:
        draw = _lines
        # The class in focus comes first, and then those of which something was found.
        first = [found.focus, *found.findings["class"]]
        classes = list(dict.fromkeys(first + classes))[: 1 if is_binary(found) else _MOST_PANELS]
    else:
        draw = _dots
        table = found.crossed.copy()
    table["group"] = table["by"].map(group_name).map(_literal)
    table["class"] = table["class"].map(found.spelt).map(_literal)
    n_groups = table["group"].nunique()
    # Seaborn is given the low end, the share and the high end: it draws their median and range.
    ends = ["share"] if is_uncorrected(found) else ["low", "share", "high"]
    table = pd.concat([table.assign(share=table[end]) for end in ends], ignore_index=True)
    with plt.rc_context({"font.family": [*plt.rcParams["font.family"], "IPAexGothic"]}):
        grid = draw(
            table,
            [_literal(found.spelt(name)) for name in classes],
            estimator="median",
            errorbar=("pi", 100),
            hue="group",
            legend=n_groups > 1,
            palette="colorblind" if n_groups <= _PALETTE_SIZE else "husl",
        )
        if is_uncorrected(found):
            grid.figure.suptitle("Predictions, counted as they are", fontsize="medium")
        plt.close(grid.figure)  # Or a notebook would show it twice.
        return grid.tight_layout().figure
