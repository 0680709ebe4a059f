"""Reads two text files that are out of step, and pairs their lines up again."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np

from corpusclean.alignment.aligner import WINDOW, Alignment, align
from corpusclean.alignment.evidence import LONGEST_GAP
from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, RawLines, is_blank
from corpusclean.files.streams import shown
from corpusclean.formats.base import Languages, Reader
from corpusclean.formats.chunk import Chunk
from corpusclean.formats.input import Input
from corpusclean.formats.text import TextReader
from corpusclean.ledger import Findings
from corpusclean.text.lines import Block, Ints, Mask

UNPAIRED = "unpaired"


@dataclass(frozen=True, kw_only=True)
class RealignedChunk(Chunk):
    """Rows of which some have only one line. The other side's number is that of the line before."""

    src_lines: Ints
    tgt_lines: Ints
    has_src: Mask
    has_tgt: Mask

    def parse(self) -> Batch:
        batch = super().parse()
        ledger = batch.ledger
        ledger.skewed_lines, ledger.marks["tgt_line"] = self.src_lines, self.tgt_lines
        if len(rows := np.flatnonzero(self.has_src != self.has_tgt)):
            sides = self.has_tgt[rows].astype(np.int8)
            details = {"tgt_line": self.tgt_lines[rows]}
            ledger.reject(Findings(UNPAIRED, rows, sides, details=details))
        return batch


class RealignedReader(Reader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        self.layout = TextReader(files, options, languages).layout

    def chunks(self, span: object = None) -> Iterator[Chunk]:
        with ExitStack() as stack:
            src, tgt = open_sides(stack, self)
            side_files = [
                stack.enter_context(closing(LineReader(path))) for path in self.options.side_files
            ]
            start = src_done = tgt_done = 0
            while found := self._next_alignment(src, tgt, src_done, tgt_done):
                has_src, has_tgt = _rows_of(found)
                src_lines = np.maximum(src_done + np.cumsum(has_src), 1)
                tgt_lines = np.maximum(tgt_done + np.cumsum(has_tgt), 1)
                rows = [
                    _spread(src.take(found.src_lines), has_src),
                    _spread(tgt.take(found.tgt_lines), has_tgt),
                ]
                side_lines = [file.take(found.src_lines) for file in side_files]
                if any(len(lines) < found.src_lines for lines in side_lines):
                    taken = zip(
                        [found.src_lines, *map(len, side_lines)], [src, *side_files], strict=True
                    )
                    raise self._uneven([src_done + n + file.count_rest()[0] for n, file in taken])
                yield RealignedChunk(
                    self.layout,
                    rows,
                    len(has_src),
                    first_line=int(src_lines[0]),
                    start=start,
                    side_files=[_spread(lines, has_src) for lines in side_lines],
                    role_files=self._role_files,
                    share_read=src.source.share_read,
                    src_lines=src_lines,
                    tgt_lines=tgt_lines,
                    has_src=has_src,
                    has_tgt=has_tgt,
                )
                start += len(has_src)
                src_done, tgt_done = src_done + found.src_lines, tgt_done + found.tgt_lines
            rests = [(0, True), *(file.count_rest() for file in side_files)]
            if not all(blank for _, blank in rests):
                raise self._uneven([src_done + count for count, _ in rests])

    def _next_alignment(
        self, src: LineReader, tgt: LineReader, src_done: int, tgt_done: int
    ) -> Alignment | None:
        windows = next_windows(src, tgt)
        if not all(windows) and all(is_blank(window.data) for window in windows):
            # Surplus lines at the end are no difference if all of them are blank.
            if src.count_rest()[1] and tgt.count_rest()[1]:
                return None
        elif found := align(windows, src_done):
            return found
        src_name, tgt_name = map(shown, self.files)
        raise InputError(
            f"cannot realign {src_name} and {tgt_name}: their lines do not match from line "
            f"{src_done + 1} of the one and line {tgt_done + 1} of the other. They may be "
            f"unrelated or in different orders, or one lacks over {LONGEST_GAP:,} lines there"
        )

    def _uneven(self, counts: list[int]) -> InputError:
        files = zip((self.files[0], *self.options.side_files), counts, strict=True)
        listed = ", ".join(f"{shown(path)} has {count}" for path, count in files)
        return InputError(f"a side file needs a line for each source line: {listed}")


def open_sides(stack: ExitStack, reader: Reader) -> list[LineReader]:
    files = zip(reader.files, reader.options.encodings, strict=True)
    return [stack.enter_context(closing(LineReader(path, encoding))) for path, encoding in files]


def next_windows(src: LineReader, tgt: LineReader) -> tuple[RawLines, RawLines]:
    """However long the lines are, a window is short only at the end of its file."""
    return src.peek(WINDOW, sys.maxsize), tgt.peek(WINDOW, sys.maxsize)


def _rows_of(found: Alignment) -> tuple[Mask, Mask]:
    """Which rows have a source line, and which a target line. In a gap, the source's come first."""
    src, tgt = found.pairs
    lone_src = np.diff(src, prepend=-1, append=found.src_lines) - 1
    lone_tgt = np.diff(tgt, prepend=-1, append=found.tgt_lines) - 1
    counts = np.column_stack((lone_src, lone_tgt, np.ones_like(lone_src))).ravel()[:-1]
    kinds = np.repeat(np.arange(len(counts)) % 3, counts)
    return kinds != 1, kinds != 0


def _spread(lines: RawLines, present: Mask) -> RawLines:
    """These lines in the rows that are `present`, and blank ones in the others."""
    if present.all():
        return lines
    block, rows = Block(lines.data), np.flatnonzero(present)
    data = np.insert(block.bytes, block.starts[np.cumsum(present)[~present]], ord("\n"))
    true_sizes = {int(rows[row]): size for row, size in lines.true_sizes.items()}
    return RawLines(
        data.tobytes(), len(present), true_sizes, lines.lacked_final_lf and bool(present[-1])
    )
