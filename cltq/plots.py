"""The usual plots of quantification. Each imports the ``plot`` extra when called."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

__all__ = ["diagonal", "use_style"]


def use_style() -> None:
    """Set the book's look: colours for colour-blind readers, and a font for Japanese."""
    import matplotlib_fontja  # noqa: F401  Registers a font that has Japanese.
    import seaborn as sns

    rc = {"font.family": ["DejaVu Sans", "IPAexGothic"], "figure.figsize": (7, 3.6)}
    # Okabe and Ito's, with the two oranges and the two blues far apart.
    colours = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#222222", "#56b4e9", "#d55e00"]
    sns.set_theme("notebook", "whitegrid", colours, font_scale=0.9, rc=rc)


def diagonal(true: Any, estimates: Mapping[str, Any], ax: Any = None, title: str = "") -> Any:
    """Plot estimated against true share, with a band of one standard deviation.

    `true` has a share for each sample, or a row of them, of which the last is drawn. `estimates`
    maps each method's name to such an array. Returns the Axes.
    """
    import matplotlib.pyplot as plt
    import seaborn as sns
    from matplotlib.ticker import PercentFormatter

    def last(shares: Any) -> np.ndarray:
        return np.asarray(shares).reshape(len(shares), -1)[:, -1]

    table = pd.DataFrame({name: last(shares) for name, shares in estimates.items()}, last(true))
    ax = ax or plt.subplots(figsize=(4.6, 4.6))[1]
    ax.axline((0, 0), slope=1, color="0.3", linestyle=":", linewidth=1)
    sns.lineplot(table, errorbar="sd", ax=ax)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="true share", ylabel="estimated share", title=title)
    ax.set_aspect("equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left")
    return ax
