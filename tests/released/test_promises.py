"""What each release promised still holds. record.py wrote the folders beside this file."""

import json
import runpy
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cltq
from cltq.sentences import DEFAULT, SMALL, DocumentEncoder, EncoderError

HERE = Path(__file__).parent
now = SimpleNamespace(**runpy.run_path(str(HERE / "record.py")))
pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")


def recorded(name):
    files = sorted(HERE.glob(f"*/{name}.json"))
    return [(p.parent, *entry) for p in files for entry in json.loads(p.read_text()).items()]


def had_the_shift_model(path):
    """Say whether a model's shares came from the Bayesian mixture, which damped EMQ replaced."""
    with zipfile.ZipFile(path) as archive:
        return "held_out" in json.loads(archive.read("model.json"))


@pytest.fixture(scope="module")
def _toy_folder(tmp_path_factory):
    return Path(now.make_encoder(tmp_path_factory.mktemp("released") / "toy")).parent


@pytest.fixture(autouse=True)
def _beside_the_toy_encoder(_toy_folder, monkeypatch):
    monkeypatch.chdir(_toy_folder)


def test_output_keys_remain():
    for folder, _, keys in recorded("output"):
        assert set(keys) <= set(now.output_keys(cltq.load(folder / "default.cltq")))


@pytest.mark.parametrize(
    ("folder", "name", "expected"), recorded("answers"), ids=lambda v: v if type(v) is str else ""
)
def test_a_saved_model_repeats_its_answers(folder, name, expected, tmp_path, lacking):
    # Encoders' scores moved by up to .02 with the processor, and so by that much in a release.
    exact = 2e-3 if name.startswith(("toy", "pretrained")) else 1e-8
    if name == "pretrained.cltq":
        try:
            cltq.load(folder / name).scores(["Is it here?"])
        except EncoderError as error:
            lacking(str(error))
    cltq.load(folder / name).save(tmp_path / name)
    for path in (folder / name, tmp_path / name):
        found = now.answers(cltq.load(path))
        assert found.pop("method") == expected["method"]
        for key, values in found.items():
            old, new = np.array(expected[key]), np.array(values)
            if key != "scores" and had_the_shift_model(folder / name):
                # Only its scores are promised. Each release's answer lies in the other's interval.
                for (share, _, _), (_, low, high) in [(old.T, new.T), (new.T, old.T)]:
                    assert np.all((low <= share) & (share <= high)), key
                if key in ("estimate", "checked"):
                    np.testing.assert_allclose(new[:, 0], old[:, 0], atol=0.05, rtol=0)
            elif key == "checked" and name == "toy-several.cltq":
                # Checks now teach themes in another way, which gives the same labels other help.
                for (share, _, _), (_, low, high) in [(old.T, new.T), (new.T, old.T)]:
                    assert np.all((low <= share) & (share <= high))
            elif key in ("estimate", "groups", "change"):
                # Shares are promised. Their intervals may be corrected, and so may clipped groups.
                clipped = key != "estimate" and np.min(expected["groups"], axis=0)[0] == 0
                if clipped and key == "groups" and np.abs(new - old)[:, 0].max() > 0.03:
                    # Those groups did not add up to their total, and must now.
                    sizes, total = now.documents().groupby("domain").size(), found["estimate"]
                    means = [np.average(x[:, 0].reshape(3, -1), 0, sizes) for x in (old, new)]
                    errors = np.abs(np.subtract(means, np.array(total)[:, 0])).max(axis=1)
                    assert errors[0] > 0.02 > 1e-6 > errors[1]
                    continue
                np.testing.assert_allclose(
                    new[:, 0], old[:, 0], atol=0.03 if clipped else exact, rtol=0
                )
                # The doubt about another topic was too small in the release, so ends may move out.
                outward = (new - old)[:, 1:] * [-1, 1]
                assert outward.min() > -0.1, key
                assert outward.max() < (0.35 if name == "toy-several.cltq" else 0.3), key
            else:
                np.testing.assert_allclose(new, old, atol=exact / 10, rtol=0, err_msg=key)


def test_sample_files_give_their_shares():
    for folder, name, expected in recorded("samples"):
        # The ticks teach a model of themes, which learns otherwise than in that release.
        tolerance = 0.04 if name == "ticks.xlsx" else 1e-8
        np.testing.assert_allclose(now.with_sample(folder / name), expected, atol=tolerance)


def test_a_sheet_of_ticks_gives_the_labels_that_were_written():
    path = HERE / "531d13a/ticks.xlsx"
    reviews = now.documents().assign(pred="books")
    found = cltq.analyse(reviews, predictions="pred", several=True, checked=path).estimate
    ticks = pd.read_excel(path)[list(now.CODEBOOK)][:50].notna().mean()
    np.testing.assert_allclose(found.share, ticks)


def test_a_released_model_of_several_labels_says_that_it_must_be_fitted_again():
    (warning,) = cltq.load(HERE / "531d13a/toy-several.cltq").warnings_
    assert warning.endswith("Fit it again.")


def test_a_model_with_the_mirrors_revision_loads_the_public_one(tmp_path):
    (path := tmp_path / "m.cltq").write_bytes((HERE / "47101e3/pretrained.cltq").read_bytes())
    now.edited(path, SMALL, DEFAULT)
    now.edited(
        path, DocumentEncoder.pinned(SMALL).revision, "8f49ab94166f41af64f5490ac798695eebcbac27"
    )
    assert cltq.load(path).scorer_.encoder.revision == "4328cf26390c98c5e3c738b4460a05b95f4911f5"
