"""Shuffles, shards and documents: rendered rows wait on disk until their place is known.

Each row has a key, and the output is in the order of the keys. It is a radix sort: every task
spools its rows in buckets, by the next few bits of their keys, and a bucket that is small enough is
sorted in memory. Rows with one key are a document, and stay together and in their order.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpusclean.formats.base import Rows, Writer
from corpusclean.formats.chunk import in_groups
from corpusclean.outputs.targets import Target
from corpusclean.run.executors.base import Executor
from corpusclean.run.storage.spill import Scratch, SpillFile, partition
from corpusclean.run.writing.delivery import Pieces, packed
from corpusclean.text.lines import Array, Ints

SORTED_AT_ONCE = 40 << 20  # bytes
_BITS = 6
_BUCKETS = 1 << _BITS
_DEEPEST = 5  # by then a bucket that is still too large is one document
_SPOOLS_PER_TASK = 256


class Spool(NamedTuple):
    """A frame of keys for each bucket, and likewise a frame of each writer's rows."""

    file: SpillFile
    sizes: Ints  # the rows, and the bytes, of each bucket


class Spools:
    """The spools of one split, in the order of their rows."""

    def __init__(self) -> None:
        self.files: list[SpillFile] = []
        self.counts: list[int] = []
        self.sizes = np.zeros((2, _BUCKETS), np.int64)

    def add(self, spool: Spool) -> None:
        self.files.append(spool.file)
        self.counts.append(int(spool.sizes[0].sum()))
        self.sizes += spool.sizes


class Slice(NamedTuple):
    """Some buckets of some spools: rows that will be next to each other."""

    files: Sequence[SpillFile]
    start: int
    stop: int
    rows: int

    def read(self, writers: Sequence[Writer]) -> Iterator[list[list[bytes]]]:
        """Of each spool that has any rows here: their keys, and what each writer made of them."""
        firsts = range(0, (1 + len(writers)) * _BUCKETS, _BUCKETS)
        for file in self.files:
            keys, *runs = file.get(*((first + self.start, first + self.stop) for first in firsts))
            if keys.data:
                rendered = zip(writers, runs, strict=True)
                yield [
                    [keys.data],
                    *([r.data] if w.concatenates else r.each() for w, r in rendered),
                ]


def _together(read: Iterable[list[list[bytes]]]) -> tuple[Array, list[list[bytes]]]:
    keys, *rendered = (list(chain.from_iterable(column)) for column in zip(*read, strict=True))
    return np.frombuffer(b"".join(keys), np.uint64), rendered


def spool(file: SpillFile, keys: Array, columns: Sequence[Rows], depth: int = 0) -> Spool:
    buckets = (keys << np.uint64(depth * _BITS) >> np.uint64(64 - _BITS)).astype(np.uint8)
    return Spool(file, partition(file, buckets, _BUCKETS, [keys, *columns]))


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
            calls = ((rows, writers, depth + 1, scratch.new_path()) for rows in slices)
            finer = Spools()
            for made in executor.map(_spool_again, calls):
                for finer_spool in made:
                    finer.add(finer_spool)
            yield from by_key(finer, writers, executor, scratch, depth + 1)
        elif count := int(counts[start:stop].sum()):
            yield Slice(spools.files, start, stop, count)
        start = stop


def _spool_again(spooled: Slice, writers: Sequence[Writer], depth: int, path: str) -> list[Spool]:
    spools: list[Spool] = []
    for group in in_groups(_sized(spooled.read(writers)), _SPOOLS_PER_TASK, SORTED_AT_ONCE // 2):
        keys, rendered = _together(group)
        columns = [writer.rows(rows) for writer, rows in zip(writers, rendered, strict=True)]
        spools.append(spool(SpillFile(f"{path}-{len(spools)}"), keys, columns, depth))
    return spools


def _sized(read: Iterable[list[list[bytes]]]) -> Iterator[tuple[list[list[bytes]], int]]:
    return ((frames, sum(map(len, chain.from_iterable(frames)))) for frames in read)


def arranged(
    spooled: Slice, targets: Sequence[Target], before: int, total: int, separates: bool
) -> tuple[None, Pieces]:
    """A slice's pieces of each file. `before` of the split's `total` rows come before it."""
    keys, rendered = _together(spooled.read([target.writer for target in targets]))
    order = keys.argsort()
    if (np.diff(keys[order]) == 0).any():
        order = keys.argsort(stable=True)  # several times slower, and needed for documents alone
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
