"""A table of the keys seen so far, in at most 24 bytes for each."""

import numpy as np

from corpusclean.errors import InputError
from corpusclean.text.lines import Array, Ints

# An entry is two words: 88 bits of the key, and in the rest the position where it first came.
_POSITION_BITS = np.uint64(40)
_HALF = np.uint64(32)
# The index has four bytes a slot, so this is 5 to 7.3 bytes a key. A small one may be roomier.
_FULLEST, _EMPTIEST = 0.8, 0.55
_SMALL = 1 << 19
_MOST_KEYS = 2 * 10**9
_INDEXED_AT_ONCE = 1 << 15


def _first_of_equal(high: Array, low: Array) -> Ints:
    """For each key, the index of the first that equals it."""
    firsts = np.arange(len(high))
    in_order = np.sort(high)
    repeated = in_order[1:][in_order[1:] == in_order[:-1]]
    if len(repeated):
        shared = np.flatnonzero(np.isin(high, repeated))
        order = shared[np.lexsort((low[shared], high[shared]))]
        opens = np.ones(len(order), np.bool_)
        opens[1:] = (high[order[1:]] != high[order[:-1]]) | (low[order[1:]] != low[order[:-1]])
        firsts[order] = order[opens][np.cumsum(opens) - 1]
    return firsts


class SeenKeys:
    """Entries in order of arrival, and an index of them that is probed by double hashing."""

    def __init__(self) -> None:
        self._highs, self._rests = np.zeros(1, np.uint64), np.zeros(1, np.uint64)
        self._count = 1  # entry 0 stands for an empty slot
        self._slots = np.zeros(1 << 10, np.uint32)

    def __len__(self) -> int:
        return self._count

    def entries(self, high: Array, low: Array, positions: Ints) -> Ints:
        """Each key's entry. A new key gets one, with its position."""
        low = low >> _POSITION_BITS
        entries = self._find(high, low)
        unknown = np.flatnonzero(entries == 0)
        firsts = _first_of_equal(high[unknown], low[unknown])
        is_first = firsts == np.arange(len(unknown))
        entries[unknown] = (np.cumsum(is_first) + self._count - 1)[firsts]
        new = unknown[is_first]
        self._append(high[new], low[new] << _POSITION_BITS | positions[new].astype(np.uint64))
        return entries

    def first_positions(self, entries: Ints) -> Ints:
        mask = (np.uint64(1) << _POSITION_BITS) - np.uint64(1)
        positions: Ints = (self._rests.take(entries) & mask).view(np.int64)
        return positions

    def _slots_of(self, high: Array, attempt: int) -> Ints:
        step = attempt * 0x9E3779B97F4A7C15  # times 2 * high + 1, which is odd and so never 0
        probe = high * np.uint64((2 * step + 1) % 2**64) + np.uint64(step % 2**64)
        slots: Ints = ((probe >> _HALF) * np.uint64(len(self._slots)) >> _HALF).view(np.int64)
        return slots

    def _find(self, high: Array, low: Array) -> Ints:
        found, asking, attempt = np.zeros(len(high), np.int64), np.arange(len(high)), 0
        while len(asking):
            entries = self._slots.take(self._slots_of(high, attempt))
            goes_on = entries != 0
            same = np.flatnonzero(goes_on & (self._highs.take(entries) == high))
            if len(same):
                same = same[self._rests.take(entries[same]) >> _POSITION_BITS == low[asking[same]]]
                found[asking[same]], goes_on[same] = entries[same], False
            rest = np.flatnonzero(goes_on)
            asking, high, attempt = asking.take(rest), high.take(rest), attempt + 1
        return found

    def _append(self, highs: Array, rests: Array) -> None:
        start, stop = self._count, self._count + len(highs)
        if stop > _MOST_KEYS:
            raise InputError(f"over {_MOST_KEYS:,} distinct pairs are too many without --cluster")
        for column, values in (self._highs, highs), (self._rests, rests):
            if stop > len(column):
                column.resize(stop + stop // 32, refcheck=False)  # in place, where the system can
            column[start:stop] = values
        self._count = stop
        if stop > len(self._slots) * (_FULLEST if stop > _SMALL else _EMPTIEST):
            del self._slots  # first, so that there are never two
            self._slots = np.zeros(int(stop / _EMPTIEST) * (1 if stop > _SMALL else 2), np.uint32)
            start = 1
        for first in range(start, stop, _INDEXED_AT_ONCE):
            self._index(first, min(first + _INDEXED_AT_ONCE, stop))

    def _index(self, start: int, stop: int) -> None:
        entries, high, attempt = np.arange(start, stop, dtype=np.uint32), self._highs[start:stop], 0
        while len(entries):
            slots = self._slots_of(high, attempt)
            free = np.flatnonzero(self._slots.take(slots) == 0)
            self._slots[slots.take(free)] = entries.take(free)
            lost = np.flatnonzero(self._slots.take(slots) != entries)
            entries, high, attempt = entries.take(lost), high.take(lost), attempt + 1
