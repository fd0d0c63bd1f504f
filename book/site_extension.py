"""Adds to the site what readers need to run it: the download, and notebooks that can fetch it.

The Pages workflow sets CLTQ_SITE and CLTQ_REPOSITORY to the two addresses.
"""

import os
import re
import zipfile
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx import addnodes

BUNDLE = "cltq-book.zip"
_CONTENTS = ["README.md", "LICENSE", "pyproject.toml", "cltq/**/*.*"]
_CONTENTS += [f"book/*.{suffix}" for suffix in ("ipynb", "md", "png", "svg")]
_CONTENTS += [f"book/{name}.py" for name in ("helpers", "shown", "stored_data", "terminal")]
_CONTENTS += ["book/toy_encoder.py", "book/re*/*", "book/experiments/*"]
_CONTENTS += [f"book/example/{name}" for name in ("*.csv", "*.py", "*.toml", "later/*")]
_CONTENTS += ["book/example/exports/2025-03.csv"]
# What a chapter needs beyond figures, by a name that it uses. `get_encoder` needs torch for its
# toy encoder wherever the corpus is absent.
_EXTRAS = {"QuaNet(": "quanet", "get_encoder(": "encoder", "import quapy": "quapy"}
_ENTRY = re.compile(r"(?:[A-Z]+: )?([\w-]+), [^()]*\((\d{4})\)|(Manski)|The (authors)")
_SETUP = """\
# On its own, as in Colab, this notebook first fetches the rest of the book and installs cltq.
# A folder cltq-book that is already here is used as it is. For a new copy, rename that one.
import os
import shutil
import sys
from tempfile import TemporaryDirectory
from urllib.request import urlretrieve

if not (os.path.exists("helpers.py") and os.path.exists("../cltq")):
    if not os.path.exists("cltq-book"):
        with TemporaryDirectory(dir=".") as scratch:
            shutil.unpack_archive(urlretrieve("{address}")[0], scratch, "zip")
            os.rename(os.path.join(scratch, "cltq-book"), "cltq-book")
    %pip install -q "./cltq-book[{extras}]"
    import cltq  # Stops here if pip failed, so that running the cell again tries again.

    os.chdir("cltq-book/book")
    sys.path.insert(0, os.getcwd())"""


def _configure(app, config):
    # With anything in it, the base theme's own header bar gets hidden twins of the two sidebar
    # buttons, and its script binds those.
    config.html_theme_options["navbar_persistent"] = []
    # Jupyter Book always loads Thebe, which the book does not use. Its script would be written
    # twice into each page, and fail the second time.
    for listener in list(app.events.listeners["env-before-read-docs"]):
        if listener.handler.__name__ == "init_thebe_core":
            app.disconnect(listener.id)
    if repository := os.environ.get("CLTQ_REPOSITORY"):
        config.html_theme_options |= {
            "repository_url": repository,
            "repository_branch": "notebooks",  # Colab opens only what GitHub holds.
            "use_repository_button": True,
            "launch_buttons": {"colab_url": "https://colab.research.google.com"},
        }


def _index_flags(app, tree):
    """Give each flag in a heading a main index entry, which a search puts before all else."""
    for section in list(tree.findall(nodes.section)):
        for flag in re.findall(r"(?<!\S)--\w[\w-]*", section[0].astext()):
            entry = ("single", flag, section["ids"][0], "main", None)
            section.insert(1, addnodes.index(entries=[entry]))


def _anchor_entries(app, tree):
    """Give each entry of the bibliography an anchor, such as ``forman-2008``, for links to it."""
    if not app.env.docname.endswith("bibliography"):
        return
    anchors = app.env.metadata[app.env.docname]["myst_slugs"]
    for entry in tree.findall(nodes.list_item):
        if found := _ENTRY.match(entry.astext()):
            anchor = nodes.make_id(" ".join(filter(None, found.groups())))
            while anchor in anchors:  # The same first author, in the same year.
                anchor += "b"
            entry["ids"].append(anchor)
            anchors[anchor] = entry.line, anchor, found[0]


def _offer_bundle(app, page, template, context, tree):
    button = {"type": "link", "url": context["pathto"](BUNDLE, 1), "text": "Whole book"}
    button |= {"tooltip": "Download all chapters, with cltq", "icon": "fas fa-file-zipper"}
    for group in context["header_buttons"]:
        if group.get("label") == "download-buttons":
            group["buttons"].insert(0, button | {"label": "download-bundle-button"})


def _write_downloads(app, error):
    root, site = Path(app.srcdir), Path(app.outdir)
    with zipfile.ZipFile(site / BUNDLE, "w", zipfile.ZIP_DEFLATED) as bundle:
        for path in sorted({path for pattern in _CONTENTS for path in root.glob(pattern)}):
            if path.is_file() and "__pycache__" not in path.parts:
                bundle.write(path, Path("cltq-book", path.relative_to(root)))
    address = f"{os.environ.get('CLTQ_SITE', site.as_uri()).rstrip('/')}/{BUNDLE}"
    for path in root.glob("book/*.ipynb"):
        notebook = nbformat.read(path, 4)
        code = "".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
        extras = ",".join(["plot", *(extra for name, extra in _EXTRAS.items() if name in code)])
        setup = nbformat.v4.new_code_cell(_SETUP.format(address=address, extras=extras), id="setup")
        notebook.cells.insert(1, setup)
        notebook.metadata.pop("jupytext")
        (site / "_sources/book").mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, site / "_sources/book" / path.name)


def setup(app):
    app.connect("config-inited", _configure, priority=100)
    app.connect("doctree-read", _index_flags)
    app.connect("doctree-read", _anchor_entries)
    app.connect("html-page-context", _offer_bundle, priority=900)
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True}
