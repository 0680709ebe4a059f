"""Every sentence in a file of any format, such as a test set, whichever side it belongs to."""

import re
from collections.abc import Iterator
from contextlib import closing

from corpusclean.corpus.corpus import Corpus
from corpusclean.errors import InputError
from corpusclean.files.line_reader import LineReader
from corpusclean.formats.base import Languages
from corpusclean.formats.catalog import format_of
from corpusclean.formats.input import Input
from corpusclean.text.scans import invalid_lines

Numbered = list[tuple[int, str]]

_SGML_SEGMENT = re.compile(r"^\s*<seg\b[^<>]*>|</seg>\s*$")


def sentences_in(path: str, languages: Languages) -> Iterator[Numbered]:
    """A few thousand at a time, each with the number of its line or row."""
    if format_of(path) in (None, "tsv"):
        return _of_lines(path)
    return _of_records(path, languages)


def _of_lines(path: str) -> Iterator[Numbered]:
    """Each field of a tab-separated line counts too, and WMT's `<seg>` tags are passed over."""
    with closing(LineReader(path)) as reader:
        first = 1
        while raw := reader.take(reader.available()):
            try:
                texts = raw.data.decode().split("\n")[:-1]
            except UnicodeDecodeError as error:
                line = first + raw.data.count(b"\n", 0, error.start)
                raise InputError(f"{path}, line {line}: not UTF-8; convert the file") from None
            yield [
                (number, sentence)
                for number, text in enumerate(texts, first)
                for sentence in dict.fromkeys([_SGML_SEGMENT.sub("", text), *text.split("\t")])
            ]
            first += len(raw)


def _of_records(path: str, languages: Languages) -> Iterator[Numbered]:
    """All text fields, and a header's too, so that no wrong guess about a table can hide a leak."""
    is_tmx = format_of(path) == "tmx"
    corpus = Corpus(path, None, Input(header="no"), languages if is_tmx else (None, None))
    for chunk in corpus.chunks():
        batch = chunk.parse()
        for row, finding in batch.ledger.findings_by_row().items():
            if finding.reason != "empty":
                raise InputError(f"{path}, line {chunk.first_line + row}: {finding.reason}")
        batch = batch.survivors()
        invalid = batch.src.measure(invalid_lines) | batch.tgt.measure(invalid_lines)
        if invalid.any():
            line = chunk.first_line + batch.rows[invalid][0]
            raise InputError(f"{path}, line {line}: not UTF-8; convert the file")
        rows = zip(batch.rows.tolist(), corpus.layout.records(batch), strict=True)
        yield [(chunk.first_line + row, text) for row, record in rows for text in _texts(record)]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
