"""One cross-lingual or cross-domain task, whichever corpus it comes from."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cltq.corpus import Corpus
from cltq.dictionary import DictionaryLike
from cltq.support.checks import check_fraction, encode_labels


@dataclass(frozen=True)
class Task:
    """Labelled source documents, an unlabelled pool on either side, and a target test set.

    Each table has a column ``text``, and `train` and `test` have a column ``label``. A pool may
    have ``label``, to set its mix, and ``domain``, if only a part of it is in the task's domain.

    Attributes
    ----------
    data : str
        The corpus's name.
    language, domain : str
        The language and the domain of `target_pool` and `test`.
    source_language, source_domain : str
        The same for `train` and `source_pool`. The defaults are English and `domain`.
    dictionary : path, mapping or None
        None stands for Wiktionary's. A task in one language needs none.
    positive_label : optional
        The class whose share is reported. By default it is ``"positive"``, in any letter case, if
        that is a label, and otherwise the label that sorts last.
    """

    data: str
    language: str
    domain: str
    train: pd.DataFrame = field(repr=False)
    source_pool: pd.DataFrame = field(repr=False)
    target_pool: pd.DataFrame = field(repr=False)
    test: pd.DataFrame = field(repr=False)
    dictionary: DictionaryLike = field(default=None, repr=False)
    _: KW_ONLY
    source_language: str = "en"
    source_domain: str | None = None
    positive_label: Any = None

    def __post_init__(self) -> None:
        for name in ("train", "source_pool", "target_pool", "test"):
            table = getattr(self, name)
            needed = ["text", "label"] if name in ("train", "test") else ["text"]
            if not isinstance(table, pd.DataFrame) or not set(needed) <= set(table):
                raise ValueError(f"A task's {name} must be a DataFrame with the columns {needed}.")

    @property
    def name(self) -> str:
        """A short name, such as ``de books``. It begins with the source unless that is implied."""
        target = f"{self.language} {self.domain}"
        source = f"{self.source_language} {self.source_domain or self.domain}"
        return target if source == f"en {self.domain}" else f"{source} to {target}"

    @property
    def in_domain(self) -> pd.DataFrame:
        """The part of the target pool that is in the task's domain."""
        return _split(self.target_pool, self.domain)[0]

    @property
    def background(self) -> pd.DataFrame:
        """The rest of the target pool."""
        return _split(self.target_pool, self.domain)[1]

    @property
    def source_in_domain(self) -> pd.DataFrame:
        """The part of the source pool that is in the labelled documents' domain."""
        return _split(self.source_pool, self.source_domain or self.domain)[0]

    def is_positive(self, documents: pd.DataFrame) -> np.ndarray:
        """Return 1 for each document of the positive class, and 0 for each of the other."""
        classes = _two_classes(self.train, self.positive_label)
        if len(unknown := documents["label"][~documents["label"].isin(classes)]):
            label = unknown.tolist()[0]
            raise ValueError(f"The label {label!r} is not among the training labels, {classes}.")
        return (documents["label"] == classes[1]).to_numpy(int)

    def with_mix(self, positive: float, random_state: int = 0) -> Self:
        """Return the task with both parts of its target pool thinned to this positive share."""
        parts = [part for part in (self.in_domain, self.background) if len(part)]
        thinned = [thin(part, positive, random_state, self.positive_label) for part in parts]
        return replace(self, target_pool=pd.concat(thinned))

    def corpus(self) -> Corpus:
        """Count the words of the training set and both pools."""
        source_domain = self.source_domain or self.domain
        source_pool, source_background = _split(self.source_pool, source_domain)
        if source_pool.empty and len(source_background):
            raise ValueError(f"No document of the source pool has the domain {source_domain!r}.")
        if self.in_domain.empty:
            raise ValueError(f"No document of the target pool has the domain {self.domain!r}.")
        return Corpus(
            self.train["text"],
            self.train["label"],
            self.in_domain["text"],
            source_pool["text"],
            target_language=self.language,
            source_language=self.source_language,
            dictionary=self.dictionary,
            target_background=self.background["text"],
            source_background=source_background["text"],
        )


def _split(pool: pd.DataFrame, domain: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that are in a domain, and the others."""
    if "domain" not in pool:
        return pool, pool[:0]
    inside = pool["domain"] == domain
    return pool[inside], pool[~inside]


def _two_classes(documents: pd.DataFrame, positive_label: Any) -> list[Any]:
    """Return the two labels of some documents, with the positive one last."""
    if "label" not in documents:
        raise ValueError("The documents need a column 'label'.")
    classes = encode_labels(documents["label"], len(documents))[0].tolist()
    if len(classes) > 2:
        raise ValueError(f"Two classes are needed here, and the labels hold {classes}.")
    if positive_label is None:
        positive_label = classes[0] if str(classes[0]).lower() == "positive" else classes[1]
    if positive_label not in classes:
        raise ValueError(f"positive_label={positive_label!r} is not one of the labels, {classes}.")
    return classes if classes[1] == positive_label else classes[::-1]


def thin(
    reviews: pd.DataFrame, positive: float, random_state: int = 0, positive_label: Any = None
) -> pd.DataFrame:
    """Drop reviews of one class at random, until the positive class has the share `positive`.

    The reviews may have any two labels. `positive_label` is as in `Task`.

    Examples
    --------
    >>> reviews = pd.DataFrame({"label": ["positive", "negative"] * 40})
    >>> thin(reviews, 0.8)["label"].value_counts().to_dict()
    {'positive': 40, 'negative': 10}
    """
    check_fraction(positive, "positive")
    rng = np.random.default_rng(random_state)
    classes = _two_classes(reviews, positive_label)
    rows = [np.flatnonzero(reviews["label"] == label) for label in classes]
    shares = (1 - positive, positive)
    size = min(len(part) / share for part, share in zip(rows, shares, strict=True))
    kept = [rng.permutation(p)[: round(size * s)] for p, s in zip(rows, shares, strict=True)]
    return reviews.iloc[np.sort(np.concatenate(kept))]
