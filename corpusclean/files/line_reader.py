"""Reads a file as blocks of whole lines, without ever holding an enormous one."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corpusclean.errors import InputError
from corpusclean.files.pieces import Conversion, as_stream
from corpusclean.files.streams import InputFile, shown
from corpusclean.text.lines import CR, Block, Mask, count_lines, size_of_lines
from corpusclean.text.scans import with_lf_ends

MAX_LINE_BYTES = 1 << 20
"""A longer line is `line_too_big`."""
KEPT_OF_BIG_LINE = 1000

BLOCK_BYTES = 1 << 20
BLOCK_LINES = 1 << 14
PEEK_BYTES = 1 << 24

_SHORT_LINE_BYTES = 32
_DIAGNOSED_BYTES = 4096
_TAR_MAGIC_AT = 257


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
        block, odd_end = Block(self.data, count=self.count), np.zeros(self.count, np.bool_)
        if CR in self.data:
            block, odd_end = with_lf_ends(self.data)
        odd_end[-1:] |= self.lacked_final_lf
        return block, odd_end


class LineReader:
    """Hands out a file's lines in any number at a time. Only LF ends a line.

    With `diagnose`, a file that would otherwise be misread as a whole is an error.
    `peeking` leaves an open pipe unread. `convert` makes lines of a file that has other rows.
    """

    def __init__(
        self,
        path: str,
        encoding: str = "utf-8",
        start: Start | None = None,
        diagnose: bool = True,
        peeking: bool = False,
        convert: Conversion | None = None,
    ) -> None:
        offset, skip = start or Start()
        self.source = InputFile(path, encoding, offset, peeking)
        self._text = as_stream(convert(self.source.pieces(BLOCK_BYTES))) if convert else self.source
        self.can_be_entered = self.source.is_plain and not convert
        self._diagnose = diagnose and not offset
        # What is read and not yet taken: whole lines, in pieces, each with its number of LFs.
        self._pieces: deque[tuple[memoryview, int]] = deque()
        self._held = self._held_bytes = 0
        self._true_sizes: dict[int, int] = {}
        self._line_bytes = float(_SHORT_LINE_BYTES)  # the mean of the last read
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
        if self._held < BLOCK_LINES and self._held_bytes <= BLOCK_BYTES // 2:
            self._read(BLOCK_BYTES - self._held_bytes)
        return min(self._held, BLOCK_LINES)

    def peek(self, count: int, most_bytes: int = PEEK_BYTES) -> RawLines:
        """The next `count` lines, or all that remain, or those that start within `most_bytes`."""
        self._hold(count, most_bytes)
        lines = self._lines(min(count, self._held))
        if len(lines.data) <= most_bytes:
            return lines
        return self._lines(count_lines(lines.data[: most_bytes - 1]) + 1)

    def take(self, count: int) -> RawLines:
        """The next `count` lines, or all that remain. Little is read beyond them."""
        self._hold(count)
        lines = self._lines(min(count, self._held))
        self._drop(len(lines), len(lines.data))
        return lines

    def blocks(self) -> Iterator[RawLines]:
        """All the lines that remain, a good number at a time."""
        while lines := self.take(self.available()):
            yield lines

    def skip(self, count: int) -> None:
        while count:
            self._hold(count, BLOCK_BYTES)
            if not (step := min(count, self._held)):
                return
            self._drop(step, sum(map(len, self._front(step))))
            count -= step

    def count_rest(self) -> tuple[int, bool]:
        """Read to the end. How many lines were left, and whether all of them were blank."""
        count, blank = 0, True
        for lines in self.blocks():
            count += len(lines)
            blank = blank and is_blank(lines.data)
        return count, blank

    def _hold(self, count: int, most_bytes: float = float("inf")) -> None:
        while self._held < count and self._held_bytes < most_bytes and not self._at_end:
            # Reading a little too much costs less than reading again.
            self._read(int(min((count - self._held + 8) * self._line_bytes * 1.03, BLOCK_BYTES)))

    def _front(self, count: int) -> Iterator[memoryview]:
        """The first `count` lines held, in pieces."""
        for piece, line_feeds in self._pieces:
            if count <= line_feeds:
                yield piece[: size_of_lines(piece, count)]
                return
            yield piece
            count -= line_feeds

    def _lines(self, count: int) -> RawLines:
        true_sizes = {row: size for row, size in self._true_sizes.items() if row < count}
        lacks_lf = self._lacks_final_lf and count == self._held
        return RawLines(b"".join(self._front(count)), count, true_sizes, lacks_lf)

    def _drop(self, count: int, size: int) -> None:
        self._true_sizes = {row - count: n for row, n in self._true_sizes.items() if row >= count}
        self._held -= count
        self._held_bytes -= size
        while size:
            piece, line_feeds = self._pieces.popleft()
            if size < len(piece):
                self._pieces.appendleft((piece[size:], line_feeds - count))
                return
            count, size = count - line_feeds, size - len(piece)

    def _read(self, size: int) -> None:
        """Append about `size` bytes to the lines not yet taken."""
        if self._at_end:
            return
        data = self._text.read(max(size, _DIAGNOSED_BYTES) if self._diagnose else size)
        rest_of_line = self._text.readline(MAX_LINE_BYTES + 2) if data else b""
        self._at_end = not data
        if self._diagnose:
            self._diagnose = False
            refuse_other_data(self.source.path, data + rest_of_line)
            _refuse_cr_ends(self.source.path, data + rest_of_line)
        true_size = None
        if data and not (rest_of_line or data).endswith(b"\n"):
            last_start = data.rfind(b"\n") + 1
            rest_of_line, true_size = self._finished(data[last_start:] + rest_of_line)
            data = data[:last_start]

        pieces = [
            (memoryview(piece), count_lines(piece)) for piece in (data, rest_of_line) if piece
        ]
        if pieces:
            count, size = sum(count for _, count in pieces), len(data) + len(rest_of_line)
            self._pieces += pieces
            self._held += count
            self._held_bytes += size
            self._line_bytes = size / count
        if true_size is not None:
            self._true_sizes[self._held - 1] = true_size

    def _finished(self, line: bytes) -> tuple[bytes, int | None]:
        """A line with no LF yet: the file's last, or one too big to hold, and then its size."""
        size, ending = len(line), line[-2:]
        while not ending.endswith(b"\n") and (more := self._text.readline(MAX_LINE_BYTES)):
            size, ending = size + len(more), (ending + more[-2:])[-2:]
        if not ending.endswith(b"\n"):
            self._at_end = self._lacks_final_lf = True
        size -= len(ending) - len(ending.removesuffix(b"\n").removesuffix(b"\r"))
        if size <= MAX_LINE_BYTES:
            return line + b"\n", None
        return line[:KEPT_OF_BIG_LINE] + b"\n", size


