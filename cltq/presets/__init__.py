"""Built-in English examples, for those who have no labelled documents.

A language model wrote and labelled them for cltq. They come in pairs on one subject, so that the
subject tells nothing of the class.
"""

from pathlib import Path

import pandas as pd

from cltq.support.checks import check_choice

__all__ = ["PRESETS", "load_preset"]

PRESETS = ("sentiment",)


def load_preset(name: str = "sentiment") -> pd.DataFrame:
    """Return a preset's examples: ``label, text``.

    Examples
    --------
    >>> load_preset("sentiment")["label"].unique().tolist()
    ['positive', 'negative']
    """
    check_choice(name, PRESETS, "preset")
    return pd.read_csv(Path(__file__).with_name(f"{name}.tsv"), sep="\t")
