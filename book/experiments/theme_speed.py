"""Times the themes of whole reviews beside encoding all of their sentences, in one run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import pandas as pd

from cltq.sentences import DEFAULT, split_sentences
from cltq.support.downloads import cache_folder
from experiments.open_corpora import load_descriptions
from experiments.review_corpora import REVIEW_TASKS, load_reviews
from experiments.timing import varied

_FEW, _MANY = 300, 200_000
# Each program is timed whole, from the start of its process.
_BASELINE = f"""
import pandas, sentence_transformers, time
model = sentence_transformers.SentenceTransformer({DEFAULT!r})
start = time.perf_counter()
model.encode(pandas.read_csv("sentences.csv")["text"].tolist())
print(time.perf_counter() - start)
"""
_PYTHON = """
import cltq, pandas, sys
codebook = pandas.read_csv("codes.csv", index_col="class")["description"].to_dict()
model = cltq.MultilingualQuantifier(several=True).fit_codebook(codebook)
model.estimate(pandas.read_csv(sys.argv[1])["text"])
"""
_COMMAND = ["from cltq.cli import main; main()", "estimate", "--codebook", "codes.csv", "--several"]


def _run(folder: Path, cache: str, *arguments: str) -> tuple[float, float, str]:
    """Return a program's seconds, its peak memory in GB, and what it printed."""
    (folder / cache).mkdir(exist_ok=True)
    if not (encoders := folder / cache / "encoders").exists():
        encoders.symlink_to(cache_folder() / "encoders")
    settings = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    settings["CLTQ_CACHE"] = str(folder / cache)
    start = perf_counter()
    with (folder / "printed").open("w+") as printed:
        command = [sys.executable, "-c", *arguments]
        process = subprocess.Popen(command, cwd=folder, env=settings, stdout=printed)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"This program failed: {arguments}")
    return perf_counter() - start, usage.ru_maxrss / 1e6, (folder / "printed").read_text()


def table(seed: int) -> pd.DataFrame:
    """Return the time and the memory of each way to run it, as Linux reports them."""
    reviews = pd.concat(map(load_reviews, REVIEW_TASKS))["text"].sample(frac=1, random_state=seed)
    many = pd.Series(varied(reviews, _MANY), name="text")
    sentences = many.map(split_sentences)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        codebook = pd.Series(load_descriptions("restaurants"), name="description")
        codebook.rename_axis("class").to_csv(folder / "codes.csv")
        for n in (_FEW, _MANY):
            many[:n].to_csv(folder / f"{n}.csv", index=False)
        timed = sentences[:_FEW].explode().dropna()
        timed.to_csv(folder / "sentences.csv", index=False)

        whole, _, encoding = _run(folder, "baseline", _BASELINE)
        baselines = {_FEW: whole, _MANY: float(encoding) / len(timed) * sentences.map(len).sum()}
        rows = []
        for n, cache in [(_FEW, "cold"), (_FEW, "cached"), (_MANY, "cold")]:
            for way, program in {"Python": [_PYTHON], "command": [*_COMMAND, "--data"]}.items():
                seconds, peak, _ = _run(folder, f"{way}-{n}", *program, f"{n}.csv")
                rows.append((n, cache, way, seconds, peak, baselines[n], baselines[n] / seconds))
    columns = ["reviews", "vectors", "through", "seconds", "peak_GB", "baseline_seconds", "ratio"]
    return pd.DataFrame(rows, columns=columns)
