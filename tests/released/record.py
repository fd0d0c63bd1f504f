"""Records what users store with a release: saved models and filled samples, with their answers.

Run it with that release first on the path: ``PYTHONPATH=CHECKOUT python record.py FOLDER``.
"""

import contextlib
import json
import runpy
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import openpyxl

import cltq
from cltq.datasets import make_reviews, thin

make_encoder = runpy.run_path(str(Path(__file__).parents[2] / "book/toy_encoder.py"))[
    "make_encoder"
]
CODEBOOK = {"books": "novel author", "dvd": "film actor", "music": "album song"}


def documents():
    """Return German reviews that no model was fitted on, in three domains."""
    return thin(make_reviews(size=100, random_state=1).target_pool, 0.6)


def answers(model):
    """Return all that a saved model has to repeat."""
    reviews = documents()
    texts, checked = reviews["text"], reviews.iloc[::5]
    labels = checked["label" if len(model.classes_) == 2 else "domain"]
    if getattr(model, "several", False):
        labels = [[label] for label in labels]
    result = model.estimate(texts)
    with_labels = model.estimate(texts, checked=checked["text"], checked_labels=labels)
    groups = cltq.analyse(reviews, model=model, by="domain").groups
    of_words = {}
    if isinstance(model, cltq.CrossLingualQuantifier):
        of_words["pool"] = model.pool_share_.tolist()
        of_words["clues"] = model.pool_clues_.to_numpy().tolist()
    return of_words | {
        "method": result.method,
        "scores": model.score_documents([*texts[:12], ""]).tolist(),
        "estimate": result.to_frame().to_numpy().tolist(),
        "checked": with_labels.to_frame().to_numpy().tolist(),
        "groups": groups[["share", "low", "high"]].to_numpy().tolist(),
        "change": model.compare(texts[:120], texts[120:]).iloc[:, 1:].to_numpy().tolist(),
    }


def models():
    task, toy = make_reviews(size=600).with_mix(0.7), make_encoder("toy")
    train, pool = task.train, task.in_domain
    words = cltq.CrossLingualQuantifier(dictionary=task.dictionary)
    yield "default", words.fit(train["text"], train["label"], pool["text"])
    yield "toy", cltq.MultilingualQuantifier(toy).fit(train["text"], train["label"])
    yield "toy-several", cltq.MultilingualQuantifier(toy, several=True).fit_codebook(CODEBOOK)
    checked = documents().iloc[::5]
    for name, codebook, label in [
        ("toy-taught", {"negative": "bad boring", "positive": "good great"}, "label"),
        ("toy-taught-a-class", {name: CODEBOOK[name] for name in ("books", "dvd")}, "domain"),
    ]:
        sample = checked[["text"]].assign(label=checked[label])
        yield name, cltq.analyse(documents(), codebook=codebook, encoder=toy, checked=sample).model


def edited(path, old, new):
    """Replace some text in a saved model's description."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = members["model.json"].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def fill_in_samples(folder):
    """Write a sample as CSV, one by groups as a workbook, and one of ticks, and fill each in."""
    reviews = documents().reset_index(drop=True)
    cltq.tables.write_sample(reviews, "plain.csv", 60)
    sample = cltq.tables.read_table("plain.csv")
    sample["label"] = reviews["label"].to_numpy()[sample["row"].astype(int) - 1]
    sample.to_csv(folder / "plain.csv", index=False)
    cltq.tables.write_sample(reviews, "groups.xlsx", 60, by="domain", preset="sentiment")
    cltq.tables.write_sample(reviews, "ticks.xlsx", 60, codebook=CODEBOOK, several=True)
    for name in ("groups.xlsx", "ticks.xlsx"):
        book = openpyxl.load_workbook(name)
        header, *rows = book.active
        for row in rows[:50]:
            cells = dict(zip((cell.value for cell in header), row, strict=True))
            review = reviews.iloc[cells["row"].value - 1]
            if "label" in cells:
                cells["label"].value = review["label"]
            else:
                cells[review["domain"]].value = "x"
        book.save(folder / name)


def with_sample(path):
    """Return the number of labels that a filled-in sample gives, and their shares."""
    model = "toy-several.cltq" if path.stem == "ticks" else "default.cltq"
    found = cltq.analyse(documents(), model=path.with_name(model), checked=path)
    return [found.estimate.n_checked, *found.estimate.share]


def output_keys(model):
    """Return the keys of the command's JSON, and the columns of its CSV."""
    found = cltq.analyse(documents(), model=model, by="domain", date="date")
    result = json.loads(found.to_json())
    keys = [*result, *(f"classes.{key}" for key in result["classes"]["positive"])]
    tables = {part: rows for part, rows in result.items() if isinstance(rows, list) and rows}
    tables.pop("warnings", None)
    keys += [f"{part}.{key}" for part, rows in tables.items() for key in rows[0]]
    return keys + [f"csv.{column}" for column in found.to_csv().splitlines()[0].split(",")]


def write(path, entries):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record(folder):
    for name, model in models():
        model.save(folder / f"{name}.cltq")
        # So that the toy encoder is looked for in whichever folder the tests run in.
        edited(folder / f"{name}.cltq", f"{Path.cwd()}/", "")
    write(folder / "answers.json", {p.name: answers(cltq.load(p)) for p in folder.glob("*.cltq")})
    fill_in_samples(folder)
    samples = [*folder.glob("*.csv"), *folder.glob("*.xlsx")]
    write(folder / "samples.json", {p.name: with_sample(p) for p in samples})
    write(folder / "output.json", {"keys": output_keys(cltq.load(folder / "default.cltq"))})


if __name__ == "__main__":
    warnings.simplefilter("ignore", cltq.QuantificationWarning)
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        record(target)
