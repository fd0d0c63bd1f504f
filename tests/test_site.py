"""The built site and the report, as a reader meets them."""

import io
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import matplotlib.image
import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import cltq

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_build/html"
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 800}
A4 = {"width": 718, "height": 1047}  # Less margins of a centimetre.
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"
UNFOLD = "document.querySelectorAll('details').forEach(cell => cell.open = true)"
CUT_OFF = """which => [...document.querySelectorAll(`.bd-article ${which}`)]
    .filter(box => getComputedStyle(box).overflowX == "auto")
    .filter(box => box.scrollWidth > box.clientWidth + 2)
    .map(box => box.innerText.slice(0, 40))"""
WIDE_FORMULAS = """[...document.querySelectorAll("mjx-container")].filter(formula => {
    const right = formula.querySelector("mjx-math").getBoundingClientRect().right;
    const edge = document.querySelector(".bd-article").getBoundingClientRect().right;
    return right > edge + 1 && !formula.closest("table");
}).map(formula => formula.textContent.slice(0, 40))"""
# Row labels that lie on one another, once their table is scrolled to its end.
OVERLAPS = """[...document.querySelectorAll(".scrolls")].flatMap(table => {
    table.scrollLeft = table.scrollWidth;
    const labels = [...table.querySelectorAll("tbody th")];
    const boxes = labels.map(label => label.getBoundingClientRect());
    const meet = (a, b) => a != b
        && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return labels.filter((_, n) => boxes.some(box => meet(box, boxes[n])))
        .map(label => label.innerText);
})"""


