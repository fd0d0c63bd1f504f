"""What a model's `estimate` returns."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cltq.inference import FEW_DOCUMENTS, Total, deviations, mean_interval, worth
from cltq.support.checks import check_fraction
from cltq.support.messages import worded

__all__ = ["Estimate"]

# The error that is left in a document's share when labels are merely planned for.
_PLANNING_NOISE = 0.05
_NO_ANSWER = re.compile(r"-[1789]|9|-?(9+[6-9]|77+|88+)")
_RAREST_PLANNED = 0.05  # A rarer class is planned for as if it had this share.


@dataclass(frozen=True, eq=False)
class Estimate:
    """Class shares with their intervals.

    Attributes
    ----------
    share, low, high : Series
        Indexed by class.
    n_documents, n_checked : int
        The size of the collection, and of the checked sample that the interval rests on.
    method : str
        How the estimate was made, in words.
    warnings : list of str
        Reasons to doubt the estimate.
    """

    share: pd.Series
    low: pd.Series
    high: pd.Series
    confidence: float
    n_documents: int
    n_checked: int
    method: str
    warnings: list[str]
    # For each class, how many plainly counted labels one label is worth beside the model.
    _worth: np.ndarray = field(repr=False)
    _exclusive: bool = field(default=True, repr=False)
    _correlation: np.ndarray | None = field(default=None, repr=False)

    def mean(self, values: Mapping[Any, float] | None = None) -> tuple[float, float, float]:
        """Return the documents' mean value, and its low and high ends.

        `values` gives each class a number, as in ``{"negative": -1, "positive": 1}``; one that is
        left out counts as 0. Classes that are named by numbers need none.
        """
        shares = self.share.to_numpy(), self.low.to_numpy(), self.high.to_numpy()
        numbers = class_values(self.share.index.tolist(), values)
        if numbers is None:
            raise ValueError("The classes are not numbers, so a mean needs values for them.")
        return mean_interval(numbers, shares, self._exclusive, self._correlation)

    @property
    def checks_to_halve(self) -> int:
        """About how many more documents to check, to halve the widest interval."""
        return self.labels_needed((self.high - self.low).max() / 2)

    def labels_needed(self, width: float) -> int:
        """Return about how many more documents to check, for intervals no wider than `width`.

        Pass the new documents as ``checked=``, together with the earlier ones.
        """
        check_fraction(width, "width")
        if self.n_checked and (self.high - self.low).max() <= width:
            return 0
        share = self.share.to_numpy().clip(_RAREST_PLANNED, 1 - _RAREST_PLANNED)
        # The labels that counting alone would need; then with the model, in a finite collection.
        by_counting = (2 * deviations(self.confidence) / width) ** 2 * share * (1 - share)
        needed = 1 / (self._worth / by_counting + 1 / self.n_documents)
        more = max(np.ceil(needed.max()) - self.n_checked, 1)
        return int(min(more, self.n_documents - self.n_checked))

    def to_frame(self) -> pd.DataFrame:
        """Return ``share``, ``low`` and ``high``, one row a class."""
        return pd.DataFrame({"share": self.share, "low": self.low, "high": self.high})

    def caption(self) -> str:
        """Return the size, the confidence and the method in one line."""
        level = f"{100 * self.confidence:g}%"
        return f"{self.n_documents:,} documents, {level} intervals. {self.method}"

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.1%}".format)
        return "\n".join([table, self.caption(), *(f"Warning: {w}" for w in self.warnings)])

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(float_format="{:.1%}".format, border=0)
        notes = [self.caption(), *(f"Warning: {warning}" for warning in self.warnings)]
        return table + "".join(f"<p>{html.escape(note)}</p>" for note in notes)


def class_values(classes: list[Any], values: Mapping[Any, float] | None) -> np.ndarray | None:
    """Return each class's number: the one given, or else its name, if all names are numbers."""
    if not values:
        numbers = pd.to_numeric(list(map(str, classes)), errors="coerce").astype(float)
        if not np.isfinite(numbers).all():
            return None
        _check_ratings(numbers)
        return numbers
    names = [str(name).casefold() for name in classes]
    given = pd.Series({str(name).casefold(): value for name, value in dict(values).items()})
    given = pd.to_numeric(given, errors="coerce")
    if unknown := set(given.index) - set(names):
        raise ValueError(worded(f"--value names {min(unknown)!r}; the classes are {classes}."))
    if not np.isfinite(given).all():
        raise ValueError(worded(f"--value needs a number for each class, not {dict(values)}."))
    return given.reindex(names, fill_value=0).to_numpy(float)


def _check_ratings(numbers: np.ndarray) -> None:
    """Refuse to average a usual code for no answer that stands apart from the ratings."""
    is_code = np.array([bool(_NO_ANSWER.fullmatch(f"{number:g}")) for number in numbers])
    ratings = numbers[~is_code]
    for code in numbers[is_code] if len(ratings) > 1 else ():
        if not ratings.min() - 1 <= code <= ratings.max() + 1:
            listed = " ".join(f"--classes {rating:g}={rating:g}" for rating in ratings)
            raise ValueError(
                f"{code:g} looks like a code for no answer. To leave it out, give {listed}. If it "
                "is a class, give each class its number with --value."
            )


def conclude(total: Total, classes: Sequence[Any], method: str, warnings: list[str]) -> Estimate:
    """Put what inference found into words."""
    n = len(total.scores)
    warnings = warnings.copy()
    index = pd.Index(classes, name="class")
    table = pd.DataFrame(np.transpose(total.interval), index, ["share", "low", "high"])
    share, low, high = total.unchecked
    if total.checked:
        n_checked = int(np.sum(total.checked.unknown < 1))
        label_worth = total.size / len(total.checked.rows)
        method = f"Prediction-powered: the interval rests on {n_checked:,} checked documents."
        if any((table["low"] > high) | (table["high"] < low)):
            warnings.append(
                "The checked labels disagree with the model's own estimate. The labels are "
                "trusted, which is right if they are a random sample."
            )
    else:
        n_checked = 0
        # A label would be worth more, the less of the scores' variance is noise. Of predictions
        # whose interval is 0 to 1, nothing is known.
        of_classes = share * (1 - share)
        values = np.vstack([mix.values for mix in total.mixes])
        noise = (values.var(axis=0) - of_classes).clip(0) + _PLANNING_NOISE
        label_worth = np.where(high - low < 1, 1 + of_classes / noise, 1) * worth(total.weights) / n
        if n < FEW_DOCUMENTS:
            warnings.append(f"There are only {n} documents, too few for a precise share.")
        n_scored = np.count_nonzero(total.scores.stands_for)
        if n_scored < n:
            method += f" A random {n_scored:,} of the documents were read for the total."
    if np.ptp(total.weights):
        method += f" Weighted: the documents count as {worth(total.weights):,.0f} of equal weight."
    return Estimate(
        table["share"],
        table["low"],
        table["high"],
        total.confidence,
        n,
        n_checked,
        method,
        list(map(worded, warnings)),
        label_worth,
        total.exclusive,
        total.correlation,
    )
