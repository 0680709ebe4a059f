"""Rows of cells, as TSV, CSV and their kin have them. Parsing makes no object per row."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import RawLines, is_blank
from corpusclean.formats.chunk import (
    Contradiction,
    Key,
    Layout,
    Record,
    batch_of,
    check_turns_fit,
    join_lines,
    malformed,
    mark_line_ends,
    raw_rows_of,
    reject_big,
    split_lines,
)
from corpusclean.formats.tables.records import flat_rows
from corpusclean.ledger import SIDES, Finding
from corpusclean.text.lines import (
    LF,
    Block,
    Ints,
    Lines,
    first_byte,
    join_columns,
    with_line_breaks,
)
from corpusclean.text.scans import invalid_lines

# What a spreadsheet saves for a formula that failed, also in its other languages.
_ERRORS = """
#NAME? #VALUE! #REF! #DIV/0! #N/A #NUM! #NULL! #SPILL! #CALC! #ERROR! #WERT! #BEZUG! #NV #ZAHL!
#NOM? #VALEUR! #NOMBRE! #¿NOMBRE? #¡VALOR! #¡REF! #¡DIV/0! #N/D #NOME? #VALOR! #VALORE! #RIF!
#NAAM? #WAARDE! #VERW! #N/B #NAZWA? #ARG! #ИМЯ? #ЗНАЧ! #ССЫЛКА! #ДЕЛ/0! #Н/Д
"""
_FAILED_FORMULAS = frozenset(_ERRORS.split())


@dataclass(frozen=True)
class Table:
    keys: tuple[Key, ...] = (("src",), ("tgt",))
    sides: tuple[int, int] = (0, 1)
    roles: dict[str, int] = field(default_factory=dict, hash=False)
    header: tuple[str, ...] = ()


class Cells(NamedTuple):
    """Some rows, and their cells as the lines of one block, so that both sides share its scans."""

    rows: Lines
    cells: Lines
    widths: Ints

    @classmethod
    def at_tabs(cls, data: bytes) -> Self:
        cells = Block(data.replace(b"\t", b"\n")).surveyed()
        last = np.flatnonzero(np.frombuffer(data, np.uint8).take(cells.ends) == LF)
        rows = Block(data, cells.ends.take(last))
        return cls(Lines.of_block(rows), Lines.of_block(cells), np.diff(last, prepend=-1))

    def column(self, at: int) -> Lines:
        """A row that is too short gives its last cell."""
        stops = np.cumsum(self.widths)
        return self.cells.take(np.minimum(stops - self.widths + at, stops - 1))

    def listed(self, items: list[Any]) -> list[list[Any]]:
        """An item for each cell, in a list for each row."""
        stops = np.cumsum(self.widths).tolist()
        return [items[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]

    def texts(self) -> list[list[str]]:
        data = self.cells.tobytes().decode(errors="surrogateescape")
        return self.listed(data.split("\n"))


@dataclass(frozen=True, kw_only=True)
class CellsLayout(Layout):
    table: Table = field(default_factory=Table)
    separator: str = "\t"

    def with_table(self, table: Table) -> Self:
        src, tgt = (table.keys[at] for at in table.sides)
        others = tuple(key for at, key in enumerate(table.keys) if at not in table.sides)
        roles = {role: table.keys[at] for role, at in table.roles.items()}
        has_names = bool(table.header)
        return replace(
            self, src=src, tgt=tgt, others=others, has_names=has_names, roles=roles, table=table
        )

    def split(self, data: bytes) -> Cells:
        raise NotImplementedError

    def parse(self, rows: Sequence[RawLines]) -> Batch:
        block, odd_ends = rows[0].with_lf_ends()
        sides, width = self.table.sides, len(self.table.keys)
        cells = self.split(block.data if 0 in sides else block.data.removeprefix(BOM_UTF8))
        src, tgt = map(cells.column, sides)
        ragged, findings = np.flatnonzero(cells.widths != width), dict[int, Finding]()
        if len(ragged):  # the rejection shows the whole row
            listed = cells.listed(split_lines(cells.cells))
            for row in ragged.tolist():
                wrong_width = Finding("malformed_row", "both", len(listed[row]), width)
                findings[row] = Finding("empty") if is_blank(b"".join(listed[row])) else wrong_width
            texts = [self.separator.encode().join(listed[row]) for row in findings]
            src = src.replace(ragged, Block(join_lines(texts)))
            tgt = tgt.replace(ragged, Block(b"\n" * len(ragged)))
        findings = self._headers_again(src, tgt) | _failed_formulas(src, tgt) | findings
        batch = batch_of(src, tgt, raw_rows=cells)
        batch.ledger.reject_each(findings)
        for role, at in self.table.roles.items():
            blanks = Block(b"\n" * len(ragged))
            batch.ledger.fields[role] = cells.column(at).replace(ragged, blanks)
        reject_big(batch, cells.rows, "both", rows[0].true_sizes)
        mark_line_ends(batch, odd_ends)
        return batch

    def _headers_again(self, *sides: Lines) -> dict[int, Finding]:
        """The rows that repeat the header, as where files were joined."""
        if not self.table.header:
            return {}
        names = [self.table.header[at].encode(errors="surrogateescape") for at in self.table.sides]
        sizes = np.add(*(side.sizes for side in sides)) - sum(map(len, names))
        rows = np.flatnonzero((sizes == 0) | (sizes == len(BOM_UTF8)))
        found = {}
        columns = (split_lines(side.take(rows)) for side in sides)
        for row, *cells in zip(rows.tolist(), *columns, strict=True):
            cells = [cell.removeprefix(BOM_UTF8) for cell in cells]
            if cells == names:
                found[row] = malformed("the header again")
            elif cells == names[::-1]:
                raise Contradiction(
                    row,
                    "the header comes again with its sides the other way round, as where two files "
                    "were joined; split the file there, and give both parts",
                )
        return found

    def columns(self, kept: Batch) -> list[Lines]:
        """The kept rows in the file's order of columns, with their cleaned text."""
        cells, sides = kept.ledger.raw_rows, dict(zip(self.table.sides, kept.sides, strict=True))
        if renamed := self.renamed_documents(kept):
            sides[self.table.roles["document"]] = renamed[1]
        return [
            sides[at] if at in sides else cells.column(at).take(raw_rows_of(kept))
            for at in range(len(self.table.keys))
        ]

    def _records_as_read(self, kept: Batch) -> list[Record]:
        names = [key[0] for key in self.table.keys]
        rows = zip(*map(with_line_breaks, self.columns(kept)), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]


