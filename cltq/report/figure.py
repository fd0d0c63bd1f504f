"""The shares as a matplotlib figure. This needs the ``plot`` extra."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cltq.report._findings import Findings, group_name
from cltq.report._summary import is_uncorrected, overall
from cltq.tables import NO_DATE

_MOST_PANELS, _MOST_TICKS = 6, 6


def plot(found: Findings) -> Any:
    """Draw each group's shares with their ranges: over time, if there are dates."""
    table = found.cells[found.cells["period"] != NO_DATE].sort_values("period", kind="stable")
    table["group"], table["class"] = table["by"].map(group_name), table["class"].map(found.spelt)
    # Seaborn is given the low end, the share and the high end: it draws their median and range.
    ends = ["share"] if is_uncorrected(found) else ["low", "share", "high"]
    table = pd.concat([table.assign(share=table[end]) for end in ends], ignore_index=True)
    names, n = [found.spelt(row["class"]) for row in overall(found)], table["group"].nunique()
    style = {"estimator": "median", "errorbar": ("pi", 100), "hue": "group", "legend": n > 1}
    style["palette"] = "colorblind" if n <= 10 else "husl"
    if found.periods is None:
        dots = {"kind": "point", "linestyle": "none", "dodge": 0.6 * (n > 1), "linewidth": 1.5}
        grid = sns.catplot(table, x="share", y="class", order=names, **dots, **style)
        grid.set(xlim=(0, None), ylabel="").ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
        grid.figure.set_size_inches(7, 1.2 + 0.15 * len(names) * (1 + n))
    else:
        names = [found.spelt(found.focus)] if len(names) == 2 else names[:_MOST_PANELS]
        lines = {"kind": "line", "marker": "o", "row": "class", "row_order": names}
        grid = sns.relplot(
            table, x="period", y="share", facet_kws={"sharey": False}, **lines, **style
        )
        grid.set(ylim=(0, None), xlabel="").set_titles("{row_name}")
        for ax in grid.axes.flat:
            ax.xaxis.set_major_locator(MaxNLocator(_MOST_TICKS, integer=True))
            ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
        grid.figure.set_size_inches(8, 1.8 + 1.6 * len(names))
    plt.close(grid.figure)  # Or a notebook would show it twice.
    return grid.tight_layout().figure
