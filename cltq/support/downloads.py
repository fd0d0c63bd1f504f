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


def _extract(tar: tarfile.TarFile, folder: Path) -> None:
    """Copy out the plain files. Python 3.11.2 has no filter that makes `extractall` safe."""
    room = _MAX_UNPACKED_BYTES
    for member in tar:
        target = (folder / member.name).resolve()
        if not target.is_relative_to(folder) or not (member.isfile() or member.isdir()):
            raise tarfile.TarError(f"{member.name} is a link, or lies outside the archive's folder")
        if (room := room - member.size) < 0:
            raise tarfile.TarError(f"it holds over {_MAX_UNPACKED_BYTES:,} bytes")
        if source := tar.extractfile(member):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(source, file)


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
        for file in filter(Path.is_file, list(Path(scratch, Path(expected).parts[0]).rglob("*"))):
            target = cache_folder() / file.relative_to(scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    return cache_folder() / expected
