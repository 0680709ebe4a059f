"""Every line or segment in a file of any format, such as a test set, whichever side it is on."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, is_blank
from corpusclean.files.streams import first_bytes, shown
from corpusclean.formats.catalog import FORMATS, format_of, markup_in, module_of
from corpusclean.formats.chunk import Key, in_groups
from corpusclean.formats.input import Format, Input
from corpusclean.formats.tables.json_text import is_array, record_of
from corpusclean.formats.tables.records import members
from corpusclean.inputs.corpus import Corpus, open_pipes
from corpusclean.inputs.paths import grouped
from corpusclean.leaks.index import Numbered, is_standing
from corpusclean.ledger import Finding
from corpusclean.text.lines import Block, Lines
from corpusclean.text.scans import AnyOf, invalid_lines

_Texts = Iterator[tuple[Key, int, str]]
"""Each with its column and its line's number."""

_SGML_SEGMENT = re.compile(r"^\s*<seg\b[^<>]*>|</seg>\s*$")
_UNDECODED = re.compile("[\ud800-\udfff]")
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 1 << 14, 1 << 20
_MAY_HOLD_A_PROMPT = {"instruction", "system", "prompt", "role", "content", "from", "value"}


def texts_in(path: str) -> Iterator[Numbered]:
    """A part of one column at a time, each text with the number of its line, row or unit."""
    _held_open = open_pipes([path])
    for file in grouped([[path]], (None, None), mono=False)[0]:
        kind = format_of(file) or markup_in(file) or "tsv"
        if kind == "tsv":
            yield from _of_lines(file)
        elif kind == "jsonl" and not is_array(first_bytes(file, _CHARACTERS_AT_ONCE)):
            yield from _by_column(_of_json_lines(file))
        else:
            is_table = FORMATS[kind].is_table
            yield from _by_column(_of_records(file) if is_table else _of_markup(file, kind))


def _by_column(texts: _Texts) -> Iterator[Numbered]:
    sized = ((text, len(text[2])) for text in texts if text[2].strip())
    for group in in_groups(sized, _TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE):
        columns = defaultdict(list)
        for text in group:
            columns[text[0]].append(text)
        for key, column in columns.items():
            lines = Lines.of_texts([text for _, _, text in column])
            numbers = np.array([number for _, number, _ in column])
            if _MAY_HOLD_A_PROMPT.intersection(key[-1:]):
                is_text = ~is_standing(lines, len(lines))
                lines, numbers = lines.take(is_text), numbers[is_text]
            yield lines, numbers


def _not_utf8(path: str, line: int) -> InputError:
    return InputError(f"{shown(path)}, line {line}: not UTF-8; convert the file")


def _lines(path: str) -> Iterator[Numbered]:
    with closing(LineReader(path)) as reader:
        first = 1
        while raw := reader.take(reader.available()):
            if raw.true_sizes:
                raise InputError(f"{shown(path)}, line {first + min(raw.true_sizes)}: line_too_big")
            data = raw.with_lf_ends()[0].data.replace("\ufeff".encode(), b"")
            lines, numbers = Lines.of_block(Block(data)), first + np.arange(len(raw))
            if (invalid := lines.measure(invalid_lines)).any():
                raise _not_utf8(path, numbers[invalid][0])
            if not is_blank(data):
                yield lines, numbers
            first += len(raw)


def _of_lines(path: str) -> Iterator[Numbered]:
    """Each field of a tab-separated line counts too, and so does each side of ` ||| `."""
    for lines, numbers in _lines(path):
        rows = np.flatnonzero(lines.measure(AnyOf("\t|")))
        split = (text.replace(" ||| ", "\t").split("\t") for text in lines.take(rows).texts)
        fields = (row if len(row) > 1 else [] for row in split)
        yield from _by_column(chain.from_iterable(map(_texts, fields, numbers[rows].tolist())))
        has_tag = lines.measure(AnyOf("<"))
        yield lines.rewrite(lambda text: _SGML_SEGMENT.sub("", text), has_tag), numbers


def _of_json_lines(path: str) -> _Texts:
    """Every string. There need be no two sides, as a test set may come without its references."""
    for lines, numbers in _lines(path):
        for number, line in zip(numbers.tolist(), lines.texts, strict=True):
            record = record_of(line.encode())
            if isinstance(record, Finding) and record.reason != "empty":
                raise InputError(f"{shown(path)}, line {number}: {record.reason}")
            yield from _texts(record, number)


def _of_markup(path: str, kind: Format) -> _Texts:
    """Every language and every reference, drafts too."""
    for number, segment in module_of(kind).every_segment(path):
        if segment.finding and segment.finding.reason in ("malformed_row", "line_too_big"):
            raise InputError(f"{shown(path)}, line {number}: {segment.finding.reason}")
        for text in (segment.src, segment.tgt, *segment.other_texts):
            if _UNDECODED.search(text):
                raise _not_utf8(path, number)
            yield (), number, text


def _of_records(path: str) -> _Texts:
    """All text fields, and a header's too, so that no wrong guess about a table can hide a leak."""
    try:
        corpus = Corpus(path, None, Input(header="no"), (None, None))
    except InputError:  # such as for one column of text beside ids: any two columns will do
        corpus = Corpus(path, None, Input(header="no", src_col=1, tgt_col=2), (None, None))
    for chunk in corpus.chunks():
        batch = chunk.parse()
        for row, finding in batch.ledger.findings_by_row().items():
            if finding.reason != "empty":
                raise InputError(f"{shown(path)}, line {chunk.first_line + row}: {finding.reason}")
        batch = batch.survivors()
        invalid = batch.src.measure(invalid_lines) | batch.tgt.measure(invalid_lines)
        if invalid.any():
            raise _not_utf8(path, batch.line_numbers[invalid][0])
        for line, record in zip(
            batch.line_numbers.tolist(), corpus.layout.records(batch), strict=True
        ):
            yield from _texts(record, line)


def _texts(value: object, number: int, key: Key = ()) -> _Texts:
    """The strings in a record, but for a chat's system turn."""
    if isinstance(value, str):
        yield key, number, value
    fields = members(value)
    if fields.get("role", fields.get("from")) not in ("system", "developer"):
        for name, item in fields.items():
            yield from _texts(item, number, (*key, name))
