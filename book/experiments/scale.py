"""Measures time and peak memory on large collections, each in a process of its own."""

import contextlib
import csv
import io
import multiprocessing
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

import cltq
from cltq.cli import app
from cltq.datasets import load_task
from cltq.sentences import _cache
from experiments.encoding import preset_model
from experiments.field import fit_field
from experiments.timing import varied


def _fit(folder: Path, n: int) -> float:
    task = load_task()
    english, german = (list(varied(p["text"], n)) for p in (task.source_pool, task.target_pool))
    model = cltq.CrossLingualQuantifier("de", dictionary=task.dictionary)
    start = perf_counter()
    model.fit(task.train["text"], task.train["label"], german, source_background=english)
    return perf_counter() - start


def _stream(folder: Path, n: int, method: str) -> float:
    model = cltq.load(folder / "de.cltq")
    with (folder / f"{n}.csv").open(encoding="utf-8", newline="") as file:
        start = perf_counter()
        getattr(model, method)(row["text"] for row in csv.DictReader(file))
    return perf_counter() - start


def _command(folder: Path, n: int, model: str) -> float:
    _cache.cache_folder = lambda: folder  # So that no vector is known beforehand.
    flags = ["estimate", "--model", str(folder / model), "--data", str(folder / f"{n}.csv")]
    start = perf_counter()
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        if app(flags, standalone_mode=False):
            raise RuntimeError(f"cltq estimate failed: {said.getvalue()[-500:]}")
    return perf_counter() - start


def _child(work: Callable[..., float], *arguments: Any) -> float:
    warnings.simplefilter("ignore", cltq.QuantificationWarning)
    return work(*arguments)


def _measure(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    """Return the seconds, and the peak resident memory in GB."""
    import psutil

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        worker, peak = psutil.Process(pool.apply(os.getpid)), 0
        result = pool.apply_async(_child, (work, *arguments))
        while not result.ready():
            peak = max(peak, worker.memory_info().rss)
            result.wait(0.01)
        return result.get(), peak / 1e9


def scale() -> pd.DataFrame:
    """Return the time and memory of fitting and of estimating, each at two sizes."""
    task, rows = load_task(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fit_field(task).save(folder / "de.cltq")
        rows += [
            ("fit, documents a language", n, *_measure(_fit, folder, n)) for n in (10_000, 100_000)
        ]
        for n in (100_000, 1_000_000):
            with (folder / f"{n}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["text"])
                writer.writerows([text] for text in varied(task.target_pool["text"], n))
            rows += [(m, n, *_measure(_stream, folder, n, m)) for m in ("predict", "estimate")]
            rows.append(("cltq estimate --model", n, *_measure(_command, folder, n, "de.cltq")))
        preset_model().save(folder / "encoder.cltq")
        rows.append(
            ("the same, with the encoder", n, *_measure(_command, folder, n, "encoder.cltq"))
        )
    return pd.DataFrame(rows, columns=["work", "documents", "seconds", "peak_GB"])
