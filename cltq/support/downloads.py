"""Where data lives, and how it gets there."""

import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path
from typing import Any

from platformdirs import user_cache_dir

from cltq.support import __version__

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


def checksums(registry: Path) -> dict[str, str]:
    """Return each file's hash, from a list such as sha256sum writes."""
    return dict(line.split()[::-1] for line in registry.read_text("utf-8").splitlines())


def download(url: str, relative: str, sha256: str | None) -> Path:
    """Fetch a file into the cache. A failed download leaves nothing behind."""
    import pooch  # Only here: importing it makes Jupyter warn about missing widgets.

    path = cache_folder() / relative
    advice = f"Try again, or fetch it yourself and put it at {path}. CLTQ_CACHE moves that folder."

    def fetch(url: str, output: str, registry: Any) -> None:
        # Zenodo is reported to refuse the default agent.
        headers = {"User-Agent": f"cltq/{__version__}"}
        pooch.HTTPDownloader(progressbar=True, timeout=60, headers=headers)(url, output, registry)
        with open(output, "rb") as file:
            if path.suffix in (".gz", ".dz") and file.read(2) != b"\x1f\x8b":
                raise OSError("the server sent something else, such as an HTML page")

    try:
        pooch.retrieve(url, sha256, fname=path.name, path=path.parent, downloader=fetch)
    except (OSError, ValueError) as error:  # pooch raises the second for a wrong checksum.
        raise DownloadError(f"The download of {url} failed ({error}). {advice}") from error
    return path


def _extract(tar: tarfile.TarFile, folder: Path) -> None:
    """Copy out the plain files. Python 3.11.2 has no filter that makes `extractall` safe."""
    room = _MAX_UNPACKED_BYTES
    for member in tar:
        target = (folder / member.name).resolve()
        if not target.is_relative_to(folder) or not (member.isfile() or member.isdir()):
            raise tarfile.TarError(f"{member.name} is a link, or lies outside the archive's folder")
        if (room := room - member.size) < 0:
            raise tarfile.TarError(f"it holds over {_MAX_UNPACKED_BYTES:,} bytes")
        if member.isfile():
            target.parent.mkdir(parents=True, exist_ok=True)
            tar.makefile(member, target)


def unpack(archive: Path, expected: str) -> Path:
    """Unpack ``NAME.tar.gz`` into the cache, whole or not at all, and return the expected file."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        try:
            with tarfile.open(archive) as tar:
                _extract(tar, Path(scratch).resolve())
            if not Path(scratch, expected).is_file():
                raise tarfile.TarError(f"it lacks {expected}")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            advice = "Delete it and try again."
            raise DownloadError(f"{archive} cannot be unpacked: {error}. {advice}") from error
        top = Path(expected).parts[0]
        unpacked = Path(scratch, top)
        shutil.copytree(
            unpacked, cache_folder() / top, copy_function=os.replace, dirs_exist_ok=True
        )
    return cache_folder() / expected
