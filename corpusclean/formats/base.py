"""What each format provides: a reader for its files and a writer for kept pairs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import IO, Any, ClassVar, NamedTuple, Protocol, Self

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, RawLines, Start
from corpusclean.files.streams import is_stream, shown
from corpusclean.formats.chunk import Chunk, Key, Layout, Record
from corpusclean.formats.input import Format, Input
from corpusclean.text.lines import Block, Ints, Lines

Languages = tuple[str | None, str | None]

HEAD_ROWS = 1000
"""How many rows are looked at to learn what a file holds."""
HEAD_BYTES = 2 << 20
"""Fewer are, if they take more than this."""

ROLE_OPTIONS = {
    "score": "--score-col",
    "document": "--documents",
    "src_lang": "--src-lang-col",
    "tgt_lang": "--tgt-lang-col",
}


def keys_for(languages: Languages) -> tuple[Key, Key]:
    """Names for sides that have none."""
    src, tgt = languages
    return ((src,), (tgt,)) if src and tgt and src != tgt else (("src",), ("tgt",))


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
    """Reads one file, or one pair of files, along with any side files."""

    layout: Layout
    header_lines = 0  # what comes before the first row
    format: Format | None = None
    """The format to write the rows back in, where the content shows another than was asked for."""
    has_columns: ClassVar[bool] = True
    """Whether the format looks for `role_columns`. Others can take a role from a side file only."""

    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        self.files = tuple(files)
        self.options = options
        self.languages = languages
        """As given, or else as the file says."""
        self.notes: list[str] = []
        self.warnings: list[str] = []
        """Guesses about the file that may well be wrong."""
        self.sample_records: list[Record] = []
        """Some first rows, where only they can tell the types of the fields."""
        self.role_columns: dict[str, int | str] = {}
        """The column that the user named for each of the ledger's fields."""
        self._role_files: dict[str, int] = {}
        self._find_roles()
        self.has_many_languages = (options.src_lang_col, options.tgt_lang_col) != (None, None)
        """Whether each row names its own languages, in the fields `src_lang` and `tgt_lang`."""

    def _find_roles(self) -> None:
        options = self.options
        documents = None if options.documents == "blank" else options.documents
        named = options.score_col, documents, options.src_lang_col, options.tgt_lang_col
        for role, column in zip(ROLE_OPTIONS, named, strict=True):
            if column is None:
                continue
            if (number := self._side_file_called(column)) is not None:
                self._role_files[role] = number
            elif self.has_columns:
                self.role_columns[role] = column
            else:
                raise self._no_such_column(role, column)

    def _no_such_column(self, role: str, column: int | str) -> InputError:
        return InputError(
            f"{ROLE_OPTIONS[role]} {column}: {shown(self.files[0])} has no such column, so this "
            "must name a file given with --side-file. Those are: "
            + (", ".join(self.options.side_files) or "none")
        )

    def _side_file_called(self, name: int | str) -> int | None:
        paths = self.options.side_files
        if isinstance(name, int):  # they count on from two text files
            return name - 3 if len(self.files) == 2 and 0 <= name - 3 < len(paths) else None
        for spelled in (os.path.normpath, os.path.basename):
            own = os.path.normpath(name)
            found = [at for at, path in enumerate(paths) if spelled(path) == own]
            found = found or [at for at, p in enumerate(paths) if fnmatchcase(spelled(p), own)]
            if len(found) == 1:
                return found[0]
        return None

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
                for role in self.role_columns.keys() - self.layout.roles.keys():
                    raise self._no_such_column(role, self.role_columns[role])
                lines = [side_file.take(chunk.size) for side_file in side_files]
                if any(len(taken) < chunk.size for taken in lines):
                    total = row + chunk.size + sum(later.size for later in chunks)
                    rest = [
                        len(t) + f.count_rest()[0] for t, f in zip(lines, side_files, strict=True)
                    ]
                    raise UnequalLines(self.paths, [total, *(row + count for count in rest)])
                yield replace(
                    chunk,
                    first_line=self.header_lines + row + 1,
                    start=row,
                    side_files=lines,
                    role_files=self._role_files,
                )
                row += chunk.size
            self._check_ends([(0, True), *(file.count_rest() for file in side_files)], row)

    def _chunks(self) -> Any:
        raise NotImplementedError

    def _check_ends(self, rests: list[tuple[int, bool]], rows: int) -> None:
        """Surplus lines at the end of a file are no difference if all of them are blank."""
        if not all(blank for _, blank in rests):
            raise UnequalLines(self.paths, [rows + count for count, _ in rests])


class PeekingReader(Reader):
    """A reader that looks at its first lines to learn what the file holds."""

    _stream: LineReader | None = None

    def lines(self) -> LineReader:
        """The first file's."""
        raise NotImplementedError

    def head(self) -> RawLines:
        """The first lines. A pipe stays open, for `chunks` to go on with."""
        if is_stream(self.files[0]):
            self._stream = self.lines()
            return self._stream.peek(HEAD_ROWS, HEAD_BYTES)
        with closing(self.lines()) as lines:
            return lines.peek(HEAD_ROWS, HEAD_BYTES)


class LinesReader(PeekingReader):
    """A reader of files with a row on each line, which needs no parsing to find the rows."""

    has_columns = False
    diagnose: ClassVar[bool] = True

    def encoding_of(self, number: int) -> str:
        return self.options.encodings[number] if number < len(self.files) else "utf-8"

    def lines(self, number: int = 0, start: Start | None = None) -> LineReader:
        if number == 0 and self._stream:
            self._stream.skip(start.skip if start else 0)
            return self._stream
        return LineReader(self.paths[number], self.encoding_of(number), start, self.diagnose)

    def chunks(self, span: Span | None = None) -> Iterator[Chunk]:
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
                    side_files=lines[len(self.files) :],
                    role_files=self._role_files,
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

    @contextmanager
    def sink(self, stream: IO[bytes]) -> Iterator[Sink]:
        stream.write(self.header())
        yield stream.write
        stream.write(self.footer())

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