def numbered_lines(path: str, encoding: str, peeking: bool) -> Iterator[tuple[int, bytes, int]]:
    """Each line's number, its text in UTF-8, and its size if it is too big and so cut short."""
    with closing(LineReader(path, encoding, diagnose=False, peeking=peeking)) as reader:
        first = 1
        for block in reader.blocks():
            for row, line in enumerate(block.data.split(b"\n")[:-1]):
                text = line.removeprefix(BOM_UTF8).rstrip(b"\r")
                yield first + row, text, block.true_sizes.get(row, 0)
            first += len(block)


def is_blank(data: bytes) -> bool:
    return not data.decode(errors="replace").replace("\ufeff", "").strip()


def refuse_other_data(path: str, head: bytes) -> None:
    """Stop at a file that is no UTF-8 at all, and say what to do with it."""
    sample = head[:_DIAGNOSED_BYTES]
    if sample.startswith(b"ustar", _TAR_MAGIC_AT) and 0 in sample[:_TAR_MAGIC_AT]:
        raise InputError(
            f"{shown(path)} is a tar archive, which must be a file named *.tar or *.tgz"
        )
    if sample.startswith(b"PK\3\4"):
        raise InputError(f"{shown(path)} is a zip, which must be a file named *.zip or *.xlsx")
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


def _refuse_cr_ends(path: str, head: bytes) -> None:
    first_line, line_feed, rest = head.partition(b"\n")
    if not rest and first_line.rstrip(b"\r").count(b"\r") > (2 if line_feed else 0):
        raise InputError(
            f"{shown(path)} ends its lines with CR alone, so it reads as one line; "
            "convert it with: tr '\\r' '\\n'"
        )
