"""From a file's bytes to its lines of text."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

MAX_LINE_CHARACTERS = 10_000_000
_BLOCK = 1 << 20
# The code pages that spreadsheets write, by language. Bytes alone cannot tell most of them apart.
_CODE_PAGES = {
    "cp932 euc_jp": "ja",
    "gb18030 cp950": "zh",
    "cp949": "ko",
    "cp1250": "bs cs hr hu pl ro sh sk sl",
    "cp1251": "bg ru uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa",
    "cp1258": "vi",
}


def _first_block_not_utf8(path: Path) -> bytes:
    decoder = codecs.getincrementaldecoder("utf-8")()
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            try:
                decoder.decode(block, final=not file.peek(1))
            except UnicodeDecodeError:
                return block
    return b""


def find_encoding(path: Path, language: str | None = None) -> str:
    """Return the encoding of a text file whose text is in `language`, if that is known."""
    with path.open("rb") as file:
        sample = file.read(4096)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-32" if sample.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    candidates = ["utf_16_le", "utf_16_be"]
    if sample.count(0) < 0.02 * len(sample) or not sample:
        if not (sample := _first_block_not_utf8(path)):
            return "utf-8-sig"
        text = sample.decode(errors="replace")
        if sum(c > "\x7f" for c in text) > 3 * text.count("\ufffd"):
            raise ValueError(f"{path} is UTF-8 with damaged or foreign bytes in it; save it again.")
        pages = (pages for pages, codes in _CODE_PAGES.items() if language in codes.split())
        candidates = next(pages, "cp1252" if language else "cp1252 cp932").split()
    # A Japanese Excel saves an English table as Shift-JIS too.
    for names in (candidates, ["cp932"]):
        match = from_bytes(sample, cp_isolation=names, threshold=10, preemptive_behaviour=False)
        if best := match.best():
            return best.encoding
    raise ValueError(f"{path} is not text in a usual encoding; name one with --encoding.")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines, each ending in a plain line feed whatever the file had."""
    try:
        with path.open(encoding=encoding) as file:
            lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise ValueError(
                        f"{path}, line {number}, has over {MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line.lstrip("\ufeff").replace("\0", "").rstrip("\x1a")
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}; try utf-8 or cp1252.") from None
    except UnicodeError:
        raise ValueError(
            f"{path} is not in {encoding}; name its encoding with --encoding."
        ) from None
