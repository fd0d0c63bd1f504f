"""The keys of a saved encoder model. They are the format's own, and never follow a renaming."""

from dataclasses import astuple

from cltq.inference import Shifted, ShiftPrior
from cltq.scorers import EncoderScorer
from cltq.sentences import DocumentEncoder
from cltq.storage._archive import Record

_PRIOR = """midpoint midpoint_far midpoint_few weakness typical trust trust_examples separation
separation_far separation_few shape_documents several""".split()  # noqa: SIM905


def encoder_record(parameters: Record, s: EncoderScorer) -> Record:
    """Return an encoder model's record."""
    return {
        "version": 2,
        "scorer_kind": "encoder",
        "parameters": parameters,
        "encoder": {
            "name": s.encoder.name,
            "revision": s.encoder.revision,
            "languages": s.languages,
            "probe": s.probe,
        },
        "classes": s.classes,
        "weights": s.weights,
        "sketch": s.sketch,
        "held_out": {"log_odds": s.shifted.held_out, "classes": s.shifted.y},
        "prior": dict(zip(_PRIOR, astuple(s.shifted.prior), strict=True)),
        "warnings": s.fit_warnings,
    }


def restore_encoder(record: Record) -> tuple[Record, EncoderScorer]:
    """Return an encoder model's parameters and its scorer."""
    encoder, held_out = record["encoder"], record["held_out"]
    prior = ShiftPrior(*(float(record["prior"][key]) for key in _PRIOR))
    return record["parameters"], EncoderScorer(
        record["classes"],
        DocumentEncoder(encoder["name"], encoder["revision"]),
        encoder["languages"],
        encoder["probe"],
        record["weights"],
        record["sketch"],
        Shifted(held_out["log_odds"], held_out["classes"], prior),
        record["warnings"],
    )
