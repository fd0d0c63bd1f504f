"""The steps of an analysis: read, fit, score, infer, conclude, write."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from cltq.dictionary import DictionaryLike
from cltq.inference import infer
from cltq.model import Model, with_scorer
from cltq.study._checks import settle_checks
from cltq.study._command import SampleCommand, StudyFile
from cltq.study._labels import read_labels
from cltq.study._method import Method, choose_model
from cltq.study._outputs import check_outputs, write_outputs
from cltq.study._result import (
    describe_inputs,
    gather_notes,
    gather_spellings,
    settle_question,
    summarise,
)
from cltq.study._scoring import (
    fit_model,
    read_predictions,
    score_by_model,
    score_by_predictions,
    with_predicted,
)
from cltq.study._tables import coding_scheme, open_tables
from cltq.study._training import model_classes, read_training
from cltq.study.files import NO_DATE, Classes, Columns, Source, Sources
from cltq.study.report import Analysis
from cltq.support.checks import check_count, check_fraction, listed
from cltq.support.messages import wording_errors

_Path = str | os.PathLike[str]


@wording_errors()
def analyse(
    data: Sources,
    *,
    train: Sources | None = None,
    codebook: Source | Mapping[Any, Any] | None = None,
    preset: str | None = None,
    model: Model | _Path | None = None,
    predictions: str | Sequence[str] | None = None,
    several: bool = False,
    other: bool = False,
    tone: bool = False,
    scorer: str | None = None,
    encoder: _Path | None = None,
    max_documents: int | None = None,
    language: str | None = None,
    language_column: str | None = None,
    source_language: str | None = None,
    dictionary: DictionaryLike = None,
    checked: Sources | None = None,
    text: str | None = None,
    label: str | Sequence[str] | None = None,
    classes: Classes | None = None,
    by: str | Sequence[str] | None = None,
    date: str | None = None,
    per: str | None = None,
    date_format: str | None = None,
    weight: str | None = None,
    focus: Any = None,
    values: Mapping[Any, float] | None = None,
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
    _study: StudyFile | None = None,
) -> Analysis:
    """Estimate the class shares in `data`, from examples, a codebook, a model or predictions.

    Tables are DataFrames or paths. Each parameter does what the ``cltq estimate`` flag of the
    same name does, and takes a list where that may be repeated. `classes` maps a class to its
    labels, as in ``{"positive": [4, 5]}``, `values` a class to its number, and `prevalence` a class
    to its share; one class may be left out. A `codebook` may map each class to its description.

    Examples
    --------
    >>> from cltq.datasets import make_reviews
    >>> task = make_reviews()
    >>> found = analyse(task.in_domain, train=task.train, language="de",
    ...                 dictionary=task.dictionary, date="date", per="quarter")
    >>> found.periods["group"].unique().tolist()
    ['2024Q1', '2024Q2']
    """
    # Check the arguments, and choose the model. With predictions there is none.
    check_fraction(confidence, "confidence")
    check_count(examples, "examples", minimum=0)
    outputs = {"--scores": scores, "--report": report, "--save": save}
    check_outputs(outputs, [train, codebook, model, dictionary, checked], data)
    if predictions and save is not None:
        raise ValueError("--predictions fits no model, so there is none to --save.")
    method = Method(
        train=train,
        codebook=codebook,
        preset=preset,
        model=model,
        predictions=predictions or None,
        several=several,
        other=other,
        tone=tone,
        scorer=scorer,
        encoder=encoder,
        max_documents=max_documents,
        language=language,
        language_column=language_column,
        source_language=source_language,
        dictionary=dictionary,
        prevalence=prevalence or None,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    estimator = choose_model(method)
    coding = coding_scheme(classes, several, other, tone, estimator)
    columns = Columns(
        text=text,
        label=listed(label),
        by=listed(by),
        predictions=listed(predictions or None),
        weight=weight,
        date=date,
        per=per,
        date_format=date_format,
        language_column=language_column,
    )
    sources = {"data": data, "checked": checked, "sheet": sheet, "encoding": encoding}
    command = SampleCommand.of(sources, method, columns, classes, _study)

    # Read every table, so that any fault shows before the long work begins.
    tables = open_tables(data, train, codebook, checked, columns, encoding, sheet)
    documents = tables.read_documents(estimator, language, coding.several)
    training = read_training(tables, preset, coding)
    known_classes = model_classes(estimator, training, coding)
    labels = read_labels(tables, documents, known_classes, coding)
    supplied = read_predictions(documents, known_classes, labels, coding, focus)
    known_classes = with_predicted(known_classes, supplied, coding)
    checks = settle_checks(labels, known_classes, estimator, coding, command.text())
    question = settle_question(checks.classes, coding, focus, values, examples)

    # Score the documents.
    if estimator is None:
        scoring = score_by_predictions(supplied, documents, checks, coding)
    else:
        estimator = fit_model(estimator, training, documents, checks, prevalence, progress)
        scoring = score_by_model(estimator, documents, checks, scores is not None, progress)
        # A model that was given comes back as it was, unless it is to be saved with what it learnt.
        if model is None or save is not None:
            estimator = with_scorer(estimator, scoring.scorer)

    # Infer the shares of all groups and periods together.
    cells = infer(
        scoring.adjustment,
        scoring.scores,
        checks.classes,
        confidence=confidence,
        weights=documents.weights,
        checked=checks.checked,
        by=documents.by,
        periods=documents.periods,
        undated=NO_DATE,
    )

    # Put them into tables and words, and write the files that were asked for.
    notes = gather_notes(documents, training, labels, supplied, checks, scoring)
    spellings = gather_spellings(supplied, labels, training, coding)
    inputs = describe_inputs(method, tables, training)
    found = summarise(
        cells,
        scoring,
        documents,
        estimator,
        question,
        notes,
        spellings,
        inputs,
        command,
        checks.unknown,
    )
    write_outputs(found, cells, documents, spellings, save=save, scores=scores, report=report)
    return found
