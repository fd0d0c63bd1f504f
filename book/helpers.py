"""What every chapter needs besides cltq: its data, the stored results, and tidy output."""

import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from shown import (  # noqa: F401
    accuracies,
    beside_the_paper,
    by_task,
    mean,
    results,
    say,
    scored,
    show,
    summary,
    wide,
)
from toy_encoder import make_encoder

import cltq
from cltq import datasets
from experiments.open_corpora import load_descriptions
from experiments.review_corpora import load_reviews

REAL = datasets.has_webis()
SCRATCH = tempfile.TemporaryDirectory()


def _show_warning(message, category, *place):
    # Without the file's path, which differs from one machine to the next.
    stream = sys.stdout if category is cltq.QuantificationWarning else sys.stderr
    print(f"{category.__name__}: {message}", file=stream)


warnings.showwarning = _show_warning
warnings.filterwarnings("ignore", "IProgress not found")
cltq.plots.use_style()


def get_task(language="de", domain="books"):
    """Return a task of Webis-CLS-10, or a synthetic one where the corpus is absent."""
    if REAL:
        return datasets.load_task(language, domain)
    print("Webis-CLS-10 is absent, so these reviews are SYNTHETIC German ones.")
    print("To fetch it, run cltq.datasets.load_task() once and restart the kernel.")
    return datasets.make_reviews(domain)


def synthetic_domains():
    """Return a synthetic English task from books to music, for where the corpus is absent."""
    books, music = datasets.make_reviews("books"), datasets.make_reviews("music", random_state=1)
    tables = books.train, books.source_in_domain, music.source_in_domain, music.train
    return datasets.Task("synthetic", "en", "music", *tables, source_domain="books")


def get_encoder():
    """Return the default encoder's name, or a toy one's folder for the synthetic reviews."""
    return cltq.sentences.DEFAULT if REAL else make_encoder(Path(SCRATCH.name, "toy"))


def get_shop():
    """Return a shop's English reviews, and its export from three markets over four months.

    The months are dealt out by us. Complaints about music rise in the first market, and every
    other product in every market keeps a rate of its own.
    """
    rng, english, parts = np.random.default_rng(0), [], []
    markets = {"Germany": "de", "France": "fr", "Japan": "ja"}
    if not REAL:
        print("Webis-CLS-10 is absent, so every market's reviews are SYNTHETIC German ones.")
    rates = [[0.15] * 4, [0.2] * 4, [0.05, 0.1, 0.25, 0.4]] + [[r] * 4 for r in (0.2, 0.25, 0.15)]
    rates += [[r] * 4 for r in (0.35, 0.4, 0.3)]
    for n, (market, domain) in enumerate(product(markets, datasets.DOMAINS)):
        if REAL:
            train = datasets.load_reviews("en", domain)
            test = datasets.load_reviews(markets[market], domain, "test").drop_duplicates("text")
        else:
            task = datasets.make_reviews(domain, random_state=n)
            train, test = task.train, task.test
        english += [train.groupby("label").head(250)] * (n < 3)
        complains = np.concatenate([np.arange(100) < round(100 * rate) for rate in rates[n]])
        rows = np.zeros(400, int)
        for label, places in [("negative", complains), ("positive", ~complains)]:
            rows[places] = rng.permutation(np.flatnonzero(test["label"] == label)[: places.sum()])
        days = pd.to_datetime([f"2025-{1 + i // 100}-{rng.integers(1, 29)}" for i in range(400)])
        part = test.iloc[rows]
        parts.append(part.assign(market=market, product=domain, date=days))
    export = pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)
    return pd.concat(english, ignore_index=True), export[
        ["market", "product", "date", "text", "label"]
    ]


def get_whole_reviews():
    """Return reviews with the themes that each mentions and criticises, and a codebook of those."""
    if REAL:
        return load_reviews("restaurants/en"), load_descriptions("restaurants")
    print("The corpora are absent, so these reviews are SYNTHETIC German ones.")
    codebook = {"books": "novel author", "dvd": "film actor", "music": "album song"}
    nouns = {"books": ["Roman", "Autor"], "dvd": ["Film", "Szene"], "music": ["Album", "Lied"]}
    fillers = ["neu", "alt", "lang", "kurz", "laut", "ruhig", "ernst", "modern"]
    rng, rows = np.random.default_rng(0), []
    for _ in range(350):
        mentioned = [theme for theme in nouns if rng.random() < 0.4]
        criticised = [theme for theme in mentioned if rng.random() < 0.3]
        sentences = [" ".join(rng.choice(fillers, 3)) for _ in range(rng.integers(1, 7))]
        for theme in mentioned:
            words = [*rng.choice(nouns[theme], 4), "schlecht" if theme in criticised else "gut"]
            sentences.append(" ".join(words))
        rows.append((". ".join(rng.permutation(sentences)), mentioned, criticised))
    return pd.DataFrame(rows, columns=["text", "label", "criticised"]), codebook


def plot_intervals(estimates, true):
    """Plot two estimates of each class with their intervals, beside its true share."""
    places = np.arange(len(true))
    _, ax = plt.subplots(figsize=(6, 4.6))
    for step, (label, estimate) in zip([-0.18, 0.18], estimates.items(), strict=True):
        share, low, high = estimate.to_frame().loc[true.index].to_numpy().T
        ax.errorbar(share, places + step, xerr=[share - low, high - share], fmt="o", label=label)
    ax.plot(true, places, "X", color="C4", label="truth")
    ax.set_yticks(places, true.index)
    ax.set(xlabel="share of reviews", xlim=(0, 1), ylim=(len(true) - 0.5, -0.5))
    ax.legend(loc="upper right", fontsize="small")


def ordinary_sentences():
    """Return cltq's background: model-written sentences on many subjects."""
    return (Path(cltq.__file__).parent / "presets/background.txt").read_text("utf-8").splitlines()
