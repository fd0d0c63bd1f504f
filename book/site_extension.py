"""Adds to the site what readers need to run it: the download, and notebooks that can fetch it.

The Pages workflow sets CLTQ_SITE and CLTQ_REPOSITORY to the two addresses.
"""

import os
import zipfile
from pathlib import Path

import nbformat

BUNDLE = "cltq-book.zip"
_CONTENTS = ["README.md", "LICENSE", "pyproject.toml", "book/*.ipynb", "book/*.md", "book/*.svg"]
_CONTENTS += ["book/helpers.py", "book/stored_data.py", "book/re*/*", "cltq/**/*.*"]
# What a chapter needs beyond figures, by a name that it uses.
_EXTRAS = {"QuaNet(": "quanet", "get_encoder(": "encoder"}
_SETUP = """\
# On its own, as in Colab, this notebook first fetches the rest of the book and installs cltq.
import os
import shutil
import sys
from urllib.request import urlretrieve

if not os.path.exists("helpers.py"):
    shutil.unpack_archive(urlretrieve("{address}")[0], format="zip")
    %pip install -q "./cltq-book[{extras}]"
    os.chdir("cltq-book/book")
    sys.path.insert(0, os.getcwd())"""


def _configure(app, config):
    # With anything in it, the base theme's own header bar gets hidden twins of the two sidebar
    # buttons, and its script binds those.
    config.html_theme_options["navbar_persistent"] = []
    if repository := os.environ.get("CLTQ_REPOSITORY"):
        config.html_theme_options |= {
            "repository_url": repository,
            "repository_branch": "notebooks",  # Colab opens only what GitHub holds.
            "use_repository_button": True,
            "launch_buttons": {"colab_url": "https://colab.research.google.com"},
        }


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
    app.connect("html-page-context", _offer_bundle, priority=900)
    app.connect("build-finished", _write_downloads)
    return {"parallel_read_safe": True}
