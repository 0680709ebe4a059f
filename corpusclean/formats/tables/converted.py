"""Reading a file whose rows are not yet lines, through a function that makes them so."""

import io
from collections.abc import Callable, Iterator
from typing import Any, cast

from corpusclean.files import line_reader
from corpusclean.files.line_reader import LineReader
from corpusclean.files.streams import InputFile
from corpusclean.formats.spec import InputSpec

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


def as_stream(pieces: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Pieces(pieces))


class _ConvertedFile:
    is_plain = False  # it cannot be entered in the middle, so one process finds its rows

    def __init__(self, source: InputFile, convert: Conversion) -> None:
        converted = as_stream(convert(iter(lambda: source.read(line_reader.BLOCK_BYTES), b"")))
        self.read, self.readline, self._source = converted.read, converted.readline, source

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)


def converted_lines(spec: InputSpec, convert: Conversion | None, peeking: bool) -> LineReader:
    lines = LineReader(spec.files[0], spec.options.encodings[0], peeking=peeking)
    if convert:
        lines.source = cast(InputFile, _ConvertedFile(lines.source, convert))
    return lines
