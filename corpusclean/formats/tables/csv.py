"""CSV as spreadsheets save it: quoted fields, and commas, semicolons or tabs between them.

The reader makes every row *plain*: one line, with CR for its line breaks, and quotes only where
RFC 4180 has them. Most rows already are. Plain rows can then be split with arrays alone.
"""

import csv
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from corpusclean.batch import Batch
from corpusclean.files.line_reader import MAX_LINE_BYTES, LineReader, RawLines
from corpusclean.formats.base import Reader, RowWriter
from corpusclean.formats.chunk import (
    Chunk,
    join_lines,
    malformed,
    raw_rows_of,
    split_lines,
    without_boms,
)
from corpusclean.formats.tables.cells import Cells, CellsLayout, as_utf8, converted_columns
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import (
    CR,
    LF,
    SPACE,
    Array,
    Block,
    Lines,
    Mask,
    first_byte,
    join_columns,
)

FORMULA_GUARD = "formula_guard"
"""The report's name for the apostrophe before a cell that a spreadsheet would run."""

_QUOTE = ord('"')
_MOST_LINES_IN_ROW = 200
_NO_OR_ONE_QUOTE = Block(b'\n"\n')

# A spreadsheet would run these, so they are written after an apostrophe, which reading removes.
# A dash that opens a line of dialogue is no formula, and stays as it is.
_REFERENCE = r"(?:\w++!)?\$?[A-Za-z]{1,3}\$?\d++(?![ ]*+\w)"
_FORMULA = re.compile(
    rf"""'*+(?: =
    | [-+@] (?: .*\w\( | [^|]*+\|.*! | [-+( ]*+{_REFERENCE} )
    | [-+][\d.]++[-+*/^] (?: [\d(] | {_REFERENCE} ) )""",
    re.DOTALL | re.VERBOSE,
)


class PlainRows(NamedTuple):
    lines: RawLines
    problems: dict[int, str]  # of the rows that are only a line which could not be parsed


@dataclass(frozen=True, kw_only=True)
class CsvLayout(CellsLayout):
    is_padded: bool = field(default=False, compare=False)
    """With spaces beside each delimiter, as people type it."""
    ends_with_cr: bool = field(default=False, compare=False)

    def split(self, data: bytes) -> Cells:
        return _split_plain(data, self.separator)

    def parse(self, rows: Any) -> Batch:
        lines, problems = rows
        batch = super().parse([lines])
        batch.ledger.reject_each({row: malformed(problem) for row, problem in problems.items()})
        return batch


class CsvReader(Reader):
    layout: CsvLayout

    def _chunks(self) -> Generator[Chunk]:
        convert = with_lf if self.layout.ends_with_cr else None
        path, encoding = self.files[0], self.spec.encodings[0]
        with closing(LineReader(path, encoding, peeking=self.peeking, convert=convert)) as lines:
            for _ in range(self.header_lines):
                plain_rows(lines.take(1), self.layout, lines)
            for raw in lines.blocks():
                rows = plain_rows(raw, self.layout, lines)
                yield Chunk(self.layout, rows, len(rows.lines), share_read=lines.source.share_read)


