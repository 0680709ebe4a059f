"""Searches over a block's bytes that several stages share. Each gives a value per line.

Where the compiled scan has surveyed the block, the answer is there. The NumPy is its reference.
"""

import re
from functools import cache, cached_property

import numpy as np

from corpusclean.text import compiled
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.characters import (
    INVISIBLE,
    PYTHON_SPACES,
    UNSPACED,
    WIDE_SPACES,
    Spaces,
    kinds,
)
from corpusclean.text.lines import (
    CR,
    DEL,
    LF,
    SPACE,
    Array,
    Block,
    Ints,
    Mask,
    first_byte,
    last_byte,
    line_ends,
    sizes,
)

SCAN = "compiled" if compiled.scan else "NumPy"

# Small enough that the decoded text stays in the cache, and that one wide character makes only
# its neighbours wide.
_DECODED_AT_ONCE = 1 << 15


def invalid_lines(block: Block) -> Mask:
    if block.survey:
        return block.survey.invalid
    block = block.without_plain_ascii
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
    block = block.without_plain_ascii
    low = block.bytes < 32
    if np.count_nonzero(low) == len(block) and DEL not in block.data:
        return block.ends[:0], block.bytes[:0]
    at = np.flatnonzero((low & (block.bytes != LF)) | (block.bytes == DEL))
    return np.searchsorted(block.ends, at), block.bytes[at]


def first_controls(block: Block) -> Array:
    """The code of each line's first ASCII control character, or -1."""
    if block.survey:
        return block.survey.first_controls
    first = np.full(len(block), -1, np.int8)
    rows, codes = controls(block)
    first[rows[::-1]] = codes[::-1]  # backwards, so that a line's first is stored last
    return first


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
            block = block.without_plain_ascii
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
        found: Ints = at[_starts_within(self._edges, array, at)]
        return found


def _starts_within(edges: Array, array: Array, at: Ints) -> Mask:
    """Whether the three bytes from each position, as a number, lie in a range that edges bound."""
    first, second, third = (array.take(at + i, mode="clip") for i in range(3))
    number = first.astype(np.int64) << 16 | second.astype(np.int64) << 8 | third
    within: Mask = np.searchsorted(edges, number, "right") & 1 == 1
    return within


@cache
def _wide(spaces: Spaces) -> AnyOf:
    return AnyOf(WIDE_SPACES + spaces.removed)


def untidy_lines(block: Block) -> Mask:
    """The lines with any white space but single spaces between words, or a byte order mark."""
    if block.survey:
        return block.survey.untidy
    untidy = _wide(PYTHON_SPACES)(block) | block.holding(block.spaces.doubled().positions())
    untidy |= first_byte(block) == SPACE
    untidy |= last_byte(block) == SPACE
    rows, codes = controls(block)
    if len(rows):
        untidy[rows[np.isin(codes, list(PYTHON_SPACES.narrow))]] = True
    return untidy


def mend_spaces(data: bytes, spaces: Spaces) -> bytes:
    """Lines of valid UTF-8, with each run of white space made one space and their ends trimmed."""
    if compiled.scan:
        return bytes(compiled.scan.mend_spaces(data, kinds(spaces)))
    to_space = bytes.maketrans(spaces.narrow, b" " * len(spaces.narrow))
    data = data.replace(spaces.removed.encode(), b"").translate(to_space)
    array = np.frombuffer(data, np.uint8).copy()
    wide = _wide(spaces).positions(data)
    array[wide[array[wide] >= 0xE0] + 2] = array[wide + 1] = array[wide] = SPACE
    # Of each run of spaces keep the last, if a word follows; then drop those that open a line.
    surplus = array == SPACE
    surplus[:-1] &= (array[1:] == SPACE) | (array[1:] == LF)
    array = array[~surplus]
    surplus = array == SPACE
    surplus[1:] &= array[:-1] == LF
    return bytes(array[~surplus])


def with_lf_ends(data: bytes) -> tuple[Block, Mask]:
    """Lines with LF in place of CRLF, and which of them had that."""
    array = np.frombuffer(data, np.uint8)
    ends = line_ends(array)
    had_cr = array.take(ends - 1) == CR
    if compiled.scan:
        shorter = compiled.scan.drop_final_crs(data, ends, np.count_nonzero(had_cr))
    else:
        # Deleting one byte is a memchr, and much faster than finding two.
        shorter = data.replace(b"\r", b"")
        if len(shorter) + np.count_nonzero(had_cr) != len(data):
            shorter = data.replace(b"\r\n", b"\n")
    return Block(shorter, ends - np.cumsum(had_cr)), had_cr


@cache
def _blanks() -> tuple[re.Pattern[str], Array]:
    """A pattern for invisible text, and the half-open ranges of its first three bytes' number."""
    ranges = [(chr(first), chr(last)) for first, last in ((SPACE, SPACE), *INVISIBLE)]
    edges = [
        int.from_bytes(char.encode()[:3].ljust(3, filling)) + past
        for first, last in ranges
        for char, filling, past in ((first, b"\0", 0), (last, b"\xff", 1))
    ]
    return re.compile(f"[{''.join(map('-'.join, ranges))}]*"), np.array(edges)


def blank_lines(block: Block) -> Mask:
    """The lines with nothing but spaces and invisible characters."""
    if block.survey:
        return block.survey.blank
    blank: Mask = sizes(block) == 0
    rows = np.flatnonzero(first_byte(block).view(np.int8) <= SPACE)
    pattern, edges = _blanks()
    for row in rows[_starts_within(edges, block.bytes, block.starts[rows])].tolist():
        blank[row] = bool(pattern.fullmatch(block.line(row).decode(errors="replace")))
    return blank


def unspaced_words(block: Block) -> Array:
    """About how many words each line's characters of unspaced scripts amount to."""
    if block.survey:
        return block.survey.unspaced_words
    block = block.without_plain_ascii
    sixths = np.zeros(len(block), np.int64)
    is_there = cache(block.data.__contains__)
    for first, last, per_word in UNSPACED:
        low, high = chr(first).encode(), chr(last).encode()
        if any(map(is_there, range(low[0], high[0] + 1))):
            sixths += 6 // per_word * block.count(_starts_between(low, high, block.bytes))
    return sixths / 6


def _starts_between(low: bytes, high: bytes, array: Array) -> Mask:
    """Where the characters of a range start. It is one character, or two bytes tell its ends."""
    first, second = array[:-2], array[1:-1]
    marked: Mask = (first == low[0]) & (second >= low[1])
    if low[0] < high[0]:  # Han, which ends where a lead byte's characters do
        marked |= first - np.uint8(low[0] + 1) < high[0] - low[0]
    else:
        marked &= second <= high[1]
    if low == high:
        marked &= array[2:] == low[2]
    return marked
