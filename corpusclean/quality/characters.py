"""What kind of character each code point is, looked up for a whole batch at once."""

import unicodedata
from enum import IntEnum
from functools import cache

import numpy as np

from corpusclean.quality import compiled
from corpusclean.text.lines import Array


class Kind(IntEnum):
    """Classes of characters. Letters come last, so one comparison finds them."""

    UNSEEN = 0
    SPACE = 1
    STOP = 2  # ends a sentence
    SYMBOL = 3
    GARBLE = 4  # seldom typed, but common in text decoded with the wrong code page
    DIGIT = 5
    MARK = 6
    LOWER = 7  # or a letter of an alphabet without case
    UPPER = 8
    SYLLABLE = 9  # Hangul, Ethiopic and kana
    UNSPACED = 10  # Thai, Lao, Khmer and Burmese
    IDEOGRAPH = 11


_KIND_BITS = 4
_STOPS = ".!?。।॥؟۔።፧։။។།"
_GARBLE = "\ufffd¤¦¨¬¯±¶¸¹¼¾¢³ˆ˜†‡‰"
_SCRIPT_KINDS = {
    **dict.fromkeys(("HANGUL", "ETHIOPIC", "HIRAGANA", "KATAKANA"), Kind.SYLLABLE),
    **dict.fromkeys(("THAI", "LAO", "KHMER", "MYANMAR"), Kind.UNSPACED),
    "CJK": Kind.IDEOGRAPH,
}
# Rough sounds, so that names and loanwords match across alphabets and spellings.
_SOUNDS = str.maketrans(
    "абвгдежзиклмнопрстуфхцчшщыэюяієјαβγδεζηθικλμνξοπρσςτυφχψωcqwyjzłøđ",
    "abvgdessiklmnoprstufhkkssieuaieiabgdesitiklmnxoprsstifkpokkviislod",
)
_SIGNS_BY_NAME = {
    "SINGLE QUOTATION": "'",
    "QUOTATION": '"',
    "CORNER BRACKET": '"',
    "INVERTED": "¿",
    "QUESTION": "?",
    "COMMA": ",",
    "SEMICOLON": ";",
    "COLON": ":",
    "DASH": "-",
    "HYPHEN": "-",
    "PERCENT": "%",
}


def classify(data: bytes) -> tuple[Array, Array, Array]:
    """The code points of UTF-8, the kind of each, and its form without case, accent or alphabet."""
    table = _table()
    if compiled.loops:
        room = [np.empty(len(data), dtype) for dtype in (np.uint32, np.uint8, np.uint32)]
        if size := compiled.loops.characters(data, table, *room):
            return room[0][:size], room[1][:size], room[2][:size]
    # A block also holds the lines that are rejected already for not being UTF-8.
    codes = np.frombuffer(data.decode(errors="replace").encode("utf-32-le"), "<u4")
    entries = table.take(codes)
    if not entries.all():
        for code in np.unique(codes[entries == Kind.UNSEEN]).tolist():
            table[code] = _describe(chr(code))
        entries = table.take(codes)
    return codes, entries.astype(np.uint8) & np.uint8(2**_KIND_BITS - 1), entries >> _KIND_BITS


@cache
def _table() -> Array:
    # Filled as characters turn up: describing all of Unicode would take seconds.
    return np.zeros(0x110000, np.uint32)


def _describe(char: str) -> int:
    kind = _kind(char)
    if kind == Kind.DIGIT:
        char = str(unicodedata.decimal(char))
    elif kind in (Kind.LOWER, Kind.UPPER):
        char = unicodedata.normalize("NFKD", char)[0].casefold()[0].translate(_SOUNDS)
    elif kind in (Kind.STOP, Kind.SYMBOL):
        char = _plain_sign(char, kind)
    return ord(char) << _KIND_BITS | kind


def _plain_sign(char: str, kind: Kind) -> str:
    """The ASCII sign that does the same job, if there is one."""
    if (char := unicodedata.normalize("NFKC", char)[0]).isascii():
        return char
    name = unicodedata.name(char, "")
    named = (sign for word, sign in _SIGNS_BY_NAME.items() if word in name)
    return next(named, "." if kind == Kind.STOP else char)


def _kind(char: str) -> Kind:
    category = unicodedata.category(char)
    if char.isspace() or char == "\u200b":
        return Kind.SPACE
    if char in _GARBLE or category == "Cc":
        return Kind.GARBLE
    if category == "Nd":
        return Kind.DIGIT
    if category[0] == "M" or char in "\u200c\u200d\xad":
        return Kind.MARK
    if category[0] == "L":
        script = unicodedata.name(char, "").replace("-", " ").partition(" ")[0]
        return _SCRIPT_KINDS.get(script, Kind.UPPER if char.isupper() else Kind.LOWER)
    return Kind.STOP if unicodedata.normalize("NFKC", char)[0] in _STOPS else Kind.SYMBOL
