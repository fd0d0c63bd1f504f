"""The example study's commands work as they are printed, in a shell and from the wheel."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jupytext
import pytest

ROOT = Path(__file__).parents[1]
CHAPTER = jupytext.read(ROOT / "book/16-own-data.py").cells
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the blocks are for a POSIX shell")


def printed(markdown):
    """Return the lines of the shell blocks that follow the install."""
    blocks = re.findall(r"(?ms)^```bash\n(.*?)^```", markdown)
    lines = "".join(blocks).splitlines()
    return lines[lines.index("pip install .") + 1 :]


def chapter_lines():
    return printed("\n".join(cell.source for cell in CHAPTER if cell.cell_type == "markdown"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Return a folder outside the checkout, in which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    build = ["build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run([sys.executable, "-m", *build], check=True, capture_output=True)
    install = ["pip", "install", "--no-deps", "--no-index", "--target", folder / "site"]
    subprocess.run(
        [sys.executable, "-m", *install, *folder.glob("*.whl")], check=True, capture_output=True
    )
    return folder / "site"


def type_in(lines, example, wheel):
    """Run lines in a shell, from the folder that holds ``book``, and return what they print."""
    path = os.pathsep.join([str(wheel / "bin"), os.path.dirname(sys.executable), os.defpath])
    done = subprocess.run(
        [shutil.which("bash"), "-e", "-c", "\n".join(lines)],
        cwd=example.parents[1],
        env=os.environ | {"PATH": path, "PYTHONPATH": str(wheel)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return " ".join(done.stdout.split())


def test_the_wheel_has_every_file_of_the_package(wheel):
    files = (path.relative_to(ROOT) for path in ROOT.glob("cltq/**/*.*") if path.suffix != ".pyc")
    assert [path for path in files if not (wheel / path).exists()] == []


def test_the_readmes_commands_run_from_the_wheel(example, wheel):
    readme, front = (printed((ROOT / x).read_text("utf-8")) for x in ("README.md", "book/index.md"))
    assert front == readme[:2]
    said = type_in([*readme, "python -c 'import cltq; print(cltq.__file__)'"], example, wheel)
    assert said.startswith("- A first guess")
    assert said.endswith(str(wheel / "cltq/__init__.py"))
    assert "criticise" in (example / "report.html").read_text("utf-8")
    assert (example / "check-1.xlsx").exists()


def test_the_chapters_commands_find_the_change_that_was_built_in(example, wheel):
    said = type_in(chapter_lines(), example, wheel)
    change = (
        r"In market Spain, the share of documents that criticise “delivery” rose [^-]*Confirmed"
    )
    assert re.search(change, said)
    assert said.count("Can you trust the overall shares? Yes") == 2


def test_the_chapter_shows_the_output_of_the_commands_that_it_prints():
    code = "\n".join(cell.source for cell in CHAPTER if cell.cell_type == "code")
    shown = [line for line in chapter_lines() if not line.startswith(("cd ", "cp "))]
    assert re.findall(r'study\.run\("(.*)"\)', code) == shown
