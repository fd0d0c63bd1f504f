"""Which texts count as documents."""

import regex

_CONTENT = regex.compile(r"[\p{L}\p{Extended_Pictographic}]")
_LINK = regex.compile(r"https?://\S+")
_PLACEHOLDER = regex.compile(
    r"\W*(?:n\W?a|nan|null|none|nil|test|tbd|todo|x+|asdf\w*|deleted|removed|redacted|blank|empty"
    r"|placeholder|no (?:comments?|text|reviews?|answer|response|data)|lorem ipsum.*)[\W\d]*",
    regex.IGNORECASE | regex.DOTALL,
)
_CHARACTERS_READ = 4000


def has_content(text: str) -> bool:
    """Say whether a text has a letter or an emoji outside its links, and is no placeholder.

    >>> [has_content(text) for text in ("Gut", "👍", "[deleted]", "N/A", "-99")]
    [True, True, False, False, False]
    """
    text = text[:_CHARACTERS_READ]
    if "://" in text:
        text = _LINK.sub("", text)
    return bool(_CONTENT.search(text)) and not _PLACEHOLDER.fullmatch(text)
