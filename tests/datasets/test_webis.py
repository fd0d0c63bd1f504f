import hashlib
import io
import socket
import tarfile

import pytest

from cltq import DownloadError
from cltq.datasets import DOMAINS, load_reviews, load_task, webis

NAME = "cls-acl10-processed"
LINE = "gut:2 :2 a\u3000b:1 ::1 #label#:positive\n"


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


GOOD = archive({f"{NAME}/jp/books/train.processed": LINE})


def load():
    return load_reviews("ja", "books", form="processed")


def test_download_once_and_read_processed(no_data, serve):
    serve(f"{NAME}.tar.gz", GOOD)
    assert load()[["text", "label"]].to_numpy().tolist() == [["gut gut a\u3000b :", "positive"]]
    serve(f"{NAME}.tar.gz", b"<html>")
    assert len(load()) == 1


def test_xml_with_checksum(no_data, serve, monkeypatch):
    item = (
        "<item><rating>2.0</rating><title>T</title><summary>Na &amp;quot;ja</summary><text/></item>"
    )
    body = archive({"cls-acl10-unprocessed/de/dvd/test.review": f"<items>{item}</items>"})
    serve("cls-acl10-unprocessed.tar.gz", body)
    with pytest.raises(DownloadError, match="does not match the known hash"):
        load_reviews("de", "dvd", "test")
    monkeypatch.setitem(webis._SHA256, "unprocessed", hashlib.sha256(body).hexdigest())
    assert load_reviews("de", "dvd", "test").iloc[0].tolist()[:3] == ['Na "ja', "negative", 2]


@pytest.mark.parametrize(
    ("body", "length", "message"),
    [
        (b"\n<!DOCTYPE html>", None, "an HTML page"),
        (b"403", None, "403 Client Error"),
        (GOOD[:60], len(GOOD), "Connection broken"),
        (GOOD[:60], None, "cannot be unpacked"),
        (archive({f"{NAME}/other": "x"}), None, "lacks"),
        (archive({"../escaped": "x"}), None, "cannot be unpacked"),
    ],
    ids=["html", "refused", "cut", "truncated", "incomplete", "escaping"],
)
def test_bad_downloads_leave_no_corpus(no_data, serve, body, length, message):
    serve(f"{NAME}.tar.gz", body, length)
    with pytest.raises(DownloadError, match=message):
        load()
    assert not (no_data / NAME).exists()
    assert not list(no_data.parent.rglob("escaped"))


def test_the_home_folder_may_be_a_tilde(serve, tmp_path, monkeypatch):
    for name, value in [("HOME", tmp_path), ("CLTQ_CACHE", "~/cache"), ("CLTQ_DATA", "~/data")]:
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "data").mkdir()
    (tmp_path / f"data/{NAME}.tar.gz").write_bytes(GOOD)
    assert len(load()) == 1
    assert (tmp_path / "cache" / NAME).is_dir()


def test_offline(no_data, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(webis, "_ADDRESS", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        with pytest.raises(DownloadError, match="offline"):
            load()


def test_pools(no_data, serve):
    files = {f"{NAME}/dict/en_jp_dict.txt": "good\t良い\n"}
    for folder in (f"{language}/{domain}" for language in ("en", "jp") for domain in DOMAINS):
        for split in ("train", "test", "unlabeled"):
            lines = [f"{folder}/{split}", f"{folder}/test", "twice"]
            files[f"{NAME}/{folder}/{split}.processed"] = "".join(
                f"{word}:1 #label#:negative\n" for word in lines[: 2 + (split == "train")]
            )
    serve(f"{NAME}.tar.gz", archive(files))
    stand_in, official = (load_task("ja", "dvd", p, "processed") for p in ("stand-in", "official"))
    others = [
        f"jp/{domain}/{split}" for domain in ("books", "music") for split in ("train", "test")
    ]
    assert sorted(stand_in.target_pool["text"]) == sorted([*others, "jp/dvd/train", "twice"])
    assert official.target_pool["text"].tolist() == ["jp/dvd/unlabeled"]
    assert (stand_in.dictionary, official.dictionary.name) == (None, "en_jp_dict.txt")


@pytest.mark.webis
@pytest.mark.parametrize("language", ["de", "fr", "ja"])
def test_real_pools_hold_no_test_text(language):
    task = load_task(language, "music")
    assert task.test["label"].value_counts().tolist() == [1000, 1000]
    assert 9300 < len(task.target_pool) < 10_000
    assert not set(task.target_pool["text"]) & set(task.test["text"])


@pytest.mark.webis
def test_real_processed_file():
    assert load()["label"].value_counts().tolist() == [1000, 1000]
