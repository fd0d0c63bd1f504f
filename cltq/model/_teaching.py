"""From a collection's scores and any checked labels to all that inference takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cltq.inference import Adjustment, Checked, Scores, Total
from cltq.model.encoder import OTHER
from cltq.model.scorer import Scorer

_RULE_OF_THREE = 3  # If none of n labels is of a class, its share is under 3 / n, at 95%.


@dataclass(frozen=True)
class Scoring:
    """A collection's scores, how they err, and what to say of them."""

    scores: Scores
    adjustment: Adjustment
    method: str
    warnings: list[str]
    scorer: Scorer | None = None  # It keeps what the checked labels taught, to be saved.


def learn_from_checks(
    scorer: Scorer,
    scores: Scores,
    checked: Checked | None,
    classes: list[Any],
    periods: np.ndarray | None = None,
) -> Scoring:
    """Diagnose the scores, and let any checked labels improve them.

    `classes` are the scorer's own, and then any that the checked labels add.
    """
    method, warnings = scorer.describe()
    diagnosed = scores
    if OTHER in classes:  # Then documents that are unlike every class do no harm.
        diagnosed = scores.noting(unlike=np.zeros(len(scores), bool))
    warnings = warnings + scorer.diagnose(diagnosed, periods)
    if checked is None:
        return Scoring(scores, scorer.adjustment, method, warnings, scorer)
    warnings += _unused_classes(scorer, scores, checked, len(classes))
    taught = scorer.learn(scores, checked, classes)
    return Scoring(taught.scores, taught.adjustment, method, warnings, taught.scorer)


def _unused_classes(scorer: Scorer, scores: Scores, checked: Checked, n_classes: int) -> list[str]:
    """Warn of each class that the scorer surely finds, though no checked label names it."""
    is_unused = checked.answers(n_classes).sum(axis=0)[: len(scorer.classes)] == 0
    if not is_unused.any():
        return []
    _, lowest_share, _ = Total(scorer.adjustment, scores).interval
    is_found = lowest_share > _RULE_OF_THREE / len(checked.rows)
    return [
        f"No checked label is {name!r}, which the model does find. Were the checkers asked?"
        for name in scorer.classes[is_unused & is_found].tolist()
    ]
