"""The estimator that needs no pretrained model."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from cltq.dictionary import DictionaryLike, as_dictionary
from cltq.dictionary.lexicon import word_by_word
from cltq.inference import Scores
from cltq.model._base import Documents, Model, with_scorer
from cltq.model._storage import words_record
from cltq.model.words import PROJECTIONS, WordScorer, common_words, fit_words, tuning
from cltq.quantifiers import QUANTIFIERS
from cltq.support.checks import check_choice, check_count, check_language, check_texts, warn


def _check_component(value: Any, names: list[str], name: str, method: str) -> None:
    if isinstance(value, type) or not all(hasattr(value, m) for m in ("get_params", "fit", method)):
        check_choice(value, names, name)


@dataclass(repr=False, eq=False)
class CrossLingualQuantifier(Model):
    """Estimates class shares in one language from labelled documents in another.

    This is the word method. It needs a dictionary, and no pretrained model. A document's score
    never depends on the others passed with it.

    Parameters
    ----------
    target_language, source_language : str
        ISO 639-1 codes.
    dictionary : path, mapping or Dictionary, optional
        From source to target words. None takes Wiktionary's.
    projection : {"dci", "scl", "encoder"} or estimator
        An estimator is a `DCI`, `SCL` or `Encoder` with settings of your own, or any scikit-learn
        transformer that maps texts of both languages into one space.
    quantifier : str or estimator
        ``"auto"`` is PACC with rates corrected for the target language. The others are ``"cc"``,
        ``"acc"``, ``"pcc"``, ``"pacc"``, ``"emq"``, ``"dys"``, ``"kdey"`` and ``"quanet"``. They
        and an estimator work on the documents' anchored scores, one feature a class.
    n_jobs : int, optional
        The joblib workers that score chunks of a large collection. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes, in the order of every result.
    pool_share_ : Series
        The class mix of ``target_texts`` that the model is anchored on.
    pool_clues_ : DataFrame
        The mix that each of the matched statistics would give alone.
    pivots_ : DataFrame
        The word pairs that tie the languages together.
    warnings_ : list of str
        The warnings that hold for every estimate of this model.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> task = make_reviews().with_mix(positive=0.8)
    >>> german = task.in_domain["text"]
    >>> model = CrossLingualQuantifier("de", dictionary=task.dictionary)
    >>> model = model.fit(task.train["text"], task.train["label"], target_texts=german)
    >>> result = model.estimate(german)
    >>> bool(result.low["positive"] < 0.8 < result.high["positive"])
    True
    """

    target_language: str = "de"
    _: KW_ONLY
    source_language: str = "en"
    dictionary: DictionaryLike = None
    projection: Any = "dci"
    quantifier: Any = "auto"
    random_state: int | None = 0
    n_jobs: int | None = None

    _record = staticmethod(words_record)

    def fit(
        self,
        texts: Iterable[str],
        labels: Any,
        target_texts: Iterable[str],
        *,
        target_prevalence: Any = None,
        source_background: Iterable[str] | None = None,
        target_background: Iterable[str] | None = None,
    ) -> Self:
        """Learn from labelled source documents and unlabelled target ones.

        Parameters
        ----------
        texts, labels : sequence
            The source documents, and two or more classes: strings, integers or booleans.
        target_texts : sequence of str
            Unlabelled documents of the kind to be estimated. Their class mix may be anything.
        target_prevalence : mapping, optional
            Each class's share of `target_texts`, if you know it.
        source_background, target_background : sequence of str, optional
            More unlabelled text on any topic, for word statistics only.
        """
        self._check_parameters()
        for name in ("source_language", "target_language"):
            check_language(getattr(self, name), name)
        _check_component(self.projection, [*PROJECTIONS], "projection", "transform")
        _check_component(self.quantifier, ["auto", *QUANTIFIERS], "quantifier", "predict")
        more = {"source_background": source_background, "target_background": target_background}
        unlabelled = {"target_texts": target_texts}
        unlabelled |= {name: given for name, given in more.items() if given is not None}
        self._adopt(fit_words(self, check_texts(texts), labels, unlabelled, target_prevalence))
        warn(*self.warnings_)
        return self

    def calibrate(
        self, checked: Documents, checked_labels: Any, checked_chances: Any = None
    ) -> Self:
        """Adjust the model by a labelled random sample of ``target_texts``.

        The estimates with and without the labels are averaged by their precision, so even a few
        labels help. A later call replaces an earlier one. `checked_chances` is as in `estimate`.

        The method corrects all groups alike. To correct each by its own labels, pass them to
        `cltq.analyse` as `checked`.
        """
        scores = self.scores(checked, "checked")
        _, answers, _ = self._answers(checked_labels, len(scores))
        y = answers.argmax(axis=1)
        chances = self._chances(checked_chances, len(scores))
        self._adopt(self.scorer_.calibrated(scores, y, 1 / chances))
        warn(*self.scorer_.calibration_warnings)
        return self

    def score(self, texts: Documents, labels: Any) -> float:
        """Return minus the mean absolute error, on samples of labelled texts with varied shares.

        Higher is better, so ``GridSearchCV`` searches by quantification error. Its held-out folds
        are in the source language. Such texts are translated word by word, and their known mix
        replaces the pool's estimated one. So the score leaves out any error in the pool's mix.
        """
        if isinstance(texts, Scores) or self.source_language == self.target_language:
            return super().score(texts, labels)
        texts = check_texts(texts)
        dictionary = as_dictionary(self.dictionary, self.source_language, self.target_language)
        translated = [word_by_word(text, self.source_language, dictionary) for text in texts]
        as_given = self.scores(texts)
        as_translated = self.scores(translated)
        if common_words(as_given) >= common_words(as_translated):
            return super().score(as_given, labels)
        _, answers, _ = self._answers(labels, len(texts))
        y = answers.argmax(axis=1)
        scorer, scores = self.scorer_.anchored_on(as_translated, y)
        return with_scorer(self, scorer).score(scores, labels)

    def top_words(self, texts: Iterable[str], n: int = 10) -> pd.DataFrame:
        """Return the words that speak most for each class: ``class, word, documents, weight``.

        A word's place follows from its weight and from how many of the texts hold it.
        """
        check_is_fitted(self)
        words = self.scorer_.linear.top_words(texts, check_count(n, "n"))
        return words.assign(**{"class": self.classes_[words["class"]]})

    def _adopt(self, scorer: WordScorer) -> Self:
        index = pd.Index(scorer.classes.tolist(), name="class")
        self.pivots_ = scorer.pivots
        self.pool_share_ = pd.Series(scorer.anchor.share, index, name="share")
        statistics = tuning.STATISTICS[: len(scorer.by_clue)]  # The first models had fewer.
        self.pool_clues_ = pd.DataFrame(scorer.by_clue, statistics, index)
        return super()._adopt(scorer)
