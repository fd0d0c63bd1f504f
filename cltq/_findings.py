"""What `analyse` returns, in each form that it can be written in."""

import json
import os
from dataclasses import dataclass

import pandas as pd

from cltq import _report
from cltq._files import replacing
from cltq.estimate import Estimate
from cltq.model import CrossLingualQuantifier
from cltq.tables._sample import defuse


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What `analyse` found. It prints as tables, and shows as a report in Jupyter.

    Attributes
    ----------
    name : str
        The name of the data.
    estimate : Estimate
        For the whole collection.
    groups, periods : DataFrame or None
        As `CrossLingualQuantifier.estimate_by` returns them.
    changes : DataFrame or None
        From each period to the next: ``before, after, class, change, low, high``.
    words : DataFrame
        As `CrossLingualQuantifier.top_words` returns it, from at most 5,000 of the documents.
    warnings : list of str
        Reasons to doubt the estimate.
    notes : list of str
        Rows that were left out, and groups that are small.
    model : CrossLingualQuantifier
    """

    name: str
    estimate: Estimate
    groups: pd.DataFrame | None
    periods: pd.DataFrame | None
    changes: pd.DataFrame | None
    words: pd.DataFrame
    warnings: list[str]
    notes: list[str]
    model: CrossLingualQuantifier

    def _parts(self) -> list[pd.DataFrame]:
        parts = {"group": self.groups, "period": self.periods}
        return [part.assign(kind=kind) for kind, part in parts.items() if part is not None]

    def to_frame(self) -> pd.DataFrame:
        """Return every share in one table. ``kind`` is ``all``, ``group`` or ``period``."""
        whole = self.estimate.to_frame().reset_index()
        whole = whole.assign(kind="all", group="all", documents=self.estimate.n_documents)
        columns = ["kind", "group", "class", "documents", "share", "low", "high"]
        return pd.concat([whole, *self._parts()], ignore_index=True)[columns]

    def to_csv(self) -> str:
        """Return `to_frame` as CSV in which no text can become a formula."""
        return self.to_frame().map(defuse).to_csv(index=False, lineterminator="\n")

    def to_json(self) -> str:
        """Return the results as JSON."""
        result = {
            "documents": self.estimate.n_documents,
            "checked": self.estimate.n_checked,
            "confidence": self.estimate.confidence,
            "method": self.estimate.method,
            "classes": self.estimate.to_frame().rename(index=str).to_dict("index"),
            "warnings": self.warnings + self.notes,
        }
        if parts := self._parts():
            result["groups"] = pd.concat(parts).to_dict("records")
        if self.changes is not None:
            result["changes"] = self.changes.to_dict("records")
        return json.dumps(result, ensure_ascii=False, indent=2)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the report: one HTML page that needs no other file and no network."""
        with replacing(path) as scratch:
            scratch.write_text(_report.render(self), encoding="utf-8", errors="replace")

    def _tables(self) -> str:
        table = (
            self.to_frame()
            .drop(columns="kind")
            .to_string(index=False, float_format="{:.1%}".format)
        )
        return f"{table}\n\n{self.estimate._caption()}"

    def __repr__(self) -> str:
        return "\n".join([self._tables(), *self.warnings, *self.notes])

    def _repr_html_(self) -> str:
        return _report.render(self, page=False)
