"""One U+0020 between words, none at the ends of a line, and no byte order mark."""

import numpy as np

from corpusclean.batch import Side
from corpusclean.lines import Block, Lines, Mask
from corpusclean.scans import AnyOf, controls
from corpusclean.stage import Fixer

SPACE = ord(" ")
WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class Whitespace(Fixer):
    """Makes each run of white space one space, trims the ends and removes byte order marks.

    White space is what it is to Python, and so to the trainers written in it.
    """

    def __init__(self, narrow: bytes = b"\t\v\f\r\x1c\x1d\x1e\x1f", removed: str = "\ufeff"):
        self._narrow = narrow
        self._to_space = bytes.maketrans(narrow, b" " * len(narrow))
        self._wide = AnyOf(WIDE_SPACES + removed)
        self._replacements = [(char.encode(), b" ") for char in WIDE_SPACES]
        self._replacements += [(char.encode(), b"") for char in removed]

    def fix(self, lines: Lines, side: Side) -> Lines:
        untidy = lines.measure(self._untidy)
        if not untidy.any():
            return lines
        return lines.replace(untidy, Block(self._normalized(lines.take(untidy).tobytes())))

    def _untidy(self, block: Block) -> Mask:
        array = block.bytes
        # A doubled space, or one beside a line end, is two neighbours that are both at most 32.
        crowded = np.flatnonzero(np.maximum(array[:-1], array[1:]) <= SPACE)
        crowded = np.concatenate((crowded, crowded + 1, np.arange(min(len(array), 1))))
        untidy = self._wide(block) | block.holding(crowded[array[crowded] == SPACE])
        rows, codes = controls(block)
        if len(rows):
            untidy[rows[np.isin(codes, list(self._narrow))]] = True
        return untidy

    def _normalized(self, data: bytes) -> bytes:
        data = data.translate(self._to_space)
        for old, new in self._replacements:
            if old[0] in data and old[-1] in data:
                data = data.replace(old, new)
        # Of each run of spaces keep the last, if a word follows; then drop those that open a line.
        array = np.frombuffer(data, np.uint8)
        surplus = array == SPACE
        surplus[:-1] &= (array[1:] == SPACE) | (array[1:] == ord("\n"))
        array = array[~surplus]
        surplus = array == SPACE
        surplus[1:] &= array[:-1] == ord("\n")
        return bytes(array[~surplus])
