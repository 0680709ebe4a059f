"""What a line has in common with its translation, whatever the two languages are."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from corpusclean.text.lines import LF, SPACE, Array, Ints, Lines, first_byte

CLASSES = 32
"""How many values a mark can have."""

_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))
# Each kind of byte is counted in 8 bits of one number, so that one sum counts them all. Of other
# scripts' punctuation the first byte will do: EF for full-width forms, C2 and E2 for quotes.
_COUNTED = (b",;\xef", b'"\xc2\xe2', b".?!", b"()[]{}<>%:/&_=", _CAPITALS)
_MOST_COUNTED = 7
_DIGITS_AT = 8 * len(_COUNTED)
_WEIGHTS = np.zeros(256, np.int64)
for _kind, _members in enumerate(_COUNTED):
    _WEIGHTS[list(_members)] = 1 << 8 * _kind
# Summing digits ignores their order and grouping, which translations change.
_WEIGHTS[list(b"123456789")] = np.array([1, 3, 7, 12, 20, 30, 44, 65, 80]) << _DIGITS_AT
_UNCOUNTED = bytes(byte for byte in range(256) if not _WEIGHTS[byte] and byte != LF)

_FIRST = (np.arange(256) % (CLASSES - 1) + 1).astype(np.intp)
_LAST = _FIRST.copy()
_FIRST[list(_CAPITALS.lower())] = 0
_LAST[list(_CAPITALS + _CAPITALS.lower())] = 0


MARKS = len(_COUNTED) + 3
"""Digits, each kind that is counted, and the first and the last character."""


class Traits(NamedTuple):
    """Of some consecutive lines of one side, or of the spans of lines that start at each."""

    sizes: Ints
    marks: Array  # a row of classes for each mark; none, if only the sizes are known


class Counts(NamedTuple):
    """What the traits of a line, and of several that are joined, are made from."""

    sizes: Ints
    counted: Ints
    first: Array
    last: Array

    @classmethod
    def of(cls, lines: Lines) -> Counts:
        block = lines.toblock()
        counted = np.frombuffer(block.data.translate(None, _UNCOUNTED), np.uint8)
        totals = np.cumsum(_WEIGHTS.take(counted))[counted == LF]
        last = block.ends - 1
        last -= block.bytes.take(last) == SPACE  # as tokenizers leave one
        edges = _FIRST.take(first_byte(block)), _LAST.take(block.bytes.take(last))
        return cls(lines.sizes, np.diff(totals, prepend=0), *edges)

    def traits(self, longest: int = 1) -> Traits:
        """Of each line, then of each with the next, and so on. The last spans wrap around."""
        sizes, counted, last = (
            np.array([np.roll(values, -later) for later in range(longest)])
            for values in (self.sizes + 1, self.counted, self.last)
        )
        counted = np.cumsum(counted, 0).ravel()
        digits = counted >> _DIGITS_AT
        marks = [
            np.where(digits, digits % (CLASSES - 1) + 1, 0),
            *(np.minimum(counted >> at & 255, _MOST_COUNTED) for at in range(0, _DIGITS_AT, 8)),
            np.tile(self.first, longest),
            last.ravel(),
        ]
        return Traits(np.cumsum(sizes, 0).ravel() - 1, np.array(marks, np.uint8))
