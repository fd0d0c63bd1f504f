"""Exits with 0 if every file that the checks on real data read is here, so none is downloaded."""

from cltq.datasets import has_webis
from cltq.support.downloads import find

DICTIONARIES = [f"cls-acl10-processed/dict/en_{code}_dict.txt" for code in ("de", "fr")]
DICTIONARIES += [f"wiktionary/en-{code}-enwiktionary.dsl.dz" for code in ("de", "ja")]

if __name__ == "__main__":
    raise SystemExit(not (has_webis() and all(map(find, DICTIONARIES))))
