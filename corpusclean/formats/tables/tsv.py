"""Tab-separated rows as MT tools use them: no quoting. Parsing makes no object per row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusclean.batch import Batch, Finding
from corpusclean.files.line_reader import RawLines, is_blank
from corpusclean.files.streams import shown
from corpusclean.formats.base import Languages, LinesReader, RowWriter
from corpusclean.formats.chunk import (
    Key,
    Layout,
    Record,
    batch_of,
    changed_rows,
    join_lines,
    mark_line_ends,
    reject_big,
    split_lines,
)
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import languages_of, read_table
from corpusclean.formats.tables.records import column_names, flat_rows
from corpusclean.text.lines import LF, Block, Lines

_BOM = "\ufeff".encode()
_BREAKS_TO_SPACES = str.maketrans("\t\n\r", "   ")


@dataclass(frozen=True)
class TsvLayout(Layout):
    keys: tuple[Key, ...] = ()
    columns: tuple[int, int] = (0, 1)
    header: bytes = b""

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        block, odd_ends = rows[0].with_lf_ends()
        data = block.data if 0 in self.columns else block.data.removeprefix(_BOM)
        # With LF for tab, every field is a line of one block, and both sides share its scans.
        fields = Block(data.replace(b"\t", b"\n"))
        last = np.flatnonzero(np.frombuffer(data, np.uint8).take(fields.ends) == LF)
        block = Block(data, fields.ends.take(last))
        widths = np.diff(last, prepend=-1)
        first = last - widths + 1
        src, tgt = (Lines((fields,), np.minimum(first + at, last)) for at in self.columns)

        whole = Lines.of_block(block)
        malformed = np.flatnonzero(widths != len(self.keys))
        if len(malformed):  # the rejection shows the whole row
            src = src.replace(malformed, whole.take(malformed).toblock())
            tgt = tgt.replace(malformed, Block(b"\n" * len(malformed)))
        batch = batch_of(src, tgt, raw_rows=whole)
        findings = {}
        for row in malformed.tolist():
            wrong_width = Finding("malformed_row", "both", int(widths[row]), len(self.keys))
            findings[row] = Finding("empty") if is_blank(block.line(row)) else wrong_width
        batch.ledger.reject_each(findings)
        reject_big(batch, whole, "both", rows[0].true_sizes)
        mark_line_ends(batch, odd_ends)
        return batch

    def _records_as_read(self, kept: Batch) -> list[Record]:
        names = [key[0] for key in self.keys]
        rows = kept.ledger.raw_rows.take(kept.rows).texts
        return [dict(zip(names, row.split("\t"), strict=True)) for row in rows]


class TsvReader(LinesReader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        path = shown(files[0])
        lines = Lines.of_block(self.head().with_lf_ends()[0])
        rows = [text.split("\t") for text in lines.texts]
        table = read_table(path, rows, options, languages)
        src, tgt = table.keys[table.src], table.keys[table.tgt]
        header = split_lines(lines)[table.header_rows - 1] + b"\n" if table.header_rows else b""
        self.layout = TsvLayout(
            src,
            tgt,
            table.others,
            has_names=bool(header),
            keys=table.keys,
            columns=(table.src, table.tgt),
            header=header.removeprefix(_BOM),
        )
        self.header_lines = table.header_rows
        self.languages = languages_of(src, tgt, languages)
        self.notes += table.notes
        self.warnings += table.warnings
        if _seems_quoted([row[table.src] for row in rows if len(row) == len(table.keys)]) or (
            _seems_quoted([row[table.tgt] for row in rows if len(row) == len(table.keys)])
        ):
            self.warnings.append(
                f"{path} has quoted fields, and in TSV the quotation marks are text; "
                "if a spreadsheet saved it, pass --format csv"
            )


def _seems_quoted(cells: list[str]) -> bool:
    quoted = [cell[1:-1] for cell in cells if len(cell) > 1 and cell[0] == cell[-1] == '"']
    return len(quoted) > len(cells) / 2 or any('""' in cell for cell in quoted)


class TsvWriter(RowWriter):
    def header(self) -> bytes:
        if isinstance(self.layout, TsvLayout):
            return self.layout.header
        # A trainer would take a header for a pair, so it is there only to name other columns.
        named = self.layout.has_names and self.layout.others
        return _row(column_names(self.layout)) + b"\n" if named else b""

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, TsvLayout):
            return _patched_rows(kept, self.layout.columns)
        if self.layout.others:
            return join_lines([_row(cells) for cells in flat_rows(self.layout, kept)])
        return join_lines(list(map(b"\t".join, zip(*map(split_lines, kept.sides), strict=True))))


def _row(cells: list[str]) -> bytes:
    return "\t".join(cell.translate(_BREAKS_TO_SPACES) for cell in cells).encode(errors="replace")


def _patched_rows(kept: Batch, columns: tuple[int, int]) -> bytes:
    rows: Lines = kept.ledger.raw_rows.take(kept.rows)
    changed = changed_rows(kept)
    if changed.any():
        patched = []
        old_rows, sources, targets = (split_lines(x.take(changed)) for x in (rows, *kept.sides))
        for row, src, tgt in zip(old_rows, sources, targets, strict=True):
            cells = row.split(b"\t")
            cells[columns[0]], cells[columns[1]] = src, tgt
            patched.append(b"\t".join(cells))
        rows = rows.replace(changed, Block(join_lines(patched)))
    return rows.tobytes()


open_reader, open_writer = TsvReader, TsvWriter.for_reader
