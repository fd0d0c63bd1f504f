import copy
import gc
import gzip
import os
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from toy_encoder import make_encoder

import cltq
from cltq.sentences import SMALL, DocumentEncoder, EncoderError
from experiments.field import fit_field

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


BOOK = Path(__file__).parents[1] / "book"
STORED_DATA = runpy.run_path(str(BOOK / "stored_data.py"))["is_here"]()


def pytest_sessionstart():
    # With torch loaded, the collector would spend much of the run walking the libraries' objects.
    gc.set_threshold(100_000)


def pytest_sessionfinish():
    gc.freeze()  # And seconds more on its way out.


def pytest_collection_modifyitems(items):
    # These take longest, and would leave the other worker idle if they came last.
    items.sort(key=lambda item: item.path.name not in ("test_site.py", "test_chapters.py"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("webis") and not STORED_DATA:
        pytest.skip("the stored run's copy of Webis-CLS-10 is not under CLTQ_DATA")


@pytest.fixture(scope="session")
def lacking():
    """Return what to call where a browser or a model is missing."""
    return pytest.fail if os.environ.get("CLTQ_TEST_EVERYTHING") else pytest.skip


@pytest.fixture(scope="session")
def small_encoder(lacking):
    """The stored figures come from the default encoder, but tests may need only the small one."""
    try:
        DocumentEncoder.pinned(SMALL)(["Is it here?"])
    except EncoderError as error:
        lacking(str(error))
    return SMALL


@pytest.fixture
def example(small_encoder, tmp_path):
    """Return a copy of the example study that uses the small encoder, in a folder ``book``."""
    from terminal import copy_example  # It needs IPython, which `make versions` does not install.

    folder = copy_example(BOOK / "example", tmp_path / "book/example")
    with (folder / "study.toml").open("a") as study:
        study.write(f'encoder = "{small_encoder}"\n')
    return folder


@pytest.fixture(scope="session")
def _server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, length = self.server.files.get(self.path[1:], (None, 0))
            refused = body == b"403" or not self.headers["User-Agent"].startswith("cltq/")
            self.send_response(403 if refused else 404 if body is None else 200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def serve(_server, monkeypatch):
    """Point every download at a loopback server, and return a function that stocks it."""
    _server.files = {}
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for module in ("datasets.webis", "datasets.wide", "dictionary"):
        monkeypatch.setattr(f"cltq.{module}._ADDRESS", f"http://127.0.0.1:{_server.server_port}/")

    def put(name, body, length=None):
        _server.files[name] = body, length or len(body)

    return put


@pytest.fixture
def no_data(tmp_path, monkeypatch):
    """Hide the machine's data, and return an empty cache folder."""
    monkeypatch.delenv("CLTQ_DATA", raising=False)
    monkeypatch.setenv("CLTQ_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def dsl():
    def pack(entries):
        senses = (f"{word}\n\t[b]~[/b] [p]<n>[/p]\n\t[m1]{line}[/m]\n\n" for word, line in entries)
        return gzip.compress(('#NAME "Test"\n\n' + "".join(senses)).encode("utf-16-le"), mtime=0)

    return pack


@pytest.fixture
def wiktionary(no_data, dsl, task):
    """Put the synthetic dictionary where Wiktionary's German one belongs."""
    (no_data / "wiktionary").mkdir(parents=True)
    (no_data / "wiktionary/en-de-enwiktionary.dsl.dz").write_bytes(dsl(task.dictionary.items()))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def _multilingual(encoder, task):
    return cltq.MultilingualQuantifier(encoder).fit(task.train["text"], task.train["label"])


@pytest.fixture
def multilingual(_multilingual):
    return copy.deepcopy(_multilingual)


@pytest.fixture(scope="session", autouse=True)
def _own_vectors(tmp_path_factory):
    """Keep the tests' sentence vectors out of the user's cache."""
    folder = tmp_path_factory.mktemp("vectors")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cltq.sentences._cache.cache_folder", lambda: folder)
        yield


@pytest.fixture(scope="session")
def task():
    return cltq.datasets.make_reviews(size=600).with_mix(0.8)


@pytest.fixture(scope="session")
def corpus(task):
    return task.corpus()


@pytest.fixture(scope="session")
def _model(task):
    return fit_field(task)


@pytest.fixture
def model(_model):
    return copy.deepcopy(_model)


@pytest.fixture
def fit(task):
    """Fit on the synthetic task, with any argument replaced."""

    def run(texts=task.train["text"], labels=task.train["label"], target=None, given=None, **more):
        target = task.in_domain["text"] if target is None else target
        model = cltq.CrossLingualQuantifier(**{"dictionary": task.dictionary} | more)
        return model.fit(texts, labels, target, target_prevalence=given)

    return run
