"""The ``cltq`` command. It only reads flags; `cltq.analyse` does the work."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import cltq

__all__ = ["main"]

app = typer.Typer(
    help="Estimate class shares in any language from labelled documents in another.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class _Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class _Command(TyperCommand):
    """Refuses a flag that is given twice, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = [a.split("=", 1) if a.startswith("--") else [a] for a in args]
        words = [word for pair in pairs for word in pair]
        for option in (option for option in self.params if not option.multiple):
            values = {b for a, b in pairwise(words) if a in option.opts}
            if len(values) > 1:
                with _plain_errors():
                    raise ValueError(f"{option.opts[0]} is given twice, and takes one value.")
        return super().parse_args(ctx, args)


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


_Data = Annotated[list[Path], _flag("FILE", "The documents, or - for standard input. Repeat it.")]
_Predictions = Annotated[
    list[str] | None, _flag("COLUMN", "Another model's labels or probabilities.")
]
_Weight = Annotated[str | None, _flag("COLUMN", "Survey weights.")]
_Language = Annotated[str | None, _flag("CODE", "The data's language, such as de.")]
_Text = Annotated[str | None, _flag("COLUMN", "The column of documents, if not 'text'.")]
_Encoding = Annotated[str | None, _flag("NAME", "The files' encoding, if it cannot be told.")]
_Sheet = Annotated[str | None, _flag("NAME", "The sheet, if a workbook has several tables.")]
_Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The random seed.")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
            yield
    except (ValueError, OSError, ImportError) as error:
        print(f"Error: {error}", file=sys.stderr)
        raise typer.Exit(2) from None


def _pairs(values: list[str] | None, flag: str, example: str) -> Iterator[tuple[str, str]]:
    for value in values or []:
        name, _, rest = value.partition("=")
        if not name.strip() or not rest.strip() or "=" in rest:
            raise ValueError(f"{flag} {value!r} should look like {flag} {example}, once a class.")
        yield name.strip(), rest.strip()


def _share(text: str) -> float:
    try:
        return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"--prevalence needs a share such as 0.8, not {text!r}.") from None


