"""Searches over a block's bytes that several stages share. Each gives a value per line."""

import re
from functools import cache, cached_property

import numpy as np

from corpusclean.text.bitmap import Bitmap
from corpusclean.text.lines import DEL, LF, Array, Block, Ints, Mask

# Small enough that the decoded text stays in the cache, and that one wide character makes only
# its neighbours wide.
_DECODED_AT_ONCE = 1 << 15


def invalid_lines(block: Block) -> Mask:
    block = block.skeleton
    invalid = np.zeros(len(block), np.bool_)
    data, view, start = block.data, memoryview(block.data), 0
    while start < len(data):
        stop = data.find(b"\n", start + _DECODED_AT_ONCE) + 1 or len(data)
        try:
            str(view[start:stop], "utf-8")
        except UnicodeDecodeError:
            for row in range(*np.searchsorted(block.ends, (start, stop))):
                invalid[row] = not is_utf8(block.line(row))
        start = stop
    return invalid


def is_utf8(line: bytes) -> bool:
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True


def controls(block: Block) -> tuple[Ints, Array]:
    """The line and the code of each ASCII control character, LF aside."""
    block = block.skeleton
    low = block.bytes < 32
    if np.count_nonzero(low) == len(block) and DEL not in block.data:
        return block.ends[:0], block.bytes[:0]
    at = np.flatnonzero((low & (block.bytes != LF)) | (block.bytes == DEL))
    return np.searchsorted(block.ends, at), block.bytes[at]


class AnyOf:
    """A scan for the lines that hold any of some characters. None may be above U+FFFF."""

    def __init__(self, chars: str) -> None:
        self._encoded = [char.encode() for char in chars]
        self._leads = sorted({encoded[0] for encoded in self._encoded})

    @cached_property
    def _edges(self) -> Array:
        """The half-open ranges of three-byte numbers that start with one of the characters."""
        ranges = sorted(
            (int.from_bytes(encoded.ljust(3, b"\0")), 256 ** (3 - len(encoded)))
            for encoded in self._encoded
        )
        return np.array([(start, start + width) for start, width in ranges]).ravel()

    def __call__(self, block: Block) -> Mask:
        if self._leads[0] > DEL:
            block = block.skeleton
        return block.holding(self.positions(block.data))

    def positions(self, data: bytes) -> Ints:
        """Where each of the characters starts."""
        # `in` is a memchr, far cheaper than a comparison that finds nothing.
        leads = [lead for lead in self._leads if lead in data]
        if not leads:
            return np.zeros(0, np.int64)
        array = np.frombuffer(data, np.uint8)
        marked = array == leads[0]
        for lead in leads[1:]:
            marked |= array == lead
        at = Bitmap.of(marked).positions()
        first, second, third = (array.take(at + i, mode="clip") for i in range(3))
        number = first.astype(np.int64) << 16 | second.astype(np.int64) << 8 | third
        found: Ints = at[np.searchsorted(self._edges, number, "right") & 1 == 1]
        return found


# Scripts written without spaces, by UTF-8 lead byte: the range of the second byte, and how many
# characters make a word of the English translation.
_UNSPACED = (
    (0xE0, 0xB8, 0xBF, 6),  # Thai, Lao, Tibetan
    (0xE1, 0x80, 0x82, 6),  # Myanmar
    (0xE1, 0x9E, 0x9F, 6),  # Khmer
    (0xE1, 0xA5, 0xAD, 6),  # the Tai scripts, Balinese
    (0xE3, 0x81, 0x83, 3),  # kana
    (0xE3, 0x90, 0xBF, 2),  # Han, extension A
    (0xEA, 0x80, 0x92, 2),  # Yi
    (0xEA, 0xA6, 0xA7, 6),  # Javanese
    (0xF0, 0xA0, 0xB2, 2),  # Han, later extensions
)
_HAN_LEADS = range(0xE4, 0xEA)


def unspaced_words(block: Block) -> Array:
    """About how many words each line's characters of unspaced scripts amount to."""
    block = block.skeleton
    data, array = block.data, block.bytes
    sixths = np.zeros(len(block), np.int64)
    if any(lead in data for lead in _HAN_LEADS):
        sixths += 3 * block.count(array - np.uint8(_HAN_LEADS.start) < len(_HAN_LEADS))
    for lead, low, high, per_word in _UNSPACED:
        if lead in data:
            marked = (array[:-1] == lead) & (array[1:] - np.uint8(low) <= high - low)
            sixths += 6 // per_word * block.count(marked)
    return sixths / 6


@cache
def unspaced_pattern() -> re.Pattern[bytes]:
    """Matches one character of a script that is written without spaces, in UTF-8."""
    starts = [b"%c[%c-%c]" % (lead, low, high) for lead, low, high, _ in _UNSPACED]
    starts.append(b"[%c-%c]" % (_HAN_LEADS[0], _HAN_LEADS[-1]))
    return re.compile(b"(?:%s)[\x80-\xbf]+" % b"|".join(starts))
