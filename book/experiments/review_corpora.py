"""The corpora of the benchmark of whole reviews: the themes that each mentions and criticises.

book/reference/data.md credits each corpus and gives its terms.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from cltq.datasets.wide import locate
from cltq.support.checks import check_choice
from experiments.open_corpora import load_descriptions

REVIEW_TASKS = (
    "restaurants/en",
    "dianping/zh",
    "hotel/de",
    "hotel/ja",
    "phone/fr",
    "phone/tr",
    "coursera/es",
)
_PHONE_REVIEWS = 600
_LONGEST_RUN = 8
# A text, and each opinion in it as its theme and whether it is negative.
Review = tuple[str, list[tuple[str, bool]]]


def _restaurants() -> Iterator[Review]:
    path = locate("restaurants/en.xml", "reviews", "ABSA16_Restaurants_Train_SB1_v2.xml")
    for review in ElementTree.parse(path).iter("Review"):
        opinions = []
        for opinion in review.iter("Opinion"):
            entity, _, attribute = opinion.attrib["category"].lower().partition("#")
            theme = "prices" if attribute == "prices" else entity
            opinions.append((theme, opinion.attrib["polarity"] == "negative"))
        yield " ".join(sentence.text or "" for sentence in review.iter("text")), opinions


def _dianping() -> Iterator[Review]:
    for split in ("train", "dev", "test"):
        rows = pd.read_csv(locate(f"dianping/{split}_sample.csv", "reviews"))
        for row in rows.to_dict("records"):
            mentioned = {column: tone for column, tone in row.items() if tone in (-1, 0, 1)}
            opinions = [(column.partition("_")[0], tone < 0) for column, tone in mentioned.items()]
            yield row["reviewbody"].replace("\\n", "\n"), opinions


def _lines(family: str, language: str) -> list[Review]:
    """Read one of M-ABSA's files. Its lists are no valid Python, since quotes are not escaped."""
    path = locate(f"{family}/{language}.txt", "reviews", f"{language}/train.txt")
    lines = []
    for line in path.read_text("utf-8").rstrip("\n").split("\n"):
        text, _, triples = line.partition("####")
        pairs = re.findall(r"'([^' #]+)[^']*', '(\w+)'\]", triples.lower())
        lines.append((text, [(theme, tone == "negative") for theme, tone in pairs]))
    return lines


def _made_up(sentences: list[Review]) -> Iterator[Review]:
    """Join seeded runs of single sentences, a line each, since many lack a full stop."""
    rng = np.random.default_rng(0)
    start = 0
    while run := sentences[start : start + rng.integers(1, _LONGEST_RUN + 1)]:
        texts, opinions = zip(*run, strict=True)
        yield "\n".join(texts), list(chain(*opinions))
        start += len(run)


def _reviews(family: str, language: str) -> list[Review]:
    if family == "restaurants":
        return list(_restaurants())
    if family == "dianping":
        return list(_dianping())
    lines = _lines(family, language)
    if family == "phone":
        return [lines[i] for i in np.random.default_rng(0).permutation(len(lines))[:_PHONE_REVIEWS]]
    return list(_made_up(lines))


@cache
def load_reviews(name: str) -> pd.DataFrame:
    """Return one of `REVIEW_TASKS`: ``text``, and the lists ``label`` and ``criticised``."""
    family, _, language = check_choice(name, REVIEW_TASKS, "name").partition("/")
    themes = sorted(load_descriptions(family))
    rows = [
        (
            text,
            [theme for theme in themes if theme in dict(opinions)],
            [theme for theme in themes if (theme, True) in opinions],
        )
        for text, opinions in _reviews(family, language)
    ]
    table = pd.DataFrame(rows, columns=["text", "label", "criticised"])
    return table.drop_duplicates("text", ignore_index=True)
