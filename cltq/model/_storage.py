"""A fitted model as one file: a zip of JSON and plain arrays, with no pickle in it.

book/reference/files.md describes the format. Where a section holds a dataclass, its keys are the
fields' names, so to rename one is to change the format.
"""

import io
import json
import os
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from cltq.dictionary import Dictionary
from cltq.inference import Anchor, Anchored, DampedEMQ, ErrorPrior, ThemeEMQ, ThemePrior, Topics
from cltq.model.encoder import (
    PRIOR,
    THEME_PRIOR,
    ClassScorer,
    EncoderScorer,
    ThemeScorer,
    Untaught,
    adjustment_for,
    calibration,
)
from cltq.model.words import PROJECTIONS, Coverage, LinearWords, Softmax, WordScorer, tuning
from cltq.quantifiers import QUANTIFIERS
from cltq.sentences import DEFAULT, DocumentEncoder
from cltq.support import __version__
from cltq.support.files import SEAL, replacing
from cltq.text import Vocabulary

NEWEST_VERSION = 4
MAX_UNPACKED_BYTES = 1_000_000_000
Record = dict[str, Any]
# Some saved models name this revision, which Hugging Face lacks. It had the pinned one's weights.
_LOST_REVISION = "8f49ab94166f41af64f5490ac798695eebcbac27"
_KINDS = PROJECTIONS | QUANTIFIERS | {"logistic": LogisticRegression, "svm": LinearSVC}
# What fitted quantifiers and their classifiers hold, by their public names.
_LEARNT = {"classes_", "n_features_in_", "coef_", "intercept_", "rates_", "prior_"}
_LEARNT |= {"histograms_", "centres_", "weights_"}
_ROLES = {"classifier_", "hard_classifier_"}
# The fields that each of the encoder's scorers stores as they are.
_PLAIN_FIELDS = {
    ClassScorer: ("weights", "sketch", "warnings", "detectors"),
    ThemeScorer: ("weights", "sketch", "warnings", "rivals", "by_clause"),
}
_FIT_AGAIN = (
    "This model of several labels reads a document as a whole, which misjudges the themes of "
    "any text of more than one sentence. Fit it again."
)


class _Refused(ValueError):
    """The file is whole, but it is not for this release to read."""


def write_archive(record: Record, path: str | os.PathLike[str]) -> None:
    """Write the record whole, or not at all."""
    arrays: list[np.ndarray] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return {"$array": len(arrays) - 1}
        if isinstance(value, os.PathLike | np.generic):
            return value.item() if isinstance(value, np.generic) else os.fspath(value)
        raise ValueError(f"save takes built-in components only, and {type(value).__name__} is not.")

    description = json.dumps({"format": "cltq", "written_by": __version__} | record, default=encode)
    with (
        replacing(path, sealed_as="--save") as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        archive.comment = SEAL.encode()
        archive.writestr("model.json", description)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: str | os.PathLike[str], build: Callable[[Record], Any]) -> Any:
    """Return what `build` makes of the file's record."""
    if not os.path.isfile(path):
        raise ValueError(f"There is no model file {path}.")

    def decode(record: Record) -> Any:
        if "$array" not in record:
            return record
        return np.load(io.BytesIO(archive.read(f"{record['$array']}.npy")), allow_pickle=False)

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise _Refused(f"{path} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes.")
            description = archive.read("model.json")
            if (version := json.loads(description)["version"]) > NEWEST_VERSION:
                raise _Refused(
                    f"{path} is in format version {version}, newer than the {NEWEST_VERSION} that "
                    "this cltq reads. Upgrade cltq."
                )
            return build(json.loads(description, object_hook=decode))
    except (_Refused, PermissionError):
        raise
    except Exception as error:  # Damage can surface anywhere in zip, JSON, numpy or the fields.
        raise ValueError(f"{path} is damaged, or is not a cltq model ({error}).") from None


def _fields(owner: Any, *names: str) -> Record:
    return {name: getattr(owner, name) for name in names}


