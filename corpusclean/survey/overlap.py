"""Estimates how many pairs a corpus repeats, of its own or of another."""

import numpy as np

from corpusclean.text.lines import Array, Mask

_SIZE = 1 << 16
_FEWEST_HITS = 3


class Sketch:
    """The lowest hashes of a corpus's pairs: all that it has up to `limit`, in order."""

    def __init__(self) -> None:
        self.hashes, self.limit = np.zeros(0, np.uint64), 2**64 - 1
        self._new: list[Array] = []
        self._waiting = 0

    def add(self, hashes: Array) -> None:
        self._new.append(hashes[hashes <= self.limit])
        self._waiting += len(self._new[-1])
        if self._waiting > _SIZE:
            self.settle()

    def settle(self) -> None:
        hashes = np.sort(np.concatenate([self.hashes, *self._new]))
        is_new = np.ones(len(hashes), np.bool_)
        is_new[1:] = hashes[1:] != hashes[:-1]
        self.hashes, self._new, self._waiting = hashes[is_new][:_SIZE].copy(), [], 0
        if len(self.hashes) == _SIZE:
            self.limit = int(self.hashes[-1])

    @property
    def distinct(self) -> float:
        return len(self.hashes) * 2**64 / (self.limit + 1)

    def has(self, hashes: Array) -> Mask:
        found: Mask = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
        return found

    def shares_in(self, others: list["Sketch"]) -> tuple[list[float], float]:
        """The share of the distinct pairs that each of the others has, and that any of them has."""
        shares, in_any = [], np.zeros(len(self.hashes), np.bool_)
        for other in others:
            hits = other.has(self.hashes[self.hashes <= other.limit])
            shares.append(float(hits.mean()) if hits.sum() >= _FEWEST_HITS else 0.0)
            in_any[: len(hits)] |= hits
        return shares, max([float(in_any.mean()), *shares])
