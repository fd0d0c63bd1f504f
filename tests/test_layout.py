"""Imports point one way, none is hidden, and no private name leaves its folder."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import cltq

ROOT = Path(cltq.__file__).parent
# Each part may import those before it, and no other. The maintainer's page draws this.
PAPERS = "text dictionary corpus pivots projections quantifiers datasets evaluation plots".split()  # noqa: SIM905
ORDER = ["support", *PAPERS, "inference", "sentences", "presets", "model", "study", "tables", "cli"]
TREES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text("utf-8"))
    )
    for path in ROOT.rglob("*.py")
}


def imports(module):
    """Return the dotted name of everything that a module takes from the package."""
    names = []
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name for name in names if name.partition(".")[0] == "cltq"]


def part(name):
    return name.split(".")[1]


def modules_in(prefix):
    return [module for module in TREES if f"{module}.".startswith(f"cltq.{prefix}.")]


def parts_used_by(prefix):
    return {part(name) for module in modules_in(prefix) for name in imports(module)}


def test_the_package_has_these_parts_and_no_others():
    assert {part(module) for module in TREES if module != "cltq"} == set(ORDER)


@pytest.mark.parametrize("name", ORDER)
def test_imports_point_one_way(name):
    assert parts_used_by(name) <= set(ORDER[: ORDER.index(name) + 1])


def test_there_is_no_circle():
    def home(name):
        return name if name in TREES else name.rpartition(".")[0]

    graph = {module: set(map(home, imports(module))) for module in TREES}
    assert set(TopologicalSorter(graph).static_order()) == set(TREES)


def test_no_import_is_hidden():
    hiding = {"__getattr__", "__import__", "import_module", "resolve_name", "TYPE_CHECKING"}
    for module, tree in TREES.items():
        names = {
            getattr(node, key, None) for node in ast.walk(tree) for key in ("id", "name", "attr")
        }
        assert not names & hiding, module


def test_inference_knows_nothing_of_text():
    assert parts_used_by("inference") <= {"inference", "quantifiers", "support"}
    used = " ".join(name for module in modules_in("inference") for name in imports(module))
    assert not [name for name in ("spool", "content", "delimited", "texts") if name in used]


def test_the_readers_of_files_do_no_statistics():
    used = [name for module in modules_in("study.files") for name in imports(module)]
    assert all(name.startswith(("cltq.study.files.", "cltq.support.")) for name in used)


def test_importing_needs_no_extra():
    code = "import sys, cltq; print({'torch', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("folder", ORDER)
def test_private_names_stay_in_their_folder(folder):
    modules = modules_in(folder)
    nodes = [node for module in modules for node in ast.walk(TREES[module])]
    for module in modules:
        for name in imports(module):
            owner, private, _ = name.removesuffix(".__version__").partition("._")
            assert not private or f"{module}.".startswith(f"{owner}."), f"{module} takes {name}"
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    own |= {getattr(node, "name", None) or getattr(node, "id", None) for node in nodes}
    used = {node.attr for node in attributes if node.attr[0] == "_" and node.attr[1] != "_"}
    assert used - own <= {"_replace"}  # Of a named tuple.


def test_no_function_is_long():
    for module, tree in TREES.items():
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            statements = [inner for inner in ast.walk(node) if isinstance(inner, ast.stmt)]
            assert len(statements) <= 45, f"{module}.{node.name}"
