"""What a line has in common with its translation, whatever the two languages are."""

from __future__ import annotations

import string
from dataclasses import dataclass

import numpy as np

from corpusclean.files.line_reader import RawLines
from corpusclean.text.lines import LF, Array, Ints, Lines, first_byte, last_byte

CLASSES = 32
"""How many values a mark can have."""

# Each kind of byte is counted in 8 bits of one number, so that one sum counts them all. Of other
# scripts' punctuation the first byte will do: EF for full-width forms, C2 and E2 for quotes.
_COUNTED = (b",;\xef", b'"\xc2\xe2', b".?!", b"()[]{}<>%:/&_=", string.ascii_uppercase.encode())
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
_FIRST[list(string.ascii_lowercase.encode())] = 0
_LAST[list(string.ascii_letters.encode())] = 0


@dataclass(frozen=True)
class Traits:
    """Some consecutive lines of one file."""

    sizes: Ints
    counts: Ints | None = None
    edges: tuple[Array, Array] | None = None  # each line's first byte and its last
    text_lines: int = 0  # how many there are without the blank ones at the end

    @classmethod
    def of_lines(cls, lines: RawLines) -> Traits:
        block, _ = lines.with_lf_ends()
        counted = np.frombuffer(block.data.translate(None, _UNCOUNTED), np.uint8)
        totals = np.cumsum(_WEIGHTS.take(counted))[counted == LF]
        edges = first_byte(block), last_byte(block)
        text_lines = int(np.searchsorted(block.starts, len(block.data.rstrip())))
        return cls(Lines.of_block(block).sizes, np.diff(totals, prepend=0), edges, text_lines)

    def __len__(self) -> int:
        return len(self.sizes)

    def joined(self) -> Traits:
        """Each line with the next one appended, in case they are one sentence split in two."""
        assert self.counts is not None
        assert self.edges is not None
        return Traits(
            self.sizes + 1 + np.roll(self.sizes, -1),
            self.counts + np.roll(self.counts, -1),
            (self.edges[0], np.roll(self.edges[1], -1)),
        )

    def marks(self) -> list[Array]:
        """Digits, punctuation, capitals, and the first and last character: a class for each."""
        if self.counts is None or self.edges is None:
            return []
        digits = self.counts >> _DIGITS_AT
        return [
            np.where(digits, digits % (CLASSES - 1) + 1, 0),
            *(np.minimum(self.counts >> at & 255, _MOST_COUNTED) for at in range(0, _DIGITS_AT, 8)),
            _FIRST.take(self.edges[0]),
            _LAST.take(self.edges[1]),
        ]
