"""`source ||| target` on each line, as fast_align and other word aligners take it."""

import re
from dataclasses import dataclass

from corpusclean.batch import Batch
from corpusclean.formats.base import LinesReader, RowWriter
from corpusclean.formats.chunk import check_sides_fit
from corpusclean.formats.tables.cells import Cells, CellsLayout, joined
from corpusclean.text.lines import Block, Lines

SEPARATOR = " ||| "
_SEPARATOR_AS_WORD = re.compile(rb"(?<!\S)\|\|\|(?!\S)")


def split_at(data: bytes, separator: str) -> Cells:
    tabbed = data.replace(b"\t", b" ").replace(separator.encode(), b"\t")
    if b"|||" in tabbed:  # beside an empty side, the space may have been trimmed
        tabbed = (b"\n" + tabbed).replace(b" |||\n", b"\t\n").replace(b"\n||| ", b"\n\t")[1:]
    return Cells.at_tabs(tabbed)


@dataclass(frozen=True, kw_only=True)
class FastAlignLayout(CellsLayout):
    def split(self, data: bytes) -> Cells:
        return split_at(data, self.separator)


class FastAlignWriter(RowWriter):
    def header(self) -> bytes:
        names = self.layout.table.header if isinstance(self.layout, FastAlignLayout) else ()
        return f"{SEPARATOR.join(names)}\n".encode(errors="replace") if names else b""

    def render(self, kept: Batch) -> bytes:
        check_sides_fit(kept)
        columns = (
            self.layout.columns(kept) if isinstance(self.layout, FastAlignLayout) else kept.sides
        )
        return joined(list(map(_escaped, columns)), SEPARATOR).tobytes()


def _escaped(lines: Lines) -> Lines:
    """A `|||` in the text would move the border between the sides. It gets Moses' escape."""
    data = lines.tobytes()
    if b"|||" not in data:
        return lines
    return Lines.of_block(Block(_SEPARATOR_AS_WORD.sub(b"&#124;" * 3, data)))


open_reader, open_writer = LinesReader, FastAlignWriter.for_reader
