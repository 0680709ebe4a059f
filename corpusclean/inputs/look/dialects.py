"""A table in text: what separates its cells, and whether they are quoted."""

import re
from codecs import BOM_UTF8
from collections import Counter
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from corpusclean.errors import InputError
from corpusclean.files.line_reader import RawLines
from corpusclean.formats.spec import SAMPLE_BYTES, InputSpec
from corpusclean.formats.tables import fast_align
from corpusclean.formats.tables.cells import Cells
from corpusclean.formats.tables.csv import CsvLayout, plain_rows, with_lf
from corpusclean.formats.tables.tsv import QUOTING_UNCLEAR, TsvLayout, with_tabs
from corpusclean.inputs.look.content import holds_single_words, is_data
from corpusclean.inputs.look.header import with_table
from corpusclean.inputs.look.headings import sides_by_name
from corpusclean.inputs.look.sample import head, opening

_DELIMITERS = "\t;,|"  # the likelier to occur in text, the later
_DELIMITER_LINE = re.compile(rb"(?:\xef\xbb\xbf)?sep=([\t!#-/:-@|~^])\r?\n")
# A whole cell in quotes. The last may be cut off by the end of what was read.
_QUOTED_CELL = re.compile(rb'"(?<![^\t\n]")((?:[^"]++|"")*+)(?:"(?=\r?\n|\t)|(\Z))')


def resolve(spec: InputSpec) -> InputSpec:
    stated = spec.options.delimiter or ""
    stated = {"\\t": "\t", "tab": "\t"}.get(stated, stated)
    can_be_quoted = len(stated.encode()) <= 1
    if spec.format == "csv" and can_be_quoted:
        return _as_csv(spec, stated)
    data = head(spec.files[0], spec.encodings[0]).with_lf_ends()[0].data.removeprefix(BOM_UTF8)
    if not stated and (
        spec.format == "fast_align" or (not spec.options.format and _has_bars(data))
    ):
        before_text = data.count(b"|||") - data.count(b" |||\n")
        is_spaced = 2 * data.count(fast_align.SEPARATOR.encode()) >= before_text
        separator = fast_align.SEPARATOR if is_spaced else "|||"
        rows = fast_align.split_at(data, separator).texts()
        layout = fast_align.FastAlignLayout(separator=separator)
        return with_table(replace(spec, format="fast_align"), rows, layout)
    separator, may_be_quoted = stated or "\t", False
    if can_be_quoted and not spec.options.format:
        start = opening(spec)
        start = start + b"\n" if len(start) < SAMPLE_BYTES - 3 else start[: start.rfind(b"\n") + 1]
        start = with_tabs(start, separator)
        quotes = Quotes.of(start)
        if b"\t" in start and _is_quoted(spec, quotes, start):
            note = f"{spec.name} has quoted cells; if the quotes are text, pass --format tsv"
            return _as_csv(spec.note(note), separator)
        if quotes.escaping:
            spec = spec.warning(
                f"{spec.name} has a few quoted fields among other quotation marks, and all were "
                "taken for text; if a spreadsheet saved it, pass --format csv"
            )
        may_be_quoted = not (quotes.escaping or quotes.loose)
    rows = Cells.at_tabs(with_tabs(data, separator)).texts()
    dialect = TsvLayout(separator=separator, may_be_quoted=may_be_quoted)
    return with_table(replace(spec, format="tsv"), rows, dialect)


def _has_bars(data: bytes) -> bool:
    lines = [line for line in data.split(b"\n") if line.strip()]
    return 2 * sum(b"|||" in line and b"\t" not in line for line in lines) > len(lines)


class Quotes(NamedTuple):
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


def _is_quoted(spec: InputSpec, quotes: Quotes, start: bytes) -> bool:
    unclear = InputError(f"{spec.name} has {QUOTING_UNCLEAR}")
    if quotes.escaping:
        if 0 < quotes.loose <= quotes.escaping:
            raise unclear
        return not quotes.loose
    if quotes.loose or not quotes.wrapped:
        return False
    bare = quotes.rest.decode(errors="replace").split("\n")[:-1]
    if all(is_data(cell) for row in bare for cell in row.split("\t") if cell.strip()):
        names = start.partition(b"\n")[0].rstrip().decode(errors="replace").split("\t")
        if sides_by_name(names, (None, None)):  # nobody quotes a header but a program
            return True
        raise unclear
    # Excel quotes every cell that has a comma, and no other.
    if quotes.wrapped[1:] and b"," not in quotes.rest and all(b"," in c for c in quotes.wrapped):
        raise unclear
    return False


def _as_csv(spec: InputSpec, delimiter: str) -> InputSpec:
    layout, rows, is_declared = csv_rows(spec, delimiter)
    spec = with_table(replace(spec, format="csv"), rows, layout)
    first, *others = [row for row in rows if len(row) > 1] or [[]]
    # Spreadsheets have a header more often than not, and this may be one in words unknown to us.
    is_unlike = holds_single_words(first) and not holds_single_words([row[0] for row in others])
    if is_unlike and not spec.header_lines and spec.options.header == "auto":
        spec = spec.warning(
            f"the first row of {spec.name} was taken for a pair; for a header, pass --header yes"
        )
    return replace(spec, header_lines=spec.header_lines or int(is_declared))


def csv_rows(spec: InputSpec, delimiter: str) -> tuple[CsvLayout, list[list[str]], bool]:
    """The dialect, the first rows, and whether a `sep=` line is there."""
    # CR alone ends the rows where Excel for Mac has saved them.
    unquoted = b"".join(opening(spec).split(b'"')[::2])
    unquoted = unquoted.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
    ends_with_cr = unquoted.count(b"\r") > unquoted.count(b"\n")
    lines = head(spec.files[0], spec.encodings[0], with_lf if ends_with_cr else None)
    declared = _DELIMITER_LINE.match(lines.data)
    dialect = _dialect(lines, delimiter or (declared[1].decode() if declared else _DELIMITERS))
    rows = _cells(lines, dialect)
    if declared:
        rows[0] = []
    return replace(dialect, ends_with_cr=ends_with_cr), rows, bool(declared)


def _cells(lines: RawLines, dialect: CsvLayout) -> list[list[str]]:
    """The first rows, with none of the cells of those that cannot be parsed."""
    plain, problems = plain_rows(lines, dialect)
    rows = dialect.split(plain.data).texts()
    return [[] if at in problems or at in plain.true_sizes else r for at, r in enumerate(rows)]


def _dialect(lines: RawLines, delimiters: str) -> CsvLayout:
    """The one that splits most of the first rows into the same number of fields."""
    found = []
    for delimiter in (mark for mark in delimiters if mark.encode() in lines.data):
        plain = CsvLayout(separator=delimiter)
        rows = [row for row in _cells(lines, plain) if len(row) > 1]
        padded = sum(all(cell[:1] in " " for cell in row[1:]) and any(row[1:]) for row in rows)
        is_spaced = lines.data.count(f'" {delimiter} "'.encode()) * 2 > len(lines)
        if (2 * padded > len(rows) or is_spaced) and delimiter != "\t":
            dialect = replace(plain, is_padded=True)
            found.append((_evenness(_cells(lines, dialect)), dialect))
        found.append((_evenness(rows), plain))
    return max(found, key=itemgetter(0))[1] if found else CsvLayout(separator=delimiters[0])


def _evenness(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
