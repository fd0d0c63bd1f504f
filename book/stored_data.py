"""Which copy of the data the stored outputs come from. As a script, exits with 0 if it is here."""

import hashlib
from pathlib import Path

from cltq.support.downloads import find

_RECORD = Path(__file__).parent / "results/data.sha256"
_FILES = [
    f"cls-acl10-unprocessed/{language}/{domain}/{split}.review"
    for language in ("en", "de", "fr", "jp")
    for domain in ("books", "dvd", "music")
    for split in ("train", "test")
]
_FILES += [f"cls-acl10-processed/dict/en_{code}_dict.txt" for code in ("de", "fr")]
_FILES += [f"wiktionary/en-{code}-enwiktionary.dsl.dz" for code in ("de", "ja")]


def _checksums():
    found = {name: path for name in _FILES if (path := find(name))}
    return "".join(f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {n}\n" for n, p in found.items())


def is_here():
    """Say whether this machine has the very files that the stored outputs were made from."""
    return _checksums() == _RECORD.read_text()


def record():
    """Note the files on this machine as those."""
    _RECORD.write_text(_checksums())


if __name__ == "__main__":
    raise SystemExit(not is_here())
