"""CSV as spreadsheets save it: quoted fields, and commas, semicolons or tabs between them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.base import Languages, RowWriter
from corpusclean.formats.chunk import Chunk, malformed
from corpusclean.formats.input import Input
from corpusclean.formats.tables.cells import Cells, CellsLayout, as_utf8, converted_columns
from corpusclean.formats.tables.converted import ConvertingReader
from corpusclean.formats.tables.header import read_table
from corpusclean.formats.tables.quoting import Dialect, PlainRows, plain_rows, rendered, split_plain
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import LF, Block, Lines

_DELIMITERS = "\t;,|"  # the likelier to occur in text, the later
_DELIMITER_LINE = re.compile(rb"(?:\xef\xbb\xbf)?sep=([\t!#-/:-@|~^])\r?\n")
_SNIFFED_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class CsvLayout(CellsLayout):
    def split(self, data: bytes) -> Cells:
        return split_plain(data, self.separator)

    def parse(self, rows: Any) -> Batch:
        lines, problems = rows
        batch = super().parse([lines])
        batch.ledger.reject_each({row: malformed(problem) for row, problem in problems.items()})
        return batch


class CsvReader(ConvertingReader):
    format = "csv"

    def __init__(
        self, files: Sequence[str], options: Input, languages: Languages, delimiter: str = ""
    ) -> None:
        start = first_bytes(files[0], _SNIFFED_BYTES, options.encodings[0])
        super().__init__(files, options, languages, _with_lf if _ends_with_cr(start) else None)
        head = self.head()
        stated = _DELIMITER_LINE.match(head.data)
        self._dialect = _dialect(head, stated[1].decode() if stated else delimiter or _DELIMITERS)
        rows = _cells(head, self._dialect)
        if stated:
            rows[0] = []
        table = read_table(self, rows)
        self.layout = CsvLayout.of_table(table, separator=self._dialect.delimiter)
        self.header_lines = self.header_lines or int(bool(stated))
        if rows and not table.header and options.header == "auto" and not delimiter:
            self.warnings.append(
                f"the first row of {shown(files[0])} was taken for a pair; "
                "for a header, pass --header yes"
            )

    def _chunks(self) -> Iterator[Chunk]:
        with closing(self.lines()) as lines:
            for _ in range(self.header_lines):
                plain_rows(lines.take(1), self._dialect, lines)
            while raw := lines.take(lines.available()):
                rows: PlainRows = plain_rows(raw, self._dialect, lines)
                yield Chunk(self.layout, rows, len(rows.lines), share_read=lines.source.share_read)


def _ends_with_cr(start: bytes) -> bool:
    """Whether CR alone ends the rows, as Excel for Mac has saved them."""
    ends = re.findall(rb"\r+\n?|\n", b"".join(start.split(b'"')[::2]))
    return 2 * sum(end.endswith(b"\r") for end in ends) > len(ends)


def _with_lf(pieces: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for piece in pieces:
        own = piece.removeprefix(b"\n") if after_cr else piece
        after_cr = piece.endswith(b"\r")
        yield own.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _cells(head: RawLines, dialect: Dialect) -> list[list[str]]:
    """The first rows, with none of the cells of those that cannot be parsed."""
    lines, problems = plain_rows(head, dialect)
    rows = split_plain(lines.data, dialect.delimiter).texts()
    return [[] if at in problems or at in lines.true_sizes else r for at, r in enumerate(rows)]


def _dialect(head: RawLines, delimiters: str) -> Dialect:
    """The one that splits most of the first rows into the same number of fields."""
    evenness = {}
    for delimiter in filter(lambda own: own.encode() in head.data, delimiters):
        rows = [row for row in _cells(head, Dialect(delimiter)) if len(row) > 1]
        padded = sum(all(cell[:1] in " " for cell in row[1:]) and any(row[1:]) for row in rows)
        if 2 * padded > len(rows) and delimiter != "\t":
            dialect = Dialect(delimiter, is_padded=True)
            evenness[dialect] = _evenness(_cells(head, dialect))
        evenness[Dialect(delimiter)] = _evenness(rows)
    return max(evenness, key=evenness.__getitem__, default=Dialect(delimiters[0]))


def _evenness(rows: list[list[str]]) -> int:
    return int(np.bincount([len(row) for row in rows if len(row) > 1], minlength=1).max())


class CsvWriter(RowWriter):
    def header(self) -> bytes:
        own = isinstance(self.layout, CsvLayout) and self.layout
        names = own.table.header if own else column_names(self.layout)
        cells = [as_utf8(Lines.of_texts([name])) for name in names]
        return rendered(cells, own.separator if own else ",") if names else b""

    def render(self, kept: Batch) -> bytes:
        if not isinstance(self.layout, CsvLayout):
            return rendered(converted_columns(self.layout, kept), ",")
        return rendered(list(map(as_utf8, self.layout.columns(kept))), self.layout.separator)

    def rows(self, rendered: Sequence[bytes]) -> Lines:
        data = b"".join(rendered)
        array = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(array == LF)
        outside_quotes = np.searchsorted(np.flatnonzero(array == ord('"')), ends) % 2 == 0
        return Lines.of_block(Block(data, ends[outside_quotes]))


open_reader, open_writer = CsvReader, CsvWriter.for_reader
