"""Searches over a block's bytes that several stages share. Each gives a value per line."""

import re
from functools import cache, cached_property

import numpy as np

from corpusclean.lines import LF, Array, Block, Ints, Mask

_DEL = 127


def skeleton(block: Block) -> Block:
    """A block with the same lines, less their printable ASCII where that pays.

    In Latin scripts this leaves a few percent of the bytes, so scans for anything else start here.
    """
    if skeleton not in block.memo:
        block.memo[skeleton] = _without_printable_ascii(block)
    reduced: Block | None = block.memo[skeleton]
    return block if reduced is None else reduced


def _without_printable_ascii(block: Block) -> Block | None:
    signed = block.bytes.view(np.int8)
    unusual = signed < 32
    if np.count_nonzero(unusual) > len(signed) // 8 or _DEL in block.data:
        return None
    at = np.flatnonzero(unusual)
    left = signed[at]
    # Closing a gap before a continuation byte could make invalid UTF-8 valid.
    if ((left[1:] < -64) & (at[1:] - at[:-1] > 1)).any():
        return None
    return Block(left.tobytes())


def controls(block: Block) -> tuple[Ints, Array]:
    """The line and the code of each ASCII control character, LF aside."""
    block = skeleton(block)
    low = block.bytes < 32
    if np.count_nonzero(low) == len(block) and _DEL not in block.data:
        return block.ends[:0], block.bytes[:0]
    at = np.flatnonzero((low & (block.bytes != LF)) | (block.bytes == _DEL))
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
        if self._leads[0] > _DEL:
            block = skeleton(block)
        # `in` is a memchr, far cheaper than a comparison that finds nothing.
        leads = [lead for lead in self._leads if lead in block.data]
        if not leads:
            return np.zeros(len(block), np.bool_)
        marked = block.bytes == leads[0]
        for lead in leads[1:]:
            marked |= block.bytes == lead
        at = np.flatnonzero(marked)
        first, second, third = (block.bytes.take(at + i, mode="clip") for i in range(3))
        number = first.astype(np.int64) << 16 | second.astype(np.int64) << 8 | third
        return block.holding(at[np.searchsorted(self._edges, number, "right") & 1 == 1])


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
    block = skeleton(block)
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
