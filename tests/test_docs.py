"""The README and the book must match the product."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from cltq.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "book/index.md", *sorted(ROOT.glob("book/reference/*.md"))]
CHAPTERS = sorted({path.stem for path in ROOT.glob("book/[0-9]*")})


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("cltq ")]


@pytest.mark.parametrize("name", CHAPTERS)
def test_pair_is_in_step(name):
    script, notebook = (jupytext.read(ROOT / f"book/{name}.{end}") for end in ("py", "ipynb"))
    cells = [
        [(c.cell_type, c.source, c.metadata.get("tags")) for c in n.cells]
        for n in (script, notebook)
    ]
    assert cells[0] == cells[1], "run make notebooks"
    outputs = str([cell.get("outputs") for cell in notebook.cells])
    assert "image/png" in outputs
    assert "SYNTHETIC" not in outputs, "stored outputs must come from the real corpus"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda p: p.name
)
def test_examples_run(page, wiktionary, task, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task.train.rename(columns={"rating": "stars"}).to_csv("en.csv")
    task.target_pool.rename(columns={"domain": "Kategorie", "date": "Datum"}).to_csv("de.csv")
    task.test.to_csv("more.csv")
    model.save("de.cltq")
    for arguments in commands(page):
        done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, done.output
        if arguments[0] == "sample":  # Play the person who fills it in.
            sample, truth = pd.read_csv(arguments[-1]), task.target_pool.set_index("text")["label"]
            sample.assign(label=sample["text"].map(truth)).to_csv(arguments[-1])
    for code in blocks(page, "python"):
        Path("example.py").write_text(code, "utf-8")
        done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
        assert "positive" in done.stdout, done.stderr


def test_every_flag_is_documented():
    page = (ROOT / "book/reference/command.md").read_text("utf-8")
    flags = {flag for c in get_command(app).commands.values() for p in c.params for flag in p.opts}
    assert {flag for flag in flags if f"{flag} " not in page} == set()


def test_readme_figures_are_the_stored_ones():
    paper, field = (
        pd.read_csv(ROOT / f"book/results/{n}.csv", comment="#")
        for n in ("quantification", "field")
    )
    paper = paper.query("measure == 'AE' and projection == 'DCI' and quantifier == 'PACC'")
    tables = [paper.rename(columns={"value": "AE"})]
    tables += [
        field[field["method"] == name] for name in ("paper recipe", "no labels", "calibrated")
    ]
    for table in tables:
        errors = [*table.groupby("language")["AE"].mean(), table["AE"].mean()]
        assert " | ".join(f"{error:.3f}" for error in errors) in PAGES[0].read_text("utf-8")


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    code = blocks(PAGES[0], "python")[0] + "\nimport cltq.report._page as r"
    code += "\nprint(r._TEMPLATES.get_template('page.html').filename)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert str(tmp_path / "site") in done.stdout, done.stderr
