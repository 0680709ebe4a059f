"""Cuts a corpus into aligned ranges of pairs, from counts of line ends that workers make."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpusclean.corpus.corpus import Corpus
from corpusclean.files.line_reader import LineReader, Start
from corpusclean.files.streams import reading
from corpusclean.formats.base import LinesReader, Span
from corpusclean.formats.chunk import Chunk
from corpusclean.run.cluster.connection import gathered
from corpusclean.run.cluster.state import Shared
from corpusclean.text.lines import LF, Ints

_BLOCK_BYTES = 1 << 18  # line ends are counted for each block of this size
_BLOCKS_PER_TASK = 1024
# A range's share of its first file. It may not depend on the cluster, which can change on a resume.
_MOST_BLOCKS_PER_RANGE = 256
_RANGES_IN_SMALL_FILE = 16


class Range(NamedTuple):
    reader: int
    span: Span | None  # None for files that can be read only from their start
    start: int  # how many pairs of the corpus come before it
    size: int

    def chunks(self, corpus: Corpus) -> Iterator[Chunk]:
        reader, start = corpus.readers[self.reader], self.start
        for chunk in reader.chunks(self.span):
            yield replace(chunk, start=start, file=corpus.label(reader))
            start += chunk.size


class _LineEnds(NamedTuple):
    before_block: Ints  # and lastly, in the whole file
    lines: int

    def start_of(self, line: int) -> Start:
        block = int(np.searchsorted(self.before_block[:-1], line).clip(1) - 1)
        return Start(block * _BLOCK_BYTES, line - int(self.before_block[block]))


def split(client: Any, corpus: Corpus, shared: Shared) -> list[Range]:
    """The corpus's ranges. Unequal line counts are found here, before anything is cleaned."""
    readers = range(len(corpus.readers))
    counts = gathered(client, _count_unless_splittable, [(shared, number) for number in readers])
    paths = [path for n in readers if counts[n] is None for path in corpus.readers[n].paths]
    line_ends = _line_ends(client, paths)
    ranges: list[Range] = []
    tails, start = [], 0
    for number, (reader, count) in enumerate(zip(corpus.readers, counts, strict=True)):
        spans: Sequence[Span | None] = [None]
        if count is None:
            *spans, tail = _spans([line_ends[path] for path in reader.paths], reader.header_lines)
            tails.append((shared, number, tail))
        for span in spans:
            size = (span.size if span else count) or 0
            ranges.append(Range(number, span, start, size))
            start += size
    gathered(client, _count, tails)  # raises unless all that a longer file has left is blank
    return ranges


def _spans(files: list[_LineEnds], header_lines: int) -> list[Span]:
    """Spans of the rows that all the files have, and lastly an open span of what is left."""
    skipped = [header_lines, *(0 for _ in files[1:])]
    rows = max(0, min(file.lines - skip for file, skip in zip(files, skipped, strict=True)))
    blocks = files[0].before_block
    step = int(np.clip(len(blocks) // _RANGES_IN_SMALL_FILE, 1, _MOST_BLOCKS_PER_RANGE))
    borders = sorted({0, rows, *(blocks[::step] - header_lines).clip(0, rows).tolist()})

    def span(row: int, size: int | None) -> Span:
        starts = (file.start_of(row + skip) for file, skip in zip(files, skipped, strict=True))
        return Span(tuple(starts), row, size)

    return [*(span(row, stop - row) for row, stop in pairwise(borders)), span(rows, None)]


def _line_ends(client: Any, paths: list[str]) -> dict[str, _LineEnds]:
    stride = _BLOCK_BYTES * _BLOCKS_PER_TASK
    calls = [
        (path, offset)
        for path in dict.fromkeys(paths)
        for offset in range(0, os.path.getsize(path) or 1, stride)
    ]
    counts: dict[str, list[int]] = {}
    unterminated: dict[str, bool] = {}
    for (path, _), result in zip(calls, gathered(client, _count_line_ends, calls), strict=True):
        counts.setdefault(path, [0]).extend(result[0])
        unterminated[path] = result[1]
    return {
        path: _LineEnds(np.cumsum(own), sum(own) + unterminated[path])
        for path, own in counts.items()
    }


def _count_line_ends(path: str, offset: int) -> tuple[list[int], bool]:
    """The LFs in each of some blocks, and whether the last block ends inside a line."""
    counts: list[int] = []
    last = LF
    with reading(path), open(path, "rb") as file:
        file.seek(offset)
        while len(counts) < _BLOCKS_PER_TASK and (data := file.read(_BLOCK_BYTES)):
            counts.append(int(np.count_nonzero(np.frombuffer(data, np.uint8) == LF)))
            last = data[-1]
    return counts, last != LF


def _count_unless_splittable(corpus: Shared, number: int) -> int | None:
    reader = corpus.get().readers[number]
    if isinstance(reader, LinesReader):
        plain = []
        for at, path in enumerate(reader.paths):
            with closing(LineReader(path, reader.encoding_of(at))) as lines:
                lines.available()  # refuses UTF-16 and the like, before their counts mislead
                plain.append(lines.source.is_plain)
        if all(plain):
            return None
    return _count(corpus, number, None)


def _count(corpus: Shared, number: int, span: Span | None) -> int:
    return sum(chunk.size for chunk in corpus.get().readers[number].chunks(span))
