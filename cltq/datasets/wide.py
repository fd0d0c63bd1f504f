"""The wide benchmark: six families of real tasks, each with English labels and other languages.

book/reference/data.md credits each corpus and gives its terms. Several are for research only.
"""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from cltq.datasets.webis import DOMAINS, LANGUAGES, load_reviews
from cltq.support.checks import check_choice
from cltq.support.downloads import checksums, download, find

_TARGETS = {
    "webis": [f"{language}-{domain}" for language in LANGUAGES for domain in DOMAINS],
    "restaurants": ["es", "fr", "ru", "tr"],
    "feedback": ["fr", "ja"],
    "topics": ["de", "ja", "ru", "hi", "th"],
    "tweets": ["de", "es", "fr"],
    "other": ["bg", "id", "ko", "fa"],
}
WIDE_TASKS = tuple(f"{family}/{name}" for family, names in _TARGETS.items() for name in names)
DOMAIN_TASKS = tuple(f"domains/{a}-{b}" for a in DOMAINS for b in DOMAINS if a != b)
_SOURCE_SIZE, _TARGET_SIZE = 1000, 600  # Of each class, at most.

_ADDRESS = "https://raw.githubusercontent.com/"
_M_ABSA = "swaggy66/M-ABSA/cb3121a91b23bde670762f1d7a57d3f5f0c6bbbb/data"
_FOLDERS = {
    "wide/restaurants": "IsakZhang/XABSA/5265066c7b9c9ffeaa1bebac2cdcd61cea51754e/data/rest",
    "wide/feedback": "pabitralenka/Customer-Feedback-Analysis/"
    "4cbfa93bbdf0bc6ad15c794b5f699a60fb396353/CNN",
    "wide/topics": "dadelani/sib-200/593cea88519930f776c1a4a1980b6a35b39dca57/data/annotated",
    "wide/tweets": "cardiffnlp/xlm-t/874214d64d96599eb869a033c22ec2cc57d19256/data/sentiment",
    "wide/other-reviews": "jerbarnes/typology_of_crosslingual/"
    "f18142f81265d8be0823c24f6b2f831b1828a80a/data/sentiment",
    "wide/persian": "persiannlp/parsinlu/a3b08d0b93ca84e0017e2f490a2aa3ab36c79885/"
    "data/sentiment-analysis",
    "open/intents": "mainlp/xsid/761d926c3f2e9f6bea13192d2f39cec1d04d9777/data/xSID-0.6",
    "open/emotions": "emotion-analysis-project/SemEval2025-Task11/"
    "513a7e8bef7ef6370ac416ced97efba338c47c97/task-dataset/semeval-2025-task11-dataset/track_a",
    "reviews/restaurants": "davidsbatista/Aspect-Based-Sentiment-Analysis/"
    "1d9c8ec1131993d924e96676fa212db6b53cb870/datasets/ABSA-SemEval2016/Training_Data",
    "reviews/dianping": "Meituan-Dianping/asap/975122a60065240124df62cb4d5dbfd19ed9ef2c/data",
    "reviews/hotel": f"{_M_ABSA}/hotel",
    "reviews/phone": f"{_M_ABSA}/phone",
    "reviews/coursera": f"{_M_ABSA}/coursera",
}
_SHA256 = checksums(Path(__file__).with_suffix(".sha256"))
_SPLITS = ("train", "dev", "test")
_SCRIPTS = {"en": "eng_Latn", "de": "deu_Latn", "ja": "jpn_Jpan", "ru": "rus_Cyrl"}
_SCRIPTS |= {"hi": "hin_Deva", "th": "tha_Thai"}
_NAMES = {"en": "english", "de": "german", "es": "spanish", "fr": "french"}


def locate(relative: str, benchmark: str = "wide", remote: str | None = None) -> Path:
    """Return a corpus's file, downloading it if absent. `remote` is its name at the source."""
    folder, _, name = relative.partition("/")
    address = f"{_ADDRESS}{_FOLDERS[f'{benchmark}/{folder}']}/{remote or name}"
    path = f"{benchmark}/{relative}"
    return find(path) or download(address, path, _SHA256[relative])


def restaurant_sentences(language: str) -> Iterator[tuple[str, set[str], set[str]]]:
    """Yield each sentence with its words' opinions, and their categories."""
    for split in _SPLITS:
        content = locate(f"restaurants/gold-{language}-{split}.txt").read_text("utf-8")
        for sentence in content.strip().split("\n\n"):
            tokens = (line.split("\t") for line in sentence.split("\n"))
            words, tags, categories = zip(*tokens, strict=True)
            yield " ".join(words), set(tags) - {"O"}, set(categories)


