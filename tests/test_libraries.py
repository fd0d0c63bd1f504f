"""What cltq assumes of its libraries. ``make versions`` runs this at both ends of their ranges."""

import errno
import html
import json
import os
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import Mock

import ctranslate2
import huggingface_hub as hub
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from typer.testing import CliRunner

import cltq
from cltq.cli import app
from cltq.sentences import SMALL, DocumentEncoder, EncoderError, _ctranslate, _documents
from cltq.sentences._networks import TorchNetwork, load_network
from cltq.study._command import SampleCommand
from cltq.study.report._page import render
from cltq.tables import read_table, write_sample
from experiments.simulations import export

pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("error:.*load_merged_cells")
@pytest.mark.parametrize("name", ["t.ods", "t.xlsx", "t.xls"])
def test_a_cell_merged_downwards_holds_for_its_rows_in_each_format(name):
    if name == "t.xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("Texts")
        sheet.write(0, 0, "shop")
        sheet.write_merge(1, 2, 0, 0, "north")
        sheet.write(3, 0, "south")
        for row, text in enumerate(["text", "good", "bad", "fair"]):
            sheet.write(row, 1, text)
        book.save(name)
    else:
        rows = {"shop": ["north", "north", "south"], "text": ["good", "bad", "fair"], "n": 1}
        pd.DataFrame(rows).set_index(["shop", "text"]).to_excel(name, merge_cells=True)
    assert read_table(name)["shop"].tolist() == ["north", "north", "south"]


@pytest.mark.parametrize(("days", "shown_as"), [(-1e18, "yyyy-mm-dd"), (1e18, "[h]:mm:ss")])
def test_a_date_out_of_range_gets_one_message(days, shown_as):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "date"])
        sheet.write(1, 0, "good")
        sheet.write(1, 1, days, book.add_format({"num_format": shown_as}))
    done = CliRunner().invoke(app, ["sample", "--data", "t.xlsx", "--out", "s.csv"])
    assert done.exit_code == 2
    assert "is a date in it out of range?" in done.output


