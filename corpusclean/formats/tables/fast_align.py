"""`source ||| target` on each line, as fast_align and other word aligners take it."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass

from corpusclean.batch import Batch
from corpusclean.formats.base import HEAD_ROWS, Languages, LinesReader, RowWriter
from corpusclean.formats.input import Input
from corpusclean.formats.tables.cells import Cells, CellsLayout, joined
from corpusclean.formats.tables.header import read_table
from corpusclean.text.lines import Block, Lines

_SEPARATOR = " ||| "
_SEPARATOR_AS_WORD = re.compile(rb"(?<!\S)\|\|\|(?!\S)")


def is_this_format(start: bytes) -> bool:
    lines = [line for line in start.split(b"\n", HEAD_ROWS)[:-1] if line.strip()]
    return 2 * sum(b"|||" in line and b"\t" not in line for line in lines) > len(lines)


def _split(data: bytes, separator: str) -> Cells:
    tabbed = data.replace(b"\t", b" ").replace(separator.encode(), b"\t")
    if b"|||" in tabbed:  # beside an empty side, the space may have been trimmed
        tabbed = (b"\n" + tabbed).replace(b" |||\n", b"\t\n").replace(b"\n||| ", b"\n\t")[1:]
    return Cells.at_tabs(tabbed)


@dataclass(frozen=True, kw_only=True)
class FastAlignLayout(CellsLayout):
    def split(self, data: bytes) -> Cells:
        return _split(data, self.separator)


class FastAlignReader(LinesReader):
    has_columns = True
    format = "fast_align"

    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        head = self.head().with_lf_ends()[0].data.removeprefix(BOM_UTF8)
        before_text = head.count(b"|||") - head.count(b" |||\n")
        separator = _SEPARATOR if 2 * head.count(_SEPARATOR.encode()) >= before_text else "|||"
        table = read_table(self, _split(head, separator).texts())
        self.layout = FastAlignLayout.of_table(table, separator=separator)


class FastAlignWriter(RowWriter):
    def header(self) -> bytes:
        names = self.layout.table.header if isinstance(self.layout, FastAlignLayout) else ()
        return f"{_SEPARATOR.join(names)}\n".encode(errors="replace") if names else b""

    def render(self, kept: Batch) -> bytes:
        own = self.layout.columns(kept) if isinstance(self.layout, FastAlignLayout) else kept.sides
        return joined(list(map(_escaped, own)), _SEPARATOR).tobytes()


def _escaped(lines: Lines) -> Lines:
    """A `|||` in the text would move the border between the sides. It gets Moses' escape."""
    data = lines.tobytes()
    if b"|||" not in data:
        return lines
    return Lines.of_block(Block(_SEPARATOR_AS_WORD.sub(b"&#124;" * 3, data)))


open_reader, open_writer = FastAlignReader, FastAlignWriter.for_reader
