"""The ``cltq`` command. It only reads flags; `cltq.analyse` does the work."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import typer
from typer import Option
from typer.core import TyperGroup

from cltq.study import StudyFile, analyse, next_sheet, read_study, write_sample
from cltq.support import __version__
from cltq.support.messages import IN_COMMAND, printable

__all__ = ["main"]


def _use_study(context: typer.Context, path: str | None) -> str | None:
    """Make a study file's values the defaults, so that a flag on the line wins."""
    if path is not None:
        context.default_map = read_study(path, _all_options(context.find_root().command))
    return path


def _all_options(group: Any) -> list[Any]:
    return [option for command in group.commands.values() for option in command.params]


# The options that both commands have.
_STUDY = Option(
    None, metavar="FILE", is_eager=True, callback=_use_study, help="A TOML file of these flags."
)
_DATA = Option(metavar="FILE", help="The documents: files, a pattern, or - for standard input.")
_TRAIN = Option(None, metavar="FILE", help="Labelled documents to learn from.")
_CODEBOOK = Option(None, metavar="FILE", help="A table of classes and their descriptions.")
_PRESET = Option(None, metavar="NAME", help="Learn from built-in examples: sentiment.")
_MODEL = Option(None, metavar="FILE", help="A saved model, in place of --train.")
_PREDICTIONS = Option(None, metavar="COLUMN", help="Another model's labels or probabilities.")
_SEVERAL = Option(False, "--several", help="A text may be in any number of classes.")
_OTHER = Option(False, "--other", help="Add the class 'other': none of these.")
_TONE = Option(False, "--tone", help="With --several: also estimate who criticises each theme.")
_CHECKED = Option(None, metavar="FILE", help="Filled-in samples, or a pattern for them.")
_BY = Option(None, metavar="COLUMN", help="A column of groups. The flag may be repeated.")
_WEIGHT = Option(None, metavar="COLUMN", help="A column of survey weights.")
_TEXT = Option(None, metavar="COLUMN", help="The column of documents, if not 'text'.")
_LABEL = Option(None, metavar="COLUMN", help="The column of labels, if not 'label'.")
_CLASSES = Option(None, metavar="CLASS=LABELS", help="Merge labels, as in positive=4,5.")
_LANGUAGE = Option(None, metavar="CODE", help="The data's language, such as de.")
_ENCODING = Option(None, metavar="NAME", help="The files' encoding, if it cannot be told.")
_SHEET = Option(None, metavar="NAME", help="The sheet, if a workbook has several tables.")
_SEED = Option(0, "--seed", metavar="N", help="The random seed.")

# The keys of a study file that a flag on the line takes the place of, besides its own.
_SOURCES = ("train", "codebook", "preset", "model", "predictions")
_OVERRIDES = {"n": ("margin",), "margin": ("n",), "model": _SOURCES, "preset": _SOURCES}
_ATTACHED = re.compile(r"^(--[a-z-]+)=|^(-n)(?=\d)")  # A flag, with its value in the same word.


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Commands(TyperGroup):
    """Gives errors and warnings as plain messages, and lets no repeated flag silently win."""

    def invoke(self, ctx: Any) -> Any:
        token = IN_COMMAND.set(True)
        try:
            ctx.args = _with_flag_for_each_file(ctx.args)
            self._refuse_repeats(ctx.args)
            with warnings.catch_warnings():
                warnings.showwarning = lambda note, *_: _tell(f"Note: {note}")
                return super().invoke(ctx)
        except (ValueError, OSError, ImportError) as error:
            _tell(f"Error: {error}")
            raise typer.Exit(2) from None
        finally:
            IN_COMMAND.reset(token)

    def _refuse_repeats(self, arguments: list[str]) -> None:
        words = [word for argument in arguments for word in _ATTACHED.split(argument) if word]
        for option in _all_options(self):
            values = {value for word, value in pairwise(words) if word in option.opts}
            if len(values) > 1 and not (option.multiple or option.is_flag):
                raise ValueError(f"{option.opts[0]} is given twice, and takes one value.")


