"""Reads a file as blocks of whole lines, without ever holding an enormous one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corpusclean.errors import InputError
from corpusclean.files.streams import Source, shown
from corpusclean.text.bitmap import Bitmap
from corpusclean.text.lines import LF, Block, Mask, line_ends

MAX_LINE_BYTES = 1 << 20
"""A longer line is `line_too_big`."""
KEPT_OF_BIG_LINE = 1000

BLOCK_BYTES = 1 << 20
BLOCK_LINES = 1 << 14

CR = 13
_DIAGNOSED_BYTES = 4096


class Start(NamedTuple):
    """Where to begin in a file: seek to `offset`, then pass over `skip` line ends."""

    offset: int = 0
    skip: int = 0


@dataclass(frozen=True)
class RawLines:
    """Lines with their own line ends. Those that were too big to hold are cut short."""

    data: bytes
    count: int
    true_sizes: dict[int, int] = field(default_factory=dict)  # of the lines cut short
    lacked_final_lf: bool = False

    def __len__(self) -> int:
        return self.count

    def with_lf_ends(self) -> tuple[Block, Mask]:
        """The lines with LF ends, and which of them had CRLF or no end at all."""
        block = Block(self.data)
        odd_end = np.zeros(self.count, np.bool_)
        if CR in self.data:
            ends = line_ends(block.bytes)
            odd_end = block.bytes.take(ends - 1) == CR
            # Deleting one byte is a memchr, and much faster than finding two.
            data = self.data.replace(b"\r", b"")
            if len(data) + np.count_nonzero(odd_end) != len(self.data):
                data = self.data.replace(b"\r\n", b"\n")
            block = Block(data, ends - np.cumsum(odd_end))
        odd_end[-1:] |= self.lacked_final_lf
        return block, odd_end


class LineReader:
    """Hands out a file's lines in any number at a time. Only LF ends a line.

    With `diagnose`, a file that would otherwise be misread as a whole is an error.
    """

    def __init__(
        self, path: str, encoding: str = "utf-8", start: Start | None = None, diagnose: bool = True
    ) -> None:
        offset, skip = start or Start()
        self.source = Source(path, encoding, offset)
        self._diagnose = diagnose and not offset
        self._hold(b"")
        self._true_sizes: dict[int, int] = {}
        self._at_end = self._lacks_final_lf = False
        try:
            self.skip(skip)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.source.close()

    def available(self) -> int:
        """A good number of lines to take next; 0 only at the end of the file."""
        held_bytes = len(self._data) - self._start_of(self._taken)
        if self._held < BLOCK_LINES and held_bytes <= BLOCK_BYTES // 2:
            self._read(BLOCK_BYTES - held_bytes)
        return min(self._held, BLOCK_LINES)

    def peek(self, count: int) -> RawLines:
        """The next `count` lines, or all that remain."""
        while self._held < count and not self._at_end:
            self._read(BLOCK_BYTES)
        start, stop = self._taken, self._taken + min(count, self._held)
        true_sizes = {row - start: n for row, n in self._true_sizes.items() if start <= row < stop}
        lacks_lf = self._lacks_final_lf and stop == self._lines
        data = self._data[self._start_of(start) : self._start_of(stop)]
        return RawLines(data, stop - start, true_sizes, lacks_lf)

    def take(self, count: int) -> RawLines:
        lines = self.peek(count)
        self._taken += len(lines)
        return lines

    def skip(self, count: int) -> None:
        while count and (step := min(count, self.available())):
            self._taken += step
            count -= step

    def count_rest(self) -> tuple[int, bool]:
        """Read to the end. How many lines were left, and whether all of them were blank."""
        count, blank = 0, True
        while lines := self.take(self.available()):
            count += len(lines)
            blank = blank and is_blank(lines.data)
        return count, blank

    @property
    def _held(self) -> int:
        return self._lines - self._taken

    def _hold(self, data: bytes) -> None:
        # Lines are only counted here. Finding each one's end is left to the workers.
        self._data, self._line_feeds = data, Bitmap.of(np.frombuffer(data, np.uint8) == LF)
        self._lines, self._taken = self._line_feeds.count(), 0

    def _start_of(self, line: int) -> int:
        return self._line_feeds.position_of(line - 1) + 1 if line else 0

    def _read(self, size: int) -> None:
        """Append about `size` bytes to the lines not yet taken."""
        if self._at_end:
            return
        data = self.source.read(max(size, _DIAGNOSED_BYTES) if self._diagnose else size)
        rest_of_line = self.source.readline(MAX_LINE_BYTES + 2) if data else b""
        self._at_end = not data
        if self._diagnose:
            self._diagnose = False
            _refuse_unreadable(self.source.path, data + rest_of_line)
        true_size = None
        if data and not (rest_of_line or data).endswith(b"\n"):
            last_start = data.rfind(b"\n") + 1
            rest_of_line, true_size = self._finished(data[last_start:] + rest_of_line)
            data = data[:last_start]

        held = memoryview(self._data)[self._start_of(self._taken) :]
        self._true_sizes = {
            row - self._taken: n for row, n in self._true_sizes.items() if row >= self._taken
        }
        self._hold(b"".join((held, data, rest_of_line)))
        if true_size is not None:
            self._true_sizes[self._lines - 1] = true_size

    def _finished(self, line: bytes) -> tuple[bytes, int | None]:
        """A line with no LF yet: the file's last, or one too big to hold, and then its size."""
        size, ending = len(line), line[-2:]
        while not ending.endswith(b"\n") and (more := self.source.readline(MAX_LINE_BYTES)):
            size, ending = size + len(more), (ending + more[-2:])[-2:]
        if not ending.endswith(b"\n"):
            self._at_end = self._lacks_final_lf = True
        size -= len(ending) - len(ending.removesuffix(b"\n").removesuffix(b"\r"))
        if size <= MAX_LINE_BYTES:
            return line + b"\n", None
        return line[:KEPT_OF_BIG_LINE] + b"\n", size


def is_blank(data: bytes) -> bool:
    return not data.decode(errors="replace").replace("\ufeff", "").strip()


def _refuse_unreadable(path: str, head: bytes) -> None:
    sample = head[:_DIAGNOSED_BYTES]
    has_mark = sample.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff"))
    encoding = None
    if has_mark and 0 in head:
        encoding = "utf-32" if b"\0\0" in sample[:4] else "utf-16"
    elif len(sample) >= 16 and sample.count(0) > len(sample) // 3:
        encoding = "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    if encoding:
        raise InputError(
            f"{shown(path)} seems to be in {encoding}: if it is the corpus, "
            f"pass --encoding {encoding}, or else convert it to UTF-8"
        )
    first_line, line_feed, rest = head.partition(b"\n")
    if not rest and first_line.rstrip(b"\r").count(b"\r") > (2 if line_feed else 0):
        raise InputError(
            f"{shown(path)} ends its lines with CR alone, so it reads as one line; "
            "convert it with: tr '\\r' '\\n'"
        )
