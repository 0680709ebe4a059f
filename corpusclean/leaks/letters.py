"""Lines as they are compared: only their letters and digits, and where words start and end.

To find many texts at once, each is known by an anchor: a hash of its first 8, 16 or 32 bytes. A
sieve, which is a small Bloom filter of the anchors, rules out most words as the start of one.
"""

import re
import unicodedata

import numpy as np

from corpusclean.text import compiled
from corpusclean.text.characters import UNSPACED_CLASS
from corpusclean.text.folding import Folding
from corpusclean.text.lines import LF, Array, Ints, Lines, Mask, line_ends

# In marked text, all that is no letter or digit is one of these, which come before the digits.
SURE_STOP, STOP, PAUSE, SPACE, OTHER = "!.- ,"
UNSPACED_EDGE, THAI_EDGE = "#$"  # on both sides of a letter that may be a word of its own
FIRST_LETTER = ord("0")
_MARKS = (
    dict.fromkeys("\r。።፧။។៕", SURE_STOP)
    | dict.fromkeys(".!?؟۔।॥։", STOP)
    | dict.fromkeys(";:།", PAUSE)
    | dict.fromkeys("\0&", "")
)
_UNSPACED = re.compile(f"[{UNSPACED_CLASS}]")

ANCHOR_BITS = 28
ANCHOR_SIZES = 8, 16, 32
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _marked(char: str) -> str:
    if unicodedata.category(char)[0] not in "LMN":
        return _MARKS.get(char, SPACE if char.isspace() else OTHER)
    if not _UNSPACED.match(char):
        return char
    edge = THAI_EDGE if char < "\u1000" else UNSPACED_EDGE  # with Lao and Tibetan
    return edge + char + edge


_MARKING = Folding(_marked, most=3)


class Sieve:
    def __init__(self, count: int) -> None:
        self.words = np.zeros(max(count // 4, 1 << 15), np.uint64)

    def add(self, anchors: Array) -> None:
        np.bitwise_or.at(self.words, *self._places(anchors))

    def may_have(self, anchors: Array) -> Mask:
        at, bits = self._places(anchors)
        has: Mask = self.words.take(at) & bits == bits
        return has

    def _places(self, anchors: Array) -> tuple[Ints, Array]:
        bits = 1 << (anchors & 63) | 1 << (anchors >> 6 & 63)
        return (anchors * len(self.words) >> ANCHOR_BITS).view(np.int64), bits


class Letters:
    """The letters of some lines end to end, each line with its LF."""

    word_starts: Ints
    """All at which the sieve may have an anchor, and perhaps others."""

    def __init__(self, lines: Lines, sieve: Sieve) -> None:
        self.marked = _MARKING.folded(lines).tobytes()
        self.bytes = np.zeros(len(self.marked) + max(ANCHOR_SIZES), np.uint8)
        self.is_edge = np.zeros(len(self.marked), np.bool_)
        self.ends = np.empty(len(lines), np.int64)
        if compiled.scan:
            results = self.bytes, self.is_edge, self.ends
            sifted = compiled.scan.sift_words(self.marked, sieve.words, *results)
            self.word_starts = np.frombuffer(sifted, np.int64)
        else:
            self._copy_without_marks()
        self.starts = np.concatenate(([0], self.ends + 1))[:-1]

    def _copy_without_marks(self) -> None:
        marked = np.frombuffer(self.marked, np.uint8)
        is_letter = marked >= FIRST_LETTER
        kept = np.flatnonzero(is_letter | (marked == LF))
        opens_word = (is_letter > np.roll(is_letter, 1))[kept]
        self.bytes[: len(kept)] = marked[kept]
        self.is_edge[: len(kept)] = opens_word | ~is_letter[kept]
        self.word_starts, self.ends = np.flatnonzero(opens_word), line_ends(self.bytes)

    def anchors(self, starts: Ints) -> Array:
        """A row for each of the `ANCHOR_SIZES`."""
        eights = np.ndarray(len(self.bytes) - 7, "<u8", self.bytes, strides=1)
        hashes = {0: np.zeros(len(starts), np.uint64)}
        for size in range(0, max(ANCHOR_SIZES), 8):
            hashes[size + 8] = (hashes[size] ^ eights[starts + size]) * _ODD
        return np.stack([hashes[size] for size in ANCHOR_SIZES]) >> 64 - ANCHOR_BITS
