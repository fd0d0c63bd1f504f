"""The ``cltq`` command. It only reads flags; `cltq.analyse` does the work."""

import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from inspect import Parameter, Signature
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

import cltq
from cltq.support.messages import IN_COMMAND, argument

__all__ = ["main"]

# Each flag's type, what it takes, its help, and any default. An ellipsis makes it required.
_SHARED: dict[str, Any] = {
    "--data": (list[Path], "FILE", "The documents, or - for standard input. Repeat it.", ...),
    "--train": (list[Path], "FILE", "Labelled documents."),
    "--codebook": (Path, "FILE", "Columns class and description; also with --train."),
    "--preset": (str, "NAME", "sentiment: built-in examples, in place of --train."),
    "--model": (Path, "FILE", "A saved model, in place of --train."),
    "--predictions": (list[str], "COLUMN", "Another model's labels or probabilities."),
    "--several": (bool, "", "A text may be in any number of classes.", False),
    "--other": (bool, "", "Add the class 'other': none of these.", False),
    "--checked": (list[Path], "FILE", "A filled-in sample, of any export. Repeat it."),
    "--by": (list[str], "COLUMN", "Groups, to estimate each or sample each alike. Repeat it."),
    "--weight": (str, "COLUMN", "Survey weights."),
    "--text": (str, "COLUMN", "The column of documents, if not 'text'."),
    "--label": (list[str], "COLUMN", "The labels, if not 'label'; or 0/1 columns."),
    "--classes": (list[str], "CLASS=LABELS", "Such as positive=4,5. Repeat it."),
    "--language": (str, "CODE", "The data's language, such as de."),
    "--encoding": (str, "NAME", "The files' encoding, if it cannot be told."),
    "--sheet": (str, "NAME", "The sheet, if a workbook has several tables."),
    "--seed": (int, "N", "The random seed.", 0),
}
_ESTIMATE: dict[str, Any] = {
    "--date": (str, "COLUMN", "Also estimate each period."),
    "--per": (str, "PERIOD", "day, week, month (default), quarter, year."),
    "--date-format": (str, "FORMAT", "Such as %d/%m/%Y, if in doubt."),
    "--value": (list[str], "CLASS=NUMBER", "For a mean."),
    "--focus": (str, "CLASS", "The class that the report is about."),
    "--examples": (int, "N", "Quote so many documents of each kind.", 0),
    "--confidence": (float, "LEVEL", "The intervals' confidence.", 0.95),
    "--scorer": (str, "KIND", "encoder, or words, the default with --language."),
    "--encoder": (str, "NAME", "Another sentence encoder, or its folder."),
    "--max-documents": (int, "N", "Read so many; by default, as many as help."),
    "--language-column": (str, "COLUMN", "Each document's language."),
    "--source-language": (str, "CODE", "That of --train, if not en."),
    "--dictionary": (Path, "FILE", "Word pairs, if not Wiktionary's."),
    "--prevalence": (list[str], "CLASS=SHARE", "The mix, if known."),
    "--jobs": (int, "N", "Processes that score a large file."),
    "--format": (str, "FORM", "Print a table, csv or json.", "table"),
    "--all": (bool, "", "Print every table.", False),
    "--report": (Path, "FILE", "Write an HTML report."),
    "--scores": (Path, "FILE", "Write each row's probabilities."),
    "--save": (Path, "FILE", "Write the fitted model."),
}
_SAMPLE: dict[str, Any] = {
    "--out": (Path, "FILE", "The file to write: .xlsx, .csv or .tsv.", ...),
    "-n": (int, "N", "How many documents, with any checked ones.", 100),
    "--margin": (float, "POINTS", "In place of -n: enough for ± this."),
}
_ATTACHED = re.compile(r"^(--[a-z-]+)=|^(-n)(?=\d)")  # A flag, with its value in the same word.