def _described(component: Any, with_parameters: bool = True) -> Any:
    """Return a projection, a quantifier or its classifier, with anything that it has learnt."""
    if not (kinds := [name for name, kind in _KINDS.items() if type(component) is kind]):
        return component  # A name or None. `write_archive` refuses a component of another kind.
    state = vars(component)
    record = {"kind": kinds[0]} | _fields(component, *sorted(_LEARNT & set(state)))
    record |= {role: _described(state[role], False) for role in sorted(_ROLES & set(state))}
    return record | ({"parameters": component.get_params(deep=False)} if with_parameters else {})


def _built(record: Any) -> Any:
    """Undo `_described`."""
    if not isinstance(record, dict):
        return record
    component = _KINDS[record["kind"]](**record.get("parameters", {}))
    for name in (_LEARNT | _ROLES) & set(record):
        setattr(component, name, _built(record[name]) if name in _ROLES else record[name])
    return component


def words_record(parameters: Record, s: WordScorer) -> Record:
    """Return a word model's record."""
    dictionary, vocabulary = parameters["dictionary"], s.linear.vocabulary
    if isinstance(dictionary, Mapping):
        dictionary = Dictionary(dictionary)
    if isinstance(dictionary, Dictionary):
        dictionary = {"entries": json.dumps(dictionary.entries), "budget": dictionary.budget}
    given = {name: clone(parameters[name], safe=False) for name in ("projection", "quantifier")}
    components = {name: _described(unfitted) for name, unfitted in given.items()}
    fitted = _fields(s, "classes", "pool", "by_clue", "mix_given", "warnings")
    return {
        # Version 1 is written wherever it can say everything.
        "version": 2 if vocabulary.simplify else 1,
        "scorer_kind": "words",
        "simplified": vocabulary.simplify,
        "parameters": parameters | components | {"dictionary": dictionary},
        "encoder": _described(s.linear.encoder),
        "quantifier": _described(s.fitted.quantifier),
        "pivots": s.pivots.to_dict("list"),
        "fitted": fitted | {"source_moments": s.fitted.source_moments},
        "vocabulary": _fields(vocabulary, "words", "language"),
        "scorer": {k: v for k, v in vars(s.linear).items() if k not in ("vocabulary", "encoder")},
        "link": asdict(s.softmax),
        "anchor": asdict(s.fitted.anchor),
        "calibrated_anchor": asdict(s.anchor),
        "calibration": _fields(s, "n_calibration", "calibration_warnings"),
        "topics": asdict(s.fitted.topics),
        "coverage": asdict(s.coverage),
    }


def restore_words(record: Record) -> tuple[Record, WordScorer]:
    """Return a word model's parameters and its scorer."""
    parameters, fitted = record["parameters"], record["fitted"]
    parameters |= {name: _built(parameters[name]) for name in ("projection", "quantifier")}
    if isinstance(stored := parameters["dictionary"], dict):
        parameters["dictionary"] = Dictionary(json.loads(stored["entries"]), stored["budget"])
    vocabulary = Vocabulary(**record["vocabulary"], simplify=record.get("simplified", False))
    linear = LinearWords(vocabulary, **record["scorer"], encoder=_built(record["encoder"]))
    lengths = {len(vocabulary), len(linear.weights), len(linear.hashes), len(linear.common)}
    if len(lengths) > 1 or linear.weights.shape != (*linear.known.shape, len(fitted["classes"])):
        raise ValueError("its words and weights do not match")
    anchor, topics = Anchor(**record["anchor"]), Topics(**record["topics"])
    quantifier, moments = _built(record["quantifier"]), fitted.pop("source_moments")
    return parameters, WordScorer(
        linear=linear,
        softmax=Softmax(**record["link"]),
        fitted=Anchored(anchor, topics, tuning.TOPIC_SHIFT, quantifier, moments),
        coverage=Coverage(**record["coverage"]),
        pivots=pd.DataFrame(record["pivots"]),
        anchor=Anchor(**record["calibrated_anchor"]),
        **fitted | record["calibration"],
    )


