"""CSV as spreadsheets save it: quoted fields, and commas, semicolons or tabs between them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.base import Reader, RowWriter
from corpusclean.formats.chunk import Chunk, malformed, raw_rows_of, split_lines
from corpusclean.formats.tables.cells import Cells, CellsLayout, as_utf8, converted_columns
from corpusclean.formats.tables.converted import converted_lines
from corpusclean.formats.tables.quoting import Dialect, guarded, plain_rows, rendered, split_plain
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import LF, Block, Lines

FORMULA_GUARD = "formula_guard"
"""The report's name for the apostrophe before a cell that a spreadsheet would run."""


@dataclass(frozen=True, kw_only=True)
class CsvLayout(CellsLayout):
    is_padded: bool = field(default=False, compare=False)
    ends_with_cr: bool = field(default=False, compare=False)

    def split(self, data: bytes) -> Cells:
        return split_plain(data, self.separator)

    def parse(self, rows: Any) -> Batch:
        lines, problems = rows
        batch = super().parse([lines])
        batch.ledger.reject_each({row: malformed(problem) for row, problem in problems.items()})
        return batch


class CsvReader(Reader):
    layout: CsvLayout

    def _chunks(self) -> Iterator[Chunk]:
        dialect = Dialect(self.layout.separator, self.layout.is_padded)
        convert = with_lf if self.layout.ends_with_cr else None
        with closing(converted_lines(self.spec, convert, self.peeking)) as lines:
            for _ in range(self.header_lines):
                plain_rows(lines.take(1), dialect, lines)
            while raw := lines.take(lines.available()):
                rows = plain_rows(raw, dialect, lines)
                yield Chunk(self.layout, rows, len(rows.lines), share_read=lines.source.share_read)


def with_lf(pieces: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for piece in pieces:
        data = piece.removeprefix(b"\n") if after_cr else piece
        after_cr = piece.endswith(b"\r")
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


class CsvWriter(RowWriter):
    def header(self) -> bytes:
        as_read = isinstance(self.layout, CsvLayout) and self.layout
        names = as_read.table.header if as_read else column_names(self.layout)
        cells = [guarded(as_utf8(Lines.of_texts([name]))) for name in names]
        return rendered(cells, as_read.separator if as_read else ",") if names else b""

    def render(self, kept: Batch) -> bytes:
        layout = self.layout if isinstance(self.layout, CsvLayout) else None
        columns = layout.columns(kept) if layout else converted_columns(self.layout, kept)
        columns = list(map(as_utf8, columns)) if layout else columns
        safe = list(map(guarded, columns))
        for before, after in zip(columns, safe, strict=True):
            rows = np.flatnonzero(before.index != after.index)
            if layout and len(rows):  # a guard that the file had already is no change
                raw = split_lines(kept.ledger.raw_rows.rows.take(raw_rows_of(kept)[rows]))
                cells = (cell.replace(b'"', b'""') for cell in split_lines(after.take(rows)))
                rows = rows[[cell not in row for cell, row in zip(cells, raw, strict=True)]]
            if len(rows):
                kept.ledger.mark_fixed(FORMULA_GUARD, kept.rows[rows])
        return rendered(safe, layout.separator if layout else ",")

    def rows(self, rendered: Sequence[bytes]) -> Lines:
        data = b"".join(rendered)
        array = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(array == LF)
        outside_quotes = np.searchsorted(np.flatnonzero(array == ord('"')), ends) % 2 == 0
        return Lines.of_block(Block(data, ends[outside_quotes]))


open_reader, open_writer = CsvReader, CsvWriter.for_reader
