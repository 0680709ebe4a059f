"""What each format provides: a reader for its files and a writer for kept pairs."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, replace
from typing import IO, ClassVar, NamedTuple, Protocol, Self

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, Start
from corpusclean.files.pieces import Conversion
from corpusclean.files.streams import shown
from corpusclean.formats.chunk import Chunk, Layout
from corpusclean.formats.spec import InputSpec
from corpusclean.text.lines import Block, Ints, Lines


class Span(NamedTuple):
    """Some consecutive rows of files that can be entered in the middle."""

    starts: tuple[Start, ...]  # for each of the reader's paths
    first_row: int  # counted from 0
    size: int | None  # None runs to the end


class UnequalLines(InputError):
    """Files that should have a line for each pair have different numbers of lines."""

    def __init__(self, paths: Sequence[str], counts: Sequence[int]) -> None:
        super().__init__(tuple(paths), tuple(counts))  # as arguments, they survive pickling
        self.paths, self.counts = tuple(paths), tuple(counts)

    def __str__(self) -> str:
        files = zip(self.paths, self.counts, strict=True)
        return "the line counts differ, so the pairs cannot be trusted: " + ", ".join(
            f"{shown(path)} has {count}" for path, count in files
        )


class Reader:
    """Reads what a spec describes, and guesses nothing. `peeking` leaves a pipe unread."""

    def __init__(self, spec: InputSpec, peeking: bool = False) -> None:
        self.spec, self.peeking = spec, peeking
        self.files, self.options = spec.files, spec.options
        self.languages, self.has_many_languages = spec.languages, spec.has_many_languages
        self.layout, self.header_lines = spec.layout, spec.header_lines
        self.role_columns = spec.role_columns
        self.notes, self.warnings = spec.notes, list(spec.warnings)

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.files, *self.options.side_files)

    def chunks(self, span: Span | None = None) -> Iterator[Chunk]:
        """All the rows. Only a `LinesReader` can be asked for a span of them."""
        with ExitStack() as stack:
            side_files = [
                stack.enter_context(closing(LineReader(path))) for path in self.options.side_files
            ]
            chunks, row = stack.enter_context(closing(self._chunks())), 0
            for chunk in chunks:
                lines = [side_file.take(chunk.size) for side_file in side_files]
                if any(len(taken) < chunk.size for taken in lines):
                    total = row + chunk.size + sum(later.size for later in chunks)
                    rest = [
                        len(t) + f.count_rest()[0] for t, f in zip(lines, side_files, strict=True)
                    ]
                    raise UnequalLines(self.paths, [total, *(row + count for count in rest)])
                yield replace(
                    chunk,
                    first_line=chunk.first_line + self.header_lines + row,
                    start=row,
                    path=self.files[0],
                    side_files=lines,
                    role_files=self.spec.role_files,
                )
                row += chunk.size
            self._check_ends([(0, True), *(file.count_rest() for file in side_files)], row)

    def first_chunk(self) -> Chunk | None:
        """To look at. A pipe is left unread only if the reader is `peeking`."""
        with closing(self._chunks()) as chunks:
            return next(chunks, None)

    def _chunks(self) -> Generator[Chunk]:
        """A chunk's `first_line` is 1, but for lines that have been skipped."""
        raise NotImplementedError

    def _check_ends(self, rests: list[tuple[int, bool]], rows: int) -> None:
        """Surplus lines at the end of a file are no difference if all of them are blank."""
        if not all(blank for _, blank in rests):
            raise UnequalLines(self.paths, [rows + count for count, _ in rests])


class LinesReader(Reader):
    """A reader of files with a row on each line, which needs no parsing to find the rows."""

    diagnose: ClassVar[bool] = True

    def lines(self, number: int = 0, start: Start | None = None) -> LineReader:
        encoding, convert = "utf-8", None
        if number < len(self.files):  # and not a side file
            encoding, convert = self.spec.encodings[number], self._conversion()
        return LineReader(self.paths[number], encoding, start, self.diagnose, self.peeking, convert)

    def _conversion(self) -> Conversion | None:
        return None

    def first_chunk(self) -> Chunk | None:
        with closing(self.chunks()) as chunks:
            return next(chunks, None)

    def chunks(self, span: Span | None = None) -> Generator[Chunk]:
        whole = (Start(0, self.header_lines), *(Start() for _ in self.paths[1:]))
        starts, row, size = span or Span(whole, 0, None)
        stop = float("inf") if size is None else row + size
        with ExitStack() as stack:
            readers = [
                stack.enter_context(closing(self.lines(number, start)))
                for number, start in enumerate(starts)
            ]
            while count := int(min(stop - row, *(reader.available() for reader in readers))):
                lines = [reader.take(count) for reader in readers]
                yield Chunk(
                    self.layout,
                    lines[: len(self.files)],
                    count,
                    first_line=self.header_lines + row + 1,
                    start=row,
                    path=self.files[0],
                    side_files=lines[len(self.files) :],
                    role_files=self.spec.role_files,
                    share_read=readers[0].source.share_read,
                )
                row += count
            if size is None:
                self._check_ends([reader.count_rest() for reader in readers], row)
            elif row < stop:
                raise InputError(f"{self.files[0]} changed while it was being read")


Sink = Callable[[bytes], object]


class Rows(Protocol):
    """Rendered rows, to be put in another order or cut into shards."""

    def take(self, rows: Ints) -> Rows: ...

    def tobytes(self) -> bytes: ...


@dataclass(frozen=True)
class Writer:
    """Makes one output file from batches that workers have rendered."""

    concatenates: ClassVar[bool] = True
    """Whether the file is just its header, the batches and its footer. Workers then compress and
    write their own. Otherwise one process puts them all in the `sink`."""

    @property
    def can_rename_documents(self) -> bool:
        """Whether a document's name may become other text, as it does after a hole."""
        return True

    def render(self, kept: Batch) -> bytes:
        """The kept pairs. A CR in their text is a line break that the user asked to keep."""
        raise NotImplementedError

    def rows(self, rendered: Sequence[bytes]) -> Rows:
        """The rows of some rendered batches, end to end. There is at least one batch."""
        return Lines.of_block(Block(b"".join(rendered)))

    def sink(self, stream: IO[bytes]) -> AbstractContextManager[Sink]:
        raise NotImplementedError

    def side_columns(self) -> list[str]:
        """The names or the numbers under which a trainer finds the sides, where those may vary."""
        return []

    def header(self) -> bytes:
        return b""

    def footer(self) -> bytes:
        return b""


@dataclass(frozen=True)
class RowWriter(Writer):
    """A writer of both sides, and of the other fields that the input's layout has."""

    layout: Layout

    @classmethod
    def for_reader(cls, reader: Reader) -> Self:
        return cls(reader.layout)
