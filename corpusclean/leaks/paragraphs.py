"""The parts of a line that a corpus may have taken from it, in any script."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpusclean.leaks.letters import FIRST_LETTER, PAUSE, SPACE, STOP, SURE_STOP, THAI_EDGE
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.folding import code_points
from corpusclean.text.lines import LF, Array, Ints, Mask

MIN_WORDS, MIN_LETTERS = 5, 20
"""A text with fewer of both is a phrase that any other may have."""

# How many letters a character is worth: an ideograph three, and a sign for a syllable two.
_WORTH = np.ones(0xD7A5, np.uint8)
_WORTH[:FIRST_LETTER], _WORTH[0x3400:0xA000] = 0, 3
_WORTH[0x1200:0x135B] = _WORTH[0x3041:0x30FB] = _WORTH[0xAC00:0xD7A4] = 2
_CLAUSE, _SENTENCE, _LINE_START, _LINE_END = 1, 2, 3, 4


class Parts(NamedTuple):
    starts: Ints  # among the bytes of `Letters`
    stops: Ints
    is_distinctive: Mask  # enough to count inside a longer line
    is_line: Mask


def parts_of(marked: bytes) -> Iterator[Parts]:
    """Each line; and from each break within one, every run of sentences or clauses that is long
    enough, up to the first that is distinctive. Any longer run holds that one.

    Any full stop ends a sentence, so no list of abbreviations is needed. A clause, such as "The
    Prime Minister said:", is distinctive only at twice a sentence's length.
    """
    kinds, offsets, letters, words = _breaks(marked)

    def lengths(first: Ints, last: Ints) -> Array:
        by_letters = (letters[last] - letters[first]) // MIN_LETTERS
        return np.maximum(by_letters, (words[last] - words[first]) // MIN_WORDS)

    first = np.flatnonzero(kinds == _LINE_START)
    last = np.flatnonzero((kinds == _LINE_END) & (np.roll(kinds, 1) != _LINE_END))
    yield Parts(offsets[first], offsets[last], lengths(first, last) > 0, first >= 0)
    first = np.flatnonzero(kinds != _LINE_END)
    last = first + 1
    while len(first):
        length, ends_line = lengths(first, last), kinds[last] == _LINE_END
        is_distinctive = length > (np.minimum(kinds[first], kinds[last]) == _CLAUSE)
        at = np.flatnonzero((length > 0) & ~(ends_line & (kinds[first] == _LINE_START)))
        yield Parts(offsets[first[at]], offsets[last[at]], is_distinctive[at], at < 0)
        goes_on = ~(is_distinctive | ends_line)
        first, last = first[goes_on], last[goes_on] + 1


def _breaks(marked: bytes) -> tuple[Array, Ints, Ints, Ints]:
    """Each one's kind, and how many bytes of `Letters`, letters and words come before it."""
    codes = code_points(marked.decode())
    is_letter = codes >= FIRST_LETTER
    before, after = np.roll(codes, 1), np.roll(codes, -1)
    is_apart = (before < FIRST_LETTER) | (after < FIRST_LETTER)  # unlike in 3.5 or 12:30
    is_thai_space = (codes == ord(SPACE)) & ((before == ord(THAI_EDGE)) | (after == ord(THAI_EDGE)))
    kinds = np.zeros(len(codes), np.uint8)
    kinds[is_thai_space | (is_apart & (codes == ord(PAUSE)))] = _CLAUSE
    kinds[(codes == ord(SURE_STOP)) | (is_apart & (codes == ord(STOP)))] = _SENTENCE
    kinds[before == LF], kinds[codes == LF] = _LINE_START, _LINE_END
    at = np.flatnonzero(kinds != 0)

    data = np.frombuffer(marked, np.uint8)
    at_byte = np.flatnonzero(data.view(np.int8) >= -64)[at]
    offsets = Bitmap.of((data >= FIRST_LETTER) | (data == LF)).counts_before(at_byte)
    worth = np.add.reduceat(_WORTH.take(codes, mode="clip"), at, dtype=np.int64)
    opens_word = is_letter & (before < FIRST_LETTER) & (after >= FIRST_LETTER)  # of two or more
    words = Bitmap.of(opens_word).counts_before(at)
    # Breaks with no letter between them are one.
    offsets, firsts = np.unique(offsets, return_index=True)
    letters = np.cumsum(worth) - worth
    return np.maximum.reduceat(kinds[at], firsts), offsets, letters[firsts], words[firsts]
