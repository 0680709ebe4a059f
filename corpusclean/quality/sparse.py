"""A hash table that is mostly empty, held in a size that follows its content."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corpusclean.text.lines import Array, Ints

GROUP = 32
"""How many slots share an entry of the directory. No table has fewer."""


@dataclass(frozen=True)
class SparseTable:
    size: int
    directory: Array
    """For each 32 slots: a bit for each that is filled, and how many before them are."""
    values: Array
    """Those of the filled slots, along the last axis."""

    @classmethod
    def of(cls, dense: Array) -> Self:
        """From an array with the slots along its last axis. A slot of zeros is empty."""
        size = dense.shape[-1]
        slots = np.flatnonzero(dense.reshape(-1, size).any(axis=0))
        return cls.of_slots(size, slots, dense.take(slots, axis=-1))

    @classmethod
    def of_slots(cls, size: int, ascending: Ints, values: Array) -> Self:
        directory = np.zeros((-(-size // GROUP), 2), np.uint32)
        bits = (1 << ascending % GROUP).astype(np.uint32)
        np.bitwise_or.at(directory[:, 0], ascending // GROUP, bits)
        directory[1:, 1] = np.cumsum(np.bitwise_count(directory[:-1, 0]))
        return cls(size, directory, values)

    def slots(self) -> Ints:
        """The filled ones."""
        packed = self.directory[:, 0].astype("<u4").view(np.uint8)
        return np.flatnonzero(np.unpackbits(packed, bitorder="little").view(np.bool_))

    def dense(self) -> Array:
        dense = np.zeros((*self.values.shape[:-1], self.size), self.values.dtype)
        dense[..., self.slots()] = self.values
        return dense

    def find(self, slots: Ints) -> tuple[Ints, Array]:
        """Which of these slots are filled, and their values."""
        # Shifted so that the slot's own bit is on top, and those of later slots are gone.
        bits = self.directory[:, 0].take(slots >> 5) << (~slots.astype(np.uint32) & 31)
        filled = np.flatnonzero(bits >= 2**31)
        before = self.directory[:, 1].take(slots[filled] >> 5)
        return filled, self.values.take(before + np.bitwise_count(bits[filled]) - 1, axis=-1)
