"""The steps of an analysis: read, fit, score, infer, write."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from cltq.analysis._choice import choose_model
from cltq.analysis._inputs import Training, check_outputs, column_in
from cltq.analysis._result import Analysis, tables_of, typical, write_scores
from cltq.dictionary import DictionaryLike
from cltq.estimate import conclude
from cltq.inference import Cells, Checked, Scores, Supplied, Whole
from cltq.model import CrossLingualQuantifier, Model
from cltq.presets import load_preset
from cltq.scorers import given_scores, text_keys
from cltq.sentences import language_name
from cltq.support.checks import QuantificationWarning, check_count, check_fraction
from cltq.tables import (
    NO_DATE,
    Classes,
    Collection,
    Predictions,
    Sample,
    Source,
    Sources,
    Table,
    class_rule,
    listed,
    plain_label,
    read_checked,
)

_Path = str | os.PathLike[str]
_WANTED_WIDTH = 0.15


def analyse(
    data: Sources,
    *,
    train: Sources | None = None,
    preset: str | None = None,
    model: Model | _Path | None = None,
    predictions: str | Sequence[str] | None = None,
    scorer: str | None = None,
    encoder: _Path | None = None,
    max_documents: int | None = None,
    language: str | None = None,
    language_column: str | None = None,
    source_language: str | None = None,
    dictionary: DictionaryLike = None,
    checked: Source | None = None,
    text: str | None = None,
    label: str | None = None,
    classes: Classes | None = None,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    per: str | None = None,
    date_format: str | None = None,
    weight: str | None = None,
    focus: Any = None,
    examples: int = 0,
    prevalence: Mapping[str, float] | None = None,
    confidence: float = 0.95,
    encoding: str | None = None,
    sheet: str | None = None,
    scores: _Path | None = None,
    report: _Path | None = None,
    save: _Path | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Analysis:
    """Estimate the class shares in `data`, by one of `train`, `preset`, `model` or `predictions`.

    Tables are DataFrames or paths. Each parameter does what the ``cltq estimate`` flag of the
    same name does, and takes a list where that may be repeated. `classes` maps a class to its
    labels, as in ``{"positive": [4, 5]}``, and `prevalence` a class to its share; one class may be
    left out.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> task = make_reviews()
    >>> found = analyse(task.in_domain, train=task.train, language="de",
    ...                 dictionary=task.dictionary, date="date", per="quarter")
    >>> found.periods["group"].unique().tolist()
    ['2024Q1', '2024Q2']
    """

    def say(message: str) -> None:
        if progress:
            print(message, file=sys.stderr)

    check_fraction(confidence, "confidence")
    check_count(examples, "examples", minimum=0)
    outputs = {"--scores": scores, "--report": report, "--save": save}
    check_outputs(outputs, [data, train, model, dictionary, checked])
    sources = {"train": train, "preset": preset, "model": model, "predictions": predictions or None}
    flags: dict[str, Any] = {"language": language, "scorer": scorer, "encoder": encoder}
    flags |= {"language_column": language_column, "max_documents": max_documents}
    flags |= {"source_language": source_language, "dictionary": dictionary}
    chosen = choose_model(sources, flags | {"prevalence": prevalence or None}, random_state, n_jobs)
    if chosen is None and save is not None:
        raise ValueError("--predictions fits no model, so there is none to --save.")
    if isinstance(chosen, CrossLingualQuantifier):
        language = chosen.target_language
        if train is not None and scorer is None:
            say("Using the word method, since --language is given. On most text the sentence "
                "encoder is more accurate: add --scorer encoder.")  # fmt: skip

    say("Reading the tables")
    rule, table = class_rule(classes), Table(data, text, encoding, sheet)
    source, filled = (
        None if given is None else Table(given, text, encoding, sheet, lenient=True)
        for given in (train, checked)
    )
    textless = chosen is None and not (filled or text or table.has("text"))
    collection = Collection(
        table,
        None if textless else column_in(table, "--text", text, [table, source]),
        by=listed(by),
        date=date,
        per=per,
        date_format=date_format,
        language=language,
        language_column=language_column,
        weight=weight,
        predictions=listed(predictions),
    )
    training = sample = None
    if source is not None:
        columns = (
            column_in(source, "--text", text, [table, source]),
            column_in(source, "--label", label, [source, filled]),
        )
        training = Training.read(source, *columns, rule)
    elif preset is not None:
        training = Training.read(Table(load_preset(preset)), 1, 0, {})
        training = replace(training, name=f"the built-in {preset} examples")
    if filled is not None:
        # A sample's own column comes first, where --label is the training table's.
        own = None if source and label and source.has(label) and filled.has("label") else label
        columns = (
            filled.find("--text", text, "text"),
            column_in(filled, "--label", own, [source, filled]),
        )
        sample = read_checked(filled, *columns, rule, collection)

    notes = [note for part in (collection, training, sample) if part for note in part.notes]
    focus = None if focus is None else plain_label(focus)
    if chosen is None:
        supplied = Predictions(collection, rule, sample.labels if sample else (), focus)
        names: list[Any] = supplied.classes
    else:
        names = sorted(set(training.labels)) if training else chosen.classes_.tolist()
    plain = [plain_label(name) for name in names]
    if focus not in (None, *plain):
        raise ValueError(f"--focus {focus!r} is not one of the classes, {plain}.")
    keys = text_keys(collection.texts()) if sample or chosen is None else np.empty(0)
    labels = sample.within(keys, plain) if sample else None

    with warnings.catch_warnings(action="ignore", category=QuantificationWarning):  # Listed below.
        if chosen is None:
            scored, method, doubts = _given(supplied, keys, labels, notes)
        else:
            if training is not None:
                say(f"Fitting on {len(training.texts):,} labelled documents")
                _fit(chosen, training, collection, prevalence, labels)
            scored = _score(chosen, collection, language, sample, scores is not None, progress)
            method, doubts = chosen.scorer_.describe()
            doubts += chosen.scorer_.doubts(scored)
    adjustment = Supplied(labels) if chosen is None else chosen.scorer_.adjustment
    whole = Whole(adjustment, scored, confidence, collection.weights, labels)
    cells = Cells(whole, names, collection.by, collection.periods, NO_DATE)
    estimate = conclude(whole, names, method, doubts + cells.doubts(), cells.total)
    if chosen is None and labels is None:
        estimate.warnings.append(
            "This is an uncorrected count: nothing shows how often the predictions are wrong, so "
            f"it has no interval. For one of {100 * _WANTED_WIDTH:.0f} points, check about "
            f"{estimate.labels_needed(_WANTED_WIDTH):,} documents, drawn by cltq sample."
        )
    notes += labels.notes if labels else []
    notes += [note for name in collection.by for note in cells.small([name])]
    notes += cells.small([], True) if date else []

    words = pd.DataFrame(columns=["class", "word", "documents", "weight"])
    if isinstance(chosen, CrossLingualQuantifier):
        words = chosen.top_words(collection.texts(at_most=5000), 12)
    inputs = {
        "Labelled examples": training and f"{len(training.texts):,} in {training.name}",
        "Saved model": isinstance(model, str | os.PathLike) and os.path.basename(model),
        "Predictions": ", ".join(collection.predictions),
        "Checked labels": filled and labels and f"{len(labels.y):,} in {filled.short_name}",
        "Weights": weight,
        "Languages": _languages(scored, language),
    }
    found = Analysis(
        name=table.short_name.replace("the DataFrame", "your data"),
        estimate=estimate,
        words=words,
        warnings=estimate.warnings,
        notes=notes,
        model=chosen,
        focus=names[plain.index(focus)]
        if focus
        else names[1]
        if len(names) == 2
        else estimate.share.idxmax(),
        inputs={key: str(value) for key, value in inputs.items() if value},
        examples=typical(cells, collection, examples) if examples else None,
        **tables_of(cells, dated=bool(date)),
    )
    if chosen is not None and save is not None:
        chosen.save(save)
    if scores is not None:
        write_scores(cells, collection, scores)
    if report is not None:
        found.save_report(report)
    return found


def _fit(
    model: Any,
    training: Training,
    collection: Collection,
    prevalence: Mapping[str, float] | None,
    checked: Checked | None,
) -> None:
    if not isinstance(model, CrossLingualQuantifier):
        model.fit(training.texts, training.labels)
        return
    mix = training.mix(prevalence)
    model.fit(training.texts, training.labels, collection.texts(), target_prevalence=mix)
    # So that a saved model has the good of them. Skipped rows would bias it.
    if checked is not None and not checked.skipped:
        model.calibrate(collection.at(checked.rows), model.classes_[checked.y], checked.chances)


def _score(
    model: Model,
    collection: Collection,
    language: str | None,
    sample: Sample | None,
    everything: bool,
    progress: bool,
) -> Scores:
    texts: Any = tqdm(
        collection.texts(), "Scoring", collection.size, unit="doc", disable=not progress
    )
    languages = collection.languages
    if language and not isinstance(model, CrossLingualQuantifier):
        languages = np.zeros(collection.size)
    return model.read(
        model.scores(texts) if everything else texts,
        cells=collection.cells(),
        wanted=text_keys(sample.texts if sample else []),
        languages=languages,
    )


def _given(
    supplied: Predictions, keys: np.ndarray, checked: Checked | None, notes: list[str]
) -> tuple[Scores, str, list[str]]:
    scores = given_scores(supplied.probabilities, keys)
    if supplied.assumed:
        second = 1
        if checked is not None:
            f, y = scores.probabilities[checked.rows, 1], checked.y
            second = int((f - f.mean()) @ y >= 0)
            scores = scores if second else given_scores(supplied.probabilities[:, ::-1], keys)
        notes.append(
            f"The predictions are taken as the probability of {supplied.classes[second]!r}; "
            "--focus names another class."
        )
    if missing := int((~scores.readable).sum()):
        notes.append(f"{missing:,} of the rows have no prediction of a class.")
    return scores, "Uncorrected count of the given predictions.", []


def _languages(scores: Scores, stated: str | None) -> str | None:
    if stated or "language" not in scores.columns:
        return stated and language_name(stated)
    counts = Counter[str]()
    for code, n in zip(
        scores.columns["language"][scores.readable], scores.stands_for[scores.readable], strict=True
    ):
        counts[language_name(code.decode())] += n
    shares = [(name, n / counts.total()) for name, n in counts.most_common(8)]
    return (
        ", ".join(f"{name} {share:.0%}" for name, share in shares if share >= 0.03) + " (detected)"
    )
