"""A table of the keys seen so far, in at most 24 bytes for each."""

import numpy as np

from corpusclean.errors import InputError
from corpusclean.text import compiled
from corpusclean.text.lines import Array, Ints

# An entry is two words: 88 bits of the key, and in the rest the position where it first came.
_POSITION = np.uint64((1 << 40) - 1)
_HALF = np.uint64(32)
# The index has four bytes a slot, so this is 5 to 7.3 bytes a key. A small one may be roomier.
_FULLEST, _EMPTIEST = 0.8, 0.55
_SMALL = 1 << 19
_MOST_KEYS = 2 * 10**9
_AT_ONCE = 1 << 14


class SeenKeys:
    """Entries, and an index of them. NumPy probes that by double hashing, which takes the fewest
    rounds, and the compiled code slot by slot, which misses the cache least."""

    def __init__(self) -> None:
        self._highs, self._rests = np.zeros(1, np.uint64), np.zeros(1, np.uint64)
        self._count = 1  # entry 0 stands for an empty slot
        self._slots = np.zeros(1 << 10, np.uint32)

    def __len__(self) -> int:
        return self._count

    def entries(self, high: Array, low: Array, positions: Ints) -> Ints:
        """Each key's entry. A new key gets one, with its position."""
        rests = low & ~_POSITION | positions.astype(np.uint64)
        high, entries = np.ascontiguousarray(high), np.empty(len(high), np.int64)
        for start in range(0, len(high), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            self._make_room(self._count + len(high[part]))
            if compiled.scan:
                table = self._slots, self._highs, self._rests, self._count
                self._count = compiled.scan.admit(high[part], rests[part], entries[part], *table)
            else:
                self._admit(high[part], rests[part], entries[part])
        return entries

    def first_positions(self, entries: Ints) -> Ints:
        positions: Ints = (self._rests.take(entries) & _POSITION).view(np.int64)
        return positions

    def _slots_of(self, high: Array, attempt: int) -> Ints:
        step = attempt * 0x9E3779B97F4A7C15  # times 2 * high + 1, which is odd and so never 0
        probe = high * np.uint64((2 * step + 1) % 2**64) + np.uint64(step % 2**64)
        slots: Ints = ((probe >> _HALF) * np.uint64(len(self._slots)) >> _HALF).view(np.int64)
        return slots

    def _admit(self, high: Array, rests: Array, entries: Ints) -> None:
        asking, attempt = np.arange(len(high)), 0
        while len(asking):
            slots = self._slots_of(high, attempt)
            free = np.flatnonzero(self._slots.take(slots) == 0)
            first = free[np.unique(slots[free], return_index=True)[1]]  # to ask for each slot
            self._slots[slots[first]] = new = np.arange(len(first)) + self._count
            self._highs[new], self._rests[new] = high[first], rests[first]
            self._count += len(new)
            entries[asking] = found = self._slots.take(slots)
            other = (self._highs.take(found) != high) | (
                self._rests.take(found) ^ rests > _POSITION
            )
            asking, high, rests, attempt = asking[other], high[other], rests[other], attempt + 1

    def _make_room(self, count: int) -> None:
        if count > _MOST_KEYS:
            raise InputError(f"over {_MOST_KEYS:,} distinct pairs are too many without --cluster")
        for column in (self._highs, self._rests) if count > len(self._highs) else ():
            column.resize(count + count // 32, refcheck=False)  # in place, where the system can
        if count > len(self._slots) * (_FULLEST if count > _SMALL else _EMPTIEST):
            del self._slots  # first, so that there are never two
            self._slots = np.zeros(int(count / _EMPTIEST) * (1 if count > _SMALL else 2), np.uint32)
            for start in range(1, self._count, _AT_ONCE):
                self._index(start, min(start + _AT_ONCE, self._count))

    def _index(self, start: int, stop: int) -> None:
        if compiled.scan:  # admitted again in their order, they get the entries that they had
            keys = (
                self._highs[start:stop],
                self._rests[start:stop],
                np.empty(stop - start, np.int64),
            )
            compiled.scan.admit(*keys, self._slots, self._highs, self._rests, start)
            return
        entries, high, attempt = np.arange(start, stop, dtype=np.uint32), self._highs[start:stop], 0
        while len(entries):
            slots = self._slots_of(high, attempt)
            free = np.flatnonzero(self._slots.take(slots) == 0)
            self._slots[slots.take(free)] = entries.take(free)
            lost = np.flatnonzero(self._slots.take(slots) != entries)
            entries, high, attempt = entries.take(lost), high.take(lost), attempt + 1