@pytest.mark.parametrize("value", ["{=1+1}", "<r>a & b</r>"])
def test_a_text_stays_text_in_a_sample(value):
    data = pd.DataFrame({"text": ["good", "bad", "fair", "{=SUM(1+1)}"], "shop": [value, "x"] * 2})
    write_sample(data, "s.xlsx", 4, by="shop")
    cells = [cell for row in openpyxl.load_workbook("s.xlsx").active for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    found = read_table("s.xlsx")[["text", "shop"]]
    assert sorted(found.to_numpy().tolist()) == sorted(data.to_numpy().tolist())


@pytest.mark.parametrize("hashes", [[2**63 + 1], [2**64 - 2, 2**64 - 1]])
def test_numpy_finds_large_hashes(hashes):
    wanted = np.array([5, hashes[0]], np.uint64)
    assert np.isin(wanted, np.array(hashes, np.uint64)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("platform", "path", "quoted"),
    [
        ("win32", r"C:\data\reviews.csv", r"C:\data\reviews.csv"),
        ("win32", r"C:\my data\R&D.csv", r'"C:\my data\R&D.csv"'),
        ("win32", "C:\\my data\\", r'"C:\my data\\"'),
        ("win32", "o'brien.csv", '"o\'brien.csv"'),
        ("win32", 'the "best"', '"the ""best"""'),
        ("linux", "/my data/$reviews.csv", "'/my data/$reviews.csv'"),
    ],
)
def test_the_next_command_is_quoted_for_the_platforms_shell(platform, path, quoted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        command = SampleCommand({"data": path}, None).text()
    assert command == f"cltq sample --data {quoted} --out check-1.xlsx"


def test_the_reports_commands_name_no_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    (folder := tmp_path / "top secret").mkdir()
    data = export(np.random.default_rng(0), np.full(200, 0.3))
    data.to_csv(folder / "our reviews.csv", index=False)
    sample = data.sample(60, random_state=0)
    sample.assign(label=[*["unsure"] * 9, *sample["label"][9:]]).to_csv(folder / "checks.csv")
    found = cltq.analyse(
        folder / "our reviews.csv", predictions="pred", checked=folder / "checks.csv"
    )
    assert "secret" in found.warnings[0]
    page = html.unescape(render(found))
    assert "cltq sample --data 'our reviews.csv' --checked checks.csv" in page
    assert "secret" not in page


@pytest.fixture
def loopback_hub(tmp_path, monkeypatch):
    """Stand in for Hugging Face, with a server that answers everything with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    download = partial(hub.hf_hub_download, endpoint=address, cache_dir=tmp_path, token=False)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert hub.hf_hub_url(SMALL, "README.md", endpoint=address).startswith(address)
    monkeypatch.setattr(hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(_documents, "_torch_has_gpu", lambda: False)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # Between the client's attempts.
    yield server
    server.shutdown()
    server.server_close()


def failure_to_load():
    with pytest.raises(EncoderError, match="word method") as caught:
        DocumentEncoder(SMALL, "0" * 40).encode(["Gut."])  # No machine holds that revision.
    return str(caught.value)


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (403, "answered 403 Forbidden. Check the name, your token"),
        (404, "answered 404 Not Found. Check the name"),
        (429, "answered 429 Too Many Requests. Try again later."),
        (500, "answered 500 Internal Server Error. Try again later."),
    ],
)
def test_the_hubs_refusal_is_named(loopback_hub, status, cause):
    loopback_hub.status = status
    message = failure_to_load()
    assert cause in message
    assert "Go online" not in message


def test_a_hub_out_of_reach_is_named(loopback_hub):
    loopback_hub.RequestHandlerClass = lambda *_: None  # It hangs up at once.
    assert "cannot be reached. Go online once" in failure_to_load()


def test_offline_mode_is_named(loopback_hub, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    loopback_hub.RequestHandlerClass = lambda *_: None
    assert "offline mode is on. Unset HF_HUB_OFFLINE" in failure_to_load()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "The disk is full."),
        (RuntimeError(f"A {'very ' * 50}long cause\nAnd its details"), "very long cause. You can"),
    ],
)
def test_another_cause_is_named_in_full(loopback_hub, monkeypatch, error, cause):
    monkeypatch.setattr(hub, "hf_hub_download", Mock(side_effect=error))
    assert cause in failure_to_load()


@pytest.mark.parametrize(
    ("torch_has_gpu", "runtime", "precision"),
    [(False, "CTranslateNetwork", "int8"), (True, "TorchNetwork", "float32")],
)
def test_only_a_gpu_that_torch_can_use_counts(torch_has_gpu, runtime, precision, monkeypatch):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.is_available", lambda: torch_has_gpu)
    for name in ("_torch_has_gpu", "_network"):  # Without their memory of this machine.
        monkeypatch.setattr(_documents, name, getattr(_documents, name).__wrapped__)
    monkeypatch.setattr(_documents, runtime, network := Mock())
    monkeypatch.setattr(_documents, "cached", lambda texts, name, *_: name)
    encoder = DocumentEncoder.pinned(SMALL)
    assert _documents._network(encoder) is network.return_value
    assert encoder(["Gut."]) == f"documents/{SMALL}@{encoder.revision}/{precision}/True"


@pytest.fixture
def convert(encoder, no_data, monkeypatch):
    """Return a function that converts the toy encoder, in several blocks."""
    monkeypatch.setattr(_ctranslate, "_BLOCK_ROWS", 7)
    config = json.loads(Path(encoder, "config.json").read_bytes())
    return partial(_ctranslate._converted, encoder, None, config)


def test_the_converted_encoder_is_as_readable_as_any_new_folder(convert, tmp_path):
    (usual := tmp_path / "usual").mkdir()
    folder = convert("int8")
    assert folder.stat().st_mode == usual.stat().st_mode
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("int8", 0.1)])
def test_the_converted_encoder_agrees_with_torch(convert, encoder, precision, tolerance):
    network = load_network(encoder)
    passages = [[number] for number in range(1, len(network.tokenizer))]
    theirs = next(TorchNetwork(encoder, None, prompted=False)([passages]))
    ours = ctranslate2.Encoder(str(convert(precision))).forward_batch(passages).last_hidden_state
    np.testing.assert_allclose(np.asarray(ours)[:, 0], theirs, atol=tolerance)


def test_matrices_are_quantised_as_ctranslate_would():
    from ctranslate2.specs.common_spec import LinearSpec

    matrix = np.random.default_rng(0).standard_normal((50, 16), np.float32)
    matrix[3] = 0
    theirs = LinearSpec()
    theirs.weight = matrix.copy()
    theirs.validate()
    theirs.optimize("int8")
    weight, scales = _ctranslate._quantised(matrix)
    np.testing.assert_array_equal(weight, theirs.weight.numpy(), strict=True)
    np.testing.assert_array_equal(scales, theirs.weight_scale.numpy(), strict=True)