def encoder_record(parameters: Record, scorer: EncoderScorer) -> Record:
    """Return an encoder model's record."""
    classes, untaught = scorer.classes, scorer.untaught
    return _fields(scorer, *_PLAIN_FIELDS[type(scorer)]) | {
        "version": NEWEST_VERSION,
        "scorer_kind": "encoder",
        "parameters": parameters,
        "encoder": asdict(scorer.encoder) | _fields(scorer, "languages", "probe"),
        "classes": classes.tolist() if classes.dtype == object else classes,
        "descriptions": scorer.descriptions,
        "adjustment": asdict(scorer.adjustment),
        "untaught": untaught and asdict(untaught),
    }


def _adjustment(record: Record) -> DampedEMQ | ThemeEMQ:
    prior = {name: float(value) for name, value in record.pop("prior").items()}
    if "themes" in record:
        return ThemeEMQ(**record, prior=ThemePrior(**prior))
    if record.pop("exclusive", True):
        return DampedEMQ(**record, prior=ErrorPrior(**prior))
    # Format 3 takes each of several labels to be as common as its absence.
    ones = np.ones(len(record["examples"]))
    return ThemeEMQ(
        record["examples"],
        record["skill"],
        trained_share=ones / 2,
        trained_clauses=1,
        usual_share=ones / max(len(ones), 3),
        prior=THEME_PRIOR,
        themes=np.arange(len(ones)),
        other=record["other"],
    )


def _older_adjustment(record: Record) -> Record:
    """Return the adjustment of a record in format 2 or 3, as format 4 holds it."""
    if held_out := record.get("held_out"):
        # These classifiers were not calibrated. Their weights stay, and so do their scores.
        logits = log_expit(held_out["log_odds"])
        answers = np.eye(logits.shape[1], dtype=bool)[held_out["classes"]]
        factor, _ = calibration(logits, answers)
        return asdict(adjustment_for(logits, answers)) | {"sharpening": factor}
    # These keep their shares. Their sketch measures no distance from the examples.
    return record["counted"] | {"prior": asdict(PRIOR)}


def _upgraded(record: Record) -> Record:
    """Return an encoder model's record in the newest format."""
    if record["version"] == 2:
        record |= {"detectors": None, "descriptions": {}, "untaught": None}
        record["parameters"]["early_stopping"] = False
        record["encoder"] |= {"precision": "float32", "prompted": False}
    if record["version"] in (2, 3):
        record["adjustment"] = _older_adjustment(record)
        if untaught := record["untaught"]:
            record["untaught"] = {
                "weights": untaught["weights"],
                "adjustment": _older_adjustment(untaught),
                "taught_by": record["taught_by"],
            }
    if record["parameters"].get("several") and "rivals" not in record:
        record |= {"rivals": 0 * record["weights"], "by_clause": False}
        record["warnings"].append(_FIT_AGAIN)
    if record["encoder"]["revision"] == _LOST_REVISION:
        record["encoder"]["revision"] = DocumentEncoder.pinned(DEFAULT).revision
    return record


def restore_encoder(record: Record) -> tuple[Record, EncoderScorer]:
    """Return an encoder model's parameters and its scorer."""
    record = _upgraded(record)
    encoder, classes, untaught = record["encoder"], record["classes"], record["untaught"]
    if untaught is not None:
        untaught = Untaught(**untaught | {"adjustment": _adjustment(untaught["adjustment"])})
    kind = ThemeScorer if "rivals" in record else ClassScorer
    return record["parameters"], kind(
        classes=np.array(classes, object) if isinstance(classes, list) else classes,
        languages=encoder.pop("languages"),
        probe=encoder.pop("probe"),
        encoder=DocumentEncoder(**encoder),
        adjustment=_adjustment(record["adjustment"]),
        descriptions=dict(record["descriptions"]),
        untaught=untaught,
        **{name: record[name] for name in _PLAIN_FIELDS[kind]},
    )