@pytest.fixture(scope="module")
def site():
    if os.name != "nt":  # Windows has no make, so there the site is built beforehand.
        done = subprocess.run(["make", "book"], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return SITE


@pytest.fixture(scope="module")
def address(site):
    """Serve the site on loopback."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def browser(lacking):
    found = map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])
    if not (path := next(filter(None, found), None)):
        lacking("Chromium is not on the PATH")
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=offline)
        yield browser
        browser.close()


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport=PHONE) as page:
        yield page


@pytest.fixture(scope="module")
def faults(browser, site, address):
    """Visit each page once, with its hidden cells open, and return what is wrong, by kind."""
    paths = sorted(site.glob("book/**/*.html"))
    assert len(paths) > 20
    found, errors = {}, []
    with browser.new_page(viewport=PHONE) as page:
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        for path in [*paths, site / "genindex.html", site / "search.html"]:
            page.goto(f"{address}/{path.relative_to(site).as_posix()}")
            page.evaluate(UNFOLD)
            here = {"wide": page.evaluate(OVERFLOW) > 0, "overlaps": page.evaluate(OVERLAPS)}
            page.evaluate("window.MathJax?.startup?.promise")
            here["formulas"] = page.evaluate(WIDE_FORMULAS)
            page.set_viewport_size(DESKTOP)
            here["desktop"] = page.evaluate(CUT_OFF, ":is(pre, :has(pre))")
            page.set_viewport_size(A4)
            page.emulate_media(media="print")
            here["paper"] = page.evaluate(CUT_OFF, "*")
            page.set_viewport_size(PHONE)
            page.emulate_media(media="screen")
            for kind, fault in (here | {"errors": errors[:]}).items():
                found.setdefault(kind, {}).update({path.name: fault} if fault else {})
            errors.clear()
    return found


def test_no_page_logs_an_error(faults):
    assert faults["errors"] == {}


def test_no_page_is_wider_than_a_phone(faults):
    assert faults["wide"] == {}


def test_no_formula_runs_past_the_edge_of_a_phone(faults):
    assert faults["formulas"] == {}


def test_each_citation_lands_on_its_own_entry(phone, site):
    phone.goto((site / "book/reference/bibliography.html").as_uri())
    pages = "".join(path.read_text("utf-8") for path in site.glob("book/**/*.html"))
    link = r'bibliography.html#([\w-]+)"><span[^>]*>([\w-]+)[^<]*, (\d{4})<'
    citations = set(re.findall(link, pages))
    assert len(citations) > 15
    for anchor, author, year in citations:
        expect(phone.locator(f"li#{anchor}")).to_contain_text(re.compile(f"^{author}, .*{year}"))


def test_no_row_labels_overlap_on_a_phone(faults):
    assert faults["overlaps"] == {}


def test_no_line_of_code_or_output_is_cut_off_on_a_desktop(faults):
    assert faults["desktop"] == {}


def test_nothing_is_cut_off_on_paper(faults):
    assert faults["paper"] == {}


def test_the_menu_and_the_contents_open_on_a_phone_and_give_way(phone, site):
    phone.goto((site / "book/02-counting.html").as_uri())
    for button, link in [("secondary", "Measuring the error"), ("primary", "The corpus")]:
        drawer = phone.locator(f"#pst-{button}-sidebar-modal")
        expect(drawer.get_by_text(link)).to_be_hidden()
        phone.locator(f".{button}-toggle:visible").click()
        drawer.get_by_text(link).click()
        expect(drawer).to_be_hidden()
        expect(phone.get_by_role("heading", name=link)).to_be_in_viewport()


def test_table_1_keeps_its_task_names_in_view(phone, site):
    phone.goto((site / "book/09-evaluation.html").as_uri())
    table = phone.locator("#table-1-of-the-2019-paper .scrolls").first
    assert table.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 50
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0


@pytest.mark.parametrize("query", ["checked", "encoding", "--by"])
def test_a_search_for_a_flag_leads_with_its_entry(phone, address, query):
    phone.goto(f"{address}/search.html?q={query}")
    phone.locator("ul.search a").first.click()
    phone.wait_for_url("**/command.html#*", timeout=5000)
    expect(phone.locator(":target > h3")).to_contain_text("--" + query.lstrip("-"))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_report_fits_a_phone_and_prints_its_bars(phone, model, task, tmp_path, theme):
    def picture(selector):
        shot = phone.locator(selector).first.screenshot()
        return matplotlib.image.imread(io.BytesIO(shot))[..., :3]

    data = task.target_pool.assign(shop="A shop with a very long name indeed, in " + task.language)
    cltq.analyse(data, model=model, by=["domain", "shop"], date="date", report=tmp_path / "r.html")
    phone.emulate_media(color_scheme=theme)
    phone.goto((tmp_path / "r.html").as_uri())
    for width in (390, 320):
        phone.set_viewport_size(PHONE | {"width": width})
        assert phone.evaluate(OVERFLOW) <= 0
    for selector in (".h1", ".verdict", ".bars th[scope=row]"):
        grey = picture(selector).mean(axis=2)
        assert (np.median(grey) < 0.5) == (theme == "dark"), selector
        assert np.ptp(grey[:, 10:]) > 0.6, selector  # Its text stands out, beside any border.

    phone.emulate_media(media="print")
    assert np.median(picture(".h1")) == 1
    phone.add_style_tag(content="* { background: none !important }")  # As printers leave them out.
    expect(phone.locator("svg[role=img] circle").last).to_be_visible()
    pixels = picture(".bars svg")
    assert np.mean(pixels[..., 2] - pixels[..., 0] > 0.2) > 0.1


def _downloaded(site, address, install):
    """Return chapter 2's cells, to fetch from `address` and run `install` in place of pip."""
    cells = nbformat.read(site / "_sources/book/02-counting.ipynb", 4).cells
    setup, *rest = (cell.source for cell in cells if cell.cell_type == "code")
    pip = '%pip install -q "./cltq-book[plot]"'
    setup, count = re.subn(r'"[^"]*/cltq-book.zip"', f'"{address}/cltq-book.zip"', setup)
    assert count == 1 and pip in setup
    return [setup.replace(pip, install), *rest]


def test_a_downloaded_notebook_fetches_the_rest(site, address, tmp_path):
    cells = _downloaded(site, address, 'sys.path.insert(0, os.path.abspath("cltq-book"))')
    last = "import experiments; print(cltq.__file__, len(helpers.results('wide')))"
    command = [sys.executable, "-c", "\n".join([*cells, last])]
    alone = os.environ | {"MPLBACKEND": "agg", "CLTQ_DATA": "", "CLTQ_CACHE": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True)
    assert str(tmp_path / "cltq-book") in done.stdout, done.stderr
    assert (tmp_path / "cltq-book/book/experiments/descriptions.csv").exists()


def test_the_set_up_cell_keeps_the_readers_files(site, address, tmp_path, monkeypatch):
    setup = _downloaded(site, address, "pass")[0]
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helpers.py").write_text("mine")
    exec(setup, {})
    exec(setup, {})  # Again in the same kernel, which is now in the book's folder.
    assert Path.cwd() == tmp_path / "cltq-book/book"
    with zipfile.ZipFile(site / "cltq-book.zip") as bundle:
        files = {tmp_path / name for name in [*bundle.namelist(), "helpers.py"]}
    for path in files:
        path.write_text("mine")
    os.chdir(tmp_path)  # As after a restart.
    exec(setup, {})
    assert Path.cwd() == tmp_path / "cltq-book/book"
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == files
    assert {path.read_bytes() for path in files} == {b"mine"}


def test_the_pages_actions_run_on_node_24():
    first = {"checkout": 5, "setup-python": 6, "configure-pages": 6}
    first |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    workflow = (ROOT / ".github/workflows/pages.yml").read_text()
    used = dict(re.findall(r"uses: actions/(\S+)@v(\d+)", workflow))
    assert used.keys() == first.keys()
    assert [name for name in used if int(used[name]) < first[name]] == []
