"""Turns HTML entities, and the escapes of the Moses tokenizer, back into characters."""

import re
from dataclasses import dataclass

from corpusclean.ledger import Side
from corpusclean.stage import Fixer
from corpusclean.text.lines import Lines
from corpusclean.text.scans import AnyOf

# The semicolon is required, or "?a=1&copy=2" would gain a copyright sign. Text is often escaped
# twice ("&amp;quot;"), or tokenised after it was escaped ("& quot ;").
_ENTITY = (
    r"&(?: ?amp ?;)*(?:(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"
    r"| (amp|quot|apos|lt|gt|nbsp|# ?[0-9]{2,5}) ;)"
)
_OLD_MOSES = {"bar": "|", "bra": "[", "ket": "]"}
_suspects = AnyOf("&\xad")


@dataclass
class Entities(Fixer):
    """Replaces HTML entities and Moses escapes with the characters that they stand for.

    Soft hyphens, which only tell a browser where it may break a word, are removed.
    """

    switch = "--fix-entities"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(_unescaped, where=lines.measure(_suspects))


def _unescaped(text: str) -> str:
    # After "Ã" it is half of the mojibake for "í", which can still be repaired.
    return re.sub("(?<!Ã)\xad", "", re.sub(_ENTITY, _character, text))


def _character(match: re.Match[str]) -> str:
    import html.entities

    name = match[1] or match[2].replace(" ", "")
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};") or _OLD_MOSES.get(name) or f"&{name};"
