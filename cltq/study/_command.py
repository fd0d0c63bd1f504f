"""The ``cltq sample`` command that draws a study's next sample, built from the study's values."""

import os
import re
import shlex
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

from cltq.study._method import Method
from cltq.study.files import Classes, Columns, is_pattern
from cltq.support.checks import is_path, listed

_FILES = ("study", "data", "checked", "codebook", "train", "model", "out")
_SAFE_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


class StudyFile(NamedTuple):
    """Where the command took its arguments from."""

    path: str
    typed: Collection[str]  # The arguments that stood on the command line, beside the file.


@dataclass(frozen=True)
class SampleCommand:
    """The flags that make ``cltq sample`` read a study. FILE stands for a DataFrame."""

    flags: dict[str, Any]
    checked: Any

    @classmethod
    def of(
        cls,
        tables: Mapping[str, Any],
        method: Method,
        columns: Columns,
        classes: Classes | None,
        study: StudyFile | None,
    ) -> Self:
        """Gather the flags. `tables` has ``data``, ``checked`` and the flags that read them."""
        flags = {**tables, **method.given("codebook", "train", "preset", "model", "predictions")}
        flags |= {name: getattr(columns, name) for name in ("text", "label", "by", "weight")}
        flags["classes"] = [f"{name}={_joined(own)}" for name, own in (classes or {}).items()]
        flags |= method.given("several", "other", "tone")
        if study:
            flags = {"study": study.path} | {x: flags[x] for x in flags if x in study.typed}
        return cls(flags, tables["checked"])

    def text(self, n: int | None = None, public: bool = False) -> str:
        """Return the command that draws `n` rows, or tops up the checked ones, into a new file.

        If it is to be `public`, it shows no folder outside the working one.
        """
        words = ["cltq", "sample"]
        for name, given in (self.flags | {"n": n, "out": next_sheet(self.checked)}).items():
            for value in listed(given):
                words.append("-n" if name == "n" else f"--{name}")
                if name in _FILES:
                    words.append(_path(value, public) if is_path(value) else "FILE")
                elif value is not True:
                    words.append(str(value))
        return " ".join(map(_quote_for_windows if sys.platform == "win32" else shlex.quote, words))


def next_sheet(checked: Any) -> str:
    """Return a free name for the next sample. If `checked` is a pattern, the name fits it."""
    given = [os.fspath(path) for path in listed(checked) if is_path(path)]
    pattern = next(filter(is_pattern, given), "")
    form = re.sub(r"(?<![^/\\])\*(?=\.)", "check-*", pattern, count=1)
    if not re.fullmatch(r"[^*?]*\*[^*?/\\]*\.(xlsx|csv|tsv)", form):
        form = "check-*.xlsx"
    names = (form.replace("*", str(number)) for number in count(1))
    taken = " ".join(given)
    return next(name for name in names if name not in taken and not os.path.exists(name))


def _joined(labels: Any) -> str:
    """Return a class's labels for ``--classes``, which reads any run of them as one too."""
    names = list(map(str, listed(labels)))
    single = ",".join(name for name in names if "," not in name)
    return ",".join(name for name in names if "," not in name or name not in single)


def _path(value: str | os.PathLike[str], public: bool) -> str:
    path = Path(value)
    if not (public and path.is_absolute()):
        return os.fspath(value)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


def _quote_for_windows(word: str) -> str:
    """Quote a word as both cmd and PowerShell take it. cmd would keep single quotation marks."""
    if _SAFE_ON_WINDOWS.fullmatch(word):
        return word
    # A folder's last backslash would escape the closing mark.
    escaped = re.sub(r'"|\\+$', r"\g<0>\g<0>", word)
    return f'"{escaped}"'
