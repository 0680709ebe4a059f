"""Shuffles, shards and documents: rendered rows wait on disk until their place is known.

Each row has a key, and the output is in the order of the keys. It is a radix sort: every task
spools its rows in buckets, by the next few bits of their keys, and a bucket that is small enough is
sorted in memory. Rows with one key are a document, and stay together and in their order.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusclean.corpus.targets import Target
from corpusclean.formats.base import Rows, Writer
from corpusclean.run.disk import Frames, Scratch
from corpusclean.run.executors.base import Executor
from corpusclean.run.writing.delivery import Pieces, packed
from corpusclean.text.lines import Array, Ints, Lines

SORTED_AT_ONCE = 40 << 20  # bytes
_BITS = 6
_BUCKETS = 1 << _BITS
_DEEPEST = 5  # by then a bucket that is still too large is one document
_SPOOLS_PER_TASK = 256


class Spool(NamedTuple):
    """For each bucket, a frame of keys and one for each writer."""

    file: Frames
    sizes: Ints  # the rows, and the bytes, of each bucket


class Spools:
    """The spools of one split, in the order of their rows."""

    def __init__(self) -> None:
        self.files: list[Frames] = []
        self.counts: list[int] = []
        self.sizes = np.zeros((2, _BUCKETS), np.int64)

    def add(self, spool: Spool) -> None:
        self.files.append(spool.file)
        self.counts.append(int(spool.sizes[0].sum()))
        self.sizes += spool.sizes


class Slice(NamedTuple):
    """Some buckets of some spools: rows that will be next to each other."""

    files: Sequence[Frames]
    start: int
    stop: int
    rows: int

    def read(self, writers: int) -> Iterator[list[bytes]]:
        """The keys and the rendered rows of each bucket that has any."""
        width = 1 + writers
        for file in self.files:
            frames = file.get(self.start * width, self.stop * width)
            yield from (
                frames[at : at + width] for at in range(0, len(frames), width) if frames[at]
            )


def spool(
    file: Frames,
    keys: Array,
    rendered: list[list[bytes]],
    writers: Sequence[Writer],
    depth: int = 0,
) -> Spool:
    buckets = (keys << np.uint64(depth * _BITS) >> np.uint64(64 - _BITS)).astype(np.uint8)
    order, counts = buckets.argsort(stable=True), np.bincount(buckets, minlength=_BUCKETS)
    borders = np.append(0, counts.cumsum())
    columns = [_cut(keys[order].view(np.uint8).data, borders * keys.itemsize)]
    for writer, own in zip(writers, rendered, strict=True):
        columns.append(_in_buckets(writer.rows(own), order, borders))
    frames = [frame for bucket in zip(*columns, strict=True) for frame in bucket]
    sizes = [sum(map(len, bucket)) for bucket in zip(*columns, strict=True)]
    return Spool(file.put(len(frames), frames), np.array([counts, sizes]))


def _cut(data: memoryview, offsets: Ints) -> list[bytes | memoryview]:
    return [data[start:stop] for start, stop in pairwise(offsets.tolist())]


def _in_buckets(rows: Rows, order: Ints, borders: Ints) -> list[bytes | memoryview]:
    if isinstance(rows, Lines):  # copied in one go
        rows = rows.take(order)
        return _cut(memoryview(rows.tobytes()), np.append(0, np.cumsum(rows.sizes + 1))[borders])
    return [rows.take(order[a:b]).tobytes() if a < b else b"" for a, b in pairwise(borders)]


def as_spooled(spools: Spools) -> Iterator[Slice]:
    """The slices of rows that are in order already."""
    for file, count in zip(spools.files, spools.counts, strict=True):
        yield Slice([file], 0, _BUCKETS, count)


def by_key(
    spools: Spools, writers: Sequence[Writer], executor: Executor, scratch: Scratch, depth: int = 0
) -> Iterator[Slice]:
    """Slices in the order of their keys, each small enough to sort."""
    (counts, sizes), start = spools.sizes, 0
    while start < _BUCKETS:
        stop = start + max(int(sizes[start:].cumsum().searchsorted(SORTED_AT_ONCE, "right")), 1)
        if sizes[start] > SORTED_AT_ONCE and depth < _DEEPEST:
            groups = range(0, len(spools.files), _SPOOLS_PER_TASK)
            slices = (
                Slice(spools.files[at : at + _SPOOLS_PER_TASK], start, stop, 0) for at in groups
            )
            calls = ((own, writers, depth + 1, scratch.new_path()) for own in slices)
            finer = Spools()
            for made in executor.map(_spool_again, calls):
                for own in made:
                    finer.add(own)
            yield from by_key(finer, writers, executor, scratch, depth + 1)
        elif count := int(counts[start:stop].sum()):
            yield Slice(spools.files, start, stop, count)
        start = stop


def _spool_again(own: Slice, writers: Sequence[Writer], depth: int, path: str) -> list[Spool]:
    spools: list[Spool] = []
    held: list[list[bytes]] = []

    def flush() -> None:
        keys, *rendered = map(list, zip(*held, strict=True))
        file = Frames(f"{path}-{len(spools)}")
        spools.append(
            spool(file, np.frombuffer(b"".join(keys), np.uint64), rendered, writers, depth)
        )
        held.clear()

    size = 0
    for frames in own.read(len(writers)):
        held.append(frames)
        if (size := size + sum(map(len, frames))) > SORTED_AT_ONCE // 2:
            flush()
            size = 0
    if held:
        flush()
    return spools


def arranged(
    own: Slice, targets: Sequence[Target], before: int, total: int, separates: bool
) -> tuple[None, Pieces]:
    """A slice's pieces of each file. `before` of the split's `total` rows come before it."""
    key_frames, *rendered = map(list, zip(*own.read(len(targets)), strict=True))
    keys = np.frombuffer(b"".join(key_frames), np.uint64)
    order = keys.argsort(stable=True)
    keys, places = keys[order], np.arange(len(keys)) + before
    opens = np.append(True, keys[1:] != keys[:-1])
    shard_count = len(targets[0].paths)
    # A document goes where its first pair does.
    shards = np.maximum.accumulate(np.where(opens, places, 0)) * shard_count // total
    if separates:
        goes_on = np.roll(opens, -1) & ((places + 1) * shard_count // total == shards)
        after = np.flatnonzero(goes_on) + 1
        order, shards = (
            np.insert(order, after, len(keys)),
            np.insert(shards, after, shards[after - 1]),
        )
    numbers, starts = np.unique(shards, return_index=True)
    pieces: Pieces = {}
    for paths, writer in targets:
        rows = writer.rows(rendered.pop(0) + [b"\n"] * separates)
        for number, chosen in zip(numbers.tolist(), np.split(order, starts[1:]), strict=True):
            pieces[paths[number]] = packed([rows.take(chosen).tobytes()], paths[number], writer)
    return None, pieces
