"""Runs the commands of the last chapter, in a copy of the example study."""

import contextlib
import runpy
import shlex
import shutil
import tempfile
import tomllib
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import shown
from IPython.display import Markdown, display
from typer.testing import CliRunner

import cltq
from cltq.cli import app


def copy_example(example, folder):
    """Copy the example study as it ships, without what a reader's commands have left in it."""
    shutil.copytree(example, folder, ignore=shutil.ignore_patterns("check-*", "report.html"))
    (folder / "exports/2025-04.csv").unlink(missing_ok=True)
    return folder


class Terminal:
    """A scratch folder that starts as the example's own files."""

    def __init__(self, example):
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = copy_example(example, Path(self._scratch.name, "example"))
        self._script = runpy.run_path(str(self.folder / "fill_in.py"))

    def show(self, name, language):
        """Display a file as a block of code."""
        display(Markdown(f"```{language}\n{(self.folder / name).read_text('utf-8')}```"))

    def show_rows(self, name, first_column, last_column):
        """Display a table's first rows, with the start of each text."""
        rows = cltq.tables.read_table(self.folder / name).loc[:3, first_column:last_column]
        display(shown.show(rows.assign(text=rows["text"].str[:40] + "…"), index=False))

    def run(self, command):
        """Run a line of cltq or of fill_in.py, and print all that it says but its progress."""
        program, *arguments = shlex.split(command)
        with contextlib.chdir(self.folder):
            if program == "python":
                self._script["fill_in"](arguments[-1])
                return
            done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, done.stderr
        lines = done.stderr.splitlines()
        said = [line for line in lines if line.startswith(("Warning", "Note", "Wrote"))]
        print(*said, done.stdout, sep="\n", end="")

    def analyse(self):
        """Return the study's present answer, with a date that is the same on every run."""
        with contextlib.chdir(self.folder):
            found = cltq.analyse(**tomllib.loads(Path("study.toml").read_text("utf-8")))
        return replace(found, date=date(2025, 5, 1))

    def true_shares(self, export):
        """Return each class's share of an export, by the labels that fill_in.py would enter."""
        texts = pd.read_csv(self.folder / export)["text"]
        answers = pd.DataFrame(map(self._script["answers"], texts)).drop(columns="none")
        criticised = answers.eq("criticised").add_suffix(" (negative)")
        return answers.notna().join(criticised).mean().sort_index()
