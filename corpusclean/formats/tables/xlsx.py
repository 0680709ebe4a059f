"""Excel's workbooks, which are read and not written. Needs the extra `xlsx`."""

import io
import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from corpusclean.errors import InputError, import_extra
from corpusclean.files import line_reader
from corpusclean.files.line_reader import RawLines
from corpusclean.files.streams import InputFile, reading, shown
from corpusclean.formats.base import Reader
from corpusclean.formats.chunk import Chunk, join_lines
from corpusclean.formats.tables.csv import CsvLayout, PlainRows, plain_row

openpyxl = import_extra("openpyxl", "xlsx")

MAX_UNPACKED_BYTES = 2 << 30
"""Excel's million rows of long sentences take about a third of this."""
_LAST_ROW = 1 << 20
_MOST_BLANK_ROWS = 100  # a longer gap is not read as empty pairs
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_WORDS_HYPHENS = str.maketrans({"\x1f": "", "\x1e": "-"})  # its optional and its non-breaking one


@dataclass(frozen=True, kw_only=True)
class XlsxLayout(CsvLayout):
    sheets: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    """Each one's name, and how many of its rows come before the pairs."""


class XlsxReader(Reader):
    layout: XlsxLayout

    def _chunks(self) -> Generator[Chunk]:
        layout, done = self.layout, 0
        with opened(self.files[0], self.peeking) as book:
            for name, header_lines in layout.sheets:
                file = f"{self.spec.name}[{name}]" if layout.sheets[1:] else None
                rows = rows_of(book[name], header_lines + 1, len(layout.table.keys))
                for first, lines in _in_blocks(rows, header_lines):
                    raw = PlainRows(RawLines(join_lines(lines), len(lines)), {})
                    yield Chunk(
                        layout, raw, len(lines), first - self.header_lines - done, file=file
                    )
                    done += len(lines)


def _in_blocks(
    rows: Iterator[tuple[int, list[str]]], last: int
) -> Iterator[tuple[int, list[bytes]]]:
    """Consecutive rows as lines, with the first one's number."""
    lines: list[bytes] = []
    size = 0
    for number, cells in rows:
        gap = number - last - 1
        is_full = len(lines) >= line_reader.BLOCK_LINES or size >= line_reader.BLOCK_BYTES
        if lines and (is_full or gap > _MOST_BLANK_ROWS):
            yield last + 1 - len(lines), lines
            lines, size = [], 0
        lines += [*[b""] * (gap if gap <= _MOST_BLANK_ROWS else 1), plain_row(cells, ",")]
        size, last = size + len(lines[-1]), number
    if lines:
        yield last + 1 - len(lines), lines


@contextmanager
def opened(path: str, peeking: bool = False) -> Iterator[Any]:
    with closing(InputFile(path, peeking=peeking)) as source, reading(path):
        file = io.BytesIO(source.read(-1))
        if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{shown(path)} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB, the limit; "
                "save its sheet as CSV"
            )
        warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it would not save
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


def rows_of(
    sheet: Any, first: int = 1, width: int | None = None, last: int = _LAST_ROW
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with the numbers that Excel shows."""
    sheet.reset_dimensions()  # which some programs state wrongly
    rows = sheet.iter_rows(first, last, max_col=width, values_only=True)
    for number, values in enumerate(rows, first):
        if values.count(None) < len(values):
            yield number, ["" if value is None else _text(value) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, str):
        if "_x" in value:
            value = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
            value = value.translate(_WORDS_HYPHENS).encode("utf-16", "surrogatepass")
            value = value.decode("utf-16", "replace")  # two escapes may make one character
        return str(value.replace("\r\n", "\n"))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return f"{value:.15g}" if isinstance(value, float) else str(value)


open_reader = XlsxReader
