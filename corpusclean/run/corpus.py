"""One corpus of a job, and the parts of it that workers are given."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from corpusclean.files.streams import is_stream
from corpusclean.formats.base import Reader, Span
from corpusclean.formats.chunk import Chunk, Layout
from corpusclean.formats.input import Input
from corpusclean.formats.spec import Languages
from corpusclean.inputs.corpus import Corpus
from corpusclean.inputs.ranges import Range, can_be_entered, spans
from corpusclean.outputs.naming import as_written
from corpusclean.run.executors.base import Executor
from corpusclean.run.parts import Part
from corpusclean.run.row_languages import RowLanguages
from corpusclean.run.storage.spill import Scratch, SpillFile
from corpusclean.stage import Stage

# The most blocks in a range. A task on a cluster costs far more to start.
_BLOCKS_HERE, _BLOCKS_ON_CLUSTER = 6, 32


@dataclass(frozen=True, eq=False)
class NamedCorpus:
    """A corpus and what the settings say of it. A job's only corpus needs no name."""

    name: str | None
    readers: Sequence[Reader]
    stages: Sequence[Stage] = ()
    """A selector that sees several corpora is one object in all their lists."""
    without: Collection[str] = ()  # the shared selectors that leave it alone
    files: Corpus | None = None  # None if it comes from Python
    weight: float = 1
    train_only: bool = False
    is_one_way: bool = False  # even where pairs are written both ways
    aid_paths: Sequence[str] = ()  # the other files that --realign learns from
    aid_settings: object = None

    @property
    def options(self) -> Input:
        return self.readers[0].options

    @property
    def languages(self) -> Languages:
        return self.readers[0].languages

    @property
    def has_many_languages(self) -> bool:
        return any(reader.has_many_languages for reader in self.readers)

    @property
    def paths(self) -> Sequence[str]:
        return self.files.paths if self.files else ()

    @property
    def has_parts(self) -> bool:
        """Whether a row's file must be named."""
        return bool(self.files and self.files.has_parts)

    @property
    def is_in_files(self) -> bool:
        """Whether it can be read again, and be hashed."""
        return bool(self.paths) and not any(map(is_stream, self.paths))


@dataclass
class UnreadParts:
    """Workers read their own ranges where they can. Otherwise they are fed chunks."""

    corpus: NamedCorpus
    executor: Executor
    scratch: Scratch
    estimated_rows: int | None = None
    _ranges: dict[int, list[tuple[Iterable[Chunk], int]]] | None = field(init=False, default=None)

    def find_ranges(self) -> UnreadParts:
        """One worker needs none, as it reads everything in order anyway."""
        if self._ranges is not None:
            return self
        self._ranges, executor, readers = {}, self.executor, self.corpus.readers
        blocks = _BLOCKS_ON_CLUSTER if executor.is_remote else _BLOCKS_HERE
        for at, reader in enumerate(readers if executor.is_remote or executor.workers > 1 else ()):
            if can_be_entered(reader):
                found = spans(reader, blocks, executor.map)
                self._ranges[at] = [(_OfSpan(reader, span), span.size or 0) for span in found]
        if executor.is_remote:
            others = [at for at in range(len(readers)) if at not in self._ranges]
            calls = [(readers[at], self.scratch.new_path()) for at in others]
            self._ranges |= zip(others, executor.map(_unpack, calls), strict=True)
        return self

    def __iter__(self) -> Iterator[Part]:
        corpus, start = self.corpus, 0
        actions = (RowLanguages(corpus.languages),) if corpus.has_many_languages else ()
        blank_separates = corpus.options.documents == "blank"
        for number, reader in enumerate(corpus.readers):
            file = as_written(reader.files[0]) if corpus.has_parts else None
            for chunks, size, share_read in self._chunks(number):
                if share_read:
                    share_of_all = (number + share_read) / len(corpus.readers)
                    self.estimated_rows = round((start + size) / share_of_all)
                rows = Range(chunks, start, size, file, corpus.name, blank_separates)
                yield Part(rows, corpus.name, start, size, actions)
                start += size

    def _chunks(self, number: int) -> Iterator[tuple[Iterable[Chunk], int, float | None]]:
        """Each range's chunks, its rows, and the share of the reader's that is then read."""
        if (ranges := (self._ranges or {}).get(number)) is None:
            chunks = self.corpus.readers[number].chunks()
            yield from (([chunk], chunk.size, chunk.share_read) for chunk in chunks)
            return
        done, total = 0, sum(size for _, size in ranges)
        for rows, size in ranges:
            done += size
            yield rows, size, done / total


@dataclass(frozen=True)
class _OfSpan:
    reader: Reader
    span: Span

    def __iter__(self) -> Iterator[Chunk]:
        return self.reader.chunks(self.span)


@dataclass(frozen=True)
class _Unpacked:
    file: SpillFile
    layouts: Sequence[Layout]  # which are code, and so travel with the task

    def __iter__(self) -> Iterator[Chunk]:
        for layout, fields in zip(self.layouts, self.file.load(), strict=True):
            yield replace(Chunk(**fields), layout=layout)


def _unpack(reader: Reader, path: str) -> list[tuple[Iterable[Chunk], int]]:
    """Put a file that can be read only from its start on disk, in ranges for any worker."""
    chunks, ranges = reader.chunks(), list[tuple[Iterable[Chunk], int]]()
    while group := list(islice(chunks, _BLOCKS_ON_CLUSTER // 2)):
        file = SpillFile(f"{path}-{len(ranges)}")
        file.store([vars(chunk) | {"layout": None} for chunk in group])
        layouts = [chunk.layout for chunk in group]
        ranges.append((_Unpacked(file, layouts), sum(chunk.size for chunk in group)))
    return ranges
