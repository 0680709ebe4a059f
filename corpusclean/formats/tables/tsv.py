"""Tab-separated rows as MT tools use them: no quoting. A single file is this unless it says not."""

import re
from collections import Counter
from dataclasses import dataclass, field

from corpusclean.batch import Batch
from corpusclean.formats.base import LinesReader, RowWriter
from corpusclean.formats.chunk import Contradiction
from corpusclean.formats.tables.cells import Cells, CellsLayout, converted_columns, joined
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import Block, Lines

QUOTING_UNCLEAR = (
    "cells in quotation marks, which may or may not be part of the text. If pandas, R or a "
    "spreadsheet wrote the file, pass --format csv; if they are text, --format tsv"
)

_BREAKS_TO_SPACES = bytes.maketrans(b"\t\r", b"  ")
# A whole cell in quotes. The last may be cut off by the end of what was read.
_QUOTED_CELL = re.compile(rb'"(?<![^\t\n]")((?:[^"]++|"")*+)(?:"(?=\r?\n|\t)|(\Z))')


@dataclass(frozen=True)
class Quotes:
    """What the quotation marks in some rows say about who wrote them."""

    escaping: int  # cells whose quotes guard a doubled quote, a tab or a line break
    loose: int  # quotes that no quoting program would have left so
    wrapped: list[bytes]  # what each quoted cell holds
    rest: bytes  # the rows with those cells emptied

    @classmethod
    def of(cls, data: bytes) -> "Quotes":
        cells = [found[1] for found in _QUOTED_CELL.finditer(data) if found[2] is None]
        rest = _QUOTED_CELL.sub(b"", data) if b'"' in data else data
        escaping = sum(b'""' in cell for cell in cells)
        loose = len(re.findall(rb'"[^\t\n]*', rest))
        if broken := sum(b"\t" in cell or b"\n" in cell for cell in cells):
            if _ragged_rows(rest) < _ragged_rows(data):
                escaping += broken
            else:
                loose += broken
        return cls(escaping, loose, cells, rest)


def _ragged_rows(data: bytes) -> int:
    widths = Counter(line.count(b"\t") for line in data.split(b"\n")[:-1])
    return widths.total() - max(widths.values(), default=0)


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
        data = with_tabs(data, self.separator)
        if self.may_be_quoted and b'"' in data:
            quotes = Quotes.of(data)
            if quotes.escaping > quotes.loose:
                row = data.count(b"\n", 0, data.find(b'"'))
                raise Contradiction(row, f"from here on it has {QUOTING_UNCLEAR}")
        return Cells.at_tabs(data)


class TsvWriter(RowWriter):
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
            return self.layout.patched_rows(kept, self.layout.columns(kept))
        columns = [
            Lines.of_block(Block(column.tobytes().translate(_BREAKS_TO_SPACES)))
            for column in converted_columns(self.layout, kept)
        ]
        return joined(columns, "\t").tobytes()


open_reader, open_writer = LinesReader, TsvWriter.for_reader
