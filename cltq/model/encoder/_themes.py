"""The scorer of themes: a document mentions one if any of its clauses does.

book/reference/themes.md has the equations.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit

from cltq.inference import Checked, Scores, Supplied, ThemeEMQ, none_of
from cltq.model.encoder import _diagnostics, tuning
from cltq.model.encoder._clauses import Clauses, fit_noisy_or
from cltq.model.encoder._detectors import deal_folds, linear, skill
from cltq.model.encoder._examples import class_array
from cltq.model.encoder._scorer import FEWEST_TO_TEACH, EncoderScorer
from cltq.model.scorer import Taught
from cltq.sentences import LONGEST_DOCUMENT, readable_part, split_clauses, split_sentences
from cltq.support.tone import theme_positions

_FOLDS = 5
_NEW_LOGIT = -4  # Of a clause, in a theme that only the checked labels name.
_BATCH = 1000  # So many documents' vectors are unpacked at a time.


def clauses_of(text: str) -> list[str]:
    """Return the clauses that are read of a document."""
    sentences = split_sentences(readable_part(text))
    return [clause for sentence in sentences for clause in split_clauses(sentence)]


@dataclass(kw_only=True)
class ThemeScorer(EncoderScorer):
    """Scores each clause. The `weights` of a negative class give the logit of a negative tone."""

    # They give a clause's nearness to each described theme, which counts against the others.
    rivals: np.ndarray
    by_clause: bool = True  # A model of format 3 reads each document as one vector.

    def split(self, text: str) -> list[str]:
        return clauses_of(text) if self.by_clause else [text]

    @property
    def _is_negative(self) -> np.ndarray:
        return self.adjustment.themes != np.arange(len(self.classes))

    def _rivalry(self, X: np.ndarray) -> np.ndarray:
        """Return what each clause's nearness to the other themes takes off its logit for each."""
        nearness = linear(X, self.rivals)
        # A theme's nearest rival is the nearest of all, unless that is the theme itself.
        ranked = np.sort(np.pad(nearness, [(0, 0), (0, 1)]).clip(0), axis=1)
        first, second = ranked[:, [-1]], ranked[:, [-2]]
        rivalry = np.where(nearness == first, second, first) * self.rivals.any(axis=0)
        # The classes that checked labels have added have no rivals.
        return np.pad(rivalry, [(0, 0), (0, len(self.classes) - rivalry.shape[1])])

    def _of_clauses(self, X: np.ndarray) -> np.ndarray:
        """Return each clause's probabilities. It criticises a theme if it is negative about it."""
        p = expit(linear(X, self.weights) - self._rivalry(X))
        return np.where(self._is_negative, p * p[:, self.adjustment.themes], p)

    def probabilities(self, clauses: Clauses) -> np.ndarray:
        """Return each document's probabilities."""
        p = clauses.any(self._of_clauses(clauses.vectors))
        other = self.adjustment.other
        if other is not None and self.by_clause:
            p[:, other] = none_of(p, self.adjustment.themes, other)
        elif other is not None:
            p[:, other] = 1 - np.delete(p, other, axis=1).max(axis=1)
        return p

    def scored(self, clauses: Clauses, readable: np.ndarray) -> Scores:
        p = np.where(readable[:, None], self.probabilities(clauses), 0.5)
        return Scores(p, readable, {}, self.checksum)

    def score_chunk(self, texts: list[str]) -> Scores:
        too_long = np.array([len(text) > LONGEST_DOCUMENT for text in texts])
        return super().score_chunk(texts).noting(too_long=too_long)

    def describe(self) -> tuple[str, list[str]]:
        if not self.by_clause:
            return super().describe()
        return "Sentence encoder, reading each sentence for each theme.", list(self.warnings)

    def diagnose(self, scores: Scores, periods: np.ndarray | None = None) -> list[str]:
        return [*super().diagnose(scores, periods), *_diagnostics.about_length(scores)]

    def excerpt(self, text: str, k: int) -> str:
        """Return the sentence that is likeliest to put a document into class k."""
        if k == self.adjustment.other or not self.by_clause:
            return text
        sentences = split_sentences(readable_part(text))
        clauses = Clauses.encoded(self.encoder, map(split_clauses, sentences))
        best = self._of_clauses(clauses.vectors)[:, k].argmax()
        return sentences[np.searchsorted(clauses.starts, best, side="right") - 1]

    def _corrected(self, clauses: Clauses, answers: np.ndarray) -> Self:
        """Correct each theme's weights, and then those of the tone, which all themes share."""
        weights = self.weights.copy()
        negative = self._is_negative
        offsets = -self._rivalry(clauses.vectors)
        weights[:, ~negative] = fit_noisy_or(
            clauses, weights[:, ~negative], answers[:, ~negative], offsets[:, ~negative]
        )
        if np.any(answers[:, negative] == 1):  # Or the tone may not have been asked for.
            mentions = expit(linear(clauses.vectors, weights) + offsets)
            gates = mentions[:, self.adjustment.themes[negative]]
            tone = weights[:, [negative.argmax()]]
            weights[:, negative] = fit_noisy_or(clauses, tone, answers[:, negative], gates=gates)
        return replace(self, weights=weights)

    def cross_fitted(
        self, clauses: Clauses, answers: np.ndarray, keys: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """Return the mean of the folds' scorers, and each document's held-out probabilities."""
        folds = deal_folds(keys, _FOLDS)
        weights = []
        held_out = np.empty(answers.shape)
        for fold in np.unique(folds):
            test = folds == fold
            scorer = self
            if not test.all():
                scorer = self._corrected(clauses.take(~test), answers[~test])
            held_out[test] = scorer.probabilities(clauses.take(test))
            weights.append(scorer.weights)
        return replace(self, weights=np.mean(weights, axis=0)), held_out

    def _with_classes(self, classes: list[Any]) -> Self:
        """Add the classes that only the checked labels have, with nothing known of them."""
        has_tone = bool(self._is_negative.any())
        themes = theme_positions(classes, has_tone)
        unknown = np.zeros(len(self.weights))
        unknown[-1] = _NEW_LOGIT
        tone = self.weights[:, self._is_negative.argmax()]
        added = [unknown if themes[k] == k else tone for k in range(len(classes))]
        return replace(
            self,
            classes=class_array(classes),
            weights=np.column_stack([self.weights, *added[len(self.classes) :]]),
            adjustment=replace(self.adjustment, themes=themes),
        )

    def learn(self, scores: Scores, checked: Checked, classes: list[Any]) -> Taught:
        """Learn from every known answer. No document's score rests on its own."""
        is_answered = checked.unknown < 1
        rows = checked.rows[is_answered]
        start, untaught = self.unaware_of(scores.keys[rows])
        if len(rows) < FEWEST_TO_TEACH and len(classes) == len(start.classes):
            return Taught(start._rescored(scores), start.adjustment, self)

        answers = checked.answers(len(classes))[is_answered]
        clauses = Clauses.of(scores, rows)
        start = start._with_classes(classes)
        scorer, held_out = start.cross_fitted(clauses, answers, scores.keys[rows])
        scores = scorer._rescored(scores)
        is_read = scores.readable[rows]
        scores.probabilities[rows[is_read]] = held_out[is_read]

        themes = start.adjustment.themes
        adjustment = theme_adjustment(held_out, answers, clauses, themes, start.adjustment.other)
        scorer = replace(scorer, adjustment=adjustment, untaught=untaught, warnings=[])
        return Taught(scores, Supplied(checked, exclusive=False, themes=themes), scorer)

    def _rescored(self, scores: Scores) -> Scores:
        """Return the scores that this scorer gives to the documents that another has read."""
        p = np.full((len(scores), len(self.classes)), 0.5)
        read = np.flatnonzero(scores.readable)
        for start in range(0, len(read), _BATCH):
            rows = read[start : start + _BATCH]
            p[rows] = self.probabilities(Clauses.of(scores, rows))
        return replace(scores, probabilities=p)


def theme_adjustment(
    held_out: np.ndarray,
    answers: np.ndarray,
    clauses: Clauses,
    themes: np.ndarray,
    other: int | None,
) -> ThemeEMQ:
    """Return the adjustment of a scorer that has learnt from these documents."""
    examples = np.sum(answers == 1, axis=0)
    share = (examples + 1) / (np.sum(~np.isnan(answers), axis=0) + 2)
    return ThemeEMQ(
        examples=examples,
        skill=skill(held_out, answers) * (examples > 0),
        trained_share=share,
        trained_clauses=clauses.sizes.mean(),
        usual_share=share,
        prior=tuning.THEME_PRIOR,
        themes=themes,
        other=other,
    )
