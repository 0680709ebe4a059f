"""Tab-separated rows as MT tools use them: no quoting. A single file is this unless it says not."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from corpusclean.batch import Batch
from corpusclean.errors import InputError
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.base import Languages, LinesReader, Reader, RowWriter
from corpusclean.formats.input import Input
from corpusclean.formats.tables import fast_align
from corpusclean.formats.tables.cells import Cells, CellsLayout, converted_columns, joined
from corpusclean.formats.tables.content import is_data
from corpusclean.formats.tables.header import read_table
from corpusclean.formats.tables.headings import sides_by_name
from corpusclean.formats.tables.records import column_names
from corpusclean.text.lines import Block, Lines

_SNIFFED_BYTES = 1 << 20
_BREAKS_TO_SPACES = bytes.maketrans(b"\t\r", b"  ")
# A whole cell in quotes. The last may be cut off by the end of what was read.
_QUOTED_CELL = re.compile(rb'"(?<![^\t\n]")((?:[^"]++|"")*+)(?:"(?=\r?\n|\t)|(\Z))')


@dataclass(frozen=True)
class _Quotes:
    """What the quotation marks in some rows say about who wrote them."""

    escaping: int  # cells whose quotes guard a doubled quote, a tab or a line break
    loose: int  # quotes that no quoting program would have left so
    wrapped: list[bytes]  # what each quoted cell holds
    rest: bytes  # the rows with those cells emptied

    @classmethod
    def of(cls, data: bytes) -> "_Quotes":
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


def _quoting_unclear(where: str) -> InputError:
    return InputError(
        f"{where} has cells in quotation marks, which may or may not be part of the text. If "
        "pandas, R or a spreadsheet wrote the file, pass --format csv; if they are text, "
        "--format tsv"
    )


def _is_quoted(path: str, quotes: _Quotes, start: bytes) -> bool:
    if quotes.escaping:
        if 0 < quotes.loose <= quotes.escaping:
            raise _quoting_unclear(path)
        return not quotes.loose
    if quotes.loose or not quotes.wrapped:
        return False
    bare = quotes.rest.decode(errors="replace").split("\n")[:-1]
    if all(is_data(cell) for row in bare for cell in row.split("\t") if cell.strip()):
        names = start.partition(b"\n")[0].rstrip().decode(errors="replace").split("\t")
        if sides_by_name(names, (None, None)):  # nobody quotes a header but a program
            return True
        raise _quoting_unclear(path)
    # Excel quotes every cell that has a comma, and no other.
    if quotes.wrapped[1:] and b"," not in quotes.rest and all(b"," in c for c in quotes.wrapped):
        raise _quoting_unclear(path)
    return False


@dataclass(frozen=True, kw_only=True)
class TsvLayout(CellsLayout):
    unsettled: str | None = field(default=None, compare=False)
    """The file's name, if its start had no quotation mark to show whether it is quoted."""

    def split(self, data: bytes) -> Cells:
        if self.unsettled and b'"' in data:
            quotes = _Quotes.of(data)
            if quotes.escaping > quotes.loose:
                raise _quoting_unclear(f"further down, {self.unsettled}")
        return Cells.at_tabs(data)


class TsvReader(LinesReader):
    has_columns = True
    layout: TsvLayout

    def __init__(self, files: Sequence[str], options: Input, languages: Languages) -> None:
        super().__init__(files, options, languages)
        head = Cells.at_tabs(self.head().with_lf_ends()[0].data.removeprefix(BOM_UTF8))
        self.layout = TsvLayout.of_table(read_table(self, head.texts()))


def open_reader(files: Sequence[str], options: Input, languages: Languages) -> Reader:
    if options.format:
        return TsvReader(files, options, languages)
    path = shown(files[0])
    start = first_bytes(files[0], _SNIFFED_BYTES, options.encodings[0]).removeprefix(BOM_UTF8)
    start = start + b"\n" if len(start) < _SNIFFED_BYTES - 3 else start[: start.rfind(b"\n") + 1]
    if fast_align.is_this_format(start):
        return fast_align.open_reader(files, options, languages)
    quotes = _Quotes.of(start)
    if b"\t" in start and _is_quoted(path, quotes, start):
        from corpusclean.formats.tables.csv import CsvReader

        quoted = CsvReader(files, options, languages, delimiter="\t")
        quoted.notes.append(f"{path} has quoted cells; if the quotes are text, pass --format tsv")
        return quoted
    reader = TsvReader(files, options, languages)
    if quotes.escaping:
        reader.warnings.append(
            f"{path} has a few quoted fields among other quotation marks, and all were taken for "
            "text; if a spreadsheet saved it, pass --format csv"
        )
    elif not quotes.loose:
        reader.layout = replace(reader.layout, unsettled=path)
    return reader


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


open_writer = TsvWriter.for_reader
