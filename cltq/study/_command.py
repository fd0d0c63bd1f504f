"""The ``cltq sample`` command that an answer suggests."""

import os
import re
import shlex
import sys
from itertools import count
from typing import Any

from cltq.study._method import Method
from cltq.study.files import Classes, Columns
from cltq.support.checks import is_path, listed

_SAFE_ON_WINDOWS = re.compile(r"[\w.:/\\-]+")


def sample_flags(
    data: Any,
    checked: Any,
    method: Method,
    columns: Columns,
    classes: Classes | None,
    sheet: str | None,
    encoding: str | None,
) -> list[str]:
    """Return the flags that make ``cltq sample`` read this study. FILE stands for a DataFrame."""
    flags = {"data": data, "checked": checked}
    flags |= method.given("codebook", "train", "preset", "model", "predictions")
    flags |= {"text": columns.text, "label": columns.label, "by": columns.by}
    flags |= {"weight": columns.weight, "sheet": sheet, "encoding": encoding}
    words = []
    for name, given in flags.items():
        for value in listed(given):
            words += [f"--{name}", os.fspath(value) if is_path(value) else "FILE"]
    for name, labels in (classes or {}).items():
        words += ["--classes", f"{name}={','.join(map(str, listed(labels)))}"]
    return words + [f"--{name}" for name in method.given("several", "other")]


def sample_command(flags: list[str], n: int | None = None) -> str:
    """Return the command that draws `n` rows, or tops up the checked ones, into a new file."""
    names = (f"check-{number}.xlsx" for number in count(1))
    out = next(name for name in names if name not in " ".join(flags))
    size = ["-n", str(n)] if n else []
    quote = _quote_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(map(quote, ["cltq", "sample", *flags, *size, "--out", out]))


def _quote_for_windows(word: str) -> str:
    """Quote a word as both cmd and PowerShell take it. cmd would keep single quotation marks."""
    if _SAFE_ON_WINDOWS.fullmatch(word):
        return word
    # A folder's last backslash would escape the closing mark.
    escaped = re.sub(r'"|\\+$', r"\g<0>\g<0>", word)
    return f'"{escaped}"'
