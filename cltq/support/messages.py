"""Messages are written with the command's flags. Python's users get the arguments' names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

IN_COMMAND = ContextVar("in_command", default=False)
WORTH_A_WARNING = 0.02
# What follows one of these in a message quotes the data or names folders, and stays off the page.
QUOTES = " For example: "
RUN = " To ask for just what is missing, run: "
_ARGUMENTS = {"value": "values", "seed": "random_state", "jobs": "n_jobs", "out": "path"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
_FLAG = re.compile(r"cltq \w+ --.*|(?<![\w'-])--([a-z]+(?:-[a-z]+)*)")


def _argument(flag: re.Match[str]) -> str:
    """Return the argument that stands for a flag. A whole command stays as it is."""
    name = flag[1]
    return f"{_ARGUMENTS.get(name, name.replace('-', '_'))}=" if name else flag[0]


def worded(message: str) -> str:
    """Return a message for whoever is reading. A command that it quotes stays as it is.

    >>> worded("--per needs --date-format.")
    'per= needs date_format=.'
    """
    if IN_COMMAND.get():
        return message
    return _FLAG.sub(_argument, message)


@contextmanager
def wording_errors() -> Iterator[None]:
    """Apply `worded` to the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        if len(error.args) == 1:
            error.args = (worded(str(error)),)
        raise


def printable(text: str) -> str:
    """Spell out the characters that would command a terminal, as JSON does."""
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def some(items: Iterable[object], n: int = 5) -> str:
    """List the first few items, and count the rest."""
    names = list(map(str, items))
    return ", ".join(names[:n]) + (f" and {len(names) - n:,} more" if len(names) > n else "")


def counted(n: int, thing: str) -> str:
    """Return a number with its noun, such as ``1 row`` or ``1,200 rows``."""
    return f"{n:,} {thing}{'' if n == 1 else 's'}"


class Note(str):
    """A message that is worth saying, but is no reason to doubt the answer."""


def graded(message: str, part: float) -> str:
    """Return a message on a part of the documents: as a `Note`, if that part is small."""
    return Note(message) if part < WORTH_A_WARNING else message
