"""Tab-separated rows as MT tools use them: no quoting. A single file is this unless it says not."""

import re
from dataclasses import dataclass, field

import numpy as np

from corpusclean.batch import Batch
from corpusclean.formats.base import LinesReader, RowWriter
from corpusclean.formats.chunk import Contradiction, changed_rows, raw_rows_of, split_lines
from corpusclean.formats.tables.cells import Cells, CellsLayout, converted_columns, joined
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import Block, Lines
from corpusclean.text.scans import AnyOf

QUOTING_UNCLEAR = (
    "cells in quotation marks, which may or may not be part of the text. If pandas, R or a "
    "spreadsheet wrote the file, pass --format csv; if they are text, --format tsv"
)

_BREAKS_TO_SPACES = bytes.maketrans(b"\t\r", b"  ")
_CELL_WITH_DOUBLED_QUOTE = re.compile(rb'"[^"]*+(?:""[^"]*+)++"')


def with_tabs(data: bytes, separator: str) -> bytes:
    if separator == "\t":
        return data
    data = data if "\t" in separator else data.replace(b"\t", b" ")
    return data.replace(separator.encode(), b"\t")


@dataclass(frozen=True, kw_only=True)
class TsvLayout(CellsLayout):
    may_be_quoted: bool = field(default=False, compare=False)
    """Whether the file's start had no quotation mark to show that they are text."""

    def split(self, data: bytes) -> Cells:
        cells = Cells.at_tabs(with_tabs(data, self.separator))
        if self.may_be_quoted and b'"' in data:
            # Each row is judged alone, as the borders of a chunk depend on the number of workers.
            rows = np.flatnonzero(cells.rows.measure(AnyOf('"')))
            for row, line in zip(rows.tolist(), split_lines(cells.rows.take(rows)), strict=True):
                if _is_quoted(line.split(b"\t"), len(self.table.keys)):
                    raise Contradiction(row, f"from here on it has {QUOTING_UNCLEAR}")
        return cells

    def patched_rows(self, kept: Batch) -> bytes:
        """Only the rows that changed are put together again."""
        rows: Lines = kept.ledger.raw_rows.rows.take(raw_rows_of(kept))
        if (changed := changed_rows(kept)).any():
            patched = joined([column.take(changed) for column in self.columns(kept)], "\t")
            rows = rows.replace(changed, patched.toblock())
        return rows.tobytes()


def _is_quoted(cells: list[bytes], width: int) -> bool:
    """Whether a row has quotes as a program writes them, around a quote, a tab or a line break."""
    if any(map(_CELL_WITH_DOUBLED_QUOTE.fullmatch, cells)):
        return True
    halves = (cell for cell in cells if cell.count(b'"') % 2)
    return len(cells) != width and any(b'"' in (half[:1], half[-1:]) for half in halves)


class TsvWriter(RowWriter):
    def side_columns(self) -> list[str]:
        sides = self.layout.table.sides if isinstance(self.layout, TsvLayout) else (0, 1)
        return self.layout.side_names if self.header() else [str(at + 1) for at in sides]

    def header(self) -> bytes:
        if isinstance(self.layout, TsvLayout):
            names = "\t".join(self.layout.table.header)
            return f"{names}\n".encode(errors="surrogateescape") if names else b""
        # A trainer would take a header for a pair, so it is there only to name other columns.
        if not (self.layout.has_names and self.layout.others):
            return b""
        names = "\t".join(re.sub("[\t\r\n]", " ", name) for name in column_names(self.layout))
        return f"{names}\n".encode(errors="replace")

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, TsvLayout):
            return self.layout.patched_rows(kept)
        columns = [
            Lines.of_block(Block(column.tobytes().translate(_BREAKS_TO_SPACES)))
            for column in converted_columns(self.layout, kept)
        ]
        return joined(columns, "\t").tobytes()


open_reader, open_writer = LinesReader, TsvWriter.for_reader
