"""From a corpus's readers to the parts that workers are given."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from corpusclean.files.streams import is_stream
from corpusclean.formats.base import Reader, Span
from corpusclean.formats.chunk import Chunk
from corpusclean.formats.input import Input
from corpusclean.inputs.ranges import Range, can_be_entered, spans
from corpusclean.run.disk import Parked, Scratch
from corpusclean.run.executors.base import Executor
from corpusclean.run.parts import Part
from corpusclean.stage import Remarks

# The most blocks in a range. A task on a cluster costs far more to start.
_BLOCKS_HERE, _BLOCKS_ON_CLUSTER = 6, 32


@dataclass(eq=False)
class Source:
    """One corpus. Workers read their own ranges where they can; otherwise they are fed chunks."""

    readers: Sequence[Reader]
    paths: Sequence[str] = ()  # none if it is not in files
    name: str | None = None
    without: Collection[str] = ()  # the shared selectors that leave it alone
    has_parts: bool = False  # whether a row's file must be named
    remarks: Remarks = field(default_factory=Remarks)  # from opening it
    estimated_rows: int | None = field(init=False, default=None)
    _spans: dict[int, list[Span]] = field(init=False, default_factory=dict)
    _unpacked: dict[int, list[tuple[Parked, int]]] = field(init=False, default_factory=dict)

    @property
    def options(self) -> Input:
        return self.readers[0].options

    @property
    def is_in_files(self) -> bool:
        """Whether it can be read again, and be hashed."""
        return bool(self.paths) and not any(map(is_stream, self.paths))

    def plan(self, executor: Executor, scratch: Scratch) -> None:
        """Find the ranges. One worker needs none, as it reads everything in order anyway."""
        if executor.is_remote or executor.workers > 1:
            blocks = _BLOCKS_ON_CLUSTER if executor.is_remote else _BLOCKS_HERE
            for number, reader in enumerate(self.readers):
                if can_be_entered(reader):
                    self._spans[number] = spans(reader, blocks, executor.map)
        if executor.is_remote:
            others = [number for number in range(len(self.readers)) if number not in self._spans]
            calls = [(self.readers[number], scratch.new_path()) for number in others]
            self._unpacked = dict(zip(others, executor.map(_unpack, calls), strict=True))

    def parts(self) -> Iterator[Part]:
        start = 0
        for number, reader in enumerate(self.readers):
            file = reader.files[0] if self.has_parts else None
            for rows, size, share_read in self._rows(number):
                own = Range(rows, start, size, file, self.name, self.options.documents == "blank")
                if share_read:
                    share_of_all = (number + share_read) / len(self.readers)
                    self.estimated_rows = round((start + size) / share_of_all)
                yield Part(own, start, size)
                start += size

    def _rows(self, number: int) -> Iterator[tuple[Iterable[Chunk], int, float | None]]:
        """Each range's rows, their number, and the share of the reader's that is then read."""
        reader = self.readers[number]
        found: list[tuple[Iterable[Chunk], int]]
        if number in self._spans:
            found = [(_OfSpan(reader, span), span.size or 0) for span in self._spans[number]]
        elif number in self._unpacked:
            found = [(_OnDisk(place), size) for place, size in self._unpacked[number]]
        else:
            yield from (([chunk], chunk.size, chunk.share_read) for chunk in reader.chunks())
            return
        done, total = 0, sum(size for _, size in found)
        for rows, size in found:
            done += size
            yield rows, size, done / total


@dataclass(frozen=True)
class _OfSpan:
    reader: Reader
    span: Span

    def __iter__(self) -> Iterator[Chunk]:
        return self.reader.chunks(self.span)


@dataclass(frozen=True)
class _OnDisk:
    place: Parked

    def __iter__(self) -> Iterator[Chunk]:
        yield from self.place.get()


def _unpack(reader: Reader, path: str) -> list[tuple[Parked, int]]:
    """Put a file that can be read only from its start on disk, in ranges for any worker."""
    chunks, ranges = reader.chunks(), list[tuple[Parked, int]]()
    while group := list(islice(chunks, _BLOCKS_ON_CLUSTER // 2)):
        place = Parked(f"{path}-{len(ranges)}").put(group)
        ranges.append((place, sum(chunk.size for chunk in group)))
    return ranges
