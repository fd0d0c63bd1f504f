"""The report: one HTML page with no script, in which each sentence has its chart below it."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined

from cltq.inference import FEW_DOCUMENTS
from cltq.study.report import _charts, _statements, _trust, _wording
from cltq.study.report._wording import Analysis
from cltq.support import __version__
from cltq.support.messages import QUOTES, RUN

_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}](?:[^\p{bc=L}“”,.:]*[\p{bc=R}\p{bc=AL}\p{M}])?")


def _public(message: str) -> str:
    """Remove a message's quotes of the data, and its command, since a report gets passed on."""
    return re.split(f"{QUOTES}|{RUN}", message)[0]


def _gist(warning: str) -> str:
    """Return a warning up to any sentence that names a flag, which is for the analyst."""
    sentences = re.split(r"(?<=\.) ", _public(warning))
    plain = list(takewhile(lambda sentence: not re.search(r"--\w|\w=|cltq", sentence), sentences))
    return " ".join(plain) or "There is a warning for the analyst, at the end of this page."


def _isolated(sentence: str) -> str:
    """Keep a name in Arabic or Hebrew from turning round the numbers and marks beside it."""
    return _RIGHT_TO_LEFT.sub("\u2068\\g<0>\u2069", sentence)


def _method(model: Any) -> str:
    if model is None:
        return "another model's predictions"
    if hasattr(model, "target_language"):
        return f"the word method, from {model.source_language} to {model.target_language}"
    encoder = model.scorer_.encoder
    return f"the sentence encoder {Path(encoder.name).name} {(encoder.revision or '')[:7]}".strip()


_LOADER = PackageLoader("cltq.study", "report")
_JINJA = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
_JINJA.filters |= {
    "percent": "{:.0%}".format,
    "number": "{:,}".format,
    "public": _public,
    "gist": _gist,
    "isolated": _isolated,
}
_JINJA.globals |= {"charts": _charts, "say": _wording, "trust": _trust, "few": FEW_DOCUMENTS}


def render(found: Analysis, page: bool = True) -> str:
    """Return the report as a whole page, or as a part of one."""
    main, lesser = _statements.statements(found)
    return _JINJA.get_template("page.html").render(
        page=page,
        found=found,
        ranged=not _wording.is_uncorrected(found),
        statements=main,
        lesser=lesser,
        in_vain=list(_statements.looked_at_in_vain(found)),
        method=_method(found.model),
        version=__version__,
    )
