"""The README and the book must match the product."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import jupytext
import numpy as np
import pandas as pd
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from cltq.cli import app
from cltq.sentences import DEFAULT

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "book/index.md", *sorted(ROOT.glob("book/reference/*.md"))]
CHAPTERS = sorted({path.stem for path in ROOT.glob("book/[0-9]*")})


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [
        shlex.split(line)[1:]
        for line in lines
        if line.startswith("cltq ") and "--study" not in line
    ]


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
    for cell in notebook.cells:
        assert not re.search(r"\{[\w:]+\}`|\[\]\(", cell.source), "JupyterLab would show this raw"
        if "image/png" in str(cell.get("outputs")):
            assert len(cell.metadata["mystnb"]["image"]["alt"]) > 20
    assert "SYNTHETIC" not in outputs, "stored outputs must come from the real corpus"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda p: p.name
)
def test_examples_run(page, wiktionary, task, encoder, model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(encoder, DEFAULT)  # A folder of that name is taken before the hub is asked.
    task.train.rename(columns={"rating": "stars"}).to_csv("en.csv")
    reviews = task.target_pool.rename(columns={"domain": "product"})
    reviews.assign(market=np.resize(["DE", "AT"], len(reviews))).to_csv("reviews.csv")
    task.test.to_csv("more.csv")
    model.save("shop.cltq")
    for arguments in commands(page):
        done = CliRunner().invoke(app, arguments)
        assert done.exit_code == 0, done.output
        if arguments[0] == "sample":
            fill_in(arguments[-1], reviews.drop_duplicates("text").set_index("text")["label"])
    for code in blocks(page, "python"):
        exec(code, {"__name__": "__main__"})
        assert "positive" in capsys.readouterr().out


def fill_in(path, truth):
    """Play the person who fills in a workbook."""
    sample = pd.read_excel(path, engine="calamine")
    labels = sample["text"].map(truth)
    sample.assign(label=labels).to_excel(path, index=False)


def test_every_flag_is_documented():
    page = (ROOT / "book/reference/command.md").read_text("utf-8")
    flags = {flag for c in get_command(app).commands.values() for p in c.params for flag in p.opts}
    assert {flag for flag in flags if not re.search(rf"### .*`{flag}[ `]", page)} == set()


def test_headline_figures_are_the_stored_ones():
    def stored(name):
        return pd.read_csv(ROOT / f"book/results/{name}.csv", comment="#")

    readme = " ".join(PAGES[0].read_text("utf-8").split())
    wide = pd.concat(map(stored, ["wide", "wide-rivals"])).query(
        "family not in ['domains', 'tweets']"
    )
    tables = dict([*wide.groupby("method")])
    for name in ("cltq", "cltq, family left out", "EMQ, calibrated", "CC", "constant guess"):
        errors, coverage = tables[name]["AE"], tables[name]["coverage"]
        row = f"{errors.mean():.3f} ± {errors.sem():.3f} | {errors.max():.3f} |"
        if coverage.notna().all():
            width = tables[name]["width"].mean()
            row += f" {coverage.mean():.0%} | {coverage.min():.0%} | {width:.2f} |"
        assert row in readme
    errors = stored("open").pivot_table("error", "kind", "method")
    worst = stored("open").query("method == 'cltq, family left out'").groupby("kind")["error"].max()
    for kind in ("many", "unseen", "several", "described"):
        row = errors.loc[kind, ["cltq, family left out", "simple rival", "constant guess"]]
        assert " | ".join(f"{error:.2f}" for error in [*row, worst[kind]]) in readme
    papers = [
        stored(name).query("measure == 'AE'") for name in ("quantification", "published-2019")
    ]
    ours, published = (
        table.groupby(["projection", "quantifier"])["value"].mean() for table in papers
    )
    for method in [("DCI", "CC"), ("DCI", "PACC"), ("DCI", "QuaNet"), ("SCL", "ACC")]:
        assert f"{' + '.join(method)} | {ours[method]:.3f} | {published[method]:.3f}" in readme
    themes = stored("themes").query("kind == 'mentioned'").copy()
    themes["AE"] = (themes["share"] - themes["true"]).abs()
    errors = themes.pivot_table("AE", "task", "method")[["cltq", "simple rival", "constant guess"]]
    row = [*errors.mean(), errors["cltq"].max()]
    assert " | ".join(f"{error:.2f}" for error in row) in readme
    ours = themes.query("method == 'cltq'").eval("width = high - low")
    width = ours.groupby("task")["width"].mean().mean()
    assert (
        f"off by {100 * ours['AE'].max():.0f} points, its intervals are {100 * width:.0f} "
        in readme
    )
    cells = stored("cells").query("scorer == 'encoder' and level == 'group'")
    wide, narrow = (100 * cells.groupby("checked")["width"].mean()).round(-1)
    assert f"about {wide:.0f} points wide without checks, and about {narrow:.0f} with" in readme


def test_the_diagram_names_the_chapters_that_it_means():
    numbers = {name[3:]: str(int(name[:2])) for name in CHAPTERS}
    labels = ElementTree.parse(ROOT / "book/pipeline.svg").findall(".//{*}text")
    labels = [label for label in labels if "chapter" in (label.text or "")]
    assert len(labels) == 5
    for label in labels:
        meant = [numbers[name] for name in label.get("data-chapters").split()]
        assert re.findall(r"\d+", label.text) == meant


def test_a_link_to_a_chapter_has_that_chapters_number():
    texts = [path.read_text("utf-8") for path in [*PAGES, *ROOT.glob("book/[0-9]*.py")]]
    links = re.findall(r"\[(?:[Cc]hapter[\s#]+)?(\d+)\]\([./a-z]*(\d+)-", "".join(texts))
    assert len(links) > 15
    assert [link for link in links if int(link[0]) != int(link[1])] == []


def test_the_extra_that_runs_the_book_has_all_others():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    assert f"cltq[{','.join(sorted(set(extras) - {'book'}))}]" in extras["book"]
    assert 'pip install ".[book]"' in (ROOT / "book/reference/running.md").read_text("utf-8")


def test_every_stored_table_is_named_by_a_page():
    sources = [*PAGES, *ROOT.glob("book/[0-9]*.py"), ROOT / "book/shown.py"]
    text = "".join(path.read_text("utf-8") for path in sources)
    names = [path.stem for path in ROOT.glob("book/results/*.csv")]
    assert [name for name in names if f'"{name}"' not in text and f"{name}.csv" not in text] == []