def _version(wanted: bool) -> None:
    if wanted:
        print(cltq.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Take the flags that stand before a command."""


@app.command("estimate", cls=_Command)
def _estimate(
    data: _Data,
    train: Annotated[list[Path] | None, _flag("FILE", "Labelled documents.")] = None,
    preset: Annotated[
        str | None, _flag("NAME", "sentiment: built-in examples, in place of --train.")
    ] = None,
    model: Annotated[Path | None, _flag("FILE", "A saved model, in place of --train.")] = None,
    predictions: _Predictions = None,
    scorer: Annotated[
        str | None, _flag("KIND", "encoder, or words, the default with --language.")
    ] = None,
    encoder: Annotated[
        str | None, _flag("NAME", "Another sentence encoder, or its folder.")
    ] = None,
    max_documents: Annotated[
        int | None, _flag("N", "How many documents the encoder reads; 5000 by default.")
    ] = None,
    language: _Language = None,
    language_column: Annotated[
        str | None, _flag("COLUMN", "Each document's language, if not to be detected.")
    ] = None,
    source_language: Annotated[
        str | None, _flag("CODE", "The language of --train, if not en.")
    ] = None,
    dictionary: Annotated[
        Path | None, _flag("FILE", "Word pairs, in place of Wiktionary's.")
    ] = None,
    checked: Annotated[
        Path | None, _flag("FILE", "A sample of the data, with labels filled in.")
    ] = None,
    text: _Text = None,
    label: Annotated[str | None, _flag("COLUMN", "The column of labels, if not 'label'.")] = None,
    classes: Annotated[
        list[str] | None, _flag("CLASS=LABELS", "Such as positive=4,5. Repeat it.")
    ] = None,
    by: Annotated[
        list[str] | None, _flag("COLUMN", "Also estimate each group. Repeat it to cross them.")
    ] = None,
    date: Annotated[
        str | None, _flag("COLUMN", "Also estimate each period of these dates.")
    ] = None,
    per: Annotated[
        str | None, _flag("PERIOD", "day, week, month (default), quarter or year.")
    ] = None,
    date_format: Annotated[
        str | None, _flag("FORMAT", "Such as %d/%m/%Y, if it is ambiguous.")
    ] = None,
    weight: _Weight = None,
    focus: Annotated[str | None, _flag("CLASS", "The class that the report is about.")] = None,
    examples: Annotated[int, _flag("N", "Quote so many documents of each class in it.")] = 0,
    prevalence: Annotated[
        list[str] | None, _flag("CLASS=SHARE", "The data's mix, if known.")
    ] = None,
    confidence: Annotated[float, _flag("LEVEL", "The intervals' confidence.")] = 0.95,
    seed: _Seed = 0,
    jobs: Annotated[int | None, _flag("N", "Processes that score a large file.")] = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
    output: Annotated[
        _Format, typer.Option("--format", help="How to print the result.")
    ] = _Format.table,
    report: Annotated[Path | None, _flag("FILE", "Write an HTML report.")] = None,
    scores: Annotated[Path | None, _flag("FILE", "Write each row's probabilities.")] = None,
    save: Annotated[Path | None, _flag("FILE", "Write the fitted model.")] = None,
) -> None:
    """Estimate each class's share of a collection, with an interval."""
    with _plain_errors():
        rule: dict[str, list[str]] = {}
        for name, labels in _pairs(classes, "--classes", "positive=4,5"):
            rule.setdefault(name, []).extend(filter(str.strip, labels.split(",")))
        mix = {
            name: _share(share)
            for name, share in _pairs(prevalence, "--prevalence", "positive=0.8")
        }
        found = cltq.analyse(
            data,
            train=train or None,
            preset=preset,
            predictions=predictions,
            scorer=scorer,
            encoder=encoder,
            max_documents=max_documents,
            language_column=language_column,
            language=language and language.lower(),
            model=model,
            source_language=source_language and source_language.lower(),
            dictionary=dictionary,
            checked=checked,
            text=text,
            label=label,
            classes=rule,
            by=by,
            date=date,
            per=per,
            date_format=date_format,
            weight=weight,
            focus=focus,
            examples=examples,
            scores=scores,
            report=report,
            save=save,
            prevalence=mix,
            confidence=confidence,
            encoding=encoding,
            sheet=sheet,
            random_state=seed,
            n_jobs=jobs,
            progress=True,
        )
        for kind, messages in [("Warning", found.warnings), ("Note", found.notes)]:
            sys.stderr.writelines(f"{kind}: {message}\n" for message in messages)
        sys.stderr.writelines(f"Wrote {path}\n" for path in (save, scores, report) if path)
        formats = {"table": found.to_text, "csv": found.to_csv, "json": found.to_json}
        try:
            print(formats[output]().rstrip("\n"), flush=True)
        except OSError as error:
            # Or Python would try again on its way out, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):
                raise OSError(f"Cannot write the result: {error.strerror}.") from None


@app.command("sample", cls=_Command)
def _sample(
    data: _Data,
    out: Annotated[Path, _flag("FILE", "The file to write: .csv, .tsv or .xlsx.")],
    n: Annotated[int, _flag("N", "How many documents.", "-n")] = 100,
    by: Annotated[list[str] | None, _flag("COLUMN", "Give each group an equal part.")] = None,
    model: Annotated[Path | None, _flag("FILE", "Favour the documents it is unsure of.")] = None,
    predictions: _Predictions = None,
    weight: _Weight = None,
    text: _Text = None,
    language: _Language = None,
    seed: _Seed = 0,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Write a random sample with an empty label column, to fill in and pass as --checked."""
    with _plain_errors():
        cltq.tables.write_sample(
            data,
            out,
            n,
            text=text,
            language=language,
            encoding=encoding,
            sheet=sheet,
            random_state=seed,
            by=by,
            model=model,
            predictions=predictions,
            weight=weight,
        )
        print(f"Wrote {n:,} documents to {out}. Fill in the labels from the top.", file=sys.stderr)


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app()