def _failed_formulas(*sides: Lines) -> dict[int, Finding]:
    found = {}
    for side, lines in zip(SIDES, sides, strict=True):
        rows = np.flatnonzero(lines.sizes <= 16)
        rows = rows[lines.take(rows).measure(first_byte) == ord("#")]
        for row, text in zip(rows.tolist(), lines.take(rows).texts, strict=True):
            if text in _FAILED_FORMULAS:
                found[row] = Finding("empty", side, detail={"problem": "a formula that failed"})
    return found


def joined(columns: Sequence[Lines], separator: str) -> Lines:
    parts = [part for column in columns for part in (separator.encode(), column)]
    return join_columns(*parts[1:])


def as_utf8(lines: Lines) -> Lines:
    """With `\\xNN` for each invalid byte. Only the sides have been checked for those."""
    invalid = lines.measure(invalid_lines)
    if not invalid.any():
        return lines
    return lines.replace(invalid, Block.of_texts(lines.take(invalid).texts))


def converted_columns(layout: Layout, kept: Batch) -> list[Lines]:
    """The source, the target and the other fields of any layout. A line break is CR."""
    check_turns_fit(kept)
    if not layout.others and not layout.has_names:
        return list(kept.sides)
    if isinstance(layout, CellsLayout):
        others = [c for at, c in enumerate(layout.columns(kept)) if at not in layout.table.sides]
    else:
        rows = flat_rows(layout, kept)
        others = [
            Lines.of_texts([row[at].replace("\r", " ") for row in rows])
            for at in range(2, 2 + len(layout.others))
        ]
    return [*kept.sides, *map(as_utf8, others)]
