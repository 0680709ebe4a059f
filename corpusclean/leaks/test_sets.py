"""Every line or segment in a file of any format, such as a test set, whichever side it is on."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader, is_blank
from corpusclean.files.streams import shown
from corpusclean.formats.catalog import FORMATS, format_of, markup_in
from corpusclean.formats.chunk import Key, in_groups
from corpusclean.formats.input import Format
from corpusclean.formats.spec import InputSpec
from corpusclean.formats.tables.records import members
from corpusclean.inputs.corpus import open_pipes
from corpusclean.inputs.every_record import every_record, every_segment
from corpusclean.inputs.look.sample import holds_json
from corpusclean.inputs.paths import grouped, language_in_name
from corpusclean.leaks.index import Numbered, is_standing
from corpusclean.text.lines import Block, Ints, Lines
from corpusclean.text.scans import AnyOf, invalid_lines

_Texts = Iterator[tuple[Key, int, str]]
"""Each with its column and its line's number."""

_SGML_SEGMENT = re.compile(r"^\s*<seg\b[^<>]*>|</seg>\s*$")
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 1 << 14, 1 << 20
_MAY_HOLD_A_PROMPT = {"instruction", "system", "prompt", "role", "content", "from", "value"}


def texts_in(path: str) -> Iterator[Numbered]:
    """A part of one column at a time, each text with the number of its line, row or unit."""
    _open_pipes = open_pipes([path])
    for file in grouped([[path]], (None, None), mono=False)[0]:
        kind = format_of(file) or markup_in(file)
        if not (kind or language_in_name(file)) and holds_json(InputSpec("jsonl", (file,))):
            kind = "jsonl"
        if not kind or kind == "tsv":
            yield from _of_lines(file)
        elif FORMATS[kind].is_table:
            records = every_record(file, kind)
            yield from _by_column(file, (text for n, row in records for text in _texts(row, n)))
        else:
            yield from _by_column(file, _of_markup(file, kind))


def _by_column(path: str, texts: _Texts) -> Iterator[Numbered]:
    sized = ((text, len(text[2])) for text in texts if text[2].strip())
    for group in in_groups(sized, _TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE):
        columns, sizes = defaultdict(list), Counter(key for key, _, _ in group)
        for key, number, text in group:  # what has a key of its own is in a list, not a column
            columns[key if sizes[key] > 1 else ()].append((number, text))
        for key, column in columns.items():
            lines = Lines.of_texts([text for _, text in column])
            numbers = np.array([number for number, _ in column])
            _require_utf8(path, lines, numbers)
            if _MAY_HOLD_A_PROMPT.intersection(key[-1:]):
                is_text = ~is_standing(lines, len(lines))
                lines, numbers = lines.take(is_text), numbers[is_text]
            yield lines, numbers


def _require_utf8(path: str, lines: Lines, numbers: Ints) -> None:
    if (invalid := lines.measure(invalid_lines)).any():
        raise InputError(f"{shown(path)}, line {numbers[invalid][0]}: not UTF-8; convert the file")


def _of_lines(path: str) -> Iterator[Numbered]:
    with closing(LineReader(path)) as reader:
        first = 1
        while raw := reader.take(reader.available()):
            if raw.true_sizes:
                raise InputError(f"{shown(path)}, line {first + min(raw.true_sizes)}: line_too_big")
            data = raw.with_lf_ends()[0].data.replace("\ufeff".encode(), b"")
            lines, numbers = Lines.of_block(Block(data)), first + np.arange(len(raw))
            _require_utf8(path, lines, numbers)
            if not is_blank(data):
                yield from _by_column(path, _fields(lines, numbers))
                has_tag = lines.measure(AnyOf("<"))
                yield lines.rewrite(lambda text: _SGML_SEGMENT.sub("", text), has_tag), numbers
            first += len(raw)


def _fields(lines: Lines, numbers: Ints) -> _Texts:
    """Each field of a tab-separated line counts too, and so does each side of ` ||| `."""
    rows = lines.measure(AnyOf("\t|"))
    for number, text in zip(numbers[rows].tolist(), lines.take(rows).texts, strict=True):
        if len(fields := text.replace(" ||| ", "\t").split("\t")) > 1:
            yield from _texts(fields, number)


def _of_markup(path: str, kind: Format) -> _Texts:
    """Every language and every reference, drafts too."""
    for number, segment in every_segment(path, kind):
        if segment.finding and segment.finding.reason in ("malformed_row", "line_too_big"):
            raise InputError(f"{shown(path)}, line {number}: {segment.finding.reason}")
        yield from _texts([segment.src, segment.tgt, *segment.other_texts], number)


def _texts(value: object, number: int, key: Key = ()) -> _Texts:
    """The strings in a record, but for a chat's system turn."""
    if isinstance(value, str):
        yield key, number, value
    fields = members(value)
    if fields.get("role", fields.get("from")) not in ("system", "developer"):
        for name, item in fields.items():
            yield from _texts(item, number, (*key, name))
