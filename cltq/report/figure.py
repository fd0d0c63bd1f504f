"""The shares as a matplotlib figure. This needs the ``plot`` extra."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.ticker import PercentFormatter

from cltq.report._findings import Findings, group_name
from cltq.report._summary import is_uncorrected, overall
from cltq.tables import NO_DATE

_MOST_PANELS, _MOST_TICKS = 6, 7


def _dots(ax: Any, table: pd.DataFrame, names: list[str], colours: dict[str, Any]) -> None:
    step = table["group"].map(list(colours).index) * 0.7 / len(colours)
    table = table.assign(place=table["class"].map(names.index) + step - step.mean())
    ax.hlines(table["place"], table["low"], table["high"], list(map(colours.get, table["group"])))
    sns.scatterplot(table, x="share", y="place", hue="group", palette=colours, ax=ax)
    ax.set_yticks(range(len(names)), names)
    ax.set(ylabel="", xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))


def _lines(ax: Any, table: pd.DataFrame, colours: dict[str, Any]) -> None:
    places, periods = pd.factorize(table["period"], sort=True)
    table = table.assign(place=places)
    ticks = range(0, len(periods), 1 + len(periods) // _MOST_TICKS)
    for group, rows in table.groupby("group"):
        ax.fill_between(rows["place"], rows["low"], rows["high"], fc=colours[group], alpha=0.12)
    sns.lineplot(table, x="place", y="share", hue="group", palette=colours, marker="o", ax=ax)
    ax.set(xlabel="", ylabel=table["class"].iloc[0], ylim=(0, None))
    ax.set_xticks(ticks, periods[ticks])
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))


def plot(found: Findings) -> Any:
    """Draw each group's shares with their ranges: over time, if there are dates."""
    table = found.cells[found.cells["period"] != NO_DATE]
    table = table.assign(group=table["by"].map(group_name))
    table["class"] = table["class"].map(found.spelt)
    if is_uncorrected(found):
        table = table.assign(low=table["share"], high=table["share"])
    names, groups = [found.spelt(row["class"]) for row in overall(found)], table["group"].unique()
    palette = sns.color_palette("colorblind" if len(groups) <= 10 else "husl", len(groups))
    colours = dict(zip(groups, palette, strict=True))
    figure = plt.figure(layout="constrained")
    if found.periods is None:
        figure.set_size_inches(7, 1.2 + 0.15 * len(names) * (1 + len(groups)))
        _dots(figure.subplots(), table, names, colours)
    else:
        names = [found.spelt(found.focus)] if len(names) == 2 else names[:_MOST_PANELS]
        figure.set_size_inches(7, 1.6 + 1.6 * len(names))
        for name, (ax,) in zip(names, figure.subplots(len(names), squeeze=False), strict=True):
            _lines(ax, table[table["class"] == name], colours)
    if len(groups) > 1:
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside right upper", frameon=False)
    for ax in figure.axes:
        ax.get_legend().remove()
    plt.close(figure)  # Or a notebook would show it twice.
    return figure
