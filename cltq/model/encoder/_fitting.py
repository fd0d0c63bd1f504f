"""From labelled texts, descriptions of the classes, or both, to a fitted encoder scorer."""

import os
from pathlib import Path

import numpy as np

from cltq.model.encoder import _diagnostics
from cltq.model.encoder._detectors import fit_sketch
from cltq.model.encoder._examples import Examples
from cltq.model.encoder._fit_classes import fit_classes
from cltq.model.encoder._fit_themes import fit_themes
from cltq.model.encoder._scorer import PROBE, EncoderScorer
from cltq.sentences import DocumentEncoder
from cltq.support.checks import is_path

# Model-written sentences on many subjects. They stand for text that is in none of the classes.
_BACKGROUND = Path(__file__).parents[2] / "presets/background.txt"


def fit_encoder(
    name: str | os.PathLike[str], examples: Examples, seed: int | None
) -> EncoderScorer:
    """Encode the texts, and learn the classes and how they score on documents not trained on."""
    if not is_path(name):
        raise ValueError(f"encoder must be a model's name or a folder, not {name!r:.60}.")
    encoder = DocumentEncoder.pinned(name)
    background = encoder(_BACKGROUND.read_text("utf-8").splitlines()).astype(float)
    fields = {
        "classes": examples.classes,
        "encoder": encoder,
        "languages": encoder.languages(),
        "probe": encoder([PROBE])[0],
        "sketch": fit_sketch(background, np.zeros((len(background), 1)), seed),
        "descriptions": dict(zip(map(str, examples.classes), examples.descriptions, strict=True)),
    }
    fit = fit_themes if examples.several else fit_classes
    scorer = fit(examples, background, seed, fields)
    scorer.warnings += _diagnostics.about_examples(examples.texts, scorer.languages)
    return scorer
