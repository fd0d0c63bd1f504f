"""Where data lives, and how it gets there."""

import os
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from cltq import __version__

_MAX_UNPACKED_BYTES = 20_000_000_000


class DownloadError(OSError):
    """A file could not be fetched, or what came is not that file."""


def cache_folder() -> Path:
    """Return the writable folder for downloads and cached vectors."""
    return Path(os.environ.get("CLTQ_CACHE") or user_cache_dir("cltq")).expanduser()


def find(relative: str) -> Path | None:
    """Look for a file under ``CLTQ_DATA``, then in the cache."""
    folders = [os.environ.get("CLTQ_DATA"), cache_folder()]
    paths = (Path(folder).expanduser() / relative for folder in folders if folder)
    return next((path for path in paths if path.exists()), None)


def download(url: str, relative: str, sha256: str | None) -> Path:
    """Fetch a file into the cache. A failed download leaves nothing behind."""
    import pooch  # Only here: importing it makes Jupyter warn about missing widgets.

    path = cache_folder() / relative
    advice = f"You can fetch it yourself and put it at {path}."

    def fetch(url: str, output: str, registry: Any) -> None:
        # Zenodo is reported to refuse the default agent.
        headers = {"User-Agent": f"cltq/{__version__}"}
        pooch.HTTPDownloader(progressbar=True, timeout=60, headers=headers)(url, output, registry)
        with open(output, "rb") as file:
            start = file.read(512)
        if path.suffix in (".gz", ".dz") and not start.startswith(b"\x1f\x8b"):
            kind = "an HTML page" if start.lstrip().startswith(b"<") else "something else"
            raise DownloadError(f"{url} answered with {kind} in place of the file. {advice}")

    try:
        pooch.retrieve(url, sha256, fname=path.name, path=path.parent, downloader=fetch)
    except DownloadError:
        raise
    except OSError as error:
        cause = f"failed; are you offline? ({error})"
        if (response := getattr(error, "response", None)) is not None:
            cause = f"was refused by the server ({response.status_code} {response.reason})"
        elif "IncompleteRead" in str(error):
            cause = "was cut short; try again"
        elif error.errno is not None:
            cause = f"cannot be stored in {path.parent} ({error.strerror}); set CLTQ_CACHE"
        raise DownloadError(f"The download of {url} {cause}. {advice}") from error
    except ValueError as error:
        raise DownloadError(
            f"The download of {url} has the wrong checksum: it is damaged or cut short. {advice}"
        ) from error
    return path


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """Copy out a plain file. Python 3.11.2 has no filter that makes `extract` safe."""
    target = (folder / member.name).resolve()
    if not target.is_relative_to(folder.resolve()) or not (member.isfile() or member.isdir()):
        raise tarfile.TarError(f"{member.name} is a link, or lies outside the archive's folder")
    if source := tar.extractfile(member):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(source, file)


def unpack(archive: Path, expected: Iterable[str]) -> None:
    """Unpack ``NAME.tar.gz`` to the folder ``NAME`` in the cache: all of it, or nothing."""
    name = archive.name.removesuffix(".tar.gz")
    cache_folder().mkdir(parents=True, exist_ok=True)
    advice = "Delete it and try again."
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        try:
            with tarfile.open(archive) as tar:
                size = 0
                for member in tar:
                    size += member.size
                    if size > _MAX_UNPACKED_BYTES:
                        raise tarfile.TarError(f"it holds over {_MAX_UNPACKED_BYTES:,} bytes")
                    _extract(tar, member, Path(scratch))
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise DownloadError(f"{archive} cannot be unpacked: {error}. {advice}") from error
        top = Path(scratch, name)
        if absent := [relative for relative in expected if not (top / relative).is_file()]:
            raise DownloadError(f"{archive} lacks {name}/{absent[0]}. {advice}")
        for file in [path for path in top.rglob("*") if path.is_file()]:
            target = cache_folder() / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
