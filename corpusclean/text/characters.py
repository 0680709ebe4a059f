"""Which characters are white space, invisible, or of a script that is written without spaces."""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np


class Spaces(NamedTuple):
    """What counts as white space besides U+0020 and `WIDE_SPACES`."""

    narrow: bytes
    removed: str  # one character at most


PYTHON_SPACES = Spaces(b"\t\v\f\r\x1c\x1d\x1e\x1f", removed="\ufeff")
WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)

# Unicode's Default_Ignorable_Code_Point, and the blank Braille pattern: first and last.
INVISIBLE = (
    (0x00AD, 0x00AD),  # soft hyphen
    (0x034F, 0x034F),
    (0x061C, 0x061C),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x200B, 0x200F),  # zero-width space and joiners, direction marks
    (0x202A, 0x202E),
    (0x2060, 0x206F),
    (0x2800, 0x2800),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0F),  # variation selectors
    (0xFEFF, 0xFEFF),
    (0xFFA0, 0xFFA0),
    (0xFFF0, 0xFFF8),
    (0x1BCA0, 0x1BCA3),
    (0x1D173, 0x1D17A),
    (0xE0000, 0xE0FFF),  # tags
)

# First, last, and how many characters make a word of the English translation.
UNSPACED = (
    (0x0E00, 0x0FFF, 6),  # Thai, Lao, Tibetan
    (0x1000, 0x10BF, 6),  # Myanmar
    (0x1361, 0x1361, 1),  # the two dots that Ethiopic may have in place of a space
    (0x1780, 0x17FF, 6),  # Khmer
    (0x1940, 0x1B7F, 6),  # the Tai scripts, Balinese
    (0x3040, 0x30FF, 3),  # kana
    (0x3400, 0x9FFF, 2),  # Han
    (0xA000, 0xA4BF, 2),  # Yi
    (0xA980, 0xA9FF, 6),  # Javanese
    (0x20000, 0x32FFF, 2),  # Han, later extensions
)
UNSPACED_CLASS = "".join(f"{chr(first)}-{chr(last)}" for first, last, _ in UNSPACED)
"""The same, to stand between the brackets of a regular expression."""

_SPACE, _REMOVED, _INVISIBLE = 8, 16, 32  # the bits below these count sixths of a word


@cache
def kinds(spaces: Spaces) -> np.ndarray[Any, np.dtype[np.uint8]]:
    """All of the above as a byte for each code point, for the compiled scan."""
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    for first, last, per_word in UNSPACED:
        table[first : last + 1] = 6 // per_word
    for first, last in INVISIBLE:
        table[first : last + 1] |= _INVISIBLE
    table[[*b" ", *spaces.narrow, *map(ord, WIDE_SPACES)]] |= _SPACE
    table[list(map(ord, spaces.removed))] |= _REMOVED
    return table
