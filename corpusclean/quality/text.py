"""One side of some pairs as arrays of characters and their kinds, with no object per line."""

import unicodedata
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from corpusclean.quality import compiled
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.lines import LF, Array, Ints, Mask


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


class Text:
    """Lines end to end, each followed by a line feed."""

    def __init__(self, data: bytes) -> None:
        self.codes, self.kinds, self.folded = _classified(data)
        self.ends = np.flatnonzero(self.codes == LF)
        self.starts = np.append(0, self.ends + 1)[:-1]
        self.sizes = self.ends - self.starts

    def __len__(self) -> int:
        return len(self.sizes)

    def where(self, kind: Kind) -> Mask:
        # A plain int keeps the comparison in 8 bits, where an enum would widen it to 64.
        mask: Mask = self.kinds == kind.value
        return mask

    @cached_property
    def letters(self) -> Mask:
        """Which characters are letters or marks."""
        return self.kinds >= Kind.MARK.value

    def spread(self, values: Array) -> Array:
        """A value for each line, repeated for each of its characters."""
        return np.repeat(values, self.sizes + 1)

    def count(self, marked: Mask) -> Ints:
        """How many characters of each line are marked."""
        before = Bitmap.of(marked).counts_before(np.append(0, self.ends + 1))
        return before[1:] - before[:-1]

    def histogram(
        self, offsets: Ints, labels: Array, bins: int, weights: Array | None = None
    ) -> Array:
        """By label and line: how many of some ascending offsets there are."""
        cells = (labels % bins).astype(np.int64) * len(self) + self.line_of(offsets)
        counts = np.bincount(cells, weights, bins * len(self))
        return counts.astype(np.int32).reshape(bins, len(self))

    def line_of(self, offsets: Ints) -> Ints:
        """The line of each of some ascending offsets."""
        before = np.append(0, offsets.searchsorted(self.ends, "right"))
        return np.repeat(np.arange(len(self)), before[1:] - before[:-1])


def runs(marked: Mask) -> tuple[Ints, Ints]:
    """Where each run of marked characters starts and ends. No line feed may be marked."""
    edges = np.flatnonzero(np.diff(marked, prepend=False))
    return edges[::2], edges[1::2]


def _classified(data: bytes) -> tuple[Array, Array, Array]:
    """The code points of UTF-8, the kind of each, and its form without case, accent or alphabet."""
    codes, kinds, folded = _looked_up(data)
    if kinds.min(initial=Kind.SPACE) > Kind.UNSEEN:
        return codes, kinds, folded
    for code in np.unique(codes[kinds == Kind.UNSEEN.value]).tolist():
        _table()[code] = _describe(chr(code))
    return _looked_up(data)


def _looked_up(data: bytes) -> tuple[Array, Array, Array]:
    if compiled.loops:
        room = [np.empty(len(data), dtype) for dtype in (np.uint32, np.uint8, np.uint32)]
        if size := compiled.loops.characters(data, _table(), *room):
            return room[0][:size], room[1][:size], room[2][:size]
    # A block also holds the lines that are rejected already for not being UTF-8.
    codes = np.frombuffer(data.decode(errors="replace").encode("utf-32-le"), "<u4")
    entries = _table().take(codes)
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
