"""Reading a file whose rows are not yet lines, through a function that makes them so."""

import io
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from corpusclean.files import line_reader
from corpusclean.files.line_reader import LineReader
from corpusclean.files.streams import InputFile
from corpusclean.formats.base import Languages, PeekingReader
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


class _ConvertedFile:
    def __init__(self, source: InputFile, convert: Conversion) -> None:
        pieces = iter(lambda: source.read(line_reader.BLOCK_BYTES), b"")
        converted = io.BufferedReader(_Pieces(convert(pieces)))
        self.read, self.readline, self._source = converted.read, converted.readline, source

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)


class ConvertingReader(PeekingReader):
    """Such a file cannot be entered in the middle, so one process finds its rows."""

    def __init__(
        self, files: Sequence[str], options: Input, languages: Languages, convert: Conversion | None
    ) -> None:
        super().__init__(files, options, languages)
        self._convert = convert

    def lines(self) -> LineReader:
        if self._stream:
            return self._stream
        lines = LineReader(self.files[0], self.options.encodings[0])
        if self._convert:
            lines.source = cast(InputFile, _ConvertedFile(lines.source, self._convert))
        return lines
