"""One U+0020 between words, none at the ends of a line, and no byte order mark."""

import numpy as np

from corpusclean.batch import Side
from corpusclean.stage import Fixer
from corpusclean.text.lines import LF, SPACE, Block, Lines, Mask
from corpusclean.text.scans import AnyOf, controls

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
        self._removed = removed.encode()

    def fix(self, lines: Lines, side: Side) -> Lines:
        untidy = lines.measure(self._untidy)
        if not untidy.any():
            return lines
        return lines.replace(untidy, Block(self._normalized(lines.take(untidy).tobytes())))

    def _untidy(self, block: Block) -> Mask:
        untidy = self._wide(block) | block.holding(block.spaces.doubled().positions())
        untidy |= block.bytes.take(block.starts[:-1]) == SPACE
        untidy |= block.bytes.take(block.ends - 1) == SPACE
        rows, codes = controls(block)
        if len(rows):
            untidy[rows[np.isin(codes, list(self._narrow))]] = True
        return untidy

    def _normalized(self, data: bytes) -> bytes:
        data = data.replace(self._removed, b"").translate(self._to_space)
        array = np.frombuffer(data, np.uint8).copy()
        wide = self._wide.positions(data)
        array[wide[array[wide] >= 0xE0] + 2] = array[wide + 1] = array[wide] = SPACE
        # Of each run of spaces keep the last, if a word follows; then drop those that open a line.
        surplus = array == SPACE
        surplus[:-1] &= (array[1:] == SPACE) | (array[1:] == LF)
        array = array[~surplus]
        surplus = array == SPACE
        surplus[1:] &= array[:-1] == LF
        return bytes(array[~surplus])
