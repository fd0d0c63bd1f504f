"""What each release promised still holds. record.py wrote the folders beside this file."""

import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import cltq

HERE = Path(__file__).parent
now = SimpleNamespace(**runpy.run_path(str(HERE / "record.py")))
pytestmark = pytest.mark.filterwarnings("ignore::cltq.QuantificationWarning")


def recorded(name):
    files = sorted(HERE.glob(f"*/{name}.json"))
    return [(p.parent, *entry) for p in files for entry in json.loads(p.read_text()).items()]


def test_every_call_still_binds():
    for _, name, old in recorded("names"):
        new = now.parameters(name)
        if old is None:
            continue
        positional = [p[0] for p in old if p[1] == "POSITIONAL_OR_KEYWORD"]
        assert [p[0] for p in new if p[1] == "POSITIONAL_OR_KEYWORD"][: len(positional)] == (
            positional
        ), name
        before, after = ({p[0]: p[2] for p in found} for found in (old, new))
        assert before.keys() <= after.keys(), name
        assert all(after[key] == default for key, default in before.items() if default), name
        assert all(after[key] for key in after.keys() - before.keys()), name


def test_every_flag_keeps_its_default():
    assert {(flag, default) for _, flag, default in recorded("flags")} <= set(now.flags().items())


def test_the_experiments_run_as_a_module():
    command = [sys.executable, "-m", "cltq.evaluation", "results", "no-such-table"]
    error = subprocess.run(command, capture_output=True, text=True).stderr
    tables = "rates predictors accuracy neighbours pool-size quantification by-prevalence field"
    for table in f"{tables} candidates field-variants three-classes groups".split():
        assert f" {table}" in error


def test_output_keys_remain():
    for folder, _, keys in recorded("output"):
        assert set(keys) <= set(now.output_keys(cltq.load(folder / "default.cltq")))


@pytest.mark.parametrize(
    ("folder", "name", "expected"), recorded("answers"), ids=lambda v: v if type(v) is str else ""
)
def test_a_saved_model_repeats_its_answers(folder, name, expected, tmp_path):
    cltq.load(folder / name).save(tmp_path / name)
    for path in (folder / name, tmp_path / name):
        found = now.answers(cltq.load(path))
        assert found.pop("method") == expected["method"]
        for key, values in found.items():
            old, new = np.array(expected[key]), np.array(values)
            if key in ("estimate", "groups", "change"):
                # Shares are promised. Their intervals may be corrected, and so may clipped groups.
                clipped = key != "estimate" and np.min(expected["groups"], axis=0)[0] == 0
                np.testing.assert_allclose(
                    new[:, 0], old[:, 0], atol=0.03 if clipped else 1e-8, rtol=0
                )
                # The doubt about another topic was too small in the release, so ends may move out.
                outward = (new - old)[:, 1:] * [-1, 1]
                assert outward.min() > -0.1, key
                assert outward.max() < 0.3, key
            else:
                np.testing.assert_allclose(new, old, atol=1e-9, rtol=0, err_msg=key)
