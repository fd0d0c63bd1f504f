"""A reply without the earlier mail that it quotes, which is not its writer's text."""

import re

# Such as "On 4 June 2024, Ann <ann@example.org> wrote:", which may be wrapped once.
_VERBS = r"wrote|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|napisał|писал|写道|작성"
_ATTRIBUTION = (
    r"(?=On |.*+(?<=[:：\s]))"  # A line's last character rules out most lines at once.
    rf"(?=.*\d)(?:.{{0,200}}(?:{_VERBS}|@\S+>)|On .{{0,200}}\n.{{0,80}}wrote).{{0,80}}[:：]\s*\n"
)
_QUOTED_LINES = re.compile(rf"^(?:{_ATTRIBUTION})?(?:>(?:[ >].*)?(?:\n|\Z))+", re.MULTILINE)
# Where no mark begins each line, all that follows one of these is the earlier mail.
_SENDER = "From|Von|De|Da|Van|Från|Fra|Od|От|差出人|发件人|보낸 사람"
_EARLIER_MAIL = re.compile(
    rf"\n{_ATTRIBUTION}|\n[-_]{{5}}.*\n+.{{1,12}}[:：].*@"
    rf"|\n\*?(?:{_SENDER}) ?[:：].*(?:\n.{{1,14}}[:：].*){{2}}"
    r"|--+ ?(?i:original message|ursprüngliche nachricht|message d.origine|mensaje original) ?--"
)


def own_words(text: str) -> str:
    r"""Return a text without its quoted mail. One that is nothing but a quote stays whole.

    >>> own_words("On 4 June, Shop wrote:\n> Did it help?\n\nNo, it did not.")
    'No, it did not.'
    """
    if not any(mark in text for mark in (">", ":", "：", "--")):  # For speed alone.
        return text
    unquoted = _QUOTED_LINES.sub("", text) if ">" in text else text
    own = _EARLIER_MAIL.split(unquoted, maxsplit=1)[0].strip()
    return own if own and len(own) < len(text.strip()) else text