def _with_flag_for_each_file(arguments: list[str]) -> list[str]:
    """Turn ``--data a b``, which a shell makes of a pattern, into ``--data a --data b``."""
    words: list[str] = []
    for word in arguments:
        if words[-2:-1] in (["--data"], ["--checked"]) and not word.startswith("-"):
            words.append(words[-2])
        words.append(word)
    return words


app = typer.Typer(
    cls=_Commands,
    help="Estimate class shares in any language from labelled documents in another.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _pairs(values: list[str], flag: str, example: str) -> Iterator[tuple[str, str]]:
    for value in values:
        name, _, rest = value.partition("=")
        if not name.strip() or not rest.strip() or "=" in rest:
            raise ValueError(f"{flag} {value!r} should look like {flag} {example}, once a class.")
        yield name.strip(), rest.strip()


def _numbers(values: list[str], flag: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for name, text in _pairs(values, flag, "positive=0.8"):
        number = _number(text, flag)
        if found.setdefault(name.casefold(), number) != number:
            raise ValueError(f"{flag} gives the class {name!r} two numbers.")
    return found


def _number(text: str, flag: str) -> float:
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"Under {flag}, the comma in {text!r} could be a decimal mark or not.")
    try:
        return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{flag} needs a number such as 0.8, not {text!r}.") from None


def _class_labels(values: list[str]) -> dict[str, list[str]]:
    """Return each class's labels, from ``--classes``."""
    classes: dict[str, list[str]] = {}
    for name, labels in _pairs(values, "--classes", "positive=4,5"):
        parts = labels.split(",")
        # A label with a letter may itself hold commas, so any run of the parts may be one.
        runs = [",".join(parts[a:b]) for a, b in combinations(range(len(parts) + 1), 2)]
        worded_runs = [run for run in runs if any(map(str.isalpha, run))]
        distinct = dict.fromkeys(label for label in parts + worded_runs if label.strip())
        classes.setdefault(name, []).extend(distinct)
    return classes


def _arguments(context: typer.Context, *own: str) -> dict[str, Any]:
    """Return a command's options as the Python function takes them, but for its `own`."""
    parsers: dict[str, Any] = {
        "classes": _class_labels,
        "prevalence": partial(_numbers, flag="--prevalence"),
        "values": partial(_numbers, flag="--value"),
        "language": str.lower,
        "source_language": str.lower,
    }
    typed = _typed(context)
    overridden = {other for name in typed for other in _OVERRIDES.get(name, ())} - set(typed)
    arguments = {}
    for name, value in context.params.items():
        if name not in (*own, "study", *overridden) and value not in (None, (), []):
            arguments[name] = parsers[name](value) if name in parsers else value
    return arguments


def _typed(context: Any) -> list[str]:
    """Return the options that stand on the command line."""
    return [x for x in context.params if context.get_parameter_source(x).name == "COMMANDLINE"]


@app.callback(invoke_without_command=True)
def _options(version: bool = Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


@app.command("estimate")
def _estimate(
    context: typer.Context,
    study: str = _STUDY,
    data: list[str] = _DATA,
    train: list[str] = _TRAIN,
    codebook: str = _CODEBOOK,
    preset: str = _PRESET,
    model: str = _MODEL,
    predictions: list[str] = _PREDICTIONS,
    several: bool = _SEVERAL,
    other: bool = _OTHER,
    tone: bool = _TONE,
    checked: list[str] = _CHECKED,
    by: list[str] = _BY,
    weight: str = _WEIGHT,
    text: str = _TEXT,
    label: list[str] = _LABEL,
    classes: list[str] = _CLASSES,
    language: str = _LANGUAGE,
    encoding: str = _ENCODING,
    sheet: str = _SHEET,
    random_state: int = _SEED,
    date: str = Option(None, metavar="COLUMN", help="Also estimate each period."),
    per: str = Option(None, metavar="PERIOD", help="day, week, month (default), quarter, year."),
    date_format: str = Option(None, metavar="FORMAT", help="The dates' format, as in %d/%m/%Y."),
    values: list[str] = Option(
        None, "--value", metavar="CLASS=NUMBER", help="Give a class a value, to estimate a mean."
    ),
    focus: str = Option(None, metavar="CLASS", help="The class that the report is about."),
    examples: int = Option(0, metavar="N", help="Quote so many documents of each kind."),
    confidence: float = Option(0.95, metavar="LEVEL", help="The intervals' confidence."),
    scorer: str = Option(None, metavar="KIND", help="The method: encoder (default) or words."),
    encoder: str = Option(None, metavar="NAME", help="Another sentence encoder, or its folder."),
    max_documents: int = Option(
        None, metavar="N", help="Encoder: read N documents, and do not stop early."
    ),
    language_column: str = Option(None, metavar="COLUMN", help="Each document's language."),
    source_language: str = Option(
        None, metavar="CODE", help="Word method: the language of --train, if not en."
    ),
    dictionary: str = Option(
        None, metavar="FILE", help="Word method: word pairs, in place of Wiktionary's."
    ),
    prevalence: list[str] = Option(
        None, metavar="CLASS=SHARE", help="Word method: a class's share, if you know it."
    ),
    n_jobs: int = Option(None, "--jobs", metavar="N", help="Processes that score a large file."),
    form: str = Option("table", "--format", metavar="FORM", help="Print a table, csv or json."),
    everything: bool = Option(False, "--all", help="Print every table."),
    report: str = Option(None, metavar="FILE", help="Write an HTML report."),
    scores: str = Option(None, metavar="FILE", help="Write each row's probabilities."),
    save: str = Option(None, metavar="FILE", help="Write the fitted model."),
) -> None:
    """Estimate each class's share of a collection, with an interval."""
    if form not in ("table", "csv", "json"):
        raise ValueError(f"--format is table, csv or json, not {form!r}.")
    study_file = StudyFile(study, _typed(context)) if study else None
    found = analyse(**_arguments(context, "form", "everything"), progress=True, _study=study_file)
    written = [path for path in (save, scores, report) if path]
    for kind, lines in [("Warning:", found.warnings), ("Note:", found.notes), ("Wrote", written)]:
        for line in lines:
            _tell(f"{kind} {line}")
    if form == "table":
        _print_result(found.to_text(everything))
    else:
        _print_result(found.to_csv() if form == "csv" else found.to_json())


def _print_result(answer: str) -> None:
    try:
        print(printable(answer).rstrip("\n"), flush=True)
    except OSError as error:
        # Or Python would try again on its way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(f"Cannot write the result: {error.strerror}.") from None


@app.command("sample")
def _sample(
    context: typer.Context,
    study: str = _STUDY,
    path: str = Option(
        None, "--out", metavar="FILE", help="The .xlsx, .csv or .tsv file; by default check-N.xlsx."
    ),
    n: int = Option(
        None, "-n", metavar="N", help="The sample's size, checked rows included; 100 by default."
    ),
    margin: float = Option(
        None, metavar="POINTS", help="In place of -n, draw enough rows for this margin of error."
    ),
    data: list[str] = _DATA,
    train: list[str] = _TRAIN,
    codebook: str = _CODEBOOK,
    preset: str = _PRESET,
    model: str = _MODEL,
    predictions: list[str] = _PREDICTIONS,
    several: bool = _SEVERAL,
    other: bool = _OTHER,
    tone: bool = _TONE,
    checked: list[str] = _CHECKED,
    by: list[str] = _BY,
    weight: str = _WEIGHT,
    text: str = _TEXT,
    label: list[str] = _LABEL,
    classes: list[str] = _CLASSES,
    language: str = _LANGUAGE,
    encoding: str = _ENCODING,
    sheet: str = _SHEET,
    random_state: int = _SEED,
) -> None:
    """Write a random sample for people to label, or extend the one under --checked."""
    path = path or next_sheet(checked)
    labels = write_sample(path=path, **_arguments(context, "path"))["label"]
    n_open = labels.str.contains(r"^$|\?(?:;|$)").sum()  # Blank, or with a question mark.
    n_kept = (labels != "").sum()
    kept = f" and {n_kept:,} earlier labels" if n_kept else ""
    _tell(f"Wrote {path}, with {n_open:,} documents to check{kept}.")
    if tone and not path.lower().endswith(".xlsx"):
        _tell("Write labels such as 'food;price (negative)', or 'none'.")


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app()
