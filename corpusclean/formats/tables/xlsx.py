"""Excel's workbooks, which are read and not written. Needs the extra `xlsx`."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from corpusclean.errors import import_extra
from corpusclean.files import line_reader
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import InputFile, reading, shown
from corpusclean.formats.base import HEAD_ROWS, Languages, Reader
from corpusclean.formats.chunk import Chunk, in_groups, join_lines
from corpusclean.formats.input import Input
from corpusclean.formats.tables.csv import CsvLayout
from corpusclean.formats.tables.header import header_rank, read_table
from corpusclean.formats.tables.quoting import PlainRows, plain_row

calamine = import_extra("python_calamine", "xlsx")


class XlsxReader(Reader):
    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        sheets = self._sheets(peeking=True)
        # A cover or a sheet of notes may come first.
        tables = [own for own in sheets if own.width > 1] or sheets
        sheet = max(tables, key=lambda own: header_rank(self, _head(own)), default=None)
        self._name = sheet and sheet.name
        if unread := [repr(own.name) for own in sheets if own is not sheet]:
            self.warnings.append(
                f"only the sheet {self._name!r} of {shown(files[0])} was read, and not "
                f"{', '.join(unread)}; save each of those as a file of its own"
            )
        self.layout = CsvLayout.of_table(read_table(self, _head(sheet)), separator=",")

    def _sheets(self, peeking: bool = False) -> list[Any]:
        """Those that hold anything. Excel's million rows bound how much that can be."""
        path = self.files[0]
        with closing(InputFile(path, peeking=peeking)) as source, reading(path):
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.read(-1)))
            return [own for own in map(book.get_sheet_by_name, book.sheet_names) if own.height]

    def _chunks(self) -> Iterator[Chunk]:
        sheet = next((own for own in self._sheets() if own.name == self._name), None)
        lines = (plain_row(row, ",") for row in islice(_rows(sheet), self.header_lines, None))
        sized = ((line, len(line)) for line in lines)
        for rows in in_groups(sized, line_reader.BLOCK_LINES, line_reader.BLOCK_BYTES):
            yield Chunk(
                self.layout, PlainRows(RawLines(join_lines(rows), len(rows)), {}), len(rows)
            )


def _head(sheet: Any) -> list[list[str]]:
    return list(islice(_rows(sheet), HEAD_ROWS))


def _rows(sheet: Any) -> Iterator[list[str]]:
    """From the first row and column, so that their numbers are those that Excel shows."""
    for row in sheet.iter_rows() if sheet else ():
        yield [""] * (sheet.end[1] + 1 - len(row)) + list(map(_text, row))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)


open_reader = XlsxReader
