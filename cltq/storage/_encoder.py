"""The keys of a saved encoder model. They are the format's own, and never follow a renaming."""

from dataclasses import astuple

import numpy as np

from cltq.inference import Counted, CountPrior, Shifted, ShiftPrior
from cltq.scorers import EncoderScorer
from cltq.sentences import DEFAULT, DocumentEncoder
from cltq.storage._archive import Record

_PRIOR = """midpoint midpoint_far midpoint_few weakness typical trust trust_examples separation
separation_far separation_few shape_documents several milder""".split()  # noqa: SIM905
_COUNT_PRIOR = ("shift", "shift_few", "shift_other", "shift_described", "strays", "rates")


def _shift_record(shift: Shifted | Counted) -> Record:
    if isinstance(shift, Shifted):
        prior = dict(zip(_PRIOR, astuple(shift.prior), strict=True))
        return {"held_out": {"log_odds": shift.held_out, "classes": shift.y}, "prior": prior}
    counted: Record = {"examples": shift.examples, "skill": shift.skill}
    counted |= {"exclusive": shift.exclusive, "other": shift.other}
    return {"counted": counted, "prior": dict(zip(_COUNT_PRIOR, astuple(shift.prior), strict=True))}


def _shift(record: Record) -> Shifted | Counted:
    prior = record["prior"]
    if "counted" not in record:
        held_out, constants = record["held_out"], ShiftPrior(*(float(prior[k]) for k in _PRIOR))
        return Shifted(held_out["log_odds"], held_out["classes"], constants)
    counted = {key: record["counted"][key] for key in ("examples", "skill", "exclusive", "other")}
    return Counted(**counted, prior=CountPrior(*(float(prior[key]) for key in _COUNT_PRIOR)))


def encoder_record(parameters: Record, s: EncoderScorer) -> Record:
    """Return an encoder model's record."""
    encoder: Record = {"name": s.encoder.name, "revision": s.encoder.revision}
    encoder |= {"precision": s.encoder.precision, "prompted": s.encoder.prompted}
    return _shift_record(s.shift) | {
        "version": 3,
        "scorer_kind": "encoder",
        "parameters": parameters,
        "encoder": encoder | {"languages": s.languages, "probe": s.probe},
        "classes": s.classes.tolist() if s.classes.dtype == object else s.classes,
        "weights": s.weights,
        "sketch": s.sketch,
        "warnings": s.fit_warnings,
        "detectors": s.detectors,
        "descriptions": s.descriptions,
        "untaught": s.untaught and encoder_record({}, s.untaught),
        "taught_by": s.taught_by,
    }


def _from_version_2(record: Record) -> Record:
    """Fill in what keeps an older model's scores and shares as they were."""
    record = record | {"prior": record["prior"] | {"milder": 0}}
    encoder = record["encoder"] | {"precision": "float32", "prompted": False}
    encoder["revision"] = {
        "8f49ab94166f41af64f5490ac798695eebcbac27": DocumentEncoder.pinned(DEFAULT).revision
    }.get(encoder["revision"], encoder["revision"])
    nothing_learnt = {"detectors": None, "untaught": None, "taught_by": np.empty(0, "<u8")}
    parameters = record["parameters"] | {"early_stopping": False}
    return (
        record | nothing_learnt | {"encoder": encoder, "parameters": parameters, "descriptions": {}}
    )


def restore_encoder(record: Record) -> tuple[Record, EncoderScorer]:
    """Return an encoder model's parameters and its scorer."""
    record = _from_version_2(record) if record["version"] == 2 else record
    encoder, classes = record["encoder"], record["classes"]
    return record["parameters"], EncoderScorer(
        np.array(classes, object) if isinstance(classes, list) else classes,
        DocumentEncoder(*(encoder[key] for key in ("name", "revision", "precision", "prompted"))),
        encoder["languages"],
        encoder["probe"],
        record["weights"],
        record["sketch"],
        _shift(record),
        record["warnings"],
        record["detectors"],
        dict(record["descriptions"]),
        record["untaught"] and restore_encoder(record["untaught"])[1],
        record["taught_by"].astype("<u8"),
    )
