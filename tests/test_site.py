"""The built site and the report, as a reader meets them. `make book` comes first."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import cltq

SITE = Path(__file__).parents[1] / "_build/html"
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
CUT_OFF = """[...document.querySelectorAll(".bd-article *")]
    .filter(box => getComputedStyle(box).overflowX == "auto")
    .filter(box => box.scrollWidth > box.clientWidth + 2)
    .map(box => box.innerText.slice(0, 40))"""


@pytest.fixture(scope="module")
def site(lacking):
    if not (SITE / "cltq-book.zip").exists():
        lacking("the site is not built")
    return SITE


@pytest.fixture(scope="module")
def phone(lacking):
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if not (path := next(filter(None, found), None)):
        lacking("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
        browser.close()


def test_the_menu_and_the_contents_open_on_a_phone(phone, site):
    phone.goto((site / "book/02-counting.html").as_uri())
    for button, link in [("secondary", "Measuring the error"), ("primary", "The corpus")]:
        target = phone.locator(f"#pst-{button}-sidebar-modal").get_by_text(link)
        expect(target).to_be_hidden()
        phone.locator(f".{button}-toggle:visible").click()
        target.click()
        if button == "secondary":
            phone.mouse.click(5, 400)  # Beside the contents, which closes them.
    phone.wait_for_url("**/03-corpus.html")


def test_no_page_is_wider_than_a_phone(phone, site):
    pages = sorted(site.glob("book/**/*.html"))
    assert len(pages) > 20
    for page in pages:
        phone.goto(page.as_uri())
        assert phone.evaluate(OVERFLOW) <= 0, page.name


def test_nothing_is_cut_off_on_paper(phone, site):
    a4 = {"width": 718, "height": 1047}  # Less margins of a centimetre.
    with phone.context.browser.new_page(viewport=a4, offline=True) as paper:
        paper.emulate_media(media="print")
        for page in site.glob("book/**/*.html"):
            paper.goto(page.as_uri())
            assert paper.evaluate(CUT_OFF) == [], page.name


def test_table_1_keeps_its_task_names_in_view(phone, site):
    phone.goto((site / "book/09-evaluation.html").as_uri())
    table = phone.locator("#table-1-of-the-2019-paper .scrolls").first
    assert table.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 50
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0


def test_the_report_fits_a_phone_and_prints_its_bars(phone, model, task, tmp_path):
    data = task.target_pool.assign(shop="A shop with a very long name indeed, in " + task.language)
    cltq.analyse(data, model=model, by=["domain", "shop"], date="date", report=tmp_path / "r.html")
    phone.goto((tmp_path / "r.html").as_uri())
    assert phone.evaluate(OVERFLOW) <= 0
    phone.emulate_media(media="print")
    phone.add_style_tag(content="* { background: none !important }")  # As printers leave them out.
    expect(phone.locator(".periods .end").last).to_be_visible()
    pixels = matplotlib.image.imread(io.BytesIO(phone.locator(".bars svg").first.screenshot()))
    phone.emulate_media(media="screen")
    assert np.mean(pixels[..., 2] - pixels[..., 0] > 0.2) > 0.1


def test_a_downloaded_notebook_fetches_the_rest(site, tmp_path):
    cells = nbformat.read(site / "_sources/book/02-counting.ipynb", 4).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    # In place of installing the package that came with it, put that first on the path.
    install = '%pip install -q "./cltq-book[plot]"'
    assert install in code
    code = code.replace(install, 'sys.path.insert(0, os.path.abspath("cltq-book"))')
    command = [sys.executable, "-c", f"{code}\nprint(cltq.__file__, len(helpers.results('wide')))"]
    alone = os.environ | {"MPLBACKEND": "agg", "CLTQ_DATA": "", "CLTQ_CACHE": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)
    assert str(tmp_path / "cltq-book") in done.stdout, done.stderr
