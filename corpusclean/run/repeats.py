"""Finds the pairs whose key has come before: the one part of a run that needs its order."""

from bisect import bisect_right

import numpy as np

from corpusclean.batch import Finding, Ledger
from corpusclean.text.lines import Array, Ints

# An entry is two words: 88 bits of the key, and in the rest the position where it first came.
_POSITION_BITS = np.uint64(40)
_REINDEXED_AT_ONCE = 1 << 14
# glibc maps a block of this size apart from its heap. There it takes no memory until it is written
# to, and leaves no hole when it is freed.
_MAPPED_BYTES = 32 << 20


def key_words(keys: Array) -> tuple[Array, Array]:
    """The 88 bits of each key that are compared, on one machine and on a cluster alike."""
    return keys[:, 0], keys[:, 1] >> _POSITION_BITS


def first_of_equal(high: Array, low: Array) -> Ints:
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


def _mapped_zeros(count: int, dtype: type[np.unsignedinteger]) -> Array:
    return np.zeros(max(count, _MAPPED_BYTES // dtype().itemsize), dtype)[:count]


class SeenKeys:
    """A hash table in two arrays: 16 bytes a key for the entries, and 8 to 16 for their index.

    The index is dropped while the entries are moved to a larger array, so the peak is 32 bytes.
    """

    def __init__(self) -> None:
        self._entries = np.zeros((512, 2), np.uint64)
        self._count = 1  # entry 0 stands for an empty slot
        self._slots: Array = np.zeros(1024, np.uint32)

    def first_positions(self, keys: Array, positions: Ints) -> Ints:
        """Where each key first came, which for a new key is its own position."""
        high, low = key_words(keys)
        found = self._find(high, low)
        firsts: Ints = (self._entries[found, 1] % (np.uint64(1) << _POSITION_BITS)).astype(np.int64)
        new = np.flatnonzero(found == 0)
        firsts[new] = positions[new][first_of_equal(high[new], low[new])]
        new = new[firsts[new] == positions[new]]
        self._append(high[new], low[new] << _POSITION_BITS | positions[new].astype(np.uint64))
        return firsts

    def _find(self, high: Array, low: Array) -> Ints:
        found = np.zeros(len(high), np.int64)
        asking, slot = np.arange(len(high)), high.astype(np.int64)
        while len(asking):
            slot &= len(self._slots) - 1
            number = self._slots[slot]
            entry = self._entries.take(number, axis=0)
            same = (entry[:, 0] == high[asking]) & (entry[:, 1] >> _POSITION_BITS == low[asking])
            found[asking[same]] = number[same]
            go_on = ~same & (number != 0)
            asking, slot = asking[go_on], slot[go_on] + 1
        return found

    def _append(self, first_words: Array, second_words: Array) -> None:
        start, end = self._count, self._count + len(first_words)
        moved = end > len(self._entries)
        if moved:
            self._make_room(end)
        self._entries[start:end, 0] = first_words
        self._entries[start:end, 1] = second_words
        self._count = end
        for first in range(1 if moved else start, end, _REINDEXED_AT_ONCE):
            self._index(np.arange(first, min(first + _REINDEXED_AT_ONCE, end)))

    def _make_room(self, count: int) -> None:
        # Past four billion keys a slot doubles in size, so the table is let fill further.
        wide = count > 1 << 32
        fullest = 0.75 if wide else 0.5
        size = 1 << int((count - 1) / fullest).bit_length()
        del self._slots
        entries = _mapped_zeros(2 * int(size * fullest), np.uint64).reshape(-1, 2)
        entries[: self._count] = self._entries[: self._count]
        self._entries = entries
        self._slots = _mapped_zeros(size, np.uint64 if wide else np.uint32)

    def _index(self, numbers: Ints) -> None:
        slot = self._entries[numbers, 0].astype(np.int64)
        while len(numbers):
            slot &= len(self._slots) - 1
            free = self._slots[slot] == 0
            self._slots[slot[free]] = numbers[free]
            lost = self._slots[slot] != numbers
            numbers, slot = numbers[lost], slot[lost] + 1


class Origins:
    """Turns a position in the corpus back into a file and a line."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._files: list[tuple[str | None, int]] = []

    def add(self, start: int, file: str | None, first_line: int) -> None:
        if not self._files or self._files[-1] != (file, first_line - start):
            self._starts.append(start)
            self._files.append((file, first_line - start))

    def describe(self, position: int) -> dict[str, int | str]:
        file, offset = self._files[bisect_right(self._starts, position) - 1]
        line = position + offset
        return {"first_line": line} if file is None else {"first_line": line, "first_file": file}


def overrule(ledger: Ledger, stage: int, rows: Ints, firsts: Ints, origins: Origins) -> None:
    """Reject these rows as repeats, whatever any later stage made of them."""
    reason, side, *_ = ledger.keys[stage][0]
    details = map(origins.describe, firsts.tolist())
    found = (Finding(reason, side, detail=detail) for detail in details)
    ledger.reject_each(dict(zip(rows.tolist(), found, strict=True)))


class Repeats:
    """Overrules repeats on one machine. It must be shown the batches in order."""

    def __init__(self, stages: int) -> None:
        self._seen = [SeenKeys() for _ in range(stages)]
        self._origins = Origins()

    def reject(self, ledger: Ledger) -> None:
        self._origins.add(ledger.start, ledger.file, ledger.first_line)
        repeated = np.zeros(len(ledger), np.bool_)
        for stage, (_, rows, keys) in enumerate(ledger.keys):
            if stage:
                rows, keys = rows[~repeated[rows]], keys[~repeated[rows]]
            firsts = self._seen[stage].first_positions(keys, rows + ledger.start)
            again = firsts != rows + ledger.start
            repeated[rows[again]] = True
            overrule(ledger, stage, rows[again], firsts[again], self._origins)
