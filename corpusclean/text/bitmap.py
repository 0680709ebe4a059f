"""A bit for each byte of a buffer. Counting and searching then touch an eighth of the memory."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

# Spelt out, as numpy.typing takes a while to import.
Mask = np.ndarray[Any, np.dtype[np.bool_]]
Ints = np.ndarray[Any, np.dtype[np.int64]]


class Bitmap:
    def __init__(self, words: np.ndarray[Any, np.dtype[np.uint64]]) -> None:
        self._words = words  # and a spare one, so that a position may lie just past the end

    @classmethod
    def of(cls, marked: Mask) -> Bitmap:
        words = np.zeros(len(marked) // 64 + 2, "<u8")
        packed = np.packbits(marked, bitorder="little")
        words.view(np.uint8)[: len(packed)] = packed
        return cls(words)

    def count(self) -> int:
        return int(np.bitwise_count(self._words).sum())

    def counts_before(self, positions: Ints) -> Ints:
        word = positions >> 6
        from_there_on = np.bitwise_count(self._words.take(word) >> (positions & 63).view(np.uint64))
        counts: Ints = self._running_counts.take(word) - from_there_on
        return counts

    def positions(self) -> Ints:
        """Where the bits are set. If few are, this is much faster than `np.flatnonzero`."""
        packed = self._words.view(np.uint8)
        groups = np.flatnonzero(packed != 0)
        at = np.flatnonzero(np.unpackbits(packed.take(groups), bitorder="little").view(np.bool_))
        # How far each group was moved when the empty ones were left out.
        groups -= np.arange(len(groups))
        groups <<= 3
        at += groups.take(at >> 3)
        return at

    def doubled(self) -> Bitmap:
        """The set bits that follow a set bit."""
        before = self._words << np.uint64(1)
        before[1:] |= self._words[:-1] >> np.uint64(63)
        before &= self._words
        return Bitmap(before)

    @cached_property
    def _running_counts(self) -> Ints:
        return np.cumsum(np.bitwise_count(self._words), dtype=np.int64)
