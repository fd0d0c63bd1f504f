"""What `analyse` returns, in each form that it can be written in."""

import json
from dataclasses import dataclass

import pandas as pd

from cltq.estimate import Estimate
from cltq.model import CrossLingualQuantifier
from cltq.tables import defuse


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The results of an analysis, as `cltq.Analysis` describes them."""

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

    def to_text(self) -> str:
        """Return `to_frame` as the command prints it."""
        table = (
            self.to_frame()
            .drop(columns="kind")
            .to_string(index=False, float_format="{:.1%}".format)
        )
        return f"{table}\n\n{self.estimate.caption()}"

    def __repr__(self) -> str:
        return "\n".join([self.to_text(), *self.warnings, *self.notes])