class _Commands(TyperGroup):
    """Gives errors and warnings as plain messages, and lets no repeated flag silently win."""

    def invoke(self, ctx: Any) -> Any:
        words = [word for arg in ctx.args for word in filter(None, _ATTACHED.split(arg))]
        token = IN_COMMAND.set(True)
        try:
            for flag, (kind, *_) in (_SHARED | _ESTIMATE | _SAMPLE).items():
                values = {value for word, value in pairwise(words) if word == flag}
                if len(values) > 1 and kind in (str, int, float, Path):
                    raise ValueError(f"{flag} is given twice, and takes one value.")
            with warnings.catch_warnings():
                warnings.showwarning = lambda note, *_: print(f"Note: {note}", file=sys.stderr)
                return super().invoke(ctx)
        except (ValueError, OSError, ImportError) as error:
            print(f"Error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None
        finally:
            IN_COMMAND.reset(token)


app = typer.Typer(
    cls=_Commands,
    help="Estimate class shares in any language from labelled documents in another.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _command(flags: dict[str, Any]) -> Callable[[Any], Any]:
    """Make a function a command, whose keyword arguments are these flags."""
    parameters = [Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    for flag, (kind, metavar, text, *default) in flags.items():
        option = typer.Option(default[0] if default else None, flag, metavar=metavar, help=text)
        name = argument(flag.lstrip("-"))
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind))

    def register(work: Any) -> Any:
        work.__signature__ = Signature(parameters)
        return app.command(work.__name__.strip("_"))(work)

    return register


def _pairs(values: list[str] | None, flag: str, example: str) -> Iterator[tuple[str, str]]:
    for value in values or []:
        name, _, rest = value.partition("=")
        if not name.strip() or not rest.strip() or "=" in rest:
            raise ValueError(f"{flag} {value!r} should look like {flag} {example}, once a class.")
        yield name.strip(), rest.strip()


def _numbers(values: list[str] | None, flag: str) -> dict[str, float]:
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


def _arguments(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags as the arguments of the same names take them."""
    rule: dict[str, list[str]] = {}
    for name, labels in _pairs(flags["classes"], "--classes", "positive=4,5"):
        parts = labels.split(",")
        # A label with a letter may itself hold commas.
        runs = (",".join(parts[a:b]) for a, b in combinations(range(len(parts) + 1), 2))
        worded = [run for run in runs if any(map(str.isalpha, run))]
        rule.setdefault(name, []).extend(dict.fromkeys(filter(str.strip, parts + worded)))
    for key, flag in [("prevalence", "--prevalence"), ("values", "--value")]:
        if key in flags:
            flags[key] = _numbers(flags[key], flag)
    codes = {key: flags[key].lower() for key in ("language", "source_language") if flags.get(key)}
    return flags | codes | {"classes": rule}


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(cltq.__version__)
        raise typer.Exit


@_command(_SHARED | _ESTIMATE)
def _estimate(context: typer.Context, **flags: Any) -> None:
    """Estimate each class's share of a collection, with an interval."""
    form, everything = flags.pop("format"), flags.pop("all")
    if form not in ("table", "csv", "json"):
        raise ValueError(f"--format is table, csv or json, not {form!r}.")
    found = cltq.analyse(**_arguments(flags), progress=True)
    written = filter(None, map(flags.get, ("save", "scores", "report")))
    for kind, lines in [("Warning:", found.warnings), ("Note:", found.notes), ("Wrote", written)]:
        sys.stderr.writelines(f"{kind} {line}\n" for line in lines)
    answer = found.to_text(everything) if form == "table" else getattr(found, f"to_{form}")()
    try:
        print(answer.rstrip("\n"), flush=True)
    except OSError as error:
        # Or Python would try again on its way out, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(f"Cannot write the result: {error.strerror}.") from None


@_command(_SAMPLE | _SHARED)
def _sample(context: typer.Context, **flags: Any) -> None:
    """Write a random sample to fill in and pass as --checked, or top one up."""
    if getattr(context.get_parameter_source("n"), "name", None) == "DEFAULT":
        del flags["n"]
    blank = cltq.tables.write_sample(**_arguments(flags))["label"] == ""
    kept = f", and kept {(~blank).sum():,} labels" * bool(flags["checked"])
    print(f"Wrote {blank.sum():,} documents to check to {flags['path']}{kept}.", file=sys.stderr)


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app()
