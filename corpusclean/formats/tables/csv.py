"""CSV as spreadsheets save it: quoted fields, and commas, semicolons or tabs between them."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from corpusclean.batch import Batch, Finding
from corpusclean.files import line_reader
from corpusclean.files.line_reader import MAX_LINE_BYTES, LineReader
from corpusclean.files.streams import is_stream, shown
from corpusclean.formats.base import HEAD_ROWS, Languages, Reader, RowWriter
from corpusclean.formats.chunk import Chunk, Key, Layout, Record, batch_of, in_groups
from corpusclean.formats.input import Input
from corpusclean.formats.tables.columns import languages_of, read_table
from corpusclean.formats.tables.records import column_names, flat_rows
from corpusclean.text.lines import LF, Block, Lines

_DELIMITERS = ("\t", ";", ",", "|")  # the likelier to occur in text, the later
_MOST_LINES_IN_ROW = 200
_DELIMITER_LINE = re.compile(r"sep=(.)\n")

# A spreadsheet would run these, so they are written after an apostrophe, which reading removes.
# A dash that opens a line of dialogue is no formula, and stays as it is.
_FORMULA = re.compile(r"'*(=|[-+@].*(\w\(|\|.*!)|[-+][\d.]+[-+*/^][\d(])", re.DOTALL)


@dataclass(frozen=True)
class BadRow:
    text: str
    finding: Finding


Row = list[str] | BadRow


@dataclass(frozen=True)
class CsvLayout(Layout):
    keys: tuple[Key, ...] = ()
    columns: tuple[int, int] = (0, 1)
    delimiter: str = ","
    header: tuple[str, ...] = ()

    def parse(self, rows: list[Row]) -> Batch:
        rows = [self._checked(row) for row in rows]
        src, tgt = self.columns
        batch = batch_of(
            Lines.of_texts([r.text if isinstance(r, BadRow) else r[src] for r in rows]),
            Lines.of_texts(["" if isinstance(r, BadRow) else r[tgt] for r in rows]),
            raw_rows=rows,
        )
        findings = {at: row.finding for at, row in enumerate(rows) if isinstance(row, BadRow)}
        batch.ledger.reject_each(findings)
        return batch

    def _checked(self, row: Row) -> Row:
        if isinstance(row, BadRow):
            return row
        if len(row) != len(self.keys):
            wrong_width = Finding("malformed_row", "both", len(row), len(self.keys))
            is_blank = not "".join(row).strip()
            return BadRow(self.delimiter.join(row), Finding("empty") if is_blank else wrong_width)
        return [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row]

    def _records_as_read(self, kept: Batch) -> list[Record]:
        names, rows = [key[0] for key in self.keys], kept.ledger.raw_rows
        return [dict(zip(names, rows[row], strict=True)) for row in kept.rows.tolist()]


class _RowParser:
    """Parses rows from lines. A stray quotation mark spoils its own line, not all that follow."""

    def __init__(self, lines: Iterator[str | BadRow], delimiter: str) -> None:
        self._lines = lines
        self._delimiter = delimiter
        self._given_back: deque[str | BadRow] = deque()
        self._row_lines: list[str | BadRow] = []

    def __iter__(self) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
        while True:
            try:
                for row in csv.reader(self._feed(), delimiter=self._delimiter, strict=True):
                    self._row_lines.clear()
                    yield row
                problem = "a quoted field never ends"
            except csv.Error as error:
                problem = f"bad quoting: {error}"
            if not self._row_lines:
                return
            first, *rest = self._row_lines
            self._row_lines.clear()
            self._given_back.extendleft(reversed(rest))
            finding = Finding("malformed_row", detail={"problem": problem})
            yield first if isinstance(first, BadRow) else BadRow(first.removesuffix("\n"), finding)

    def _feed(self) -> Iterator[str]:
        while len(self._row_lines) < _MOST_LINES_IN_ROW:
            line = self._given_back.popleft() if self._given_back else next(self._lines, None)
            if line is None:
                return
            self._row_lines.append(line)
            if isinstance(line, BadRow):
                return
            yield line


class CsvReader(Reader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        path, lines = shown(files[0]), self._lines()
        head = list(islice(lines, HEAD_ROWS))
        self._unread = chain(head, lines) if is_stream(files[0]) else None
        stated = _DELIMITER_LINE.fullmatch(head[0]) if head and isinstance(head[0], str) else None
        delimiter = stated[1] if stated else max(_DELIMITERS, key=lambda d: _evenness(head, d))
        rows = [[] if isinstance(r, BadRow) else r for r in _RowParser(iter(head), delimiter)]
        if stated:
            rows[0] = []
        table = read_table(path, rows, options, languages)
        src, tgt = table.keys[table.src], table.keys[table.tgt]
        self.layout = CsvLayout(
            src,
            tgt,
            table.others,
            has_names=bool(table.header_rows),
            keys=table.keys,
            columns=(table.src, table.tgt),
            delimiter=delimiter,
            header=tuple(rows[table.header_rows - 1]) if table.header_rows else (),
        )
        self.header_lines = table.header_rows or int(bool(stated))
        self.languages = languages_of(src, tgt, languages)
        self.notes += table.notes
        self.warnings += table.warnings
        if rows and not table.header_rows and options.header == "auto":
            self.warnings.append(
                f"the first row of {path} was taken for a pair; for a header, pass --header yes"
            )

    def _lines(self) -> Iterator[str | BadRow]:
        with closing(LineReader(self.files[0], self.options.encodings[0])) as reader:
            while raw := reader.take(reader.available()):
                self._share_read = reader.source.share_read
                text = raw.with_lf_ends()[0].data.decode(errors="surrogateescape")
                # To the csv module CR ends a row, and to us it is a space.
                for at, line in enumerate(text.replace("\r", " ").split("\n")[:-1]):
                    if size := raw.true_sizes.get(at):
                        yield BadRow(line, Finding("line_too_big", "both", size, MAX_LINE_BYTES))
                    else:
                        yield line.removeprefix("\ufeff") + "\n"

    def _chunks(self) -> Iterator[Chunk]:
        assert isinstance(self.layout, CsvLayout)
        parser = _RowParser(self._unread or self._lines(), self.layout.delimiter)
        sized = (
            (row, len(row.text) if isinstance(row, BadRow) else sum(map(len, row)))
            for row in islice(parser, self.header_lines, None)
        )
        for rows in in_groups(sized, line_reader.BLOCK_LINES, line_reader.BLOCK_BYTES):
            yield Chunk(self.layout, rows, len(rows), share_read=self._share_read)


def _evenness(head: list[str | BadRow], delimiter: str) -> int:
    """How many of the first rows a delimiter splits into the same number of fields."""
    rows = _RowParser(iter(head), delimiter)
    widths = Counter(len(row) for row in rows if not isinstance(row, BadRow) and len(row) > 1)
    return max(widths.values(), default=0)


class CsvWriter(RowWriter):
    def header(self) -> bytes:
        if isinstance(self.layout, CsvLayout):
            return self._rendered([list(self.layout.header)] if self.layout.header else [])
        return self._rendered([column_names(self.layout)])

    def render(self, kept: Batch) -> bytes:
        if isinstance(self.layout, CsvLayout):
            return self._rendered([list(record.values()) for record in self.layout.records(kept)])
        return self._rendered(flat_rows(self.layout, kept))

    def _rendered(self, rows: list[list[str]]) -> bytes:
        delimiter = self.layout.delimiter if isinstance(self.layout, CsvLayout) else ","
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(
            ["'" + cell if _FORMULA.match(cell) else cell.replace("\r", " ") for cell in row]
            for row in rows
        )
        return text.getvalue().encode(errors="replace")

    def rows(self, rendered: Sequence[bytes]) -> Lines:
        data = b"".join(rendered)
        array = np.frombuffer(data, np.uint8)
        outside_quotes = np.cumsum(array == ord('"'), dtype=np.uint8) % 2 == 0
        return Lines.of_block(Block(data, np.flatnonzero((array == LF) & outside_quotes)))


open_reader, open_writer = CsvReader, CsvWriter.for_reader
