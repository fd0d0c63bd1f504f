"""Writing a file so that it is either whole or untouched."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path to write to; it takes the place of `path` if all goes well."""
    path = Path(path)
    check_output(path)
    scratch = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_output(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuse a path that cannot become a file, or that is one of the inputs."""
    if path.exists() and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is also an input, and would be overwritten; choose another name.")
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
