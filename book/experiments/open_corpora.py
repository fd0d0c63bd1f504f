"""The open benchmark's corpora: many classes, several labels for a text, and descriptions.

book/reference/data.md credits each corpus and gives its terms.
"""

import re
from pathlib import Path

import pandas as pd

from cltq.datasets.wide import load_wide, locate, restaurant_sentences
from cltq.support.checks import check_choice

_TARGETS = {
    "intents": ["de", "tr", "zh", "ja"],
    "topics": ["de", "ja"],
    "aspects": ["es", "fr", "tr"],
    "one-aspect": ["es", "fr"],
    "emotions": ["esp", "rus", "hin"],
}
OPEN_TASKS = tuple(f"{family}/{name}" for family, names in _TARGETS.items() for name in names)
_EMOTIONS = ["anger", "fear", "joy", "sadness", "surprise"]
_SIZES = {"aspects": (1500, 800), "emotions": (1500, 600)}  # In English, and in a target.


def load_descriptions(family: str) -> dict[str, str]:
    """Return a model-written line for each class of a family, such as ``intents`` or ``hotel``.

    Examples
    --------
    >>> load_descriptions("aspects")["prices"]
    'Prices and value for money'
    """
    rows = pd.read_csv(Path(__file__).with_name("descriptions.csv"), index_col="label")
    family = family.replace("one-aspect", "aspects")
    check_choice(family, rows["family"].unique().tolist(), "family")
    return rows.loc[rows["family"] == family, "description"].to_dict()


def _intents(language: str) -> list[tuple[str, str]]:
    split = "valid" if language == "en" else "test"
    content = locate(f"intents/{language}.{split}.conll", "open").read_text("utf-8")
    pairs = re.findall(r"^# text ?[=:] (.*)\n(?:#.*\n)*?# intent ?[=:] (.*)", content, re.MULTILINE)
    described = load_descriptions("intents")
    return [(text, intent) for text, intent in pairs if intent in described]


def _aspects(language: str) -> list[tuple[str, list[str]]]:
    aspects = sorted(load_descriptions("aspects"))
    return [
        (text, [aspect for aspect in aspects if aspect.upper() in " ".join(categories)])
        for text, _, categories in restaurant_sentences(language)
    ]


def _emotions(language: str) -> list[tuple[str, list[str]]]:
    remote = "train/eng.csv" if language == "en" else f"test/{language}.csv"
    rows = pd.read_csv(locate(f"emotions/{remote.partition('/')[2]}", "open", remote))
    return [(r["text"], [name for name in _EMOTIONS if r[name]]) for r in rows.to_dict("records")]


def load_open(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the English and the target documents of one of `OPEN_TASKS`: ``text, label``.

    For aspects and emotions, each label is a list. One-aspect has the sentences with just one.
    """
    family, _, language = check_choice(name, OPEN_TASKS, "name").partition("/")
    if family == "topics":
        return load_wide(name).train, load_wide(name).target
    if family == "one-aspect":
        tables = (rows[rows["label"].map(len) == 1] for rows in load_open(f"aspects/{language}"))
        return tuple(rows.explode("label", ignore_index=True) for rows in tables)
    read = {"intents": _intents, "aspects": _aspects, "emotions": _emotions}[family]

    def sample(code: str, size: int | None) -> pd.DataFrame:
        rows = pd.DataFrame(read(code), columns=["text", "label"]).drop_duplicates("text")
        return rows.sample(frac=1, random_state=0)[:size].reset_index(drop=True)

    english, target = _SIZES.get(family, (None, None))
    return sample("en", english), sample(language, target)
