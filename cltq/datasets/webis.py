"""Webis-CLS-10 (Prettenhofer and Stein, 2010; CC BY 4.0): Amazon reviews in four languages."""

import html
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import pandas as pd
from defusedxml import ElementTree

from cltq.datasets._task import Task
from cltq.support.checks import check_choice
from cltq.support.downloads import download, find, unpack

LANGUAGES = ("de", "fr", "ja")
DOMAINS = ("books", "dvd", "music")

_ADDRESS = "https://zenodo.org/record/3251672/files/"
_SHA256 = {"unprocessed": "51504dea54dfad525ec5373db0606a263393feb9182ffc50c276682936e14ee5"}
_SUFFIXES = {"unprocessed": "review", "processed": "processed"}
_UNLABELLED_CAP = 50_000  # As in both papers.
_Row = tuple[str, str, float | None, str | None]


def _path(language: str, domain: str, split: str, form: str) -> str:
    folder = f"{'jp' if language == 'ja' else language}/{domain}"
    name = f"trans/en/{domain}/test" if split == "translated" else split
    return f"{folder}/{name}.{_SUFFIXES[form]}"


def _locate(form: str, relative: str) -> Path:
    path, file = f"cls-acl10-{form}/{relative}", f"cls-acl10-{form}.tar.gz"
    if found := find(path):
        return found
    return unpack(find(file) or download(_ADDRESS + file, file, _SHA256.get(form)), path)


def has_webis(split: str = "train") -> bool:
    """Say whether the reviews of this split are on this machine, so that none need downloading."""
    return find("cls-acl10-unprocessed/" + _path("de", "books", split, "unprocessed")) is not None


def _xml_rows(path: Path) -> Iterator[_Row]:
    for _, item in ElementTree.iterparse(path):
        if item.tag == "item":
            # Some entities are escaped twice.
            text = html.unescape(f"{item.findtext('summary', '')}\n{item.findtext('text', '')}")
            rating = float(item.findtext("rating", ""))
            label = "positive" if rating > 3 else "negative"
            yield text.strip(), label, rating, item.findtext("date")
            item.clear()


def _processed_rows(path: Path) -> Iterator[_Row]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        for line in filter(str.strip, lines):
            # Tokens may hold colons, and spaces other than ASCII's.
            *pairs, (key, _, label) = (x.rpartition(":") for x in line.strip("\r\n ").split(" "))
            if key != "#label#":
                raise ValueError("a line does not end in #label#")
            words = [word for word, _, count in pairs if word for _ in range(int(count))]
            yield " ".join(words), label, None, None


@lru_cache(maxsize=24)
def _read(path: Path) -> pd.DataFrame:
    rows = _xml_rows(path) if path.suffix == ".review" else _processed_rows(path)
    try:
        return pd.DataFrame(rows, columns=["text", "label", "rating", "date"])
    except (ValueError, ElementTree.ParseError) as error:
        raise ValueError(f"{path} is damaged: {error}. Delete it to fetch it again.") from None


def load_reviews(
    language: str, domain: str, split: str = "train", form: str = "unprocessed"
) -> pd.DataFrame:
    """Return one file of Webis-CLS-10, downloading the corpus if it is absent.

    The columns are ``text`` (headline and body), ``label, rating, date`` as written, ``domain``.

    Parameters
    ----------
    language : {"en", "de", "fr", "ja"}
    domain : {"books", "dvd", "music"}
    split : {"train", "test", "unlabeled", "translated"}
        ``"translated"`` is the test set in its official machine translation into English.
    form : {"unprocessed", "processed"}
        Full text, or the official bags of words, each written out as a text.
    """
    check_choice(language, ("en", *LANGUAGES), "language")
    check_choice(domain, DOMAINS, "domain")
    check_choice(split, ("train", "test", "unlabeled", "translated"), "split")
    check_choice(form, _SUFFIXES, "form")
    if (language, split) == ("en", "translated"):
        raise ValueError("The English reviews have no translation.")
    return _read(_locate(form, _path(language, domain, split, form))).assign(domain=domain).copy()


def _pool(language: str, domain: str, pools: str, form: str) -> pd.DataFrame:
    if pools == "official":
        return load_reviews(language, domain, "unlabeled", form).head(_UNLABELLED_CAP)
    parts = [load_reviews(language, d, split, form) for d in DOMAINS for split in ("train", "test")]
    return pd.concat(parts, ignore_index=True).drop_duplicates("text")


def load_task(
    language: str = "de",
    domain: str = "books",
    pools: str = "stand-in",
    form: str = "unprocessed",
    *,
    source_language: str = "en",
    source_domain: str | None = None,
) -> Task:
    """Return a task. The papers' nine have English labels, and another language in the same domain.

    Parameters
    ----------
    language, domain, form
        These describe the target documents. See `load_reviews`.
    pools : {"stand-in", "official"}
        A stand-in pool is every distinct labelled review of a language, less the task's test set.
        Where both sides have one language, each pool keeps to its own domain. ``"official"`` takes
        the domain's first 50,000 unlabelled reviews, and for Japanese the official dictionary in
        place of Wiktionary's.
    source_language, source_domain
        These describe the labelled reviews. By default they are English, and in `domain`.
    """
    check_choice(language, ("en", *LANGUAGES), "language")
    check_choice(source_language, ("en", *LANGUAGES), "source_language")
    check_choice(domain, DOMAINS, "domain")
    labelled_domain = check_choice(source_domain or domain, DOMAINS, "source_domain")
    check_choice(pools, ("stand-in", "official"), "pools")
    train = load_reviews(source_language, labelled_domain, "train", form)
    test = load_reviews(language, domain, "test", form)
    source = _pool(source_language, labelled_domain, pools, form)
    target = _pool(language, domain, pools, form)
    target = target[~target["text"].isin(test["text"])]
    if source_language == language:
        train = train[~train["text"].isin(test["text"])]
        source = source[(source["domain"] == labelled_domain) & ~source["text"].isin(test["text"])]
        target = target[target["domain"] == domain]
    own_dictionaries = LANGUAGES if pools == "official" else ("de", "fr")
    dictionary = None
    if source_language == "en" and language in own_dictionaries:
        dictionary = _locate("processed", f"dict/en_{language.replace('ja', 'jp')}_dict.txt")
    return Task(
        data="Webis-CLS-10",
        language=language,
        domain=domain,
        train=train,
        source_pool=source,
        target_pool=target,
        test=test,
        dictionary=dictionary,
        source_language=source_language,
        source_domain=source_domain,
    )
