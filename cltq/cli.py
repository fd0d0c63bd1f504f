"""The ``cltq`` command. It only reads flags; `cltq.analyse` does the work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import cltq
from cltq.support.files import check_output

__all__ = ["main"]

app = typer.Typer(
    help="Estimate class shares in one language from labelled documents in another.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".txt"}


class _Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


_Data = Annotated[Path, _flag("FILE", "The documents to estimate.")]
_Language = Annotated[str | None, _flag("CODE", "The data's language, such as de.")]
_Text = Annotated[str | None, _flag("COLUMN", "The column of documents, if not 'text'.")]
_Encoding = Annotated[str | None, _flag("NAME", "The files' encoding, if it cannot be told.")]
_Sheet = Annotated[str | None, _flag("NAME", "The sheet, if a workbook has several tables.")]
_Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The random seed.")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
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


@app.command("estimate")
def _estimate(
    data: _Data,
    train: Annotated[
        Path | None, _flag("FILE", "Labelled documents in the source language.")
    ] = None,
    language: _Language = None,
    model: Annotated[Path | None, _flag("FILE", "A saved model, in place of --train.")] = None,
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
    by: Annotated[str | None, _flag("COLUMN", "Also estimate each group in this column.")] = None,
    date: Annotated[
        str | None, _flag("COLUMN", "Also estimate each period of these dates.")
    ] = None,
    per: Annotated[
        str | None, _flag("PERIOD", "day, week, month (default), quarter or year.")
    ] = None,
    date_format: Annotated[
        str | None, _flag("FORMAT", "Such as %d/%m/%Y, if it is ambiguous.")
    ] = None,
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
    save: Annotated[Path | None, _flag("FILE", "Write the fitted model.")] = None,
) -> None:
    """Estimate each class's share of a collection, with an interval."""
    with _plain_errors():
        for path in filter(None, [report, save]):
            check_output(path, filter(None, [data, train, model, dictionary, checked]))
            if path.suffix.lower() in _TABLE_SUFFIXES:
                raise ValueError(f"{path} is the name of a table; use .html or .cltq for it.")
        if report and save and report.resolve() == save.resolve():
            raise ValueError("--report and --save name the same file.")
        rule: dict[str, list[str]] = {}
        for name, labels in _pairs(classes, "--classes", "positive=4,5"):
            rule.setdefault(name, []).extend(filter(str.strip, labels.split(",")))
        mix = {
            name: _share(share)
            for name, share in _pairs(prevalence, "--prevalence", "positive=0.8")
        }
        found = cltq.analyse(
            data,
            train=train,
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
        if save:
            found.model.save(save)
        if report:
            found.save_report(report)
            print(f"Wrote {report}", file=sys.stderr)
    formats = {"table": found.to_text, "csv": found.to_csv, "json": found.to_json}
    print(formats[output]().rstrip("\n"))


@app.command("sample")
def _sample(
    data: _Data,
    out: Annotated[Path, _flag("FILE", "The file to write: .csv, .tsv or .xlsx.")],
    n: Annotated[int, _flag("N", "How many documents.", "-n")] = 100,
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
        )
        print(f"Wrote {n:,} documents to {out}. Fill in the labels from the top.", file=sys.stderr)


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    app()