def _restaurants(language: str) -> pd.DataFrame:
    names = {"T-POS": "positive", "T-NEG": "negative"}
    rows = [(text, names.get("".join(tags))) for text, tags, _ in restaurant_sentences(language)]
    return pd.DataFrame(rows, columns=["text", "label"])


def _feedback(language: str) -> pd.DataFrame:
    path = locate(f"feedback/CNN_{language.replace('ja', 'jp').upper()}/training.tsv")
    rows = pd.read_csv(path, sep="\t", header=0, names=["label", "text"], quoting=csv.QUOTE_NONE)
    single = rows.groupby("text")["label"].transform("nunique") == 1
    return rows[single & rows["label"].isin(["comment", "complaint"])]


def _topics(language: str) -> pd.DataFrame:
    paths = (locate(f"topics/{_SCRIPTS[language]}/{split}.tsv") for split in _SPLITS)
    rows = pd.concat(pd.read_csv(path, sep="\t") for path in paths)
    # The languages hold the same sentences, so English has the even ones and the rest the odd.
    return rows[rows["index_id"] % 2 == (language != "en")].rename(columns={"category": "label"})


def _tweets(language: str) -> pd.DataFrame:
    paths = (locate(f"tweets/{_NAMES[language]}/train_{part}.txt") for part in ("text", "labels"))
    texts, labels = (path.read_text("utf-8").rstrip("\n").split("\n") for path in paths)
    names = np.array(["negative", "neutral", "positive"])
    return pd.DataFrame({"text": texts, "label": names[list(map(int, labels))]})


def _other(language: str) -> pd.DataFrame:
    if language == "en":
        return load_reviews("en", "dvd")
    if language == "fa":
        paths = (locate(f"persian/{kind}.jsonl") for kind in ("food", "movie"))
        rows = pd.concat(pd.read_json(path, lines=True, dtype=False) for path in paths)
        names = {"-2": "negative", "-1": "negative", "1": "positive", "2": "positive"}
        return rows.assign(text=rows["review"], label=rows["sentiment"].astype(str).map(names))
    path = locate(f"other-reviews/{language}/{'train' if language == 'bg' else 'test'}.csv")
    rows = pd.read_csv(path, names=["label", "text"])
    return rows.assign(label=rows["label"].map({0: "negative", 1: "positive"}))


_READERS: dict[str, Callable[[str], pd.DataFrame]] = {
    "restaurants": _restaurants,
    "feedback": _feedback,
    "topics": _topics,
    "tweets": _tweets,
    "other": _other,
}


def _at_most(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    rows = rows[["text", "label"]].dropna().drop_duplicates("text").sample(frac=1, random_state=0)
    return rows.groupby("label").head(size).reset_index(drop=True)


@dataclass(frozen=True)
class WideTask:
    """English labelled documents, and target documents whose labels are there only to score.

    `train` and `target` have the columns ``text`` and ``label``, and are in random order.
    """

    name: str
    language: str
    train: pd.DataFrame = field(repr=False)
    target: pd.DataFrame = field(repr=False)

    def collections(self) -> list[pd.DataFrame]:
        """Return the largest part of `target` at each of the benchmark's mixes.

        With two classes the second is 5, 20, 50, 80 and 95%. With more, all are equal, and then
        each in turn is 60%.
        """
        classes = [rows for _, rows in self.target.groupby("label")]
        n, sizes = len(classes), np.array([len(rows) for rows in classes])
        mixes = [np.array([1 - share, share]) for share in (0.05, 0.2, 0.5, 0.8, 0.95)]
        if n > 2:
            mixes = [np.full(n, 1 / n), *np.where(np.eye(n), 0.6, 0.4 / (n - 1))]
        counts = [np.round(mix * (sizes / mix).min()).astype(int) for mix in mixes]
        return [pd.concat(map(pd.DataFrame.head, classes, count)).sort_index() for count in counts]


@lru_cache(maxsize=40)
def load_wide(name: str) -> WideTask:
    """Return one of `WIDE_TASKS` or `DOMAIN_TASKS`, downloading the files that are absent."""
    family, _, target = check_choice(name, WIDE_TASKS + DOMAIN_TASKS, "name").partition("/")
    language, _, domain = target.partition("-")
    if family == "domains":
        pair = load_reviews("en", language), load_reviews("en", domain, "test")
        language = "en"
    elif family == "webis":
        pair = load_reviews("en", domain), load_reviews(language, domain, "test")
    else:
        pair = _READERS[family]("en"), _READERS[family](language)
    return WideTask(name, language, *map(_at_most, pair, (_SOURCE_SIZE, _TARGET_SIZE)))
