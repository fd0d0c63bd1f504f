"""The steps of an analysis: read, fit, score, infer, write."""

import os
import sys
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import pandas as pd

from cltq.analysis._inputs import Inputs
from cltq.analysis._outputs import check_outputs, write_scores
from cltq.analysis._quotes import quotes
from cltq.analysis._result import Analysis, languages_of, means_of, tables_of
from cltq.analysis._study import Study
from cltq.dictionary import DictionaryLike
from cltq.inference import decompose, findings
from cltq.model import CrossLingualQuantifier, Model
from cltq.support.checks import check_count, check_fraction
from cltq.support.messages import WORTH_A_WARNING, Note, worded, wording_errors
from cltq.tables import Classes, Source, Sources, plain_label

_Path = str | os.PathLike[str]
_FIRST_SAMPLE, _WORDS_FROM = 150, 5000
_WORDS_UNASKED = (
    "Using the word method, since --language is given. On most text the sentence encoder is more "
    "accurate: add --scorer encoder.\n"
)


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
    flags = SimpleNamespace(**locals())
    check_fraction(confidence, "confidence")
    check_count(examples, "examples", minimum=0)
    outputs = {"--scores": scores, "--report": report, "--save": save}
    check_outputs(outputs, [data, train, codebook, model, dictionary, checked])
    if predictions and save is not None:
        raise ValueError("--predictions fits no model, so there is none to --save.")
    study = Study(inputs := Inputs(flags))
    if progress and model is None and not predictions:
        unasked = isinstance(study.model, CrossLingualQuantifier) and not scorer
        print(_WORDS_UNASKED * unasked + "Fitting the model", file=sys.stderr)
    found = _analysis(study)
    if study.model is not None and save is not None:
        study.model.spellings_ = inputs.spellings
        study.model.save(save)
    if scores is not None:
        write_scores(study.cells, inputs.collection, scores)
    if report is not None:
        found.save_report(report)
    return found


def _analysis(study: Study) -> Analysis:
    estimate, inputs = study.run(), study.inputs
    cells, classes, collection = study.cells, study.classes, inputs.collection
    usual = classes[1] if len(classes) == 2 and not inputs.other else estimate.share.idxmax()
    focus = usual if study.focus is None else study.focus
    found = findings(cells, focus)
    focus = found["class"][0] if len(found) and study.focus is None else focus
    notes: list[str] = [message for message in inputs.messages if isinstance(message, Note)]
    notes += [note for name in collection.by for note in cells.small([name])]
    notes += (cells.small([], True) if cells.dated else []) + cells.borrowing()
    words = pd.DataFrame(columns=["class", "word", "documents", "weight"])
    described, n = inputs.described(), inputs.flags.examples
    if isinstance(study.model, CrossLingualQuantifier):
        rows = range(0, collection.size, -(-collection.size // _WORDS_FROM))
        words = study.model.top_words([collection.texts[row] for row in rows], 12)
    elif study.model is not None and (languages := languages_of(study.scores)):
        described["Languages"] = languages
    size = estimate.n_checked + estimate.checks_to_halve if estimate.n_checked else _FIRST_SAMPLE
    owed = study.checked is not None and study.checked.skipped >= WORTH_A_WARNING
    return Analysis(
        name=inputs.table.short_name.replace("the DataFrame", "your data"),
        estimate=estimate,
        words=words,
        warnings=estimate.warnings,
        notes=list(map(worded, notes)),
        model=study.model,
        focus=focus,
        inputs=described,
        examples=quotes(cells, collection, found, n) if n else None,
        findings=found.drop(columns="cells"),
        parts=decompose(cells, found, focus),
        means=None if study.values is None else means_of(cells, study.values),
        several=inputs.several,
        spellings={name: inputs.spellings.get(plain_label(name), str(name)) for name in classes},
        command=inputs.sample_command(None if owed else min(size, collection.size)),
        incomplete=owed,
        drifts=cells.drifts,
        **tables_of(cells),
    )
