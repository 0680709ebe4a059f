"""Reading a file whose rows are not yet lines, through a function that makes them so."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any, cast

from corpusclean.files import line_reader
from corpusclean.files.line_reader import LineReader, RawLines
from corpusclean.files.streams import Source, is_stream
from corpusclean.formats.base import HEAD_BYTES, HEAD_ROWS, Languages, Reader
from corpusclean.formats.input import Input

Conversion = Callable[[Iterator[bytes]], Iterator[bytes]]


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


class _ConvertedSource:
    def __init__(self, source: Source, convert: Conversion) -> None:
        pieces = iter(lambda: source.read(line_reader.BLOCK_BYTES), b"")
        converted = io.BufferedReader(_Pieces(convert(pieces)))
        self.read, self.readline, self._source = converted.read, converted.readline, source

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)


class ConvertingReader(Reader):
    """Such a file cannot be entered in the middle, so one process finds its rows."""

    def __init__(
        self, files: Sequence[str], options: Input, languages: Languages, convert: Conversion | None
    ) -> None:
        super().__init__(files, options, languages)
        self._convert = convert
        self._stream: LineReader | None = None

    def head(self) -> RawLines:
        """The first lines. A pipe stays open, for `lines` to go on with."""
        if is_stream(self.files[0]):
            self._stream = self.lines()
            return self._stream.peek(HEAD_ROWS, HEAD_BYTES)
        with closing(self.lines()) as lines:
            return lines.peek(HEAD_ROWS, HEAD_BYTES)

    def lines(self) -> LineReader:
        if self._stream:
            return self._stream
        lines = LineReader(self.files[0], self.options.encodings[0])
        if self._convert:
            lines.source = cast(Source, _ConvertedSource(lines.source, self._convert))
        return lines
