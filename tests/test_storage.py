import json
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import cltq
from cltq.model import _storage as storage
from cltq.projections import DCI
from cltq.quantifiers import PACC, QuaNet

VERSION_1 = Path(__file__).parent / "released/7539b99/small.cltq"
TEXTS = ["Das Buch ist sehr gut.", "Der Roman war langweilig.", "Das Ende war wunderbar."] * 20


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"projection": DCI(70)},
        {"projection": "scl"},
        *({"quantifier": name} for name in ("cc", "acc", "pacc", "emq", "dys", "kdey")),
        {"quantifier": QuaNet(max_steps=2, sample_size=20, progress=False)},
    ],
    ids=str,
)
def test_round_trip(fit, task, tmp_path, parameters):
    model, checked = fit(labels=task.train["rating"] > 3, **parameters), task.in_domain.head(40)
    model.calibrate(checked["text"], checked["rating"] > 3).save(tmp_path / "m.cltq")
    loaded = cltq.load(tmp_path / "m.cltq")
    for _ in range(2):
        ours, theirs = (m.estimate(task.test["text"]) for m in (model, loaded))
        assert ours.to_frame().equals(theirs.to_frame())
        assert (ours.method, ours.warnings) == (theirs.method, theirs.warnings)
        for m in (model, loaded):
            m.calibrate(checked["text"][:9], checked["rating"][:9] > 3)
    assert loaded.pivots_.to_dict() == model.pivots_.to_dict()
    loaded.save(tmp_path / "again.cltq")
    assert (cltq.load(tmp_path / "again.cltq").predict(TEXTS) == model.predict(TEXTS)).all()


def test_foreign_components_are_refused(fit, tmp_path):
    with pytest.raises(ValueError, match="built-in components only, and GaussianNB"):
        fit(quantifier=PACC(GaussianNB())).save(tmp_path / "m.cltq")
    assert not list(tmp_path.iterdir())


def test_a_failed_save_keeps_the_old_file(model, tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError("No space left")

    (tmp_path / "m.cltq").write_text("old")
    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "m.cltq")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_damage_never_changes_an_estimate(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "m.cltq"
    expected, refused = cltq.load(VERSION_1).predict(TEXTS), 0
    for position in range(0, len(whole), len(whole) // 40):
        flipped = whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :]
        for content in (whole[:position], flipped):
            path.write_bytes(content)
            try:
                assert (cltq.load(path).predict(TEXTS) == expected).all()
            except ValueError as error:
                refused += "is damaged" in str(error) or "unpacks to" in str(error)
    assert refused > 60


def test_newer_and_oversized_files(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "new.cltq", "w") as archive:
        archive.writestr("model.json", json.dumps({"version": 5}))
    with pytest.raises(ValueError, match=r"version 5, newer.*Upgrade"):
        cltq.load(tmp_path / "new.cltq")
    monkeypatch.setattr(storage, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(ValueError, match="unpacks to more than 100 bytes"):
        cltq.load(VERSION_1)


@pytest.mark.parametrize("kind", ["model", "multilingual"])
def test_an_edited_model_works_or_gets_a_message(kind, request, tmp_path):
    request.getfixturevalue(kind).save(path := tmp_path / "m.cltq")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    record, refused = json.loads(members["model.json"]), 0
    for key, value in product(record, [None, "x", -1, [], {}]):
        with zipfile.ZipFile(path, "w") as archive:
            for name, body in (members | {"model.json": json.dumps(record | {key: value})}).items():
                archive.writestr(name, body)
        try:
            assert cltq.load(path).estimate(TEXTS[:3]).share.sum() == pytest.approx(1)
        except ValueError as error:
            refused += str(path) in str(error)
    assert refused > 3 * len(record)
