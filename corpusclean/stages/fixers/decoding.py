"""Gives back the characters that a wrong encoding, an escape or a decomposition has hidden."""

import re
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from corpusclean.ledger import Side
from corpusclean.stage import Fixer, Phase
from corpusclean.text.lines import LF, Array, Block, Lines, Mask
from corpusclean.text.patterns import compiled
from corpusclean.text.scans import AnyOf
from corpusclean.text.unicode_forms import normalized

# Mojibake is UTF-8 that was read in a one-byte encoding, such as "GrÃ¶ÃŸe" for "Größe".
# These are the encodings that ftfy undoes.
_ENCODINGS = "latin-1 cp1252 cp1251 cp1250 cp1253 cp1254 cp1257 iso8859-2 mac-roman cp437"
_MOST_LAYERS = 5
# A word's last letter and the marks after it may spell UTF-8 by chance, as in «IRMÃ». Mojibake
# seldom has that shape, for it puts a capital after a small letter or in the middle of a word.
_QUOTE = "[«»‹›“”‘’]"
_SOUND = rf"""(?x)(
      (?<=\p{{Lu}}) [\p{{Lu}}ß] \xa0?{_QUOTE}{{1,3}} […—]? (?!\w)
    | (?<=\p{{Lu}}\p{{Lu}}) (?!Â|Ã[–™’]) [\p{{Lu}}ß] (?:[…—–’]{{1,2}}|[\xa0²³°®™†·](?!\w))
    | (?<=\p{{L}}) (?!â†) \p{{Ll}} (?:{_QUOTE}|[…—–\xa0²³°®™†]){{1,3}}
    | (?:(?<=\p{{Lu}})Ã | (?<=Â\p{{Lu}})Â) (?=\ \S)
    | \bÅ[²³°] | (?<=\d) × (?:{_QUOTE}|[…—–\xa0])
)"""

# The semicolon is required, or "?a=1&copy=2" would gain a copyright sign. Text is often escaped
# twice ("&amp;quot;"), or tokenised after it was escaped ("& quot ;").
_ENTITY = (
    r"&(?: ?amp ?;)*(?:(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"
    r"| (amp|quot|apos|lt|gt|nbsp|# ?[0-9]{2,5}) ;)"
)
_OLD_MOSES = {"bar": "|", "bra": "[", "ket": "]"}
_may_have_entity = AnyOf("&\xad")


@dataclass
class Mojibake(Fixer):
    """Repairs text that was decoded with the wrong encoding."""

    switch = "--fix-mojibake"
    phase = Phase.RAW  # mojibake holds U+0085 and U+00A0, which would be taken for spaces

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(_repaired, where=lines.measure(_may_be_mojibake))


def _repaired(text: str) -> str:
    """As `ftfy.fix_encoding`, but for a bounded number of layers.

    ftfy mends stretches of a line until none is left. Each can lay bare another, as in "ÂÂÂ£",
    which takes quadratic time. Recoding a whole text at least halves its odd bytes, and so is safe.
    """
    from ftfy import TextFixerConfig, fix_encoding
    from ftfy.badness import is_bad
    from ftfy.chardata import UTF8_DETECTOR_RE

    recoded = partial(fix_encoding, config=TextFixerConfig(decode_inconsistent_utf8=False))
    for _ in range(_MOST_LAYERS):
        if not is_bad(text) or not is_bad(compiled(_SOUND).sub("x", text)):
            break
        before, text = text, recoded(text)
        if is_bad(text):
            parts = compiled(_SOUND).split(text)
            parts[::2] = (UTF8_DETECTOR_RE.sub(lambda s: recoded(s[0]), p) for p in parts[::2])
            text = "".join(parts)
        if text == before:
            break
    return text


def _may_be_mojibake(block: Block) -> Mask:
    """The lines in which, in some encoding, a UTF-8 lead byte has a continuation byte after it."""
    suspects = np.zeros(len(block), np.bool_)
    if not block.data.isascii():
        codes = np.frombuffer(block.data.decode(errors="replace").encode("utf-32-le"), "<u4")
        wide = np.flatnonzero(codes > 127)
        leads, continuations = _roles()
        first, second = codes[wide], codes[wide + 1]
        odd = leads.take(first, mode="clip") & continuations.take(second, mode="clip") != 0
        odd |= (second == ord(" ")) & ((first == ord("Ã")) | (first == ord("Â")))  # a lost U+00A0
        odd |= first < 0xA0  # Windows-1252 that was read as Latin-1
        suspects[np.searchsorted(np.flatnonzero(codes == LF), wide[odd])] = True
    return suspects


@cache
def _roles() -> tuple[Array, Array]:
    """By code point, a bit for each encoding in which it is a lead, and a continuation, byte."""
    leads, continuations = np.zeros((2, 0x10000), np.uint16)
    for bit, encoding in enumerate(_ENCODINGS.split()):
        for table, values in (leads, range(0xC2, 0xF5)), (continuations, range(0x80, 0xC0)):
            for value in values:
                table[ord(bytes([value]).decode(encoding, "ignore") or chr(value))] |= 1 << bit
    continuations[0xFFFD] = 0xFFFF  # a byte that the encoding lacked
    return leads, continuations


@dataclass
class Entities(Fixer):
    """Replaces HTML entities and Moses escapes with the characters that they stand for.

    Soft hyphens, which only tell a browser where it may break a word, are removed.
    """

    switch = "--fix-entities"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(_unescaped, where=lines.measure(_may_have_entity))


def _unescaped(text: str) -> str:
    # After "Ã" it is half of the mojibake for "í", which can still be repaired.
    return re.sub("(?<!Ã)\xad", "", re.sub(_ENTITY, _character, text))


def _character(match: re.Match[str]) -> str:
    import html.entities

    name = match[1] or match[2].replace(" ", "")
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};") or _OLD_MOSES.get(name) or f"&{name};"


@dataclass
class Nfc(Fixer):
    """Composes letters and their accents (Unicode NFC), so that a word has one spelling."""

    switch = "--nfc"

    def fix(self, lines: Lines, side: Side) -> Lines:
        return lines.rewrite(partial(normalized, "NFC"), where=lines.measure(_may_compose))


def _may_compose(block: Block) -> Mask:
    """NFC changes nothing below U+0300, whose first byte is 0xCC."""
    return block.count(block.bytes >= 0xCC) > 0
