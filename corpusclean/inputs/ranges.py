"""Runs of rows that a worker can read for itself, found from counts of line ends."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files import line_reader
from corpusclean.files.line_reader import Start, is_blank
from corpusclean.files.streams import is_stream, reading
from corpusclean.formats.base import LinesReader, Reader, Span
from corpusclean.formats.chunk import Chunk, split_lines
from corpusclean.text.lines import LF, Ints, count_lines, repeated

Map = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]

_CELLS_PER_BLOCK = 16  # line ends are counted for each cell
_CELLS_PER_TASK = 1024
_FEWEST_RANGES = 32  # of a file that is large enough, so that workers finish together


class Range(NamedTuple):
    """Consecutive rows, in chunks that have been read already or are read on use."""

    chunks: Iterable[Chunk]
    start: int  # how many rows of the corpus come before it
    size: int
    file: str | None = None
    corpus: str | None = None
    blank_separates: bool = False  # whether a blank pair ends a document

    def batches(self) -> Iterator[Batch]:
        start = self.start
        for chunk in self.chunks:
            batch = replace(chunk, start=start, file=chunk.file or self.file).parse()
            batch.ledger.corpus = self.corpus
            if self.blank_separates:
                _pass_over_separators(batch)
            yield batch.survivors()
            start += chunk.size


def _pass_over_separators(batch: Batch) -> None:
    is_short = np.maximum(batch.src.sizes, batch.tgt.sizes) <= 64  # perhaps with a byte order mark
    short = batch.take(is_short | (batch.src.words + batch.tgt.words == 0))
    texts = map(bytes.__add__, *map(split_lines, short.sides))
    batch.ledger.pass_over(short.rows[np.fromiter(map(is_blank, texts), np.bool_, len(short))])
    batch.ledger.fields["document"] = repeated(b"-", len(batch))  # only the blank rows part them


def can_be_entered(reader: Reader) -> bool:
    """Whether the reader can start in the middle of its files."""
    if not isinstance(reader, LinesReader) or any(map(is_stream, reader.paths)):
        return False
    for number in range(len(reader.paths)):
        with closing(reader.lines(number)) as lines:
            if not lines.can_be_entered:
                return False
            lines.available()  # refuses UTF-16 and the like, before their counts mislead
    return True


class _LineEnds(NamedTuple):
    cell_bytes: int
    before_cell: Ints  # and lastly, in the whole file
    lines: int

    def cell_of(self, lines: Any) -> Any:
        """The last cell that begins before each line."""
        return np.maximum(np.searchsorted(self.before_cell[:-1], lines), 1) - 1

    def start_of(self, line: int) -> Start:
        cell = int(self.cell_of(line))
        return Start(cell * self.cell_bytes, line - int(self.before_cell[cell]))


def spans(reader: Reader, most_blocks: int, map_: Map) -> list[Span]:
    """A reader's rows in spans. Unequal line counts are found here, before anything is cleaned."""
    files = [_line_ends(path, map_) for path in reader.paths]
    skipped = [reader.header_lines, *(0 for _ in files[1:])]
    rows = max(0, min(file.lines - skip for file, skip in zip(files, skipped, strict=True)))

    def span(row: int, size: int | None) -> Span:
        starts = (file.start_of(row + skip) for file, skip in zip(files, skipped, strict=True))
        return Span(tuple(starts), row, size)

    for _ in reader.chunks(span(rows, None)):  # raises unless all that is left over is blank
        pass
    # By the bytes of all files together, as lines may be short in one and long in another.
    edges = np.sort(np.concatenate([file.before_cell for file in files])).clip(0, rows)
    blocks = np.clip(len(edges) // _CELLS_PER_BLOCK // _FEWEST_RANGES, 1, most_blocks)
    borders = sorted({0, rows, *edges[:: blocks * _CELLS_PER_BLOCK].tolist()})
    return [span(row, stop - row) for row, stop in pairwise(borders)]


def _line_ends(path: str, map_: Map) -> _LineEnds:
    cell_bytes = max(line_reader.BLOCK_BYTES // _CELLS_PER_BLOCK, 1)
    with reading(path):
        offsets = range(0, os.path.getsize(path), cell_bytes * _CELLS_PER_TASK)
    counts, is_unterminated = [np.zeros(1, np.int64)], False
    for found in map_(_count_line_ends, ((path, offset, cell_bytes) for offset in offsets)):
        counts.append(found[0])
        is_unterminated = found[1]
    before_cell = np.cumsum(np.concatenate(counts))
    return _LineEnds(cell_bytes, before_cell, int(before_cell[-1]) + is_unterminated)


def _count_line_ends(path: str, offset: int, cell_bytes: int) -> tuple[Ints, bool]:
    """The LFs in each of some cells, and whether the last cell ends inside a line."""
    counts: list[int] = []
    last = LF
    with reading(path), open(path, "rb") as file:
        file.seek(offset)
        while len(counts) < _CELLS_PER_TASK and (data := file.read(cell_bytes)):
            counts.append(count_lines(data))
            last = data[-1]
    return np.array(counts, np.int64), last != LF
