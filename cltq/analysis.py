"""From two tables to an answer: what the ``cltq estimate`` command does, for use in Python."""

import copy
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from cltq.dictionary import DictionaryLike
from cltq.inference import by_group, changes, small_groups
from cltq.model import CrossLingualQuantifier, load
from cltq.report import Findings, render
from cltq.support.checks import QuantificationWarning, check_fraction
from cltq.support.files import replacing
from cltq.tables import (
    NO_DATE,
    Classes,
    Collection,
    Source,
    Table,
    class_rule,
    labelled,
    plain_label,
    read_checked,
)

__all__ = ["Analysis", "analyse"]


class Analysis(Findings):
    """What `analyse` found. It prints as tables, and shows as a report in Jupyter.

    Attributes
    ----------
    name : str
        The name of the data.
    estimate : Estimate
        For the whole collection.
    groups, periods : DataFrame or None
        As `CrossLingualQuantifier.estimate_by` returns them.
    changes : DataFrame or None
        From each period to the next: ``before, after, class, change, low, high``.
    words : DataFrame
        As `CrossLingualQuantifier.top_words` returns it, from at most 5,000 of the documents.
    warnings : list of str
        Reasons to doubt the estimate.
    notes : list of str
        Rows that were left out, and groups that are small.
    model : CrossLingualQuantifier
    """

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one HTML page that needs no other file and no network."""
        with replacing(path) as scratch:
            scratch.write_text(render(self), encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        return render(self, page=False)


def analyse(
    data: Source,
    *,
    train: Source | None = None,
    language: str | None = None,
    model: CrossLingualQuantifier | str | os.PathLike[str] | None = None,
    source_language: str | None = None,
    dictionary: DictionaryLike = None,
    checked: Source | None = None,
    text: str | None = None,
    label: str | None = None,
    classes: Classes | None = None,
    by: str | None = None,
    date: str | None = None,
    per: str | None = None,
    date_format: str | None = None,
    prevalence: Mapping[str, float] | None = None,
    confidence: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Analysis:
    """Estimate the class shares in `data`, after fitting on `train` or with a fitted `model`.

    Tables are DataFrames or paths. Each parameter does what the ``cltq estimate`` flag of the
    same name does. `classes` maps a class to its labels, as in ``{"positive": [4, 5]}``, and
    `prevalence` a class to its share; one class may be left out.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> task = make_reviews()
    >>> found = analyse(task.in_domain, train=task.train, language="de",
    ...                 dictionary=task.dictionary, date="date", per="quarter")
    >>> found.periods["group"].unique().tolist()
    ['2024Q1', '2024Q2']
    """
    check_fraction(confidence, "confidence")
    if (train is None) == (model is None):
        raise ValueError("Give either --train, a labelled table, or --model, a saved model.")
    if model is None:
        if language is None:
            raise ValueError("Give --language, the language of the data, such as de.")
        model = CrossLingualQuantifier(
            language,
            source_language=source_language or "en",
            dictionary=dictionary,
            random_state=random_state,
            n_jobs=n_jobs,
        )
    else:
        model = model if isinstance(model, CrossLingualQuantifier) else load(model)
        model = copy.copy(model).set_params(n_jobs=n_jobs or model.n_jobs)
        if dictionary is not None or prevalence:
            raise ValueError(
                "--dictionary and --prevalence are for fitting; a saved model has its own."
            )
        stated = language or model.target_language, source_language or model.source_language
        if stated != (model.target_language, model.source_language):
            raise ValueError(
                f"The model is from {model.source_language!r} to {model.target_language!r}."
            )

    def say(message: str) -> None:
        if progress:
            print(message, file=sys.stderr)

    say("Reading the tables")
    rule, target = class_rule(classes), model.target_language
    table = Table(data, text, target, encoding, sheet)
    collection = Collection(table, text, by, date, per, target, date_format)
    notes, names = list(collection.notes), []
    if train is not None:
        source = Table(train, text, model.source_language, encoding, sheet)
        columns = source.find("--text", text, "text"), source.find("--label", label, "label")
        texts, labels, left_out = labelled(source, *columns, rule)
        notes, names = notes + left_out, sorted(set(labels))
        if absent := set(rule.values()) - set(names):
            raise ValueError(f"No row of {source.name} has a label of the class {min(absent)!r}.")
        if not rule and len(names) > 2 and all(name[0].isdigit() for name in names):
            notes.append("Each rating is a class of its own; --classes merges them.")
    sample = sample_labels = None
    if checked is not None:
        known = {plain_label(name): name for name in names or model.classes_.tolist()}
        sample, sample_labels, left_out = read_checked(
            Table(checked, text, target), text, label, rule, known
        )
        notes += left_out

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", QuantificationWarning)  # The result lists them.
        if train is not None:
            say(f"Fitting on {len(texts):,} labelled and {collection.size:,} unlabelled documents")
            model.fit(texts, labels, collection.texts(), target_prevalence=_mix(prevalence, names))
            if sample is not None:
                model.calibrate(sample, sample_labels)
        bar = tqdm(collection.texts(), "Scoring", collection.size, unit="doc", disable=not progress)
        scores = model.scores(bar)
        estimate = model.estimate(scores, confidence, checked=sample, checked_labels=sample_labels)
    adjustment, names = model.scorer_.adjustment, model.classes_.tolist()
    parts: list[pd.DataFrame | None] = [None, None, None]
    for position, values in enumerate([collection.groups, collection.periods]):
        if values is not None:
            parts[position] = by_group(adjustment, scores, values, names, confidence)
            notes += small_groups(scores, values)
    if collection.periods is not None:
        dated = np.where(collection.periods == NO_DATE, np.array(None), collection.periods)
        parts[2] = changes(adjustment, scores, dated, names, confidence)
    words = model.top_words(collection.texts(at_most=5000), 12)
    name = "your data" if isinstance(data, pd.DataFrame) else Path(data).name
    return Analysis(
        name, estimate, parts[0], parts[1], parts[2], words, estimate.warnings, notes, model
    )


def _mix(prevalence: Mapping[str, float] | None, names: list[str]) -> dict[str, float] | None:
    if not prevalence:
        return None
    shares = {plain_label(name): share for name, share in prevalence.items()}
    if len(rest := set(names) - set(shares)) == 1 and set(shares) < set(names):
        shares[rest.pop()] = 1 - sum(shares.values())
    return shares