def with_lf(pieces: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for piece in pieces:
        data = piece.removeprefix(b"\n") if after_cr else piece
        after_cr = piece.endswith(b"\r")
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def plain_row(cells: Iterable[str], delimiter: str) -> bytes:
    row = delimiter.join('"' + cell.replace('"', '""') + '"' for cell in cells)
    return row.replace("\n", "\r").encode(errors="surrogateescape")


def plain_rows(raw: RawLines, dialect: CsvLayout, rest: LineReader | None = None) -> PlainRows:
    """The rows that start in these lines. The last may take more of them from `rest`."""
    block = without_boms(raw.with_lf_ends()[0])
    odd = _odd_lines(block, dialect)
    odd[list(raw.true_sizes)] = True
    if not odd.any():
        return PlainRows(RawLines(block.data, len(block)), {})
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    lines, too_big = block.data.split(b"\n")[:-1], set(raw.true_sizes)
    count = len(lines)
    if rest and odd[-_MOST_LINES_IN_ROW:].any():
        ahead = rest.peek(_MOST_LINES_IN_ROW, MAX_LINE_BYTES)
        lines += without_boms(ahead.with_lf_ends()[0]).data.split(b"\n")[:-1]
        too_big |= {count + at for at in ahead.true_sizes}

    def fed(start: int) -> Iterator[str]:
        size = 0
        for at in range(start, min(start + _MOST_LINES_IN_ROW, len(lines))):
            if at in too_big or size > MAX_LINE_BYTES:
                return
            size += len(lines[at])
            # To the csv module CR ends a row, and to us it is a space.
            line = lines[at].decode(errors="surrogateescape").replace("\r", " ")
            yield (_unpadded(line, dialect.separator) if at == start else line) + "\n"

    rows: list[bytes] = []
    problems, sizes, done = {}, {}, 0
    for at in np.flatnonzero(odd).tolist():
        if at < done:
            continue
        rows += lines[done:at]
        parser = csv.reader(
            fed(at), delimiter=dialect.separator, skipinitialspace=dialect.is_padded, strict=True
        )
        try:
            cells, done = next(parser), at + parser.line_num
        except (csv.Error, StopIteration) as error:  # a stray quote spoils its own line only
            cells, done = [lines[at].decode(errors="surrogateescape")], at + 1
            if at in too_big:
                sizes[len(rows)] = raw.true_sizes[at]
            else:
                problems[len(rows)] = f"bad quoting: {error}"
        rows.append(plain_row(cells, dialect.separator))
    rows += lines[done:count]
    if rest and done > count:
        rest.skip(done - count)
    return PlainRows(RawLines(join_lines(rows), len(rows), sizes), problems)


def _unpadded(line: str, delimiter: str) -> str:
    """Without spaces between a closing quote and its delimiter, which the csv module refuses."""
    if '" ' not in line:
        return line
    border = re.escape(delimiter)
    field = rf'(?:^|(?<={border}))( *+"(?:[^"]++|"")*+"?)(?: ++(?={border}|$))?'
    return re.sub(field, r"\1", line)


def _odd_lines(block: Block, dialect: CsvLayout) -> Mask:
    """Which lines are not a plain row by themselves."""
    array, delimiter = block.bytes, ord(dialect.separator)
    quotes = np.flatnonzero(array == _QUOTE)
    before = np.searchsorted(quotes, block.starts)
    counts = np.diff(before)
    opens = (np.arange(len(quotes)) - np.repeat(before[:-1], counts)) % 2 == 0
    outside = array[np.where(opens, quotes - 1, quotes + 1)]
    misplaced = (outside != delimiter) & (outside != LF) & (outside != _QUOTE)
    odd: Mask = (counts % 2 == 1) | block.holding(quotes[misplaced])
    if CR in block.data:
        odd |= block.holding(np.flatnonzero(array == CR))
    if dialect.is_padded:
        odd |= block.holding(np.flatnonzero((array[:-1] == delimiter) & (array[1:] == SPACE)))
    return odd


def _split_plain(data: bytes, delimiter: str) -> Cells:
    rows = Block(data)
    array = rows.bytes.copy()
    quotes, borders = np.flatnonzero(array == _QUOTE), np.flatnonzero(array == ord(delimiter))
    borders = borders[np.searchsorted(quotes, borders) % 2 == 0]
    array[borders] = LF
    # Of all the quotes, only one that opens again right after a closing one is text.
    is_text = np.zeros(len(quotes), np.bool_)
    is_text[2::2] = quotes[2::2] - quotes[1:-1:2] == 1
    cells = Lines.of_block(Block(_without(array, quotes[~is_text])))
    widths = np.diff(np.searchsorted(borders, rows.starts)) + 1
    return Cells(
        Lines.of_block(rows), _with_formulas_changed(cells, b"'", lambda cell: cell[1:]), widths
    )


def _without(array: Array, positions: Array) -> bytes:
    if 0 not in array:  # deleting one byte value is much faster than a mask
        array[positions] = 0
        return array.tobytes().replace(b"\0", b"")
    return np.delete(array, positions).tobytes()


def _with_formulas_changed(
    cells: Lines, first_bytes: bytes, change: Callable[[bytes], bytes]
) -> Lines:
    """Only a cell that starts with one of these bytes is looked at."""
    suspects = np.flatnonzero(np.isin(cells.measure(first_byte), list(first_bytes)))
    found = {
        at: change(cell)
        for at, cell in zip(suspects.tolist(), split_lines(cells.take(suspects)), strict=True)
        if _FORMULA.match(cell.decode(errors="replace"))
    }
    if not found:
        return cells
    return cells.replace(np.array(list(found)), Block(join_lines(list(found.values()))))


class CsvWriter(RowWriter):
    def side_columns(self) -> list[str]:
        if isinstance(self.layout, CsvLayout) and not self.header():
            return [str(at + 1) for at in self.layout.table.sides]
        return self.layout.side_names

    def header(self) -> bytes:
        as_read = isinstance(self.layout, CsvLayout) and self.layout
        names = as_read.table.header if as_read else column_names(self.layout)
        cells = [_guarded(as_utf8(Lines.of_texts([name]))) for name in names]
        return _quoted_rows(cells, as_read.separator if as_read else ",") if names else b""

    def render(self, kept: Batch) -> bytes:
        layout = self.layout if isinstance(self.layout, CsvLayout) else None
        columns = layout.columns(kept) if layout else converted_columns(self.layout, kept)
        columns = list(map(as_utf8, columns)) if layout else columns
        safe = list(map(_guarded, columns))
        for before, after in zip(columns, safe, strict=True):
            rows = np.flatnonzero(before.index != after.index)
            if layout and len(rows):  # a guard that the file had already is no change
                raw = split_lines(kept.ledger.raw_rows.rows.take(raw_rows_of(kept)[rows]))
                cells = (cell.replace(b'"', b'""') for cell in split_lines(after.take(rows)))
                rows = rows[[cell not in row for cell, row in zip(cells, raw, strict=True)]]
            if len(rows):
                kept.ledger.mark_fixed(FORMULA_GUARD, kept.rows[rows])
        return _quoted_rows(safe, layout.separator if layout else ",")

    def rows(self, rendered: Sequence[bytes]) -> Lines:
        data = b"".join(rendered)
        array = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(array == LF)
        outside_quotes = np.searchsorted(np.flatnonzero(array == ord('"')), ends) % 2 == 0
        return Lines.of_block(Block(data, ends[outside_quotes]))


def _guarded(cells: Lines) -> Lines:
    return _with_formulas_changed(cells, b"'=-+@", lambda cell: b"'" + cell)


def _quoted_rows(columns: Sequence[Lines], delimiter: str) -> bytes:
    """Rows of CSV, with quotes only around the cells that need them."""
    parts: list[Lines | bytes] = []
    for column in columns:
        block = Block(column.tobytes().replace(b'"', b'""'))
        array = block.bytes
        special = (array == _QUOTE) | (array == ord(delimiter)) | (array == CR)
        quote = Lines((_NO_OR_ONE_QUOTE,), block.holding(np.flatnonzero(special)).astype(np.int64))
        parts += [delimiter.encode(), quote, Lines.of_block(block), quote]
    return join_columns(*parts[1:]).tobytes().replace(b"\r", b"\n")


open_reader, open_writer = CsvReader, CsvWriter.for_reader
