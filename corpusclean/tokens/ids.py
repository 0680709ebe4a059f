"""Many lines' ids in one array, and their conversion from and to text."""

from __future__ import annotations

import re
from collections.abc import Sequence, Sized
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpusclean.text.characters import PYTHON_SPACES
from corpusclean.text.lines import LF, SPACE, Block, Ints, Lines, Mask
from corpusclean.text.scans import mend_spaces, untidy_lines

NOT_AN_ID = -1
_MOST_DIGITS = 18
_ZERO = ord("0")


def counts(rows: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def written_id(word: str) -> int | None:
    """The integer that a word spells in ASCII, unless it is too long to be of any use."""
    return int(word) if re.fullmatch(f"-?[0-9]{{1,{_MOST_DIGITS}}}", word) else None


class Ids(NamedTuple):
    """The ids of some lines, end to end."""

    values: Ints
    lengths: Ints

    @classmethod
    def of_rows(cls, rows: Sequence[list[int]]) -> Ids:
        lengths = counts(rows)
        return cls(np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum()), lengths)

    @classmethod
    def of_text(cls, lines: Lines) -> Ids:
        """The numbers that lines spell. Any other word is `NOT_AN_ID`."""
        if lines.measure(untidy_lines).any():  # a prompt's doing
            lines = Lines.of_block(Block(mend_spaces(lines.tobytes(), PYTHON_SPACES)))
        array = lines.toblock().bytes
        is_break = (array == SPACE) | (array == LF)
        is_other = ~is_break & (array - np.uint8(_ZERO) > 9)
        digits = array.copy()
        digits[is_other] = _ZERO
        breaks = np.flatnonzero(is_break)
        values = np.fromstring(digits.tobytes(), np.int64, len(breaks), sep=" ")
        values[np.diff(breaks, prepend=-1) > _MOST_DIGITS + 1] = NOT_AN_ID
        values[np.searchsorted(breaks, np.flatnonzero(is_other))] = NOT_AN_ID
        return cls(values, lines.words)

    @property
    def starts(self) -> Ints:
        """Where each line starts in `values`, and lastly where they end."""
        return np.concatenate(([0], np.cumsum(self.lengths)))

    def per_line(self, marked: Mask) -> Ints:
        """How many of each line's ids are marked."""
        return np.diff(np.searchsorted(np.flatnonzero(marked), self.starts))

    def toblock(self) -> Block:
        """The ids in decimal. This is several times faster than `str` and `join`."""
        rest = self.values.astype(np.uint32)
        width = len(str(rest.max(initial=0)))
        # A row for each id: its digits, aligned to the right among zero bytes, then a separator.
        cells = np.full((len(rest), width + 1), SPACE, np.uint8)
        for place in range(width):
            higher = rest // 10
            digits = (rest - higher * 10 + _ZERO).astype(np.uint8)
            cells[:, width - 1 - place] = digits * (rest > 0) if place else digits
            rest = higher
        ends = self.starts[1:]
        cells[ends[self.lengths > 0] - 1, width] = LF
        if not self.lengths.all():
            cells = np.insert(cells, ends[self.lengths == 0], [0] * width + [LF], axis=0)
        return Block(cells.tobytes().translate(None, b"\0"))
